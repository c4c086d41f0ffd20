//! What a workflow has delivered, in the few words that a pull request needs.

use serde::{Deserialize, Serialize};
use wf_base::text::{self, paragraphs};

use crate::settings::PlanApproval;
use crate::{Clearance, Fate, Finding, ProofResult, ReviewKind, Workflow};

const LISTED_FINDINGS: usize = 6;
const LISTED_FILES: usize = 12;
const REMARK_CHARS: usize = 400;

/// The agent's account of the whole work. A part that it has not given is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Summary {
    /// One line.
    pub title: String,
    /// What now behaves differently.
    pub behaviour: String,
    /// What it does not do.
    pub limits: String,
}

/// How the workflow ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Closing {
    pub summary: Summary,
    /// A line for each file that the whole work changes.
    pub outline: Vec<String>,
    /// Whether a person is there to see the result, and has not yet.
    pub awaits_person: bool,
}

impl Workflow {
    /// The agent's account of the whole work.
    pub fn summary(&self) -> &Summary {
        &self.closing.summary
    }

    /// Whether the person is to see the result before it is pushed.
    pub fn shows_result(&self) -> bool {
        self.closing.awaits_person && self.pinned.settings.plan_approval == PlanApproval::Ask
    }

    /// The title of the pull request.
    pub fn closing_title(&self) -> String {
        let given = text::one_line(&self.summary().title);
        match &self.outset.subject {
            _ if !given.is_empty() => text::shorten(&given, 100),
            Some(subject) => text::shorten(&text::one_line(subject), 100),
            None => self.title(),
        }
    }

    /// The description of the pull request, in Markdown. It has nothing of the conversation.
    pub fn closing_text(&self) -> String {
        let Summary { behaviour, limits, .. } = self.summary();
        let mut opening = behaviour.trim().to_owned();
        if opening.is_empty() || self.current().is_some() {
            let todos = self.todos.iter().filter(|todo| !todo.locked).map(|todo| {
                let mark = if todo.is_done() { "x" } else { " " };
                format!("- [{mark}] {}", text::one_line(&todo.title))
            });
            opening = paragraphs([opening, Vec::from_iter(todos).join("\n")]);
        }
        let known_limits = paragraphs([limits.trim().to_owned(), bullets(self.standing_remarks())]);
        self.without_scratch_paths(&paragraphs([
            opening,
            self.outset.issue.map(|number| format!("Closes #{number}.")).unwrap_or_default(),
            section("Known limits", known_limits),
            section("Verification", bullets(self.verification())),
        ]))
    }

    /// The title, the description and the files, for the person who is about to push them.
    pub(crate) fn closing_overview(&self) -> String {
        let outline = &self.closing.outline;
        let mut files: Vec<_> = outline.iter().take(LISTED_FILES).cloned().collect();
        if outline.len() > LISTED_FILES {
            files.push(format!("and {} more", outline.len() - LISTED_FILES));
        }
        let title = format!("# {}", self.closing_title());
        paragraphs([title, self.closing_text(), section("Files", bullets(files))])
    }

