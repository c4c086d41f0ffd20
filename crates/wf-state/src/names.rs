//! The words of the cycle, which people and models may spell in camelCase, kebab-case or snake_case.

use wf_base::words;

words! {
    /// Where a workflow is in the cycle. Only [`Implement`](Self::Implement) may write.
    #[derive(Default)]
    Stage, "a stage" {
        /// The agent reads the project and writes a plan.
        #[default]
        Plan = "plan",
        /// wf is having the plan reviewed.
        VerifyPlan = "verifyPlan",
        /// The agent works on the current TODO.
        Implement = "implement",
        /// wf is running preflight and having the work reviewed.
        VerifyImpl = "verifyImpl",
        /// The work passed; the agent records what it learned.
        Compound = "compound",
        /// Every TODO is finished.
        Done = "done",
    }
}

words! {
    /// What the agent can ask for.
    Action, "an action" {
        /// Replace the unfinished TODOs.
        SetTodos = "setTodos",
        /// Hand in the plan.
        ApprovePlan = "approvePlan",
        /// Hand in the current TODO's work.
        ImplDone = "implDone",
        /// Record what was learned, and commit.
        CompoundDone = "compoundDone",
        /// Go back to planning.
        Replan = "replan",
        /// Go back from compound to change the work.
        Rework = "rework",
    }
}

words! {
    /// Why the person was asked whether to go on without a pass.
    Waiver, "a waiver" {
        /// A reviewer gave no usable answer.
        ReviewUnavailable = "reviewUnavailable",
        /// The allowance of rounds or cost was spent.
        ReviewLimit = "reviewLimit",
    }
}

impl Stage {
    /// The stage that a verify stage returns to when wf stops checking; any other is itself.
    pub fn at_rest(self) -> Self {
        match self {
            Self::VerifyPlan => Self::Plan,
            Self::VerifyImpl => Self::Implement,
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_is_accepted() {
        for spelling in ["implDone", "impl-done", "impl_done"] {
            assert_eq!(spelling.parse::<Action>().unwrap(), Action::ImplDone);
        }
        let error = "ship".parse::<Stage>().unwrap_err().to_string();
        assert!(error.starts_with("\"ship\" is not a stage; use one of: plan, verifyPlan"));
    }
}
