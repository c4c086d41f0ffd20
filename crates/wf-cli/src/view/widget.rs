//! The few lines above Pi's editor.

use wf_base::text;
use wf_state::{Life, Stage, Workflow};

/// `running_cost` is what the review under way has cost so far.
pub fn lines(workflow: &Workflow, running_cost: f64) -> Vec<String> {
    if workflow.life == Life::Cancelled {
        return Vec::new();
    }
    if workflow.start.tentative {
        return vec![
            "wf  Changes need a new plan first (/workflow-cancel leaves the workflow)".into(),
        ];
    }
    let title = match workflow.current().filter(|_| workflow.stage.at_rest() != Stage::Plan) {
        Some((_, todo)) => text::one_line(&todo.title),
        None => workflow.title(),
    };
    let waiting = match (&workflow.hold, workflow.life) {
        (_, Life::Paused) => Some("    Paused; /workflow resumes it".to_owned()),
        (Some(hold), _) => {
            Some(format!("    Waiting for you ({}); /workflow shows the question", hold.reason))
        }
        _ => None,
    };
    let facts = facts(workflow, running_cost).into_iter().chain([text::shorten(&title, 48)]);
    let facts = format!("    {}", facts.collect::<Vec<_>>().join(" · "));
    [format!("wf  {}", track(workflow.stage)), facts].into_iter().chain(waiting).collect()
}

pub fn track(current: Stage) -> String {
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
pub fn facts(workflow: &Workflow, running_cost: f64) -> Vec<String> {
    let total = workflow.todos.len();
    let number = workflow.current().map_or(total, |(number, _)| number);
    let reviewing = workflow.stage != workflow.stage.at_rest();
    let retrying = workflow.round() > 1
        && workflow.hold.is_none()
        && matches!(workflow.stage, Stage::Plan | Stage::Implement);
    let cost = workflow.cost() + running_cost;
    let facts = [
        (total > 0).then(|| format!("TODO {number}/{total}")),
        (reviewing || retrying).then(|| format!("round {}", workflow.round())),
        workflow.start.quick.then(|| "quick".to_owned()),
        (cost > 0.0).then(|| format!("reviews ${cost:.2}")),
    ];
    facts.into_iter().flatten().collect()
}
