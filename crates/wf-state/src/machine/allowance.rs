//! Bounds on every loop that the agent can drive. Each ends in a question.

use serde::{Deserialize, Serialize};

use super::{Question, Step};
use crate::{Effect, Stage, Usage};

/// Changing the TODO list costs nothing, so its bound only has to stop a model that is stuck.
const MAX_TODO_EDITS: u32 = 25;

/// A bound that is reached. A number says how often, unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum Limit {
    PlanRounds(u32),
    TodoRounds(u32),
    CheckRuns(u32),
    Reworks(u32),
    Replans(u32),
    /// More often than this.
    TodoEdits(u32),
    /// Files have changed during each run of the checks.
    Unsteady,
    /// The TODO is handed in again with no change, and with these notes.
    NoChange(String),
    ReviewCost {
        cost: f64,
        limit: f64,
    },
    TotalCost {
        used: Usage,
        limit: f64,
    },
    Tokens {
        used: Usage,
        limit: u64,
    },
    /// All the tasks of `wf run` together.
    RunCost {
        cost: f64,
        limit: f64,
    },
    /// Only the [`worded`](crate::Hold::worded) question says which.
    Unknown,
}

/// What has been used since the person last granted an allowance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Spent {
    plan_failures: u32,
    impl_failures: u32,
    /// Failed runs of the checks since the last review.
    pub check_failures: u32,
    reworks: u32,
    unsteady_runs: u32,
    /// Never reset by progress, or each TODO could add another for ever.
    replans: u32,
    todo_edits: u32,
    /// What reviews had cost when the current allowance began.
    cost_before: f64,
    /// What had been used in all by then.
    used_before: Usage,
    pub commit_refusals: u32,
    pub nudges: u32,
}

impl Spent {
    pub(super) fn plan_accepted(&mut self) {
        self.plan_failures = 0;
        self.todo_edits = 0;
    }

    pub(super) fn todo_finished(&mut self) {
        self.check_failures = 0;
        self.impl_failures = 0;
        self.reworks = 0;
        self.unsteady_runs = 0;
    }
}

/// Whether there is a plan or a tree that a waiver could apply to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waivable {
    Yes,
    No,
}

impl Step {
    /// Asks for a review, unless the money for it is spent.
    pub(super) fn review(&mut self, effect: Effect) {
        let is_free = effect == Effect::ReviewPlan && self.workflow.start.quick;
        match self.over_cost() {
            Some(limit) if !is_free => self.stop_at(limit, Waivable::Yes, Some(effect)),
            _ => self.request(effect),
        }
    }

    pub(super) fn count_failed_round(&mut self) {
        self.setback = true;
        let spent = &mut self.workflow.spent;
        let (times, limit): (_, fn(u32) -> Limit) = match self.workflow.stage {
            Stage::Plan => (count(&mut spent.plan_failures), Limit::PlanRounds),
            _ => (count(&mut spent.impl_failures), Limit::TodoRounds),
        };
        if times >= self.max_retries() {
            self.stop_at(limit(times), Waivable::Yes, None);
        } else if let Some(limit) = self.over_cost() {
            self.stop_at(limit, Waivable::Yes, None);
        }
    }

    pub(super) fn count_failed_checks(&mut self, waivable: Waivable) {
        let times = count(&mut self.workflow.spent.check_failures);
        if times >= self.max_retries() {
            self.stop_at(Limit::CheckRuns(times), waivable, None);
        }
    }

    pub(super) fn count_unsteady_run(&mut self) {
        if count(&mut self.workflow.spent.unsteady_runs) >= self.max_retries() {
            self.stop_at(Limit::Unsteady, Waivable::No, None);
        }
    }

    pub(super) fn count_rework(&mut self) {
        let times = count(&mut self.workflow.spent.reworks);
        if times > self.max_retries() {
            self.stop_at(Limit::Reworks(times), Waivable::No, None);
        }
    }

    pub(super) fn count_replan(&mut self) {
        let times = count(&mut self.workflow.spent.replans);
        if times > self.max_retries() {
            self.stop_at(Limit::Replans(times), Waivable::No, None);
        }
    }

    pub(super) fn count_todo_edit(&mut self) {
        if count(&mut self.workflow.spent.todo_edits) > MAX_TODO_EDITS {
            self.stop_at(Limit::TodoEdits(MAX_TODO_EDITS), Waivable::No, None);
        }
    }

    /// Stops an agent that is at work, wherever it is.
    pub(super) fn hold_if_all_is_spent(&mut self) {
        if let Some(limit) = self.over_total().filter(|_| self.is_agents_turn()) {
            self.hold(Question::AllSpent(limit), None);
        }
    }

    pub(super) fn renew_allowance(&mut self) {
        let cost_before = self.workflow.cost();
        let used_before = self.workflow.usage();
        self.workflow.spent = Spent { cost_before, used_before, ..Spent::default() };
    }

    pub(super) fn stop_at(&mut self, limit: Limit, waivable: Waivable, resume: Option<Effect>) {
        let can_waive = waivable == Waivable::Yes;
        let last_round = self.workflow.rounds_here().last().filter(|_| can_waive);
        let failing = last_round.map(|round| round.failed_commands.clone()).unwrap_or_default();
        self.hold(Question::Stuck { limit, failing, open: self.open_ids(), can_waive }, resume);
    }

    pub(super) fn is_agents_turn(&self) -> bool {
        let workflow = &self.workflow;
        let is_waiting = workflow.hold.is_some() || workflow.pending.is_some();
        workflow.is_active() && !workflow.start.tentative && !is_waiting
    }

    fn max_retries(&self) -> u32 {
        self.workflow.pinned.settings.max_retries
    }

    pub(super) fn over_cost(&self) -> Option<Limit> {
        let cost = self.workflow.cost();
        match self.workflow.pinned.settings.max_cost {
            Some(limit) if cost - self.workflow.spent.cost_before >= limit => {
                Some(Limit::ReviewCost { cost, limit })
            }
            _ => self.over_total(),
        }
    }

    fn over_total(&self) -> Option<Limit> {
        let settings = &self.workflow.pinned.settings;
        let used = self.workflow.usage();
        let before = self.workflow.spent.used_before;
        match (settings.max_total_cost, settings.max_tokens) {
            (Some(limit), _) if used.cost - before.cost >= limit => {
                Some(Limit::TotalCost { used, limit })
            }
            (_, Some(limit)) if used.tokens().saturating_sub(before.tokens()) >= limit => {
                Some(Limit::Tokens { used, limit })
            }
            _ => None,
        }
    }
}

fn count(times: &mut u32) -> u32 {
    *times += 1;
    *times
}
