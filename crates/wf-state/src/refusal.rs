//! Why an event is not allowed now.

use wf_base::RepoPath;

use crate::{Action, Answer, Stage};

/// The most text that any [`Part`] may hold.
pub const MAX_TEXT_BYTES: usize = 256 << 10;
/// The most TODOs that a plan may have.
pub const MAX_TODOS: usize = 100;
/// The most characters in a TODO's title.
pub const MAX_TITLE_CHARS: usize = 500;

/// An event that was not applied. The workflow is as it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the workflow refuses this: {self:?}")]
pub enum Refusal {
    /// There is no workflow here.
    NoWorkflow,
    /// One is under way, so no other can start.
    AlreadyUnderWay,
    /// It is done or cancelled.
    Over,
    /// It is paused.
    Paused,
    /// It is not paused, so it cannot be resumed.
    NotPaused,
    /// Another process is carrying out an effect.
    Busy,
    /// It cannot move on until the open question is answered.
    Held,
    /// A finding cannot be ruled on while a question is open.
    QuestionFirst,
    /// Nothing can be undone while a question about the plan is open.
    PlanQuestionFirst,
    /// The action does not belong to the stage.
    WrongStage(Action, Stage),
    /// The outcome is not that of the pending effect.
    Stale,
    /// The text is over [`MAX_TEXT_BYTES`].
    TooLong(Part),
    /// The task is empty.
    NoTask,
    /// The plan is empty.
    NoPlan,
    /// It is still not plain what the plan's TODOs are.
    NotSplit,
    /// Every step of the plan is ticked.
    AllTicked,
    /// Nothing is said about what was learned.
    NoLearning,
    /// This step of the plan would have the agent rewrite the branch's history.
    RewritesHistory(String),
    /// There is no result to edit yet.
    NothingToEdit,
    /// The agent's question is answered with no words.
    NoAnswer,
    /// The TODOs are not a list of titles.
    BadTitles(BadTitles),
    /// Every TODO in the list is finished.
    NoTodoLeft,
    /// No question is open.
    NothingToDecide,
    /// The open question does not offer this.
    NotAnAnswer(Answer),
    /// No TODO is under way to be undone.
    NothingToUndo,
    /// The repository is not prepared, so no change is anybody's yet.
    NotPrepared,
    /// Nothing is left out at these paths.
    NotLeftOut(Vec<RepoPath>),
    /// No TODO is under way to fix a finding in.
    NoTodoToFix,
    /// The person has said fewer things than this number.
    NoSuchWords(usize),
    /// No finding has this id.
    NoSuchFinding(String),
    /// This finding does not block, so it cannot be waived.
    NotBlocking(String),
    /// Damaged state has no copy to be restored from.
    NoGoodCopy,
}

/// A text whose length is limited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Part {
    Task,
    Plan,
    Content,
    Message,
    Summary,
    Words,
    Commands,
}

/// What is wrong with a list of TODOs. Items are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadTitles {
    /// It is no JSON array, as the parser says.
    Malformed(String),
    /// It has more than [`MAX_TODOS`].
    TooMany,
    /// This item is no title.
    Empty(usize),
    /// This item is over [`MAX_TITLE_CHARS`].
    TooLong(usize),
}

/// `text` without the space around it, unless it is past the limit.
pub fn within_limit(part: Part, text: &str) -> Result<&str, Refusal> {
    if text.len() > MAX_TEXT_BYTES { Err(Refusal::TooLong(part)) } else { Ok(text.trim()) }
}