    /// The findings that were not fixed or withdrawn, and the reviewers' notes.
    pub fn standing_remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        for finding in self.findings.iter().filter(|it| it.severity.blocks(it.kind)) {
            let how = match finding.fate {
                Fate::Fixed | Fate::Withdrawn => continue,
                // A later plan has replaced the one that this was about.
                Fate::Noted if finding.kind == ReviewKind::Plan => continue,
                Fate::Open => "Open",
                Fate::Waived => "Waived",
                Fate::Noted if finding.is_accepted() => "Accepted",
                Fate::Noted => "Not confirmed fixed",
            };
            remarks.push(format!("{how}: {}", brief(&finding.text)));
        }
        // The note about an accepted finding repeats it.
        let notes = self.notes.iter().filter(|note| !note.text.contains(Finding::ACCEPTED));
        remarks.extend(notes.map(|note| brief(&note.text)));
        if remarks.len() > LISTED_FINDINGS {
            let more = remarks.split_off(LISTED_FINDINGS).len();
            remarks.push(format!("And {more} more from the review."));
        }
        remarks
    }

    fn verification(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let quoted = |command: &String| format!("`{}`", text::one_line(self.spelled(command)));
        let mut passed = Vec::new();
        let mut failed = Vec::new();
        let last_evidence = self.todos.iter().rev().find_map(|todo| todo.evidence.as_ref());
        for ran in last_evidence.iter().flat_map(|record| &record.checks) {
            let list =
                if ran.outcome == crate::CheckOutcome::Passed { &mut passed } else { &mut failed };
            list.push(quoted(&ran.command));
        }
        if !passed.is_empty() {
            lines.push(format!("Passed: {}.", text::list(passed, 8)));
        } else if failed.is_empty() {
            lines.push("No test or linter is recorded as run.".to_owned());
        }
        if !failed.is_empty() {
            lines.push(format!("Failing, and excused or waived: {}.", text::list(failed, 8)));
        }
        lines.extend(self.proof_lines());
        lines.extend(self.review_lines());
        let excluded =
            self.custody.excluded.iter().map(|path| format!("`{}`", text::one_line(path)));
        if !self.custody.excluded.is_empty() {
            lines.push(format!("Excluded from the commits: {}.", text::list(excluded, 5)));
        }
        lines
    }

    fn proof_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (result, words) in [
            (ProofResult::Proved, "The changed tests fail without the change"),
            (ProofResult::PassesWithout, "The changed tests also pass without the change"),
        ] {
            let has_result =
                |todo: &crate::Todo| todo.proof.as_ref().is_some_and(|it| it.result == result);
            lines.extend(self.about_todos(words, has_result));
        }
        lines
    }

    fn review_lines(&self) -> Vec<String> {
        let is_waived = |by: &Clearance| matches!(by, Clearance::Waiver(_));
        let mut lines = Vec::from_iter(self.about_todos("Reviewed by models", |todo| {
            todo.pass.as_ref().is_some_and(|pass| !is_waived(&pass.by))
        }));
        lines.extend(self.about_todos("Review was waived", |todo| {
            todo.pass.as_ref().is_some_and(|pass| is_waived(&pass.by))
        }));
        if self.plan.as_ref().and_then(|plan| plan.cleared.as_ref()).is_some_and(is_waived) {
            lines.push("The plan's review was waived.".to_owned());
        }
        lines
    }

    /// `words`, with the TODOs that they are true of unless that is all; `None` if it is none.
    fn about_todos(
        &self,
        words: &str,
        is_true_of: impl Fn(&crate::Todo) -> bool,
    ) -> Option<String> {
        let todos: Vec<_> = self.todos.iter().filter(|todo| !todo.locked).collect();
        let titles: Vec<_> =
            todos.iter().filter(|todo| is_true_of(todo)).map(|it| &it.title).collect();
        match titles.len() {
            0 => None,
            count if count == todos.len() => Some(format!("{words}.")),
            _ => {
                let titles = titles
                    .iter()
                    .map(|it| format!("\"{}\"", text::shorten(&text::one_line(it), 50)));
                Some(format!("{words}: {}.", text::list(titles, 3)))
            }
        }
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

impl Workflow {
    /// A path in a temporary folder means nothing to anyone else, so only its file's name is kept.
    /// One that the task or the plan names is part of the product.
    fn without_scratch_paths(&self, words: &str) -> String {
        const SCRATCH: [&str; 5] =
            ["/tmp/", "/private/tmp/", "/var/folders/", "/private/var/", "$TMPDIR/"];
        let plan = self.plan.as_ref().map_or("", |plan| &plan.text);
        let mut result = String::new();
        for piece in words.split_inclusive([' ', '\n', '`', '(', '"', '\'', '=']) {
            let path = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            let is_scratch = SCRATCH.iter().any(|folder| piece.starts_with(folder))
                || (piece.starts_with('/') && piece.contains("/.git/"));
            let is_planned = || self.start.description.contains(path) || plan.contains(path);
            result += match piece.rsplit_once('/') {
                Some((_, name)) if is_scratch && !is_planned() => name,
                _ => piece,
            };
        }
        result
    }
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
