//! What a step has to tell. Those that go into the log are part of the stored format.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wf_base::git::Head;
use wf_base::{CommitId, RepoPath};

use crate::{
    Answer, CheckResult, Checked, CommandList, Destination, EndedBranch, GitRefusal, Hold,
    KeptLocal, LostTest, NoPush, Objection, Omission, PushRefusal, Question, RemoteBase, Rescue,
    RewrittenTest, RoundName, Sensitive, SignOffWanted, StaysLocal, Survivor, Tidied, Usage,
    Verdict, Whereabouts,
};

/// Something that has happened. It holds whatever about it can change later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each is described by its words, in wf-session")]
pub enum Notice {
    // The start.
    Started {
        title: String,
    },
    OwnCheckout(PathBuf),
    StashCutShort,
    Stashed(Vec<CommitId>),
    NotSaved(Sensitive),
    Saved {
        files: usize,
        head: Head,
    },
    NotAllSetAside,
    Kept(Sample<RepoPath>),
    UnpublishedBase(Sample<(CommitId, String)>),
    BehindUpstream(String),
    Unreached {
        remote: String,
        why: String,
    },
    FromRemoteBase(RemoteBase),
    FromLocalBase(RemoteBase, StaysLocal),
    BranchEnded(EndedBranch),
    NotSignedOff(SignOffWanted),
    BaseCheckout(Result<PathBuf, String>),
    BuildsOn(String),
    Destination(Destination),

    // The plan.
    TodosSet,
    PlanSplit {
        todos: Vec<String>,
        ticked: Vec<String>,
    },
    PlanNotSplit,
    BranchNamed(String),
    BranchNotNamed(String),
    PlanSentBack {
        remarks: Vec<String>,
    },
    PlanAccepted {
        todos: usize,
        commands: CommandList,
    },
    PlanSaved(Result<String, String>),
    Replanning,

    // The checks.
    CommandsChosen(CommandList),
    CommandsRemembered,
    Followed {
        from: String,
        to: String,
    },
    NoLongerExcused(String),
    Omitted(Omission),
    BaseUnknown {
        command: String,
        why: String,
    },
    CheckoutLacks {
        commands: Vec<String>,
        files: Sample<RepoPath>,
    },
    Unresolved(Sample<RepoPath>),
    NoChange,
    Slips,
    Unsteady(Sample<RepoPath>),
    FullSetRuns,
    ChecksPassed {
        runs: Vec<Checked>,
        cached: bool,
    },
    ChecksFailed(Vec<String>),
    ChecksPrinted(Vec<CheckResult>),
    StillExcused(Checked),
    NewFailures(Sample<String>),
    UnsteadyTests(Sample<String>),
    LostTests {
        tests: Sample<LostTest>,
    },
    LostTestsAgain {
        tests: Sample<LostTest>,
        notes: String,
    },
    RewrittenTests(Sample<RewrittenTest>),
    Survivors(Vec<Survivor>),
    Deferred(Vec<String>),
    Proved {
        summary: String,
    },
    IdleTests {
        summary: String,
    },
    IdleTestsAgain {
        summary: String,
        notes: String,
    },

    // Review.
    Round {
        name: RoundName,
        verdict: Verdict,
        reviewers: usize,
        used: Usage,
    },
    Reviewed {
        for_person: String,
        for_agent: String,
    },
    PassStands,
    FailureStands {
        objection: Objection,
        open: Vec<String>,
    },
    RoundRepeated(RoundName),
    StillReproduced(Vec<String>),
    ScriptsPrinted(Vec<String>),
    ReviewWaived,
    FindingWaived(String),
    FindingRequired(String),

    // Commits.
    SolutionNotSaved(String),
    KeptLocal(KeptLocal),
    CommandsChangedSincePass,
    ChangedSincePass(Sample<RepoPath>),
    ChangedByHooks(Sample<RepoPath>),
    CommitRefused,
    CommitToRepeat(GitRefusal),
    CommitCutShort,
    /// It has no commit once that has left the branch.
    Committed {
        todos: Vec<usize>,
        commit: Option<CommitId>,
    },
    HooksChanged(Sample<RepoPath>),
    Finished {
        todo: usize,
        was_commit_due: bool,
    },
    NothingToMerge {
        todo: usize,
    },
    Merged {
        branch: String,
        conflicts: usize,
    },
    Accepted(Vec<CommitId>),
    NewStartingPoint,

    // The end.
    TodoAdded {
        number: usize,
        title: String,
    },
    PushSkipped(NoPush),
    Pushed,
    PushPutOff(PushRefusal),
    Done(Option<Whereabouts>),
    WaysOn,
    Rebased,
    /// A rebase on this base would change nothing.
    UpToDate(String),
    Unanswered(Vec<String>),
    Edited,
    NotReworded {
        why: String,
        messages: Vec<String>,
    },
    RepliesWait,
    Halted(crate::Halt),
    Replied(Result<String, String>),
    PullRequest(Result<String, String>),
    Cancelled(Option<Whereabouts>),
    Tidied(Tidied),
    Left,

    // The person.
    Asked(Question),
    Chose(Answer),
    NoteGiven(String),
    SentBack(Box<Hold>),
    Theirs(Sample<RepoPath>),
    Rescued(Rescue),
    Included(Sample<RepoPath>),
    TakenBack(Vec<CommitId>),
    Split(Sample<RepoPath>),
    Excluded(Sample<RepoPath>),
    LeftToHooks(Sample<RepoPath>),
    Said(String),
    WordsKept,
    Retracted(String),
    SettingsChanged,
    Paused,
    Resumed,
    NothingToUndo {
        todo: usize,
    },
    Undone {
        todo: usize,
        saved: Vec<String>,
        git: String,
    },
    UndoCutShort,

    // The rest.
    Reworking,
    Nudge,
    Interrupted,
    Restored,
    Abandoned,
    /// An entry of a log that was stored as text.
    Worded(String),
}

/// The first few of a list that may be very long, and its length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample<T> {
    /// As many as are ever shown.
    pub first: Vec<T>,
    /// How many there are.
    pub total: usize,
}

impl<T: AsRef<str>> Sample<T> {
    /// The first `limit` with commas between, and how many more there are.
    pub fn list(&self, limit: usize) -> String {
        let items = self.first.iter().map(T::as_ref).chain(std::iter::repeat(""));
        wf_base::text::list(items.take(self.total), limit.min(self.first.len()))
    }
}

impl<T> Sample<T> {
    /// Takes out the items that are not wanted, as far as they are known.
    pub fn retain(&mut self, is_wanted: impl Fn(&T) -> bool) {
        self.total -= self.first.extract_if(.., |item| !is_wanted(item)).count();
    }

    /// The same sample, with each item put through `change`.
    pub fn map<U>(&self, change: impl FnMut(&T) -> U) -> Sample<U> {
        Sample { first: self.first.iter().map(change).collect(), total: self.total }
    }
}

impl<T> Default for Sample<T> {
    fn default() -> Self {
        Self { first: Vec::new(), total: 0 }
    }
}

impl<T> FromIterator<T> for Sample<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter();
        let first: Vec<_> = items.by_ref().take(20).collect();
        Self { total: first.len() + items.count(), first }
    }
}
