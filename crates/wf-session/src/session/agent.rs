//! Events of the agent's run.

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use wf_base::text;
use wf_engine::door::{Door, Reader};
use wf_engine::{memory, run};
use wf_memory::{Memory, MemoryAction, MemoryCall, ModuleAction, ModuleCall, Rules};
use wf_state::{Caller, Event, LastWords, Notice, Workflow};
use wf_verify::outage;

use super::Session;
use crate::nudge::Stop;
use crate::{brief, map, notify, words};

#[derive(Deserialize)]
struct Touch {
    path: Option<PathBuf>,
    command: Option<String>,
    /// The id that the guard was given for it.
    call: Option<String>,
}

impl Session<'_> {
    pub(super) fn prompt(&mut self) -> Result<()> {
        // If the state cannot be read the guard is on, and the prompt has to say so.
        self.reply.system = Some(brief::system(true, &Memory::default()));
        let mut recovered = String::new();
        let has_pending =
            self.active_workflow()?.is_some_and(|workflow| workflow.pending.is_some());
        if has_pending && !self.is_onlooker {
            self.request.briefed = None;
            self.drive(|engine| engine.settle())?;
            recovered.clone_from(&self.reply.text);
        }
        let Some(workflow) = self.active_workflow()? else {
            let (memory, _) = self.workspace.notes().memory();
            self.reply.system = Some(brief::system(false, &memory));
            return Ok(());
        };
        if self.is_onlooker {
            self.reply.text = brief::ONLOOKER.to_owned();
            return Ok(());
        }
        self.attach()?;
        if self.request.lacks_tool {
            self.reply.warnings.push(super::starting::LACKS_TOOL.to_owned());
        }
        let is_briefed = self.request.briefed == Some(workflow.epoch());
        let whole = if is_briefed {
            String::new()
        } else {
            self.gather(&workflow).whole_after(&self.request.text)
        };
        self.reply.text = text::paragraphs([recovered, whole, brief::header(&workflow)]);
        Ok(())
    }

    /// Counts what the agent has used since the last event, in the stage that it was in then.
    pub(super) fn record_usage(&self) {
        if self.request.usage.is_empty() {
            return;
        }
        let Ok(Some(workflow)) = self.workspace.workflow() else { return };
        let usage = self.request.usage.iter().map(wf_verify::usage_in).sum();
        if let Err(error) = self.note(&workflow, Event::Used(workflow.stage.at_rest(), usage)) {
            log::warn!("the agent's usage was not recorded: {error:#}");
        }
    }

    pub(super) fn about_to_spend(&mut self) -> Result<()> {
        if let Some(workflow) = self.active_workflow()? {
            let cap = run::cap_reached_by(&self.workspace.project, &workflow);
            self.note_aloud(&workflow, cap.map_or(Event::AboutToSpend, Event::CapReached))?;
        }
        Ok(())
    }

    pub(super) fn brief(&mut self) -> Result<()> {
        if let Some(workflow) = self.active_workflow()? {
            let whole = self.gather(&workflow).whole();
            self.reply.text = text::paragraphs([whole, brief::header(&workflow)]);
        }
        Ok(())
    }

    pub(super) fn touched(&mut self) -> Result<()> {
        let Touch { path, command, call } = self.parameters()?;
        if let Some(id) = &call {
            self.news = wf_engine::end_calls(self.workspace, &self.watch.cancel, Some(id))?;
        }
        let project = &self.workspace.project;
        let mut paths = wf_memory::mentioned_paths(project, &command.unwrap_or_default());
        paths.extend(path.and_then(|path| self.workspace.path_from_root(&path)));
        let workflow = self.active_workflow()?;
        if let Some(workflow) = &workflow
            && !self.is_onlooker
        {
            self.reply.text = map::take_late(self.workspace, workflow).unwrap_or_default();
        }
        if paths.is_empty() {
            return Ok(());
        }
        let rules = match workflow {
            Some(workflow) => Rules::pinned_by(&workflow),
            None => self.workspace.notes().memory().0.rules(),
        };
        self.reply.rules = rules.matching(&paths);
        Ok(())
    }

    pub(super) fn stopped(&mut self) -> Result<()> {
        let Some(workflow) = self.active_workflow()? else { return Ok(()) };
        let stop = Stop {
            last_words: &self.request.text.clone(),
            person_present: self.request.present,
            only_answered: self.request.input["onlyAnswered"] == true,
        };
        if !stop.is_in_conversation() {
            let mut last_words = stop.last_words();
            if let Some(LastWords { text, .. }) = &mut last_words {
                *text = Door::of(self.workspace).pass(text, Reader::Model);
            }
            let notices = self.note_aloud(&workflow, Event::Stopped(last_words))?;
            let next_call = words::for_agent(&notices, &workflow);
            self.reply.kickoff = (!next_call.is_empty()).then(|| stop.nudge(&next_call));
        }
        Ok(())
    }

    /// A limit or an outage is waited out. Any other error is kept as the reason.
    pub(super) fn failed(&mut self) -> Result<()> {
        let Some(workflow) = self.active_workflow()?.filter(|it| !it.start.tentative) else {
            return Ok(());
        };
        let words = Door::of(self.workspace).pass(&self.request.text, Reader::Model);
        let named = outage::named_wait(&words, Timestamp::now());
        let event = match outage::will_pass(&words, self.request.input["isRetried"] == true) {
            true => Event::Outage(words, named),
            false => Event::Failed(Some(words)),
        };
        if self.request.input["hasAnswered"] == true {
            // This is a new outage, with waits of its own.
            self.note(&workflow, Event::Failed(None))?;
        }
        self.note_aloud(&workflow, event)?;
        let now = self.active_workflow()?.filter(|_| !self.is_onlooker);
        if let Some(wait) = now.and_then(|it| it.wait(Timestamp::now())) {
            self.reply.wait_ms = Some(wait.as_millis().try_into().unwrap_or(u32::MAX));
            self.reply.kickoff = Some("[wf] Carry on.".to_owned());
        }
        Ok(())
    }

    /// Applies an event that has no effects, and tells or calls the person.
    fn note_aloud(&mut self, workflow: &Workflow, event: Event) -> Result<Vec<Notice>> {
        let notices = self.note(workflow, event)?;
        if let Some(now) = self.active_workflow()? {
            self.reply.shown = words::for_person(&notices, &now);
            self.reply.warnings = notify::if_due(self.workspace, &notices, &now);
        }
        Ok(notices)
    }

    pub(super) fn transition(&mut self) -> Result<()> {
        let caller = if self.request.present { Caller::Attended } else { Caller::Unattended };
        let (transition, account) = super::parameters::read(&self.request.input, caller)?;
        self.attach()?;
        self.drive(|engine| engine.transition(transition, account))
    }

    pub(super) fn memory(&mut self) -> Result<()> {
        let call: MemoryCall = self.parameters()?;
        if call.action != MemoryAction::Get {
            self.require_driver()?;
        }
        self.reply.text = memory::for_agent(self.workspace, &call)?.text;
        Ok(())
    }

    pub(super) fn conventions(&mut self) -> Result<()> {
        let call: ModuleCall = self.parameters()?;
        if !matches!(call.action, ModuleAction::List | ModuleAction::Get) {
            self.require_driver()?;
        }
        self.reply.text = memory::conventions_for_agent(self.workspace, &call)?.text;
        Ok(())
    }
}
