//! What a workflow can ask of the world, and all that each request finds out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wf_base::git::{Head, Remote};
use wf_base::{CommitId, RepoPath, TreeId};

use crate::{
    Attempt, Check, CheckResult, EndedBranch, Finding, Merging, Move, Notice, OtherCommit, Pinned,
    Proof, Proposal, Rebased, RemoteBase, Report, Sample, Screened, SignOffWanted, TakenBack,
    Tracking,
};

/// Work that the machine needs done. It is stored before it is carried out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// Get the workflow's new checkout ready. It was started from the one at this path.
    SetUpWorktree(PathBuf),
    /// Look at the repository.
    Inspect,
    /// Make a repository, then look at it.
    Init,
    /// Carry out the choice about the person's changes, and make the branch.
    Prepare(Preparation),
    /// Keep the person's answer about signing off for this clone.
    RememberSignOff(bool),
    /// Give the workflow's branch this name from the plan, if it is a good one.
    NameBranch(String),
    /// Review the plan unless the workflow is quick.
    ReviewPlan,
    /// Keep these changes to the commands for the clone's later workflows.
    RememberCommands(Proposal),
    /// Save the plan.
    SavePlan,
    /// Merge this branch into the files.
    Merge(String),
    /// Screen the work and run the checks, keeping these notes.
    Preflight(String),
    /// Review the attempt.
    ReviewImpl,
    /// Save what was learned.
    SaveSolution {
        /// What was learned.
        text: String,
        /// The message for the commit that follows.
        message: Option<String>,
    },
    /// Finish an interrupted save of what was learned, and commit nothing.
    RecoverSolution(String),
    /// Check the tree against the pass, then commit with this message if
    /// [`commits_now`](crate::Workflow::commits_now).
    Commit(Option<String>),
    /// Find out whether an interrupted commit was made.
    RecoverCommit,
    /// Give these commits these messages.
    Reword(Vec<(CommitId, String)>),
    /// Find out where a push would go now.
    FindRemote,
    /// Push the branch.
    Push,
    /// Open or update the branch's pull request.
    OpenPullRequest,
    /// Post the replies to its comments.
    Reply,
    /// Save the current TODO's work under a ref, then discard it.
    Undo,
    /// Make what is changed in these files or folders the person's.
    Keep(Vec<RepoPath>),
    /// Take back the unfinished merge of this branch, and move uncommitted documents into the clone.
    TidyUp(Option<String>),
}

impl Effect {
    /// Whether it only looks, so that it can be dropped at any moment.
    pub fn is_check(&self) -> bool {
        matches!(self, Self::ReviewPlan | Self::Preflight(_) | Self::ReviewImpl)
    }

    /// Whether it only begins something, so that cancelling does not finish it first.
    pub fn is_beginning(&self) -> bool {
        matches!(
            self,
            Self::SetUpWorktree(_)
                | Self::NameBranch(_)
                | Self::Merge(_)
                | Self::OpenPullRequest
                | Self::Reply
        )
    }
}

/// The result of the [`Effect`] of the same name.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Outcome {
    /// The commands that are found there once it is ready.
    SetUpWorktree(Vec<Check>),
    /// Also that of `Init`.
    Inspect(Inspection),
    /// If it could not be carried out, how the repository is now.
    Prepare(Result<Prepared, Inspection>),
    RememberSignOff,
    /// The name that the branch has now, unless the plan's would not do.
    NameBranch(Option<String>),
    ReviewPlan(PlanReview),
    RememberCommands,
    SavePlan(Saved),
    /// No merge if the branch has everything already, or git's words if it failed.
    Merge(Result<Option<Merging>, String>),
    Preflight(Preflight),
    ReviewImpl(Report),
    /// Also that of `RecoverSolution`.
    SaveSolution(Saved),
    /// With wf's own files, if those had to be left out.
    Commit(Commit, Option<KeptLocal>),
    RecoverCommit(Option<Committed>),
    /// The commits that were replaced, or why the messages stay.
    Reword(Result<Reworded, String>),
    FindRemote(Option<Remote>),
    Push(Push),
    /// What the forge says, or why it could not be asked.
    OpenPullRequest(Result<String, String>),
    /// What was posted, or why not all of it was.
    Reply(Result<String, String>),
    Undo(Undo),
    /// The files, and the commits that held some of them.
    Keep(BTreeSet<RepoPath>, Option<TakenBack>),
    TidyUp(Tidied),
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
    /// Nothing: the repository has just been found clean.
    Clean,
    /// Make no commits, and take tree ids from the repository.
    Observe,
    /// Make no commits, and take tree ids from a private git directory.
    Private,
}

