//! What a change's tests show, and what became of the tests that were there.

use serde::{Deserialize, Serialize};

use crate::Sample;

/// What came of trying the tests on other versions of the project, as the checks report it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Proof {
    /// The answer.
    pub result: ProofResult,
    /// What was found, or why nothing was, in a few sentences.
    pub summary: String,
    /// How the first few tests fail on the old source.
    pub output: String,
    /// The changed tests, and any other that fails only on the old source.
    pub tests: Vec<TestProof>,
    /// Those of them that the work adds.
    pub added: Vec<String>,
    /// The wrong versions of the changed lines.
    pub mutants: Mutants,
    /// The tests that fail only with the work, and that the checks did not get to.
    pub broken: Sample<String>,
    /// The tests that ran before the work, and no longer do.
    pub lost: Sample<LostTest>,
    /// The tests that have lost an assertion, or whose earlier versions fail on the new source.
    pub rewritten: Sample<RewrittenTest>,
    /// Whether every test's result is known, so that those two lists miss none.
    pub were_compared: bool,
    /// Otherwise, the edits to tests that the diff suggests.
    pub suspected: Sample<String>,
}

/// The answers that a [`Proof`] can give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ProofResult {
    /// A test fails without the change for what the code does, or catches a wrong version of it.
    Proved,
    /// They pass without the change too.
    PassesWithout,
    /// They fail without the change only for want of a name, and catch no wrong version of it.
    Unproved,
    /// No test changed.
    NoTests,
    /// It could not be found out reliably.
    #[default]
    NotRun,
}

/// A test that passes on the work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestProof {
    /// As its runner names it.
    pub name: String,
    /// What it does without the change.
    pub old: OnOldSource,
}

/// What a test does on the old source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OnOldSource {
    /// It fails for what the code does.
    Fails,
    /// It does not load or compile, or names something that is not there.
    NeedsNewCode,
    /// It passes.
    Passes,
}

/// The wrong versions of the changed lines that could be run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mutants {
    /// How many there were.
    pub tried: usize,
    /// On how many a changed test failed.
    pub noticed: usize,
    /// Those on which no test did.
    pub survived: Vec<Survivor>,
}

/// A line that was made wrong unnoticed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survivor {
    /// From the project's root.
    pub path: String,
    /// From 1.
    pub line: usize,
    /// What was done to it, in a few words.
    pub change: String,
}

/// A test that no longer runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostTest {
    /// As its runner named it.
    pub name: String,
    /// What became of it.
    pub how: Loss,
}

/// How a test stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Loss {
    /// It is skipped or ignored.
    Skipped,
    /// It is marked as one that fails.
    ExpectedToFail,
    /// It is no longer among the results.
    Gone,
}

/// A test that demands something else than it did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RewrittenTest {
    /// As its runner names it.
    pub name: String,
    /// The assertions that were taken out of it; empty if something else changed.
    pub demanded: String,
    /// The assertions that it has in their place.
    pub demands: String,
    /// How its earlier version fails on the new source; empty if it is not known to.
    pub failure: String,
}

impl Proof {
    /// An answer with nothing more to it.
    pub fn new(result: ProofResult, summary: &str) -> Self {
        Self { result, summary: summary.to_owned(), ..Self::default() }
    }

    /// Whether tests changed, and show nothing about the change.
    pub fn is_empty(&self) -> bool {
        matches!(self.result, ProofResult::PassesWithout | ProofResult::Unproved)
    }
}
