//! The agent's next call, spelled out. Weaker models take an action's name for a tool's.

use crate::{Stage, Workflow};

impl Workflow {
    /// Whether a message after done has opened it, and the agent has not begun to plan.
    pub fn is_only_talking(&self) -> bool {
        self.start.tentative && !self.outset.has_begun_planning
    }

    /// What the agent should call next, in a sentence.
    pub fn next_call(&self) -> String {
        let call =
            |arguments: &str| format!("call the tool workflow_transition with {{{arguments}}}");
        match self.stage.at_rest() {
            Stage::Plan if self.is_only_talking() => {
                format!("Only if files are to change, first {}.", call(r#""action": "replan""#))
            }
            Stage::Plan => {
                format!(
                    "When the plan is ready, {}.",
                    call(r#""action": "approvePlan", "content": "<the plan>""#)
                )
            }
            Stage::Implement => {
                format!(
                    "When the TODO is finished, {}.",
                    call(r#""action": "implDone", "content": "<notes>""#)
                )
            }
            _ if self.current().is_none() => {
                format!("To push, {}.", call(r#""action": "compoundDone""#))
            }
            _ => {
                let mut arguments = r#""action": "compoundDone", "content": "<what you learned>", "message": "<commit message>""#.to_owned();
                if self.on_last_todo() {
                    arguments += r#", "title": "…", "summary": "…", "limits": "…""#;
                }
                format!("Next, {}.", call(&arguments))
            }
        }
    }
}
