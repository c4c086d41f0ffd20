//! What can happen to a workflow.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use wf_base::RepoPath;

use crate::{
    Action, Answer, Authorship, LastWords, Limit, Outcome, Piece, Pinned, Said, Sample, Stage,
    Summary, Usage,
};

/// Something that happens to a workflow.
#[derive(Clone, Debug)]
pub enum Event {
    /// The workflow has just been made.
    Begin {
        /// A plan of the person's, to hand in at once.
        plan: Option<String>,
        /// The checkout that it was started from, if it is in a new one that has to be set up.
        main_checkout: Option<PathBuf>,
    },
    /// The agent, or a person at a terminal, asks to move on.
    Transition(Transition),
    /// The agent's run ended, and it was not talking with the person. Its words come along if nobody
    /// is there.
    Stopped(Option<LastWords>),
    /// A provider has failed with these words in a way that should pass, perhaps after the time named.
    Outage(String, Option<SignedDuration>),
    /// The agent's model or program has failed in this way; or with none, it gets a new try.
    Failed(Option<String>),
    /// The tasks of `wf run` have cost as much as they may.
    CapReached(Limit),
    /// The pull request has this page.
    Published(String),
    /// The person answers the open question, with a note that may be empty.
    Decide(Answer, String),
    /// The person says something.
    Amend(Said),
    /// The person has written something that the agent will get later, as an [`Amend`](Self::Amend).
    Interjected,
    /// The person takes back what they said, by its number from 1.
    Retract(usize),
    /// The person lets the work stand in spite of this finding.
    WaiveFinding(String),
    /// The person wants this finding fixed, although it does not block.
    RequireFinding(String),
    /// The person sets the workflow aside.
    Pause,
    /// The person takes it up again.
    Resume,
    /// The person ends it.
    Cancel,
    /// The person discards the current TODO's work.
    Undo,
    /// The person says that what is changed in these files or folders is theirs.
    Keep(Vec<RepoPath>),
    /// The person wants their changes to these files or folders in the work.
    Include(Vec<RepoPath>),
    /// wf has looked at the files.
    Seen(Authorship),
    /// Git's hooks are these, and have to stay so.
    PinHooks(BTreeMap<String, String>),
    /// A host begins or ceases to report the agent's calls.
    Watched(bool),
    /// The person changes what is pinned.
    Repin(Box<Pinned>),
    /// The person chooses the commands for this workflow alone.
    ChooseCommands(Vec<String>),
    /// The commands have changed, and none is known to run these test files.
    Uncovered(Sample<String>),
    /// The agent gives its account of the whole work.
    Summarised(Summary),
    /// The person puts these texts in the place of wf's and the agent's.
    Edited(Vec<(Piece, String)>),
    /// A model has answered in this stage, and used this.
    Used(Stage, Usage),
    /// The agent is about to ask its model again. The workflow holds if a limit is reached.
    AboutToSpend,
    /// A host's session takes the workflow up.
    Attach {
        /// The session's id.
        session: String,
        /// The model that it is running.
        model: Option<String>,
    },
    /// The person leaves a workflow that is done, so that their next message opens no cycle.
    Leave,
    /// The effect with this ticket was carried out.
    Finished(u64, Box<Outcome>),
    /// The effect with this ticket was aborted, failed, or its process died.
    Interrupted(u64),
}

/// A request to move on.
#[derive(Clone, Debug)]
pub struct Transition {
    /// What is asked.
    pub action: Action,
    /// The titles, the plan, the notes or what was learned.
    pub content: String,
    /// The commit message.
    pub message: Option<String>,
    /// What was learned, if it comes with the work.
    pub learned: Option<String>,
    /// Answers to open findings, by id, as found in `content`.
    pub answers: Vec<(String, String)>,
    /// Who asks.
    pub caller: Caller,
}

impl Transition {
    /// A request with nothing but its content.
    pub fn new(action: Action, content: &str, caller: Caller) -> Self {
        Self {
            action,
            content: content.to_owned(),
            message: None,
            learned: None,
            answers: Vec::new(),
            caller,
        }
    }
}

/// Who is driving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Caller {
    /// The person, at a terminal.
    Person,
    /// The agent, with a person to ask.
    Attended,
    /// The agent, with nobody there.
    Unattended,
}
