//! What a workflow records about preflight and review. `wf-checks` and `wf-verify` produce these.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Finding, Note, Usage};

/// What is being reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ReviewKind {
    /// A plan.
    Plan,
    /// The work for one TODO.
    Impl,
}

/// What a reviewer is asked to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReviewerRole {
    /// Faults in a plan.
    Plan,
    /// Ways to break a change.
    Adversarial,
    /// What the change's author would have overlooked, and where it departs from the plan.
    #[serde(alias = "compliance")]
    SelfCritique,
    /// Nothing: it only shows that a reviewer can be started and can answer.
    Trial,
}

impl ReviewerRole {
    /// As it is spelled in a reviewer's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Adversarial => "adversarial",
            Self::SelfCritique => "self-critique",
            Self::Trial => "trial",
        }
    }
}

/// The decision of a reviewer or of a whole round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// Nothing blocks.
    Pass,
    /// Something blocks.
    Fail,
    /// No usable answer: neither a pass nor a fail.
    Unavailable,
}

/// One reviewer's part in a round, retries included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReviewerRun {
    /// Its role and model, unique within the round.
    pub name: String,
    /// What it decided.
    pub verdict: Verdict,
    /// Why it gave no usable answer.
    pub problem: Option<String>,
    /// What it used.
    #[serde(flatten)]
    pub usage: Usage,
    /// Wall time.
    pub millis: u64,
    /// Whether its program reports only tokens.
    #[serde(default, rename = "costUnknown", skip_serializing_if = "std::ops::Not::not")]
    pub cost_unknown: bool,
}

/// The result of one round of review.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// The panel's decision.
    pub verdict: Verdict,
    /// The workflow's whole ledger after this round.
    pub findings: Vec<Finding>,
    /// Each reviewer's part.
    pub reviewers: Vec<ReviewerRun>,
    /// What the person should know, though it does not block.
    pub notes: Vec<Note>,
    /// The whole of it, as the panel reports it to a person.
    pub summary: String,
    /// The same for an agent that has heard the earlier rounds.
    pub for_agent: String,
}

/// A preflight command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    /// Shell text, run in the project's root.
    pub command: String,
    /// Whether wf found it. Only such a command is narrowed to the packages that changed.
    pub detected: bool,
}

/// How a preflight command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CheckOutcome {
    /// With status 0.
    Passed,
    /// Any other way.
    Failed,
    /// It ran out of time.
    TimedOut,
}

/// One run of a preflight command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    /// The [`Check::command`] that this is a run of.
    pub command: String,
    /// The shell text that ran, which may be narrower than `command`.
    pub ran: String,
    /// How it ended.
    pub outcome: CheckOutcome,
    /// The useful part of what it printed.
    pub output: String,
    /// Wall time.
    pub millis: u64,
    /// Whether this was remembered from an earlier run on the same tree.
    pub cached: bool,
    /// What its tests did.
    #[serde(default)]
    pub tests: Tests,
}

/// What is known of the tests in one run of a command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Tests {
    /// It is not known to run any.
    #[default]
    None,
    /// Its runner gives wf only an exit status.
    Unread,
    /// Its runner reports on them.
    Read(Tally),
}

/// The tests of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    /// How many passed.
    pub passed: usize,
    /// How many were skipped, ignored or expected to fail.
    pub skipped: usize,
    /// The names of those that failed, and of files that did not load.
    pub failed: BTreeSet<String>,
    /// Whether a file did not load, as happens until its dependencies are installed.
    pub has_load_failure: bool,
    /// Names the list of all of them, in the checks' cache.
    pub record: String,
}

impl Tests {
    /// The names of the tests that are known to have failed.
    pub fn failed(&self) -> &BTreeSet<String> {
        static NONE: BTreeSet<String> = BTreeSet::new();
        if let Self::Read(tally) = self { &tally.failed } else { &NONE }
    }

    /// Whether it is known that no test ran.
    pub fn none_ran(&self) -> bool {
        matches!(self, Self::Read(tally) if tally.passed == 0 && tally.failed.is_empty())
    }
}

impl CheckResult {
    /// The failure that stands for a command which could not be run.
    pub fn not_run(check: &Check, why: &str) -> Self {
        Self {
            command: check.command.clone(),
            ran: check.command.clone(),
            outcome: CheckOutcome::Failed,
            output: format!("[not run: {why}]"),
            millis: 0,
            cached: false,
            tests: Tests::None,
        }
    }
}
