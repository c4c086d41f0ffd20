//! What only the person can decide: each question, the answers that it offers, and what they do.

use serde::{Deserialize, Serialize};
use wf_base::{RepoPath, words};

use super::{Limit, Step};
use crate::{
    Branching, Clearance, Effect, EndedBranch, Errand, FailedTry, GitRefusal, GitTrouble, LeftOut,
    Move, Notice, Preparation, PushRefusal, Refusal, RemoteBase, Said, Sample, Screened, Sensitive,
    SignOffWanted, Stage, Waiver, Workflow,
};

/// A question that the workflow waits on. While it does, it is read-only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hold {
    /// The question.
    pub question: Question,
    /// What is taken up again once it is answered, unless the answer leads elsewhere.
    pub(crate) resume: Option<Effect>,
    /// The question's text, if it was stored as text and not all of its data is known.
    pub worded: Option<String>,
}

/// A question, with what is needed to ask it and to act on the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Question {
    /// wf cannot commit here.
    NoGit(GitTrouble),
    /// HEAD is on an earlier workflow's branch, which left `base` if that is known.
    WhichBranch { branch: String, base: Option<String> },
    /// HEAD is on a branch that was merged or deleted, and which left `base` if that is known.
    BranchEnded { ended: EndedBranch, base: Option<String> },
    /// The local base has commits that the remote's lacks.
    WhichBase(RemoteBase),
    /// The project wants commits signed off, and the person has not said whether to.
    SignOff(SignOffWanted),
    /// These files had uncommitted changes at the start.
    DirtyTree { files: Sample<RepoPath>, can_stash: bool, earlier_try: FailedTry },
    /// The plan got past review in this way.
    ApprovePlan(Clearance),
    /// The merge could not be started, and git said this.
    MergeFailed(String),
    /// The work has a likely secret, a huge file, or a file that the person had kept.
    SensitiveFiles(Screened),
    /// The work removes the folder that these commands run in.
    FolderRemoved(Vec<String>),
    /// These commands cannot be run on the tree to be committed.
    ChecksNotRun { commands: Vec<String>, why: String },
    /// These commands fail, and also failed before the work began.
    FailedBefore(Vec<String>),
    /// The last round got no usable answer.
    ReviewUnavailable,
    /// The agent has reached a limit, with these commands failing and these findings open.
    Stuck { limit: Limit, failing: Vec<String>, open: Vec<String>, can_waive: bool },
    /// The money or the tokens are spent, wherever the agent is.
    AllSpent(Limit),
    /// Another branch is checked out, or there are commits that wf did not make.
    HeadMoved(Move),
    /// Git's hooks change these files in every commit.
    HooksChange(Vec<RepoPath>),
    /// These hooks are gone, or are not what they were.
    HooksAltered(Vec<String>),
    /// Git refused the commit twice, or for a reason that only the person can mend.
    CommitRefused(GitRefusal),
    /// Everything is committed, and would be pushed to this branch of this remote.
    ApproveResult { branch: String, remote: String },
    /// Everything is committed, and the push failed.
    PushFailed(PushRefusal),
    /// The work is out, and the replies to the pull request's comments are drafted.
    PostReplies,
    /// The agent cannot go on without an answer to these words.
    AgentAsks(String),
}

