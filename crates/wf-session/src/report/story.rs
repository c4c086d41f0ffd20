//! A workflow's story.

use jiff::tz::TimeZone;
use serde_json::{Value, json};
use wf_base::text::{self, paragraphs};
use wf_state::{CheckOutcome, Clearance, Life, Pass, ReviewerRun, Stage, Verdict, Workflow};

use super::{status, usage};
use crate::words;

/// The story for programs.
pub fn json(workflow: &Workflow) -> Value {
    let todos = workflow.todos.iter().map(|todo| {
        let pass = todo
            .pass
            .as_ref()
            .map(|pass| json!({"tree": pass.tree, "by": pass.by, "failing": failing(pass)}));
        let proof = todo.proof.as_ref().map(status::proof_json);
        json!({"title": todo.title, "status": todo.status, "locked": todo.locked,
               "commit": todo.commit, "pass": pass, "proof": proof, "files": todo.files,
               "rewritten": todo.is_rewritten})
    });
    let entries = workflow.log.iter().map(|entry| {
        json!({"at": entry.at, "stage": entry.stage, "text": words::for_log(&entry.notice, workflow)})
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
        "summary": workflow.closing.summary,
        "usage": usage::json(workflow),
        "notes": Vec::from_iter(workflow.notes.iter().map(status::note_json)),
        "planClearedBy": workflow.plan.as_ref().map(|plan| &plan.cleared),
        "todos": todos.collect::<Vec<_>>(),
        "amendments": workflow.own_words(),
        "rounds": workflow.rounds,
        "findings": Vec::from_iter(workflow.findings.iter().map(wf_verify::finding_json)),
        "entries": entries.collect::<Vec<_>>(),
    })
}

/// The story for people.
pub fn text(workflow: &Workflow) -> String {
    let zone = TimeZone::system();
    let entries = workflow.log.iter().map(|entry| {
        let time = zone.to_datetime(entry.at).strftime("%H:%M:%S").to_string();
        let text = words::for_log(&entry.notice, workflow);
        format!("{time}  {}", text.replace('\n', &format!("\n{:10}", "")))
    });
    paragraphs([
        format!("{} ({})", workflow.title(), workflow.id),
        entries.collect::<Vec<_>>().join("\n"),
        status::todo_lines(workflow).join("\n"),
        clearances(workflow),
        wf_verify::render_findings(&workflow.findings),
        words::reviewers_notes(workflow),
        reviewers(workflow),
        usage::table(workflow),
        totals(workflow),
    ])
}

/// Who cleared the plan and each TODO's tree. A commit has only a digest.
fn clearances(workflow: &Workflow) -> String {
    let words = |by: &Clearance| match by {
        Clearance::Reviewers(names) => format!("passed by {}", text::one_line(&names.join(", "))),
        Clearance::Waiver(reason) => format!("review waived by you ({reason})"),
        Clearance::Quick => "not reviewed".to_owned(),
        Clearance::Checks => "only the checks, as no file changed".to_owned(),
        Clearance::Replay => "git's own replay, which needs no new review".to_owned(),
    };
    let plan = workflow.plan.as_ref().and_then(|plan| plan.cleared.as_ref());
    let plan = plan.filter(|by| **by != Clearance::Quick);
    let mut lines = Vec::from_iter(plan.map(|by| format!("Plan: {}", words(by))));
    for (number, todo) in (1..).zip(&workflow.todos) {
        let Some(pass) = &todo.pass else { continue };
        let mut line =
            format!("#{number}, tree {}: {}", text::short_id(&pass.tree), words(&pass.by));
        for command in failing(pass) {
            line += &format!("; you let `{}` fail", text::one_line(command));
        }
        lines.push(line);
    }
    lines.join("\n")
}

fn failing(pass: &Pass) -> Vec<&str> {
    let failed = pass.checks.iter().filter(|it| it.outcome != CheckOutcome::Passed);
    failed.map(|it| it.command.as_str()).collect()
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
            sum(|run| run.usage.input_tokens),
            sum(|run| run.usage.output_tokens),
            duration(sum(|run| run.millis) / 1000),
            own.iter().map(|run| run.usage.cost).sum::<f64>()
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
