//! Whether the changed tests test the change.

use serde::{Deserialize, Serialize};

/// What came of running the changed tests on the old source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proof {
    /// The answer.
    pub result: ProofResult,
    /// A sentence about it, and for a failure the command and what it printed.
    pub detail: String,
}

/// The answers that a [`Proof`] can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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

impl Proof {
    /// `detail` says how the tests fail.
    pub fn proved(detail: &str) -> Self {
        Self { result: ProofResult::Proved, detail: detail.to_owned() }
    }

    /// `detail` says what passed.
    pub fn passes_without(detail: &str) -> Self {
        Self { result: ProofResult::PassesWithout, detail: detail.to_owned() }
    }

    /// `detail` says whether any source changed.
    pub fn no_tests(detail: &str) -> Self {
        Self { result: ProofResult::NoTests, detail: detail.to_owned() }
    }

    /// `why` is a clause, such as "only tests changed".
    pub fn not_run(why: &str) -> Self {
        let detail = format!("The tests were not tried on the old source, because {why}.");
        Self { result: ProofResult::NotRun, detail }
    }

    /// The sentence alone.
    pub fn summary(&self) -> &str {
        self.detail.lines().next().unwrap_or_default()
    }
}
