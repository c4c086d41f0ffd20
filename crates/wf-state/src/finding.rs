//! The findings ledger's entries. `wf-verify` makes them, and puts them into words.

use serde::{Deserialize, Serialize};

use crate::{Reproduction, ReviewKind, ReviewerRole};

/// How much a finding matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    /// Never blocks.
    Info,
    /// Blocks an implementation.
    Warning,
    /// Blocks a plan or an implementation.
    Critical,
}

impl Severity {
    /// Whether a finding of this severity fails a review of `kind`.
    pub fn blocks(self, kind: ReviewKind) -> bool {
        self == Self::Critical || (self == Self::Warning && kind == ReviewKind::Impl)
    }
}

/// What became of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fate {
    /// It blocks, and is not settled.
    Open,
    /// It does not block.
    Noted,
    /// Reviewers ruled that it is true, but that the work may stay as it is.
    Accepted,
    /// Reviewers found it mended.
    Fixed,
    /// Reviewers agreed that it was mistaken.
    Withdrawn,
    /// The person went on in spite of it.
    Waived,
}

/// Where a fault is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The reviewer's words for it, if they stand apart from those for the problem.
    pub given: Option<String>,
    /// The files that are named there or in the problem, in order.
    pub files: Vec<Location>,
    /// The numbers of the TODOs that are named there or in the problem.
    pub todos: Vec<usize>,
}

/// A file that a reviewer names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// As it was written. Reviewers may leave out folders, or add those above the project.
    pub path: String,
    /// From 1.
    pub line: Option<u32>,
}

/// How a reviewer knows of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Basis {
    /// It said that it ran something which showed the fault.
    Ran,
    /// It said that it ran nothing which did.
    Reasoned,
    /// No reviewer raised it: wf did, from its own run of the tests.
    Measured,
}

/// One reviewer's account of a fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Statement {
    /// Where it is.
    pub place: Place,
    /// What fails, in the reviewer's words.
    pub problem: String,
    /// How the fault is known, apart from any script.
    pub evidence: Option<Basis>,
}

/// Something that was added to a finding after it was raised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Comment {
    /// Other words for what seems the same fault, or for how it still fails.
    Alike(Statement),
    /// The person wants it fixed, whatever reviewers make of it.
    Required,
    /// The ruling that made it [`Fate::Accepted`].
    Accepted {
        /// The reviewer's words.
        reason: String,
    },
}

/// A reviewer that raised or upheld a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raiser {
    /// As in [`ReviewerRun::name`](crate::ReviewerRun::name).
    pub name: String,
    /// What it was asked to look for.
    pub role: ReviewerRole,
}

/// An entry in the findings ledger. Its own words are those of the reviewer who rated it highest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// `F1`, `F2` and so on, unique within a workflow.
    pub id: String,
    /// The highest severity that any reviewer gave it.
    pub severity: Severity,
    /// Where it is.
    pub place: Place,
    /// What fails.
    pub problem: String,
    /// As in [`Statement::evidence`].
    pub evidence: Option<Basis>,
    /// The scripts that reviewers have given for it.
    #[serde(default)]
    pub scripts: Vec<Reproduction>,
    /// What was added since, oldest first.
    pub comments: Vec<Comment>,
    /// Each reviewer once.
    pub raised_by: Vec<Raiser>,
    /// The kind of review that raised it.
    pub kind: ReviewKind,
    /// The number of the TODO under review, from 1; none for a plan.
    pub todo: Option<usize>,
    /// The round that raised it, from 1.
    pub round: u32,
    /// What became of it.
    pub fate: Fate,
    /// The agent's latest answer to it.
    pub answer: Option<String>,
}

impl Finding {
    /// The id for the next entry of `ledger`.
    pub fn next_id(ledger: &[Self]) -> String {
        let numbers = ledger.iter().filter_map(|it| it.id.strip_prefix('F')?.parse::<u64>().ok());
        format!("F{}", numbers.max().unwrap_or(0) + 1)
    }

    /// Its own place, problem and evidence.
    pub fn statement(&self) -> Statement {
        Statement {
            place: self.place.clone(),
            problem: self.problem.clone(),
            evidence: self.evidence,
        }
    }

    /// What else reviewers have said of the fault.
    pub fn alike(&self) -> impl Iterator<Item = &Statement> {
        self.comments.iter().filter_map(|comment| match comment {
            Comment::Alike(statement) => Some(statement),
            Comment::Required | Comment::Accepted { .. } => None,
        })
    }

    /// Whether wf has raised it. Reviewers can then let it stand, but not call it untrue.
    pub fn is_measured(&self) -> bool {
        self.evidence == Some(Basis::Measured)
    }

    /// Whether more than one reviewer's word stands behind it, so that it may be learned from.
    pub fn is_established(&self) -> bool {
        match self.fate {
            Fate::Fixed => true,
            Fate::Withdrawn => false,
            _ => self.is_measured() || self.reproduced() == Some(true),
        }
    }

    /// Whether it blocks, and is not settled.
    pub fn is_open(&self) -> bool {
        self.fate == Fate::Open
    }

    /// Whether it is open and the person wants it fixed. That holds again if it is ever reopened.
    pub fn is_required(&self) -> bool {
        self.fate == Fate::Open && self.comments.contains(&Comment::Required)
    }

    /// Whether this is a remark on the plan that whoever does TODO `number` of `total` should have.
    /// One that names no TODO concerns each.
    pub fn is_plan_remark_for(&self, number: usize, total: usize) -> bool {
        let places = self.alike().map(|statement| &statement.place).chain([&self.place]);
        let mut named: Vec<_> = places.flat_map(|place| &place.todos).collect();
        named.retain(|named| (1..=total).contains(*named));
        self.kind == ReviewKind::Plan
            && matches!(self.fate, Fate::Noted | Fate::Accepted | Fate::Waived)
            && (named.is_empty() || named.contains(&&number))
    }
}
