//! One agent or subagent of a session, and the one way to ask the session about it.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wf_base::text::paragraphs;
use wf_engine::{Watch, Workspace};
use wf_state::{Stage, Workflow};

use super::record::{Bookmark, Context, Record};
use super::{Adapter, respelled};
use crate::session::{self, HookEvent, Reply, Request};

/// Only a tool's call can put a question to the person.
pub const HAS_QUESTION: &str =
    "[wf] wf has a question for the person. Call the tool workflow_status, which asks them.";

/// Who a hook or a call comes from.
#[derive(Serialize, Deserialize)]
pub struct Caller {
    pub host: String,
    pub session: String,
    /// Empty for the main agent.
    pub agent: String,
    pub transcript: Option<PathBuf>,
    pub pid: u32,
    pub present: bool,
    pub model: Option<String>,
}

pub struct Seat<'a> {
    pub adapter: &'static dyn Adapter,
    pub workspace: &'a Workspace,
    pub watch: &'a Watch<'a>,
    pub caller: Caller,
}

impl Seat<'_> {
    pub fn record(&self) -> Record {
        Record::read(&self.workspace.project, &self.caller.session)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Record) -> T) -> Result<T> {
        Record::change(&self.workspace.project, &self.caller.session, change)
    }

    pub fn change_context<T>(&self, change: impl FnOnce(&mut Context) -> T) -> Result<T> {
        self.change(|record| change(record.contexts.entry(self.caller.agent.clone()).or_default()))
    }

    pub fn is_main(&self) -> bool {
        self.caller.agent.is_empty()
    }

    /// Sends an event, with all that `request` need not say. What the reply has for the person is
    /// kept for the next hook to show.
    pub fn send(&self, event: HookEvent, request: Request) -> Result<Reply> {
        let Caller { host, session, transcript, pid, present, model, .. } = &self.caller;
        let request = self.change(|record| {
            if let Some(transcript) = transcript {
                // What the main agent used before wf had a part in the session is not a workflow's.
                let first = || {
                    if self.is_main() {
                        Bookmark::at_end_of(transcript)
                    } else {
                        Bookmark::default()
                    }
                };
                record.transcripts.entry(transcript.clone()).or_insert_with(first);
            }
            if self.is_main() && model.is_some() {
                record.model.clone_from(model);
            }
            let usage = record.take_usage(self.adapter);
            Request {
                session: session.clone(),
                pid: *pid,
                model: Some(
                    record.model.as_ref().map_or(host.clone(), |it| format!("{host}:{it}")),
                ),
                present: *present,
                guarded: record.guarded,
                usage: if record.guarded { usage } else { Vec::new() },
                reports_calls: true,
                ..request
            }
        })?;
        let mut workspace = self.workspace.clone();
        let (mut reply, _) = session::answer(&mut workspace, self.watch, event, request)?;
        if let Some(folder) = reply.move_to.as_ref().filter(|_| !reply.failed) {
            workspace.store().drop_driver();
            let then = if reply.view.active { ", and type /workflow resume" } else { "" };
            reply.shown +=
                &format!("\nThis session cannot move. Start `{host}` in {folder}{then}.");
            reply.view = Default::default();
        }
        reply.shown = respelled(self.adapter, &reply.shown);
        if reply.failed || reply.text == crate::brief::ONLOOKER {
            reply.text = respelled(self.adapter, &reply.text);
        }
        self.change(|record| {
            record.guarded |= reply.view.active;
            let warnings = reply.warnings.iter().map(|it| respelled(self.adapter, it));
            record.untold.extend(warnings.filter(|it| record.warned.insert(it.clone())));
            record.untold.extend(Some(reply.shown.clone()).filter(|it| !it.is_empty()));
        })?;
        Ok(reply)
    }

    /// The same for an event that tells the agent what has changed for it.
    pub fn send_in_run(&self, event: HookEvent, request: Request) -> Result<Reply> {
        let briefed = self.change_context(|it| it.briefed.clone().unwrap_or_default())?;
        let reply = self.send(event, Request { briefed: Some(briefed), ..request })?;
        if !reply.failed {
            self.change_context(|context| {
                context.briefed.clone_from(&reply.view.key);
                context.rules.extend(reply.rules.iter().cloned());
            })?;
        }
        Ok(reply)
    }

    /// All that the agent needs and has not been told. `said` is the prompt that it has just had.
    pub fn orient(&self, said: &str) -> Result<Reply> {
        let is_new = self.change_context(|it| it.briefed.is_none())?;
        let request = Request { text: said.to_owned(), ..Request::default() };
        let mut reply = self.send_in_run(HookEvent::Prompt, request)?;
        if let Some(hand_over) = self.hand_over()? {
            reply.text = hand_over;
        }
        if is_new && reply.view.active {
            let warning = format!(
                "{} does not tell wf what its agent costs. maxTokens counts the agent, and \
                 maxTotalCost does not.",
                self.adapter.title()
            );
            self.change(|record| {
                record.untold.extend(record.warned.insert(warning.clone()).then_some(warning));
            })?;
            let system = reply.system.take().unwrap_or_default();
            reply.text =
                paragraphs([format!("[wf] {system} {}", self.adapter.tools_guide()), reply.text]);
        }
        Ok(reply)
    }

    /// What to tell an agent that may not do the current TODO, because it was there for an earlier
    /// one. No hook can empty a context, so each later TODO is a new subagent's.
    pub fn hand_over(&self) -> Result<Option<String>> {
        let Some(workflow) = self.workspace.workflow_under_way().filter(Workflow::is_active) else {
            return Ok(None);
        };
        let done = workflow.todos.iter().filter(|todo| todo.is_done()).count();
        let is_stale = self.change_context(|context| {
            let joined = context.joined.take().filter(|(id, _)| *id == workflow.id);
            context.joined.insert(joined.unwrap_or((workflow.id.clone(), done))).1 < done
        })?;
        let is_due = is_stale && workflow.stage == Stage::Implement && workflow.hold.is_none();
        let Some((number, _)) = workflow.current().filter(|_| is_due) else { return Ok(None) };
        let way_on = if !self.is_main() {
            "Your part is over: stop, and report in one line.".to_owned()
        } else if self.is_restarted(&workflow) {
            "Stop here, and wf starts another agent for it.".to_owned()
        } else {
            format!(
                "Unless a subagent is at work on it already, start one. {} Its whole prompt is: \
                 \"Call the tool {}workflow_status, and do as it says.\" If you cannot, ask the \
                 person to type /clear and then {}wf:workflow resume.",
                self.adapter.subagent_guide(),
                self.adapter.tool_prefix(),
                self.adapter.sigil(),
            )
        };
        Ok(Some(format!(
            "[wf] TODO #{number} starts from a fresh context, so it is not yours to do. {way_on}"
        )))
    }

    /// Whether `wf run` starts the program again, which costs less than an agent that only waits.
    pub fn is_restarted(&self, workflow: &Workflow) -> bool {
        workflow.start.run_key.is_some() && !self.caller.present
    }
}

/// The event and the arguments of a message that is one of the person's commands.
pub fn command_in(message: &str) -> Option<(HookEvent, &str)> {
    let message = message.trim();
    let (word, arguments) = message.split_once(char::is_whitespace).unwrap_or((message, ""));
    // Codex may write a skill's name as a link to its file.
    let word = word.strip_prefix('[').and_then(|it| Some(it.split_once("](")?.0)).unwrap_or(word);
    let name = word.strip_prefix(['/', '$'])?.strip_prefix("wf:")?;
    let (event, ..) = commands().find(|(_, known)| known == name)?;
    Some((event, arguments.trim()))
}

/// The person's commands, by their names in Pi.
pub fn commands() -> impl Iterator<Item = (HookEvent, String)> {
    let events = HookEvent::ALL.iter().filter(|(event, ..)| event.is_command());
    events.map(|&(event, name, _)| match event {
        HookEvent::Workflow => (event, name.to_owned()),
        _ => (event, format!("workflow-{name}")),
    })
}
