//! What a workflow records about preflight and review. `wf-verify` produces these.

use serde::{Deserialize, Serialize};

/// What is being reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ReviewKind {
    /// A plan.
    Plan,
    /// The work for one TODO.
    Impl,
}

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

    /// The label that reviewers write and people read.
    pub fn label(self) -> &'static str {
        match self {
            Self::Info => "🔵 INFO",
            Self::Warning => "🟡 WARNING",
            Self::Critical => "🔴 CRITICAL",
        }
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
    /// Reviewers found it mended.
    Fixed,
    /// Reviewers accepted that it was mistaken.
    Withdrawn,
    /// The person went on in spite of it.
    Waived,
}

/// An entry in the findings ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// `F1`, `F2` and so on, unique within a workflow.
    pub id: String,
    /// The highest severity that any reviewer gave it.
    pub severity: Severity,
    /// The reviewer's words, whole.
    pub text: String,
    /// Other reviewers' words for what seems the same fault, whole.
    pub alike: Vec<String>,
    /// The reviewers that raised it.
    pub reviewers: Vec<String>,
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
    /// Begins the last of [`alike`](Self::alike) when reviewers have ruled that the finding is true
    /// but that the work may stay as it is.
    pub const ACCEPTED: &str = "Accepted as it is: ";

    pub(crate) const REQUIRED: &str = "The task's owner requires a fix for this.";

    /// Whether it is open because the person wants it fixed, whatever reviewers make of it.
    pub fn is_required(&self) -> bool {
        self.fate == Fate::Open && self.alike.iter().any(|it| it == Self::REQUIRED)
    }

    /// Whether it is true, and reviewers have let the work stay as it is.
    pub fn is_accepted(&self) -> bool {
        self.fate == Fate::Noted
            && self.alike.last().is_some_and(|it| it.starts_with(Self::ACCEPTED))
    }

    /// The numbers in the "TODO #n" that it mentions.
    fn named_todos(&self) -> Vec<usize> {
        let mut numbers = Vec::new();
        for text in self.alike.iter().chain([&self.text]) {
            for after in text.split("TODO").skip(1) {
                let mut words = after.trim_start_matches('s').split([' ', '#', ',', '/']);
                while let Some(word) = words.find(|word| !word.is_empty() && *word != "and") {
                    let digits: String = word.chars().take_while(char::is_ascii_digit).collect();
                    numbers.extend(digits.parse::<usize>());
                    if digits.len() < word.len() {
                        break;
                    }
                }
            }
        }
        numbers
    }

    /// Whether this is a remark on the plan that whoever does TODO `number` of `total` should have.
    /// One that names no TODO concerns each.
    pub fn is_plan_remark_for(&self, number: usize, total: usize) -> bool {
        let mut named = self.named_todos();
        named.retain(|named| (1..=total).contains(named));
        self.kind == ReviewKind::Plan
            && matches!(self.fate, Fate::Noted | Fate::Waived)
            && (named.is_empty() || named.contains(&number))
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
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// In dollars, as Pi reports it.
    pub cost: f64,
    /// Wall time.
    pub millis: u64,
}

/// The result of one round of review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The panel's decision.
    pub verdict: Verdict,
    /// The workflow's whole ledger after this round.
    pub findings: Vec<Finding>,
    /// Each reviewer's part.
    pub reviewers: Vec<ReviewerRun>,
    /// What the agent is told.
    pub summary: String,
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
}

impl CheckResult {
    /// What is said in place of a review when these commands have failed.
    pub fn describe_failures(failed: &[Self]) -> String {
        let reports = failed.iter().map(|result| result.describe(usize::MAX));
        let reports = wf_base::text::paragraphs(reports);
        format!("The checks failed, so no reviewer was asked.\n\n{reports}\n\nVERDICT: FAIL")
    }

    /// How it failed, with the start of its output, which has the first cause, and the totals.
    pub(crate) fn describe_both_ends(&self) -> String {
        const AT_EACH_END: usize = 8;
        let mut lines: Vec<_> = self.output.lines().filter(|it| !it.trim().is_empty()).collect();
        if lines.len() > 2 * AT_EACH_END {
            lines.splice(AT_EACH_END..lines.len() - AT_EACH_END, ["…"]);
        }
        Self { output: lines.join("\n"), ..self.clone() }.describe(usize::MAX)
    }

    /// How it failed, with the last lines of its output.
    pub fn describe(&self, last_lines: usize) -> String {
        let how = match self.outcome {
            CheckOutcome::TimedOut => "ran out of time (the setting is preflight.timeout)",
            _ => "failed",
        };
        let lines: Vec<_> = self.output.lines().collect();
        let shown = &lines[lines.len().saturating_sub(last_lines)..];
        let output: String = shown.iter().map(|line| format!("\n    {line}")).collect();
        format!("`{}` {how}:\n{output}", self.ran)
    }
}
