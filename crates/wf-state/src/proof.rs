//! Whether the changed tests test the change.

use serde::{Deserialize, Serialize};

/// What came of running the changed tests on the old source, as the checks report it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    /// The answer.
    pub result: ProofResult,
    /// What was tried, or why nothing was, in a sentence.
    pub summary: String,
    /// For a failure, the command and what it printed.
    pub output: String,
}

/// The answers that a [`Proof`] can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ProofResult {
    /// They fail without the change.
    Proved,
    /// They pass without the change too.
    PassesWithout,
    /// No test changed.
    NoTests,
    /// It could not be found out reliably.
    NotRun,
}
