//! `wf context`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wf_base::text;
use wf_engine::Workspace;
use wf_session::context;

use crate::output::Answer;

pub fn run(workspace: &Workspace, query: Option<String>, files: &[PathBuf]) -> Result<Answer> {
    let context = context::for_task(workspace, query, files)?;
    let text = text::paragraphs([context.system.clone(), context.message.clone()]);
    let json = json!({"text": text, "system": context.system, "message": context.message});
    Ok(Answer::new(text, json).warn(context.warnings))
}
