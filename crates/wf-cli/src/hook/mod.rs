//! `wf hook`: Pi's events in; text, model and dialog out. Whatever goes wrong with a request is
//! part of the reply, so that the extension can tell a refusal from a broken wf.

mod agent;
mod menu;
mod person;
mod protocol;

use anyhow::Result;
use clap::ValueEnum;
use jiff::Timestamp;
use serde_json::{Value, json};
use wf_base::text;
use wf_memory::Memory;
use wf_memory::brief::{self, Brief, Subject};
use wf_state::{Event, Stage, StoreError, Workflow};

use self::protocol::{Reply, Request, View};
use crate::commands::context;
use crate::engine::{Engine, Run};
use crate::env::{self, Env};
use crate::failure::{self, Failure};
use crate::output::{Answer, Exit};

#[derive(Clone, Copy, ValueEnum)]
pub enum HookEvent {
    /// A session starts
    Session,
    /// Nothing; the reply says how things stand
    View,
    /// The person says something
    Input,
    /// A run starts
    Prompt,
    /// The agent's context was compacted
    Brief,
    /// The agent used a tool on a file
    Touched,
    /// The guard blocked a write
    Blocked,
    /// A run ends
    Stopped,
    /// The workflow_transition tool
    Transition,
    /// The project_memory tool
    Memory,
    /// The module_conventions tool
    Conventions,
    /// The person answers a dialog
    Decide,
    /// /workflow
    Workflow,
    /// /workflow-pause
    Pause,
    /// /workflow-cancel
    Cancel,
    /// /workflow-undo
    Undo,
    /// /workflow-settings
    Settings,
}

struct Hook<'a> {
    env: &'a mut Env,
    request: Request,
    reply: Reply,
    /// A Pi that the agent started, or one with nobody at it while another is driving.
    onlooker: bool,
}

pub fn run(env: &mut Env, event: HookEvent) -> Result<Answer> {
    let text = env::read_stdin()?;
    let request: Request = serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text })
        .map_err(|cause| Failure::Usage(format!("stdin is not a hook request: {cause}")))?;
    let driven_elsewhere = !request.present && env.project.other_driver(request.pid).is_some();
    let onlooker = env::is_agent()
        || (driven_elsewhere && env.store().gate()?.is_some_and(|gate| gate.active));
    let mut hook = Hook { env, request, reply: Reply::default(), onlooker };
    let exit = hook.handle(event).map_or_else(|error| hook.fail(&error), |()| Exit::OK);
    let Hook { env, mut reply, request, .. } = hook;
    reply.view = match env.workflow() {
        Ok(Some(w)) if onlooker && w.is_active() => View::onlooker(),
        // Another session's finished workflow is no news to this one.
        Ok(Some(w)) if !w.is_over() || w.reopens_in(&request.session) => View::of(&w),
        Ok(_) => View::default(),
        Err(StoreError::Damaged(hold)) => View::damaged(&hold),
        Err(error) => return Err(error.into()),
    };
    if reply.failed
        && reply.view.exit_code == 0
        && matches!(
            event,
            HookEvent::Workflow | HookEvent::Pause | HookEvent::Cancel | HookEvent::Undo
        )
    {
        reply.view.exit_code = exit.0;
    }
    Ok(Answer::new("", printable(json!(reply))).exit(exit))
}

/// Pi shows all of it in a terminal.
fn printable(value: Value) -> Value {
    match value {
        Value::String(text) => text::printable(&text).into(),
        Value::Array(items) => items.into_iter().map(printable).collect(),
        Value::Object(object) => object.into_iter().map(|(k, v)| (k, printable(v))).collect(),
        other => other,
    }
}

