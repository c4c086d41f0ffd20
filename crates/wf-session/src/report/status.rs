//! Where a workflow stands.

use serde_json::{Value, json};
use wf_base::text;
use wf_state::{Life, OnOldSource, Proof, ProofResult, Stage, Todo, TodoStatus, Usage, Workflow};

use super::{usage, widget};
pub use crate::words::NO_WORKFLOW;
use crate::words::{self, Asking};

/// The status for programs.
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
        "hold": workflow.and_then(|it| Some(hold_json(&Asking::of(it.hold.as_ref()?, it)))),
        "paused": workflow.is_some_and(|workflow| workflow.life == Life::Paused),
        "quick": workflow.is_some_and(|workflow| workflow.start.quick),
        "round": workflow.map(Workflow::round),
        "cost": workflow.map(Workflow::cost),
        "usage": workflow.map(usage::json),
        "notes": workflow.iter().flat_map(|workflow| &workflow.notes).map(note_json).collect::<Vec<_>>(),
        "proof": workflow.and_then(|workflow| workflow.proof.as_ref()).map(proof_json),
        "findings": workflow.iter().flat_map(|w| w.open_findings()).map(wf_verify::finding_json).collect::<Vec<_>>(),
    })
}

/// The same keys for state that cannot be read, of which only the question is known.
pub fn damaged_json(asking: &Asking) -> Value {
    let mut json = json(None);
    json["active"] = true.into();
    json["hold"] = hold_json(asking);
    json
}

fn hold_json(asking: &Asking) -> Value {
    let choices: Vec<_> = asking.listed().map(|it| it.word).collect();
    json!({"reason": asking.reason, "question": asking.whole(), "choices": choices})
}

pub(super) fn proof_json(proof: &Proof) -> Value {
    json!({
        "result": proof.result,
        "detail": wf_verify::evidence::proof(proof),
        "tests": proof.tests,
        "mutants": {"tried": proof.mutants.tried, "survived": proof.mutants.survived},
        "lost": proof.lost.first,
        "rewritten": proof.rewritten.first,
    })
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
    lines.push(words::reviewers_notes(workflow));
    lines.push(usage::table(workflow));
    if workflow.is_over() {
        let mut whereabouts = words::whereabouts(&workflow.whereabouts());
        // The first line counts the commits, and says whether they are pushed.
        if let (Some(tip), Some(first)) = (&workflow.tip_since, whereabouts.first_mut()) {
            *first = format!(
                "The branch has moved to {} since the workflow ended.",
                text::short_id(tip)
            );
        }
        lines.extend(whereabouts);
    } else if workflow.tracking.is_some() {
        lines.push(words::destination(&workflow.destination()));
    }
    lines.extend(workflow.halt_at(jiff::Timestamp::now()).map(words::halt));
    if workflow.life == Life::Paused {
        lines.push("Paused.".to_owned());
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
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
    if todo.pass.as_ref().is_some_and(|pass| pass.by.is_waiver()) {
        remarks.push("review waived");
    }
    if todo.is_rewritten {
        remarks.push("amended or rebased since");
    }
    remarks.extend(todo.proof.iter().flat_map(|proof| proof_remarks(proof, todo.is_rewritten)));
    if todo.locked {
        remarks.push("by wf");
    }
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) }
}

fn proof_remarks(proof: &Proof, is_outdated: bool) -> impl Iterator<Item = &str> {
    let is_by_mutants =
        proof.mutants.tried > 0 && proof.tests.iter().all(|it| it.old != OnOldSource::Fails);
    let result = match proof.result {
        ProofResult::Proved if is_outdated => None,
        ProofResult::Proved if is_by_mutants => Some("its tests catch a wrong version of it"),
        ProofResult::Proved => Some("its tests fail without it"),
        ProofResult::PassesWithout => Some("its tests pass without it"),
        ProofResult::Unproved => Some("its tests do not prove it"),
        ProofResult::NoTests | ProofResult::NotRun => None,
    };
    let lost = (proof.lost.total > 0).then_some("tests switched off or removed");
    [result, lost, (proof.rewritten.total > 0).then_some("tests rewritten")].into_iter().flatten()
}

pub(super) fn stage_in_words(workflow: &Workflow) -> &'static str {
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
        .zip(workflow.own_words())
        .map(|(number, said)| format!("{number}. {}", text::gist(said, 200)));
    Vec::from_iter(lines).join("\n")
}

/// The question that a workflow waits on, or else its way on.
pub fn next(workflow: &Workflow) -> String {
    match workflow.open_hold() {
        Some(hold) => question(&Asking::of(hold, workflow)),
        None => words::way_on(workflow),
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
pub fn question(asking: &Asking) -> String {
    let mut text = format!("Waiting for you: {}", asking.whole());
    for answer in asking.listed() {
        text += &format!("\n  wf decide {:<9} {}", answer.shown, answer.meaning);
    }
    if !asking.overview.is_empty() {
        text += &format!("\n  {:<19} change the words first, in your editor", "wf edit");
    }
    text
}

pub(super) fn note_json(note: &wf_state::Note) -> Value {
    json!({"todo": note.todo, "text": note.text})
}