words! {
    /// What the person can answer. Each means one thing, whatever the question. These names are
    /// stored; what the person types is wf-session's.
    #[allow(missing_docs, reason = "`Step::act_on` says what each does")]
    Answer, "an answer" {
        StashMine = "stashMine",
        CommitMine = "commitMine",
        KeepMine = "keepMine",
        WithoutCommits = "withoutCommits",
        Split = "split",
        Tell = "tell",
        Retry = "retry",
        LookAgain = "lookAgain",
        MakeRepository = "makeRepository",
        ApprovePlan = "approvePlan",
        Push = "push",
        PostReplies = "postReplies",
        PushAndOpen = "pushAndOpen",
        RevisePlan = "revisePlan",
        ReviseResult = "reviseResult",
        Require = "require",
        Excuse = "excuse",
        Exclude = "exclude",
        Include = "include",
        Rework = "rework",
        FixForHook = "fixForHook",
        Waive = "waive",
        Continue = "continue",
        LeaveToAgent = "leaveToAgent",
        ThisBranch = "thisBranch",
        PushAgain = "pushAgain",
        Replan = "replan",
        AcceptHead = "acceptHead",
        AcceptHooks = "acceptHooks",
        ForgetHooks = "forgetHooks",
        SignOff = "signOff",
        Publish = "publish",
        Pause = "pause",
        SkipPush = "skipPush",
        SkipReplies = "skipReplies",
        NoSignOff = "noSignOff",
        /// Only damaged state offers this, and the store carries it out.
        Restore = "restore",
        Cancel = "cancel",
        NewBranchFromBase = "newBranchFromBase",
        FromRemoteBase = "fromRemoteBase",
        NewBranchOnTop = "newBranchOnTop",
        FromLocalBase = "fromLocalBase",
    }
}

impl Question {
    /// The answers, in the order in which they are offered. The last is always to cancel.
    pub fn answers(&self) -> Vec<Answer> {
        use Answer::*;
        let answers: &[Answer] = match self {
            Self::NoGit(GitTrouble::Busy(_)) => &[Retry],
            Self::NoGit(GitTrouble::CannotCommit(_)) => &[Retry, WithoutCommits],
            Self::NoGit(_) => &[Retry, MakeRepository, WithoutCommits],
            Self::WhichBranch { base: None, .. } => &[ThisBranch, NewBranchOnTop],
            Self::WhichBranch { .. } => &[ThisBranch, NewBranchFromBase, NewBranchOnTop],
            Self::BranchEnded { base: None, .. } => &[NewBranchOnTop, PushAgain],
            Self::BranchEnded { .. } => &[NewBranchFromBase, NewBranchOnTop, PushAgain],
            Self::WhichBase(_) => &[FromRemoteBase, FromLocalBase],
            Self::SignOff(_) => &[SignOff, NoSignOff],
            Self::DirtyTree { can_stash: false, .. } => &[CommitMine, KeepMine],
            Self::DirtyTree { .. } => &[StashMine, CommitMine, KeepMine],
            Self::ApprovePlan(_) => &[ApprovePlan, RevisePlan],
            Self::MergeFailed(_) => &[Retry, Replan],
            Self::SensitiveFiles(it) if it.separable.is_empty() => &[Exclude, Include, Rework],
            Self::SensitiveFiles(_) => &[Split, Exclude, Include, Rework],
            Self::FolderRemoved(_) | Self::FailedBefore(_) => &[Require, Excuse],
            Self::ChecksNotRun { .. } => &[Retry, Excuse],
            Self::ReviewUnavailable => &[Retry, Waive],
            Self::Stuck { can_waive: false, .. } => &[Continue, Replan],
            Self::Stuck { .. } => &[Continue, Waive, Replan],
            Self::AllSpent(_) => &[Continue],
            Self::HeadMoved(Move { is_in_rebase: true, .. }) => &[LookAgain, Pause],
            Self::HeadMoved(_) => &[LookAgain, AcceptHead, Pause],
            Self::HooksChange(_) => &[AcceptHooks, Retry, Rework],
            Self::HooksAltered(_) => &[Retry, ForgetHooks],
            Self::CommitRefused(GitRefusal { fix: Some(_), .. }) => &[Retry],
            Self::CommitRefused(_) => &[Retry, Rework],
            Self::ApproveResult { .. } => &[Push, PushAndOpen, ReviseResult, SkipPush],
            Self::PushFailed(PushRefusal::Hook(_)) => &[Retry, SkipPush, FixForHook],
            Self::PushFailed(PushRefusal::Sensitive(_)) => &[Retry, SkipPush, Publish],
            Self::PushFailed(PushRefusal::Ended(_)) => &[Retry, SkipPush, PushAgain],
            Self::PushFailed(_) => &[Retry, SkipPush],
            Self::AgentAsks(_) => &[Tell, LeaveToAgent],
            Self::PostReplies => &[PostReplies, SkipReplies],
        };
        [answers, &[Cancel]].concat()
    }
}

