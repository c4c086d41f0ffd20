//! What can happen to a workflow, and what it can ask of the world.

use serde::{Deserialize, Serialize};
use wf_base::{CommitId, RepoPath, TreeId};

use wf_base::git::{Head, Sensitive};

use crate::{
    Action, Attempt, CheckResult, Choice, Fact, Pinned, Report, Stage, Summary, Tracking, Usage,
    Written,
};

/// Something that happens to a workflow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The workflow has just been made.
    Begin,
    /// The agent, or a person at a terminal, asks to move on.
    Transition(Transition),
    /// The agent's run ended with these words. The step's notice, if any, is a nudge.
    Stopped {
        /// Its last message.
        last_words: String,
        /// Whether anyone could answer a question.
        person_present: bool,
        /// Whether all that it did was to answer the person, using no tool.
        only_answered: bool,
    },
    /// The person answers a hold, with a note that may be empty.
    Decide(Choice, String),
    /// The person says something.
    Amend(String),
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
    /// The person changes what is pinned.
    Repin(Box<Pinned>),
    /// The person chooses the commands for this workflow alone.
    ChooseCommands(Vec<String>),
    /// Something was found out with no effect pending.
    Learned(Fact),
    /// The agent gives its account of the whole work.
    Summarised(Summary),
    /// A model has answered in this stage, and used this.
    Used(Stage, Usage),
    /// The agent is about to ask its model again. The workflow holds if a limit is reached.
    AboutToSpend,
    /// A Pi session takes the workflow up.
    Attach {
        /// The session's id.
        session: String,
        /// The model that it is running.
        model: Option<String>,
    },
    /// The person leaves a workflow that is done, so that their next message opens no cycle.
    Leave,
    /// wf wrote these files of its own.
    Wrote(Written),
    /// The effect with this ticket was carried out.
    Finished(u64, Outcome),
    /// Like [`Finished`](Self::Finished), with what else the effect found out.
    FinishedWith(u64, Outcome, Vec<Fact>),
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
    /// Answers to open findings, by id, as found in `content`.
    pub answers: Vec<(String, String)>,
    /// Who asks.
    pub caller: Caller,
}

impl Transition {
    /// A request with no commit message and no answers.
    pub fn new(action: Action, content: &str, caller: Caller) -> Self {
        Self { action, content: content.to_owned(), message: None, answers: Vec::new(), caller }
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

/// How to get the repository ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Preparation {
    /// Stash the person's changes.
    Stash,
    /// Commit the person's changes.
    Commit,
    /// Leave the person's changes, if any, out of every review and commit.
    Keep,
    /// Nothing: the repository has just been found [`Clean`](Inspection::Clean).
    Clean,
    /// Make no commits, and take tree ids from the repository.
    Observe,
    /// Make no commits, and take tree ids from a private git directory.
    Private,
}

/// Work that the machine needs done, each with the [`Outcome`]s that answer it. One that looks at
/// HEAD may also be answered with [`Outcome::HeadMoved`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// Look at the repository: `Inspected`.
    Inspect,
    /// Make a repository, then look at it: `Inspected`.
    Init,
    /// Carry out the choice and make the branch: `Prepared`, or `Inspected` if that failed.
    Prepare(Preparation),
    /// Take the tree id, to notice later changes: `Observed`.
    Observe,
    /// Review the plan unless the workflow is quick: `PlanChecked`.
    ReviewPlan,
    /// Only a workflow from the first release has this pending: `PlanChecked`. Today a command is
    /// run on the untouched project only after it has failed.
    Baseline,
    /// Save the plan: `Saved`.
    SavePlan,
    /// Screen the work and run preflight, keeping these notes: `Preflighted`, `Sensitive`, or
    /// `TreeChanged` if the files never stood still.
    Preflight(String),
    /// Review the attempt: `Reviewed`.
    ReviewImpl,
    /// Save what was learned: `Saved`.
    SaveSolution {
        /// What was learned.
        text: String,
        /// The message for the commit that follows.
        message: Option<String>,
    },
    /// Finish an interrupted save of what was learned, and commit nothing: `Saved`.
    RecoverSolution(String),
    /// Check the tree against the pass, then commit with this message if
    /// [`commits_now`](crate::Workflow::commits_now): `Committed`, `NotCommitted`, `TreeChanged`,
    /// `Sensitive` or `Refused`.
    Commit(Option<String>),
    /// Find out whether an interrupted commit was made: `Committed` or `NotCommitted`.
    RecoverCommit,
    /// Push the branch: `Pushed` or `Refused`.
    Push,
    /// Save the current TODO's work under a ref, then discard it: `Undone`.
    Undo,
}

impl Effect {
    /// Whether it only looks, so that it can be dropped at any moment.
    pub fn is_check(&self) -> bool {
        matches!(
            self,
            Self::Observe
                | Self::ReviewPlan
                | Self::Baseline
                | Self::Preflight(_)
                | Self::ReviewImpl
        )
    }
}

/// What the repository looks like at the start.
#[derive(Clone, Debug)]
pub enum Inspection {
    /// Git works, this is checked out, and no file at all has uncommitted changes.
    Clean(Head),
    /// Git works.
    Usable {
        /// What is checked out.
        head: Head,
        /// Files with uncommitted changes, wf's own aside.
        dirty: Vec<RepoPath>,
        /// Why an earlier choice could not be carried out.
        problem: Option<String>,
    },
    /// There is no repository.
    Missing,
    /// Git fails with these words.
    Broken(String),
    /// This operation, such as a merge, is under way.
    Busy(String),
}

/// The result of an [`Effect`].
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The repository's condition.
    Inspected(Inspection),
    /// The repository is ready, with things that the person should know.
    Prepared(Box<Tracking>, Vec<String>),
    /// The work tree's id.
    Observed(TreeId),
    /// The plan was looked at.
    PlanChecked {
        /// The review, if one was due.
        report: Option<Report>,
        /// Runs of [`missing_baseline`](crate::Workflow::missing_baseline), if any were made.
        baseline: Vec<CheckResult>,
        /// Files that changed since the tree was last observed.
        drift: Vec<RepoPath>,
        /// The work tree's id afterwards.
        tree: TreeId,
    },
    /// A document was saved at this path, or could not be for this reason.
    Saved(Result<String, String>, Written),
    /// Preflight ran, with things that the agent should know.
    Preflighted(Attempt, Vec<String>),
    /// These files need the person's say.
    Sensitive(Vec<Sensitive>),
    /// The panel answered.
    Reviewed(Report),
    /// HEAD is here, and not where wf left it.
    HeadMoved(Head),
    /// These files changed after the pass, or during every run of preflight.
    TreeChanged(Vec<RepoPath>),
    /// The commit was made.
    Committed {
        /// Its id.
        id: CommitId,
        /// Its tree's id.
        tree: TreeId,
        /// Files that hooks changed on the way.
        changed_by_hooks: Vec<RepoPath>,
    },
    /// No commit was due, there was nothing to commit, or an interrupted one was not made.
    NotCommitted,
    /// Git refused, with these words.
    Refused(String),
    /// The branch was pushed.
    Pushed,
    /// The work was discarded.
    Undone {
        /// The refs that it was saved under, one for each try; none if there was no work.
        saved: Vec<String>,
        /// How to start a git command that sees that ref.
        git: String,
    },
}
