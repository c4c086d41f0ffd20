//! What the person has agreed to in the repository, and what changes when they move HEAD.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wf_base::{CommitId, RepoPath, TreeId};

use crate::Workflow;

/// The person's decisions about branches, commits and folders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Custody {
    /// The only branch that wf pushes.
    pub own_branch: Option<String>,
    /// Commits that wf did not make, and that the person accepted by name.
    pub accepted: BTreeSet<CommitId>,
    /// The commit that the current TODO's review starts from, if the person's commits follow it.
    pub reviewed_from: Option<CommitId>,
    /// Untracked folders that the person kept.
    pub kept_folders: BTreeSet<RepoPath>,
    /// Files that were kept, or are in those folders, and that the person has let in after all.
    pub taken_in: BTreeSet<RepoPath>,
    /// Files that a hook has changed in a commit of the current TODO.
    pub changed_by_hooks: BTreeSet<RepoPath>,
    /// Files that the person allows hooks to change.
    pub left_to_hooks: BTreeSet<RepoPath>,
    /// What the person has excluded from the work when they were asked.
    pub excluded: BTreeSet<RepoPath>,
    /// Kept files of which the agent's changes are committed, and the person's are not.
    pub split: BTreeMap<RepoPath, Split>,
}

/// A kept file's two contents before the agent changed it: as committed, and as the person had it.
/// Each is a blob's id, or none for no file.
pub type Split = (Option<String>, Option<String>);

/// How history differs from what wf left. It is what `accept` agrees to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Move {
    /// Each unpublished commit that wf does not vouch for: its id, and a line about it.
    pub commits: Vec<(CommitId, String)>,
    /// wf's commits that are no longer on the branch, each with the one that took its place.
    pub replaced: BTreeMap<CommitId, Option<CommitId>>,
    /// The commit that review starts from afterwards; none before the first commit.
    pub reviewed_from: Option<CommitId>,
    /// That commit's tree, if the TODO no longer starts where it did.
    pub base_tree: Option<TreeId>,
    /// Whether the branch is the workflow's own, perhaps under a new name.
    pub on_own_branch: bool,
}

impl Workflow {
    /// The branch that the workflow made or was started on, and the only one that it pushes.
    pub fn own_branch(&self) -> Option<&str> {
        if let Some(branch) = &self.custody.own_branch {
            return Some(branch);
        }
        // The first release did not store it, and followed HEAD wherever it was accepted.
        let tracking = self.tracking.as_ref()?;
        let is_back_on_base =
            self.pinned.settings.git.makes_branch() && tracking.head.branch == tracking.base.branch;
        let began_detached =
            !self.pinned.settings.git.makes_branch() && tracking.base.branch.is_none();
        if is_back_on_base || began_detached { None } else { self.branch() }
    }

    /// The kept files of which only the agent's changes are committed.
    pub fn split_files(&self) -> &BTreeMap<RepoPath, Split> {
        &self.custody.split
    }

    /// The branch that wf commits to, if that is the workflow's own.
    pub fn branch_to_push(&self) -> Option<&str> {
        self.branch().filter(|branch| Some(*branch) == self.own_branch())
    }

    /// The commit after which the commits on the branch are the person's. They are reviewed with
    /// the current TODO. None if there was no commit then.
    pub fn reviewed_from(&self) -> Option<&CommitId> {
        let tracking = self.tracking.as_ref()?;
        if !tracking.head_accepted {
            return tracking.head.commit.as_ref();
        }
        let last_commit = self.todos.iter().rev().find_map(|todo| todo.commit.as_ref());
        self.custody.reviewed_from.as_ref().or(last_commit).or(tracking.base.commit.as_ref())
    }

    /// Whether a new file at `path` would lie in a folder that the person kept, with no word from
    /// them about it yet.
    pub fn keeps_new_file(&self, path: &RepoPath) -> bool {
        path.is_within(&self.custody.kept_folders) && !self.custody.taken_in.contains(path)
    }
}
