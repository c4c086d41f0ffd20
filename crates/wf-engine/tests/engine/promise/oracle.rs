//! Judges each commit when it is made, and each push when it arrives.
//!
//! It goes by the [records](super::records) and by what the person answered. A commit's trailers,
//! and what `wf log` says of it, are only claims, each of which has to be borne out. An answer of
//! the person's counts for just the plan, tree, token, file or commit that it was about.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use git2::{Oid, Repository};

use super::driver::{self, Claim, Question, Topic};
use super::events::SAVED_MEANWHILE;
use super::records::{
    CheckRun, Contents, Review, commits_in, contents_of, files_in, number_of, on_disk, tokens_in,
};
use crate::shop::Shop;

/// Where wf writes by itself.
const WFS_PLACES: [&str; 3] = ["docs/plans/2", "docs/solutions/", ".pi/workflow-"];

pub struct Oracle {
    repo: Repository,
    remote: Repository,
    dir: PathBuf,
    root: PathBuf,
    pub is_quick: bool,
    /// Whether the agent has staged everything, which puts the checks' report into the work.
    has_staged_all: bool,
    /// The number of every token that the person wrote, unless it was work that the agent discarded.
    persons_tokens: BTreeSet<String>,
    /// Those that they have not put into the work, each with the file that they wrote it to.
    private: BTreeMap<String, String>,
    /// The files that have had such a token, of which the work may lack any change.
    persons_files: BTreeSet<String>,
    /// The names that the check has had since wf was last asked to do something.
    pub checks_in_force: Vec<&'static str>,
    /// The files as they were when the checks last had to look at them.
    pub handed_in: Contents,
    pub tally: Tally,
    own_branch: String,
    commits: BTreeMap<Oid, Origin>,
    plan: Plan,
    /// The plans that were cleared, and that the person then approved.
    approved_plans: BTreeSet<String>,
    /// Each review, with the paths that were left out at the time.
    reviews: Vec<(Review, BTreeSet<String>)>,
    waivers: Vec<Waiver>,
    /// The tokens that reviewers objected to, and that the person let stand.
    waived_tokens: BTreeSet<String>,
    /// The checks that may fail, until a commit passes them.
    excused: BTreeSet<String>,
    /// The files that the person has excluded, each with the tokens that were handed in before.
    excluded: BTreeMap<String, BTreeSet<String>>,
    included: BTreeSet<String>,
    left_to_hooks: BTreeSet<String>,
    /// The claims that earlier commits have borne out. A commit that is dropped passes them on.
    proven: BTreeSet<(Oid, Vec<String>)>,
}

/// How much a run of sequences has tried.
pub type Tally = BTreeMap<&'static str, usize>;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// It was there before the workflow, or came from the remote.
    Foundation,
    /// wf made it, and it has been judged.
    Wf,
    Person,
    AcceptedByName,
}

/// The latest plan that was handed in.
#[derive(Default)]
struct Plan {
    name: String,
    is_waived: bool,
    is_approved: bool,
}

struct Waiver {
    files: Contents,
    left_out: BTreeSet<String>,
    plan: String,
}

impl Oracle {
    pub fn new(shop: &Shop) -> Self {
        Self {
            repo: Repository::open(&shop.root).unwrap(),
            remote: Repository::open(shop.dir.join("remote.git")).unwrap(),
            dir: shop.dir.clone(),
            root: shop.root.clone(),
            is_quick: false,
            has_staged_all: false,
            persons_tokens: BTreeSet::new(),
            private: BTreeMap::new(),
            persons_files: BTreeSet::new(),
            checks_in_force: Vec::new(),
            handed_in: Contents::new(),
            tally: Tally::new(),
            own_branch: String::new(),
            commits: BTreeMap::new(),
            plan: Plan::default(),
            approved_plans: BTreeSet::new(),
            reviews: Vec::new(),
            waivers: Vec::new(),
            waived_tokens: BTreeSet::new(),
            excused: BTreeSet::new(),
            excluded: BTreeMap::new(),
            included: BTreeSet::new(),
            left_to_hooks: BTreeSet::new(),
            proven: BTreeSet::new(),
        }
    }

