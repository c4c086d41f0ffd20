//! Everything that is known about one workflow. This is the stored format.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wf_base::text;

use crate::machine::{Spent, within_limit};
use crate::settings::StageModel;
use crate::{
    Caller, Check, CheckResult, Effect, Fate, Finding, Hold, HoldReason, Preparation, Refusal,
    ReviewKind, ReviewerRun, Settings, Stage, Tracking, Verdict,
};

/// One task on its way from plan to done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Workflow {
    /// Unique within a work tree.
    pub id: String,
    /// What was asked for, and how.
    pub start: Start,
    /// When it began.
    pub started_at: Timestamp,
    /// Whether it is under way.
    pub life: Life,
    /// Where it is in the cycle.
    pub stage: Stage,
    /// The question that it waits on.
    pub hold: Option<Hold>,
    /// What wf is doing for it now.
    pub pending: Option<Pending>,
    /// What the agent cannot change.
    pub pinned: Pinned,
    /// Finished TODOs first.
    pub todos: Vec<Todo>,
    /// The latest plan handed in.
    pub plan: Option<Plan>,
    /// What the person said along the way. It outranks the plan.
    pub amendments: Vec<String>,
    /// The current TODO's latest work, as handed in.
    pub attempt: Option<Attempt>,
    /// The findings ledger.
    pub findings: Vec<Finding>,
    /// Every round of review.
    pub rounds: Vec<Round>,
    /// Whether each preflight command passed before the work began.
    pub baseline: BTreeMap<String, bool>,
    /// Failing commands that the person made advisory until they first pass.
    pub excused: BTreeSet<String>,
    /// What is known about the repository, once the start gate is passed.
    pub tracking: Option<Tracking>,
    /// What happened, in order.
    pub log: Vec<Entry>,
    pub(crate) origin: Option<crate::Head>,
    /// The titles in the last accepted plan. Empty until work has begun.
    pub(crate) approved_todos: Vec<String>,
    /// Commands that were already failing, which the person wants mended.
    pub(crate) required: BTreeSet<String>,
    pub(crate) last_review: Option<LastReview>,
    pub(crate) spent: Spent,
    pub(crate) tickets: u64,
    /// How often the person has resumed or undone.
    pub(crate) interventions: u32,
}

/// How a workflow is started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    /// The task.
    pub description: String,
    /// The project's root, from the top of the work tree; empty if they are the same.
    pub root: String,
    /// No plan review, no documents, narrow preflight and one reviewer.
    pub quick: bool,
    /// Opened by a message after done. Nothing is created until a plan is handed in.
    pub tentative: bool,
    /// What to do about uncommitted changes, without asking.
    pub on_dirty: Option<Preparation>,
    /// The Pi session that last drove it.
    pub session: Option<String>,
    /// The model that Pi was running, which reviews if settings name none.
    pub model: Option<String>,
}

/// Whether a workflow is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Life {
    /// Under way, or done.
    Running,
    /// Set aside, with the guard lifted.
    Paused,
    /// Ended by the person.
    Cancelled,
}

/// What is fixed at the start, and changed only by the person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pinned {
    /// The settings.
    pub settings: Settings,
    /// Preflight commands.
    pub preflight: Vec<Check>,
    /// Custom checks for reviewers: file name and text.
    pub checks: Vec<(String, String)>,
    /// Rules and module conventions, in the form that `wf-memory` gives them.
    pub rules: serde_json::Value,
}

/// An effect that is being carried out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    /// Its outcome applies only while this is the pending ticket.
    pub ticket: u64,
    /// What to do.
    pub effect: Effect,
}

/// A piece of work that is reviewed and committed by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Todo {
    /// As the agent wrote it.
    pub title: String,
    /// How far it is.
    pub status: TodoStatus,
    /// Git preparation, which wf carries out and the agent cannot remove.
    pub locked: bool,
    /// What allows it to be committed.
    pub pass: Option<Pass>,
    /// The files that it changed, from the top of the work tree.
    pub files: Vec<String>,
    /// Its solution's file, from the top of the work tree.
    pub solution: Option<String>,
    /// The commit that holds it.
    pub commit: Option<String>,
}

/// How far a TODO is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TodoStatus {
    /// Not begun.
    Pending,
    /// Being worked on.
    Active,
    /// Finished.
    Done,
}

/// Leave to commit one tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// The tree id.
    pub tree: String,
    /// Who gave it.
    pub by: Clearance,
}

