//! The effects that finish a TODO, or take it back.

use anyhow::{Context, Result, bail};
use wf_git::{CommitOutcome, Committed};
use wf_state::{Mode, Outcome, Pass, Project, Workflow};

use super::Job;
use super::trees::{Trees, paths};
use crate::env;

impl Job<'_> {
    pub(super) fn save_solution(&self, text: &str) -> Result<Outcome> {
        let (workflow, project) = (self.workflow, &self.env.project);
        let (number, todo) = workflow.current().context("no TODO is under way")?;
        self.sweep();
        // A second try replaces this TODO's own draft, unless someone has edited it.
        let own = self.trees()?.own();
        let draft = todo.solution.clone().filter(|draft| own.contains(draft));
        let replaced =
            draft.filter(|draft| std::fs::remove_file(project.top().join(draft)).is_ok());
        let solution = wf_memory::Solution {
            title: &todo.title,
            workflow_id: &workflow.id,
            todo: number,
            date: env::today(),
            text,
            files: &workflow.paths_from_root(&todo.files),
        };
        Ok(self.saved(wf_memory::save_solution(project, &solution), replaced))
    }

    /// Removes the half-written documents that a crash leaves, before the person commits one.
    fn sweep(&self) {
        let folders = [Project::PLANS, Project::SOLUTIONS].map(|f| self.env.project.root.join(f));
        for entry in folders.iter().flat_map(std::fs::read_dir).flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(wf_base::file::TEMP_PREFIX) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }

    fn pass(&self) -> Result<&Pass> {
        let current = self.workflow.current().and_then(|(_, todo)| todo.pass.as_ref());
        current.context("the TODO has no pass")
    }

    pub(super) fn commit(&self, message: Option<&str>) -> Result<Outcome> {
        let (workflow, trees, pass) = (self.workflow, self.trees()?, self.pass()?);
        let (repo, tracking) = (&trees.repo, trees.tracking);
        if let Some(moved) = trees.head_moved()? {
            // A git that outlived an earlier try may have made the commit since.
            return Ok(self.find_commit(&trees)?.unwrap_or(moved));
        }
        let snapshot = repo.snapshot()?;
        let changed = trees.work_between(&pass.tree, &snapshot)?;
        if !changed.is_empty() {
            return Ok(Outcome::TreeChanged(changed));
        }
        if !workflow.commits_now() {
            return Ok(Outcome::NotCommitted);
        }
        let left_out = tracking.left_out_paths();
        let tree = repo.overlay(&snapshot, &self.untouched(&trees)?, &left_out)?;
        let (own, mut unreviewed) = (trees.own(), repo.changes(&trees.base, &tree)?);
        unreviewed.retain(|change| own.contains(&change.path));
        let screened = trees.screen(&trees.base, &tree, &unreviewed)?;
        let sensitive = tracking.to_ask_about(screened, &Default::default());
        if !sensitive.is_empty() {
            return Ok(Outcome::Sensitive(sensitive));
        }
        let subject = wf_git::subject_for(&workflow.commit_title(), &repo.recent_subjects(20)?);
        let message = wf_git::message(message, &subject, &workflow.trailers());
        match repo.commit(&tree, tracking.head.commit.as_deref(), &message, &left_out) {
            Ok(CommitOutcome::Committed(made)) => Ok(committed(made)),
            Ok(CommitOutcome::NothingToCommit) => Ok(Outcome::NotCommitted),
            Ok(CommitOutcome::Refused(words)) => Ok(Outcome::Refused(words)),
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => {
                Ok(self.find_commit(&trees)?.unwrap_or(Outcome::Refused(error.to_string())))
            }
        }
    }

    /// The tree without the current TODO's work: its base, and what the person has since committed.
    fn untouched(&self, Trees { repo, tracking, base, .. }: &Trees<'_>) -> Result<String> {
        if !tracking.head_accepted {
            return Ok(base.clone());
        }
        let ours = self.workflow.todos.iter().rev().find_map(|todo| todo.commit.as_ref());
        let (head, before) = (repo.head_tree()?, ours.or(tracking.base.commit.as_ref()));
        // With no earlier commit to compare with, everything in HEAD is theirs.
        let Some(before) = before.and_then(|commit| repo.tree_of(commit).ok()) else {
            return Ok(head);
        };
        Ok(repo.overlay(base, &head, &paths(&repo.changes(&before, &head)?))?)
    }

    pub(super) fn recover_commit(&self) -> Result<Outcome> {
        Ok(self.find_commit(&self.trees()?)?.unwrap_or(Outcome::NotCommitted))
    }

    fn find_commit(&self, trees: &Trees<'_>) -> Result<Option<Outcome>> {
        if !self.workflow.commits_now() {
            return Ok(None);
        }
        let parent = trees.tracking.head.commit.as_deref();
        let found = trees.repo.find_commit(parent, Workflow::TREE_TRAILER, &self.pass()?.tree)?;
        found.iter().try_for_each(|made| trees.repo.settle_index(&made.id))?;
        Ok(found.map(committed))
    }

    pub(super) fn push(&self) -> Result<Outcome> {
        let trees = self.trees()?;
        if let Some(moved) = trees.head_moved()? {
            return Ok(moved);
        }
        let remote = trees.tracking.remote.as_ref().context("there is no remote")?;
        match trees.repo.push(&remote.name, self.workflow.branch().context("there is no branch")?) {
            Ok(()) => Ok(Outcome::Pushed),
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => Ok(Outcome::Refused(error.to_string())),
        }
    }

    pub(super) fn undo(&self) -> Result<Outcome> {
        let (workflow, trees) = (self.workflow, self.trees()?);
        if let Some(moved) = trees.head_moved()? {
            return Ok(moved);
        }
        let (repo, tracking) = (&trees.repo, trees.tracking);
        if trees.base != tracking.base_tree {
            bail!(
                "git has pruned its record of how this TODO began, so nothing was undone; take \
                 the changes back by hand, or carry on with implDone"
            );
        }
        // A second try has the same name, and so finds what the first one saved.
        let name = format!("refs/wf/undo/{}-{}", workflow.id, tracking.undos + 1);
        let message = format!("Discarded by wf undo in {}", workflow.id);
        repo.undo(&self.untouched(&trees)?, &trees.not_work(), &name, &message)?;
        let git = match tracking.mode {
            Mode::Private => {
                let (dir, top) = (self.private_git_dir(), self.env.project.top());
                let (dir, top) = (dir.to_string_lossy(), top.to_string_lossy());
                shlex::try_join(["git", "--git-dir", &dir, "--work-tree", &top])?
            }
            _ => "git".to_owned(),
        };
        Ok(Outcome::Undone { saved: repo.undo_refs(&name)?, git })
    }
}

fn committed(Committed { id, tree, changed_by_hooks }: Committed) -> Outcome {
    Outcome::Committed { id, tree, changed_by_hooks }
}
