//! Events of the agent's run.

use anyhow::Result;
use serde::Deserialize;
use wf_base::text;
use wf_memory::brief::{self, Subject};
use wf_memory::{Memory, MemoryCall, ModuleCall, Outcome};
use wf_state::{Action, Caller, Event, Transition, Workflow};

use super::Hook;
use crate::env;
use crate::failure::Failure;
use crate::pin;

#[derive(Deserialize)]
struct TransitionCall {
    action: String,
    content: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Touch {
    path: Option<std::path::PathBuf>,
    command: Option<String>,
}

impl Hook<'_> {
    pub(super) fn prompt(&mut self) -> Result<()> {
        // If the state cannot be read the guard is on, and the prompt has to say so.
        self.reply.system = Some(brief::system(true, &Memory::default()));
        let mut recovered = String::new();
        if !self.onlooker && self.active()?.is_some_and(|workflow| workflow.pending.is_some()) {
            self.request.briefed = None;
            self.drive(|engine| engine.settle())?;
            recovered = self.reply.shown.clone();
        }
        let Some(workflow) = self.active()? else {
            self.reply.system = Some(brief::system(false, &Memory::load(&self.env.project).0));
            return Ok(());
        };
        if self.onlooker {
            self.reply.text = brief::ONLOOKER.to_owned();
            return Ok(());
        }
        self.attach()?;
        let stale = self.request.briefed != Some(workflow.epoch());
        let whole = if stale { self.gather(&workflow).whole() } else { String::new() };
        self.reply.text = text::paragraphs([recovered, whole, brief::header(&workflow)]);
        Ok(())
    }

    pub(super) fn brief(&mut self) -> Result<()> {
        if let Some(workflow) = self.active()? {
            self.reply.text =
                text::paragraphs([self.gather(&workflow).whole(), brief::header(&workflow)]);
        }
        Ok(())
    }

    pub(super) fn touched(&mut self) -> Result<()> {
        let (touch, workflow): (Touch, _) = (self.parameters()?, self.active()?);
        let project = &self.env.project;
        let mut paths = wf_memory::mentioned_paths(project, &touch.command.unwrap_or_default());
        paths.extend(touch.path.and_then(|path| self.env.path_from_root(&path)));
        if !paths.is_empty() {
            let memory =
                if workflow.is_some() { Memory::default() } else { Memory::load(project).0 };
            self.reply.rules = brief::rules(workflow.as_ref(), &memory).matching(&paths);
        }
        Ok(())
    }

    pub(super) fn stopped(&mut self) -> Result<()> {
        if let Some(workflow) = self.active()? {
            let only_answered = self.request.input["onlyAnswered"] == true;
            let (last_words, person_present) = (self.request.text.clone(), self.request.present);
            self.reply.kickoff = self
                .note(&workflow, Event::Stopped { last_words, person_present, only_answered })?
                .pop();
        }
        Ok(())
    }

    pub(super) fn transition(&mut self) -> Result<()> {
        let call: TransitionCall = self.parameters()?;
        let action: Action = call.action.parse().map_err(|e| Failure::Usage(format!("{e}")))?;
        let caller = if self.request.present { Caller::Attended } else { Caller::Unattended };
        let transition = Transition::new(action, &call.content.unwrap_or_default(), caller);
        self.attach()?;
        self.drive(|engine| engine.transition(Transition { message: call.message, ..transition }))
    }

    pub(super) fn memory(&mut self) -> Result<()> {
        let (call, workflow): (MemoryCall, _) = (self.parameters()?, self.remembering_in()?);
        workflow.iter().try_for_each(|_| call.check_for_agent())?;
        let project = &self.env.project;
        let files = workflow.map(|workflow| Subject::of(project, &workflow).files);
        self.remembered(wf_memory::project_memory(
            project,
            &call,
            &files.unwrap_or_default(),
            env::today(),
        )?)
    }

    pub(super) fn conventions(&mut self) -> Result<()> {
        let (call, workflow): (ModuleCall, _) = (self.parameters()?, self.remembering_in()?);
        workflow.iter().try_for_each(|_| call.check_for_agent())?;
        self.remembered(wf_memory::module_conventions(&self.env.project, &call)?)
    }

    /// The workflow that will commit what the memory tools write.
    fn remembering_in(&mut self) -> Result<Option<Workflow>> {
        env::require_person()?;
        Ok(self.active()?.filter(|workflow| !workflow.start.tentative))
    }

    fn remembered(&mut self, outcome: Outcome) -> Result<()> {
        self.reply.text = outcome.text;
        pin::note_written(self.env, &outcome.written)
    }
}
