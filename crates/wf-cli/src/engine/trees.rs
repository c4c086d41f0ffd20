//! The repository as one workflow sees it: tree ids without what is left out.

use std::path::PathBuf;

use anyhow::{Context, Result};
use wf_git::{Change, Options, Repo};
use wf_state::{Head, Mode, Outcome, Project, Sensitive, Tracking};

use super::Job;
use crate::pin;

pub struct Trees<'a> {
    pub repo: Repo,
    pub tracking: &'a Tracking,
    /// The tree that the current TODO started from. If git has pruned that, it is HEAD's, so that
    /// review covers all that is uncommitted.
    pub base: String,
    project: &'a Project,
}

/// The current TODO's work, as reviewers would see it.
pub struct Work {
    /// The whole work tree.
    pub snapshot: String,
    pub tree: String,
    pub changes: Vec<Change>,
}

impl<'a> Job<'a> {
    pub(super) fn git_options(&self) -> Options {
        Options { cancel: self.cancel.clone(), ..Options::default() }
    }

    pub(super) fn private_git_dir(&self) -> PathBuf {
        self.env.project.state_dir.join("git")
    }

    pub(super) fn open(&self, mode: Mode) -> wf_git::Result<Repo> {
        let project = &self.env.project;
        match mode {
            Mode::Private => {
                Repo::private(project.top(), &self.private_git_dir(), self.git_options())
            }
            _ => Repo::open(project.top(), &project.state_dir, self.git_options()),
        }
    }

    pub(super) fn trees(&self) -> Result<Trees<'a>> {
        let tracking = self.workflow.tracking.as_ref().context("the start gate is not passed")?;
        let (repo, base) = (self.open(tracking.mode)?, &tracking.base_tree);
        let base = if repo.has_object(base)? { base.clone() } else { repo.head_tree()? };
        Ok(Trees { repo, tracking, base, project: &self.env.project })
    }
}

pub fn head(repo: &Repo) -> wf_git::Result<Head> {
    repo.head().map(|wf_git::Head { branch, commit }| Head { branch, commit })
}

pub fn paths(changes: &[Change]) -> Vec<String> {
    changes.iter().map(|change| change.path.clone()).collect()
}

impl Trees<'_> {
    pub fn head_moved(&self) -> Result<Option<Outcome>> {
        let head = head(&self.repo)?;
        Ok(self.tracking.has_moved(&head).then_some(Outcome::HeadMoved(head)))
    }

    /// wf's own files that still hold what it wrote.
    pub fn own(&self) -> Vec<String> {
        self.tracking.own_intact(|path| pin::digest(self.project, path))
    }

    /// Everything that is not the agent's work: what is left out, and wf's own.
    pub fn not_work(&self) -> Vec<String> {
        [self.tracking.left_out_paths(), self.own()].concat()
    }

    pub fn work(&self, snapshot: String) -> Result<Work> {
        let base = &self.base;
        let tree = self.repo.overlay(&snapshot, base, &self.not_work())?;
        Ok(Work { changes: self.repo.changes(base, &tree)?, snapshot, tree })
    }

    /// The agent's work that differs between two trees. If git has pruned `from`, and the work in
    /// `to` does not make the same tree again, that is all of it.
    pub fn work_between(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let is_known = self.repo.has_object(from)? || self.work(to.to_owned())?.tree == from;
        let from = if is_known { from } else { &self.base };
        let not_work: std::collections::BTreeSet<_> = self.not_work().into_iter().collect();
        let mut changed = paths(&self.repo.changes(from, to)?);
        changed.retain(|path| !not_work.contains(path));
        Ok(changed)
    }

    pub fn screen(&self, from: &str, to: &str, changes: &[Change]) -> Result<Vec<Sensitive>> {
        let found = self.repo.screen(from, to, changes)?.into_iter();
        Ok(found.map(|f| Sensitive { path: f.path, blob: Some(f.blob), why: f.why }).collect())
    }

    /// What in `work` needs the person's say.
    pub fn sensitive(&self, work: &Work) -> Result<Vec<Sensitive>> {
        let screened = self.screen(&self.base, &work.tree, &work.changes)?;
        let blobs = self.repo.entries(&work.snapshot, &self.tracking.left_out_paths())?;
        Ok(self.tracking.to_ask_about(screened, &blobs))
    }
}
