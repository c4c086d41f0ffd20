//! What the agent and the person read about a round.

use std::cmp::Reverse;

use wf_base::text::{count, one_line, printable};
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
        Fate::Noted if finding.severity.blocks(finding.kind) => " (not confirmed fixed)",
        Fate::Open | Fate::Noted => "",
        Fate::Fixed => " (fixed)",
        Fate::Withdrawn => " (withdrawn)",
        Fate::Waived => " (waived by the person)",
    };
    let text = indented(without_stored_label(&finding.text), 2);
    let mut item = format!("- {} {}{fate}: {text}", finding.id, finding.severity.label());
    for text in &finding.alike {
        item += &format!("\n  - Also: {}", indented(without_stored_label(text), 4));
    }
    if let Some(answer) = &finding.answer {
        item += &format!("\n  - The agent's answer: {}", indented(answer, 4));
    }
    item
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

/// The report of a round. `replies_note` says where the full replies are.
pub(crate) fn summary(
    request: &Request<'_>,
    round: &Round,
    reviewers: &[ReviewerRun],
    replies_note: &str,
) -> String {
    let subject = match (request.kind, request.todo) {
        (ReviewKind::Plan, _) => "The plan".to_owned(),
        (ReviewKind::Impl, None) => "The change".to_owned(),
        (ReviewKind::Impl, Some(number)) => format!("TODO #{number}"),
    };
    let (outcome, verdict) = match round.verdict {
        Verdict::Pass => ("passed review", "PASS"),
        Verdict::Fail => ("failed review", "FAIL"),
        Verdict::Unavailable => {
            ("could not be reviewed, which is neither a pass nor a fail", "UNAVAILABLE")
        }
    };
    let panel = count(reviewers.len(), "reviewer");
    let mut paragraphs = vec![format!("{subject} {outcome} (round {}, {panel}).", request.round)];
    paragraphs.extend(finding_lists(request, round));
    paragraphs.extend(settled_lists(request, round));

    let mut problems = Vec::new();
    for run in reviewers {
        if let Some(problem) = &run.problem {
            problems.push(format!("- {}: {problem}", one_line(&run.name)));
        }
    }
    if !problems.is_empty() {
        paragraphs.push(format!("No usable answer from:\n{}", problems.join("\n")));
    }

    if round.verdict == Verdict::Fail
        && let Some(example) = round.findings.iter().find(|finding| request.must_settle(finding))
    {
        let action = match request.kind {
            ReviewKind::Plan => "Mend the plan, and hand it in again",
            ReviewKind::Impl => "Fix each one, and hand the work in again",
        };
        paragraphs.push(format!(
            "{action}. To answer or dispute a finding, begin a line of what you hand in with its \
             id: `{}: not a fault, because …`. Only a reviewer can withdraw a finding.",
            example.id
        ));
    }
    paragraphs.push(replies_note.to_owned());
    paragraphs.push(format!("VERDICT: {verdict}"));
    paragraphs.join("\n\n")
}

/// The open findings and this round's other remarks, whole and most severe first.
fn finding_lists(request: &Request<'_>, round: &Round) -> Vec<String> {
    let mut open = Vec::new();
    let mut remarks = Vec::new();
    let mut late = Vec::new();
    for finding in &round.findings {
        if request.must_settle(finding) {
            open.push(finding);
        } else if finding.fate == Fate::Noted && round.raised.contains(&finding.id) {
            if finding.severity.blocks(finding.kind) {
                late.push(finding);
            } else {
                remarks.push(finding);
            }
        }
    }
    let mut paragraphs = Vec::new();
    for (title, mut findings) in [
        ("Open findings:", open),
        ("Noted, and not blocking:", remarks),
        ("Not blocking, since this code was reviewed before and has not changed:", late),
    ] {
        if !findings.is_empty() {
            findings.sort_by_key(|finding| Reverse(finding.severity));
            paragraphs.push(format!("{title}\n{}", render_findings(findings)));
        }
    }
    paragraphs
}

/// The ids of the findings that were open before this round and are not now.
fn settled_lists(request: &Request<'_>, round: &Round) -> Vec<String> {
    let mut paragraphs = Vec::new();
    for (title, fate) in [
        ("Fixed", Fate::Fixed),
        ("Withdrawn", Fate::Withdrawn),
        ("No longer raised, but not confirmed fixed", Fate::Noted),
    ] {
        let mut ids = Vec::new();
        for (before, after) in request.findings.iter().zip(&round.findings) {
            if before.fate == Fate::Open && after.fate == fate {
                ids.push(after.id.as_str());
            }
        }
        if !ids.is_empty() {
            paragraphs.push(format!("{title}: {}.", ids.join(", ")));
        }
    }
    paragraphs
}