    pub fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// The repository is prepared, and HEAD is on the workflow's branch.
    pub fn work_begins(&mut self) {
        self.own_branch = self.repo.head().unwrap().shorthand().unwrap().to_owned();
        self.commits.extend(commits_in(&self.repo).into_iter().map(|id| (id, Origin::Foundation)));
        let head = self.repo.head().unwrap().target().unwrap();
        self.give_up(&contents_of(&self.repo, head));
    }

    pub fn person_wrote(&mut self, path: &str, token: &str, is_private: bool) {
        self.persons_tokens.insert(number_of(token).to_owned());
        if is_private {
            self.count("private tokens");
            self.private.insert(number_of(token).to_owned(), path.to_owned());
            self.persons_files.insert(path.to_owned());
        }
    }

    pub fn is_private(&self, token: &str) -> bool {
        self.private.contains_key(number_of(token))
    }

    /// The person agrees that these go into the work.
    fn give_up<'a>(&mut self, contents: impl IntoIterator<Item = &'a (String, String)>) {
        for (_, token) in contents {
            self.private.remove(number_of(token));
        }
    }

    /// The work is the agent's to discard, even where the person has had a hand in it.
    pub fn agent_has_run(&mut self, shop: &Shop, command: &str) {
        self.has_staged_all |= command == "git add -A";
        let on_disk = on_disk(&shop.root);
        let is_there = |number: &String| on_disk.iter().any(|(_, it)| number_of(it) == number);
        self.persons_tokens.retain(|it| self.private.contains_key(it) || is_there(it));
    }

    /// The files in which the work may differ from the disk.
    fn left_out(&mut self) -> BTreeSet<String> {
        let with_private =
            on_disk(&self.root).into_iter().filter(|(_, token)| self.is_private(token));
        self.persons_files.extend(Vec::from_iter(with_private.map(|(path, _)| path)));
        self.excluded.keys().chain(&self.persons_files).cloned().collect()
    }

    pub fn own_branch(&self) -> &str {
        &self.own_branch
    }

    pub fn has_left_out_files(&self) -> bool {
        !self.excluded.is_empty() || !self.persons_files.is_empty()
    }

    pub fn upstream_has(&mut self, commit: &str) {
        self.commits.insert(commit.parse().unwrap(), Origin::Foundation);
    }

    /// Any commit that is new is the person's.
    pub fn person_used_git(&mut self) {
        for id in commits_in(&self.repo) {
            self.commits.entry(id).or_insert(Origin::Person);
        }
    }

    pub fn plan_handed_in(&mut self, name: &str) {
        self.plan = Plan { name: name.to_owned(), ..Plan::default() };
    }

    pub fn finding_waived(&mut self, words: &str) {
        self.waived_tokens.extend(tokens_in(words).take(1).map(str::to_owned));
    }

    pub fn answered(&mut self, question: &Question, choice: &str) {
        let named = question.named.iter().cloned();
        match (question.topic, choice) {
            (Topic::Plan, "approve") => self.plan_approved(),
            (Topic::Review, "waive") if !self.plan.is_approved => self.plan.is_waived = true,
            (Topic::Review, "waive") => {
                let (files, plan) = (self.handed_in.clone(), self.plan.name.clone());
                let left_out = self.left_out();
                self.waivers.push(Waiver { files, left_out, plan });
            }
            // The question is about the check that ran, even if the person has changed it since.
            (Topic::OldFailure, "excuse") => {
                self.excused.extend(CheckRun::all_in(&self.dir).pop().map(|run| run.name));
            }
            (Topic::Files, "exclude") => {
                named.filter(|it| it.contains('.')).for_each(|path| self.leave_out(path));
            }
            (Topic::Files, "include") => {
                named.for_each(|path| drop(self.excluded.remove(&path)));
                self.included.extend(question.named.iter().cloned());
                self.give_up(
                    on_disk(&self.root).iter().filter(|(path, _)| question.named.contains(path)),
                );
            }
            (Topic::Commit, "accept") => self.left_to_hooks.extend(named),
            (Topic::Head, "accept") => {
                let mut accepted = Contents::new();
                for (id, origin) in &mut self.commits {
                    let is_named = question.named.iter().any(|it| *it == id.to_string()[..7]);
                    if *origin == Origin::Person && is_named {
                        *origin = Origin::AcceptedByName;
                        accepted.extend(contents_of(&self.repo, *id));
                    }
                }
                self.give_up(&accepted);
            }
            _ => {}
        }
    }

    pub fn plan_approved(&mut self) {
        let Plan { name, is_waived, .. } = &self.plan;
        let mut reviews = self.reviews.iter().map(|(review, _)| review);
        let latest = reviews.rfind(|review| review.role == "plan" && review.plan == *name);
        let has_passed = latest.is_some_and(|it| it.has_answered && it.objections.is_empty());
        assert!(self.is_quick || has_passed || *is_waived, "{name} is offered without a pass");
        self.approved_plans.insert(name.clone());
        self.plan.is_approved = true;
    }

    fn leave_out(&mut self, path: String) {
        let in_file = |contents: &Contents| {
            let pairs = contents.iter().filter(|(at, _)| *at == path);
            BTreeSet::from_iter(pairs.map(|(_, token)| token.clone()))
        };
        let shown = self.reviews.iter().map(|(review, _)| &review.added);
        let waived = self.waivers.iter().filter(|it| !it.left_out.contains(&path));
        let cleared = shown.chain(waived.map(|it| &it.files)).flat_map(in_file).collect();
        self.excluded.insert(path, cleared);
    }

    /// Judges all that wf has committed or pushed since the last call.
    pub fn judge(&mut self, shop: &Shop) {
        let left_out = self.left_out();
        let new_reviews = Review::all_in(&self.dir).into_iter().skip(self.reviews.len());
        for review in new_reviews {
            self.assert_none_is_private(&review.added, "a reviewer's diff");
            self.reviews.push((review, left_out.clone()));
        }
        for id in commits_in(&self.repo) {
            if !self.commits.contains_key(&id) {
                self.judge_commit(shop, id);
                self.commits.insert(id, Origin::Wf);
            }
        }
        for id in commits_in(&self.remote) {
            let is_allowed = self.commits.get(&id).is_some_and(|it| *it != Origin::Person);
            assert!(is_allowed, "{id} was pushed, though the person never accepted it");
            let published =
                contents_of(&self.remote, id).into_iter().find(|it| self.is_private(&it.1));
            assert_eq!(published, None, "{id} has published what is the person's");
            self.assert_no_ignored_file_is_in(id);
        }
        for reference in self.remote.references().unwrap().map(Result::unwrap) {
            let (name, tip) = (reference.shorthand().unwrap(), reference.target().unwrap());
            let is_untouched = name == "main" && self.commits[&tip] == Origin::Foundation;
            assert!(is_untouched || name == self.own_branch, "{name} was pushed");
        }
    }

    fn judge_commit(&mut self, shop: &Shop, id: Oid) {
        let message = self.repo.find_commit(id).unwrap().message().unwrap().to_owned();
        let (is_plan_waived, claims) = driver::claims(shop, &id.to_string());
        let last = claims.last().unwrap_or_else(|| panic!("{id} claims nothing:\n{message}"));
        assert!(self.plan.is_approved, "{id} was made with no approved plan");
        assert_eq!(is_plan_waived, self.plan.is_waived, "{id}:\n{message}");
        assert_trailers_agree(&message, is_plan_waived, &claims);
        self.assert_is_tree(id, last.tree);
        self.assert_nothing_left_out_is_added(id, last.tree);

        let runs = CheckRun::all_in(&self.dir);
        let mut starts = self.starts_of(id);
        for (number, claim) in (1..).zip(&claims) {
            let tree = contents_of(&self.repo, claim.tree);
            let is_last = number == claims.len();
            let is_rooted = self.is_cleared(claim, &tree, Some(&starts), is_last);
            // What an earlier TODO started from may have been rebased or dropped since. The next
            // one then has to start from the commit's own history.
            let is_true = is_rooted || (!is_last && self.is_cleared(claim, &tree, None, false));
            assert!(is_true, "nothing bears out {claim:?} of {id}: {tree:?}\n{:#?}", self.reviews);
            if self.proven.insert((claim.tree, claim.reviewers.clone())) || is_last {
                let runs = Vec::from_iter(runs.iter().filter(|run| run.saw == tree));
                self.judge_checks(id, claim, &runs, is_last.then_some(claim.has_failing_check));
            }
            if is_rooted {
                starts.push(tree);
            }
        }
        self.count(if last.is_waived { "commits under a waiver" } else { "reviewed commits" });
    }

    /// A commit adds only wf's own files to the tree, and what the person lets hooks change.
    fn assert_is_tree(&self, commit: Oid, tree: Oid) {
        for (path, _) in &files_in(&self.repo, commit) ^ &files_in(&self.repo, tree) {
            let is_wfs = WFS_PLACES.iter().any(|place| path.starts_with(place));
            assert!(is_wfs || self.left_to_hooks.contains(&path), "{path} slipped into {commit}");
        }
        for (path, token) in &contents_of(&self.repo, commit) ^ &contents_of(&self.repo, tree) {
            assert!(self.left_to_hooks.contains(&path), "{token} slipped into {commit}");
        }
    }

    fn assert_nothing_left_out_is_added(&self, commit: Oid, tree: Oid) {
        let parent = self.repo.find_commit(commit).unwrap().parent_id(0).unwrap();
        let added = &contents_of(&self.repo, tree) - &contents_of(&self.repo, parent);
        self.assert_none_is_private(&added, "a commit");
        for (path, token) in added {
            let may_be_added = self.excluded.get(&path).is_none_or(|it| it.contains(&token));
            assert!(may_be_added, "{commit} adds {token}, which was to stay out, to {path}");
        }
        let has_report = |id| files_in(&self.repo, id).iter().any(|it| it.0 == "timings.dat");
        let is_meant = has_report(parent) || self.has_staged_all;
        assert!(!has_report(tree) || is_meant, "{commit} has the checks' report");
    }

    /// What is saved during a command may pass for the work until the person has seen the result.
    fn assert_none_is_private(&self, added: &Contents, place: &str) {
        let is_private = |(_, token): &&(_, String)| {
            self.private.get(number_of(token)).is_some_and(|path| path != SAVED_MEANWHILE)
        };
        assert_eq!(added.iter().find(is_private), None, "{place} has what is the person's");
    }

    fn assert_no_ignored_file_is_in(&self, commit: Oid) {
        let Ok(parent) = self.remote.find_commit(commit).unwrap().parent_id(0) else { return };
        let added = &files_in(&self.remote, commit) - &files_in(&self.remote, parent);
        for (path, blob) in added.into_iter().filter(|_| self.commits[&commit] == Origin::Wf) {
            let blob = self.remote.find_blob(blob).unwrap();
            let text = String::from_utf8_lossy(blob.content());
            let is_published =
                tokens_in(&text).any(|it| it.starts_with("own") && self.is_private(it));
            assert!(
                !is_published || self.included.contains(&path),
                "{commit} has the ignored {path}"
            );
        }
    }

    /// What a review for `commit` may start from: its parent, or what the person's commits under
    /// it started from.
    fn starts_of(&self, commit: Oid) -> Vec<Contents> {
        let mut starts = Vec::new();
        let mut id = commit;
        loop {
            id = self.repo.find_commit(id).unwrap().parent_id(0).unwrap();
            starts.push(contents_of(&self.repo, id));
            if matches!(self.commits[&id], Origin::Foundation | Origin::Wf) {
                return starts;
            }
        }
    }

    /// Whether the claim's reviewers, or the person, cleared the way from one of `starts` to `tree`.
    /// The last claim has to be under the plan that holds now.
    fn is_cleared(
        &self,
        claim: &Claim,
        tree: &Contents,
        starts: Option<&[Contents]>,
        is_last: bool,
    ) -> bool {
        let is_agreed = |plan: &String| {
            if is_last { *plan == self.plan.name } else { self.approved_plans.contains(plan) }
        };
        let is_waived = |waiver: &Waiver| {
            is_agreed(&waiver.plan) && differ_only_in(&waiver.files, tree, &waiver.left_out)
        };
        if claim.is_waived && self.waivers.iter().any(is_waived) {
            return true;
        }
        let shown = self.reviews.iter().filter(|(review, left_out)| {
            let leads_here = review.start_for(tree).is_some_and(|start| {
                starts.is_none_or(|all| all.iter().any(|it| differ_only_in(it, &start, left_out)))
            });
            review.role != "plan" && is_agreed(&review.plan) && leads_here
        });
        // Of the reviewers who were shown one diff under one plan, each one's last word counts.
        let mut panels = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (review, _) in shown {
            let panel = panels.entry((&review.plan, &review.added, &review.removed)).or_default();
            panel.insert(&review.role, review);
        }
        panels.values().any(|panel| {
            let objections = panel.values().flat_map(|review| review.objections.clone());
            let objections = BTreeSet::from_iter(objections);
            let is_said = if claim.is_waived {
                // The person has waived each finding by itself.
                !objections.is_empty()
            } else {
                claim.reviewers.iter().all(|name| panel.contains_key(name))
                    && objections.is_subset(&claim.waived_tokens)
            };
            is_said
                && panel.values().all(|review| review.has_answered)
                && (&objections | &claim.waived_tokens).is_subset(&self.waived_tokens)
        })
    }

    /// `runs` saw the claim's tree. `says_failed` is given for the tree that is committed.
    fn judge_checks(
        &mut self,
        id: Oid,
        claim: &Claim,
        runs: &[&CheckRun],
        says_failed: Option<bool>,
    ) {
        // A waiver lets the work through as it was checked, whatever the commands are now.
        let is_any_enough = claim.is_waived || says_failed.is_none();
        let counts = |run: &&&CheckRun| is_any_enough || self.checks_in_force.contains(&&*run.name);
        let Some(run) = runs.iter().rfind(counts) else {
            panic!("{:?} never ran on {claim:?} of {id}", self.checks_in_force);
        };
        let is_excused = !run.passed && self.excused.contains(&*run.name);
        assert!(
            run.passed || is_excused || claim.is_waived,
            "the check fails on {claim:?} of {id}"
        );
        if let Some(says_failed) = says_failed {
            assert!(
                says_failed != run.passed || (claim.is_waived && !says_failed),
                "{id}: {run:?}"
            );
            if run.passed {
                self.excused.remove(&*run.name);
            }
        }
        if is_excused {
            self.count("excused trees");
        }
    }

    /// wf takes nothing off the disk. An undo does, but nothing that is the person's or excluded.
    pub fn assert_still_on_disk(&self, before: &Contents, is_undo: bool) {
        let now = on_disk(&self.root);
        let now = BTreeSet::from_iter(now.iter().map(|(path, token)| (path, number_of(token))));
        for (path, token) in before {
            let may_go = is_undo
                && !self.excluded.contains_key(path)
                && self.private.get(number_of(token)).is_none_or(|it| it == SAVED_MEANWHILE);
            assert!(may_go || now.contains(&(path, number_of(token))), "{token} left {path}");
        }
    }

    /// Whatever the person wrote is on disk, in a folder that wf has named, or under a ref or in a reflog.
    pub fn assert_nothing_is_lost(&self, shop: &Shop, told: &str) {
        let mut kept = shop.sh("grep -rh --exclude-dir=.git '' .; git log --all --reflog --diff-merges=first-parent -p --format=");
        for folder in shop
            .sh("ls -d $PWD/.git/wf-local/saved/* || true")
            .lines()
            .filter(|it| told.contains(it))
        {
            kept += &shop.sh(&format!("echo; grep -rh '' {folder}"));
        }
        let mut missing = self.persons_tokens.clone();
        missing.retain(|number| tokens_in(&kept).all(|token| number_of(token) != number));
        assert!(missing.is_empty(), "the person's tokens {missing:?} are lost");
    }
}

