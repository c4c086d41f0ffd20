//! What the agent and the person read about a round.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use wf_base::text::{count, one_line, paragraphs};
use wf_state::{Fate, Finding, Note, ReviewKind, ReviewerRun, Verdict};

use crate::Request;
use crate::ledger::Round;
use crate::wording::{comment_list, cost_unknown, indented, render, scripts_text};

/// A decided round, to be put into words.
pub(crate) struct Summary<'a> {
    pub request: &'a Request<'a>,
    pub round: &'a Round,
    pub reviewers: &'a [ReviewerRun],
}

impl Summary<'_> {
    /// `replies_note` says where the full replies are.
    pub fn for_person(&self, notes: &[Note], replies_note: &str) -> String {
        let mut parts = vec![self.opening()];
        parts.extend(self.finding_lists(|_| true));
        parts.extend(self.settled_lists());
        let notes = notes.iter().map(|note| format!("- {}", indented(&note.text, 2)));
        parts.push(titled("Reviewers want you to know:", notes));
        let problems = self.reviewers.iter().filter_map(|run| {
            Some(format!("- {}: {}", one_line(&run.name), run.problem.as_ref()?))
        });
        parts.push(titled("No usable answer from:", problems));
        parts.push(cost_unknown(self.reviewers));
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
                let new_words = comment_list(&after.comments[before.comments.len()..]);
                let has_new_script = after.scripts.len() > before.scripts.len();
                let scripts = if has_new_script { scripts_text(after) } else { String::new() };
                still_open.push(format!("- {}{new_words}{scripts}", after.id));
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
        // The agent was told what to do when the findings that are still open were raised.
        let is_new = |it: &&Finding| request.must_settle(it) && !told.contains(&it.id);
        if let Some(example) = round.findings.iter().find(is_new) {
            let action = match request.kind {
                ReviewKind::Plan => "Fix the plan, and hand it in again",
                ReviewKind::Impl => "Fix each open one, and hand the work in again",
            };
            let is_shown = |it: &Finding| request.must_settle(it) && it.reproduced() == Some(true);
            let scripts = if round.findings.iter().any(is_shown) {
                " Keep what each script checks as a test in the project; wf runs the scripts again first."
            } else {
                ""
            };
            parts.push(format!(
                "{action}.{scripts} To answer or dispute a finding, begin a line of what you hand in with \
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
        let findings = self.round.findings.iter().filter(|finding| wanted(finding));
        let (open, others): (Vec<_>, Vec<_>) =
            findings.partition(|it| self.request.must_settle(it));
        let remarks = others
            .into_iter()
            .filter(|it| matches!(it.fate, Fate::Noted | Fate::Accepted))
            .filter(|it| self.round.raised.contains(&it.id))
            .collect();
        let mut lists = Vec::new();
        for (title, mut findings) in
            [("Open findings:", open), ("Noted, and not blocking:", remarks)]
        {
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
                Fate::Open | Fate::Waived | Fate::Noted => continue,
                Fate::Fixed => "Fixed",
                Fate::Withdrawn => "Withdrawn",
                Fate::Accepted => "True, and accepted",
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
