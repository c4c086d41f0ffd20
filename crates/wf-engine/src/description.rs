//! A pull request's description. It has nothing of the conversation.

use wf_base::text::{self, paragraphs};
use wf_state::{EarlierWork, Fate, Piece, ReviewKind, Workflow};

use crate::door::{Door, Reader};
use crate::verification;
pub use crate::verification::lines as verified;

const LISTED_FINDINGS: usize = 6;
const REMARK_CHARS: usize = 400;

/// The description, in Markdown.
pub fn of(workflow: &Workflow, door: &Door) -> String {
    let pass = |text: String| door.pass(&text, Reader::Forge(workflow));
    let description = piece(workflow, door, &Piece::Description);
    let issue = workflow.issue().filter(|it| !closes(&description, *it));
    let limits = piece(workflow, door, &Piece::Limits);
    paragraphs([
        description,
        issue.map(|number| format!("Closes #{number}.")).unwrap_or_default(),
        section("Assumptions", piece(workflow, door, &Piece::Assumptions)),
        section("Known limits", paragraphs([limits, pass(bullets(standing_remarks(workflow)))])),
        section("Verification", piece(workflow, door, &verification_piece(workflow))),
    ])
}

/// Whether `text` has a line by which GitHub is sure to close `issue`.
fn closes(text: &str, issue: u64) -> bool {
    let lines = ["closes", "fixes", "resolves"].map(|keyword| format!("{keyword} #{issue}"));
    text.lines().any(|line| lines.contains(&line.trim_end_matches(['.', ' ']).to_lowercase()))
}

/// The person's version of what was verified lasts only until the facts change.
pub fn verification_piece(workflow: &Workflow) -> Piece {
    Piece::Verification(verification::digest(workflow))
}

/// One text as it would leave. The person's own may close issues and call on people.
pub fn piece(workflow: &Workflow, door: &Door, piece: &Piece) -> String {
    if let Some(own) = workflow.own_text(piece) {
        return door.pass(own, Reader::Model);
    }
    let drafted = match piece {
        Piece::Title => workflow.closing_title(),
        Piece::Description => opening(workflow),
        Piece::Assumptions => bullets(workflow.assumptions()),
        Piece::Limits => workflow.closing.summary.limits.trim().to_owned(),
        Piece::Verification(_) => bullets(verification::lines(workflow)),
        Piece::Message(commit) => {
            let found = workflow.closing.messages.iter().find(|(id, _)| id == commit);
            return found.map(|(_, words)| words.clone()).unwrap_or_default();
        }
        Piece::Reply(label) => {
            let found = workflow.drafts().find(|draft| draft.comment.label == *label);
            without_claims(&found.map(|draft| draft.text).unwrap_or_default())
        }
    };
    let own = door.pass(&drafted, Reader::Forge(workflow));
    let Some(EarlierWork { summary: earlier, assumptions, .. }) = &workflow.start.earlier_work
    else {
        return own;
    };
    let summary = &workflow.closing.summary;
    let is_whole = workflow.rewrites_description()
        && !summary.behaviour.is_empty()
        && workflow.current().is_none();
    match piece {
        Piece::Title => earlier.title.clone(),
        Piece::Description if !is_whole => paragraphs([earlier.behaviour.clone(), own]),
        // An agent that gives no limits has not said that the earlier ones are gone.
        Piece::Limits if !is_whole || own.is_empty() => paragraphs([earlier.limits.clone(), own]),
        Piece::Limits if own.trim_end_matches('.').eq_ignore_ascii_case("none") => String::new(),
        Piece::Assumptions => format!("{assumptions}\n{own}").trim().to_owned(),
        _ => own,
    }
}

fn opening(workflow: &Workflow) -> String {
    let opening = without_claims(&workflow.closing.summary.behaviour).trim().to_owned();
    if !opening.is_empty() && workflow.current().is_none() {
        return opening;
    }
    let own = workflow.todos.iter().skip(workflow.earlier_todos);
    let todos = own.filter(|todo| !todo.locked).map(|todo| {
        let mark = if todo.is_done() { "x" } else { " " };
        format!("[{mark}] {}", text::one_line(&todo.title))
    });
    paragraphs([opening, bullets(todos.collect())])
}

/// The title of the pull request.
pub fn title(workflow: &Workflow, door: &Door) -> String {
    text::one_line(&piece(workflow, door, &Piece::Title))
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

/// The agent's `words` without any sentence that only says that the tests pass. wf says that
/// itself, from its records.
pub(crate) fn without_claims(words: &str) -> String {
    let is_claim = |sentence: &str| {
        const SUBJECTS: &str = "test tests tested suite checks ci lint linter linters";
        const VERDICTS: &str = "pass passes passed passing green succeed succeeds clean tested";
        const FILLERS: &str = "all the existing new old other full whole unit and are is still now locally \
            fully well thoroughly docs documentation up to date updated";
        let sentence = sentence.to_lowercase();
        let words = Vec::from_iter(
            sentence.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()),
        );
        let is_in = |list: &str, word: &&str| list.split(' ').any(|known| known == *word);
        [SUBJECTS, VERDICTS].iter().all(|list| words.iter().any(|word| is_in(list, word)))
            && words
                .iter()
                .all(|word| [SUBJECTS, VERDICTS, FILLERS].iter().any(|list| is_in(list, word)))
    };
    let sentences = words.split_inclusive(['.', '!', '\n']);
    String::from_iter(sentences.filter(|sentence| !is_claim(sentence))).trim_end().to_owned()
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
    fn only_a_bare_claim_that_tests_pass_is_left_out() {
        assert_eq!(
            without_claims("Adds v1.2. All 12 tests pass. It is fast."),
            "Adds v1.2. It is fast."
        );
        assert_eq!(
            without_claims("- Adds it\n- Tests and lint are green\nFully tested."),
            "- Adds it"
        );
        assert_eq!(
            without_claims("The cache test passes on Windows now."),
            "The cache test passes on Windows now."
        );
    }

    #[test]
    fn a_long_remark_is_cut_between_sentences() {
        let long = "word ".repeat(100);
        assert_eq!(brief("It is slow. Use v1.2 instead."), "It is slow. Use v1.2 instead.");
        assert_eq!(brief(&format!("It is slow. Use v1.2. {long}")), "It is slow. Use v1.2.");
        assert!(brief(&long).ends_with('…'));
    }
}
