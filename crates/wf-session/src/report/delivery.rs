//! Where work has ended up: audited commits, and the workflows of all checkouts.

use std::path::PathBuf;

use serde_json::{Value, json};
use wf_base::text;
use wf_engine::audit::{Audit, Audited, Standing};
use wf_state::Workflow;

use super::status;
use crate::words::{self, Asking};

/// A line for each commit, then the conclusion.
pub fn audit(audit: &Audit) -> String {
    let mut lines = Vec::new();
    for Audited { commit, status, subject } in &audit.commits {
        let status = match status {
            Standing::Reviewed => "✓ reviewed  ",
            Standing::Merged => "✓ merged    ",
            Standing::Waived => "! waived    ",
            Standing::Changed => "✗ changed   ",
            Standing::Unreviewed => "✗ unreviewed",
        };
        lines.push(format!("{status} {} {}", text::short_id(commit), text::one_line(subject)));
    }
    let range = text::one_line(&audit.range);
    let total = audit.commits.iter().filter(|it| it.status != Standing::Merged).count();
    let reviewed = audit.commits.iter().filter(|it| it.status == Standing::Reviewed).count();
    lines.push(match total {
        0 if audit.commits.is_empty() => format!("There are no commits in {range}."),
        0 => format!("There are only merges of the base in {range}."),
        _ => format!(
            "Reviewed as they are: {reviewed} of {} in {range}.",
            text::count(total, "commit")
        ),
    });
    lines.join("\n")
}

/// Each workflow's status, with its `folder`.
pub fn list_json(workflows: &[(PathBuf, Workflow)]) -> Value {
    let entry = |(folder, workflow): &(PathBuf, Workflow)| {
        let mut entry = status::json(Some(workflow));
        entry["folder"] = json!(folder.to_string_lossy());
        entry
    };
    json!({"workflows": workflows.iter().map(entry).collect::<Vec<_>>()})
}

/// A few lines for each workflow.
pub fn list(workflows: &[(PathBuf, Workflow)]) -> String {
    if workflows.is_empty() {
        return status::NO_WORKFLOW.to_owned();
    }
    text::paragraphs(workflows.iter().map(|(folder, workflow)| {
        let mut facts = vec![status::stage_in_words(workflow).to_owned()];
        facts.extend(workflow.branch().map(str::to_owned));
        facts.push(words::usage(workflow.usage()));
        let (title, facts) = (workflow.title(), facts.join(" · "));
        let mut entry = format!("{title}\n  {facts}\n  {}", folder.display());
        if let Some(hold) = workflow.open_hold() {
            let question = Asking::of(hold, workflow).text;
            entry += &format!("\n  Waiting for you: {}", question.lines().next().unwrap_or(""));
        }
        entry
    }))
}
