//! Events of the agent's run.

use anyhow::Result;
use serde::Deserialize;
use wf_base::text;
use wf_memory::brief::{self, Subject};
use wf_memory::{Memory, Outcome};
use wf_state::{Action, Caller, Event, Transition};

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
        if !env::is_agent() && self.active()?.is_some_and(|workflow| workflow.pending.is_some()) {
            self.request.briefed = None;
            self.drive(|engine| engine.settle())?;
            recovered = self.reply.shown.clone();
        }
        let Some(workflow) = self.active()? else {
            self.reply.system = Some(brief::system(false, &Memory::load(&self.env.project).0));
            return Ok(());
        };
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
            let (last_words, person_present) = (self.request.text.clone(), self.request.present);
            self.reply.kickoff =
                self.note(&workflow, Event::Stopped { last_words, person_present })?.pop();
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
        env::require_person()?;
        let workflow = pin::under_way(self.env).filter(|workflow| workflow.is_active());
        let project = &self.env.project;
        let files =
            workflow.map(|workflow| Subject::of(project, &workflow).files).unwrap_or_default();
        let outcome =
            wf_memory::project_memory(project, &self.parameters()?, &files, env::today())?;
        self.remembered(outcome)
    }

    pub(super) fn conventions(&mut self) -> Result<()> {
        env::require_person()?;
        pin::under_way(self.env);
        let outcome = wf_memory::module_conventions(&self.env.project, &self.parameters()?)?;
        self.remembered(outcome)
    }

    fn remembered(&mut self, outcome: Outcome) -> Result<()> {
        self.reply.text = outcome.text;
        pin::note_written(self.env, &outcome.written)
    }
}
