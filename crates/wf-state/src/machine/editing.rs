//! The person's last word on what leaves the clone.

use wf_base::{CommitId, text};

use super::{Question, Step};
use crate::{Effect, Life, Notice, Part, Piece, Refusal, Reworded, Stage, Workflow, within_limit};

impl Workflow {
    /// Whether the result is there to be edited.
    pub fn is_editable(&self) -> bool {
        let question = self.open_hold().map(|hold| &hold.question);
        self.can_reword()
            || question == Some(&Question::PostReplies)
            || (self.stage == Stage::Done && self.life == Life::Running)
    }

    /// Whether the commits' messages are part of that.
    pub fn can_reword(&self) -> bool {
        self.open_hold().is_some_and(|it| matches!(it.question, Question::ApproveResult { .. }))
    }
}

impl Step {
    pub(super) fn edited(&mut self, edits: Vec<(Piece, String)>) -> Result<(), Refusal> {
        self.require_idle()?;
        if !self.workflow.is_editable() {
            return Err(Refusal::NothingToEdit);
        }
        let mut messages = Vec::new();
        for (piece, words) in edits {
            let words = text::printable(within_limit(Part::Summary, &words)?);
            let closing = &mut self.workflow.closing;
            match piece {
                Piece::Title | Piece::Message(_) if words.is_empty() => {}
                Piece::Message(id) if closing.messages.iter().any(|it| it.0 == id) => {
                    messages.push((id, words));
                }
                Piece::Message(_) => return Err(Refusal::Stale),
                piece => closing.edits.push((piece, words)),
            }
        }
        self.announce(Notice::Edited);
        if !messages.is_empty() {
            if !self.workflow.can_reword() {
                return Err(Refusal::Stale);
            }
            self.workflow.hold = None;
            self.request(Effect::Reword(messages));
        }
        Ok(())
    }

    pub(super) fn reworded(
        &mut self,
        asked: Vec<(CommitId, String)>,
        result: Result<Reworded, String>,
    ) {
        match result {
            Ok(Reworded { successors, messages }) => {
                self.workflow.follow_successors(&successors);
                self.workflow.closing.messages = messages;
            }
            Err(_) if asked.is_empty() => {}
            Err(why) => {
                let messages = asked.into_iter().map(|(_, words)| words).collect();
                self.send_back(Notice::NotReworded { why, messages });
            }
        }
        self.complete();
    }
}
