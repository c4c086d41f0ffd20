//! What a workflow has used, stage by stage.

use serde_json::{Value, json};
use wf_state::{Stage, Usage, Workflow};

use crate::words;

/// The total, with each stage's part under `stages`.
pub(super) fn json(workflow: &Workflow) -> Value {
    let mut json = json!(workflow.usage());
    for &stage in Stage::ALL {
        json["stages"][stage.name()] = json!(workflow.usage_in(stage));
    }
    json
}

/// A line for each stage that has used anything, then the total; empty if none has.
pub(super) fn table(workflow: &Workflow) -> String {
    let mut lines = Vec::new();
    for &stage in Stage::ALL {
        let name = match stage {
            Stage::Plan => "planning",
            Stage::VerifyPlan => "plan review",
            Stage::Implement => "implementing",
            Stage::VerifyImpl => "code review",
            Stage::Compound => "compounding",
            Stage::Done => "closing",
        };
        let used = workflow.usage_in(stage);
        if used != Usage::default() {
            lines.push(format!("  {name:<13} {}", words::usage(used)));
        }
    }
    if !lines.is_empty() {
        lines.insert(0, format!("Used in all:    {}", words::usage(workflow.usage())));
        lines.extend(workflow.start.model.as_deref().and_then(crate::hosts::unknown_cost));
    }
    let unknown = wf_verify::cost_unknown(workflow.rounds.iter().flat_map(|it| &it.reviewers));
    lines.extend(Some(unknown).filter(|it| !it.is_empty()));
    lines.join("\n")
}
