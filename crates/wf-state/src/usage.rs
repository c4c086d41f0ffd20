//! What models have cost a workflow.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::{ReviewKind, Stage, Workflow};

/// Tokens and dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// In dollars, as Pi reports it. A subscription's model may be priced at 0.
    pub cost: f64,
}

impl Usage {
    /// A cost that is negative or not a number counts as 0. Pi prices some routers below zero.
    pub fn new(input_tokens: u64, output_tokens: u64, cost: f64) -> Self {
        let cost = if cost.is_finite() && cost > 0.0 { cost } else { 0.0 };
        Self { input_tokens, output_tokens, cost }
    }

    /// Tokens read and written.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        // Rounding keeps the error of many small sums out of what is shown and stored.
        self.cost = ((self.cost + more.cost) * 1e9).round() / 1e9;
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total += part;
        }
        total
    }
}

impl Workflow {
    /// What `stage` has used. The verify stages are the reviewers', and the others the agent's.
    pub fn usage_in(&self, stage: Stage) -> Usage {
        let metered = self.meter.get(&stage).copied().unwrap_or_default();
        let kind = match stage {
            Stage::VerifyPlan => ReviewKind::Plan,
            Stage::VerifyImpl => ReviewKind::Impl,
            _ => return metered,
        };
        // A finished round has its usage too, in case that could not be stored as it came.
        let rounds = self.rounds.iter().filter(|round| round.kind == kind);
        let runs = rounds.flat_map(|round| &round.reviewers);
        let reported: Usage = runs.map(|run| run.usage).sum();
        Usage::new(
            metered.input_tokens.max(reported.input_tokens),
            metered.output_tokens.max(reported.output_tokens),
            metered.cost.max(reported.cost),
        )
    }

    /// What the agent and the reviewers have used together.
    pub fn usage(&self) -> Usage {
        Stage::ALL.iter().map(|&stage| self.usage_in(stage)).sum()
    }

    /// What the reviewers have used.
    pub fn review_usage(&self) -> Usage {
        [Stage::VerifyPlan, Stage::VerifyImpl].into_iter().map(|stage| self.usage_in(stage)).sum()
    }

    /// What reviewers have cost, in dollars.
    pub fn cost(&self) -> f64 {
        (self.review_usage().cost * 1e6).round() / 1e6
    }

    pub(crate) fn add_usage(&mut self, stage: Stage, more: Usage) {
        let mut usage = self.usage_in(stage);
        usage += Usage::new(more.input_tokens, more.output_tokens, more.cost);
        self.meter.insert(stage, usage);
    }
}
