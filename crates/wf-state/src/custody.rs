//! What the person has agreed to in the repository, and what they are asked to agree to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wf_base::git::Head;
use wf_base::{CommitId, RepoPath, TreeId};

use crate::{LeftOut, Sample, Stage, Workflow};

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
    /// Whether a host reports the agent's calls, so that what changes between them is the person's.
    pub is_watched: bool,
    /// Untracked folders that the person kept.
    pub(crate) kept_folders: BTreeSet<RepoPath>,
    /// Files that were left out, and that the person has let in after all.
    pub taken_in: BTreeSet<RepoPath>,
    /// Files that a hook has changed in a commit of the current TODO.
    pub(crate) changed_by_hooks: BTreeSet<RepoPath>,
    /// Files that the person allows hooks to change.
    pub left_to_hooks: BTreeSet<RepoPath>,
    /// What the person has excluded from the work when they were asked.
    pub excluded: BTreeSet<RepoPath>,
    /// Kept files that the agent has changed too, each with the person's change if that is known.
    pub shared: BTreeMap<RepoPath, Option<Edit>>,
    /// Those of them from which the person lets the agent's changes be taken.
    pub split: BTreeSet<RepoPath>,
    /// Files of the work that changed while a command ran that did not name them.
    pub(crate) unnamed: BTreeSet<RepoPath>,
    /// The folders that hold what the agent has destroyed of the person's.
    pub(crate) rescued: Vec<PathBuf>,
    /// A digest of each git hook that has to run, by its name.
    pub hooks: BTreeMap<String, String>,
    /// Whether git has refused the work since the agent could last edit. Any change to the hooks is
    /// then the person's way to mend that.
    pub was_refused: bool,
    /// The person's own commits that they want pushed, in spite of what the screen finds.
    pub may_publish: BTreeSet<CommitId>,
}

/// The id of a file's content; none if there is no file.
pub type Blob = Option<String>;

/// A file's content before a change and after it.
pub type Edit = [Blob; 2];

/// The person's part in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Share {
    /// All that is uncommitted in it is theirs.
    Whole,
    /// The agent has changed it too. The person's change is this one, if that is known.
    Part(Option<Edit>),
}

/// What a look at the files has found out about who changed them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Authorship {
    /// Files that have this content and this much of the person's; or, with none, nothing of theirs.
    pub shares: BTreeMap<RepoPath, Option<(Blob, Share)>>,
    /// Files that go into the work, though no call of the agent's has named them.
    pub unnamed: BTreeSet<RepoPath>,
    /// What the agent has destroyed.
    pub rescues: Vec<Rescue>,
}

/// Something of the person's that the agent has destroyed, and where wf has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum Rescue {
    /// The folder has each of these as it was, at its path from the top of the work tree. It may
    /// have others too, which are not known to be the person's.
    Files {
        files: Sample<RepoPath>,
        folder: PathBuf,
        top: PathBuf,
    },
    Branch {
        name: String,
        saved_as: String,
    },
    Stash {
        saved_as: String,
    },
}

/// The commits that were taken back, so that a file of the person's could be taken out of them.
#[derive(Clone, Debug)]
pub struct TakenBack {
    /// They are no longer on the branch.
    pub commits: Vec<CommitId>,
    /// The commit that the branch is at now.
    pub parent: Option<CommitId>,
    /// Its tree.
    pub tree: TreeId,
}

/// The files that the person has to be asked about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screened {
    /// The files.
    pub files: Vec<Sensitive>,
    /// Those of them in which the agent's changes are apart from the person's.
    pub separable: BTreeSet<RepoPath>,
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
    /// Both the person and the agent have changed it.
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
    /// What the remote calls it, if it has a new name here and still tracks the old one.
    pub remote_branch: Option<String>,
    /// Whether a rebase has yet to be pushed. Its lease holds only for the branch as it was.
    pub is_in_rebase: bool,
}

/// A commit that wf did not make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherCommit {
    /// Its id.
    pub id: CommitId,
    /// The start of its message.
    pub subject: String,
    /// What the screen finds in its files.
    pub sensitive: Vec<Sensitive>,
    /// Whether its message has a likely secret.
    #[serde(default)]
    pub has_secret_in_message: bool,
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

    /// Whether a new file at `path` may be the person's, because it would lie in a folder that they
    /// kept and no host tells who made it.
    pub fn keeps_new_file(&self, path: &RepoPath) -> bool {
        let Custody { is_watched, kept_folders, taken_in, .. } = &self.custody;
        !is_watched && path.is_within(kept_folders) && !taken_in.contains(path)
    }

    /// Whether whatever changes now is the work, as when the person drives from a terminal.
    pub fn takes_every_change(&self) -> bool {
        !self.custody.is_watched && self.stage == Stage::Implement && self.hold.is_none()
    }

    /// Whether a plan has ever been accepted, so that the files may hold some of the work.
    pub fn has_begun_work(&self) -> bool {
        !self.approved_todos.is_empty()
    }

    /// The person's part in the file at `path`, with its content when it was last seen.
    pub fn share_of(&self, path: &RepoPath) -> Option<(Blob, Share)> {
        let LeftOut::Kept(content) = self.tracking.as_ref()?.left_out.get(path)? else {
            return None;
        };
        let shared = self.custody.shared.get(path).cloned();
        Some((content.clone(), shared.map_or(Share::Whole, Share::Part)))
    }

    /// The files of finished TODOs that the person may have saved during a command of the agent's.
    pub fn unnamed_files(&self) -> Sample<RepoPath> {
        let files: BTreeSet<_> = self.todos.iter().flat_map(|todo| &todo.files).collect();
        self.custody.unnamed.iter().filter(|path| files.contains(path)).cloned().collect()
    }

    /// Whether `path` is one of those, or would be once its TODO is finished.
    pub fn is_unnamed(&self, path: &RepoPath) -> bool {
        self.custody.unnamed.contains(path)
    }
}
