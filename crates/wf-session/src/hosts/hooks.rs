//! A hook's event in, and the host's answer out.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use wf_base::text::{self, paragraphs};
use wf_engine::{Rejection, Watch, Workspace};

use super::record::Record;
use super::seat::{Caller, HAS_QUESTION, Seat, command_in};
use super::{Event, ToolUse, adapter, respelled};
use crate::session::{HookEvent, Reply, Request};

/// A host cuts a hook's long text, Codex at about 2,500 tokens. A tool's may be much longer.
const MAX_NOTE_BYTES: usize = 8000;
const READ_THE_BRIEF: &str = "[wf] A workflow is active. Before anything else, call the tool \
    workflow_status, and do as it says.";

/// Unlike Pi, these hosts have no place that shows the workflow all the time.
const IS_WAITING: &str = "The workflow is not finished. Send any message to carry on.";

/// What a hook has the host do.
enum Answer {
    /// Go on, and tell the agent this, if it is not empty.
    Note(String),
    /// Keep a prompt from the model, or the agent from stopping, with this reason.
    Block(String),
    /// End the agent's run.
    End,
    /// Treat a call in this way.
    Call(Value),
}

const GO_ON: Answer = Answer::Note(String::new());

/// Answers one event of the host `name`, whose process is `pid`. The workspace is the session's.
pub fn hook(
    workspace: &mut Workspace,
    watch: &Watch<'_>,
    name: &str,
    pid: u32,
    event: &str,
) -> Result<Value> {
    let adapter = adapter(name).with_context(|| format!("there is no host {name}"))?;
    let event: Event = serde_json::from_str(event)
        .map_err(|cause| Rejection::usage(format!("stdin is not a hook's event: {cause}")))?;
    if event.hook_event_name == "SessionStart" {
        adapter.begin(workspace)?;
    }
    // wf leaves no trace in a session that has no use for it.
    let has_part = workspace.store().gate().map_or(true, |gate| gate.is_some_and(|it| it.active))
        || Record::exists(&workspace.project, &event.session_id)
        || command_in(&event.prompt).is_some()
        || event.call.tool_name.starts_with(adapter.tool_prefix());
    if !has_part {
        return Ok(json!({}));
    }
    if let Some(cwd) = event.cwd.as_ref().and_then(|cwd| cwd.canonicalize().ok()) {
        workspace.cwd = cwd;
    }
    if let Some((HookEvent::Workflow, _)) = command_in(&event.prompt)
        && let Some(folder) = other_worktree(workspace)
    {
        let reason = format!(
            "This session has moved to another checkout, and wf stays with the one that it began \
             in. Start `{name}` in {}, and type the command there.",
            folder.display()
        );
        return Ok(json!({"decision": "block", "reason": reason}));
    }
    let caller = Caller {
        host: name.to_owned(),
        session: event.session_id.clone(),
        agent: event.agent_id.clone().unwrap_or_default(),
        transcript: adapter.transcript(&event),
        pid,
        present: adapter.is_attended(&event, pid),
        model: event.model.clone(),
    };
    let seat = Seat { adapter, workspace, watch, caller };
    let answer = match event.hook_event_name.as_str() {
        "SessionStart" => seat.session_began(&event)?,
        "UserPromptSubmit" if is_the_persons(&event) => seat.person_spoke(&event.prompt)?,
        "PreToolUse" => Answer::Call(seat.before_call(&event.call)?),
        "PostToolUse" => seat.after_calls(std::slice::from_ref(&event.call))?,
        "PostToolBatch" => seat.after_calls(&event.tool_calls)?,
        "Stop" => seat.stopped(&event)?,
        _ => GO_ON,
    };
    seat.spell(answer, &event.hook_event_name)
}

/// The linked work tree that the agent works in, if that is not the session's own.
fn other_worktree(workspace: &Workspace) -> Option<PathBuf> {
    let there = Workspace::locate(&workspace.cwd, workspace.host.clone()).ok()?.project;
    let is_linked = there.state_dir.with_file_name("commondir").exists();
    (is_linked && there.top() != workspace.project.top()).then(|| there.top().to_owned())
}

/// A host also sends its own news as a prompt, such as that a subagent has ended.
fn is_the_persons(event: &Event) -> bool {
    let tag =
        event.prompt.trim_start().strip_prefix('<').and_then(|it| it.split([' ', '>']).next());
    let is_news = tag.is_some_and(|tag| {
        ["-notification", "-message", "-reminder"].iter().any(|kind| tag.ends_with(kind))
    });
    let is_typed = event.source.as_deref().is_none_or(|it| matches!(it, "user" | "sdk"));
    is_typed && !is_news && event.agent_id.is_none()
}

