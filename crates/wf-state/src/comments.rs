//! The comments on a pull request that a workflow works on, and the agent's answers to them.

use serde::{Deserialize, Serialize};
use wf_base::text;

use crate::{Piece, Workflow};

/// A thread, a review or a general comment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ForgeComment {
    /// Such as `C1`.
    pub label: String,
    /// Who wrote it, where, and its first words.
    pub gist: String,
    /// What the forge finds it by.
    pub handle: String,
    /// The agent's latest answer.
    pub answer: Option<CommentAnswer>,
}

/// What the agent says of a comment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommentAnswer {
    /// The number of the TODO that it came with.
    pub todo: usize,
    /// Whether the agent says that this TODO does as the comment asks.
    pub is_done: bool,
    /// What was changed, or why nothing was.
    pub words: String,
}

/// A reply that has not been through the door.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft<'a> {
    /// What it answers.
    pub comment: &'a ForgeComment,
    /// It is empty if there is nothing to post.
    pub text: String,
    /// Whether a commit on the branch deals with the comment.
    pub resolves: bool,
}

impl Workflow {
    /// A draft for each comment. Only one whose commit is on the branch says that it is done.
    pub fn drafts(&self) -> impl Iterator<Item = Draft<'_>> {
        self.start.comments.iter().map(|comment| {
            let Some(CommentAnswer { todo, is_done, words }) = &comment.answer else {
                return Draft { comment, text: String::new(), resolves: false };
            };
            let todo = self.todos.get(self.earlier_todos + todo - 1).filter(|it| it.is_done());
            let commit = todo.and_then(|todo| todo.commit.as_ref());
            let text = match commit {
                _ if !is_done => words.clone(),
                Some(id) => format!("Done in {}. {words}", text::short_id(id)),
                // It had been done before.
                None if todo.is_some_and(|it| !it.is_rewritten) => words.clone(),
                None => String::new(),
            };
            Draft { comment, text: text.trim().to_owned(), resolves: *is_done && commit.is_some() }
        })
    }

    /// Whether there is a reply to post.
    pub fn has_replies(&self) -> bool {
        let has_text = |draft: Draft<'_>| {
            let own = self.own_text(&Piece::Reply(draft.comment.label.clone()));
            !own.unwrap_or(&draft.text).is_empty()
        };
        self.drafts().any(has_text)
    }

    /// Whether the task has only comments and each has its answer, so that no file need change.
    pub fn needs_only_replies(&self) -> bool {
        self.start.has_only_comments && self.start.comments.iter().all(|it| it.answer.is_some())
    }

    /// The same, with the commits that they may name on the remote.
    pub(crate) fn can_reply(&self) -> bool {
        (self.is_pushed() || self.commit_count() == 0) && self.has_replies()
    }

    /// Keeps the answers in the `notes` of the current TODO. Returns the labels that still have none.
    pub(crate) fn take_answers(&mut self, notes: &str) -> Vec<String> {
        let todo = self.current().map_or(0, |(number, _)| number);
        for (labels, is_done, words) in answers_in(&text::printable(notes)) {
            for comment in self.start.comments.iter_mut().filter(|it| labels.contains(&it.label)) {
                // A later TODO tends to repeat what an earlier one has done.
                let was_done =
                    comment.answer.as_ref().is_some_and(|it| it.is_done && it.todo < todo);
                if !(was_done && is_done) {
                    comment.answer = Some(CommentAnswer { todo, is_done, words: words.clone() });
                }
            }
        }
        let unanswered = self.start.comments.iter().filter(|comment| comment.answer.is_none());
        unanswered.map(|comment| comment.label.clone()).collect()
    }
}

/// Each line such as `C1, C3: done: words`, with the indented lines that follow it.
fn answers_in(notes: &str) -> Vec<(Vec<String>, bool, String)> {
    let mut answers = Vec::new();
    let mut lines = notes.lines().peekable();
    while let Some(line) = lines.next() {
        let mut labels = Vec::new();
        let mut rest = line;
        let verdict = loop {
            let start = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
            let (word, after) =
                start.split_at(start.find(|c: char| !c.is_alphanumeric()).unwrap_or(start.len()));
            rest = after;
            match word.to_lowercase().as_str() {
                "and" => {}
                label if label.strip_prefix('c').is_some_and(|it| it.parse::<u32>().is_ok()) => {
                    labels.push(word.to_uppercase());
                }
                verdict @ ("done" | "declined" | "answered") => break Some(verdict.to_owned()),
                _ => break None,
            }
        };
        let Some(verdict) = verdict.filter(|_| !labels.is_empty()) else { continue };
        let mut words = after_separator(rest).to_owned();
        let indent = |line: &str| line.len() - line.trim_start().len();
        while let Some(more) = lines.next_if(|next| indent(next) > indent(line)) {
            words = format!("{words} {}", more.trim());
        }
        // A refusal with no reason is no reply.
        if verdict != "declined" || !words.trim().is_empty() {
            answers.push((labels, verdict == "done", words.trim().to_owned()));
        }
    }
    answers
}

/// Marks that touch the first word are part of it, as in `-1` or `(a)`.
fn after_separator(text: &str) -> &str {
    let first = text.find(char::is_alphanumeric).unwrap_or(text.len());
    let space = text[..first].rfind(' ').filter(|_| first < text.len());
    &text[space.unwrap_or(first)..]
}

#[cfg(test)]
mod tests {
    use super::answers_in;

    #[test]
    fn an_answer_has_a_label_and_a_verdict() {
        let notes = "C1 is the hard one.\n- **C1**: done — `total` is\n  now `sum`.\n- c2 and C3 (declined): It is public.\n\
                     C4: declined\nF1: done\nC5: answered: -1 is right.\nC6: answered.";
        let found = Vec::from_iter(
            answers_in(notes)
                .into_iter()
                .map(|(labels, is_done, words)| format!("{} {is_done} {words}", labels.join("+"))),
        );
        assert_eq!(
            found,
            [
                "C1 true `total` is now `sum`.",
                "C2+C3 false It is public.",
                "C5 false -1 is right.",
                "C6 false "
            ]
        );
    }
}