impl Workflow {
    /// What the agent asks, if the workflow waits for that.
    pub fn agents_question(&self) -> Option<&str> {
        match &self.open_hold()?.question {
            Question::AgentAsks(question) => Some(question),
            _ => None,
        }
    }

    /// Whether it waits only because the tasks of `wf run` have cost as much as they may.
    pub fn waits_for_cap(&self) -> bool {
        let question = self.open_hold().map(|hold| &hold.question);
        matches!(question, Some(Question::AllSpent(Limit::RunCost { .. })))
    }
}

impl Step {
    pub(super) fn hold(&mut self, question: Question, resume: Option<Effect>) {
        self.announce(Notice::Asked(question.clone()));
        self.workflow.hold = Some(Hold { question, resume, worded: None });
    }

    pub(super) fn decide(&mut self, answer: Answer, note: &str) -> Result<(), Refusal> {
        let hold = self.workflow.hold.take().ok_or(Refusal::NothingToDecide)?;
        if !hold.question.answers().contains(&answer) {
            return Err(Refusal::NotAnAnswer(answer));
        }
        if answer != Answer::Cancel {
            self.require_idle()?;
        }
        self.workflow.interventions += 1;
        self.workflow.spent.nudges = 0;
        self.announce(Notice::Chose(answer));
        let asked = match &hold.question {
            Question::AgentAsks(question) => Some(question.clone()),
            _ => None,
        };
        let note = match note.trim() {
            "" if answer == Answer::Tell => return Err(Refusal::NoAnswer),
            "" if answer == Answer::LeaveToAgent => {
                "Choose yourself, and list it as an assumption."
            }
            note => note,
        };
        self.amend(Said { words: note.to_owned(), asked })?;
        if !note.is_empty() {
            self.tell(Notice::NoteGiven(note.to_owned()));
        }
        self.act_on(answer, hold, note)
    }

