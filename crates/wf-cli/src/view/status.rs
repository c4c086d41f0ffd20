//! `wf status`, and the same facts after every command that changes them.

use serde_json::{Value, json};
use wf_base::text;
use wf_state::{Clearance, Hold, Life, Todo, TodoStatus, Workflow};

use super::widget;
use crate::output::{Answer, Exit};

pub const NO_WORKFLOW: &str =
    "No workflow is active. Start one with /workflow TASK in Pi, or `wf start TASK`.";

/// Programs rely on these keys: add to them, never change them.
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
        "findings": workflow.iter().flat_map(|w| w.open_findings()).collect::<Vec<_>>(),
    })
}

fn hold_json(hold: &Hold) -> Value {
    json!({"reason": hold.reason, "question": hold.question, "choices": hold.choices})
}

/// Everything but the way on.
pub fn text(workflow: &Workflow) -> String {
    let mut lines =
        vec![format!("{} ({})", workflow.title(), workflow.id), widget::track(workflow.stage)];
    lines.push(widget::facts(workflow, 0.0).join(" · "));
    lines.extend((1..).zip(&workflow.todos).map(|(number, todo)| todo_line(number, todo)));
    lines.push(wf_verify::render_findings(workflow.open_findings()));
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

pub fn todo_line(number: usize, todo: &Todo) -> String {
    let mark = match todo.status {
        TodoStatus::Done => "✓",
        TodoStatus::Active => "▸",
        TodoStatus::Pending => "·",
    };
    format!("{mark} #{number} {}{}", text::one_line(&todo.title), todo_remarks(todo))
}

pub fn todo_remarks(todo: &Todo) -> String {
    let waived = todo.pass.as_ref().is_some_and(|pass| matches!(pass.by, Clearance::Waiver(_)));
    let commit = todo.commit.as_deref().map(text::short_id);
    let remarks = commit.into_iter().chain(waived.then_some("review waived"));
    match text::list(remarks.chain(todo.locked.then_some("by wf")), usize::MAX) {
        none if none.is_empty() => none,
        remarks => format!(" ({remarks})"),
    }
}

/// The question that a workflow waits on, or else its way on.
pub fn next(workflow: &Workflow) -> String {
    workflow
        .hold
        .as_ref()
        .filter(|_| workflow.is_active())
        .map_or_else(|| workflow.way_on(), question)
}

pub fn question(hold: &Hold) -> String {
    let choices: String = (hold.choices.iter())
        .map(|&choice| format!("\n  wf decide {choice:<9} {}", hold.meaning(choice)))
        .collect();
    format!("On hold ({}): {}{choices}", hold.reason, hold.question)
}

pub fn exit(workflow: Option<&Workflow>, setback: bool) -> Exit {
    match workflow.is_some_and(|workflow| workflow.is_active() && workflow.hold.is_some()) {
        true => Exit::HOLD,
        false => Exit::yes_if(!setback),
    }
}

pub fn damaged(hold: &Hold) -> Answer {
    let mut json = json(None);
    (json["active"], json["hold"]) = (true.into(), hold_json(hold));
    Answer::new(question(hold), json)
}
