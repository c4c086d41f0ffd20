//! A pull request's description. It has nothing of the conversation.

use wf_base::text::{self, paragraphs};
use wf_state::{CheckOutcome, Clearance, Fate, ProofResult, ReviewKind, Summary, Todo, Workflow};

use crate::door::{Door, Reader};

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
        section("Verification", bullets(verification(workflow))),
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

fn verification(workflow: &Workflow) -> Vec<String> {
    let quoted = |text: &str| format!("`{}`", text::one_line(text));
    let last_pass = workflow.todos.iter().rev().find_map(|todo| todo.pass.as_ref());
    let [passed, failed] = [true, false].map(|has_passed| {
        let checks = last_pass.iter().flat_map(|pass| &pass.checks);
        let checks = checks.filter(|it| (it.outcome == CheckOutcome::Passed) == has_passed);
        text::list(checks.map(|it| quoted(workflow.spelled(&it.command))), 8)
    });
    let mut lines = Vec::new();
    if !passed.is_empty() {
        lines.push(format!("Passed: {passed}."));
    } else if failed.is_empty() {
        lines.push("No test or linter is recorded as run.".to_owned());
    }
    if !failed.is_empty() {
        lines.push(format!("Failing, and excused or waived: {failed}."));
    }
    for (result, words) in [
        (ProofResult::Proved, "The changed tests fail without the change"),
        (ProofResult::PassesWithout, "The changed tests also pass without the change"),
    ] {
        let has_result = |todo: &Todo| todo.proof.as_ref().is_some_and(|it| it.result == result);
        lines.extend(about_todos(workflow, words, has_result));
    }
    for (is_waived, words) in [(false, "Reviewed by models"), (true, "Review was waived")] {
        let was_so =
            |todo: &Todo| todo.pass.as_ref().is_some_and(|it| it.by.is_waiver() == is_waived);
        lines.extend(about_todos(workflow, words, was_so));
    }
    if workflow.plan.as_ref().and_then(|it| it.cleared.as_ref()).is_some_and(Clearance::is_waiver) {
        lines.push("The plan's review was waived.".to_owned());
    }
    let excluded = text::list(workflow.custody.excluded.iter().map(|path| quoted(path)), 5);
    if !excluded.is_empty() {
        lines.push(format!("Excluded from the commits: {excluded}."));
    }
    lines
}

/// `words`, with the TODOs that they are true of unless that is all; `None` if it is none.
fn about_todos(
    workflow: &Workflow,
    words: &str,
    is_true_of: impl Fn(&Todo) -> bool,
) -> Option<String> {
    let todos = || workflow.todos.iter().filter(|todo| !todo.locked);
    let titles = todos().filter(|todo| is_true_of(todo));
    let titles: Vec<_> = titles.map(|it| format!("\"{}\"", text::gist(&it.title, 50))).collect();
    match titles.len() {
        0 => None,
        count if count == todos().count() => Some(format!("{words}.")),
        _ => Some(format!("{words}: {}.", text::list(titles, 3))),
    }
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
    Vec::from_iter(items.iter().map(|item| format!("- {item}"))).join("\n")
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
