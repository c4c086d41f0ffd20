//! What an effect finds out besides its outcome.

use std::collections::BTreeMap;

use wf_base::RepoPath;
use wf_base::git::Remote;

use crate::{Check, Merging, Move, Proof, Split};

/// Something that comes with an [`Outcome`](crate::Outcome), in
/// [`Event::FinishedWith`](crate::Event::FinishedWith).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fact {
    /// These commands were detected. They stay even if their manifest goes.
    Detected(Vec<Check>),
    /// This command passed for the whole project, and not only for some of its packages.
    PassedInFull(String),
    /// This command was run on the tree that the TODO started from.
    OnBase {
        /// The command.
        command: String,
        /// Whether it passed there.
        passed: bool,
    },
    /// The commands could not be run on the tree to be committed, for this reason.
    ChecksNotRun(String),
    /// These commands were not due for this work.
    Deferred(Vec<String>),
    /// Some command was not due, or covered only some packages.
    RanInPart,
    /// A command's folder was renamed.
    Followed {
        /// The command as it was.
        from: String,
        /// The command for the new folder.
        to: Check,
    },
    /// The work removes the folder that this command runs in.
    FolderRemoved(String),
    /// Names the test files that no command is known to run, if there are any.
    Uncovered(Option<String>),
    /// What detected commands run as here, where that is not how they are listed.
    Spellings(BTreeMap<String, String>),
    /// Whether the changed tests fail without the change.
    Proof(Proof),
    /// The name that the workflow's new branch gets.
    BranchName(String),
    /// HEAD is on an earlier workflow's branch, which left this one if that is known.
    OnEarlierBranch(Option<String>),
    /// This is where a push would go now.
    Remote(Option<Remote>),
    /// Git's refusal is for the person to mend, in this way.
    NeedsPerson(String),
    /// It was a hook that refused the push.
    RefusedByHook,
    /// wf's notes were moved out of the work tree, for this reason. Each path has its new one.
    NotesKeptLocal(String, BTreeMap<String, String>),
    /// In these kept files, the agent's changes can be told from the person's.
    Separable(BTreeMap<RepoPath, Split>),
    /// A line for each file that the whole work changes.
    Outline(Vec<String>),
    /// The TODO's merge is in the files; none if the branch has everything already.
    MergeStarted(Option<Merging>),
    /// The merge could not be started, for this reason.
    MergeFailed(String),
    /// These files still have conflict markers.
    Unresolved(Vec<RepoPath>),
    /// The work changes no file, so there is nothing to review.
    NoChange,
    /// What the agent is told of a round, in place of the summary.
    ToldToAgent(String),
    /// What reviewers want the person to know.
    Notes(Vec<String>),
    /// The instructions for agents that git does not have, by the name of their file.
    UntrackedInstructions(Vec<(String, String)>),
    /// These untracked folders hold the person's kept files.
    KeptFolders(Vec<RepoPath>),
    /// What lies behind [`Outcome::HeadMoved`](crate::Outcome::HeadMoved).
    Moved(Move),
    /// It was git's hooks that changed the files of
    /// [`Outcome::TreeChanged`](crate::Outcome::TreeChanged), and their commit was taken back.
    ChangedByHooks,
}
