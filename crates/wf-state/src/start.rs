//! How a workflow begins: for what, on which branch, and with whom.

use serde::{Deserialize, Serialize};
use wf_base::{CommitId, RepoPath};

use crate::{EarlierWork, ForgeComment, Preparation, Rebase, Sample, Workflow};

/// What is known before a workflow touches the repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Start {
    /// The task.
    pub description: String,
    /// The project's root, from the top of the work tree; empty if they are the same.
    pub root: String,
    /// No plan review, no documents, narrow preflight and one reviewer.
    pub quick: bool,
    /// Nothing is created until a plan is handed in.
    pub tentative: bool,
    /// Whether a message after done has opened it.
    pub is_follow_up: bool,
    /// Whether the agent has said since that there is something to plan.
    pub has_begun_planning: bool,
    /// What to do about uncommitted changes, without asking.
    pub on_dirty: Option<Preparation>,
    /// The host's session that last drove it.
    pub session: Option<String>,
    /// The model that the agent was running, which reviews if settings name none.
    pub model: Option<String>,
    /// Whether nobody is there to be asked which branch is meant.
    pub is_unattended: bool,
    /// Whether a person is known to be there. Only then is a question put that has a safe default.
    pub has_person: bool,
    /// The base as a remote has it, if that is not where the local one is.
    pub remote_base: Option<RemoteBase>,
    /// Whether the person wants to start from that, once they have said.
    pub wants_remote_base: Option<bool>,
    /// Whether the person wants the branch pushed, though it was merged or deleted.
    pub may_push_again: bool,
    /// Some of the project's own names for branches.
    pub branch_examples: Vec<String>,
    /// Where the commits go.
    pub branching: Branching,
    /// The name of the new branch, once the person or wf has chosen one.
    pub branch_name: Option<String>,
    /// Whether it was the person who chose it.
    pub is_named_by_person: bool,
    /// Words to name the branch by, if the task's first line will not do.
    pub subject: Option<String>,
    /// The branch that the work is meant to be merged into, if an earlier workflow has left it.
    pub merges_into: Option<String>,
    /// The number of the issue that the task comes from.
    pub issue: Option<u64>,
    /// How many workflows in a row, this one included, a failed check has started.
    pub automatic_fixes: u32,
    /// The file that had the plan which it began with.
    pub plan_file: Option<RepoPath>,
    /// Whether wf has made the checkout for this workflow.
    pub has_own_worktree: bool,
    /// The headings that the project's pull request template wants text under.
    pub template_headings: Vec<String>,
    /// The pull request's comments that the task has.
    pub comments: Vec<ForgeComment>,
    /// Whether those are all that the task has.
    pub has_only_comments: bool,
    /// The work of earlier workflows on the branch.
    pub earlier_work: Option<EarlierWork>,
    /// What `wf run` knows its task by.
    pub run_key: Option<String>,
    /// The rebase that is its task.
    pub rebase: Option<Rebase>,
}

/// How the base on a remote differs from the local one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteBase {
    /// The local branch.
    pub branch: String,
    /// The commit that it is at.
    pub local: CommitId,
    /// The remote's branch, such as `origin/main`.
    pub name: String,
    /// The commit that it is at.
    pub commit: CommitId,
    /// The commits that only the local one has, with their subjects.
    pub own: Sample<(CommitId, String)>,
    /// How many only the remote's has.
    pub news: usize,
}

/// Why the work does not start from the [`RemoteBase`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StaysLocal {
    /// The local base has commits of its own.
    OwnCommits,
    /// These files have uncommitted changes, and the remote changes them too.
    InTheWay(Sample<RepoPath>),
    /// Git refused, in these words.
    Git(String),
}

/// A branch whose life on its remote has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndedBranch {
    /// The remote.
    pub remote: String,
    /// What the remote calls it.
    pub name: String,
    /// Whether it is gone. If not, it is merged.
    pub is_deleted: bool,
}

/// What shows that a project wants its commits signed off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SignOffWanted {
    /// This file says so.
    File(RepoPath),
    /// All its recent commits are.
    Commits,
}

/// Where a workflow's commits go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Branching {
    /// As the settings say. On an earlier workflow's branch, the person is asked.
    #[default]
    Unsaid,
    /// On a new branch from HEAD.
    New,
    /// On a new branch from the one that the earlier workflow left.
    NewFromBase,
    /// On the current branch.
    Here,
}

impl Workflow {
    /// Whether the work gets a branch of its own.
    pub fn makes_branch(&self) -> bool {
        match self.start.branching {
            Branching::Unsaid => self.pinned.settings.git.makes_branch(),
            Branching::New | Branching::NewFromBase => true,
            Branching::Here => false,
        }
    }

    /// Whether the next plan can name the branch: it is wf's own, and holds nothing yet.
    pub fn plan_names_branch(&self) -> bool {
        let is_open = self.makes_branch() && !self.start.is_named_by_person;
        is_open && self.commits() && !self.has_begun_work()
    }

    /// The branch that the work is meant to be merged into, if that is known.
    pub fn base_branch(&self) -> Option<&str> {
        match self.tracking.as_ref()?.base.branch.as_deref() {
            Some(base) if Some(base) != self.own_branch() => Some(base),
            _ => self.start.merges_into.as_deref(),
        }
    }

    /// Whether a message after done has opened it, and the agent has not begun to plan.
    pub fn is_only_talking(&self) -> bool {
        self.start.tentative && !self.start.has_begun_planning
    }
}
