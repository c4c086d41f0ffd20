//! `wf checks` and `wf scratch`.

use anyhow::Result;
use serde_json::json;
use wf_engine::{Workspace, commands};

use crate::args::ChecksCommand;
use crate::output::Answer;

pub fn run(workspace: &Workspace, command: Option<ChecksCommand>) -> Result<Answer> {
    match command {
        Some(ChecksCommand::Set { commands }) => commands::choose(workspace, &commands)?,
        Some(ChecksCommand::Forget) => commands::forget(workspace)?,
        None => {}
    }
    let listing = commands::list(workspace)?;
    let text = if listing.commands.is_empty() {
        "There are no commands, so wf runs no tests.".to_owned()
    } else {
        listing.commands.join("\n")
    };
    let uncovered = wf_session::report::settings::uncovered(&listing);
    let json = json!({"commands": listing.commands, "uncovered": listing.uncovered});
    let unavailable = workspace.settings().map(|it| commands::unavailable(workspace, &it.settings));
    Ok(Answer::new(text, json)
        .warn(wf_session::report::settings::unavailable(&unavailable.unwrap_or_default()))
        .warn(uncovered.map(|files| format!("no command is known to run {files}"))))
}

pub fn scratch(workspace: &Workspace) -> Result<Answer> {
    let copy = wf_engine::scratch_copy(workspace)?;
    let text = format!(
        "A copy of the project, with its own git history, is in {}. Edit it, test it or bisect in \
         it as you like. Begin each command with:\n{} &&",
        copy.root.display(),
        copy.enter
    );
    Ok(Answer::new(text, json!({"path": copy.root, "enter": copy.enter})))
}
