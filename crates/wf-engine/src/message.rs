//! What a TODO's commit says: the trailers that `wf audit` reads, and a message if the agent gave none.

use wf_base::text;
use wf_state::{Clearance, Evidence, Fate, Finding, Workflow};

use crate::description::without_claims;

/// Names the workflow.
pub const WORKFLOW_TRAILER: &str = "Wf-Workflow";
/// Has a TODO's number and title.
pub const TODO_TRAILER: &str = "Wf-Todo";
/// An interrupted commit is recognised by this.
pub const TREE_TRAILER: &str = "Wf-Reviewed-Tree";
/// Names the reviewers who passed a TODO.
pub const REVIEWERS_TRAILER: &str = "Wf-Reviewed-By";
/// Stands in its place when the person waived the review.
pub const WAIVER_TRAILER: &str = "Wf-Review-Waived";
/// Names a finding which the person waived.
pub const FINDING_TRAILER: &str = "Wf-Finding-Waived";

pub fn trailers(workflow: &Workflow, evidence: &Evidence<'_>) -> Vec<(&'static str, String)> {
    let mut trailers = vec![(WORKFLOW_TRAILER, workflow.id.clone())];
    let waiver = |reason| format!("by the person ({reason})");
    if let Some(Clearance::Waiver(reason)) =
        workflow.plan.as_ref().and_then(|it| it.cleared.as_ref())
    {
        trailers.push(("Wf-Plan-Waived", waiver(reason)));
    }
    for (number, todo) in workflow.uncommitted_todos() {
        trailers.push((TODO_TRAILER, format!("{number} {}", text::one_line(&todo.title))));
        let Some(pass) = &todo.pass else { continue };
        trailers.push((TREE_TRAILER, pass.tree.to_string()));
        match &pass.by {
            Clearance::Reviewers(names) => {
                trailers.push((REVIEWERS_TRAILER, names.join(", ")));
                let is_waived = |it: &&Finding| it.todo == Some(number) && it.fate == Fate::Waived;
                for finding in workflow.findings.iter().filter(is_waived) {
                    let words = text::gist(&wf_verify::finding_text(finding), 120);
                    trailers.push((FINDING_TRAILER, format!("{} {words}", finding.id)));
                }
            }
            Clearance::Waiver(reason) => trailers.push((WAIVER_TRAILER, waiver(reason))),
            Clearance::Quick => {}
        }
    }
    let excused = workflow.excused.iter().filter(|command| evidence.fails(command));
    trailers.extend(excused.map(|command| ("Wf-Excused", text::one_line(command))));
    trailers
}

/// The agent's message, without its own word that the tests pass.
pub fn given(message: &str) -> String {
    match message.trim().split_once('\n') {
        Some((subject, body)) => format!("{subject}\n{}", without_claims(body)),
        None => message.to_owned(),
    }
}

/// What the next commit is about.
pub fn title(workflow: &Workflow) -> String {
    match workflow.uncommitted_todos()[..] {
        [(_, only)] => only.title.clone(),
        // The earlier ones had nothing to commit.
        [ref earlier @ .., (_, last)] if earlier.iter().all(|(_, it)| it.files.is_empty()) => {
            last.title.clone()
        }
        _ => workflow.title(),
    }
}

/// Why the next commit is made.
pub fn reason(workflow: &Workflow) -> String {
    let behaviour = without_claims(&workflow.closing.summary.behaviour).trim().to_owned();
    let is_whole_work =
        workflow.todos.iter().all(|todo| todo.commit.is_none()) && workflow.on_last_todo();
    if is_whole_work && !behaviour.is_empty() {
        return behaviour;
    }
    let task = text::gist(workflow.start.description.split("\n\n").next().unwrap_or_default(), 400);
    if is_whole_work { task } else { format!("This is one step of the task: {task}") }
}
