//! A workflow's story, and the pull request description made from it.

use jiff::tz::TimeZone;
use serde_json::{Value, json};
use wf_base::text::{self, paragraphs};
use wf_state::{Clearance, Life, ReviewerRun, Stage, Verdict, Workflow};

use super::{status, usage};

/// The story for programs.
pub fn json(workflow: &Workflow) -> Value {
    let todos = workflow.todos.iter().map(|todo| {
        json!({"title": todo.title, "status": todo.status, "locked": todo.locked,
               "commit": todo.commit, "pass": todo.pass, "proof": todo.proof, "files": todo.files})
    });
    json!({
        "id": workflow.id,
        "description": workflow.start.description,
        "stage": workflow.stage,
        "cancelled": workflow.life == Life::Cancelled,
        "branch": workflow.branch(),
        "startedAt": workflow.started_at,
        "seconds": seconds(workflow),
        "cost": workflow.cost(),
        "usage": usage::json(workflow),
        "notes": workflow.notes,
        "todos": todos.collect::<Vec<_>>(),
        "amendments": workflow.amendments,
        "rounds": workflow.rounds,
        "findings": workflow.findings,
        "entries": workflow.log,
    })
}

/// The story for people.
pub fn text(workflow: &Workflow) -> String {
    let zone = TimeZone::system();
    let entries = workflow.log.iter().map(|entry| {
        let time = zone.to_datetime(entry.at).strftime("%H:%M:%S").to_string();
        format!("{time}  {:<10} {}", entry.stage, entry.text.replace('\n', &format!("\n{:21}", "")))
    });
    paragraphs([
        format!("{} ({})", workflow.title(), workflow.id),
        entries.collect::<Vec<_>>().join("\n"),
        status::todo_lines(workflow).join("\n"),
        wf_verify::render_findings(&workflow.findings),
        status::notes(workflow),
        reviewers(workflow),
        usage::table(workflow),
        totals(workflow),
    ])
}

/// A pull request description.
pub fn markdown(workflow: &Workflow) -> String {
    let mut task = workflow.start.description.clone();
    if task == workflow.title() {
        task.clear();
    }
    let todos = workflow.todos.iter().filter(|todo| !todo.locked).map(|todo| {
        let mark = if todo.is_done() { "x" } else { " " };
        format!("- [{mark}] {}{}", text::one_line(&todo.title), status::todo_remarks(todo))
    });
    let amendments = workflow.amendments.iter().map(|said| format!("- {}", text::one_line(said)));
    let verification = [plan_review(workflow), preflight(workflow), totals(workflow)];
    let blocking = workflow.findings.iter().filter(|finding| finding.severity.blocks(finding.kind));
    paragraphs([
        format!("# {}", workflow.title()),
        task,
        section("Changes", todos),
        status::notes(workflow),
        section("Amendments", amendments),
        section("Verification", verification.map(|line| format!("- {line}"))),
        section("Findings of the reviewing models", [wf_verify::render_findings(blocking)]),
    ])
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body = Vec::from_iter(lines).join("\n");
    if body.is_empty() { body } else { format!("## {title}\n\n{body}") }
}

fn plan_review(workflow: &Workflow) -> String {
    let plan = workflow.plan.as_ref();
    let review = match plan.and_then(|plan| plan.cleared.as_ref()) {
        Some(Clearance::Reviewers(_)) => "The plan passed review.",
        Some(Clearance::Waiver(_)) => "The plan's review was waived.",
        Some(Clearance::Quick) => "No model reviewed the plan (a quick workflow).",
        None => "The plan has not passed review.",
    };
    match plan.and_then(|plan| plan.file.as_ref()) {
        Some(file) => format!("{review} It is in `{file}`."),
        None => review.to_owned(),
    }
}

fn preflight(workflow: &Workflow) -> String {
    if workflow.pinned.preflight.is_empty() {
        return "Preflight: none.".to_owned();
    }
    let commands = workflow.pinned.preflight.iter().map(|check| {
        let is_excused = workflow.excused.contains(&check.command);
        format!("`{}`{}", check.command, if is_excused { " (failing, excused)" } else { "" })
    });
    format!("Preflight: {}.", text::list(commands, usize::MAX))
}

fn reviewers(workflow: &Workflow) -> String {
    let runs: Vec<_> = workflow.rounds.iter().flat_map(|round| &round.reviewers).collect();
    let names: std::collections::BTreeSet<_> = runs.iter().map(|run| &run.name).collect();
    let lines = names.into_iter().map(|name| {
        let own: Vec<_> = runs.iter().filter(|run| run.name == *name).collect();
        let sum = |of: fn(&ReviewerRun) -> u64| own.iter().map(|run| of(run)).sum::<u64>();
        format!(
            "{name}: {}, {} tokens in, {} out, {}, ${:.2}",
            text::count(own.len(), "round"),
            sum(|run| run.input_tokens),
            sum(|run| run.output_tokens),
            duration(sum(|run| run.millis) / 1000),
            own.iter().map(|run| run.cost).sum::<f64>()
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn totals(workflow: &Workflow) -> String {
    let rounds = || workflow.rounds.iter().filter(|round| round.failed_commands.is_empty());
    let failed = rounds().filter(|round| round.verdict == Verdict::Fail).count();
    let state = match (workflow.life, workflow.stage) {
        (Life::Cancelled, _) => "Cancelled",
        (_, Stage::Done) => "Done",
        _ => "Unfinished",
    };
    format!(
        "{state} after {} and {} ({failed} failed).",
        duration(seconds(workflow)),
        text::count(rounds().count(), "round"),
    )
}

fn seconds(workflow: &Workflow) -> u64 {
    let end = workflow.log.last().map_or(workflow.started_at, |entry| entry.at);
    end.duration_since(workflow.started_at).as_secs().max(0) as u64
}

fn duration(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds} s"),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}
