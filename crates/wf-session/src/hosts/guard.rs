//! The hook that comes before each call.

use anyhow::Result;
use serde_json::{Value, json};
use wf_engine::guard::{Asker, Guard};
use wf_guard::{Call, Clue, Effect, Ruling};

use super::seat::{HAS_QUESTION, Seat};
use super::{Tool, ToolUse, respelled, tools};
use crate::Failure;
use crate::session::{HookEvent, Request};

const ASK_IN_WORDS: &str = "During a workflow, ask in your reply and stop. Later TODOs and the \
    reviewers get only the answers that the person types.";
const NO_PROMPTS: &str = "During a workflow, a message that you schedule would pass for the person's. \
    Do the work now.";
const STAY: &str = "The work is reviewed in this checkout, so stay in it. To experiment, `wf scratch` \
    makes a copy.";
const NO_WRAPPING: &str = "wf confines a command by itself where it has to. Give only the command.";
const NOBODY_TO_DECIDE: &str = "The workflow holds for the person, who is not here. Stop now.";

impl Seat<'_> {
    /// The hook's own part of the answer. It is empty if wf leaves the call to the host.
    pub(super) fn before_call(&self, call: &ToolUse) -> Result<Value> {
        let tool = self.adapter.tool(&call.tool_name, &call.tool_input, &self.workspace.cwd);
        self.judge(call, &tool).or_else(|error| match tool {
            Tool::Judged(Call::Read) => Ok(json!({})),
            _ if self.own_tool(call).is_some() => self.admit(call),
            _ => Ok(self.refusal(&format!(
                "This call could not be checked, so it is blocked. Tell the person: {}",
                Failure::of(&error).text()
            ))),
        })
    }

    pub(super) fn own_tool<'c>(&self, call: &'c ToolUse) -> Option<&'c str> {
        call.tool_name.strip_prefix(self.adapter.tool_prefix())
    }

    fn judge(&self, call: &ToolUse, tool: &Tool) -> Result<Value> {
        let can_ask = self.caller.present && self.adapter.heeds_hooks_fully();
        let asker = if can_ask { Asker::Attended } else { Asker::Unattended };
        let guard = Guard::new(self.workspace.clone(), None, asker)?;
        let record = self.record();
        let hand_over = if guard.is_onlooker() { None } else { self.hand_over()? };
        match (self.own_tool(call), hand_over.as_ref()) {
            (Some(tools::TRANSITION), Some(hand_over)) => return Ok(self.refusal(hand_over)),
            (Some(_), _) => return self.admit(call),
            _ => {}
        }
        if guard.is_held() && !self.caller.present {
            return Ok(self.refusal(NOBODY_TO_DECIDE));
        }
        if *tool == Tool::Judged(Call::Read) {
            return Ok(json!({}));
        }
        if record.waiting_command.is_some() {
            return Ok(self.refusal(HAS_QUESTION));
        }
        if guard.stage().is_none() {
            let view = record.guarded.then(|| self.send(HookEvent::View, Request::default()));
            let refusal = view.transpose()?.and_then(|reply| reply.view.refusal);
            return Ok(refusal.map_or(json!({}), |it| self.refusal(&it)));
        }
        let wf = self.workspace.host.wf_exe.to_string_lossy();
        let judged = match (tool, &hand_over) {
            (Tool::Asks, _) => return Ok(self.refusal(ASK_IN_WORDS)),
            (Tool::Prompts, _) => return Ok(self.refusal(NO_PROMPTS)),
            (Tool::Leaves, _) => return Ok(self.refusal(STAY)),
            (Tool::Subagent { is_fork: true }, Some(it)) => return Ok(self.refusal(it)),
            (Tool::Subagent { .. }, _) => return Ok(json!({})),
            // A rule that allows wf's wrapper must not allow whatever the agent puts in one.
            (Tool::Judged(Call::Shell(it)), _) if it.contains(&*wf) && it.contains("guard") => {
                return Ok(self.refusal(NO_WRAPPING));
            }
            (Tool::Judged(judged), _) => judged,
            (Tool::Runs(commands), _) => {
                let decision = guard.decide(&Call::Shell(commands.clone()));
                if (decision.decision, decision.effect) == (Ruling::Allow, Effect::Read)
                    && self.adapter.wrapped(commands, &decision).is_none()
                {
                    return Ok(json!({}));
                }
                &Call::Other { tool: call.tool_name.clone(), clue: Clue::Runs(commands.clone()) }
            }
        };
        let decision = crate::guard::decide(&guard, judged);
        if decision.decision == Ruling::Block {
            self.offer_to_leave()?;
            return Ok(self.refusal(&decision.reason));
        }
        if decision.effect != Effect::Read {
            if let Some(hand_over) = hand_over {
                return Ok(self.refusal(&hand_over));
            }
            self.change(|record| {
                record.changed_anything = true;
                record.running.insert(call.tool_use_id.clone())
            })?;
            guard.begin(&call.tool_use_id, judged, &decision, &self.watch.cancel)?;
        }
        let mut answer = json!({});
        if let Call::Shell(command) = judged
            && let Some(wrapped) = self.adapter.wrapped(command, &decision)
        {
            answer["updatedInput"] = call.tool_input.clone();
            answer["updatedInput"]["command"] = wrapped.into();
            if let Some(permission) = self.adapter.permission_to_wrap() {
                answer["permissionDecision"] = permission.into();
            }
        }
        if decision.decision == Ruling::Ask {
            answer["permissionDecision"] = "ask".into();
            answer["permissionDecisionReason"] = decision.reason.into();
        }
        Ok(answer)
    }

    /// Lets a call of one of wf's own tools through, and tells the server that the hooks are on.
    fn admit(&self, call: &ToolUse) -> Result<Value> {
        tools::issue_ticket(&self.workspace.project, &call.tool_use_id, &self.caller)?;
        // Codex takes an `allow` only together with an input.
        Ok(json!({"permissionDecision": "allow", "updatedInput": call.tool_input}))
    }

    /// A workflow that has opened by itself, after the last one, may not be what the person wants.
    fn offer_to_leave(&self) -> Result<()> {
        if self.workspace.workflow_under_way().is_some_and(|it| it.start.tentative) {
            let offer =
                "wf: a change needs a new cycle. To work without one, type /workflow-cancel.";
            self.change(|record| record.untold.push(respelled(self.adapter, offer)))?;
        }
        Ok(())
    }

    fn refusal(&self, reason: &str) -> Value {
        json!({"permissionDecision": "deny", "permissionDecisionReason": respelled(self.adapter, reason)})
    }
}
