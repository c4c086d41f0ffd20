//! What the agent and the person read about a round.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use wf_base::text::{count, one_line, paragraphs, printable};
use wf_state::{Fate, Finding, ReviewKind, ReviewerRun, Verdict};

use crate::Request;
use crate::ledger::Round;

/// `findings` as a Markdown list: each one's id, severity and whole text, with the words of other
/// reviewers and the agent's answer under it. Empty if there are none.
pub fn render_findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    findings.into_iter().map(render).collect::<Vec<_>>().join("\n")
}

fn render(finding: &Finding) -> String {
    let fate = match finding.fate {
        Fate::Noted if finding.is_accepted() => " (true, and accepted)",
        Fate::Noted if finding.severity.blocks(finding.kind) => " (not confirmed fixed)",
        Fate::Open | Fate::Noted => "",
        Fate::Fixed => " (fixed)",
        Fate::Withdrawn => " (withdrawn)",
        Fate::Waived => " (waived)",
    };
    let text = indented(without_stored_label(&finding.text), 2);
    let mut item = format!("- {} {}{fate}: {text}", finding.id, finding.severity.label());
    item += &other_words(&finding.alike);
    if let Some(answer) = &finding.answer {
        item += &format!("\n  - The agent's answer: {}", indented(answer, 4));
    }
    item
}

fn other_words(alike: &[String]) -> String {
    let item = |text: &String| {
        let lead = if text.starts_with(Finding::ACCEPTED) { "" } else { "Also: " };
        format!("\n  - {lead}{}", indented(without_stored_label(text), 4))
    };
    alike.iter().map(item).collect()
}

/// A workflow that an older wf began has findings whose text still starts with their label.
fn without_stored_label(text: &str) -> &str {
    let label = pattern!(
        r"(?x) ^( \*\*[🔴🟡🔵]?\ ?(CRITICAL|WARNING|INFO)(:\*\*|\*\*:)
        | [🔴🟡🔵]?\ ?\*\*(CRITICAL|WARNING|INFO)(:\*\*|\*\*:)
        | [🔴🟡🔵]?\ ?(CRITICAL|WARNING|INFO)(:|\ [—–-])
        | [🔴🟡🔵] )\ +"
    );
    match label.find(text) {
        Some(label) => &text[label.end()..],
        None => text,
    }
}

/// `text` with every line but the first indented by `width`.
fn indented(text: &str, width: usize) -> String {
    let text = printable(text);
    let mut lines = text.trim().lines().map(str::trim_end);
    let mut result = lines.next().unwrap_or("").to_owned();
    for line in lines {
        result.push('\n');
        if !line.is_empty() {
            result += &" ".repeat(width);
            result += line;
        }
    }
    result
}

/// A decided round, to be put into words.
pub(crate) struct Summary<'a> {
    pub request: &'a Request<'a>,
    pub round: &'a Round,
    pub reviewers: &'a [ReviewerRun],
}

