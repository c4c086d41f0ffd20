//! Changing project memory, for the person and for the agent.

use anyhow::{Result, bail};
use serde_json::json;
use wf_memory::{Category, MemoryAction, MemoryCall, ModuleCall, Outcome, Rules, Subject};
use wf_state::Workflow;

use crate::host::today;
use crate::{Rejection, Workspace, provenance, settings};

/// Lists or changes memory for the person. A workflow takes up a change to the rules or the
/// conventions at once.
pub fn for_person(workspace: &Workspace, call: &MemoryCall) -> Result<Outcome> {
    if call.action != MemoryAction::Get {
        workspace.host.require_person()?;
    }
    let is_pinned = matches!(call.category, Some(Category::Rules | Category::Conventions));
    if call.action == MemoryAction::Get || !is_pinned {
        return project_memory(workspace, call, &[]);
    }
    let before = workspace.notes().memory().0.rules();
    let outcome = project_memory(workspace, call, &[])?;
    let after = workspace.notes().memory().0.rules();
    // Only this change is pinned: the rest of the file may have been edited by the agent.
    settings::repin(workspace, |workflow, pinned| {
        let mut rules = Rules::pinned_by(workflow);
        rules.apply_change(&before, &after);
        pinned.rules = json!(rules);
    })?;
    Ok(outcome)
}

/// The agent's `project_memory` tool.
pub fn for_agent(workspace: &Workspace, call: &MemoryCall) -> Result<Outcome> {
    let mut files_in_play = Vec::new();
    if let Some(workflow) = workflow_that_commits(workspace)? {
        call.check_for_agent()?;
        if call.action == MemoryAction::Add {
            require_established(&workflow, call.value.as_deref().unwrap_or_default())?;
        }
        files_in_play = Subject::of(&workspace.project, &workflow).files;
    }
    project_memory(workspace, call, &files_in_play)
}

/// Refuses a lesson that rests on nothing but a reviewer's word, since later tasks would trust it.
fn require_established(workflow: &Workflow, lesson: &str) -> Result<()> {
    if let Some(finding) = wf_verify::hearsay_behind(lesson, &workflow.findings) {
        bail!(Rejection::refused(format!(
            "Not saved: that repeats {}, which was neither reproduced nor fixed.",
            finding.id
        )));
    }
    Ok(())
}

/// The agent's `module_conventions` tool.
pub fn conventions_for_agent(workspace: &Workspace, call: &ModuleCall) -> Result<Outcome> {
    if workflow_that_commits(workspace)?.is_some() {
        call.check_for_agent()?;
    }
    noting_writes(workspace, || workspace.notes().module_conventions(call))
}

/// The workflow that will commit what the agent's tools write, unreviewed.
fn workflow_that_commits(workspace: &Workspace) -> Result<Option<Workflow>> {
    workspace.host.require_person()?;
    Ok(workspace.workflow()?.filter(|workflow| workflow.is_active() && !workflow.start.tentative))
}

fn project_memory(workspace: &Workspace, call: &MemoryCall, files: &[String]) -> Result<Outcome> {
    let run = || workspace.notes().project_memory(call, files, today());
    if call.action == MemoryAction::Get { Ok(run()?) } else { noting_writes(workspace, run) }
}

fn noting_writes(
    workspace: &Workspace,
    run: impl FnOnce() -> Result<Outcome, wf_memory::Error>,
) -> Result<Outcome> {
    provenance::noting_writes(workspace, || {
        let outcome = run()?;
        let written = outcome.written.clone();
        Ok((outcome, written))
    })
}
