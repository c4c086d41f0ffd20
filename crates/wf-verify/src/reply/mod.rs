//! Reads a reviewer's reply. Where a reply can be read two ways, the one that fails is taken.
//!
//! `clean` unwraps the answer, `outline` gives its lines their Markdown structure, and `verdict`
//! finds the reviewer's verdict. `walk` then collects the findings with the help of the rest:
//!
//! - `label` knows the severity labels, and `claim` and `table` say what each one is attached to.
//! - `wording` has the few fixed phrases, such as "none", after which a label reports nothing.
//!   A label with any other words is a finding, whatever they mean.
//! - `section` decides which lines belong to a labelled heading or to a finding.
//! - `settle` reads rulings on earlier findings.
//! - `scan` looks for faults in prose that has no label. It can only add findings.

mod claim;
mod clean;
mod label;
pub(crate) mod outline;
mod scan;
mod section;
pub(crate) mod settle;
mod table;
pub(crate) mod unlabel;
mod verdict;
mod walk;
mod wording;

use serde::Serialize;
use wf_state::{Fate, ReviewKind, Severity, Verdict};

use crate::{Request, decision};

pub use settle::Settlement;

/// A finding as one reviewer wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Raised {
    /// How much it matters.
    pub severity: Severity,
    /// The reviewer's words, with the lines that belong to them.
    pub text: String,
}

impl Raised {
    /// [`Self::text`] without the reviewer's own severity label, for printing after
    /// [`Severity::label`].
    pub fn text_without_label(&self) -> String {
        unlabel::without_labels(&self.text)
    }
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
    /// What it wants the person to know.
    #[serde(skip)]
    pub(crate) notes: Vec<String>,
    /// The reply without its reasoning.
    #[serde(skip)]
    pub(crate) answer: String,
}

impl Reply {
    /// Whether it says PASS, raises nothing that blocks `kind`, and keeps no finding open.
    ///
    /// This is the decision that [`review`](crate::review) makes on the reply in a first round.
    pub fn passes(&self, kind: ReviewKind) -> bool {
        decision::judge(&Request::new(kind), self).verdict() == Verdict::Pass
    }

    /// Adds the reply to another part of the same material. It passes only if both do.
    pub(crate) fn join(&mut self, other: Self) {
        if self.verdict == Some(Verdict::Pass) {
            self.verdict = other.verdict;
            self.answer = other.answer;
        }
        self.findings.extend(other.findings);
        self.settlements.extend(other.settlements);
        self.notes.extend(other.notes);
    }

    /// Whether it decides nothing, and so is neither a pass nor a fail.
    pub(crate) fn is_void(&self) -> bool {
        let keeps_open = self.settlements.iter().any(|settlement| settlement.fate == Fate::Open);
        self.verdict.is_none() && self.findings.is_empty() && !keeps_open
    }
}

/// Reads a reviewer's reply. Any text can be read; one that makes no sense does not pass.
pub fn parse(reply: &str) -> Reply {
    let answer = clean::answer(reply);
    let lines = outline::outline(&answer);
    let (findings, settlements) = walk::read(&lines);
    let verdict = verdict::of(&lines);
    let for_person = pattern!(r"(?im)^\W*for the person\W*:[*_\s]*(.+(\n[ \t]+\S.*)*)");
    let notes = for_person.captures_iter(&answer).map(|note| wf_base::text::one_line(&note[1]));
    Reply { findings, verdict, settlements, notes: notes.collect(), answer }
}
