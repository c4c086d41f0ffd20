//! How a workflow begins, beyond its [`Start`](crate::Start): on which branch, and from what.

use serde::{Deserialize, Serialize};
use wf_base::RepoPath;

use crate::{Caller, Workflow};

/// Where a workflow's commits go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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

/// What is known before a workflow touches the repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Outset {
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
    /// A plan to hand in at once, and who does so.
    #[serde(skip)]
    pub plan: Option<(String, Caller)>,
    /// The file that had it, from the top of the work tree.
    pub plan_file: Option<RepoPath>,
    /// Whether nobody is there to be asked which branch is meant.
    pub is_unattended: bool,
    /// Whether a message after done has opened it.
    pub is_follow_up: bool,
    /// Whether the agent has said since that there is something to plan.
    pub has_begun_planning: bool,
    /// Whether wf has made the checkout for this workflow.
    pub has_own_worktree: bool,
    /// The headings that the project's pull request template wants text under.
    pub template_headings: Vec<String>,
}

impl Workflow {
    /// Whether the work gets a branch of its own.
    pub fn makes_branch(&self) -> bool {
        match self.outset.branching {
            Branching::Unsaid => self.pinned.settings.git.makes_branch(),
            Branching::New | Branching::NewFromBase => true,
            Branching::Here => false,
        }
    }

    /// What leaving it would do, as a clause; `None` if there is nowhere to go back to.
    pub fn way_back(&self) -> Option<String> {
        if self.outset.has_own_worktree {
            return Some("removes this checkout".to_owned());
        }
        self.branch_to_push()?;
        Some(format!("goes back to {}", self.base_branch()?))
    }

    /// The branch that the work is meant to be merged into, if that is known.
    pub fn base_branch(&self) -> Option<&str> {
        let tracking = self.tracking.as_ref()?;
        if tracking.base.branch.is_none() || tracking.base.branch.as_deref() == self.own_branch() {
            return self.outset.merges_into.as_deref();
        }
        tracking.base.branch.as_deref()
    }
}
