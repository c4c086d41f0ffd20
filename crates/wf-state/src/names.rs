//! The words of the cycle, which people and models may spell in camelCase, kebab-case or snake_case.

use wf_base::words;

words! {
    /// Where a workflow is in the cycle. Only [`Implement`](Self::Implement) may write.
    Stage, "a stage" {
        /// The agent reads the project and writes a plan.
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
    /// Why only a person can decide what comes next.
    HoldReason, "a hold" {
        /// There were uncommitted changes at the start.
        DirtyTree = "dirtyTree",
        /// There is no repository, git fails, or a merge or rebase is under way.
        GitUnavailable = "gitUnavailable",
        /// The plan awaits the person's approval.
        PlanApproval = "planApproval",
        /// A command fails that also failed before the work began.
        PreflightWasRed = "preflightWasRed",
        /// The change has a likely secret, a huge file, or a file that the person had kept.
        SensitiveFile = "sensitiveFile",
        /// A reviewer gave no usable answer.
        ReviewUnavailable = "reviewUnavailable",
        /// The allowance of rounds or cost is spent.
        ReviewLimit = "reviewLimit",
        /// Another branch is checked out, or there are commits that wf did not make.
        HeadMoved = "headMoved",
        /// Git refused the same commit twice.
        CommitFailed = "commitFailed",
        /// The final push failed.
        PushFailed = "pushFailed",
        /// Stored state was edited or cannot be read.
        StateDamaged = "stateDamaged",
    }
}

words! {
    /// A person's answer to a hold.
    Choice, "a choice" {
        /// Stash the uncommitted changes.
        Stash = "stash",
        /// Commit the uncommitted changes.
        Commit = "commit",
        /// Leave things as they are.
        Keep = "keep",
        /// Try again.
        Retry = "retry",
        /// Make a repository.
        Init = "init",
        /// Accept the plan.
        Approve = "approve",
        /// Send the plan back.
        Revise = "revise",
        /// Have the agent make the failing command pass.
        Require = "require",
        /// Treat the failing command as advisory until it first passes.
        Excuse = "excuse",
        /// Leave the files out.
        Exclude = "exclude",
        /// Let the files through.
        Include = "include",
        /// Go back to implementing.
        Rework = "rework",
        /// Go on without a pass.
        Waive = "waive",
        /// Grant one more allowance.
        Continue = "continue",
        /// Go back to planning.
        Replan = "replan",
        /// Go on from the new HEAD.
        Accept = "accept",
        /// Pause the workflow.
        Pause = "pause",
        /// Finish without pushing.
        Skip = "skip",
        /// Go back to the last good copy of the state.
        Restore = "restore",
        /// End the workflow, keeping all work.
        Cancel = "cancel",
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