/// What the repository looks like at the start.
pub type Inspection = Result<Usable, GitTrouble>;

/// A repository in which git works.
#[derive(Clone, Debug, Default)]
pub struct Usable {
    /// What is checked out.
    pub head: Head,
    /// Whether no file at all has uncommitted changes.
    pub is_clean: bool,
    /// Files with uncommitted changes, wf's own aside.
    pub dirty: Sample<RepoPath>,
    /// What an earlier try at setting them aside has left.
    pub earlier_try: FailedTry,
    /// Whether HEAD is on an earlier workflow's branch.
    pub is_on_earlier_branch: bool,
    /// The branch that the earlier workflow or the ended branch left, if that is known.
    pub earlier_base: Option<String>,
    /// A name that is free for the workflow's new branch, if it needs one.
    pub branch_name: Option<String>,
    /// Some of the project's own names for branches.
    pub branch_examples: Vec<String>,
    /// What has become of the current branch on its remote.
    pub ended: Option<EndedBranch>,
    /// The new branch's base as a remote has it, if that is not where HEAD is.
    pub remote_base: Option<RemoteBase>,
    /// Why the project seems to want a sign-off, if the person has not said whether to give it.
    pub sign_off_wanted: Option<SignOffWanted>,
    /// What was learned of the remotes on the way.
    pub notices: Vec<Notice>,
}

/// What is left of a try at getting the repository ready. It is empty if there was none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FailedTry {
    /// Git's words; none if it was cut short.
    pub words: Option<String>,
    /// The stash entries that hold the person's changes.
    pub stashes: Vec<CommitId>,
}

/// Why wf cannot commit here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum GitTrouble {
    /// There is no repository.
    Missing,
    /// Git fails.
    Broken(FailedTry),
    /// This operation, such as a merge, is under way.
    Busy(String),
    /// Git could not make a commit.
    CannotCommit(GitRefusal),
}

/// A repository that is ready.
#[derive(Clone, Debug, Default)]
pub struct Prepared {
    /// How it stands.
    pub tracking: Tracking,
    /// The untracked folders that hold the person's kept files.
    pub kept_folders: BTreeSet<RepoPath>,
    /// What detected commands run as here, where that is not how they are listed.
    pub spellings: BTreeMap<String, String>,
    /// The instructions for agents that git does not have, by the name of their file.
    pub untracked_instructions: Vec<(String, String)>,
    /// A digest of each of git's hooks, by its name.
    pub hooks: BTreeMap<String, String>,
    /// The work of earlier workflows on the branch.
    pub earlier_work: Option<crate::EarlierWork>,
    /// The settings, commands and rules, if they have come from a newer base.
    pub pinned: Option<Box<Pinned>>,
    /// What was done, or seen, on the way.
    pub notices: Vec<Notice>,
}

/// A look at the plan.
#[derive(Clone, Debug)]
pub struct PlanReview {
    /// The review; none in a quick workflow.
    pub report: Option<Report>,
    /// The test files that no command is known to run.
    pub uncovered: Sample<String>,
    /// The linters of the project's CI that are not installed.
    pub unavailable: Vec<String>,
}

/// A document's path, or why it could not be saved. The path is from the top of the work tree, or
/// absolute if it is outside.
pub type Saved = Result<String, String>;

/// What came of handing work in.
#[derive(Clone, Debug)]
pub enum Preflight {
    /// The checks have their results.
    Tested(Box<Tested>),
    /// The work changes no file.
    NoChange,
    /// These files still have conflict markers.
    Unresolved(Vec<RepoPath>),
    /// Some files need the person's say first.
    Sensitive(Screened),
    /// These files changed during every run of the checks.
    Unsteady(Vec<RepoPath>),
    /// HEAD is not where wf left it.
    HeadMoved(Move),
}

/// Work that the checks have results for.
#[derive(Clone, Debug)]
pub struct Tested {
    /// The work, and the results.
    pub attempt: Attempt,
    /// What the tests show.
    pub proof: Proof,
    /// The findings whose scripts were run on it, as those runs leave them.
    pub retried: Vec<Finding>,
    /// What the work does to the commands.
    pub commands: CommandChanges,
    /// The commands that passed for the whole project, and not only for some of its packages.
    pub passed_in_full: Vec<String>,
    /// For commands that failed: how each does without the work, or why that is not known.
    pub on_base: BTreeMap<String, Result<CheckResult, String>>,
    /// Those of them that do better in the main checkout, and its ignored files that this one lacks.
    pub lacking: Option<(Vec<String>, Vec<RepoPath>)>,
    /// Why the commands could not be run on the tree to be committed, if they could not.
    pub not_run: Option<String>,
    /// wf's own files, if a command failed with them.
    pub kept_local: Option<KeptLocal>,
}