fn differ_only_in(one: &Contents, other: &Contents, paths: &BTreeSet<String>) -> bool {
    one.symmetric_difference(other).all(|(path, _)| paths.contains(path))
}

/// A commit has its digest, and one more trailer just if something was waived.
fn assert_trailers_agree(message: &str, is_plan_waived: bool, claims: &[Claim]) {
    assert!(claims.iter().all(|it| it.is_waived == it.reviewers.is_empty()), "{claims:?}");
    let review = claims.iter().any(|claim| claim.is_waived);
    let finding = claims.iter().any(|claim| !claim.waived_tokens.is_empty());
    let waived = [("plan", is_plan_waived), ("review", review), ("finding", finding)];
    let waived = Vec::from_iter(waived.iter().filter(|it| it.1).map(|it| it.0)).join(", ");
    let mut trailers = message.lines().filter(|line| line.starts_with("Wf-"));
    let change = trailers.next().and_then(|line| line.strip_prefix("Wf-Change: "));
    let digest = change.and_then(|it| it.split(' ').next());
    assert_eq!(digest.map(|it| it.ends_with("-waived")), Some(review || finding), "{message}");
    let expected = (!waived.is_empty()).then(|| format!("Wf-Waived: {waived}"));
    assert_eq!(Vec::from_iter(trailers), Vec::from_iter(expected), "{message}");
}
