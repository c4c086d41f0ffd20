//! A workflow's story, and the pull request description made from it.

use jiff::tz::TimeZone;
use serde_json::{Value, json};
use wf_base::text::{self, paragraphs};
use wf_state::{Life, ReviewerRun, Stage, Verdict, Workflow};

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
        "summary": workflow.summary(),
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
        format!("{time}  {}", entry.text.replace('\n', &format!("\n{:10}", "")))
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
    format!("# {}\n\n{}", workflow.closing_title(), workflow.closing_text())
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
