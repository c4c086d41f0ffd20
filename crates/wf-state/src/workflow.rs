//! Everything that is known about one workflow. This is the stored format.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wf_base::git::Head;
use wf_base::{CommitId, TreeId, text};

use crate::commands::Commands;
use crate::machine::Spent;
use crate::records::LastReview;
use crate::settings::{Key, StageModel};
use crate::{
    Attempt, Check, Closing, Custody, Entry, Finding, Halt, Hold, Merging, Note, Part, Pending,
    Plan, Proof, Proposal, Refusal, ReviewKind, Round, Said, Settings, Stage, Start, Todo,
    Tracking, Usage, Verdict, within_limit,
};

/// One task on its way from plan to done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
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
    /// Why it stands still, if it does so with no question.
    pub halt: Option<Halt>,
    /// What wf is doing for it now.
    pub pending: Option<Pending>,
    /// What the agent cannot change.
    pub pinned: Pinned,
    /// Finished TODOs first.
    pub todos: Vec<Todo>,
    /// The latest plan handed in.
    pub plan: Option<Plan>,
    /// What the person said along the way. It outranks the plan.
    pub amendments: Vec<Said>,
    /// The current TODO's latest work, as handed in.
    pub attempt: Option<Attempt>,
    /// What the tests of the latest work show.
    pub proof: Option<Proof>,
    /// The findings ledger.
    pub findings: Vec<Finding>,
    /// Every round of review.
    pub rounds: Vec<Round>,
    /// Whether a preflight command passed before the current work, for those where that is known.
    pub baseline: BTreeMap<String, bool>,
    /// For a command that failed before the work, the tests that did and have not passed since.
    pub(crate) failed_before: BTreeMap<String, BTreeSet<String>>,
    /// Failing commands that the person made advisory until they first pass.
    pub excused: BTreeSet<String>,
    /// What is known about the repository, once it is prepared.
    pub tracking: Option<Tracking>,
    /// Whether the person has discarded the TODO's work since the agent last moved.
    pub undone: bool,
    /// What happened, in order.
    pub log: Vec<Entry>,
    /// What was checked out before the workflow touched the repository.
    pub origin: Option<Head>,
    /// The titles in the last accepted plan. Empty until work has begun.
    pub(crate) approved_todos: Vec<String>,
    /// Commands that were already failing, which the person wants fixed.
    pub(crate) required: BTreeSet<String>,
    pub(crate) last_review: Option<LastReview>,
    pub(crate) spent: Spent,
    pub(crate) tickets: u64,
    /// How often the person has decided, resumed or undone.
    pub(crate) interventions: u32,
    /// What the person has agreed to in the repository.
    pub custody: Custody,
    /// Commands that were detected at some time. They outlast a change of settings.
    pub(crate) detected: Vec<Check>,
    pub(crate) commands: Commands,
    /// A digest of what the reviewers who are at work were given.
    pub(crate) inputs_under_review: Option<String>,
    /// What reviewers want the person to know, though it does not block.
    pub notes: Vec<Note>,
    /// The name and text of each file of instructions for agents that git did not have at the start.
    pub untracked_instructions: Vec<(String, String)>,
    /// The tree that the first TODO started from.
    pub starting_tree: Option<TreeId>,
    /// The merge that the next commit concludes.
    pub merging: Option<Merging>,
    /// Whether its notes stay in this clone, because the project's checks or hooks refused them.
    pub keeps_notes_local: bool,
    /// How it ends.
    pub closing: Closing,
    /// The titles of approved TODOs that a later plan has dropped.
    pub dropped_todos: Vec<String>,
    /// Whether the TODOs came from a plan's headings, so that the next plan's replace them.
    pub(crate) has_todos_from_plan: bool,
    /// Where its branch is, if that was looked up and is not where the workflow left it.
    #[serde(skip)]
    pub tip_since: Option<CommitId>,
    /// The workflows that have rebased its branch since, oldest first, if those were looked up.
    #[serde(skip)]
    pub rebased_by: Vec<Workflow>,
    /// How many of its TODOs are those of earlier workflows, if those were looked up.
    #[serde(skip)]
    pub earlier_todos: usize,
    /// Whether the branch was changed between its workflows, if that was looked up.
    #[serde(skip)]
    pub was_changed_between: bool,
    /// It is added to after every answer of a model, so that an interrupted round counts too.
    pub(crate) meter: BTreeMap<Stage, Usage>,
}

