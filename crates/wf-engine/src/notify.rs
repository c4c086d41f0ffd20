//! Running the person's own commands when a workflow needs them or ends.

use std::process::Command;
use std::time::Duration;

use wf_base::Project;
use wf_base::{process, text};
use wf_state::{Stage, Workflow};

use crate::Workspace;

const PATIENCE: Duration = Duration::from_secs(5);

/// Runs them if `now` has a new question, or has just ended. The result says what went wrong.
pub fn if_due(workspace: &Workspace, before: Option<&Workflow>, now: &Workflow) -> Vec<String> {
    let before = before.filter(|before| before.id == now.id);
    let is_answered_since =
        before.is_none_or(|it| it.hold != now.hold || it.epoch() != now.epoch());
    let (event, message) = match now.open_hold() {
        Some(hold) if is_answered_since => ("question", hold.question.clone()),
        None if now.stage == Stage::Done && before.is_none_or(|it| it.stage != Stage::Done) => {
            ("done", now.whereabouts().join(" "))
        }
        _ => return Vec::new(),
    };
    // Nobody is shown these commands first, so a repository cannot bring any.
    let Ok(resolved) = workspace.settings() else { return Vec::new() };
    if resolved.sources.get("notify").is_some_and(|source| source == Project::SETTINGS) {
        return vec![format!(
            "`notify` in {} is ignored; set it with --local or --global",
            Project::SETTINGS
        )];
    }
    let mut warnings = Vec::new();
    for script in &resolved.settings.notify {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(&workspace.project.root);
        command.env("WF_EVENT", event).env("WF_ID", &now.id).env("WF_TASK", now.title());
        command.env("WF_MESSAGE", text::shorten(&text::one_line(&message), 300));
        let options = process::Options { timeout: Some(PATIENCE), ..Default::default() };
        if !process::run(&mut command, options).is_ok_and(|output| output.success()) {
            warnings.push(format!("the `notify` command failed or took too long: {script}"));
        }
    }
    warnings
}
