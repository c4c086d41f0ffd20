//! `wf pr`, `wf audit`, `wf list` and `wf leave`.

use anyhow::Result;
use serde_json::json;
use wf_engine::pull_request::{self, Wishes};
use wf_engine::{Status, Workspace, audit, worktrees};

use crate::output::Answer;
use crate::progress;

pub fn pull_request(
    workspace: &mut Workspace,
    json: bool,
    draft: bool,
    watch: bool,
) -> Result<Answer> {
    let mut wishes = Wishes::default();
    wishes.draft = draft;
    wishes.watch = watch;
    let standing =
        progress::watched(json, |watch| pull_request::publish(workspace, watch, wishes))?;
    let mut answer = Answer::new(&standing.text, &standing).status(standing.status());
    answer.json["ok"] = (standing.status() == Status::Ok).into();
    Ok(answer)
}

pub fn audit(workspace: &Workspace, range: Option<&str>) -> Result<Answer> {
    let audit = audit::audit(workspace, range)?;
    Ok(Answer::new(audit.text(), &audit).status(Status::yes_if(audit.ok)))
}

pub fn list(workspace: &Workspace) -> Result<Answer> {
    let listing = worktrees::list(workspace)?;
    Ok(Answer::new(listing.text(), listing.json()))
}

pub fn leave(workspace: &Workspace, json: bool) -> Result<Answer> {
    let left = progress::watched(json, |watch| worktrees::leave(workspace, watch))?;
    let folder = left.folder.as_ref().map(|folder| folder.to_string_lossy());
    Ok(Answer::new(&left.text, json!({"ok": true, "text": left.text, "folder": folder})))
}