/// Whether a workflow is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Life {
    /// Under way, or done.
    #[default]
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
    /// The changes to those that the person has approved in earlier plans. They are applied.
    #[serde(default)]
    pub remembered: Proposal,
    /// Custom checks for reviewers: file name and text.
    pub checks: Vec<(String, String)>,
    /// Rules and module conventions, in the form that `wf-memory` gives them.
    pub rules: serde_json::Value,
}

impl Workflow {
    /// A workflow in the plan stage. Its first event should be [`Begin`](crate::Event::Begin).
    pub fn new(
        id: String,
        mut start: Start,
        pinned: Pinned,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        start.description = within_limit(Part::Task, &start.description)?.to_owned();
        if start.description.is_empty() {
            return Err(Refusal::NoTask);
        }
        let last_only = pinned.remembered.last_only.iter().cloned().collect();
        let commands = Commands { last_only, ..Commands::default() };
        Ok(Self { id, start, pinned, commands, started_at: now, ..Self::default() })
    }

    /// Whether the guard is on.
    pub fn is_active(&self) -> bool {
        self.life == Life::Running && self.stage != Stage::Done
    }

    /// The question that it waits on, unless it is paused.
    pub fn open_hold(&self) -> Option<&Hold> {
        if self.is_active() { self.hold.as_ref() } else { None }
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
        let todo = self.todo_in_hand().map_or(0, |(number, _)| number);
        format!("{}:{}:{todo}:{}", self.id, self.stage.at_rest(), self.interventions)
    }

    /// The first line of the task, short enough for a heading.
    pub fn title(&self) -> String {
        let line = self.start.description.lines().next().unwrap_or_default();
        text::gist(line, 100)
    }

    /// The first unfinished TODO and its number, from 1.
    pub fn current(&self) -> Option<(usize, &Todo)> {
        (1..).zip(&self.todos).find(|(_, todo)| !todo.is_done())
    }

    /// The [`current`](Self::current) TODO, unless the workflow is planning.
    pub fn todo_in_hand(&self) -> Option<(usize, &Todo)> {
        if self.stage.at_rest() == Stage::Plan { None } else { self.current() }
    }

    /// Whether no TODO follows the current one.
    pub fn on_last_todo(&self) -> bool {
        self.todos.iter().filter(|todo| !todo.is_done()).count() <= 1
    }

    /// The latest plan handed in; empty if there is none.
    pub fn plan_text(&self) -> &str {
        self.plan.as_ref().map_or("", |plan| &plan.text)
    }

    /// The approved TODOs that are no longer listed.
    pub fn todos_being_dropped(&self) -> Vec<&String> {
        let is_dropped = |title: &&String| self.todos.iter().all(|todo| todo.title != **title);
        self.approved_todos.iter().filter(is_dropped).collect()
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
        self.findings_here().filter(|finding| finding.is_open())
    }

    /// The rounds that decided something about the current [`subject`](Self::subject).
    pub fn rounds_here(&self) -> impl Iterator<Item = &Round> {
        let subject = self.subject();
        self.rounds.iter().filter(move |round| {
            (round.kind, round.todo) == subject && round.verdict != Verdict::Unavailable
        })
    }

    /// The number of the round that is running or would be next, from 1. Failed checks use none.
    pub fn round(&self) -> u32 {
        self.rounds_here().filter(|round| round.failed_commands.is_empty()).count() as u32 + 1
    }

    /// The tree that was last reviewed for this TODO, if every reviewer saw it.
    pub fn last_reviewed_tree(&self) -> Option<&TreeId> {
        self.last_review_here().filter(|last| last.all_answered).map(|last| &last.tree)
    }

    pub(crate) fn last_review_here(&self) -> Option<&LastReview> {
        self.last_review.as_ref().filter(|last| last.todo == self.subject().1)
    }

    /// Whether a change to this setting has to wait for the next workflow, because the repository
    /// is being prepared by it, or has been.
    pub fn has_fixed(&self, key: &Key) -> bool {
        const USED_AT_THE_START: [&str; 4] = [
            "git.enabled",
            "git.requireCleanStart",
            "git.useWorkflowBranch",
            "git.useWorkflowWorktree",
        ];
        let has_begun = self.origin.is_some() || self.tracking.is_some();
        has_begun && USED_AT_THE_START.contains(&key.name)
    }
}
