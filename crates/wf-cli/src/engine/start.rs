//! The start gate's effects.

use anyhow::{Result, bail};
use wf_base::text;
use wf_git::{CommitOutcome, Repo};
use wf_state::{Head, Inspection, LeftOut, Mode, Outcome, Preparation, Project, Remote, Tracking};

use super::Job;
use super::trees::head;
use crate::pin;

/// The trailer of the commit that holds the person's own changes.
const SAVED_TRAILER: &str = "Wf-Saved-Before";

/// Uncommitted files.
#[derive(Default)]
struct Dirty {
    own: Vec<String>,
    theirs: Vec<String>,
}

impl Job<'_> {
    pub(super) fn inspect(&self, project: &Project) -> Result<Outcome> {
        if project.repository.is_none() {
            return Ok(Outcome::Inspected(Inspection::Missing));
        }
        let look = || -> wf_git::Result<Inspection> {
            let repo = Repo::open(project.top(), &project.state_dir, self.git_options())?;
            if let Some(operation) = repo.operation_in_progress()? {
                return Ok(Inspection::Busy(operation.to_owned()));
            }
            // An earlier try may have been cut short between its commit and the index.
            if let Some(Head { commit, .. }) = self.workflow.origin() {
                let made = repo.find_commit(commit.as_deref(), SAVED_TRAILER, &self.workflow.id)?;
                made.iter().try_for_each(|made| repo.settle_index(&made.id))?;
            }
            self.usable(&repo, None)
        };
        self.inspected(look())
    }

    pub(super) fn init(&self) -> Result<Outcome> {
        match wf_git::init(self.env.project.top(), &self.git_options()) {
            Ok(()) => self.inspect(&Project::locate(&self.env.cwd)?),
            Err(error) => self.inspected(Err(error)),
        }
    }

    fn inspected(&self, found: wf_git::Result<Inspection>) -> Result<Outcome> {
        match found {
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => {
                let words = self.with_stashes(Some(error.to_string())).unwrap_or_default();
                Ok(Outcome::Inspected(Inspection::Broken(words)))
            }
            Ok(found) => Ok(Outcome::Inspected(found)),
        }
    }

    fn usable(&self, repo: &Repo, problem: Option<String>) -> wf_git::Result<Inspection> {
        let (head, Dirty { own, theirs }) = (head(repo)?, self.dirty(repo)?);
        Ok(match (own.is_empty(), theirs.is_empty()) {
            (true, true) => Inspection::Clean(head),
            (_, true) => Inspection::Usable { head, dirty: theirs, problem: None },
            _ => Inspection::Usable { head, dirty: theirs, problem: self.with_stashes(problem) },
        })
    }

    /// The person may cancel at the next question, so it has to say where their changes are.
    fn with_stashes(&self, problem: Option<String>) -> Option<String> {
        let Some(notice) = Tracking::stash_notice(&self.stashes()) else { return problem };
        Some(format!("{}\n{notice}", problem.as_deref().unwrap_or("The stash was cut short.")))
    }

    /// Git is asked, since a try that was cut short has stored nothing in the workflow.
    fn stashes(&self) -> Vec<String> {
        let was_dirty = self.workflow.todos.iter().any(|todo| todo.locked);
        let repo = was_dirty.then(|| self.open(Mode::Commits).ok()).flatten();
        repo.and_then(|repo| repo.stashes(&self.stash_message()).ok()).unwrap_or_default()
    }

    fn stash_message(&self) -> String {
        format!("Set aside for {}", self.workflow.id)
    }

    fn dirty(&self, repo: &Repo) -> wf_git::Result<Dirty> {
        let (own, theirs) = repo.dirty_paths()?.into_iter().partition(|p| self.workflow.is_own(p));
        Ok(Dirty { own, theirs })
    }

    pub(super) fn prepare(&self, how: Preparation) -> Result<Outcome> {
        let mode = match how {
            Preparation::Observe => Mode::Observes,
            Preparation::Private => Mode::Private,
            _ => return self.prepare_commits(how).or_else(|error| self.inspected(Err(error))),
        };
        let base_tree = self.open(mode)?.snapshot()?;
        let (seen_tree, stashes) = (Some(base_tree.clone()), self.stashes());
        let tracking = Tracking { mode, base_tree, seen_tree, stashes, ..Tracking::default() };
        Ok(Outcome::Prepared(Box::new(tracking), Vec::new()))
    }

    fn prepare_commits(&self, how: Preparation) -> wf_git::Result<Outcome> {
        let repo = self.open(Mode::Commits)?;
        let (mut tracking, mut notices) = (Tracking::default(), Vec::new());
        let mut dirty = Dirty::default();
        if how != Preparation::Clean {
            if let Some(operation) = repo.operation_in_progress()? {
                return Ok(Outcome::Inspected(Inspection::Busy(operation.to_owned())));
            }
            dirty = self.dirty(&repo)?;
        }
        if matches!(how, Preparation::Stash | Preparation::Commit) {
            let spared = match how {
                Preparation::Stash => {
                    repo.stash(&dirty.theirs, &self.stash_message()).map(|_| Vec::new())
                }
                _ => self.commit_theirs(&repo, &dirty, &mut notices),
            };
            let spared = match spared {
                Ok(spared) => spared,
                Err(error @ wf_git::Error::Cancelled) => return Err(error),
                Err(error) => {
                    return self.usable(&repo, Some(error.to_string())).map(Outcome::Inspected);
                }
            };
            dirty = self.dirty(&repo)?;
            // What git cannot set aside, such as edits inside a submodule, is as good as kept.
            if dirty.theirs.iter().any(|path| !spared.contains(path)) {
                notices.push("Git could not set every change aside.".to_owned());
            }
        }
        (tracking.base_tree, tracking.stashes) = (repo.head_tree()?, self.stashes());
        let clean = dirty.own.is_empty() && dirty.theirs.is_empty();
        let seen = if clean { tracking.base_tree.clone() } else { repo.snapshot()? };
        let kept = repo.entries(&seen, &dirty.theirs)?.into_iter();
        tracking.left_out = kept.map(|(path, blob)| (path, LeftOut::Kept(blob))).collect();
        tracking.written = pin::digests(&self.env.project, dirty.own);
        tracking.seen_tree = Some(seen);
        self.branch_off(&repo, &mut tracking, &mut notices)?;
        Ok(Outcome::Prepared(Box::new(tracking), notices))
    }

    /// Returns the sensitive files, which stay uncommitted.
    fn commit_theirs(
        &self,
        repo: &Repo,
        dirty: &Dirty,
        notices: &mut Vec<String>,
    ) -> wf_git::Result<Vec<String>> {
        let base = repo.head_tree()?;
        let tree = repo.overlay(&repo.snapshot()?, &base, &dirty.own)?;
        let sensitive = repo.screen(&base, &tree, &repo.changes(&base, &tree)?)?;
        notices.extend(sensitive.iter().map(|f| format!("Did not commit {}: {}.", f.path, f.why)));
        let spared: Vec<_> = sensitive.into_iter().map(|file| file.path).collect();
        let tree = repo.overlay(&tree, &base, &spared)?;
        let subject = wf_git::subject_for("Save work in progress", &repo.recent_subjects(20)?);
        let message = wf_git::message(None, &subject, &[(SAVED_TRAILER, &self.workflow.id)]);
        match repo.commit(&tree, repo.head()?.commit.as_deref(), &message, &spared)? {
            CommitOutcome::Refused(words) => return Err(wf_git::Error::Declined(words)),
            CommitOutcome::NothingToCommit => {}
            CommitOutcome::Committed(_) => {
                let files = text::count(dirty.theirs.len() - spared.len(), "file");
                notices.push(format!(
                    "Committed your changes to {files}: {}.",
                    head(repo)?.describe()
                ));
            }
        }
        Ok(spared)
    }

    fn branch_off(
        &self,
        repo: &Repo,
        tracking: &mut Tracking,
        notices: &mut Vec<String>,
    ) -> wf_git::Result<()> {
        let (workflow, git) = (self.workflow, &self.workflow.pinned.settings.git);
        let name = wf_git::branch_name(&workflow.id, &workflow.title());
        tracking.base = match head(repo)? {
            // An earlier try was cut short after making the branch.
            Head { branch: Some(branch), commit } if branch == name => {
                Head { branch: workflow.origin().and_then(|head| head.branch.clone()), commit }
            }
            head => head,
        };
        let remote = repo.push_target(tracking.base.branch.as_deref())?;
        tracking.remote = remote.map(|wf_git::Remote { name, url }| Remote { name, url });
        if git.makes_branch() {
            repo.start_branch(&name)?;
        }
        if let Some(commit) = tracking.base.commit.as_ref().filter(|_| git.use_workflow_worktree) {
            notices.push(match repo.ensure_worktree(commit) {
                Ok(path) => format!("The starting commit is checked out in {}.", path.display()),
                Err(error) => format!("Warning: there is no auxiliary worktree: {error}"),
            });
        }
        tracking.head = head(repo)?;
        Ok(())
    }
}
