//! A workflow that replays its branch on the base.
//!
//! It is a merge of the base as far as the commit: the same files, conflicts, checks and review.
//! Only the commits that it then makes are different.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wf_base::{CommitId, TreeId};

use crate::Workflow;

/// What is to be done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rebase {
    /// The base, such as `origin/main`.
    pub name: String,
    /// The commit that it is at.
    pub onto: CommitId,
    /// That commit's tree.
    pub tree: TreeId,
    /// The commit after which the branch's own begin.
    pub fork: CommitId,
    /// What the branch and the base have in common.
    pub common_tree: TreeId,
    /// Whether all commits become one.
    pub squash: bool,
    /// The title of the branch's first workflow, if no one commit holds all of that.
    pub title: Option<String>,
    /// Whether the person sees the messages before the push, wherever they are.
    pub is_shown: bool,
    /// The commit that the remote's branch is at. It holds nothing that the rebase would lose.
    pub lease: Option<CommitId>,
    /// What came of it, once the branch is rewritten.
    pub made: Option<Rebased>,
}

/// A branch that is rewritten.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rebased {
    /// How many commits it has now.
    pub commits: usize,
    /// How many of those hold something that has no review of wf's.
    pub unreviewed: usize,
    /// Each old commit, with the one that has its change.
    pub successors: BTreeMap<CommitId, CommitId>,
    /// The subjects of those that are left out, because the base has or had their change.
    pub dropped: Vec<String>,
    /// The ref that keeps the old tip.
    pub saved_as: String,
}

impl Workflow {
    /// The rebase that the next commit concludes.
    pub fn rebasing(&self) -> Option<&Rebase> {
        self.start.rebase.as_ref().filter(|rebase| rebase.made.is_none())
    }

    /// The rebase that it has made.
    pub fn rebased(&self) -> Option<(&Rebase, &Rebased)> {
        let rebase = self.start.rebase.as_ref()?;
        Some((rebase, rebase.made.as_ref()?))
    }

    /// Whether it has something of its own to say in the pull request of `branch`. A rebase has not,
    /// nor has a workflow that only answered comments.
    pub fn describes(&self, branch: &str) -> bool {
        let has_only_answered =
            self.is_over() && !self.start.comments.is_empty() && !self.has_committed();
        self.branch_to_push() == Some(branch) && self.start.rebase.is_none() && !has_only_answered
    }

    /// Takes the commits that wf itself has put in the place of others for those.
    pub fn follow_successors(&mut self, successors: &BTreeMap<CommitId, CommitId>) {
        for (old, new) in successors {
            if self.custody.accepted.contains(old) {
                self.custody.accepted.insert(new.clone());
            }
            self.replace_commit(old.clone(), Some(new.clone()));
            if let Some(it) =
                self.tracking.as_mut().filter(|it| it.head.commit.as_ref() == Some(old))
            {
                it.head.commit = Some(new.clone());
            }
        }
        let made = self.start.rebase.iter_mut().flat_map(|rebase| &mut rebase.made);
        for commit in made.flat_map(|made| made.successors.values_mut()) {
            *commit = successors.get(commit).unwrap_or(commit).clone();
        }
    }
}
