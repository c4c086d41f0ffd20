//! Where a workflow's work goes, and where it is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wf_base::git::{Head, Remote};
use wf_base::{CommitId, RepoPath, text};

use crate::settings::{Opening, PlanApproval};
use crate::{Notice, Sample, Stage, Workflow};

/// The agent's account of the whole work. A part that it has not given is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// One line.
    pub title: String,
    /// What now behaves differently.
    pub behaviour: String,
    /// What it does not do.
    pub limits: String,
}

/// What the pull request says of the earlier work on the branch. A follow-up takes that over, so that
/// there is one description.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct EarlierWork {
    /// The first workflow's id, which marks wf's part of the pull request.
    pub key: String,
    /// The texts, as they have left.
    pub summary: Summary,
    /// What the agent had to guess, as a list.
    pub assumptions: String,
    /// The issue that it closes.
    pub issue: Option<u64>,
    /// Whether the person has had a hand in the description or the limits.
    pub is_persons: bool,
}

/// A text that leaves the clone, and that the person can edit first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Piece {
    /// The pull request's title.
    Title,
    /// What it says that the work does.
    Description,
    /// What it says that the work does not do.
    Limits,
    /// What it says that the agent had to guess.
    Assumptions,
    /// What it says was tested and reviewed, while the facts have this digest.
    Verification(String),
    /// The message of this commit.
    Message(CommitId),
    /// The reply to the comment with this label.
    Reply(String),
}

/// What came with the work, so that a pass needs no further turn of the agent's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Carried {
    pub learned: Option<String>,
    pub message: Option<String>,
    /// Whether the person has given a note since, which the agent has to hear before the commit.
    pub awaits_agent: bool,
}

/// How the workflow ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Closing {
    /// The agent's account.
    pub summary: Summary,
    /// A line for each file that the whole work changes.
    pub outline: Vec<String>,
    /// The commits whose messages the person can still edit, oldest first, without wf's trailers.
    pub messages: Vec<(CommitId, String)>,
    /// The person's own texts, which outrank the agent's.
    pub(crate) edits: Vec<(Piece, String)>,
    /// Whether the agent has been sent back once for comments that it did not answer.
    pub(crate) was_told_of_comments: bool,
    /// The pull request's page, or why it could not be opened.
    pub pull_request: Option<Result<String, String>>,
    /// Whether the latest commit says that more are to come.
    pub(crate) promises_more: bool,
    /// Whether the person wants the replies posted.
    pub(crate) posts_replies: bool,
    /// What came with the current TODO's latest hand-in.
    pub(crate) carried: Carried,
    /// How many messages the person has typed in this TODO that the agent has yet to get.
    pub(crate) unheard: u32,
    /// Whether a person is there to see the result.
    pub(crate) awaits_person: bool,
    /// Whether they have seen it as it is, and want it pushed.
    pub(crate) is_approved: bool,
    /// Whether they have asked for a pull request, whatever the settings say.
    pub(crate) wants_pull_request: bool,
}

/// Where the work will go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Destination {
    /// It stays uncommitted.
    Files,
    /// It is committed.
    Commits {
        /// The branch; none if HEAD is detached.
        branch: Option<String>,
        /// What it starts from.
        base: Head,
        /// Whether that is the very branch.
        is_on_base: bool,
        /// Where it will be pushed.
        push: Result<Remote, NoPush>,
        /// What the branch is called there, if that is another name.
        remote_branch: Option<String>,
    },
}

/// Why commits are not pushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum NoPush {
    TurnedOff,
    NoBranch,
    NoRemote,
    NoCommit,
    NotOwnBranch,
}

/// Where the work is, and anything of the person's that was set aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Whereabouts {
    /// How many commits hold it; none if wf makes no commits.
    pub commits: Option<usize>,
    /// The branch that has them; none if HEAD is detached.
    pub branch: Option<String>,
    /// The remote that has them all.
    pub pushed_to: Option<String>,
    /// The files that stay uncommitted.
    pub left_out: Sample<RepoPath>,
    /// The stash entries that hold the person's changes.
    pub stashes: Vec<CommitId>,
    /// The folders that hold what the agent has destroyed of the person's.
    #[serde(default)]
    pub rescued: Vec<PathBuf>,
    /// The files of the work that no call of the agent's has named.
    #[serde(default)]
    pub unnamed: Sample<RepoPath>,
}

impl Workflow {
    /// Whether the person is to see the result before it is pushed.
    pub fn shows_result(&self) -> bool {
        let is_wanted = self.start.rebase.as_ref().is_some_and(|rebase| rebase.is_shown)
            || (self.closing.awaits_person
                && self.pinned.settings.plan_approval == PlanApproval::Ask);
        // Someone who edits files meanwhile is there to be asked, and one of those may be in the work.
        let has_edited = || self.log.iter().any(|entry| matches!(entry.notice, Notice::Theirs(_)));
        !self.closing.is_approved && (is_wanted || (has_edited() && self.unnamed_files().total > 0))
    }

    /// What the person has put in the place of `piece`.
    pub fn own_text(&self, piece: &Piece) -> Option<&String> {
        self.closing.edits.iter().rfind(|(edited, _)| edited == piece).map(|(_, text)| text)
    }