/// What a piece of work does to a workflow's commands.
#[derive(Clone, Debug, Default)]
pub struct CommandChanges {
    /// The commands that are detected. They stay even if their manifest goes.
    pub detected: Vec<Check>,
    /// Each command whose folder was renamed, with the command for the new folder.
    pub followed: Vec<(String, Check)>,
    /// The commands whose folder is removed.
    pub without_folder: Vec<String>,
}

/// wf's own files, moved out of the work tree and into the clone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptLocal {
    /// What would not have them.
    pub because: Objector,
    /// Each file, with the absolute path that has its content now.
    pub moved: BTreeMap<RepoPath, String>,
}

/// What keeps wf's own files out of a commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Objector {
    /// This command fails with them.
    Check(String),
    /// The checks cannot be run on them, for this reason.
    Unchecked(String),
    /// Git's hooks refuse them.
    Hooks,
}

/// What came of a try at committing.
#[derive(Clone, Debug)]
pub enum Commit {
    /// The commit was made.
    Made(Committed),
    /// No commit was due, or there was nothing to commit.
    Nothing,
    /// These files changed after the pass.
    TreeChanged(Vec<RepoPath>),
    /// Git's hooks changed these files, so their commit was taken back.
    ChangedByHooks(Vec<RepoPath>),
    /// Some files need the person's say.
    Sensitive(Screened),
    /// These hooks would no longer run as they did.
    HooksAltered(Vec<String>),
    /// HEAD is not where wf left it.
    HeadMoved(Move),
    /// Git refused.
    Refused(GitRefusal),
}

/// A commit of wf's.
#[derive(Clone, Debug)]
pub struct Committed {
    /// Its id.
    pub id: CommitId,
    /// Its tree.
    pub tree: TreeId,
    /// The digest of its change, if its message has one.
    pub change: Option<String>,
    /// Files that hooks changed on the way.
    pub changed_by_hooks: Vec<RepoPath>,
    /// A line for each file that the whole work changes, if the person is to be shown that.
    pub outline: Option<Vec<String>>,
    /// The messages that they can then edit.
    pub messages: Vec<(CommitId, String)>,
    /// What came of the rebase that it concludes.
    pub rebased: Option<Rebased>,
}

/// A branch whose messages have changed.
#[derive(Clone, Debug)]
pub struct Reworded {
    /// Each old commit, with the one in its place.
    pub successors: BTreeMap<CommitId, CommitId>,
    /// The messages that the person can still edit.
    pub messages: Vec<(CommitId, String)>,
}

/// Git's no to a commit or a push.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GitRefusal {
    /// Its words.
    pub words: String,
    /// How to mend it, if that is for the person to do.
    pub fix: Option<String>,
}

/// What came of a try at pushing.
#[derive(Clone, Debug)]
pub enum Push {
    /// The remote has the branch.
    Pushed,
    /// The branch is not where wf left it, or has commits that wf cannot vouch for.
    HeadMoved(Move),
    /// Nothing was sent.
    Refused(PushRefusal),
}

/// Why a branch was not pushed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PushRefusal {
    /// Git or the remote refused.
    Git(GitRefusal),
    /// The pre-push hook refused.
    Hook(GitRefusal),
    /// The screen finds something in these commits, which wf did not make.
    Sensitive(Vec<OtherCommit>),
    /// The remote is no longer at the address that was shown, but at this one.
    Elsewhere(Remote),
    /// This commit needs one of this submodule that its remote is not known to have.
    Submodule(CommitId, RepoPath),
    /// The remote's branch was merged or deleted.
    Ended(EndedBranch),
    /// The remote's branch is no longer at this commit, which the push had a lease on.
    Moved(CommitId),
}

/// What came of an undo.
#[derive(Clone, Debug)]
pub enum Undo {
    /// The work is gone from the files.
    Discarded {
        /// The refs that it was saved under, one for each try; none if there was no work.
        saved: Vec<String>,
        /// How to start a git command that sees those.
        git: String,
    },
    /// HEAD is not where wf left it.
    HeadMoved(Move),
}

/// What was put away at a workflow's end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tidied {
    /// The branch of the merge that was taken back, and the commit that has its files.
    pub merge: Option<(String, CommitId)>,
    /// Where the documents that were never committed are now.
    pub documents: Vec<String>,
}
