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
            - while wf does the committing: git commit, git push and leaving the workflow's branch"
                .into()
        }
        _ => format!(
            "The {stage} stage is read-only. It permits:\n\
            - Pi's reading tools, wf's tools, MCP tools marked read-only and guard.allowTools\n\
            - shell commands that only read, and guard.allowCommands\n\
            - tests, builds and scripts, run with the project read-only\n\
            - writing to the temp folder and to guard.writablePaths"
        ),
    }
}

/// Why nothing may be changed now, and the way on.
pub fn read_only(policy: &Policy<'_>) -> String {
    if policy.reviewer {
        return "A reviewer only reads. Report what should change as a finding.".into();
    }
    if policy.held {
        return "The workflow holds for the person and is read-only until they decide. \
            Stop and tell them; `wf status` shows the question."
            .into();
    }
    let way_on = match policy.stage {
        Stage::Plan => {
            "Put the change in the plan and hand it in with workflow_transition (approvePlan). \
            Scratch files may go in $TMPDIR."
        }
        Stage::Compound => {
            "To change the work, call workflow_transition (rework). To finish, call it with \
            compoundDone: wf saves what you learned and does the committing."
        }
        _ => "Wait for the review's result.",
    };
    format!("The {} stage is read-only. {way_on}", policy.stage)
}

pub const PERSONS_OWN: &str = "Move on with the workflow_transition tool and record things with \
    project_memory; for anything else, ask the person.";

pub const PAST_A_LIMIT: &str =
    "Split it into simpler commands, and write long text to a file with the write tool.";

pub const NO_SANDBOX: &str = "there is no sandbox here to keep the project read-only";
