//! Going on from a HEAD that is not where wf left it.

use std::collections::BTreeMap;

use wf_base::{CommitId, text};

use super::Step;
use crate::{Effect, Move, Notice, Piece, Stage, Workflow};

impl Step {
    /// Takes up `interrupted` again afterwards, if it still makes sense.
    pub(super) fn accept_move(&mut self, found: Move, interrupted: Option<Effect>) {
        let Move {
            to,
            commits,
            replaced,
            reviewed_from,
            base_tree,
            on_own_branch,
            remote_branch,
            ..
        } = found;
        let commits: Vec<_> = commits.into_iter().map(|commit| commit.id).collect();
        if !commits.is_empty() {
            self.announce(Notice::Accepted(commits.clone()));
        }
        self.workflow.follow_history(replaced);
        let custody = &mut self.workflow.custody;
        if on_own_branch {
            custody.own_branch.clone_from(&to.branch);
        }
        custody.accepted.extend(commits);
        custody.reviewed_from = reviewed_from;
        // The merge was of another commit. What it left in the files is reviewed like any change.
        self.workflow.merging = None;
        let tracking = self.tracking();
        tracking.head = to;
        tracking.remote_branch = remote_branch.or(tracking.remote_branch.take());
        tracking.head_accepted = true;

        if let Some(base_tree) = base_tree.filter(|tree| *tree != tracking.base_tree) {
            tracking.base_tree = base_tree;
            // Reviewers saw a change from another starting point.
            self.workflow.last_review = None;
            if self.workflow.stage == Stage::Compound && self.workflow.current().is_some() {
                self.announce(Notice::NewStartingPoint);
                return self.rework();
            }
        }
        if let Some(effect) = interrupted {
            self.take_up(effect);
        }
    }
}

impl Workflow {
    /// Records that these commits of its own are off the branch, each with any that took its place.
    pub fn follow_history(&mut self, replaced: BTreeMap<CommitId, Option<CommitId>>) {
        for todo in &mut self.todos {
            todo.is_rewritten |= todo.commit.as_ref().is_some_and(|it| replaced.contains_key(it));
        }
        for (commit, successor) in replaced {
            self.replace_commit(commit, successor);
        }
    }

    /// Keeps the TODOs, the log and the person's words from naming a commit that is gone.
    pub(crate) fn replace_commit(&mut self, gone: CommitId, successor: Option<CommitId>) {
        let in_log = self.log.iter_mut().filter_map(|entry| match &mut entry.notice {
            Notice::Committed { commit, .. } => Some(commit),
            _ => None,
        });
        for commit in self.todos.iter_mut().map(|todo| &mut todo.commit).chain(in_log) {
            if commit.as_ref() == Some(&gone) {
                commit.clone_from(&successor);
            }
        }
        for (piece, words) in &mut self.closing.edits {
            if let (Piece::Verification(_), Some(successor)) = (piece, &successor) {
                *words = words.replace(text::short_id(&gone), text::short_id(successor));
            }
        }
        // It was vouched for, and is again if the person goes back to it.
        self.custody.accepted.insert(gone);
    }
}
