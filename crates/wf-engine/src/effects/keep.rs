//! Making changes the person's, because they say so.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use wf_base::{RepoPath, text};
use wf_state::TakenBack;

use super::Job;
use crate::Rejection;
use crate::authors::Traces;
use crate::authors::Witness;
use crate::checkout::Checkout;

impl Job<'_> {
    pub(super) fn keep(
        &self,
        places: &[RepoPath],
    ) -> Result<(BTreeSet<RepoPath>, Option<TakenBack>)> {
        let checkout = self.checkout()?;
        let places = BTreeSet::from_iter(places.iter().cloned());
        let is_meant = |path: &RepoPath| places.contains("") || path.is_within(&places);
        let work = checkout.work()?;
        let mut files = BTreeSet::from_iter(work.changed_paths());
        files.extend(work.left_out);
        files.extend(Traces::of(self.workspace).ignored.into_keys());
        files.retain(is_meant);

        // A finished TODO gives up a file that wf could not place, or that is meant and nothing else.
        let finished =
            self.workflow.todos.iter().filter(|todo| todo.is_done()).flat_map(|it| &it.files);
        let is_to_go = |path: &&RepoPath| {
            (is_meant(path) && self.workflow.is_unnamed(path))
                || (places.contains(*path) && !files.contains(*path))
        };
        let finished: BTreeSet<_> = finished.filter(is_to_go).cloned().collect();
        let taken_back =
            (!finished.is_empty()).then(|| self.take_back(&checkout, &finished)).transpose()?;
        files.extend(finished);
        if files.is_empty() {
            let places = text::list(&places, 10);
            bail!(Rejection::refused(format!(
                "Nothing has changed in {places}, so there is nothing to keep."
            )));
        }
        // The move of HEAD is wf's own, and changes nobody's share.
        let mut workflow = self.workflow.clone();
        workflow
            .tracking
            .iter_mut()
            .zip(&taken_back)
            .for_each(|(tracking, it)| tracking.go_back(it));
        let checkout = Checkout::of_workflow(self.workspace, &workflow, &self.watch.cancel)?;
        let mut witness = Witness::new(&checkout)?;
        witness.look_around()?;
        witness.give_to_person(&files)?;
        Ok((files, taken_back))
    }

    /// Takes back wf's commits, as far as the first that has one of `files`.
    fn take_back(&self, checkout: &Checkout<'_>, files: &BTreeSet<RepoPath>) -> Result<TakenBack> {
        let Checkout { repo, tracking, .. } = checkout;
        let refuse = |why: &str| {
            let files = text::list(files, 10);
            Rejection::refused(format!(
                "wf cannot take {files} out of the finished work, because {why}."
            ))
        };
        if self.head_moved(checkout)?.is_some() || self.workflow.merging.is_some() {
            bail!(refuse("the branch is not as wf last committed it"));
        }
        let todos = &self.workflow.todos;
        let first = todos.iter().position(|todo| todo.files.iter().any(|it| files.contains(it)));
        let wanted =
            Vec::from_iter(todos[first.unwrap_or(0)..].iter().filter_map(|it| it.commit.as_ref()));
        let mut unpublished = Vec::new();
        if let Some(tip) = tracking.head.commit.as_ref().filter(|_| !wanted.is_empty()) {
            unpublished = repo.unpublished_commits(tip, tracking.base.commit.as_ref())?;
        }
        let count = unpublished.iter().position(|it| it.id == *wanted[0]).map(|at| at + 1);
        if count.is_none() && !wanted.is_empty() {
            bail!(refuse("that is pushed already"));
        }
        let commits = &unpublished[..count.unwrap_or(0)];
        if commits.iter().any(|it| it.parents.len() > 1 || !wanted.contains(&&it.id)) {
            bail!(refuse("a merge or a commit of yours follows it. Use `git rebase -i`"));
        }
        let parent =
            commits.last().map_or(tracking.head.commit.clone(), |it| it.parents.first().cloned());
        let start = checkout.starting_tree()?;
        let tree = if self.workflow.commits() {
            repo.tree_or_empty(parent.as_ref())?
        } else {
            start.clone()
        };
        if repo.entries(&tree, files)? != repo.entries(&start, files)? {
            bail!(refuse("a commit of yours has it. Use `git rebase -i`"));
        }
        for commit in commits {
            repo.take_back(&commit.id)?;
        }
        Ok(TakenBack { commits: commits.iter().map(|it| it.id.clone()).collect(), parent, tree })
    }
}
