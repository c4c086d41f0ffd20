//! Where a workflow stands.

use serde_json::{Value, json};
use wf_base::text;
use wf_state::{Clearance, Hold, Life, ProofResult, Stage, Todo, TodoStatus, Usage, Workflow};

use super::{usage, widget};

/// What is said in place of a status.
pub const NO_WORKFLOW: &str =
    "No workflow is active. Start one with /workflow TASK in Pi, or `wf start TASK`.";

/// The status for programs. They rely on these keys: add to them, never change them.
pub fn json(workflow: Option<&Workflow>) -> Value {
    let workflow = workflow.filter(|workflow| workflow.life != Life::Cancelled);
    let todos = workflow.iter().flat_map(|workflow| &workflow.todos).map(|todo| {
        json!({"title": todo.title, "status": todo.status, "locked": todo.locked, "commit": todo.commit})
    });
    json!({
        "active": workflow.is_some_and(Workflow::is_active),
        "id": workflow.map(|workflow| &workflow.id),
        "stage": workflow.map(|workflow| workflow.stage),
        "description": workflow.map(|workflow| &workflow.start.description),
        "todos": todos.collect::<Vec<_>>(),
        "branch": workflow.and_then(Workflow::branch),
        "hold": workflow.and_then(|workflow| workflow.hold.as_ref()).map(hold_json),
        "paused": workflow.is_some_and(|workflow| workflow.life == Life::Paused),
        "quick": workflow.is_some_and(|workflow| workflow.start.quick),
        "round": workflow.map(Workflow::round),
        "cost": workflow.map(Workflow::cost),
        "usage": workflow.map(usage::json),
        "notes": workflow.iter().flat_map(|workflow| &workflow.notes).collect::<Vec<_>>(),
        "proof": workflow.and_then(|workflow| workflow.proof.as_ref()),
        "findings": workflow.iter().flat_map(|w| w.open_findings()).collect::<Vec<_>>(),
    })
}

/// The same keys for state that cannot be read, of which only the question is known.
pub fn damaged_json(hold: &Hold) -> Value {
    let mut json = json(None);
    json["active"] = true.into();
    json["hold"] = hold_json(hold);
    json
}

fn hold_json(hold: &Hold) -> Value {
    json!({"reason": hold.reason, "question": hold.question, "choices": hold.choices})
}

/// The status for people, without the way on.
pub fn text(workflow: &Workflow) -> String {
    let mut lines = vec![
        format!("{} ({})", workflow.title(), workflow.id),
        widget::track(workflow.stage),
        widget::facts(workflow, Usage::default()).join(" · "),
    ];
    lines.extend(todo_lines(workflow));
    lines.push(wf_verify::render_findings(workflow.open_findings()));
    lines.push(notes(workflow));
    lines.push(usage::table(workflow));
    if workflow.is_over() {
        lines.extend(workflow.whereabouts());
    } else if workflow.tracking.is_some() {
        lines.push(workflow.destination());
    }
    if workflow.life == Life::Paused {
        lines.push("Paused.".to_owned());
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

pub(super) fn notes(workflow: &Workflow) -> String {
    let notes = workflow.notes.iter().map(|note| format!("\n- {}", text::one_line(&note.text)));
    let notes: String = notes.collect();
    if notes.is_empty() { notes } else { format!("Reviewers want you to know:{notes}") }
}

pub(super) fn todo_lines(workflow: &Workflow) -> Vec<String> {
    (1..).zip(&workflow.todos).map(|(number, todo)| todo_line(number, todo)).collect()
}

fn todo_line(number: usize, todo: &Todo) -> String {
    let mark = match todo.status {
        TodoStatus::Done => "✓",
        TodoStatus::Active => "▸",
        TodoStatus::Pending => "·",
    };
    format!("{mark} #{number} {}{}", text::one_line(&todo.title), todo_remarks(todo))
}

fn todo_remarks(todo: &Todo) -> String {
    let mut remarks = Vec::from_iter(todo.commit.as_deref().map(text::short_id));
    if todo.pass.as_ref().is_some_and(|pass| matches!(pass.by, Clearance::Waiver(_))) {
        remarks.push("review waived");
    }
    match todo.proof.as_ref().map(|proof| proof.result) {
        Some(ProofResult::Proved) => remarks.push("its tests fail without it"),
        Some(ProofResult::PassesWithout) => remarks.push("its tests pass without it"),
        _ => {}
    }
    if todo.locked {
        remarks.push("by wf");
    }
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) }
}

pub(crate) fn stage_in_words(workflow: &Workflow) -> &'static str {
    match workflow.stage {
        _ if workflow.life == Life::Paused => "paused",
        Stage::Plan => "planning",
        Stage::VerifyPlan => "reviewing the plan",
        Stage::Implement => "implementing",
        Stage::VerifyImpl => "testing and reviewing",
        Stage::Compound => "committing",
        Stage::Done => "done",
    }
}

/// What the person has said, numbered as it can be taken back.
pub fn said(workflow: &Workflow) -> String {
    if workflow.amendments.is_empty() {
        return "wf keeps nothing that you have said since the task.".to_owned();
    }
    let lines = (1..)
        .zip(&workflow.amendments)
        .map(|(number, said)| format!("{number}. {}", text::shorten(&text::one_line(said), 200)));
    Vec::from_iter(lines).join("\n")
}

/// The question that a workflow waits on, or else its way on.
pub fn next(workflow: &Workflow) -> String {
    match workflow.open_hold() {
        Some(hold) => question(hold),
        None => workflow.way_on(),
    }
}

/// [`next`], after the TODO that is being implemented. Empty once the workflow is over.
pub fn todo_and_next(workflow: &Workflow) -> String {
    match workflow.current() {
        _ if workflow.is_over() => String::new(),
        Some((number, todo)) if workflow.stage == Stage::Implement => {
            format!("{}\n{}", todo_line(number, todo), next(workflow))
        }
        _ => next(workflow),
    }
}

/// A question, with the command for each answer.
pub fn question(hold: &Hold) -> String {
    let mut text = format!("Waiting for you: {}", hold.question);
    for &choice in &hold.choices {
        text += &format!("\n  wf decide {choice:<9} {}", hold.meaning(choice));
    }
    text
}
