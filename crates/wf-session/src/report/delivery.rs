//! Whether commits are what was reviewed.

use wf_base::text;
use wf_engine::audit::{Audit, Audited, Standing};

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
    lines.extend(audit.unfinished.map(|(done, total)| {
        format!("✗ The work is unfinished: these commits end with TODO {done} of {total}.")
    }));
    lines.join("\n")
}
