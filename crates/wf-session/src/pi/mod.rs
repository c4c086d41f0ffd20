//! The adapter for Pi, whose extension speaks the session's own protocol.

pub mod doctor;

use anyhow::Result;
use serde_json::{Value, json};
use wf_base::text;
use wf_engine::{Rejection, Watch, Workspace};

pub use crate::session::{HookEvent, ToolCall};
use crate::{Status, session};

/// Answers one event. `request` and the reply are the JSON that `pi-extension/src/protocol.ts`
/// describes.
pub fn answer(
    workspace: &mut Workspace,
    watch: &Watch<'_>,
    event: HookEvent,
    request: &str,
) -> Result<(Value, Status)> {
    let request = if request.trim().is_empty() { "{}" } else { request };
    let request = serde_json::from_str(request)
        .map_err(|cause| Rejection::usage(format!("stdin is not a hook request: {cause}")))?;
    let (reply, status) = session::answer(workspace, watch, event, request)?;
    Ok((printable(json!(reply)), status))
}

/// Pi shows all of a reply in a terminal.
fn printable(value: Value) -> Value {
    match value {
        Value::String(text) => text::printable(&text).into(),
        Value::Array(items) => items.into_iter().map(printable).collect(),
        Value::Object(object) => object.into_iter().map(|(k, v)| (k, printable(v))).collect(),
        other => other,
    }
}
