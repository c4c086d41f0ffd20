//! Bounds on every loop that the agent can drive. Each ends in a `reviewLimit` hold.

use serde::{Deserialize, Serialize};
use wf_base::text;

use super::Step;
use crate::{Choice, Effect, Hold, HoldReason, Stage};

/// Changing the TODO list costs nothing, so its bound only has to stop a model that is stuck.
const MAX_TODO_EDITS: u32 = 25;

/// What has been used since the person last granted an allowance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Spent {
    plan_failures: u32,
    impl_failures: u32,
    reworks: u32,
    /// Never reset by progress, or each TODO could add another for ever.
    replans: u32,
    todo_edits: u32,
    /// The cost at which the current allowance began.
    cost_before: f64,
    pub commit_refusals: u32,
    pub nudges: u32,
}

impl Spent {
    pub(super) fn plan_accepted(&mut self) {
        (self.plan_failures, self.todo_edits) = (0, 0);
    }

    pub(super) fn todo_finished(&mut self) {
        (self.impl_failures, self.reworks) = (0, 0);
    }
}

impl Step {
    /// Asks for a review, unless the money for it is spent.
    pub(super) fn review(&mut self, effect: Effect) {
        let free = effect == Effect::ReviewPlan && self.workflow.start.quick;
        match self.over_cost().filter(|_| !free) {
            Some(cause) => self.hold(self.limit(cause, true).resuming(effect)),
            None => self.ask(effect),
        }
    }

    pub(super) fn count_failed_round(&mut self) {
        self.setback = true;
        let spent = &mut self.workflow.spent;
        let (failures, what) = match self.workflow.stage {
            Stage::Plan => (&mut spent.plan_failures, "The plan"),
            _ => (&mut spent.impl_failures, "This TODO"),
        };
        *failures += 1;
        let out_of_rounds = (*failures >= self.workflow.pinned.settings.max_retries)
            .then(|| format!("{what} has failed {}.", text::count(*failures as usize, "round")));
        if let Some(cause) = out_of_rounds.or_else(|| self.over_cost()) {
            self.hold(self.limit(cause, true));
        }
    }

    pub(super) fn count_rework(&mut self) {
        self.workflow.spent.reworks += 1;
        let times = self.workflow.spent.reworks;
        if times > self.workflow.pinned.settings.max_retries {
            self.hold(
                self.limit(format!("This TODO has gone back after a pass {times} times."), false),
            );
        }
    }

    pub(super) fn count_replan(&mut self) {
        self.workflow.spent.replans += 1;
        let times = self.workflow.spent.replans;
        if times > self.workflow.pinned.settings.max_retries {
            let cause = format!("The agent has gone back to planning {times} times.");
            self.hold(self.limit(cause, false).resuming(Effect::Observe));
        } else {
            self.ask(Effect::Observe);
        }
    }

    pub(super) fn count_todo_edit(&mut self) {
        self.workflow.spent.todo_edits += 1;
        if self.workflow.spent.todo_edits > MAX_TODO_EDITS {
            let cause = format!("The agent has rewritten the TODOs over {MAX_TODO_EDITS} times.");
            self.hold(self.limit(cause, false));
        }
    }

    pub(super) fn renew_allowance(&mut self) {
        self.workflow.spent = Spent { cost_before: self.workflow.cost(), ..Spent::default() };
    }

    fn over_cost(&self) -> Option<String> {
        let (limit, cost) = (self.workflow.pinned.settings.max_cost?, self.workflow.cost());
        (cost - self.workflow.spent.cost_before >= limit)
            .then(|| format!("Reviews have cost ${cost:.2}, and maxCost is ${limit}."))
    }

    /// `waivable` if there is a plan or a tree that a waiver could apply to.
    fn limit(&self, cause: String, waivable: bool) -> Hold {
        let open: String = (self.workflow.open_findings())
            .map(|finding| {
                let gist = text::shorten(&text::one_line(&finding.text), 200);
                format!("\n- {} {}: {gist}", finding.id, finding.severity.label())
            })
            .collect();
        let last_round = self.workflow.rounds_here().last().filter(|_| waivable);
        let red: String = (last_round.iter().flat_map(|round| &round.failed_commands))
            .map(|command| format!("\n- `{command}` fails"))
            .collect();
        let still = if open.is_empty() && red.is_empty() { "" } else { " Still open:" };
        let choices: &[_] = match waivable {
            true => &[Choice::Continue, Choice::Waive, Choice::Replan],
            false => &[Choice::Continue, Choice::Replan],
        };
        Hold::new(HoldReason::ReviewLimit, format!("{cause}{still}{red}{open}"), choices)
    }
}