    fn act_on(&mut self, answer: Answer, hold: Hold, note: &str) -> Result<(), Refusal> {
        use {Answer as A, Question as Q};
        match (answer, hold.question.clone()) {
            (A::Retry | A::LookAgain | A::Tell | A::LeaveToAgent, _) => self.go_on(hold),
            (A::MakeRepository, _) => self.request(Effect::Init),
            (A::WithoutCommits, _) => self.request(Effect::Prepare(Preparation::Private)),
            (A::ThisBranch, _) => self.branch_chosen(Branching::Here),
            (A::NewBranchFromBase, _) => self.branch_chosen(Branching::NewFromBase),
            (A::NewBranchOnTop, _) => self.branch_chosen(Branching::New),
            (A::FromRemoteBase | A::FromLocalBase, _) => {
                self.base_chosen(answer == A::FromRemoteBase)
            }
            (A::SignOff | A::NoSignOff, _) => self.sign_off_chosen(answer == A::SignOff),
            (A::PushAgain, question) => {
                self.workflow.start.may_push_again = true;
                match question {
                    Q::PushFailed(_) => self.take_up(Effect::Push),
                    _ => self.branch_chosen(Branching::Here),
                }
            }
            (A::StashMine, _) => self.request(Effect::Prepare(Preparation::Stash)),
            (A::CommitMine, _) => self.request(Effect::Prepare(Preparation::Commit)),
            (A::KeepMine, _) => self.request(Effect::Prepare(Preparation::Keep)),
            (A::ApprovePlan, _) => self.accept_plan(),
            (A::RevisePlan, _) => self.revise_plan(),
            (A::Split, Q::SensitiveFiles(Screened { separable, .. })) => {
                self.announce(Notice::Split(separable.iter().cloned().collect()));
                self.workflow.custody.split.extend(separable);
                self.go_on(hold);
            }
            (A::Exclude, Q::SensitiveFiles(Screened { files, .. })) => {
                let paths = files.into_iter().map(|file| file.path);
                self.announce(Notice::Excluded(paths.clone().collect()));
                self.workflow.custody.excluded.extend(paths.clone());
                self.tracking().left_out.extend(paths.map(|path| (path, LeftOut::Excluded)));
                self.go_on(hold);
            }
            (A::Include, Q::SensitiveFiles(Screened { files, .. })) => {
                files.into_iter().for_each(|file| self.include(file));
                self.go_on(hold);
            }
            (A::Require, Q::FolderRemoved(commands) | Q::FailedBefore(commands)) => {
                self.workflow.required.extend(commands);
                self.judge_preflight();
            }
            (
                A::Excuse,
                Q::FolderRemoved(commands)
                | Q::FailedBefore(commands)
                | Q::ChecksNotRun { commands, .. },
            ) => {
                self.workflow.excused.extend(commands);
                self.judge_preflight();
            }
            (A::Continue, Q::AllSpent(Limit::RunCost { .. })) => self.go_on(hold),
            (A::Continue, _) => {
                self.renew_allowance();
                self.go_on(hold);
            }
            (A::Waive, Q::ReviewUnavailable) => self.waive(Waiver::ReviewUnavailable),
            (A::Waive, _) => self.waive(Waiver::ReviewLimit),
            (A::Rework, _) => {
                self.tell(Notice::SentBack(Box::new(hold)));
                self.rework();
            }
            (A::Replan, _) => {
                self.renew_allowance();
                if self.workflow.stage != Stage::Plan {
                    self.replan();
                }
            }
            (A::AcceptHead, Q::HeadMoved(found)) => self.accept_move(found, hold.resume),
            (A::AcceptHooks, Q::HooksChange(files)) => {
                self.announce(Notice::LeftToHooks(files.iter().cloned().collect()));
                self.workflow.custody.left_to_hooks.extend(files);
                self.go_on(hold);
            }
            (A::ForgetHooks, Q::HooksAltered(names)) => {
                self.workflow.custody.hooks.retain(|name, _| !names.contains(name));
                self.go_on(hold);
            }
            (A::Publish, Q::PushFailed(PushRefusal::Sensitive(commits))) => {
                self.workflow.custody.may_publish.extend(commits.into_iter().map(|it| it.id));
                self.take_up(Effect::Push);
            }
            (A::Push | A::PushAndOpen, _) => self.approve_result(answer == A::PushAndOpen),
            (A::ReviseResult, _) => self.add_todo(Errand::Wish(note.to_owned())),
            (A::SkipPush | A::SkipReplies | A::PostReplies, _) => {
                self.workflow.closing.posts_replies = answer == A::PostReplies;
                self.done();
            }
            (A::FixForHook, Q::PushFailed(PushRefusal::Hook(refusal))) => {
                self.add_todo(Errand::Hook(refusal.words));
            }
            (A::Pause, _) => self.pause()?,
            (A::Cancel, _) => self.cancel(),
            _ => return Err(Refusal::NotAnAnswer(answer)),
        }
        Ok(())
    }

    fn go_on(&mut self, hold: Hold) {
        if let Some(effect) = hold.resume {
            self.take_up(effect);
        }
    }

    fn include(&mut self, file: Sensitive) {
        let is_in_kept_folder = self.workflow.keeps_new_file(&file.path);
        let was_kept = self.release(&file.path);
        if was_kept || is_in_kept_folder {
            // It has not been screened for secrets yet, so its content is not cleared.
            self.workflow.custody.taken_in.insert(file.path);
        } else {
            self.tracking().cleared.insert(file.path, file.blob);
        }
    }
}
