//! Bounds on every loop that the agent can drive. Each ends in a `reviewLimit` hold.

use serde::{Deserialize, Serialize};
use wf_base::text;

use super::Step;
use crate::{Choice, Effect, Hold, HoldReason, Stage, Usage};

/// Changing the TODO list costs nothing, so its bound only has to stop a model that is stuck.
const MAX_TODO_EDITS: u32 = 25;

/// What has been used since the person last granted an allowance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Spent {
    plan_failures: u32,
    impl_failures: u32,
    /// Failed runs of the checks since the last review.
    check_failures: u32,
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

    pub(super) fn checks_passed(&mut self) {
        self.check_failures = 0;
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
enum Waiver {
    Offered,
    NotOffered,
}

impl Step {
    /// Asks for a review, unless the money for it is spent.
    pub(super) fn review(&mut self, effect: Effect) {
        let is_free = effect == Effect::ReviewPlan && self.workflow.start.quick;
        if !is_free && let Some(cause) = self.over_cost() {
            return self.hold(self.limit(&cause, Waiver::Offered).resuming(effect));
        }
        self.ask(effect);
    }

    pub(super) fn count_failed_round(&mut self) {
        self.setback = true;
        let spent = &mut self.workflow.spent;
        let (failures, what) = match self.workflow.stage {
            Stage::Plan => (&mut spent.plan_failures, "The plan"),
            _ => (&mut spent.impl_failures, "This TODO"),
        };
        *failures += 1;
        if *failures >= self.workflow.pinned.settings.max_retries {
            let cause = format!("{what} has failed {}.", text::count(*failures as usize, "round"));
            self.hold(self.limit(&cause, Waiver::Offered));
        } else if let Some(cause) = self.over_cost() {
            self.hold(self.limit(&cause, Waiver::Offered));
        }
    }

    pub(super) fn count_failed_checks(&mut self) {
        self.count_checks_towards(Waiver::Offered);
    }

    pub(super) fn count_failed_checks_without_waiver(&mut self) {
        self.count_checks_towards(Waiver::NotOffered);
    }

    fn count_checks_towards(&mut self, waiver: Waiver) {
        self.setback = true;
        self.workflow.spent.check_failures += 1;
        let times = self.workflow.spent.check_failures;
        if times >= self.workflow.pinned.settings.max_retries {
            let cause = format!("The checks have failed {}.", text::count(times as usize, "time"));
            self.hold(self.limit(&cause, waiver));
        }
    }

    /// Reviewers have nothing to read, so only the person can let an empty TODO pass.
    pub(super) fn ask_about_no_change(&mut self) {
        let notes = text::shorten(&text::one_line(&self.attempt().notes), 300);
        let cause = match notes.as_str() {
            "" => "This TODO changes no file, and the agent gives no reason.".to_owned(),
            notes => format!("This TODO changes no file. The agent says: {notes}"),
        };
        self.setback = true;
        self.hold(self.limit(&cause, Waiver::Offered));
    }

    /// Stops an agent that is at work, wherever it is.
    pub(super) fn hold_if_all_is_spent(&mut self) {
        let workflow = &self.workflow;
        let is_working = workflow.is_active()
            && !workflow.start.tentative
            && workflow.hold.is_none()
            && workflow.pending.is_none();
        if is_working && let Some(cause) = self.over_total() {
            self.hold(Hold::new(HoldReason::ReviewLimit, cause, &[Choice::Continue]));
        }
    }

    pub(super) fn count_unsteady_run(&mut self) {
        self.setback = true;
        self.workflow.spent.unsteady_runs += 1;
        if self.workflow.spent.unsteady_runs >= self.workflow.pinned.settings.max_retries {
            let cause = "Files keep changing while the tests run, so no run of them counts.";
            self.hold(self.limit(cause, Waiver::NotOffered));
        }
    }

    pub(super) fn count_rework(&mut self) {
        self.workflow.spent.reworks += 1;
        let times = self.workflow.spent.reworks;
        if times > self.workflow.pinned.settings.max_retries {
            let cause = format!("This TODO has gone back after a pass {times} times.");
            self.hold(self.limit(&cause, Waiver::NotOffered));
        }
    }

    pub(super) fn count_replan(&mut self) {
        self.workflow.spent.replans += 1;
        let times = self.workflow.spent.replans;
        if times > self.workflow.pinned.settings.max_retries {
            let cause = format!("The agent has gone back to planning {times} times.");
            self.hold(self.limit(&cause, Waiver::NotOffered).resuming(Effect::Observe));
        } else {
            self.ask(Effect::Observe);
        }
    }

    pub(super) fn count_todo_edit(&mut self) {
        self.workflow.spent.todo_edits += 1;
        if self.workflow.spent.todo_edits > MAX_TODO_EDITS {
            let cause = format!("The agent has rewritten the TODOs over {MAX_TODO_EDITS} times.");
            self.hold(self.limit(&cause, Waiver::NotOffered));
        }
    }

    pub(super) fn renew_allowance(&mut self) {
        let cost_before = self.workflow.cost();
        let used_before = self.workflow.usage();
        self.workflow.spent = Spent { cost_before, used_before, ..Spent::default() };
    }

    fn over_cost(&self) -> Option<String> {
        let cost = self.workflow.cost();
        if let Some(limit) = self.workflow.pinned.settings.max_cost
            && cost - self.workflow.spent.cost_before >= limit
        {
            return Some(format!("Reviews have cost ${cost:.2}, and maxCost is ${limit}."));
        }
        self.over_total()
    }

    fn over_total(&self) -> Option<String> {
        let settings = &self.workflow.pinned.settings;
        let used = self.workflow.usage();
        let before = self.workflow.spent.used_before;
        let so_far = format!("The agent and the reviewers have used {}", used.describe());
        if let Some(limit) = settings.max_total_cost
            && used.cost - before.cost >= limit
        {
            return Some(format!("{so_far}, and maxTotalCost is ${limit}."));
        }
        if let Some(limit) = settings.max_tokens
            && used.tokens().saturating_sub(before.tokens()) >= limit
        {
            return Some(format!("{so_far}, and maxTokens is {limit}."));
        }
        None
    }

    fn limit(&self, cause: &str, waiver: Waiver) -> Hold {
        let mut still_open = String::new();
        let mut choices = vec![Choice::Continue];
        if waiver == Waiver::Offered {
            choices.push(Choice::Waive);
            let last_round = self.workflow.rounds_here().last();
            for command in last_round.iter().flat_map(|round| &round.failed_commands) {
                still_open += &format!("\n- `{command}` fails");
            }
        }
        choices.push(Choice::Replan);
        for finding in self.workflow.open_findings() {
            let gist = text::shorten(&text::one_line(&finding.text), 200);
            still_open += &format!("\n- {} {}: {gist}", finding.id, finding.severity.label());
        }
        let mut question = cause.to_owned();
        if !still_open.is_empty() {
            question += &format!(" Still open:{still_open}");
        }
        Hold::new(HoldReason::ReviewLimit, question, &choices)
    }
}
