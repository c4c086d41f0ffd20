//! The parts that a workflow is made of. They are stored with it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wf_base::{CommitId, RepoPath, TreeId};

use crate::evidence::{Checked, Record};
use crate::{
    Caller, CheckResult, Effect, HoldReason, Proof, ReviewKind, ReviewerRun, Stage, Verdict,
};

/// An effect that is being carried out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    /// Its outcome applies only while this is the pending ticket.
    pub ticket: u64,
    /// What to do.
    pub effect: Effect,
}

/// A piece of work that is reviewed and committed by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Todo {
    /// As the agent wrote it.
    pub title: String,
    /// What it is about, if the person has added it and it is not in the plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Whether the branch that it brings in has been merged into the files.
    #[serde(default)]
    pub(crate) has_merged: bool,
    /// How far it is.
    pub status: TodoStatus,
    /// Git preparation, which wf carries out and the agent cannot remove.
    pub locked: bool,
    /// The tree that may be committed for it, and who cleared that.
    pub pass: Option<Pass>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) evidence: Option<Record>,
    /// Whether its tests fail without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// Whether it has been sent back once because its tests pass without it.
    #[serde(default)]
    pub(crate) was_told_of_idle_tests: bool,
    /// Whether it has been sent back once because it changed nothing.
    #[serde(default)]
    pub was_told_of_no_change: bool,
    /// The files that it changed, from the top of the work tree.
    pub files: Vec<RepoPath>,
    /// Its solution's file, from the top of the work tree.
    pub solution: Option<String>,
    /// The commit that holds it.
    pub commit: Option<CommitId>,
}

/// How far a TODO is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TodoStatus {
    /// Not begun.
    Pending,
    /// Being worked on.
    Active,
    /// Finished.
    Done,
}

/// Leave to commit one tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// The tree id.
    pub tree: TreeId,
    /// Who gave it.
    pub by: Clearance,
}

/// Why a plan or a tree may go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Clearance {
    /// These reviewers passed it.
    Reviewers(Vec<String>),
    /// The person waived review at this hold. Never shown as a pass.
    Waiver(HoldReason),
    /// The person chose a quick workflow, whose plan is not reviewed.
    Quick,
}

/// A plan that was handed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Plan {
    /// Markdown.
    pub text: String,
    /// Who handed it in, which decides whether the person is asked.
    pub caller: Caller,
    /// How it got past review.
    pub cleared: Option<Clearance>,
    /// Whether it may be implemented.
    pub accepted: bool,
    /// Its saved copy, from the top of the work tree.
    pub file: Option<String>,
    /// Whether the commands that it proposes have been taken or overruled.
    #[serde(default)]
    pub(crate) commands_settled: bool,
}

/// The work for a TODO, as it was after preflight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// The tree id, without what is left out or what wf wrote.
    pub tree: TreeId,
    /// The files that differ from the TODO's base, from the top of the work tree.
    pub files: Vec<RepoPath>,
    /// The agent's notes for reviewers.
    pub notes: String,
    /// What preflight found.
    pub preflight: Vec<CheckResult>,
}

/// The last work that reviewers decided on, with all that they knew then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LastReview {
    pub todo: Option<usize>,
    pub tree: TreeId,
    pub arguments: String,
    /// The part of `arguments` that is not about findings.
    #[serde(default)]
    pub inputs: String,
    pub summary: String,
    pub all_answered: bool,
    pub passed_by: Option<Vec<String>>,
}

/// One round of review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Round {
    /// What was reviewed.
    pub kind: ReviewKind,
    /// The TODO's number; none for a plan.
    pub todo: Option<usize>,
    /// The decision.
    pub verdict: Verdict,
    /// Empty if preflight failed, or the answer was a repeat.
    pub reviewers: Vec<ReviewerRun>,
    /// Preflight commands that failed the round.
    pub failed_commands: Vec<String>,
}

/// Something that a reviewer wants the person to know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// The number of the TODO under review; none for a plan.
    pub todo: Option<usize>,
    /// The reviewer's words.
    pub text: String,
}

/// A line of the workflow's story.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// When.
    pub at: Timestamp,
    /// The stage it was in.
    pub stage: Stage,
    /// What happened.
    pub text: String,
}

impl Attempt {
    pub(crate) fn record(&self, cleared_by: Clearance, inputs: Option<String>) -> Record {
        let checked =
            |ran: &CheckResult| Checked { command: ran.command.clone(), outcome: ran.outcome };
        let checks = self.preflight.iter().map(checked).collect();
        Record { tree: self.tree.clone(), checks, inputs, cleared_by }
    }
}

impl Todo {
    pub(crate) fn new(title: String) -> Self {
        Self {
            title,
            detail: None,
            has_merged: false,
            status: TodoStatus::Pending,
            locked: false,
            pass: None,
            evidence: None,
            proof: None,
            was_told_of_idle_tests: false,
            was_told_of_no_change: false,
            files: Vec::new(),
            solution: None,
            commit: None,
        }
    }

    /// Its title as reviewers are told it, so that they do not look for a locked one in the plan.
    pub fn label(&self) -> String {
        if self.locked {
            format!("{} (done by wf, not part of the plan)", self.title)
        } else if self.detail.is_some() {
            format!("{} (added by the person, not part of the plan)", self.title)
        } else {
            self.title.clone()
        }
    }

    /// Whether it is finished.
    pub fn is_done(&self) -> bool {
        self.status == TodoStatus::Done
    }
}