impl Summary<'_> {
    /// `replies_note` says where the full replies are.
    pub fn for_person(&self, notes: &[String], replies_note: &str) -> String {
        let mut parts = vec![self.opening()];
        parts.extend(self.finding_lists(|_| true));
        parts.extend(self.settled_lists());
        let notes = notes.iter().map(|note| format!("- {}", indented(note, 2)));
        parts.push(titled("Reviewers want you to know:", notes));
        let problems = self.reviewers.iter().filter_map(|run| {
            Some(format!("- {}: {}", one_line(&run.name), run.problem.as_ref()?))
        });
        parts.push(titled("No usable answer from:", problems));
        parts.push(replies_note.to_owned());
        parts.push(self.verdict_line());
        paragraphs(parts)
    }

    /// It has each finding's text only in the round that first opens or notes it.
    pub fn for_agent(&self) -> String {
        let Self { request, round, .. } = self;
        let mut parts = vec![self.opening()];
        let mut told = HashSet::new();
        let mut still_open = Vec::new();
        for (before, after) in request.findings.iter().zip(&round.findings) {
            if request.must_settle(before) && request.must_settle(after) {
                let new_words = other_words(after.alike.get(before.alike.len()..).unwrap_or(&[]));
                still_open.push(format!("- {}{new_words}", after.id));
                told.insert(&after.id);
            } else if before.round < request.round && !request.must_settle(after) {
                told.insert(&after.id);
            }
        }
        parts.push(titled("Still open:", still_open));
        // The remarks on a plan that has passed come with the TODOs that they concern.
        if request.kind == ReviewKind::Impl || round.verdict != Verdict::Pass {
            parts.extend(self.finding_lists(|finding| !told.contains(&finding.id)));
        }
        parts.extend(self.settled_lists());
        if let Some(example) = round.findings.iter().find(|finding| request.must_settle(finding)) {
            let action = match request.kind {
                ReviewKind::Plan => "Fix the plan, and hand it in again",
                ReviewKind::Impl => "Fix each open one, and hand the work in again",
            };
            parts.push(format!(
                "{action}. To answer or dispute a finding, begin a line of what you hand in with \
                 its id: `{}: not a fault, because …`. Only a reviewer can withdraw a finding.",
                example.id
            ));
        }
        parts.push(self.verdict_line());
        paragraphs(parts)
    }

    fn opening(&self) -> String {
        let subject = match (self.request.kind, self.request.todo) {
            (ReviewKind::Plan, _) => "The plan".to_owned(),
            (ReviewKind::Impl, None) => "The change".to_owned(),
            (ReviewKind::Impl, Some(number)) => format!("TODO #{number}"),
        };
        let outcome = match self.round.verdict {
            Verdict::Pass => "passed review",
            Verdict::Fail => "failed review",
            Verdict::Unavailable => "could not be reviewed, which is neither a pass nor a fail",
        };
        let panel = count(self.reviewers.len(), "reviewer");
        format!("{subject} {outcome} (round {}, {panel}).", self.request.round)
    }

    fn verdict_line(&self) -> String {
        let verdict = match self.round.verdict {
            Verdict::Pass => "PASS",
            Verdict::Fail => "FAIL",
            Verdict::Unavailable => "UNAVAILABLE",
        };
        format!("VERDICT: {verdict}")
    }

    /// The open findings and this round's other remarks that are `wanted`, most severe first.
    fn finding_lists(&self, wanted: impl Fn(&Finding) -> bool) -> Vec<String> {
        let mut open = Vec::new();
        let mut remarks = Vec::new();
        let mut late = Vec::new();
        for finding in self.round.findings.iter().filter(|finding| wanted(finding)) {
            if self.request.must_settle(finding) {
                open.push(finding);
            } else if finding.fate == Fate::Noted && self.round.raised.contains(&finding.id) {
                if finding.severity.blocks(finding.kind) {
                    late.push(finding);
                } else {
                    remarks.push(finding);
                }
            }
        }
        let mut lists = Vec::new();
        for (title, mut findings) in [
            ("Open findings:", open),
            ("Noted, and not blocking:", remarks),
            ("Not blocking, since this code was reviewed before and has not changed:", late),
        ] {
            findings.sort_by_key(|finding| Reverse(finding.severity));
            lists.push(titled(title, findings.into_iter().map(render)));
        }
        lists
    }

    /// The ids of the findings that were open before this round and are not now.
    fn settled_lists(&self) -> Vec<String> {
        let mut ids_by_fate: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (before, after) in self.request.findings.iter().zip(&self.round.findings) {
            let fate = match after.fate {
                _ if before.fate != Fate::Open => continue,
                Fate::Open | Fate::Waived => continue,
                Fate::Fixed => "Fixed",
                Fate::Withdrawn => "Withdrawn",
                Fate::Noted if after.is_accepted() => "True, and accepted",
                Fate::Noted => "No longer raised, but not confirmed fixed",
            };
            ids_by_fate.entry(fate).or_default().push(&after.id);
        }
        ids_by_fate.iter().map(|(fate, ids)| format!("{fate}: {}.", ids.join(", "))).collect()
    }
}

/// `items` under `title`, one a line; empty if there are none.
fn titled(title: &str, items: impl IntoIterator<Item = String>) -> String {
    let items = Vec::from_iter(items).join("\n");
    if items.is_empty() { items } else { format!("{title}\n{items}") }
}