/// Why a plan or a tree may go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Clearance {
    /// These reviewers passed it.
    Reviewers(Vec<String>),
    /// The person waived review at this hold. Never shown as a pass.
    Waiver(HoldReason),
    /// The person chose a quick workflow, whose plan is not reviewed.
    Quick,
}

/// A plan that was handed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Plan {
    /// Markdown.
    pub text: String,
    /// Who handed it in, which decides whether the person is asked.
    pub caller: Caller,
    /// How it got past review.
    pub cleared: Option<Clearance>,
    /// Whether it may be implemented.
    pub accepted: bool,
    /// Its saved copy, from the top of the work tree.
    pub file: Option<String>,
}

/// The work for a TODO, as it was after preflight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// The tree id, without what is left out or what wf wrote.
    pub tree: String,
    /// The files that differ from the TODO's base, from the top of the work tree.
    pub files: Vec<String>,
    /// The agent's notes for reviewers.
    pub notes: String,
    /// What preflight found.
    pub preflight: Vec<CheckResult>,
}

/// The last work that reviewers decided on, with all that they knew then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LastReview {
    pub todo: Option<usize>,
    pub tree: String,
    pub arguments: String,
    pub summary: String,
    pub all_answered: bool,
    pub passed_by: Option<Vec<String>>,
}

/// One round of review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Round {
    /// What was reviewed.
    pub kind: ReviewKind,
    /// The TODO's number; none for a plan.
    pub todo: Option<usize>,
    /// The decision.
    pub verdict: Verdict,
    /// Empty if preflight failed, or the answer was a repeat.
    pub reviewers: Vec<ReviewerRun>,
    /// Preflight commands that failed the round.
    pub failed_commands: Vec<String>,
}

/// A line of the workflow's story.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// When.
    pub at: Timestamp,
    /// The stage it was in.
    pub stage: Stage,
    /// What happened.
    pub text: String,
}

impl Todo {
    pub(crate) fn new(title: String) -> Self {
        let (status, files) = (TodoStatus::Pending, Vec::new());
        Self { title, status, locked: false, pass: None, files, solution: None, commit: None }
    }

    /// Its title as reviewers are told it, so that they do not look for a locked one in the plan.
    pub fn label(&self) -> String {
        format!(
            "{}{}",
            self.title,
            if self.locked { " (done by wf, not part of the plan)" } else { "" }
        )
    }

    /// Whether it is finished.
    pub fn is_done(&self) -> bool {
        self.status == TodoStatus::Done
    }
}

impl Workflow {
    /// A workflow in the plan stage. Its first event should be [`Begin`](crate::Event::Begin).
    pub fn new(
        id: String,
        mut start: Start,
        pinned: Pinned,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        start.description = within_limit("The task", &start.description)?.to_owned();
        if start.description.is_empty() {
            return Err(Refusal::new("Say what the workflow is for, such as \"Add CSV export\"."));
        }
        Ok(Self {
            id,
            start,
            started_at: now,
            life: Life::Running,
            stage: Stage::Plan,
            hold: None,
            pending: None,
            spent: Spent::default(),
            pinned,
            todos: Vec::new(),
            plan: None,
            amendments: Vec::new(),
            attempt: None,
            findings: Vec::new(),
            rounds: Vec::new(),
            baseline: BTreeMap::new(),
            excused: BTreeSet::new(),
            tracking: None,
            log: Vec::new(),
            origin: None,
            approved_todos: Vec::new(),
            required: BTreeSet::new(),
            last_review: None,
            tickets: 0,
            interventions: 0,
        })
    }

    /// Whether the guard is on.
    pub fn is_active(&self) -> bool {
        self.life == Life::Running && self.stage != Stage::Done
    }

    /// Whether it is done or cancelled.
    pub fn is_over(&self) -> bool {
        self.life == Life::Cancelled || self.stage == Stage::Done
    }

    /// Whether the person's next message in `session` opens a tentative workflow.
    pub fn reopens_in(&self, session: &str) -> bool {
        self.stage == Stage::Done && self.start.session.as_deref() == Some(session)
    }

    /// Whether it is tentative and another session's, so that `session` should not be bound by it.
    pub fn lapses_in(&self, session: &str) -> bool {
        self.is_active() && self.start.tentative && self.start.session.as_deref() != Some(session)
    }

    /// What the agent should run on now. Unset parts mean the person's own.
    pub fn stage_model(&self) -> StageModel {
        let switches = self.is_active() && !self.start.tentative;
        self.pinned.settings.model_for(if switches { self.stage } else { Stage::Done })
    }

