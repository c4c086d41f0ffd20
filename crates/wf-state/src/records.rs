//! The parts that a workflow is made of. They are stored with it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wf_base::{CommitId, RepoPath, TreeId};

use crate::{
    Caller, Check, CheckResult, Checked, Clearance, Effect, Notice, Omission, Pass, Proof,
    ReviewKind, ReviewerRun, Stage, Verdict,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Todo {
    /// As the agent wrote it.
    pub title: String,
    /// What it is about, if the person has added it and it is not in the plan.
    pub errand: Option<Errand>,
    /// Whether the branch that it brings in has been merged into the files.
    pub has_merged: bool,
    /// How far it is.
    pub status: TodoStatus,
    /// Git preparation, which wf carries out and the agent cannot remove.
    pub locked: bool,
    /// The tree that may be committed for it, and why.
    pub pass: Option<Pass>,
    /// What its tests show.
    pub proof: Option<Proof>,
    /// Whether it has been sent back once because its tests show nothing.
    pub(crate) was_told_of_idle_tests: bool,
    /// Whether it has been sent back once because tests no longer run.
    pub(crate) was_told_of_lost_tests: bool,
    /// The runs of its tests that failed, until it is finished.
    pub(crate) failed_runs: Vec<(TreeId, Checked)>,
    /// The tests that failed and then passed on one tree. A command stands for tests with no names.
    pub unsteady: BTreeSet<String>,
    /// Whether it has been sent back once because it changed nothing.
    pub was_told_of_no_change: bool,
    /// Whether it has been sent back once because of what looks like a slip.
    pub(crate) was_told_of_slips: bool,
    /// What its notes say that the agent had to guess.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) assumptions: Vec<String>,
    /// The files that it changed.
    pub files: Vec<RepoPath>,
    /// Its solution's file, as it was [`Saved`](crate::Saved).
    pub solution: Option<String>,
    /// The commit that holds it.
    pub commit: Option<CommitId>,
    /// The digest in each commit that wf has made for it, by which an amended or rebased one is known.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub changes: BTreeSet<String>,
    /// Whether the commit that wf made was amended, rebased or dropped. Its records are then about
    /// something that is no longer there.
    pub is_rewritten: bool,
}

/// What a TODO that the person has added is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Errand {
    /// They have seen the result, and ask for this. It is empty if they have not said what.
    Wish(String),
    /// The pre-push hook refused the branch with these words.
    Hook(String),
}

/// How far a TODO is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TodoStatus {
    /// Not begun.
    #[default]
    Pending,
    /// Being worked on.
    Active,
    /// Finished.
    Done,
}

/// A plan that was handed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// Markdown.
    pub text: String,
    /// Who handed it in, which decides whether the person is asked.
    pub caller: Caller,
    /// How it got past review.
    pub cleared: Option<Clearance>,
    /// Whether it may be implemented.
    pub accepted: bool,
    /// Its file, as it was [`Saved`](crate::Saved).
    pub file: Option<String>,
    /// Whether the commands that it proposes have been taken or overruled.
    pub(crate) commands_settled: bool,
    /// Whether the workflow began with a plan that was not written for wf, and follows its steps.
    #[serde(default)]
    pub(crate) is_foreign: bool,
}

/// The work for a TODO, as it was after the checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Attempt {
    /// The tree, without what is left out or what wf wrote.
    pub tree: TreeId,
    /// The files that differ from the TODO's base.
    pub files: Vec<RepoPath>,
    /// The agent's notes for reviewers.
    pub notes: String,
    /// What is on disk and is not in the work.
    pub omissions: Vec<Omission>,
    /// What the checks found.
    pub preflight: Vec<CheckResult>,
    /// The commands that were not due.
    pub deferred: Vec<String>,
    /// Whether it was checked with fewer commands or packages than there are.
    pub ran_in_part: bool,
}

/// The last work that reviewers decided on, with all that they knew then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LastReview {
    pub todo: Option<usize>,
    pub tree: TreeId,
    pub arguments: String,
    /// The part of `arguments` that is not about findings.
    pub inputs: String,
    pub all_answered: bool,
    pub passed_by: Option<Vec<String>>,
    pub objection: Objection,
}

/// What stands against work that is handed in again unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Objection {
    /// The reviewers' report.
    Report(String),
    /// The person has required a fix for this finding.
    Required(String),
}

/// One round of review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Round {
    /// What was reviewed.
    pub kind: ReviewKind,
    /// The TODO's number; none for a plan.
    pub todo: Option<usize>,
    /// The decision.
    pub verdict: Verdict,
    /// Empty if the checks failed, or the answer was a repeat.
    pub reviewers: Vec<ReviewerRun>,
    /// The commands that failed the round.
    pub failed_commands: Vec<String>,
}

/// Which round is meant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoundName {
    /// The TODO's number; none for a plan.
    pub todo: Option<usize>,
    /// The round's number, from 1.
    pub round: u32,
}

/// Something that a reviewer wants the person to know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// The number of the TODO under review; none for a plan.
    pub todo: Option<usize>,
    /// The reviewer's words.
    pub text: String,
    /// The finding that it tells of, if reviewers have accepted one.
    pub finding: Option<String>,
}

/// A line of the workflow's story.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// When.
    pub at: Timestamp,
    /// The stage it was in.
    pub stage: Stage,
    /// What happened.
    pub notice: Notice,
}

impl Attempt {
    /// Whether each of `checks` has a result, or need not have one yet.
    pub(crate) fn has_had(&self, checks: &[Check]) -> bool {
        checks.iter().all(|Check { command, .. }| {
            self.deferred.contains(command)
                || self.preflight.iter().any(|it| it.command == *command)
        })
    }
}

impl Todo {
    pub(crate) fn new(title: String) -> Self {
        Self { title, ..Self::default() }
    }

    /// Whether it is finished.
    pub fn is_done(&self) -> bool {
        self.status == TodoStatus::Done
    }
}
