//! The little that the guard needs, stored so that it can be read without the rest.

use serde::{Deserialize, Serialize};

use crate::settings::GuardSettings;
use crate::{Stage, Workflow};

/// A workflow as the guard sees it: the part of the state that is read before every tool call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gate {
    /// Whether the guard is on.
    pub active: bool,
    /// The stage.
    pub stage: Stage,
    /// Whether it waits for the person.
    pub held: bool,
    /// The project's root, from the top of the work tree.
    pub root: String,
    /// Whether wf does the committing.
    pub commits: bool,
    /// The workflow's branch.
    pub branch: Option<String>,
    /// How the person widened the guard.
    pub guard: GuardSettings,
    /// Preflight commands.
    pub preflight: Vec<String>,
    /// The workflow's id.
    pub id: String,
    /// The ticket of its pending effect.
    pub ticket: Option<u64>,
}

impl Gate {
    /// The gate of `workflow`.
    pub fn of(workflow: &Workflow) -> Self {
        Self {
            active: workflow.is_active(),
            stage: workflow.stage,
            held: workflow.hold.is_some(),
            root: workflow.start.root.clone(),
            commits: workflow.commits(),
            branch: workflow.branch().map(str::to_owned),
            guard: workflow.pinned.settings.guard.clone(),
            preflight: workflow.pinned.preflight.iter().map(|c| c.command.clone()).collect(),
            id: workflow.id.clone(),
            ticket: workflow.pending.as_ref().map(|pending| pending.ticket),
        }
    }

    /// The gate of a workflow in `stage` with these settings, where there is none.
    pub fn supposing(stage: Stage, settings: &crate::Settings) -> Self {
        Self {
            active: stage != Stage::Done,
            stage,
            held: false,
            root: String::new(),
            commits: settings.git.enabled,
            branch: None,
            guard: settings.guard.clone(),
            preflight: settings.preflight.commands.clone(),
            id: String::new(),
            ticket: None,
        }
    }

    /// The gate of a workflow that cannot be read, which allows only reading.
    pub fn damaged() -> Self {
        Self { held: true, ..Self::supposing(Stage::Plan, &crate::Settings::default()) }
    }
}
