//! The few lines above Pi's editor.

use wf_base::text;
use wf_state::{Life, Stage, Usage, Workflow};

use crate::words;

/// The widget. `running` is what reviewers have used since `workflow` was read.
pub fn lines(workflow: &Workflow, running: Usage) -> Vec<String> {
    if workflow.life == Life::Cancelled {
        return Vec::new();
    }
    if workflow.start.tentative {
        return vec![
            "wf  Changes need a new plan first (/workflow-cancel leaves the workflow)".into(),
        ];
    }
    let title = match workflow.todo_in_hand() {
        Some((_, todo)) => text::one_line(&todo.title),
        None => workflow.title(),
    };
    let mut facts = facts(workflow, running);
    facts.push(text::shorten(&title, 48));
    let mut lines =
        vec![format!("wf  {}", track(workflow.stage)), format!("    {}", facts.join(" · "))];
    if workflow.life == Life::Paused {
        lines.push("    Paused; /workflow resumes it".to_owned());
    } else if workflow.hold.is_some() {
        lines.push(format!("    {WAITING}"));
    } else if workflow.stage == Stage::Done
        && let Some(way_back) = words::way_back(workflow)
    {
        if workflow.is_pushed() {
            lines.push("    Pushed; /workflow-pr opens or updates the pull request".to_owned());
        }
        lines.push(format!("    /workflow-leave {way_back}"));
    }
    lines
}

pub(crate) const WAITING: &str = "Waiting for your answer; /workflow shows the question";

pub(super) fn track(current: Stage) -> String {
    let stops = Stage::ALL.iter().map(|&stage| {
        let (icon, name) = match stage {
            Stage::Plan => ("📝", "Plan"),
            Stage::VerifyPlan => ("🔍", "Verify"),
            Stage::Implement => ("🔨", "Implement"),
            Stage::VerifyImpl => ("🔍", "Verify"),
            Stage::Compound => ("🧠", "Compound"),
            Stage::Done => ("🎉", "Done"),
        };
        if stage == current { format!("[{icon} {name}]") } else { name.to_owned() }
    });
    stops.collect::<Vec<_>>().join(" → ")
}

/// The TODO count, the round and the cost, where they say something.
pub(super) fn facts(workflow: &Workflow, running: Usage) -> Vec<String> {
    let total = workflow.todos.len();
    let number = workflow.current().map_or(total, |(number, _)| number);
    let reviewing = workflow.stage != workflow.stage.at_rest();
    let retrying = workflow.round() > 1
        && workflow.hold.is_none()
        && matches!(workflow.stage, Stage::Plan | Stage::Implement);
    let mut used = workflow.usage();
    used += running;
    let mut facts = Vec::new();
    if total > 0 {
        facts.push(format!("TODO {number}/{total}"));
    }
    if reviewing || retrying {
        facts.push(format!("round {}", workflow.round()));
    }
    if workflow.start.quick {
        facts.push("quick".to_owned());
    }
    if used != Usage::default() {
        facts.push(words::usage(used));
    }
    facts
}
