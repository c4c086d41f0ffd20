//! Questions that only a person can answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wf_base::RepoPath;

use wf_base::git::{Head, Sensitive};

use crate::{Choice, Effect, HoldReason, Move, Split};

/// A question that the workflow waits on. While it does, it is read-only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hold {
    /// The kind of question.
    pub reason: HoldReason,
    /// The question, with what is needed to answer it.
    pub question: String,
    /// The answers. The last is always [`Choice::Cancel`].
    pub choices: Vec<Choice>,
    /// What to take up again once it is answered.
    pub(crate) resume: Option<Effect>,
    pub(crate) about: About,
}

/// What an answer applies to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum About {
    Nothing,
    Files(Vec<Sensitive>),
    Commands(Vec<String>),
    /// As the first release stored a moved HEAD.
    Head(Head),
    Move(Head, Move),
    ChangedByHooks(Vec<RepoPath>),
    /// Files to ask about, with those of them that the agent's changes can be taken from.
    KeptFiles(Vec<Sensitive>, BTreeMap<RepoPath, Split>),
    /// Which branch is meant, at the start.
    Branch,
    /// The finished work, before the push.
    Result,
    /// What a pre-push hook said.
    HooksWords(String),
}

impl Hold {
    pub(crate) fn new(reason: HoldReason, question: String, choices: &[Choice]) -> Self {
        let choices = choices.iter().copied().chain([Choice::Cancel]).collect();
        Self { reason, question, choices, resume: None, about: About::Nothing }
    }

    pub(crate) fn resuming(self, effect: Effect) -> Self {
        Self { resume: Some(effect), ..self }
    }

    pub(crate) fn about(self, about: About) -> Self {
        Self { about, ..self }
    }

    pub(crate) fn state_damaged(cause: &str, restorable: bool) -> Self {
        let opening = format!("The workflow's stored state {cause}. Your files are safe.");
        if restorable {
            let question = format!("{opening} Restore the last good copy?");
            return Self::new(HoldReason::StateDamaged, question, &[Choice::Restore]);
        }
        let question = format!("{opening} There is no good copy, so it can only be cancelled.");
        Self::new(HoldReason::StateDamaged, question, &[])
    }

    /// How to answer, in a sentence.
    pub fn way_on(&self) -> String {
        let choices: Vec<_> = self.choices.iter().map(|choice| choice.name()).collect();
        format!("Answer it with /workflow in Pi, or `wf decide {}`.", choices.join("|"))
    }

    /// Whether it asks about the finished work, and not about a plan, although its reason is
    /// [`HoldReason::PlanApproval`].
    pub fn is_about_result(&self) -> bool {
        self.about == About::Result
    }

    /// What `choice` does here.
    pub fn meaning(&self, choice: Choice) -> &'static str {
        match (&self.about, choice) {
            (About::Result, Choice::Approve) => "push it",
            (About::Result, Choice::Revise) => "ask for a change first",
            (About::Branch, Choice::Continue) => "add to this branch, and to its pull request",
            (About::Branch, Choice::Init) => "start a new branch from the base",
            (About::Branch, Choice::Keep) => "start a new branch on top of this one",
            (About::KeptFiles(..), Choice::Keep) => "take the agent's changes, and leave mine out",
            (About::HooksWords(_), Choice::Rework) => "have the agent fix what the hook reports",
            _ => self.usual_meaning(choice),
        }
    }

    fn usual_meaning(&self, choice: Choice) -> &'static str {
        match (self.reason, choice) {
            (_, Choice::Stash) => "set my changes aside in a stash",
            (_, Choice::Commit) => "commit my changes on the current branch first",
            (HoldReason::DirtyTree, Choice::Keep) => "leave them, out of every review and commit",
            (_, Choice::Keep) => "go on without commits",
            (HoldReason::HeadMoved, Choice::Retry) => "I have put HEAD back; look again",
            (_, Choice::Retry) => "try again",
            (_, Choice::Init) => "make a git repository here",
            (_, Choice::Approve) => "start implementing",
            (_, Choice::Revise) => "send it back with a note",
            (_, Choice::Require) => "the agent has to make it pass",
            (_, Choice::Excuse) => "let it fail until it first passes",
            (_, Choice::Exclude) => "leave it on disk, out of every review and commit",
            (_, Choice::Include) => "review and commit it as it is",
            (_, Choice::Rework) => "send it back to the agent",
            (_, Choice::Waive) => "go on without a pass, recorded as my waiver",
            (_, Choice::Continue) => "let the agent go on, up to the same limits again",
            (_, Choice::Replan) => "go back to planning, keeping the work",
            (HoldReason::CommitFailed, Choice::Accept) => "let the hooks change these, unreviewed",
            (_, Choice::Accept) => "go on from there",
            (_, Choice::Pause) => "pause the workflow",
            (_, Choice::Skip) => "finish without pushing",
            (_, Choice::Restore) => "go back to the last good copy",
            (_, Choice::Cancel) => "end the workflow, keeping all work",
        }
    }
}

impl Choice {
    /// Whether the agent will want to know why.
    pub fn invites_note(self) -> bool {
        matches!(self, Self::Revise | Self::Replan)
    }
}
