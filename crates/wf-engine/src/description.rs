//! A pull request's description. It has nothing of the conversation.

use wf_base::text::{self, paragraphs};
use wf_state::{Fate, ReviewKind, Summary, Workflow};

use crate::door::{Door, Reader};
use crate::verification;

const LISTED_FINDINGS: usize = 6;
const REMARK_CHARS: usize = 400;

/// The description, in Markdown.
pub fn of(workflow: &Workflow, door: &Door) -> String {
    let Summary { behaviour, limits, .. } = &workflow.closing.summary;
    let mut opening = behaviour.trim().to_owned();
    if opening.is_empty() || workflow.current().is_some() {
        let todos = workflow.todos.iter().filter(|todo| !todo.locked).map(|todo| {
            let mark = if todo.is_done() { "x" } else { " " };
            format!("[{mark}] {}", text::one_line(&todo.title))
        });
        opening = paragraphs([opening, bullets(todos.collect())]);
    }
    let known_limits = paragraphs([limits.trim().to_owned(), bullets(standing_remarks(workflow))]);
    let whole = paragraphs([
        opening,
        workflow.start.issue.map(|number| format!("Closes #{number}.")).unwrap_or_default(),
        section("Known limits", known_limits),
        section("Verification", bullets(verification::lines(workflow))),
    ]);
    door.pass(&whole, Reader::Forge(workflow))
}

/// The title of the pull request.
pub fn title(workflow: &Workflow, door: &Door) -> String {
    door.pass(&workflow.closing_title(), Reader::Forge(workflow))
}

/// The description, under the title as a heading.
pub fn with_title(workflow: &Workflow, door: &Door) -> String {
    format!("# {}\n\n{}", title(workflow, door), of(workflow, door))
}

/// The findings that were not fixed or withdrawn. The reviewers' notes are for the person alone.
pub fn standing_remarks(workflow: &Workflow) -> Vec<String> {
    let mut remarks = Vec::new();
    for finding in workflow.findings.iter().filter(|it| it.severity.blocks(it.kind)) {
        let how = match finding.fate {
            Fate::Fixed | Fate::Withdrawn => continue,
            // The proof is told with the verification.
            _ if finding.is_measured() => continue,
            // A later plan has replaced the one that this was about.
            Fate::Noted | Fate::Accepted if finding.kind == ReviewKind::Plan => continue,
            Fate::Open => "Open",
            Fate::Waived => "Waived",
            Fate::Accepted => "Accepted",
            Fate::Noted => "Not confirmed fixed",
        };
        remarks.push(format!("{how}: {}", brief(&wf_verify::finding_text(finding))));
    }
    if remarks.len() > LISTED_FINDINGS {
        let more = remarks.split_off(LISTED_FINDINGS).len();
        remarks.push(format!("And {more} more from the review."));
    }
    remarks
}

/// A long remark ends with its last sentence that fits, since maintainers will read it.
fn brief(words: &str) -> String {
    let whole = text::one_line(words);
    let short = text::shorten(&whole, REMARK_CHARS);
    match short.rfind(". ") {
        Some(full_stop) if short != whole => short[..=full_stop].to_owned(),
        _ => short,
    }
}

fn bullets(items: Vec<String>) -> String {
    Vec::from_iter(items.iter().map(|item| format!("- {}", item.replace('\n', "\n  ")))).join("\n")
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("## {title}\n\n{body}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_remark_is_cut_between_sentences() {
        let long = "word ".repeat(100);
        assert_eq!(brief("It is slow. Use v1.2 instead."), "It is slow. Use v1.2 instead.");
        assert_eq!(brief(&format!("It is slow. Use v1.2. {long}")), "It is slow. Use v1.2.");
        assert!(brief(&long).ends_with('…'));
    }
}