impl Hook<'_> {
    fn handle(&mut self, event: HookEvent) -> Result<()> {
        match event {
            HookEvent::Session => self.session(),
            HookEvent::View => Ok(()),
            HookEvent::Input => self.input(),
            HookEvent::Prompt => self.prompt(),
            HookEvent::Brief => self.brief(),
            HookEvent::Touched => self.touched(),
            HookEvent::Blocked => self.blocked(),
            HookEvent::Stopped => self.stopped(),
            HookEvent::Transition => self.transition(),
            HookEvent::Memory => self.memory(),
            HookEvent::Conventions => self.conventions(),
            HookEvent::Decide => self.decide(),
            HookEvent::Workflow => self.workflow_command(),
            HookEvent::Pause => self.send(Event::Pause),
            HookEvent::Cancel => self.cancel(),
            HookEvent::Undo => self.send(Event::Undo),
            HookEvent::Settings => self.settings(),
        }
    }

    fn fail(&mut self, error: &anyhow::Error) -> Exit {
        let answer = failure::explain(error);
        self.reply.failed = true;
        self.reply.text = answer.text.trim_start_matches("error: ").to_owned();
        // Damaged state is a hold, which the view already shows.
        if !matches!(error.downcast_ref(), Some(StoreError::Damaged(_))) {
            self.reply.shown = self.reply.text.clone();
        }
        answer.exit
    }

    fn active(&mut self) -> Result<Option<Workflow>> {
        Ok(self.env.workflow()?.filter(Workflow::is_active))
    }

    fn parameters<T: serde::de::DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_value(self.request.input.clone())
            .map_err(|cause| Failure::Usage(format!("The parameters are wrong: {cause}.")))
    }

    /// Applies an event that has no effects.
    fn note(&self, workflow: &Workflow, event: Event) -> Result<Vec<String>> {
        if self.onlooker {
            return Ok(Vec::new());
        }
        Ok(self.env.store().apply(Some(&workflow.id), event, Timestamp::now())?.step.notices)
    }

    fn attach(&mut self) -> Result<()> {
        if let (false, Ok(Some(workflow))) = (self.onlooker, self.active()) {
            self.env.project.take_the_wheel(self.request.pid)?;
            let (session, model) = (self.request.session.clone(), self.request.model.clone());
            self.note(&workflow, Event::Attach { session, model })?;
        }
        Ok(())
    }

    fn require_driver(&self) -> Result<(), Failure> {
        env::require_person()?;
        let why = "Another Pi is running the workflow here. Use that one, or quit it first.";
        if self.onlooker { Err(Failure::Refused(why.to_owned())) } else { Ok(()) }
    }

    fn send(&mut self, event: Event) -> Result<()> {
        self.drive(|engine| engine.send(event))
    }

    /// Runs the engine, and tells the agent and the person what came of it.
    fn drive(&mut self, act: impl FnOnce(Engine<'_>) -> Result<Run>) -> Result<()> {
        self.require_driver()?;
        let before = self.active().ok().flatten();
        let run = act(Engine::new(self.env, self.request.present)?)?;
        self.reply.shown = run.told();
        self.reply.warnings.extend(run.warnings);
        let said = self.reply.shown.clone();
        let Some(workflow) = run.workflow else {
            self.reply.text = said;
            return Ok(());
        };
        let (header, from) = (brief::header(&workflow), before.map_or(Stage::Plan, |w| w.stage));
        // A brief is made only for an agent that is running now; any other gets one at its prompt.
        let running = self.request.briefed.is_some() && workflow.is_active();
        if running && run.finished_todo && workflow.current().is_some() {
            let whole = self.gather(&workflow).whole();
            let marker = brief::RESET_MARKER.to_owned();
            self.reply.reset =
                Some(text::paragraphs([marker, said.clone(), whole, header.clone()]));
            self.reply.text = text::paragraphs([said, header]);
        } else {
            let material =
                (running && Brief::is_needed(from, &workflow)).then(|| self.gather(&workflow));
            let news = running.then(|| Brief::on_entering(from, &workflow, material.as_ref()));
            self.reply.text = text::paragraphs([said, news.unwrap_or_default(), header]);
        }
        Ok(())
    }

    fn gather<'w>(&mut self, workflow: &'w Workflow) -> Brief<'w> {
        let (memory, _) = Memory::load(&self.env.project);
        let (subject, settings) =
            (Subject::of(&self.env.project, workflow), &workflow.pinned.settings);
        let warnings = &mut self.reply.warnings;
        let brief =
            context::gather(self.env, &memory, Some(workflow), settings, &subject, warnings);
        self.reply.rules = brief.rules.clone();
        brief
    }
}
