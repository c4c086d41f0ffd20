//! One reviewer's review, whether it came through the tool or as text.

use serde::{Deserialize, Serialize};
use wf_state::{Reproduction, ReviewKind, Severity, Statement, Verdict};

use crate::reply::unlabel::without_labels;
use crate::{Request, decision, read_statement, wording};

/// A finding as one reviewer wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Raised {
    /// How much it matters.
    pub severity: Severity,
    /// The reviewer's words as they came, with any label.
    pub text: String,
    #[serde(skip)]
    pub(crate) statement: Statement,
    #[serde(skip)]
    pub(crate) script: Option<String>,
    /// The script, once wf has run it.
    #[serde(skip)]
    pub(crate) reproduction: Option<Reproduction>,
}

impl Raised {
    pub(crate) fn in_text(severity: Severity, text: String) -> Self {
        let statement = read_statement(&without_labels(&text));
        Self { severity, statement, text, script: None, reproduction: None }
    }

    /// Its words without the reviewer's own severity label.
    pub fn text_without_label(&self) -> String {
        wording::statement_text(&self.statement)
    }
}

/// What a reviewer makes of a finding of an earlier round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ruling {
    /// It is mended.
    Fixed,
    /// It still fails.
    Open,
    /// It was mistaken.
    Withdrawn,
    /// It is true, but the work may stay as it is.
    Acceptable,
}

/// A reviewer's word on a finding of an earlier round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settlement {
    /// The finding's id, such as `F2`.
    pub id: String,
    /// What the reviewer makes of it.
    pub ruling: Ruling,
    /// The reviewer's words.
    pub text: String,
}

/// What a reviewer says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opinion {
    /// Each finding once, in the order written.
    pub findings: Vec<Raised>,
    /// The reviewer's own PASS or FAIL, if it gave one. [`Self::passes`] is the decision.
    pub verdict: Option<Verdict>,
    /// What it says of earlier findings.
    pub settlements: Vec<Settlement>,
    /// What it wants the person to know.
    pub(crate) notes: Vec<String>,
    /// The reply without its reasoning.
    pub(crate) answer: String,
}

impl Opinion {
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
        let keeps_open =
            self.settlements.iter().any(|settlement| settlement.ruling == Ruling::Open);
        self.verdict.is_none() && self.findings.is_empty() && !keeps_open
    }
}
