//! The only way to a commit or a push.
//!
//! Only the state machine writes a [`Pass`], and only from what it has itself asked for. Other
//! crates can get an [`Evidence`] or a [`Shipment`] from a workflow, and cannot make one.

use serde::{Deserialize, Serialize};
use wf_base::git::Remote;
use wf_base::{CommitId, TreeId};

use crate::{CheckOutcome, CheckResult, Omission, Tests, Waiver, Workflow};

/// What is known about the tree that a TODO may commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// The tree.
    pub tree: TreeId,
    /// Who cleared it.
    pub by: Clearance,
    /// The commands that ran on it.
    pub checks: Vec<Checked>,
    /// What it lacks, though one might take it to be there.
    #[serde(default)]
    pub omissions: Vec<Omission>,
    /// A digest of what reviewers were given, taken when they were asked. None if the person
    /// waived the review.
    pub(crate) inputs: Option<String>,
}

/// A command that ran on a tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// As it is listed.
    pub command: String,
    /// How it ended.
    pub outcome: CheckOutcome,
    /// The shell text that ran. It is empty in a record that does not have it.
    #[serde(default)]
    pub ran: String,
    /// What its tests did.
    #[serde(default)]
    pub tests: Tests,
}

impl From<&CheckResult> for Checked {
    fn from(result: &CheckResult) -> Self {
        let CheckResult { command, outcome, ran, tests, .. } = result.clone();
        Self { command, outcome, ran, tests }
    }
}

/// Why a plan or a tree may go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Clearance {
    /// These reviewers passed it.
    Reviewers(Vec<String>),
    /// The person waived review. Never shown as a pass.
    Waiver(Waiver),
    /// The person chose a quick workflow, whose plan is not reviewed.
    Quick,
    /// It is git's own replay of the branch, with no conflict and nothing added.
    Replay,
    /// The person's plan asks only for the checks here. They passed, and no file changed.
    Checks,
}

impl Clearance {
    /// Whether the person waived review.
    pub fn is_waiver(&self) -> bool {
        matches!(self, Self::Waiver(_))
    }
}

/// Leave to commit one tree: the checks ran on it, and reviewers or the person cleared it.
#[derive(Debug)]
pub struct Evidence<'a>(&'a Pass);

/// Leave to push one commit to the workflow's own branch.
#[derive(Debug)]
#[non_exhaustive]
pub struct Shipment<'a> {
    /// The remote, as the person was shown it.
    pub remote: &'a Remote,
    /// The workflow's own branch.
    pub branch: &'a str,
    /// What the remote calls it.
    pub remote_branch: &'a str,
    /// The commit that the remote's branch is to be at.
    pub commit: &'a CommitId,
    /// The one commit that the push may overwrite. With none, it is not forced.
    pub lease: Option<&'a CommitId>,
}

impl Workflow {
    /// What allows the current TODO to be committed, if anything does.
    pub fn evidence(&self) -> Option<Evidence<'_>> {
        let pass = self.current()?.1.pass.as_ref()?;
        let attempt = self.attempt.as_ref().filter(|attempt| attempt.tree == pass.tree)?;
        // The person may have added a command since.
        (attempt.has_had(&self.pinned.preflight) || pass.by.is_waiver()).then_some(Evidence(pass))
    }

    /// Whether `commit` has evidence, or was accepted by name.
    pub fn vouches_for(&self, commit: &CommitId) -> bool {
        self.custody.accepted.contains(commit)
            || self.todos.iter().any(|todo| todo.commit.as_ref() == Some(commit))
    }

    /// What to push. `unpublished` are the commits since the base that the push would send.
    /// There is nothing to push unless wf [vouches for](Self::vouches_for) each of them.
    pub fn shipment(&self, unpublished: &[&CommitId]) -> Option<Shipment<'_>> {
        if !unpublished.iter().all(|commit| self.vouches_for(commit)) {
            return None;
        }
        let tracking = self.tracking.as_ref()?;
        let rebase = self.rebased().map(|(rebase, _)| rebase);
        Some(Shipment {
            remote: tracking.remote.as_ref()?,
            branch: self.branch_to_push()?,
            remote_branch: self.remote_branch()?,
            commit: tracking.head.commit.as_ref()?,
            lease: rebase.filter(|_| tracking.pushed.is_none()).and_then(|it| it.lease.as_ref()),
        })
    }
}

impl Evidence<'_> {
    /// The tree that was tested and reviewed. A commit may add only wf's own files to it.
    pub fn tree(&self) -> &TreeId {
        &self.0.tree
    }
}
