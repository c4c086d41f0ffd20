//! What a TODO's commit says: what was waived, and a message if the agent gave none.

use std::collections::BTreeSet;

use wf_base::text;
use wf_git::Waived;
use wf_state::{Clearance, Fate, Workflow};

use crate::description::without_claims;

// Earlier releases wrote these four trailers, which are now only read.
/// Names the workflow.
pub const WORKFLOW_TRAILER: &str = "Wf-Workflow";
/// Has a TODO's number and title.
pub const TODO_TRAILER: &str = "Wf-Todo";
/// Has the tree that was reviewed.
pub const TREE_TRAILER: &str = "Wf-Reviewed-Tree";
/// Names the reviewers who passed a TODO.
pub const REVIEWERS_TRAILER: &str = "Wf-Reviewed-By";

/// What the person has waived for the next commit.
pub fn waived(workflow: &Workflow) -> BTreeSet<Waived> {
    let plan = workflow.plan.as_ref().and_then(|it| it.cleared.as_ref());
    let mut waived =
        BTreeSet::from_iter(plan.is_some_and(Clearance::is_waiver).then_some(Waived::Plan));
    for (number, todo) in workflow.uncommitted_todos() {
        let Some(pass) = &todo.pass else { continue };
        if pass.by.is_waiver() {
            waived.insert(Waived::Review);
        } else if workflow
            .findings
            .iter()
            .any(|it| it.todo == Some(number) && it.fate == Fate::Waived)
        {
            waived.insert(Waived::Finding);
        }
    }
    waived
}

/// The agent's message, without its own word that the tests pass, and without a sign-off.
pub fn given(message: &str) -> String {
    let message = wf_git::without_sign_offs(message);
    match message.trim().split_once('\n') {
        Some((subject, body)) => format!("{subject}\n{}", without_claims(body)),
        None => message,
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
    let behaviour = wf_git::without_sign_offs(&workflow.closing.summary.behaviour);
    let behaviour = without_claims(&behaviour).trim().to_owned();
    let is_whole_work =
        workflow.todos.iter().all(|todo| todo.commit.is_none()) && workflow.on_last_todo();
    if is_whole_work && !behaviour.is_empty() && !workflow.rewrites_description() {
        return behaviour;
    }
    let task = text::gist(workflow.start.description.split("\n\n").next().unwrap_or_default(), 400);
    if is_whole_work { task } else { format!("This is one step of the task: {task}") }
}
