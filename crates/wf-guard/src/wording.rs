//! What the agent is told.

use wf_state::Stage;

use crate::Policy;

/// What `stage` permits, in a few lines.
pub fn permits(stage: Stage) -> String {
    match stage {
        Stage::Done => "The done stage permits everything.".into(),
        Stage::Implement => {
            "The implement stage permits every tool and command, unconfined, except:\n\
            - changing wf's state, its settings or docs/checks\n\
            - wf's changing commands, which are the person's\n\
            - while wf does the committing: git commit, git push, leaving the workflow's branch, \
            and changing git's hooks, remotes or identity"
                .into()
        }
        _ => format!(
            "The {stage} stage is read-only. It permits:\n\
            - Pi's reading tools, wf's tools, MCP tools marked read-only and guard.allowTools\n\
            - shell commands that only read, git fetch and guard.allowCommands\n\
            - tests, builds and scripts, run with the project read-only and no network\n\
            - the project's preflight commands, word for word, which keep the network\n\
            - writing to the temp folder and to guard.writablePaths"
        ),
    }
}

/// Why nothing may be changed now, and the way on.
pub fn read_only(policy: &Policy<'_>) -> String {
    if policy.reviewer {
        return "A reviewer does not change the project. Report what should change as a finding. \
            Scratch files may go in $TMPDIR. To experiment, run `wf scratch` by itself, then spell \
            out the path that it prints."
            .into();
    }
    if policy.held {
        return "The workflow holds for the person and is read-only until they decide. \
            Stop and tell them; `wf status` shows the question."
            .into();
    }
    let way_on = match policy.stage {
        Stage::Plan => {
            "Put the change in the plan and hand it in with workflow_transition (approvePlan). \
            Scratch files may go in $TMPDIR. To experiment, run `wf scratch` by itself, then spell \
            out the path that it prints."
        }
        Stage::Compound => {
            "To change the work, call workflow_transition (rework). To finish, call it with \
            compoundDone: wf saves what you learned and does the committing."
        }
        _ => "Wait for the review's result.",
    };
    format!("The {} stage is read-only. {way_on}", policy.stage)
}

/// The way on from a command that only the person may run.
pub const PERSON_ONLY: &str = "Move on with the workflow_transition tool and record things with \
    project_memory; for anything else, ask the person.";

/// The way on from a command that is too long or too deeply nested.
pub const PAST_A_LIMIT: &str =
    "Split it into simpler commands, and write long text to a file with the write tool.";

/// The way on from an opaque command when there is no sandbox and nobody to ask.
pub const NO_SANDBOX: &str = "Use commands that only read, or the project's preflight commands \
    word for word: those keep the network. So does what the person adds to guard.allowCommands.";

/// The way on from a change to wf's own files.
pub const GUARDED_PLACE: &str =
    "Only the person may change that during a workflow. Leave it, and tell them what you need.";

/// The way on from a change to git's set-up.
pub const GIT_SETUP: &str = "wf commits and pushes with git as the person set it up. If a hook \
    refuses the work, fix the work, and to ignore a file, use .gitignore. For anything else, tell \
    the person what you need, and they can change it.";

/// The way on from a commit or a push.
pub const WF_COMMITS: &str = "wf commits and pushes once the work has passed review. Leave the \
    changes in the work tree and call workflow_transition (implDone). Only the person can have \
    commits rebased or squashed, with `wf rebase`.";

/// The way on from moving HEAD.
pub const STAY_ON_BRANCH: &str = "The work is reviewed on the workflow's branch. To see another \
    revision use `git show` or a clone in $TMPDIR; to restore a file, `git restore`.";