    /// Changes whenever an agent that was not there for it needs the whole brief again.
    pub fn epoch(&self) -> String {
        let todo = self.current().filter(|_| self.stage.at_rest() != Stage::Plan);
        let todo = todo.map_or(0, |(number, _)| number);
        format!("{}:{}:{todo}:{}", self.id, self.stage.at_rest(), self.interventions)
    }

    /// The first line of the task, short enough for a heading.
    pub fn title(&self) -> String {
        let line = self.start.description.lines().next().unwrap_or_default();
        text::shorten(&text::one_line(line), 100)
    }

    /// The first unfinished TODO and its number, from 1.
    pub fn current(&self) -> Option<(usize, &Todo)> {
        (1..).zip(&self.todos).find(|(_, todo)| !todo.is_done())
    }

    /// Whether no TODO follows the current one.
    pub fn on_last_todo(&self) -> bool {
        self.todos.iter().filter(|todo| !todo.is_done()).count() <= 1
    }

    /// What the stage would have reviewed: the kind, and the TODO's number.
    pub fn subject(&self) -> (ReviewKind, Option<usize>) {
        match self.stage {
            Stage::Plan | Stage::VerifyPlan => (ReviewKind::Plan, None),
            _ => (ReviewKind::Impl, self.current().map(|(number, _)| number)),
        }
    }

    /// The findings about the current [`subject`](Self::subject).
    pub fn findings_here(&self) -> impl Iterator<Item = &Finding> {
        let subject = self.subject();
        self.findings.iter().filter(move |finding| (finding.kind, finding.todo) == subject)
    }

    /// Those of [`findings_here`](Self::findings_here) that still block.
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings_here().filter(|finding| finding.fate == Fate::Open)
    }

    /// The rounds that decided something about the current [`subject`](Self::subject).
    pub fn rounds_here(&self) -> impl Iterator<Item = &Round> {
        let subject = self.subject();
        self.rounds.iter().filter(move |round| {
            (round.kind, round.todo) == subject && round.verdict != Verdict::Unavailable
        })
    }

    /// The number of the round that is running or would be next, from 1.
    pub fn round(&self) -> u32 {
        self.rounds_here().count() as u32 + 1
    }

    /// The tree that was last reviewed for this TODO, if every reviewer saw it.
    pub fn last_reviewed_tree(&self) -> Option<&str> {
        self.last_review_here().filter(|last| last.all_answered).map(|last| last.tree.as_str())
    }

    pub(crate) fn last_review_here(&self) -> Option<&LastReview> {
        self.last_review.as_ref().filter(|last| last.todo == self.subject().1)
    }

    /// What reviewers have cost, in dollars.
    pub fn cost(&self) -> f64 {
        let runs = self.rounds.iter().flat_map(|round| &round.reviewers);
        (runs.fold(0.0, |sum, run| sum + run.cost) * 1e6).round() / 1e6
    }

    /// The preflight commands that still need a run on the untouched project.
    pub fn missing_baseline(&self) -> Vec<Check> {
        let untouched = self.approved_todos.is_empty();
        let missing = |check: &&Check| untouched && !self.baseline.contains_key(&check.command);
        self.pinned.preflight.iter().filter(missing).cloned().collect()
    }

    /// Whether preflight should cover every package, and not only those that changed.
    pub fn needs_full_preflight(&self) -> bool {
        self.on_last_todo() && !self.start.quick
    }

    /// The way on from here, in a sentence.
    pub fn way_on(&self) -> String {
        if let Some(hold) = self.hold.as_ref().filter(|_| self.is_active()) {
            return hold.way_on();
        }
        match (self.life, self.stage) {
            (Life::Cancelled, _) | (_, Stage::Done) => {
                "Start another with /workflow TASK in Pi, or `wf start TASK`."
            }
            (Life::Paused, _) => "Resume it with /workflow in Pi, or `wf resume`.",
            (_, Stage::Plan) if self.current().is_some_and(|(_, todo)| !todo.locked) => {
                "Next: approvePlan with the whole plan."
            }
            (_, Stage::Plan) => "Next: setTodos if there are several steps, then approvePlan.",
            (_, Stage::VerifyPlan | Stage::VerifyImpl) => "Wait for the review to end.",
            (_, Stage::Implement) => "Next: implDone when the TODO is finished, or replan.",
            (_, Stage::Compound) if self.current().is_none() => "Next: compoundDone, to push.",
            (_, Stage::Compound) => "Next: compoundDone with what was learned, or rework.",
        }
        .to_owned()
    }
}
