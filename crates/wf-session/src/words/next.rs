//! The way on from where a workflow is.

use wf_state::{Effect, Life, Stage, Workflow};

use super::Asking;

/// What is said in place of a status.
pub const NO_WORKFLOW: &str =
    "No workflow is active. Start one with /workflow TASK in Pi, or `wf start TASK`.";

/// For the person, in a sentence.
pub fn way_on(workflow: &Workflow) -> String {
    if let Some(hold) = workflow.open_hold() {
        let words: Vec<_> = Asking::of(hold, workflow).listed().map(|it| it.shown).collect();
        return format!("Answer it with /workflow in Pi, or `wf decide {}`.", words.join("|"));
    }
    let effect = workflow.pending.as_ref().map(|pending| &pending.effect);
    match (workflow.life, workflow.stage) {
        (Life::Cancelled, _) | (_, Stage::Done) => {
            "Start another with /workflow TASK in Pi, or `wf start TASK`."
        }
        (Life::Paused, _) => "Resume it with /workflow in Pi, or `wf resume`.",
        _ if workflow.start.run_key.is_some() && effect.is_none() => "To have the agent carry on, repeat its `wf run`.",
        (_, Stage::Implement) if workflow.rebasing().is_some() => {
            "Next, the agent mends what is left (/workflow-rebase in Pi). Or do it yourself, and run `wf rebase` again."
        }
        (_, Stage::Plan) => "Next, the agent hands in a plan (`wf transition approvePlan`).",
        (_, Stage::VerifyImpl) if matches!(effect, Some(Effect::Preflight(_))) => {
            "The checks are running."
        }
        (_, Stage::VerifyPlan | Stage::VerifyImpl) => "The review is under way.",
        (_, Stage::Implement) => {
            "Next, the agent finishes the TODO and hands it in (`wf transition implDone`)."
        }
        (_, Stage::Compound) if workflow.current().is_none() => {
            "Next, the agent has the branch pushed (`wf transition compoundDone`)."
        }
        (_, Stage::Compound) => {
            "Next, the agent has the work committed (`wf transition compoundDone`)."
        }
    }
    .to_owned()
}

/// For the agent, with the call spelled out. Weaker models take an action's name for a tool's.
pub fn next_call(workflow: &Workflow) -> String {
    let (when, action, parameters) = match workflow.stage.at_rest() {
        Stage::Plan if workflow.is_only_talking() => {
            ("Only if files are to change, first", "replan", "")
        }
        Stage::Plan if workflow.awaits_split() => {
            ("To split the plan,", "setTodos", r#", "content": "<a JSON array of titles>""#)
        }
        Stage::Plan => ("When the plan is ready,", "approvePlan", r#", "content": "<the plan>""#),
        Stage::Implement => ("When the TODO is finished,", "implDone", ", …"),
        _ if workflow.current().is_none() => ("To push,", "compoundDone", ""),
        _ if workflow.on_last_todo() => (
            "Next,",
            "compoundDone",
            r#", "content": "<what you learned>", "message": "<commit message>", "title": "…", "summary": "…", "limits": "…""#,
        ),
        _ => (
            "Next,",
            "compoundDone",
            r#", "content": "<what you learned>", "message": "<commit message>""#,
        ),
    };
    format!(
        r#"{when} call the tool workflow_transition with {{"action": "{action}"{parameters}}}."#
    )
}
