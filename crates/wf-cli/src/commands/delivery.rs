//! `wf pr`, `wf edit`, `wf rebase`, `wf audit` and `wf leave`.

use anyhow::Result;
use serde_json::json;
use wf_engine::rebase::Wish;
use wf_engine::{Workspace, audit};
use wf_session::report::delivery;
use wf_session::{Status, editing, pull_request};
use wf_state::Start;

use super::cycle;
use crate::output::Answer;
use crate::{input, progress};

pub fn pull_request(
    workspace: &mut Workspace,
    json: bool,
    is_draft: bool,
    replies: bool,
    follows_checks: bool,
) -> Result<Answer> {
    let standing = progress::watched(json, |watch| {
        let mut standing = wf_engine::pull_request::open_current(workspace, watch, is_draft)?;
        if replies {
            standing.say(watch, wf_engine::pull_request::reply_on_current(workspace, watch)?);
        }
        if follows_checks {
            pull_request::follow(workspace, watch, &mut standing)?;
        }
        Ok(standing)
    })?;
    let status = pull_request::status(&standing);
    let mut answer = Answer::new(&standing.text, &standing).status(status);
    answer.json["ok"] = (status == Status::Ok).into();
    Ok(answer)
}

pub fn edit(workspace: &mut Workspace, json: bool, replies: bool) -> Result<Answer> {
    workspace.host.require_person()?;
    let workflow = workspace.workflow_to_edit(replies)?;
    if !workflow.is_editable() {
        // The workflow says why not.
        return cycle::drive(workspace, json, |engine| engine.edit(&workflow, Vec::new()));
    }
    let file = workspace.project.state_dir.join("words.md");
    let edited = input::edit(workspace, &file, &editing::document(&workflow))?;
    let edits = editing::changes(&workflow, &edited);
    if edits.is_empty() {
        return Ok(Answer::new("Nothing was changed.", json!({"ok": true})));
    }
    let answer = cycle::drive(workspace, json, |engine| engine.edit(&workflow, edits))?;
    let is_kept = answer.json.get("error").is_none();
    Ok(answer.warn((!is_kept).then(|| format!("What you wrote is in {}.", file.display()))))
}

pub fn rebase(workspace: &mut Workspace, json: bool, wish: Wish) -> Result<Answer> {
    let start = Start { has_person: !json && input::is_at_terminal(), ..Start::default() };
    cycle::drive(workspace, json, |engine| engine.rebase(wish, start))
}

pub fn audit(workspace: &Workspace, range: Option<&str>) -> Result<Answer> {
    let audit = audit::audit(workspace, range)?;
    Ok(Answer::new(delivery::audit(&audit), &audit).status(Status::yes_if(audit.ok)))
}

pub fn leave(workspace: &mut Workspace, json: bool) -> Result<Answer> {
    let (text, folder) = progress::watched(json, |watch| wf_session::leave(workspace, watch))?;
    Ok(Answer::new(&text, json!({"ok": true, "text": text, "folder": folder})))
}
