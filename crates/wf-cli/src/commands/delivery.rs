//! `wf pr`, `wf audit`, `wf list` and `wf leave`.

use anyhow::Result;
use serde_json::json;
use wf_engine::{Workspace, audit, worktrees};
use wf_session::report::delivery;
use wf_session::{Status, pull_request};

use crate::output::Answer;
use crate::progress;

pub fn pull_request(
    workspace: &mut Workspace,
    json: bool,
    is_draft: bool,
    follows_checks: bool,
) -> Result<Answer> {
    let standing = progress::watched(json, |watch| {
        let mut standing = wf_engine::pull_request::open_current(workspace, watch, is_draft)?;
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

pub fn audit(workspace: &Workspace, range: Option<&str>) -> Result<Answer> {
    let audit = audit::audit(workspace, range)?;
    Ok(Answer::new(delivery::audit(&audit), &audit).status(Status::yes_if(audit.ok)))
}

pub fn list(workspace: &Workspace) -> Result<Answer> {
    let workflows = worktrees::list(workspace)?;
    Ok(Answer::new(delivery::list(&workflows), delivery::list_json(&workflows)))
}

pub fn leave(workspace: &mut Workspace, json: bool) -> Result<Answer> {
    let (text, folder) = progress::watched(json, |watch| wf_session::leave(workspace, watch))?;
    Ok(Answer::new(&text, json!({"ok": true, "text": text, "folder": folder})))
}
