//! What the agent and the person read about a round.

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
        Fate::Open | Fate::Noted => "",
        Fate::Fixed => " (fixed)",
        Fate::Withdrawn => " (withdrawn)",
        Fate::Waived => " (waived by the person)",
    };
    let (id, label) = (&finding.id, finding.severity.label());
    let mut item = format!("- {id} {label}{fate}: {}", indented(unlabelled(&finding.text), 2));
    for text in &finding.alike {
        item += &format!("\n  - Also: {}", indented(unlabelled(text), 4));
    }
    if let Some(answer) = &finding.answer {
        item += &format!("\n  - The agent's answer: {}", indented(answer, 4));
    }
    item
}

fn unlabelled(text: &str) -> &str {
    let label = pattern!(
        r"^(\*\*[🔴🟡🔵]? ?(CRITICAL|WARNING|INFO)(:\*\*|\*\*:)|[🔴🟡🔵]? ?(\*\*(CRITICAL|WARNING|INFO)(:\*\*|\*\*:)|(CRITICAL|WARNING|INFO)(:| [—–-]))|[🔴🟡🔵]) +"
    );
    label.find(text).map_or(text, |label| &text[label.end()..])
}

fn indented(text: &str, width: usize) -> String {
    let text = printable(text);
    let mut lines = text.trim().lines().map(str::trim_end);
    let first = lines.next().unwrap_or("").to_owned();
    lines.fold(first, |all, line| match line {
        "" => all + "\n",
        _ => format!("{all}\n{:width$}{line}", ""),
    })
}

/// `replies` says where the full replies are.
pub(crate) fn summary(
    request: &Request<'_>,
    round: &Round,
    reviewers: &[ReviewerRun],
    replies: &str,
) -> String {
    let (subject, action) = match (request.kind, request.todo) {
        (ReviewKind::Plan, _) => ("The plan".to_owned(), "Mend the plan, and hand it in again"),
        (ReviewKind::Impl, todo) => (
            todo.map_or("The change".to_owned(), |number| format!("TODO #{number}")),
            "Fix each one, and hand the work in again",
        ),
    };
    let (outcome, verdict) = match round.verdict {
        Verdict::Pass => ("passed review", "PASS"),
        Verdict::Fail => ("failed review", "FAIL"),
        Verdict::Unavailable => {
            ("could not be reviewed, which is neither a pass nor a fail", "UNAVAILABLE")
        }
    };
    let panel = count(reviewers.len(), "reviewer");
    let mut parts = vec![format!("{subject} {outcome} (round {}, {panel}).", request.round)];
    let mut list = |title: &str, wanted: &dyn Fn(&Finding) -> bool| {
        let mut findings: Vec<_> = round.findings.iter().filter(|it| wanted(it)).collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        if !findings.is_empty() {
            parts.push(format!("{title}\n{}", render_findings(findings)));
        }
    };
    let noted = |it: &Finding| it.fate == Fate::Noted && round.raised.contains(&it.id);
    list("Open findings:", &|it| request.must_settle(it));
    list("Noted, and not blocking:", &|it| noted(it) && !it.severity.blocks(it.kind));
    list("Not blocking, since this code was reviewed before and has not changed:", &|it| {
        noted(it) && it.severity.blocks(it.kind)
    });
    for (title, fate) in [("Fixed", Fate::Fixed), ("Withdrawn", Fate::Withdrawn)] {
        let settled: Vec<_> = (request.findings.iter().zip(&round.findings))
            .filter(|(before, after)| before.fate == Fate::Open && after.fate == fate)
            .map(|(_, after)| after.id.as_str())
            .collect();
        parts.extend((!settled.is_empty()).then(|| format!("{title}: {}.", settled.join(", "))));
    }
    let absent: Vec<_> = (reviewers.iter())
        .filter_map(|run| Some(format!("- {}: {}", one_line(&run.name), run.problem.as_ref()?)))
        .collect();
    parts.extend(
        (!absent.is_empty()).then(|| format!("No usable answer from:\n{}", absent.join("\n"))),
    );
    let example = round.findings.iter().find(|finding| request.must_settle(finding));
    if let Some(Finding { id, .. }) = example.filter(|_| round.verdict == Verdict::Fail) {
        parts.push(format!(
            "{action}. To answer or dispute a finding, begin a line of what you hand in with its \
             id: `{id}: not a fault, because …`. Only a reviewer can withdraw a finding."
        ));
    }
    parts.push(replies.to_owned());
    parts.push(format!("VERDICT: {verdict}"));
    parts.join("\n\n")
}