impl Seat<'_> {
    fn spell(&self, answer: Answer, event: &str) -> Result<Value> {
        let with_event = |mut own: Value| {
            own["hookEventName"] = event.into();
            json!({"hookSpecificOutput": own})
        };
        let mut output = match answer {
            Answer::Note(note) if note.is_empty() => json!({}),
            Answer::Call(own) if own == json!({}) => own,
            Answer::Note(note) => with_event(json!({"additionalContext": note})),
            Answer::Call(own) => with_event(own),
            Answer::Block(reason) => json!({"decision": "block", "reason": reason}),
            Answer::End => json!({"continue": false, "stopReason": "The workflow holds for you."}),
        };
        // The person may not see what a subagent's hooks say.
        let untold = if self.is_main() { self.take_untold()? } else { String::new() };
        if !untold.is_empty() {
            output["systemMessage"] = untold.into();
        }
        Ok(output)
    }

    fn take_untold(&self) -> Result<String> {
        Ok(text::printable(&paragraphs(self.change(|record| std::mem::take(&mut record.untold))?)))
    }

    fn session_began(&self, event: &Event) -> Result<Answer> {
        let is_emptied = matches!(event.source.as_deref(), Some("compact" | "clear"));
        if is_emptied {
            self.change_context(|context| {
                (context.briefed, context.rules) = Default::default();
                context.joined.take_if(|_| event.source.as_deref() == Some("clear"));
            })?;
        }
        let reply = self.send(HookEvent::Session, Request::default())?;
        // After a compaction the agent goes on with no prompt.
        if event.source.as_deref() == Some("compact") && reply.view.active {
            return self.note_for_run("");
        }
        Ok(GO_ON)
    }

    fn person_spoke(&self, said: &str) -> Result<Answer> {
        self.end_calls()?;
        let after = self.change(|record| {
            (record.waiting_command, record.asked, record.shown) = (None, None, None);
            record.changed_anything = false;
            std::mem::take(&mut record.last_words)
        })?;
        let command = command_in(said);
        let (event, text, input) = match command {
            Some((event, arguments)) => (event, arguments, Value::Null),
            None => (HookEvent::Input, said, json!({"after": after})),
        };
        let reply =
            self.send(event, Request { text: text.to_owned(), input, ..Request::default() })?;
        self.change(|record| record.guarded = reply.view.active)?;
        match command {
            Some(_) => self.after_command(said, text, reply),
            None if reply.view.active => self.note_for_run(said),
            None => Ok(GO_ON),
        }
    }

    /// The model is called only if there is work for it, or a question that it has to have put.
    fn after_command(&self, typed: &str, arguments: &str, reply: Reply) -> Result<Answer> {
        if let Some(dialog) = &reply.dialog {
            self.show_first(dialog)?;
            self.change(|record| record.waiting_command = Some((typed.to_owned(), Value::Null)))?;
            return Ok(Answer::Note(self.with_tools_guide(HAS_QUESTION)));
        }
        let question = reply.view.dialog.as_ref();
        let can_go_on = match question {
            Some(_) => self.caller.present,
            None => reply.kickoff.is_some() && reply.view.active,
        };
        if can_go_on && !reply.failed {
            return self.note_for_run(arguments);
        }
        let question = question.map(|it| respelled(self.adapter, &it.unattended));
        let shown = paragraphs([self.take_untold()?, question.unwrap_or_default()]);
        Ok(Answer::Block(if shown.is_empty() { "wf has done that.".to_owned() } else { shown }))
    }

    fn note_for_run(&self, said: &str) -> Result<Answer> {
        let reply = self.orient(said)?;
        let note = if let Some(dialog) = reply.view.dialog.as_ref().filter(|_| self.caller.present)
        {
            self.show_first(dialog)?;
            HAS_QUESTION
        } else if reply.text.len() > MAX_NOTE_BYTES {
            READ_THE_BRIEF
        } else {
            return Ok(Answer::Note(reply.text));
        };
        self.change_context(|context| context.briefed = None)?;
        Ok(Answer::Note(self.with_tools_guide(note)))
    }

    fn with_tools_guide(&self, note: &str) -> String {
        format!("{note} {}", self.adapter.tools_guide())
    }

    /// The next request to the model follows this, so it is also where spending is looked at.
    fn after_calls(&self, calls: &[ToolUse]) -> Result<Answer> {
        if !self.record().guarded && self.workspace.workflow_under_way().is_none() {
            return Ok(GO_ON);
        }
        let mut notes = Vec::new();
        for call in calls.iter().filter(|call| self.own_tool(call).is_none()) {
            notes.push(self.touched(call)?);
        }
        let view = self.send(HookEvent::Spending, Request::default())?.view;
        if let Some(question) = view.dialog {
            // An agent that wf's own tool has told of the question may still report it.
            let was_told = calls.iter().any(|call| self.own_tool(call).is_some());
            if !was_told && !self.caller.present && self.adapter.heeds_hooks_fully() {
                return Ok(Answer::End);
            }
            if self.caller.present
                && self.is_main()
                && self.record().asked.as_ref() != Some(&question.id)
            {
                self.show_first(&question)?;
                notes.push(HAS_QUESTION.to_owned());
            }
        } else if view.key.is_some()
            && let Some(hand_over) = self.hand_over()?
            && self.change_context(|it| std::mem::replace(&mut it.briefed, view.key.clone()))?
                != view.key
        {
            notes.push(hand_over);
        }
        Ok(Answer::Note(paragraphs(notes)))
    }

    /// Ends a call, and returns what the agent should know about the files that it touched.
    fn touched(&self, call: &ToolUse) -> Result<String> {
        let id = self.change(|record| record.running.take(&call.tool_use_id))?;
        let [path, command] = ["file_path", "command"].map(|key| call.tool_input[key].as_str());
        if id.is_none() && path.is_none() && command.is_none() {
            return Ok(String::new());
        }
        let input = json!({"call": id, "path": path, "command": command});
        let reply = self.send(HookEvent::Touched, Request { input, ..Request::default() })?;
        let rules: String = self.change_context(|context| {
            let fresh = reply.rules.iter().filter(|rule| context.rules.insert((*rule).clone()));
            fresh.map(|rule| format!("\n- {rule}")).collect()
        })?;
        let rules =
            if rules.is_empty() { rules } else { format!("[wf] Project rules for this:{rules}") };
        Ok(paragraphs([rules, reply.text]))
    }

    /// A host does not tell of the end of every call that failed or was interrupted.
    fn end_calls(&self) -> Result<()> {
        for id in self.change(|record| std::mem::take(&mut record.running))? {
            let input = json!({"call": id});
            self.send(HookEvent::Touched, Request { input, ..Request::default() })?;
        }
        Ok(())
    }

    fn stopped(&self, event: &Event) -> Result<Answer> {
        // The host wakes the agent when its subagent has ended.
        if event.background_tasks.iter().any(|task| task["type"] == "subagent") {
            return Ok(GO_ON);
        }
        self.end_calls()?;
        let words = event.last_assistant_message.clone().unwrap_or_default();
        self.change(|record| record.last_words.clone_from(&words))?;
        let record = self.record();
        let mut view = self.send(HookEvent::View, Request::default())?.view;
        if view.active && view.dialog.is_none() && record.waiting_command.is_none() {
            let hand_over = self.hand_over()?;
            let workflow = self.workspace.workflow_under_way();
            if hand_over.is_some() && workflow.is_some_and(|it| self.is_restarted(&it)) {
                return Ok(GO_ON);
            }
            let input = json!({"onlyAnswered": !record.changed_anything && hand_over.is_none()});
            let reply = self
                .send(HookEvent::Stopped, Request { text: words, input, ..Request::default() })?;
            if let Some(nudge) = reply.kickoff {
                return Ok(Answer::Block(hand_over.unwrap_or(format!("[wf] {nudge}"))));
            }
            view = reply.view;
            if view.active && view.dialog.is_none() && self.caller.present {
                self.change(|record| record.untold.push(IS_WAITING.to_owned()))?;
            }
        }
        let command = record.waiting_command.map(|(typed, _)| typed);
        let question = view.dialog.as_ref().map(|it| it.id.clone()).or(command);
        if self.caller.present && question.is_some() && question != record.asked {
            view.dialog.as_ref().map(|it| self.show_first(it)).transpose()?;
            self.change(|record| record.asked = question)?;
            return Ok(Answer::Block(HAS_QUESTION.to_owned()));
        }
        if let Some(question) = view.dialog {
            self.change(|record| {
                record.untold.push(respelled(self.adapter, &question.unattended))
            })?;
        }
        Ok(GO_ON)
    }
}
