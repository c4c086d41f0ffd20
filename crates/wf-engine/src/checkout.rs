//! From the files on disk to the tree that would be committed.
//!
//! [`Checkout::work`] takes the disk, less what is not the agent's. Testing, reviewing, committing
//! and undoing all start from its answer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use wf_base::process::Cancel;
use wf_base::{CommitId, Project, RepoPath, TreeId};
use wf_git::{Change, GeneratedFolder, Repo, Survey};
use wf_state::{Blob, Concern, Edit, Screened, Sensitive, Share, Tracking, Workflow};

use crate::Workspace;
use crate::authors::Witness;
use crate::provenance::Provenance;

/// The repository, as one piece of work sees it.
pub struct Checkout<'a> {
    pub workspace: &'a Workspace,
    pub repo: Repo,
    pub tracking: Tracking,
    /// None for a review outside a workflow.
    pub workflow: Option<&'a Workflow>,
    /// The tree that the work started from. If git has pruned that, it is HEAD's, so that review
    /// covers all that is uncommitted.
    base: TreeId,
    /// The base with what the person has committed since: the tree without the uncommitted work.
    pub untouched: TreeId,
    /// Sensitive files that are let through whatever they hold.
    included: &'a [String],
}

/// The work as it is on disk at one moment.
pub struct Work {
    /// What reviewers compare `tree` with.
    pub base: TreeId,
    /// What is reviewed, and what evidence is about.
    pub tree: TreeId,
    /// `tree` with wf's own writes on top. The checks run on this, and it is what is committed.
    pub to_commit: TreeId,
    /// From `base` to `tree`.
    pub changes: Vec<Change>,
    /// The files that have wf's own writes, each with the content that those are on top of.
    pub own: BTreeMap<RepoPath, Blob>,
    /// The files that are taken from `untouched`, whatever is on disk.
    pub left_out: BTreeSet<RepoPath>,
    /// The untracked files that the checks make.
    pub reports: BTreeSet<RepoPath>,
    /// The new links that lead out of the repository. They are left out, and count as ignored.
    pub links: BTreeSet<RepoPath>,
    /// The files that git neither tracks nor ignores.
    pub untracked: BTreeSet<RepoPath>,
    /// Where the disk differs from `to_commit`, reports aside.
    pub differs_on_disk: BTreeSet<RepoPath>,
    pub dirty_submodules: Vec<RepoPath>,
    /// The ignored files. A folder that a rule names stands for all that is in it.
    pub ignored: BTreeSet<RepoPath>,
    /// The files and folders that hold wf's notes on the workflow.
    notes: BTreeSet<RepoPath>,
    /// Files that are left out only until the person has been asked about them.
    undecided: Vec<Sensitive>,
    /// The files that the person has changed too, and has not been asked about.
    pub contested: Screened,
}

impl Work {
    pub fn changed_paths(&self) -> Vec<RepoPath> {
        paths_of(&self.changes)
    }

    /// Whether it changes anything but wf's own notes, such as a box in the plan's file.
    pub fn is_real(&self) -> bool {
        self.changes.iter().any(|change| !change.path.is_within(&self.notes))
    }

    pub fn leave_out_own_files(&mut self) {
        self.to_commit.clone_from(&self.tree);
        self.own.clear();
    }
}

impl<'a> Checkout<'a> {
    pub fn of_workflow(
        workspace: &'a Workspace,
        workflow: &'a Workflow,
        cancel: &Cancel,
    ) -> Result<Self> {
        let tracking = workflow.tracking.clone().context("the repository is not prepared")?;
        let repo = workspace.repo(tracking.mode, cancel)?;
        let base = if repo.has_object(&tracking.base_tree)? {
            tracking.base_tree.clone()
        } else {
            repo.head_tree()?
        };
        let mut untouched = base.clone();
        if tracking.head_accepted {
            untouched = with_commits_since(&repo, &base, workflow.reviewed_from())?;
        }
        let workflow = Some(workflow);
        Ok(Self { workspace, repo, tracking, workflow, base, untouched, included: &[] })
    }

    /// All that differs from the tree `base`, with no workflow to say what is left out.
    pub fn since(
        workspace: &'a Workspace,
        repo: Repo,
        base: TreeId,
        included: &'a [String],
    ) -> Self {
        let tracking = Tracking::default();
        Self { workspace, repo, tracking, workflow: None, untouched: base.clone(), base, included }
    }

    /// Whether git still has the tree that the TODO started from.
    pub fn knows_its_base(&self) -> bool {
        self.base == self.tracking.base_tree
    }

