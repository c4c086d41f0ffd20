//! Events that come from the person in Pi.

use anyhow::{Result, bail};
use clap::ValueEnum;
use serde::Deserialize;
use wf_base::text::{self, paragraphs};
use wf_guard::confine::Level;
use wf_state::settings::Scope;
use wf_state::{Choice, Event, Life, Start, StoreError, Workflow};

use super::Hook;
use super::protocol::{Dialog, DialogOption, EDIT_PLAN, EDIT_PREFLIGHT};
use crate::args::Dirty;
use crate::commands::settings;
use crate::env;
use crate::failure::Failure;
use crate::view::status;

/// The two answers to a tentative workflow's first blocked write.
const PLAN_IT: &str = "plan";
const LEAVE: &str = "leave";

#[derive(Deserialize)]
struct Decision {
    choice: String,
    /// The dialog that was answered.
    id: Option<String>,
}

impl Hook<'_> {
    pub(super) fn session(&mut self) -> Result<()> {
        let own = env!("CARGO_PKG_VERSION");
        if let Some(version) = self.request.version.as_ref().filter(|version| *version != own) {
            let warning = format!("wf is {own} but its extension is {version}; run `wf doctor`.");
            self.reply.warnings.push(warning);
        }
        let problems = wf_memory::Memory::load(&self.env.project).1;
        self.reply.warnings.extend(problems.iter().map(ToString::to_string));
        self.drop_lapsed()
    }

    fn drop_lapsed(&mut self) -> Result<()> {
        let workflow = self.env.workflow().ok().flatten();
        match workflow.filter(|workflow| workflow.lapses_in(&self.request.session)) {
            Some(workflow) => self.note(&workflow, Event::Cancel).map(drop),
            None => Ok(()),
        }
    }

    pub(super) fn input(&mut self) -> Result<()> {
        self.drop_lapsed()?;
        let said = self.request.text.clone();
        match self.env.workflow()? {
            _ if said.trim().is_empty() => Ok(()),
            Some(workflow) if workflow.is_active() => {
                self.note(&workflow, Event::Amend(said)).map(drop)
            }
            Some(workflow) if workflow.reopens_in(&self.request.session) => {
                self.start(Start { description: said, tentative: true, ..Start::default() })?;
                self.reply.shown.clear();
                self.reply.warnings.clear();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn start(&mut self, start: Start) -> Result<()> {
        let (session, model) = (Some(self.request.session.clone()), self.request.model.clone());
        self.request.briefed = None;
        self.drive(|engine| engine.start(Start { session, model, ..start }))
    }

    pub(super) fn workflow_command(&mut self) -> Result<()> {
        let typed = self.request.text.trim().to_owned();
        let workflow = match self.env.workflow() {
            // The view carries the question.
            Err(StoreError::Damaged(_)) => return Ok(()),
            found => found?.filter(|workflow| workflow.life != Life::Cancelled),
        };
        match (workflow, typed.as_str()) {
            (Some(workflow), "" | "resume") if workflow.life == Life::Paused => {
                self.request.briefed = None;
                self.send(Event::Resume)?;
                self.reply.kickoff = Some("Carry on with the workflow.".to_owned());
            }
            (workflow, "" | "status" | "resume") => self.show_status(workflow.as_ref()),
            (_, typed) => {
                let start = parse_start(typed)?;
                let task = start.description.clone();
                self.start(start)?;
                self.reply.kickoff = Some(task);
            }
        }
        Ok(())
    }

    fn show_status(&mut self, workflow: Option<&Workflow>) {
        self.reply.shown = match workflow {
            None => status::NO_WORKFLOW.to_owned(),
            Some(workflow) if !workflow.is_active() => status::text(workflow),
            Some(workflow) => {
                self.reply.warnings.extend(settings::unpinned_warning(self.env, workflow));
                let sandbox = Level::detect(env::sandbox_cap()).description();
                let way_on =
                    workflow.hold.is_none().then(|| "Send any message to carry on.".to_owned());
                paragraphs([
                    format!("{}\nSandbox: {sandbox}", status::text(workflow)),
                    way_on.unwrap_or_default(),
                ])
            }
        };
    }

    pub(super) fn blocked(&mut self) -> Result<()> {
        if let Some(workflow) = self.active()?.filter(|workflow| workflow.start.tentative) {
            let request = workflow.amendments.last().unwrap_or(&workflow.start.description);
            let request = text::shorten(&text::one_line(request), 100);
            self.reply.dialog = Some(Dialog {
                question: format!("The agent wants to change files for \"{request}\"."),
                options: vec![
                    DialogOption::new(PLAN_IT, "run a new cycle for this"),
                    DialogOption::new(LEAVE, "leave the workflow, and let Pi work as usual"),
                ],
                ..Dialog::default()
            });
        }
        Ok(())
    }

    pub(super) fn cancel(&mut self) -> Result<()> {
        let workflow = self.env.workflow().ok().flatten();
        match workflow.filter(|workflow| workflow.reopens_in(&self.request.session)) {
            Some(_) => self.send(Event::Leave),
            None => self.send(Event::Cancel),
        }
    }

    /// Whether the dialog `id` is no longer the question, since it was answered from elsewhere.
    fn is_stale(&mut self, id: &str) -> bool {
        let workflow = match self.env.workflow() {
            Err(StoreError::Damaged(hold)) => return Dialog::of(&hold, None).id != id,
            found => found.ok().flatten().filter(Workflow::is_active),
        };
        workflow.and_then(|w| Some(Dialog::of(w.hold.as_ref()?, Some(&w)).id)).as_deref()
            != Some(id)
    }

    pub(super) fn decide(&mut self) -> Result<()> {
        let (Decision { choice, id }, note) = (self.parameters()?, self.request.text.clone());
        self.attach()?;
        if id.is_some_and(|id| !id.is_empty() && self.is_stale(&id)) {
            self.reply.shown = "That question has been answered elsewhere.".to_owned();
            self.brief()?;
            self.reply.text = paragraphs([self.reply.shown.clone(), self.reply.text.clone()]);
            return Ok(());
        }
        match choice.as_str() {
            PLAN_IT => Ok(()),
            LEAVE if self.active()?.is_some_and(|w| w.start.tentative) => self.send(Event::Cancel),
            EDIT_PLAN => {
                self.send(Event::Decide(Choice::Revise, format!("I want this plan:\n\n{note}")))
            }
            EDIT_PREFLIGHT => {
                settings::change(self.env, Scope::Project, "preflight.commands", Some(&note))?;
                let enabled = (!note.trim().is_empty()).to_string();
                settings::change(self.env, Scope::Project, "preflight.enabled", Some(&enabled))
                    .map(drop)
            }
            choice => match choice.parse::<Choice>() {
                Ok(choice) => self.send(Event::Decide(choice, note)),
                Err(unknown) => bail!(Failure::Usage(unknown.to_string())),
            },
        }
    }
}

/// Reads `[--quick] [--dirty CHOICE] TASK`. The task itself is free text.
fn parse_start(typed: &str) -> Result<Start, Failure> {
    fn first_word(text: &str) -> (&str, &str) {
        text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
    }
    let usage = || {
        let others = "/workflow-pause, /workflow-undo, /workflow-cancel and /workflow-settings";
        Failure::Usage(format!(
            "Use /workflow [--quick] [--dirty stash|commit|keep] TASK. See also {others}."
        ))
    };
    let mut rest = typed.strip_suffix(" --quick").unwrap_or(typed);
    let mut start = Start { quick: rest != typed, ..Start::default() };
    loop {
        match first_word(rest) {
            ("--quick", after) => (start.quick, rest) = (true, after),
            ("--dirty", after) => {
                let (choice, after) = first_word(after);
                let choice = Dirty::from_str(choice, true).map_err(|_| usage())?;
                (start.on_dirty, rest) = (Some(choice.into()), after);
            }
            (
                "" | "--help" | "-h" | "help" | "cancel" | "pause" | "undo" | "settings" | "stop",
                "",
            ) => {
                return Err(usage());
            }
            _ => return Ok(Start { description: rest.to_owned(), ..start }),
        }
    }
}
