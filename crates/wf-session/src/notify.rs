//! Running the person's own commands when a workflow needs them or ends.

use std::process::Command;
use std::time::Duration;

use wf_base::Project;
use wf_base::{process, text};
use wf_engine::Workspace;
use wf_state::{Notice, Workflow};

use crate::words::{self, Asking};

const PATIENCE: Duration = Duration::from_secs(5);

/// Runs them if `notices` put a question or end the workflow. The result says what went wrong.
pub fn if_due(workspace: &Workspace, notices: &[Notice], now: &Workflow) -> Vec<String> {
    let is_news =
        |notice: &&Notice| matches!(notice, Notice::Asked(_) | Notice::Resumed | Notice::Done(_));
    let (event, message) = match (notices.iter().rfind(is_news), now.open_hold()) {
        (Some(_), Some(hold)) => ("question", Asking::of(hold, now).whole()),
        (Some(Notice::Done(work)), _) => ("done", words::whereabouts(work).join(" ")),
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
        command.env("WF_MESSAGE", text::gist(&message, 300));
        let options = process::Options { timeout: Some(PATIENCE), ..Default::default() };
        if !process::run(&mut command, options).is_ok_and(|output| output.success()) {
            warnings.push(format!("the `notify` command failed or took too long: {script}"));
        }
    }
    warnings
}