    /// The tree that the whole workflow started from, or the nearest that git still has.
    pub fn starting_tree(&self) -> Result<TreeId> {
        match self.workflow.and_then(|workflow| workflow.starting_tree.as_ref()) {
            Some(tree) if self.repo.has_object(tree)? => Ok(tree.clone()),
            _ => Ok(self.base.clone()),
        }
    }

    /// The base, except that a file which is left out is as the person has committed it since.
    /// Otherwise reviewers would be shown that commit's change to it.
    pub fn base_for_review(&self) -> Result<TreeId> {
        Ok(self.repo.overlay(&self.base, &self.untouched, &self.tracking.left_out_paths())?)
    }

    pub fn work(&self) -> Result<Work> {
        self.surveyed_work().map(|(work, _)| work)
    }

    /// The work, with the survey that it was taken from.
    pub fn surveyed_work(&self) -> Result<(Work, Survey<'_>)> {
        let mut witness = Witness::new(self)?;
        let survey = self.repo.survey()?;
        witness.look(&survey.listing)?;
        let mut seen = BTreeMap::new();
        for path in survey.unstaged() {
            seen.extend(witness.last_seen(path).map(|id| (path.clone(), Some(id.to_owned()))));
        }
        Ok((self.work_in(&survey, &witness, seen)?, survey))
    }

    /// The work as it would be if none of the changes since the last look were the person's.
    pub fn unjudged_work(&self) -> Result<Work> {
        let witness = Witness::new(self)?;
        self.work_in(&self.repo.survey()?, &witness, BTreeMap::new())
    }

    /// `seen` is what the files held when it was decided whose they are.
    fn work_in(
        &self,
        survey: &Survey<'_>,
        Witness { ledger, workflow, .. }: &Witness<'_>,
        mut seen: BTreeMap<RepoPath, Blob>,
    ) -> Result<Work> {
        let provenance = &ledger.provenance;
        let untracked = survey.untracked().clone();
        let reports = self.reports_among(&untracked, provenance)?;
        let links = self.links_among(survey.dirty())?;

        let kept = workflow.tracking.as_ref().unwrap_or(&self.tracking).left_out_paths();
        let mut left_out: BTreeSet<_> = kept.iter().chain(&links).cloned().collect();
        let is_decided = |path: &RepoPath| path.is_within(&left_out) || reports.contains(path);
        let undecided = self.undecided_files(survey, provenance, is_decided)?;
        left_out.extend(undecided.iter().map(|file| file.path.clone()));

        let mut differs_on_disk = survey.unstaged().clone();
        differs_on_disk.retain(|path| path.is_within(&left_out) && !reports.contains(path));
        let on_disk = survey.tree_without(&(&differs_on_disk | &reports))?;
        // The person may have saved a file since the look.
        let read = self.repo.entries(&on_disk, seen.keys())?;
        seen.retain(|path, blob| !path.is_within(&left_out) && read[path] != *blob);
        seen.retain(|path, blob| !reports.contains(path) && self.has_blob(blob).unwrap_or(false));
        let (parts, contested) = self.agents_parts(workflow)?;
        seen.extend(parts);
        let to_commit = self.repo.overlay(&on_disk, &self.untouched, &left_out)?;
        let to_commit = self.repo.with_files(&to_commit, &seen)?;
        let to_commit = self.without_rewrites(&to_commit, provenance)?;
        differs_on_disk.extend(paths_of(&self.repo.changes(&on_disk, &to_commit)?));
        differs_on_disk.retain(|path| !links.contains(path));
        let dirty_submodules = survey.dirty_submodules()?;
        differs_on_disk.extend(dirty_submodules.iter().cloned());

        let own = self.own_files(&to_commit, provenance)?;
        let tree = self.repo.with_files(&to_commit, &own)?;
        let base = self.repo.overlay(&self.base, &self.untouched, &kept)?;
        let changes = self.repo.changes(&base, &tree)?;
        log::debug!(
            "work: {base}..{tree}, to commit {to_commit}; disk differs in {differs_on_disk:?}"
        );
        Ok(Work {
            base,
            tree,
            to_commit,
            changes,
            own,
            left_out,
            reports,
            links,
            untracked,
            differs_on_disk,
            dirty_submodules,
            ignored: survey.listing.ignored.clone(),
            notes: self.notes(),
            undecided,
            contested,
        })
    }