    /// Whether the agent was shown the earlier work's description, to give a new one of the whole.
    pub fn rewrites_description(&self) -> bool {
        let is_agents = self.start.session.is_some();
        self.start.earlier_work.as_ref().is_some_and(|earlier| is_agents && !earlier.is_persons)
    }

    /// The issue that the branch's pull request closes.
    pub fn issue(&self) -> Option<u64> {
        self.start.issue.or(self.start.earlier_work.as_ref().and_then(|it| it.issue))
    }

    /// Whether it has made a commit, whatever has become of that since.
    pub fn has_committed(&self) -> bool {
        let mut own = self.todos.iter().skip(self.earlier_todos);
        own.any(|todo| todo.commit.is_some() || todo.is_rewritten)
    }

    /// Whether the person or the settings want a pull request at the end.
    pub fn opens_pull_request(&self) -> bool {
        self.closing.wants_pull_request || self.pinned.settings.pull_request.open != Opening::Never
    }

    /// The commit message that came with the latest hand-in.
    pub fn carried_message(&self) -> Option<&String> {
        self.closing.carried.message.as_ref()
    }

    /// The title of the whole work: the agent's, or else the task's.
    pub fn closing_title(&self) -> String {
        let given = self.own_text(&Piece::Title).unwrap_or(&self.closing.summary.title);
        let given = text::one_line(given);
        match &self.start.subject {
            _ if !given.is_empty() => text::shorten(&given, 100),
            Some(subject) => text::gist(subject, 100),
            None => self.title(),
        }
    }

    /// Where the work will go.
    pub fn destination(&self) -> Destination {
        let Some(tracking) = self.tracking.as_ref().filter(|_| self.commits()) else {
            return Destination::Files;
        };
        let mut base = tracking.base.clone();
        let is_on_base = base.branch.is_some() && base.branch == tracking.head.branch;
        base.branch = base.branch.or_else(|| self.start.merges_into.clone());
        let push = self.push_target().cloned();
        let (branch, remote_branch) =
            (tracking.head.branch.clone(), tracking.remote_branch.clone());
        Destination::Commits { branch, base, is_on_base, push, remote_branch }
    }

    pub(crate) fn push_target(&self) -> Result<&Remote, NoPush> {
        let git = &self.pinned.settings.git;
        let pushes = self.commits() && (git.push_on_complete || git.push_per_todo);
        let tracking = self.tracking.as_ref().filter(|_| pushes).ok_or(NoPush::TurnedOff)?;
        tracking.head.branch.as_ref().ok_or(NoPush::NoBranch)?;
        let remote = tracking.remote.as_ref().ok_or(NoPush::NoRemote)?;
        self.branch_to_push().map(|_| remote).ok_or(NoPush::NotOwnBranch)
    }

    /// Whether it is done and pushed, and a failed check of its pull request may start another.
    pub fn follows_checks(&self) -> bool {
        self.stage == Stage::Done
            && self.is_pushed()
            && self.pinned.settings.pull_request.auto_fix > 0
    }

    /// Which TODO the next commit ends, and of how many, unless that is the last.
    pub fn part(&self) -> Option<(usize, usize)> {
        let todos = || self.todos.iter().filter(|todo| !todo.locked);
        (!self.on_last_todo())
            .then(|| (todos().filter(|it| it.is_done()).count() + 1, todos().count()))
    }

    /// How many commits hold the work.
    pub fn commit_count(&self) -> usize {
        let mut commits: Vec<_> = self.todos.iter().filter_map(|it| it.commit.as_ref()).collect();
        commits.dedup();
        // The tip of a rebase stands for all its commits.
        (commits.len() + self.rebased().map_or(1, |(_, made)| made.commits)).saturating_sub(1)
    }

    /// Where the work is; none before the repository is prepared.
    pub fn whereabouts(&self) -> Option<Whereabouts> {
        let tracking = self.tracking.as_ref()?;
        let remote = tracking.remote.as_ref().filter(|_| self.is_pushed());
        Some(Whereabouts {
            commits: self.commits().then_some(self.commit_count()),
            branch: tracking.head.branch.clone(),
            pushed_to: remote.map(|remote| remote.name.clone()),
            left_out: tracking.left_out.keys().cloned().collect(),
            stashes: tracking.stashes.clone(),
            rescued: self.custody.rescued.clone(),
            unnamed: self.unnamed_files(),
        })
    }

    /// The plan's and the solutions' files in the work tree that no commit has taken along.
    pub fn uncommitted_documents(&self) -> Vec<&str> {
        let uncommitted = self.todos.iter().filter(|todo| todo.commit.is_none());
        let mut paths: Vec<_> = uncommitted.filter_map(|todo| todo.solution.as_deref()).collect();
        if self.todos.iter().all(|todo| todo.commit.is_none()) || self.current().is_some() {
            paths.extend(self.plan.iter().filter_map(|plan| plan.file.as_deref()));
        }
        paths.retain(|path| !path.starts_with('/'));
        paths
    }
}
