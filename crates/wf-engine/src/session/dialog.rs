//! Questions as Pi's dialogs put them.

use serde_json::json;
use wf_state::{Hold, HoldReason, Workflow};

use super::protocol::{Dialog, DialogOption};
use crate::report::status;

/// The options at plan approval that are not choices of the hold.
pub const EDIT_PLAN: &str = "edit";
pub const EDIT_PREFLIGHT: &str = "preflight";
pub const EDIT_CHECKS: &str = "checks";
/// The two answers to a tentative workflow's first blocked write.
pub const PLAN_IT: &str = "plan";
pub const LEAVE: &str = "leave";

/// A longer question would push the options off a small terminal.
const QUESTION_LINES: usize = 4;

impl DialogOption {
    fn new(choice: &str, meaning: &str) -> Self {
        let label = format!("{choice}: {meaning}");
        Self { choice: choice.to_owned(), label, note_title: None, prefill: None }
    }

    fn with_note(self, title: &'static str, prefill: Option<String>) -> Self {
        Self { note_title: Some(title), prefill, ..self }
    }
}

impl Dialog {
    pub fn of(hold: &Hold, workflow: Option<&Workflow>) -> Self {
        let mut options = Vec::new();
        for &choice in &hold.choices {
            let mut option = DialogOption::new(choice.name(), hold.meaning(choice));
            if choice.invites_note() {
                option = option.with_note("What should change?", None);
            }
            options.push(option);
        }
        let mut plan = None;
        if let Some(workflow) = workflow
            && hold.reason == HoldReason::PlanApproval
        {
            plan = workflow.plan.as_ref().map(|plan| plan.text.clone());
            let before_cancel = options.len() - 1;
            options.splice(before_cancel..before_cancel, editing_options(workflow, plan.clone()));
        }
        let (question, is_shortened) = fitted(&hold.question);
        let identity = json!([hold.question, plan, workflow.map(Workflow::epoch)]);
        Self {
            id: wf_base::digest(identity.to_string().as_bytes()),
            question,
            unattended: status::question(hold),
            details: if is_shortened { Some(hold.question.clone()) } else { None },
            plan,
            options,
        }
    }

    pub fn plan_or_leave(request: &str) -> Self {
        Self {
            question: format!("The agent wants to change files for \"{request}\"."),
            options: vec![
                DialogOption::new(PLAN_IT, "run a new cycle for this"),
                DialogOption::new(LEAVE, "leave the workflow, and let Pi work as usual"),
            ],
            ..Self::default()
        }
    }
}

fn editing_options(workflow: &Workflow, plan: Option<String>) -> [DialogOption; 3] {
    const TITLE: &str = "Commands to run before each review, one a line";
    let checks = workflow.commands_with_proposal();
    let commands =
        checks.iter().map(|check| workflow.spelled(&check.command)).collect::<Vec<_>>().join("\n");
    [
        DialogOption::new(EDIT_PLAN, "read or change the plan")
            .with_note("The plan. If you change it, it goes back to the agent.", plan),
        DialogOption::new(EDIT_CHECKS, "change the commands, for this workflow alone")
            .with_note(TITLE, Some(workflow.commands_to_edit())),
        DialogOption::new(EDIT_PREFLIGHT, "change the commands, in the project's settings")
            .with_note(TITLE, Some(commands)),
    ]
}

/// The question in a few lines, and whether anything had to be left out.
fn fitted(question: &str) -> (String, bool) {
    let mut lines: Vec<_> = question.lines().filter(|line| !line.trim().is_empty()).collect();
    if lines.len() <= QUESTION_LINES {
        return (lines.join("\n"), false);
    }
    // A command's output is indented, and its first line alone says nothing.
    lines.retain(|line| !line.starts_with("    "));
    lines.truncate(QUESTION_LINES - 1);
    lines.push("(The rest is above.)");
    (lines.join("\n"), true)
}