    fn notes(&self) -> BTreeSet<RepoPath> {
        let Some(workflow) = self.workflow else { return BTreeSet::new() };
        let kept =
            [Project::MEMORY, Project::MEMORY_ADDITIONS, Project::CONVENTIONS, Project::SOLUTIONS];
        let plan = workflow.plan.as_ref().and_then(|plan| plan.file.as_deref()).map(RepoPath::new);
        let kept = kept.into_iter().map(|path| self.workspace.path_from_top(path));
        kept.chain(plan).chain(workflow.start.plan_file.clone()).collect()
    }

    /// What the person has to be asked before `work` goes to any reviewer.
    pub fn questions(&self, work: &Work) -> Result<Screened> {
        let mut found = self.screen(&work.base, &work.tree, &work.changes)?;
        found.extend(work.undecided.iter().cloned());
        found.retain(|file| !self.tracking.has_cleared(file));
        // An answer about whose a file is must not let a secret in it through.
        found.retain(|file| work.contested.files.iter().all(|it| it.path != file.path));
        let mut questions = work.contested.clone();
        questions.files.extend(found);
        questions.files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(questions)
    }

    /// The agent's version of each file that the person has changed too, where there is one, and
    /// those files that the person has to be asked about.
    fn agents_parts(&self, workflow: &Workflow) -> Result<(BTreeMap<RepoPath, Blob>, Screened)> {
        let mut parts = BTreeMap::new();
        let mut contested = Screened::default();
        for (path, untouched) in
            self.repo.entries(&self.untouched, workflow.custody.shared.keys())?
        {
            let Some((blob, Share::Part(edit))) = workflow.share_of(&path) else { continue };
            if let Some(part) = self.without(edit.as_ref(), &blob)? {
                let is_settled = part == untouched || workflow.custody.split.contains(&path);
                parts.insert(path.clone(), part);
                if is_settled {
                    continue;
                }
                contested.separable.insert(path.clone());
            }
            contested.files.push(Sensitive { path, blob, why: Concern::KeptAndChanged });
        }
        Ok((parts, contested))
    }

    /// `content` without the person's `edit`, if that is known and can be taken out.
    pub fn without(&self, edit: Option<&Edit>, content: &Blob) -> Result<Option<Blob>> {
        let Some([before, after]) = edit else { return Ok(None) };
        Ok(self.repo.replay([after.as_deref(), content.as_deref()], before.as_deref())?)
    }

    /// The new links among `paths` that lead to one machine's files.
    pub fn links_among(&self, paths: &BTreeSet<RepoPath>) -> Result<BTreeSet<RepoPath>> {
        let is_let_in = |path: &RepoPath| {
            self.workflow.is_some_and(|it| it.custody.taken_in.contains(path))
                || self.included.iter().any(|it| it == path.as_str())
        };
        let top = self.workspace.project.top();
        self.new_among(&Vec::from_iter(
            paths.iter().filter(|it| leads_outside(top, it) && !is_let_in(it)),
        ))
    }

    /// The likely secrets and huge files among `changes` that have not been let through.
    pub fn screen(&self, from: &TreeId, to: &TreeId, changes: &[Change]) -> Result<Vec<Sensitive>> {
        Ok(self.not_let_through(self.repo.screen(from, to, changes)?.into_iter().map(screened)))
    }

    /// The paths where `work` differs from the tree `earlier`. If git has pruned that tree, they
    /// are all the paths of the work.
    pub fn changed_since(&self, earlier: &TreeId, work: &Work) -> Result<Vec<RepoPath>> {
        if !self.repo.has_object(earlier)? {
            return Ok(work.changed_paths());
        }
        Ok(paths_of(&self.repo.changes(earlier, &work.tree)?))
    }

    fn not_let_through(&self, found: impl IntoIterator<Item = Sensitive>) -> Vec<Sensitive> {
        let is_included = |path: &RepoPath| self.included.iter().any(|it| it == path.as_str());
        let found = found.into_iter();
        found.filter(|file| !self.tracking.has_cleared(file) && !is_included(&file.path)).collect()
    }

    fn reports_among(
        &self,
        untracked: &BTreeSet<RepoPath>,
        provenance: &Provenance,
    ) -> Result<BTreeSet<RepoPath>> {
        let named: Vec<_> = untracked.iter().filter(|path| provenance.is_report(path)).collect();
        self.new_among(&named)
    }

    /// Those of `paths` that came with this work. With one commit at the end, an earlier TODO's
    /// file is untracked and yet is not new.
    pub fn new_among(&self, paths: &[&RepoPath]) -> Result<BTreeSet<RepoPath>> {
        let mut entries = self.repo.entries(&self.untouched, paths.iter().copied())?;
        entries.retain(|_, id| id.is_none());
        Ok(entries.into_keys().collect())
    }

