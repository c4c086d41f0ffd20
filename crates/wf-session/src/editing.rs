//! All that is about to leave the clone, as one text for the person's editor.

use wf_base::text;
use wf_engine::description;
use wf_engine::door::Door;
use wf_state::{Piece, Workflow};

const PREFACE: &str = "Edit the text under each heading, and leave the headings as they are. Your \
    Verification lasts until the branch changes. wf adds `Wf-Change` to each commit, unless \
    git.trailers is false.";

/// The text to edit.
pub fn document(workflow: &Workflow) -> String {
    let door = Door::default();
    let parts = pieces(workflow).into_iter().map(|(heading, piece)| {
        text::paragraphs([heading, description::piece(workflow, &door, &piece)])
    });
    text::paragraphs([PREFACE.to_owned()].into_iter().chain(parts)) + "\n"
}

/// What the person has changed in the [`document`]. A part whose heading is gone stays as it was.
pub fn changes(workflow: &Workflow, edited: &str) -> Vec<(Piece, String)> {
    let pieces = pieces(workflow);
    let mut parts: Vec<(Piece, String)> = Vec::new();
    for line in edited.lines() {
        if let Some((_, piece)) = pieces.iter().find(|(heading, _)| heading == line.trim()) {
            parts.push((piece.clone(), String::new()));
        } else if let Some((_, words)) = parts.last_mut() {
            *words += &format!("{line}\n");
        }
    }
    let door = Door::default();
    parts
        .retain(|(piece, words)| words.trim() != description::piece(workflow, &door, piece).trim());
    parts
}

/// Each reply as it would be posted, under the comment that it answers.
pub(crate) fn replies(workflow: &Workflow) -> String {
    text::paragraphs(workflow.drafts().map(|draft| {
        let (label, gist) = (&draft.comment.label, &draft.comment.gist);
        let reply = description::piece(workflow, &Door::default(), &Piece::Reply(label.clone()));
        match reply.replace('\n', "\n> ") {
            reply if reply.is_empty() => format!("{label} {gist}\nNo reply."),
            reply if draft.resolves => {
                format!(
                    "{label} {gist}\n> {reply}\n(If that is a thread, posting this resolves it.)"
                )
            }
            reply => format!("{label} {gist}\n> {reply}"),
        }
    }))
}

fn pieces(workflow: &Workflow) -> Vec<(String, Piece)> {
    let mut pieces = Vec::new();
    let is_open = workflow.branch().is_some_and(|branch| workflow.describes(branch));
    if is_open && (workflow.has_committed() || workflow.start.comments.is_empty()) {
        pieces.push(("Title".to_owned(), Piece::Title));
        pieces.push(("Description".to_owned(), Piece::Description));
        if !workflow.assumptions().is_empty() {
            pieces.push(("Assumptions".to_owned(), Piece::Assumptions));
        }
        pieces.push(("Known limits".to_owned(), Piece::Limits));
        // An edit must not replace lines about earlier work that the person was not shown.
        if workflow.start.earlier_work.is_none() || workflow.earlier_todos > 0 {
            pieces.push(("Verification".to_owned(), description::verification_piece(workflow)));
        }
    }
    if workflow.can_reword() {
        for (id, _) in &workflow.closing.messages {
            pieces.push((format!("Commit {}", text::short_id(id)), Piece::Message(id.clone())));
        }
    } else {
        // A reply names its commit, whose id is settled only by the push.
        for comment in &workflow.start.comments {
            let heading =
                format!("Reply, or nothing, to {} {}", comment.label, comment.gist.trim());
            pieces.push((heading, Piece::Reply(comment.label.clone())));
        }
    }
    pieces.into_iter().map(|(heading, piece)| (format!("==== {heading}"), piece)).collect()
}
