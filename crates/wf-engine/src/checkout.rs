//! From the files on disk to the tree that would be committed.
//!
//! [`Checkout::work`] is the one place that decides whose each change is. Testing, reviewing,
//! committing and undoing all start from its answer.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use wf_base::process::Cancel;
use wf_base::{CommitId, RepoPath, TreeId};
use wf_git::{AgentsPart, Change, GeneratedFolder, Repo, Survey};
use wf_state::{Blob, Concern, LeftOut, Sensitive, Split, Tracking, Workflow};

use crate::Workspace;
use crate::provenance::{Ledger, Provenance};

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
    /// The files that git neither tracks nor ignores.
    pub untracked: BTreeSet<RepoPath>,
    /// Where the disk differs from `to_commit`, reports aside.
    pub differs_on_disk: BTreeSet<RepoPath>,
    pub dirty_submodules: Vec<RepoPath>,
    /// Files that are left out only until the person has been asked about them.
    undecided: Vec<Sensitive>,
}

impl Work {
    pub fn changed_paths(&self) -> Vec<RepoPath> {
        paths_of(&self.changes)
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
        // The lock keeps out a write of wf's that is made but not yet noted.
        let ledger = Ledger::open(&self.workspace.project)?;
        let provenance = &ledger.provenance;
        let survey = self.repo.survey()?;
        let untracked = survey.untracked().clone();
        let reports = self.reports_among(&untracked, provenance)?;

        let mut left_out: BTreeSet<_> = self.tracking.left_out.keys().cloned().collect();
        let is_decided = |path: &RepoPath| path.is_within(&left_out) || reports.contains(path);
        let undecided = self.undecided_files(&survey, provenance, is_decided)?;
        left_out.extend(undecided.iter().map(|file| file.path.clone()));

        let mut differs_on_disk = survey.unstaged().clone();
        differs_on_disk.retain(|path| path.is_within(&left_out) && !reports.contains(path));
        let on_disk = survey.tree_without(&(&differs_on_disk | &reports))?;
        let to_commit = self.repo.overlay(&on_disk, &self.untouched, &left_out)?;
        let to_commit = self.repo.with_files(&to_commit, &self.agents_parts()?)?;
        let to_commit = self.without_rewrites(&to_commit, provenance)?;
        differs_on_disk.extend(paths_of(&self.repo.changes(&on_disk, &to_commit)?));
        let dirty_submodules = survey.dirty_submodules()?;
        differs_on_disk.extend(dirty_submodules.iter().cloned());

        let own = self.own_files(&to_commit, provenance)?;
        let tree = self.repo.with_files(&to_commit, &own)?;
        let base = self.base_for_review()?;
        let changes = self.repo.changes(&base, &tree)?;
        log::debug!(
            "work: {base}..{tree}, to commit {to_commit}; disk differs in {differs_on_disk:?}"
        );
        let work = Work {
            base,
            tree,
            to_commit,
            changes,
            own,
            left_out,
            reports,
            untracked,
            differs_on_disk,
            dirty_submodules,
            undecided,
        };
        Ok((work, survey))
    }

    /// What the person has to be asked before `work` goes to any reviewer.
    pub fn questions(&self, work: &Work) -> Result<Vec<Sensitive>> {
        let mut found = self.screen(&work.base, &work.tree, &work.changes)?;
        found.extend(work.undecided.iter().cloned());
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found.retain(|file| !self.tracking.has_cleared(file));
        let taken = self.agents_parts()?;
        for (path, blob) in self.kept_files_now()? {
            if self.tracking.left_out[&path] != LeftOut::Kept(blob.clone())
                && !taken.contains_key(&path)
            {
                found.push(Sensitive { path, blob, why: Concern::KeptAndChanged });
            }
        }
        Ok(found)
    }

    /// Those of `files` that are kept, and in which the agent's changes are apart from the person's.
    pub fn separable(&self, files: &[Sensitive]) -> Result<BTreeMap<RepoPath, Split>> {
        let mut separable = BTreeMap::new();
        for Sensitive { path, .. } in files {
            let Some(LeftOut::Kept(kept)) = self.tracking.left_out.get(path) else { continue };
            let is_split = self.workflow.is_some_and(|it| it.custody.split.contains_key(path));
            let committed = self.repo.entries(&self.untouched, [path])?.remove(path).flatten();
            let split = (committed, kept.clone());
            if !is_split && self.agents_part(path, &split)?.is_some() {
                separable.insert(path.clone(), split);
            }
        }
        Ok(separable)
    }

    /// The content to commit for each kept file that the person has had split, if that still works.
    fn agents_parts(&self) -> Result<BTreeMap<RepoPath, Blob>> {
        let mut parts = BTreeMap::new();
        for (path, split) in self.workflow.iter().flat_map(|workflow| &workflow.custody.split) {
            if matches!(self.tracking.left_out.get(path), Some(LeftOut::Kept(_)))
                && let Some(content) = self.agents_part(path, split)?
            {
                parts.insert(path.clone(), content);
            }
        }
        Ok(parts)
    }

    fn agents_part(&self, path: &RepoPath, (committed, kept): &Split) -> Result<Option<Blob>> {
        if !self.has_blob(kept)? {
            return Ok(None);
        }
        let now = self.repo.store_files(&[path.to_owned()])?.remove(path).flatten();
        Ok(match self.repo.agents_part(committed.as_deref(), kept.as_deref(), now.as_deref())? {
            AgentsPart::Content(content) => Some(content),
            _ => None,
        })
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

    /// The content of each kept file, not counting what wf has added to it.
    fn kept_files_now(&self) -> Result<BTreeMap<RepoPath, Blob>> {
        let mut kept = BTreeMap::new();
        for (path, why) in &self.tracking.left_out {
            if let LeftOut::Kept(blob) = why {
                kept.insert(path.clone(), blob);
            }
        }
        let mut on_disk = self.repo.ids_on_disk(&Vec::from_iter(kept.keys().cloned()))?;
        let ledger = Ledger::open(&self.workspace.project)?;
        for (path, now) in &mut on_disk {
            if let Some(under) = ledger.provenance.under_own_writes(path, now, kept[path]) {
                *now = under;
            }
        }
        Ok(on_disk)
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

pub fn paths_of(changes: &[Change]) -> Vec<RepoPath> {
    changes.iter().map(|change| change.path.clone()).collect()
}

/// What the screen for secrets and huge files has found, as a question for the person.
pub fn screened(found: wf_base::git::Sensitive) -> Sensitive {
    Sensitive { path: found.path, blob: found.blob, why: Concern::Screen(found.why) }
}
