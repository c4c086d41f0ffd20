//! Reads a reviewer's reply. Where a reply can be read two ways, the one that fails is taken.
//!
//! `clean` unwraps the answer and `outline` gives its lines their Markdown structure. `verdict`
//! and `walk` then read those lines, the latter with `label`, `table`, `settle`, `scan` and
//! `wording`.

mod clean;
mod label;
pub(crate) mod outline;
mod scan;
pub(crate) mod settle;
mod table;
mod verdict;
mod walk;
mod wording;

use serde::Serialize;
use wf_state::{Fate, ReviewKind, Severity, Verdict};

pub use settle::Settlement;

/// A finding as one reviewer wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Raised {
    /// How much it matters.
    pub severity: Severity,
    /// The reviewer's words, with the lines that belong to them.
    pub text: String,
}

/// What a reviewer's reply says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reply {
    /// Each finding once, in the order written.
    pub findings: Vec<Raised>,
    /// The reviewer's own PASS or FAIL, if it gave one. [`Self::passes`] is the decision.
    pub verdict: Option<Verdict>,
    /// What it says of earlier findings.
    pub settlements: Vec<Settlement>,
    /// The reply without its reasoning.
    #[serde(skip)]
    pub(crate) answer: String,
}

impl Reply {
    /// Whether it says PASS, raises nothing that blocks `kind`, and keeps no finding open.
    pub fn passes(&self, kind: ReviewKind) -> bool {
        self.verdict == Some(Verdict::Pass)
            && !self.findings.iter().any(|finding| finding.severity.blocks(kind))
            && !self.keeps_open()
    }

    fn keeps_open(&self) -> bool {
        self.settlements.iter().any(|settlement| settlement.fate == Fate::Open)
    }

    /// Whether it decides nothing, and so is neither a pass nor a fail.
    pub(crate) fn is_void(&self) -> bool {
        self.verdict.is_none() && self.findings.is_empty() && !self.keeps_open()
    }
}

/// Reads a reviewer's reply. Any text can be read; one that makes no sense does not pass.
pub fn parse(reply: &str) -> Reply {
    let answer = clean::answer(reply);
    let lines = outline::outline(&answer);
    let (findings, settlements) = walk::read(&lines);
    Reply { findings, verdict: verdict::of(&lines), settlements, answer }
}
