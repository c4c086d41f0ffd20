//! The start gate's effects.

use anyhow::{Result, bail};
use wf_base::text;
use wf_git::{CommitOutcome, Repo};
use wf_state::{Head, Inspection, LeftOut, Mode, Outcome, Preparation, Project, Remote, Tracking};

use super::Job;
use super::trees::head;
use crate::pin;

/// Uncommitted files.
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
            Ok(match repo.operation_in_progress()? {
                Some(operation) => Inspection::Busy(operation.to_owned()),
                None => self.usable(&repo, None)?,
            })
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
            found => {
                Ok(Outcome::Inspected(found.unwrap_or_else(|e| Inspection::Broken(e.to_string()))))
            }
        }
    }

    fn usable(&self, repo: &Repo, problem: Option<String>) -> wf_git::Result<Inspection> {
        Ok(Inspection::Usable { head: head(repo)?, dirty: self.dirty(repo)?.theirs, problem })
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
        let seen_tree = Some(base_tree.clone());
        let tracking = Tracking { mode, base_tree, seen_tree, ..Tracking::default() };
        Ok(Outcome::Prepared(Box::new(tracking), Vec::new()))
    }

    fn prepare_commits(&self, how: Preparation) -> wf_git::Result<Outcome> {
        let repo = self.open(Mode::Commits)?;
        if let Some(operation) = repo.operation_in_progress()? {
            return Ok(Outcome::Inspected(Inspection::Busy(operation.to_owned())));
        }
        let (mut tracking, mut notices) = (Tracking::default(), Vec::new());
        let mut dirty = self.dirty(&repo)?;
        if how != Preparation::Keep {
            let spared = match how {
                Preparation::Stash => self.stash(&repo, &dirty).map(|stash| {
                    tracking.stash = stash;
                    Vec::new()
                }),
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
        tracking.base_tree = repo.head_tree()?;
        let clean = dirty.own.is_empty() && dirty.theirs.is_empty();
        let seen = if clean { tracking.base_tree.clone() } else { repo.snapshot()? };
        let kept = repo.entries(&seen, &dirty.theirs)?.into_iter();
        tracking.left_out = kept.map(|(path, blob)| (path, LeftOut::Kept(blob))).collect();
        tracking.written = pin::digests(&self.env.project, dirty.own);
        tracking.seen_tree = Some(seen);
        self.branch_off(&repo, &mut tracking, &mut notices)?;
        Ok(Outcome::Prepared(Box::new(tracking), notices))
    }

    fn stash(&self, repo: &Repo, dirty: &Dirty) -> wf_git::Result<Option<String>> {
        repo.stash(&dirty.theirs, &format!("Set aside for {}", self.workflow.id))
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
        let message = wf_git::message(None, &subject, &[("Wf-Saved-Before", &self.workflow.id)]);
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