    /// Generated folders, new files in a folder that the person kept, and huge files. None is read
    /// into the repository until the person says so.
    fn undecided_files(
        &self,
        survey: &Survey<'_>,
        provenance: &Provenance,
        is_decided: impl Fn(&RepoPath) -> bool,
    ) -> Result<Vec<Sensitive>> {
        let mut new_files = survey.untracked().clone();
        new_files.retain(|path| !is_decided(path));
        let mut folders = Vec::new();
        for GeneratedFolder { path, why, files, .. } in
            self.repo.generated_folders(&self.untouched, &new_files)?
        {
            folders.push(Sensitive {
                path,
                blob: None,
                why: Concern::Generated(why.into(), files),
            });
        }
        let folders = self.not_let_through(folders);
        let generated = folders.iter().map(|folder| folder.path.clone()).collect();
        let is_decided = |path: &RepoPath| is_decided(path) || path.is_within(&generated);
        let is_in_kept_folder = |path: &&RepoPath| {
            self.workflow.is_some_and(|workflow| workflow.keeps_new_file(path))
                && !is_decided(path)
                && !provenance.written.contains_key(*path)
        };
        let candidates: Vec<_> = survey.dirty().iter().filter(is_in_kept_folder).collect();
        let in_kept_folders = self.new_among(&candidates)?;
        let mut oversized = survey.oversized()?;
        oversized.retain(|path| !is_decided(path) && !in_kept_folders.contains(path));
        let mut files =
            self.not_let_through(self.repo.screen_oversized(&oversized)?.into_iter().map(screened));
        for (path, blob) in self.repo.ids_on_disk(&Vec::from_iter(in_kept_folders))? {
            files.push(Sensitive { path, blob, why: Concern::InKeptFolder });
        }
        files.extend(folders);
        Ok(files)
    }

    /// `tree`, with each file that the checks rewrote as it was handed in.
    fn without_rewrites(&self, tree: &TreeId, provenance: &Provenance) -> Result<TreeId> {
        let paths = provenance.rewritten.keys();
        let now = self.repo.entries(tree, paths.clone())?;
        let committed = self.repo.entries(&self.untouched, paths)?;
        let mut handed_in = BTreeMap::new();
        for (path, (before, after)) in &provenance.rewritten {
            if now[path] == *after && committed[path] != *after && self.has_blob(before)? {
                handed_in.insert(path.clone(), before.clone());
            }
        }
        Ok(self.repo.with_files(tree, &handed_in)?)
    }

    fn own_files(
        &self,
        tree: &TreeId,
        provenance: &Provenance,
    ) -> Result<BTreeMap<RepoPath, Blob>> {
        let mut own = BTreeMap::new();
        // Outside a workflow nothing is committed, and everything is reviewed.
        if self.workflow.is_none() {
            return Ok(own);
        }
        let paths = provenance.written.keys();
        let committed = self.repo.entries(&self.untouched, paths.clone())?;
        for (path, now) in self.repo.entries(tree, paths)? {
            if let Some(under) = provenance.under_own_writes(&path, &now, &committed[&path])
                && self.has_blob(&under)?
            {
                own.insert(path, under);
            }
        }
        Ok(own)
    }

    fn has_blob(&self, blob: &Blob) -> Result<bool> {
        match blob {
            Some(id) => Ok(self.repo.has_object(id)?),
            None => Ok(true),
        }
    }
}

/// `tree`, with the changes of the commits from `start` to HEAD.
fn with_commits_since(repo: &Repo, tree: &TreeId, start: Option<&CommitId>) -> Result<TreeId> {
    let head = repo.head_tree()?;
    // With no earlier commit to compare with, everything in HEAD is the person's.
    let Some(before) = start.and_then(|commit| repo.tree_of(commit).ok()) else {
        return Ok(head);
    };
    Ok(repo.overlay(tree, &head, &paths_of(&repo.changes(&before, &head)?))?)
}

/// Whether `path` is a link that is absolute, or that leads out of the work tree at `top`.
pub fn leads_outside(top: &Path, path: &RepoPath) -> bool {
    top.join(path.to_path())
        .read_link()
        .is_ok_and(|it| path.follow(&it.to_string_lossy()).is_none())
}

pub fn paths_of(changes: &[Change]) -> Vec<RepoPath> {
    changes.iter().map(|change| change.path.clone()).collect()
}

/// What the screen for secrets and huge files has found, as a question for the person.
pub fn screened(found: wf_base::git::Sensitive) -> Sensitive {
    Sensitive { path: found.path, blob: found.blob, why: Concern::Screen(found.why) }
}
