//! `wf doctor`.

use serde_json::json;
use wf_base::text;
use wf_engine::Workspace;
use wf_session::Status;
use wf_session::pi::doctor::{self, Health};

use crate::output::Answer;

pub fn run(workspace: &Workspace) -> Answer {
    let rows = doctor::examine(workspace);
    let mut text = String::new();
    for row in &rows {
        let mark = match row.status {
            Health::Ok => "✓",
            Health::Warning => "!",
            Health::Fault => "✗",
        };
        text += &format!("{mark} {:<10} {}\n", row.name, text::one_line(&row.detail));
        if let Some(fix) = &row.fix {
            text += &format!("{:13}{fix}\n", "");
        }
    }
    let is_healthy = rows.iter().all(|row| row.status != Health::Fault);
    Answer::new(text, json!({"ok": is_healthy, "checks": rows})).status(Status::yes_if(is_healthy))
}
