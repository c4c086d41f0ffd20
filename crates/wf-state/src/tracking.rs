//! What a workflow knows about the repository, and the rules that follow from it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wf_base::git::{Head, Remote};
use wf_base::{CommitId, Project, RepoPath, TreeId};

use crate::{Blob, Sensitive, TakenBack, Todo, Workflow};

/// How wf uses git.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    /// It commits.
    #[default]
    Commits,
    /// It only takes tree ids from the repository.
    Observes,
    /// It takes tree ids from a private git directory.
    Private,
}

/// Why a file stays out of every review and commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LeftOut {
    /// It has the person's changes, and had this content when it was last seen.
    Kept(Blob),
    /// The person excluded it, whatever it holds.
    Excluded,
}

/// The repository, as a workflow knows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tracking {
    /// How wf uses git.
    pub mode: Mode,
    /// Where the work branched off.
    pub base: Head,
    /// Where wf left HEAD, or where the person accepted it.
    pub head: Head,
    /// Whether HEAD is one that the person accepted, and not one that wf made.
    pub head_accepted: bool,
    /// Where the branch will be pushed.
    pub remote: Option<Remote>,
    /// What the remote calls the branch, if that is another name.
    pub remote_branch: Option<String>,
    /// The commit that was last pushed.
    pub pushed: Option<CommitId>,
    /// The tree that the current TODO started from.
    pub base_tree: TreeId,
    /// Files that stay out.
    pub left_out: BTreeMap<RepoPath, LeftOut>,
    /// Sensitive files that the person let through, with the content that they saw.
    pub cleared: BTreeMap<RepoPath, Blob>,
    /// The commits of the stash entries that hold the person's changes: one, unless a try failed.
    pub stashes: Vec<CommitId>,
    /// How many undos were finished.
    pub undos: u32,
}

impl Tracking {
    /// Whether `head` has to be put to the person.
    pub fn has_moved(&self, head: &Head) -> bool {
        self.mode == Mode::Commits && *head != self.head
    }

    /// Has the work start from before the commits that were taken back.
    pub fn go_back(&mut self, taken_back: &TakenBack) {
        self.head.commit.clone_from(&taken_back.parent);
        self.base_tree.clone_from(&taken_back.tree);
    }

    /// Whether `path` stays out, or lies in a folder that does.
    pub fn leaves_out(&self, path: &RepoPath) -> bool {
        self.left_out.contains_key(path) || path.folders().any(|it| self.left_out.contains_key(&it))
    }

    /// The paths of the files that stay out.
    pub fn left_out_paths(&self) -> Vec<RepoPath> {
        self.left_out.keys().cloned().collect()
    }

    /// Whether the person has let `file` through with this very content.
    pub fn has_cleared(&self, file: &Sensitive) -> bool {
        self.cleared.get(&file.path) == Some(&file.blob)
    }
}

impl Workflow {
    /// `path`, given from the project's root, as git names it.
    pub fn path_from_top(&self, path: &str) -> RepoPath {
        RepoPath::new(&self.start.root).join(path)
    }

    /// Those of `paths` that are inside the project, from its root.
    pub fn paths_from_root(&self, paths: &[RepoPath]) -> Vec<String> {
        let prefix = self.path_from_top("");
        paths.iter().filter_map(|path| path.strip_prefix(&*prefix)).map(str::to_owned).collect()
    }

    /// Whether `path` is where wf keeps settings, memory and documents. That alone does not make
    /// its content wf's.
    pub fn is_own(&self, path: &RepoPath) -> bool {
        path.is_within(&Project::OWN.map(|own| self.path_from_top(own)).into())
    }

    /// Whether wf does the committing.
    pub fn commits(&self) -> bool {
        match &self.tracking {
            Some(tracking) => tracking.mode == Mode::Commits,
            None => self.pinned.settings.git.enabled,
        }
    }

    /// Whether finishing the current TODO makes a commit.
    pub fn commits_now(&self) -> bool {
        let per_todo = self.pinned.settings.git.commit_per_todo;
        self.commits() && (per_todo || self.on_last_todo() || self.must_commit_for_merge())
    }

    /// The branch that wf commits to.
    pub fn branch(&self) -> Option<&str> {
        self.tracking.as_ref().filter(|_| self.commits())?.head.branch.as_deref()
    }

    /// What the remote calls the [branch to push](Self::branch_to_push).
    pub fn remote_branch(&self) -> Option<&str> {
        let own = self.branch_to_push()?;
        Some(self.tracking.as_ref()?.remote_branch.as_deref().unwrap_or(own))
    }

    /// Whether the remote has all that the workflow has committed.
    pub fn is_pushed(&self) -> bool {
        self.tracking.as_ref().is_some_and(|it| it.pushed.is_some() && it.pushed == it.head.commit)
    }

    /// The TODOs that the next commit holds, with their numbers.
    pub fn uncommitted_todos(&self) -> Vec<(usize, &Todo)> {
        let after =
            self.todos.iter().rposition(|todo| todo.commit.is_some()).map_or(0, |at| at + 1);
        (1..).zip(&self.todos).skip(after).filter(|(_, todo)| todo.pass.is_some()).collect()
    }
}
