//! Findings in words, for people and models, and in the JSON that the commands print.

use serde_json::{Value, json};
use wf_base::text::printable;
use wf_state::{
    Basis, Comment, Fate, Finding, Reproduction, ScriptOutcome, ScriptRun, Severity, Statement,
};

use crate::prompt::fenced;

/// The label that reviewers write and people read.
pub fn severity_label(severity: Severity) -> &'static str {
    match severity {
        Severity::Info => "🔵 INFO",
        Severity::Warning => "🟡 WARNING",
        Severity::Critical => "🔴 CRITICAL",
    }
}

/// A finding's place, problem and evidence as one text.
pub fn finding_text(finding: &Finding) -> String {
    let has = |outcome| finding.scripts.iter().any(|it| it.last_run.outcome == outcome);
    let is_stale =
        |it: &Reproduction| it.showed_fault && it.last_run.outcome == ScriptOutcome::CannotRun;
    let shown = match finding.reproduced() {
        None => "",
        Some(true) if finding.scripts.iter().any(is_stale) => {
            " (Reproduced by wf, with a script that no longer runs.)"
        }
        Some(true) => " (Reproduced by wf.)",
        Some(false) if has(ScriptOutcome::Passes) => " (Not reproduced: its script passes.)",
        Some(false) => " (Not reproduced: its script cannot run.)",
    };
    statement_text(&finding.statement()) + shown
}

/// The scripts that have shown an open finding's fault, each on new lines with its latest run.
pub fn scripts_text(finding: &Finding) -> String {
    let shown = finding.scripts.iter().filter(|it| it.showed_fault && finding.is_open());
    shown
        .map(|it| format!("\nIts script:\n{}\n{}", fenced(&it.script), run_text(&it.last_run)))
        .collect()
}

/// What a script did when wf last ran it.
pub fn run_text(ScriptRun { outcome, output }: &ScriptRun) -> String {
    match outcome {
        ScriptOutcome::Passes => "It passes now.".to_owned(),
        ScriptOutcome::Fails => format!("It fails:\n{}", fenced(output)),
        ScriptOutcome::TimesOut => format!("It does not end now:\n{}", fenced(output)),
        ScriptOutcome::CannotRun => format!("It cannot run now:\n{}", fenced(output)),
    }
}

pub(crate) fn statement_text(Statement { place, problem, evidence }: &Statement) -> String {
    let evidence = match evidence {
        Some(Basis::Ran) => " (Seen by running it.)",
        Some(Basis::Reasoned) => " (Reasoned, not run.)",
        Some(Basis::Measured) => " (Seen by wf, which ran them.)",
        None => "",
    };
    match &place.given {
        Some(place) => format!("{place} - {problem}{evidence}"),
        None => format!("{problem}{evidence}"),
    }
}

/// One of a finding's comments.
pub fn comment_text(comment: &Comment) -> String {
    match comment {
        Comment::Alike(statement) => statement_text(statement),
        Comment::Required => "The task's owner requires a fix for this.".to_owned(),
        Comment::Accepted { reason } => format!("Accepted as it is: {reason}"),
    }
}

/// A finding as `--json` shows it.
pub fn finding_json(finding: &Finding) -> Value {
    json!({
        "id": finding.id,
        "severity": finding.severity,
        "text": finding_text(finding),
        "alike": Vec::from_iter(finding.comments.iter().map(comment_text)),
        "reviewers": Vec::from_iter(finding.raised_by.iter().map(|raiser| &raiser.name)),
        "kind": finding.kind,
        "todo": finding.todo,
        "round": finding.round,
        "fate": if finding.fate == Fate::Accepted { Fate::Noted } else { finding.fate },
        "answer": finding.answer,
        "reproduced": finding.reproduced(),
        "scripts": Vec::from_iter(finding.scripts.iter().map(|it| &it.script)),
    })
}

/// `findings` as a Markdown list: each one's id, severity and whole text, with the words of other
/// reviewers and the agent's answer under it. Empty if there are none.
pub fn render_findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    findings.into_iter().map(render).collect::<Vec<_>>().join("\n")
}

pub(crate) fn render(finding: &Finding) -> String {
    let fate = match finding.fate {
        Fate::Noted if finding.severity.blocks(finding.kind) => " (not confirmed fixed)",
        Fate::Open | Fate::Noted => "",
        Fate::Accepted => " (true, and accepted)",
        Fate::Fixed => " (fixed)",
        Fate::Withdrawn => " (withdrawn)",
        Fate::Waived => " (waived)",
    };
    let text = indented(&(finding_text(finding) + &scripts_text(finding)), 2);
    let mut item = format!("- {} {}{fate}: {text}", finding.id, severity_label(finding.severity));
    item += &comment_list(&finding.comments);
    if let Some(answer) = &finding.answer {
        item += &format!("\n  - The agent's answer: {}", indented(answer, 4));
    }
    item
}

pub(crate) fn comment_list(comments: &[Comment]) -> String {
    let item = |comment| {
        let lead = if matches!(comment, &Comment::Accepted { .. }) { "" } else { "Also: " };
        format!("\n  - {lead}{}", indented(&comment_text(comment), 4))
    };
    comments.iter().map(item).collect()
}

/// `text` with every line but the first indented by `width`.
pub(crate) fn indented(text: &str, width: usize) -> String {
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

/// Says whose cost is missing from the dollars; empty if nobody's is.
pub fn cost_unknown<'a>(runs: impl IntoIterator<Item = &'a wf_state::ReviewerRun>) -> String {
    let runs: Vec<_> = runs.into_iter().filter(|run| run.cost_unknown).collect();
    if runs.is_empty() {
        return String::new();
    }
    let tokens: u64 = runs.iter().map(|run| run.usage.tokens()).sum();
    let names = std::collections::BTreeSet::from_iter(runs.iter().map(|run| &run.name));
    format!(
        "No cost is reported for {}. Those {tokens} tokens count towards `maxTokens`, and towards no limit in dollars.",
        wf_base::text::list(names, 5)
    )
}
