//! Getting the repository into a known condition before any planning.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail};
use wf_base::git::Head;
use wf_base::{CommitId, Project, RepoPath, TreeId};
use wf_git::{CommitOutcome, Parents, Repo, Survey};
use wf_state::{
    FailedTry, GitRefusal, GitTrouble, Inspection, LeftOut, Mode, Notice, Preparation, Prepared,
    Tracking, Usable,
};

use super::Job;
use crate::checkout::{leads_outside, screened};
use crate::pipeline::instructions;
use crate::provenance::Ledger;
use crate::workspace::git_options;
use crate::{commands, history, settings};

/// The trailer of the commit that holds the person's own changes.
const SAVED_TRAILER: &str = "Wf-Saved-Before";

/// Uncommitted files.
#[derive(Default)]
struct Dirty {
    /// Those that hold only what wf or the checks wrote.
    nobodys: BTreeSet<RepoPath>,
    /// The person's settings, memory and drafts. They are kept with no question, since a stash
    /// would take away what wf is meant to read.
    in_wfs_places: Vec<RepoPath>,
    persons: Vec<RepoPath>,
}

impl Job<'_> {
    pub(super) fn inspect(&self) -> Result<Inspection> {
        if self.workspace.project.repository.is_none() {
            return Ok(Err(GitTrouble::Missing));
        }
        self.inspect_repository().or_else(|error| self.broken(error))
    }

    fn inspect_repository(&self) -> Result<Inspection> {
        let repo = self.workspace.repo(Mode::Commits, &self.watch.cancel)?;
        if let Some(operation) = repo.operation_in_progress()? {
            return Ok(Err(GitTrouble::Busy(operation.to_owned())));
        }
        if self.workflow.commits()
            && let Some(words) = repo.objection_to_identity()?
        {
            let fix = Some(wf_git::Refusal::of_commit(&words).fix.to_owned());
            return Ok(Err(GitTrouble::CannotCommit(GitRefusal { words, fix })));
        }
        self.finish_saving(&repo)?;
        let mut found = self.look_at_branches(&repo)?;
        found.sign_off_wanted = self.sign_off_wanted(&repo)?;
        Ok(Ok(self.usable(&repo, found, None)?))
    }

    /// A try at committing the person's changes can end between the commit and the index. Until
    /// the index has caught up, git lists the committed files as changed.
    fn finish_saving(&self, repo: &Repo) -> Result<()> {
        if let Some(Head { commit, .. }) = &self.workflow.origin
            && let Some(made) =
                repo.find_commit(commit.as_ref(), SAVED_TRAILER, &self.workflow.id)?
        {
            repo.settle_index(&made.id)?;
        }
        Ok(())
    }

    pub(super) fn init(&self) -> Result<Inspection> {
        if let Err(error) =
            wf_git::init(self.workspace.project.top(), &git_options(&self.watch.cancel))
        {
            return self.broken(error.into());
        }
        let mut workspace = self.workspace.clone();
        workspace.project.repository = Project::locate(&workspace.cwd)?.repository;
        Job::new(&workspace, self.watch, self.workflow).inspect()
    }

    /// A failure of git's is a question for the person. An interrupt is not.
    fn broken(&self, error: anyhow::Error) -> Result<Inspection> {
        if self.watch.cancel.is_cancelled() {
            return Err(error);
        }
        let words = Some(error.to_string());
        Ok(Err(GitTrouble::Broken(FailedTry { words, stashes: self.stashes() })))
    }

    /// Adds what is uncommitted to `found`. `words` are git's, if it has just failed to set that aside.
    fn usable(&self, repo: &Repo, mut found: Usable, words: Option<String>) -> Result<Usable> {
        let Dirty { nobodys, in_wfs_places, persons } = self.dirty(repo)?.0;
        found.head = repo.head()?;
        found.is_clean = persons.is_empty() && nobodys.is_empty() && in_wfs_places.is_empty();
        if !persons.is_empty() {
            found.earlier_try = FailedTry { words, stashes: self.stashes() };
        }
        found.dirty = persons.into_iter().collect();
        Ok(found)
    }

    /// Git is asked, since a try that was cut short has stored nothing in the workflow.
    fn stashes(&self) -> Vec<CommitId> {
        let was_dirty = self.workflow.todos.iter().any(|todo| todo.locked);
        if !was_dirty {
            return Vec::new();
        }
        let repo = self.workspace.repo(Mode::Commits, &self.watch.cancel);
        repo.and_then(|repo| repo.stashes(&self.stash_message())).unwrap_or_default()
    }

    fn stash_message(&self) -> String {
        format!("Set aside for {}", self.workflow.id)
    }

    fn dirty<'r>(&self, repo: &'r Repo) -> Result<(Dirty, Survey<'r>)> {
        let ledger = Ledger::open(&self.workspace.project)?;
        let known = &ledger.provenance;
        let survey = repo.survey()?;
        let written: Vec<_> = survey
            .dirty()
            .iter()
            .filter(|path| known.written.contains_key(*path))
            .cloned()
            .collect();
        let on_disk = repo.ids_on_disk(&written)?;
        let committed = repo.entries(&repo.head_tree()?, &written)?;
        let notes = self.notes();
        let is_a_note = |path: &RepoPath| {
            self.workflow
                .paths_from_root(std::slice::from_ref(path))
                .iter()
                .any(|it| notes.holds(it))
        };
        let mut dirty = Dirty::default();
        for path in survey.dirty() {
            let is_own = on_disk.get(path).is_some_and(|now| {
                known.under_own_writes(path, now, &committed[path]).as_ref()
                    == Some(&committed[path])
            });
            // A note that wf once wrote here does not ask to be committed.
            let from_root = self.workflow.paths_from_root(std::slice::from_ref(path));
            let is_own = is_own && !from_root.iter().any(|it| notes.only_reads(it));
            let is_like_ignored =
                known.is_report(path) || leads_outside(self.workspace.project.top(), path);
            if is_own || (survey.untracked().contains(path) && is_like_ignored) {
                dirty.nobodys.insert(path.clone());
            } else if self.is_in_one_of(&Project::OWN, path)
                || is_a_note(path)
                || self.workflow.start.plan_file.as_ref() == Some(path)
            {
                dirty.in_wfs_places.push(path.clone());
            } else {
                dirty.persons.push(path.clone());
            }
        }
        Ok((dirty, survey))
    }

    /// `places` are given from the project's root, and `path` from the top.
    fn is_in_one_of(&self, places: &[&str], path: &str) -> bool {
        let root = Path::new(&self.workflow.start.root);
        places.iter().any(|place| Path::new(path).starts_with(root.join(place)))
    }

    pub(super) fn prepare(&self, how: Preparation) -> Result<Result<Prepared, Inspection>> {
        let mut prepared = match how {
            Preparation::Observe => self.prepare_to_watch(Mode::Observes)?,
            Preparation::Private => self.prepare_to_watch(Mode::Private)?,
            _ => match self.prepare_commits(how).or_else(|error| self.broken(error).map(Err))? {
                Ok(prepared) => prepared,
                not_ready => return Ok(not_ready),
            },
        };
        let Tracking { mode, base_tree, .. } = &prepared.tracking;
        let repo = self.workspace.repo(*mode, &self.watch.cancel)?;
        prepared.untracked_instructions =
            instructions::untracked(self.workspace, &repo, base_tree)?;
        prepared.hooks = repo.hooks()?;
        if let Some(branch) =
            prepared.tracking.head.branch.as_ref().filter(|_| !self.workflow.makes_branch())
        {
            prepared.earlier_work = history::earlier_work(self.workspace, self.workflow, branch)?;
        }
        prepared.spellings = commands::spellings(self.workspace, self.workflow);
        Ok(Ok(prepared))
    }

    fn prepare_to_watch(&self, mode: Mode) -> Result<Prepared> {
        let repo = self.workspace.repo(mode, &self.watch.cancel)?;
        let survey = repo.survey()?;
        // A huge file is no part of the work, and would only swell the repository.
        let oversized = survey.oversized()?;
        let base_tree = survey.tree_without(&oversized.iter().cloned().collect())?;
        let tracking = Tracking {
            mode,
            base_tree,
            left_out: as_kept(&repo, &oversized)?,
            stashes: self.stashes(),
            ..Tracking::default()
        };
        Ok(Prepared { tracking, ..Prepared::default() })
    }

    fn prepare_commits(&self, how: Preparation) -> Result<Result<Prepared, Inspection>> {
        let repo = self.workspace.repo(Mode::Commits, &self.watch.cancel)?;
        let mut notices = Vec::new();
        let mut dirty = Dirty::default();
        let mut survey = None;
        if how != Preparation::Clean {
            if let Some(operation) = repo.operation_in_progress()? {
                return Ok(Err(Err(GitTrouble::Busy(operation.to_owned()))));
            }
            (dirty, survey) = self.dirty(&repo).map(|(dirty, survey)| (dirty, Some(survey)))?;
        }
        if let (Some(survey), Preparation::Stash | Preparation::Commit) = (survey, how) {
            let spared = match self.set_aside(&repo, survey, how, &dirty, &mut notices) {
                Ok(spared) => spared,
                Err(error @ wf_git::Error::Cancelled) => bail!(error),
                Err(error) => {
                    self.finish_saving(&repo)?;
                    let now = self.usable(&repo, Usable::default(), Some(error.to_string()))?;
                    return Ok(Err(Ok(now)));
                }
            };
            dirty = self.dirty(&repo)?.0;
            // What git cannot set aside, such as edits inside a submodule, is as good as kept.
            if dirty.persons.iter().any(|path| !spared.contains(path)) {
                notices.push(Notice::NotAllSetAside);
            }
        }
        let mut tracking = Tracking { stashes: self.stashes(), ..Tracking::default() };
        let mut pinned = None;
        if self.branch_off(&repo, &mut tracking, &mut notices)? {
            // The newer base may ignore other files, and have other checks.
            dirty = self.dirty(&repo)?.0;
            // A checkout of its own has the main one's settings.
            if !self.workflow.start.has_own_worktree {
                pinned = settings::read_again(self.workspace, self.workflow).map(Box::new);
            }
        }
        let base_tree = repo.head_tree()?;
        let kept_folders = untracked_folders(&repo, &base_tree, &dirty.persons)?;
        let mut left_out = as_kept(&repo, &[dirty.persons, dirty.in_wfs_places].concat())?;
        for (path, why) in &mut left_out {
            // The guard keeps the agent out of these, so a change to one raises no question.
            if self.is_in_one_of(&[Project::SETTINGS, Project::CHECKS], path) {
                *why = LeftOut::Excluded;
            }
        }
        let tracking = Tracking { base_tree, left_out, ..tracking };
        Ok(Ok(Prepared { tracking, kept_folders, pinned, notices, ..Prepared::default() }))
    }

    /// Stashes or commits the person's changes. Returns the files that stay uncommitted on purpose.
    fn set_aside(
        &self,
        repo: &Repo,
        survey: Survey<'_>,
        how: Preparation,
        dirty: &Dirty,
        notices: &mut Vec<Notice>,
    ) -> wf_git::Result<Vec<RepoPath>> {
        if how == Preparation::Stash {
            survey.stash(&dirty.persons, &self.stash_message())?;
            return Ok(Vec::new());
        }
        let base = repo.head_tree()?;
        let mut sensitive = repo.screen_oversized(&survey.oversized()?)?;
        let mut passed_over = dirty.nobodys.clone();
        passed_over.extend(dirty.in_wfs_places.iter().cloned());
        passed_over.extend(sensitive.iter().map(|file| file.path.clone()));
        let tree = repo.overlay(&survey.tree_without(&passed_over)?, &base, &passed_over)?;
        sensitive.extend(repo.screen(&base, &tree, &repo.changes(&base, &tree)?)?);
        let mut spared = Vec::new();
        for file in sensitive {
            spared.push(file.path.clone());
            notices.push(Notice::NotSaved(screened(file)));
        }
        let tree = repo.overlay(&tree, &base, &spared)?;
        let subject = wf_git::subject_for("Save work in progress", &repo.recent_subjects(20)?);
        let mut message =
            wf_git::message(None, &subject, "", &[(SAVED_TRAILER, &self.workflow.id)]);
        if self.workflow.pinned.settings.git.sign_off == Some(true) {
            message = repo.signed_off(&message)?;
        }
        #[expect(clippy::disallowed_methods, reason = "the person asked for this commit of theirs")]
        let outcome =
            repo.commit(&tree, Parents::Plain(repo.head()?.commit.as_ref()), &message, &spared)?;
        match outcome {
            CommitOutcome::Refused(words) => return Err(wf_git::Error::Declined(words)),
            CommitOutcome::NothingToCommit => {}
            CommitOutcome::Committed(_) => {
                let files = dirty.persons.len().saturating_sub(spared.len());
                notices.push(Notice::Saved { files, head: repo.head()? });
            }
        }
        Ok(spared)
    }
}

fn as_kept(repo: &Repo, paths: &[RepoPath]) -> Result<BTreeMap<RepoPath, LeftOut>> {
    let ids = repo.ids_on_disk(paths)?.into_iter();
    Ok(ids.map(|(path, blob)| (path, LeftOut::Kept(blob))).collect())
}

/// The outermost folders of `paths` that `tree` does not have.
fn untracked_folders(repo: &Repo, tree: &TreeId, paths: &[RepoPath]) -> Result<BTreeSet<RepoPath>> {
    let folders: BTreeSet<_> = paths.iter().flat_map(RepoPath::folders).collect();
    let entries = repo.entries(tree, &folders)?;
    let outermost = |path: &RepoPath| path.folders().find(|folder| entries[folder].is_none());
    Ok(paths.iter().filter_map(outermost).collect())
}
