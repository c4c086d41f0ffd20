//! The effects that finish a TODO, or take it back.

use anyhow::{Context, Result, bail};
use wf_git::{CommitOutcome, Committed};
use wf_state::{Mode, Outcome, Pass, Workflow};

use super::Job;
use super::trees::Trees;
use crate::env;

impl Job<'_> {
    pub(super) fn save_solution(&self, text: &str) -> Result<Outcome> {
        let (workflow, project) = (self.workflow, &self.env.project);
        let (number, todo) = workflow.current().context("no TODO is under way")?;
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

    fn pass(&self) -> Result<&Pass> {
        let current = self.workflow.current().and_then(|(_, todo)| todo.pass.as_ref());
        current.context("the TODO has no pass")
    }

    pub(super) fn commit(&self, message: Option<&str>) -> Result<Outcome> {
        let (workflow, trees, pass) = (self.workflow, self.trees()?, self.pass()?);
        let (repo, tracking) = (&trees.repo, trees.tracking);
        if let Some(moved) = trees.head_moved()? {
            return Ok(moved);
        }
        let snapshot = repo.snapshot()?;
        let changed = trees.work_between(&pass.tree, &snapshot)?;
        if !changed.is_empty() {
            return Ok(Outcome::TreeChanged(changed));
        }
        if !workflow.commits_now() {
            return Ok(Outcome::NotCommitted);
        }
        // What is left out stays as it was, or as the person has since committed it.
        let source = if tracking.head_accepted { &repo.head_tree()? } else { &tracking.base_tree };
        let left_out = tracking.left_out_paths();
        let tree = repo.overlay(&snapshot, source, &left_out)?;
        let (own, mut unreviewed) = (trees.own(), repo.changes(&pass.tree, &tree)?);
        unreviewed.retain(|change| own.contains(&change.path));
        let screened = trees.screen(&pass.tree, &tree, &unreviewed)?;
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
        let now = trees.repo.snapshot()?;
        let start = trees.repo.overlay(&trees.tracking.base_tree, &now, &trees.not_work())?;
        let ticket = workflow.pending.as_ref().map_or(0, |pending| pending.ticket);
        let saved = (start != now).then(|| format!("refs/wf/undo/{}-{ticket}", workflow.id));
        if let Some(name) = &saved {
            trees.repo.undo(
                &now,
                &start,
                name,
                &format!("Discarded by wf undo in {}", workflow.id),
            )?;
        }
        let git = match trees.tracking.mode {
            Mode::Private => {
                let dir = self.private_git_dir().to_string_lossy().into_owned();
                format!("git --git-dir {} --work-tree .", shlex::try_quote(&dir)?)
            }
            _ => "git".to_owned(),
        };
        Ok(Outcome::Undone { saved, git })
    }
}

fn committed(Committed { id, tree, changed_by_hooks }: Committed) -> Outcome {
    Outcome::Committed { id, tree, changed_by_hooks }
}
