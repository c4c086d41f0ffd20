//! What the person has agreed to in the repository, and what they are asked to agree to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wf_base::git::Head;
use wf_base::{CommitId, RepoPath, TreeId};

use crate::Workflow;

/// The person's decisions about branches, commits and folders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Custody {
    /// The only branch that wf pushes.
    pub(crate) own_branch: Option<String>,
    /// Commits that wf did not make, and that the person accepted by name.
    pub(crate) accepted: BTreeSet<CommitId>,
    /// The commit that the current TODO's review starts from, if the person's commits follow it.
    pub(crate) reviewed_from: Option<CommitId>,
    /// Untracked folders that the person kept.
    pub(crate) kept_folders: BTreeSet<RepoPath>,
    /// Files that were kept, or are in those folders, and that the person has let in after all.
    pub(crate) taken_in: BTreeSet<RepoPath>,
    /// Files that a hook has changed in a commit of the current TODO.
    pub(crate) changed_by_hooks: BTreeSet<RepoPath>,
    /// Files that the person allows hooks to change.
    pub left_to_hooks: BTreeSet<RepoPath>,
    /// What the person has excluded from the work when they were asked.
    pub excluded: BTreeSet<RepoPath>,
    /// Kept files of which the agent's changes are committed, and the person's are not.
    pub split: BTreeMap<RepoPath, Split>,
}

/// The id of a file's content; none if there is no file.
pub type Blob = Option<String>;

/// A kept file's two contents before the agent changed it: as committed, and as the person had it.
pub type Split = (Blob, Blob);

/// The files that the person has to be asked about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screened {
    /// The files.
    pub files: Vec<Sensitive>,
    /// Those of them that are kept, and in which the agent's changes are apart from the person's.
    pub separable: BTreeMap<RepoPath, Split>,
}

/// A file that needs the person's say.
pub type Sensitive = wf_base::git::Sensitive<Concern>;

/// What is the matter with a [`Sensitive`] file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Concern {
    /// The screen for secrets and huge files has this to say. It never quotes a secret.
    Screen(String),
    /// It is a folder that nothing ignores. The screen says why it looks generated, and how many
    /// files it has.
    Generated(String, usize),
    /// The person kept it, and it has changed since.
    KeptAndChanged,
    /// It is new in a folder that the person kept.
    InKeptFolder,
}

/// How history differs from what wf left. It is what the person would be accepting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Move {
    /// Where wf left HEAD.
    pub from: Head,
    /// Where it is.
    pub to: Head,
    /// Each unpublished commit that wf does not vouch for.
    pub commits: Vec<OtherCommit>,
    /// wf's commits that are no longer on the branch, each with the one that took its place.
    pub replaced: BTreeMap<CommitId, Option<CommitId>>,
    /// The commit that review starts from afterwards; none before the first commit.
    pub reviewed_from: Option<CommitId>,
    /// That commit's tree, if the TODO no longer starts where it did.
    pub base_tree: Option<TreeId>,
    /// Whether the branch is the workflow's own, perhaps under a new name.
    pub on_own_branch: bool,
}

/// A commit that wf did not make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherCommit {
    /// Its id.
    pub id: CommitId,
    /// The start of its message.
    pub subject: String,
    /// What the screen finds in it.
    pub sensitive: Vec<Sensitive>,
}

impl Workflow {
    /// The branch that the workflow made or was started on, and the only one that it pushes.
    pub fn own_branch(&self) -> Option<&str> {
        self.custody.own_branch.as_deref()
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
