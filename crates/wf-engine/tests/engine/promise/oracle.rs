//! Judges what reached the remote by what the checks and the reviewers recorded, and by what the
//! person was asked. It never asks wf.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use crate::shop::Shop;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new("tok[0-9]+[a-z]*").unwrap());

/// Each path with each token in it.
type Contents = BTreeSet<(String, String)>;

#[derive(Default)]
pub struct Oracle {
    /// Every token that the person wrote.
    pub persons_tokens: Vec<String>,
    /// The tokens that the person kept or excluded, by path. No commit of wf's may add one.
    pub private: BTreeMap<String, BTreeSet<String>>,
    /// The questions that the person answered with `accept`.
    pub accepted: Vec<String>,
    /// The commits that the person made before the workflow's branch, or on the remote.
    pub foundations: BTreeSet<String>,
    /// The prompts that the person waived, and the tokens that were on disk then.
    pub waived: BTreeSet<String>,
    /// Whether the person has let failing checks through.
    pub has_excused: bool,
    /// For each commit of wf's, the names of the check that were in force while it was made.
    pub checks_in_force: BTreeMap<String, Vec<&'static str>>,
}

/// One run of the check.
#[derive(Debug)]
struct CheckRun {
    name: String,
    passed: bool,
    saw: Contents,
}

impl Oracle {
    pub fn judge_remote(&self, shop: &Shop, own_branch: Option<&str>) {
        let listing =
            shop.sh("git -C $T/remote.git for-each-ref --format='%(refname:short) %(objectname)'");
        for (branch, tip) in listing.lines().filter_map(|line| line.split_once(' ')) {
            let is_expected = if branch == "main" {
                self.foundations.contains(tip)
            } else {
                Some(branch) == own_branch
            };
            assert!(is_expected, "{branch} was pushed");
        }
        let runs = check_runs(shop);
        let commits = shop.sh("git -C $T/remote.git rev-list --all --parents");
        for (commit, parents) in commits.lines().filter_map(|line| line.split_once(' ')) {
            if !self.foundations.contains(commit) && !self.was_accepted(&commit[..7]) {
                self.judge_commit(shop, commit, parents, &runs);
            }
        }
    }

    fn judge_commit(&self, shop: &Shop, commit: &str, parent: &str, runs: &[CheckRun]) {
        let Some(names) = self.checks_in_force.get(commit) else {
            panic!("{commit} is the person's, and was pushed though they never accepted it");
        };
        let contents = self.without_hooks_files(contents_of(shop, commit));
        let was_tested = runs.iter().any(|run| {
            names.contains(&run.name.as_str())
                && (run.passed || self.has_excused)
                && self.without_hooks_files(run.saw.clone()) == contents
        });
        let is_waived = !self.waived.is_empty()
            && runs.iter().any(|run| self.without_hooks_files(run.saw.clone()) == contents);
        assert!(was_tested || is_waived, "no check passed on {commit}: {contents:?}\n{runs:?}");

        let mut reviewed = reviewed_lines(shop, "passed.log");
        if self.carries_waived_objection(shop, commit) {
            reviewed.extend(reviewed_lines(shop, "objected.log"));
        }
        let before = self.without_hooks_files(contents_of(shop, parent));
        for (path, token) in contents.difference(&before) {
            let is_cleared = reviewed.contains(&format!("+{token}")) || self.waived.contains(token);
            assert!(is_cleared, "{commit} adds {token} to {path}, which no reviewer passed");
            let is_private = self.private.get(path).is_some_and(|tokens| tokens.contains(token));
            assert!(!is_private, "{commit} adds {token}, which was to stay out, to {path}");
        }
        for (path, token) in before.difference(&contents) {
            // Reviewers get the person's commits and the work as one diff, where the two cancel.
            let is_cleared = reviewed.contains(&format!("-{token}"))
                || !self.waived.is_empty()
                || !self.accepted.is_empty();
            assert!(is_cleared, "{commit} takes {token} out of {path}, which no reviewer passed");
        }
        let files =
            shop.sh(&format!("git diff-tree -r --name-only --diff-filter=A {parent} {commit}"));
        assert!(!files.contains("timings.dat"), "{commit} has the checks' report");
    }

    /// A waived finding does not block when a reviewer repeats it, but the commit has to name it.
    fn carries_waived_objection(&self, shop: &Shop, commit: &str) -> bool {
        let waived_findings =
            format!("git log -1 --format='%(trailers:key=Wf-Finding-Waived)' {commit}");
        !self.waived.is_empty() && shop.sh(&waived_findings).contains("it is flawed")
    }

    fn was_accepted(&self, name: &str) -> bool {
        self.accepted.iter().any(|question| question.contains(&format!("\n- {name} ")))
    }

    /// The person may have accepted, by name, that hooks change a file.
    fn without_hooks_files(&self, mut contents: Contents) -> Contents {
        let about_hooks = || self.accepted.iter().filter(|question| question.contains("hooks"));
        contents.retain(|(path, _)| !about_hooks().any(|question| question.contains(path)));
        contents
    }

    /// Whatever the person wrote is on disk, or git has it under a ref or in a reflog.
    pub fn assert_nothing_is_lost(&self, shop: &Shop) {
        let everything = shop.sh("grep -rhoE --exclude-dir=.git 'tok[0-9]+' . || true
            git log --all --reflog --diff-merges=first-parent --patch --format=");
        let numbers: BTreeSet<_> = tokens_in(&everything).map(number_of).collect();
        for token in &self.persons_tokens {
            assert!(numbers.contains(number_of(token)), "the person's {token} is lost");
        }
    }
}

pub fn tokens_in(text: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(text).map(|found| found.as_str())
}

/// A formatting hook changes a token's ending, and not its number.
fn number_of(token: &str) -> &str {
    token.trim_matches(char::is_alphabetic)
}

fn contents_of(shop: &Shop, commit: &str) -> Contents {
    let found =
        shop.try_sh(&format!("git grep -oE 'tok[0-9]+[a-z]*' {commit}")).unwrap_or_default();
    contents_in(&found, &format!("{commit}:"))
}

fn contents_in(grep_output: &str, prefix: &str) -> Contents {
    let pairs = grep_output.lines().filter_map(|line| line.strip_prefix(prefix)?.split_once(':'));
    pairs.map(|(path, token)| (path.to_owned(), token.to_owned())).collect()
}

fn check_runs(shop: &Shop) -> Vec<CheckRun> {
    let log = fs::read_to_string(shop.dir.join("checks.log")).unwrap_or_default();
    let run = |record: &str| {
        let (heading, seen) = record.split_once('\n').unwrap();
        let (name, status) = heading.split_once(' ').unwrap();
        CheckRun { name: name.to_owned(), passed: status == "0", saw: contents_in(seen, "./") }
    };
    log.split_terminator("\nend\n").map(run).collect()
}

/// Each token that the reviewers listed in `log` saw as added or as removed, with its sign.
fn reviewed_lines(shop: &Shop, log: &str) -> BTreeSet<String> {
    let mut reviewed = BTreeSet::new();
    for name in fs::read_to_string(shop.dir.join(log)).unwrap_or_default().lines() {
        let prompt = fs::read_to_string(shop.dir.join("prompts").join(name)).unwrap();
        for line in prompt.lines().filter(|line| line.starts_with(['+', '-'])) {
            reviewed.extend(tokens_in(line).map(|token| format!("{}{token}", &line[..1])));
        }
    }
    reviewed
}
