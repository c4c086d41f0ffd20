//! Events that come from the person.

use anyhow::Result;
use serde::Deserialize;
use wf_base::text::{self, paragraphs};
use wf_engine::{StoreError, commands};
use wf_state::{Answer, Event, Life, Said, Workflow};

use super::Session;
use super::dialog::{
    EDIT_CHECKS, EDIT_PLAN, EDIT_PREFLIGHT, EDIT_WORDS, LEAVE, PLAN_IT, SHOW_DIFF,
};
use super::protocol::Dialog;
use crate::nudge::question_in;
use crate::report::{list, status};
use crate::words::{self, Asking, Choice, Spelling};
use wf_engine::Rejection;
use wf_engine::settings::{self, Layer};

#[derive(Deserialize)]
struct Decision {
    choice: String,
    /// The dialog that was answered.
    id: Option<String>,
}

impl Session<'_> {
    pub(super) fn begin(&mut self) -> Result<()> {
        let own_version = env!("CARGO_PKG_VERSION");
        if let Some(version) = self.request.version.as_ref().filter(|it| *it != own_version) {
            let warning =
                format!("wf is {own_version} but its extension is {version}; run `wf doctor`.");
            self.reply.warnings.push(warning);
        }
        let (_, problems) = self.workspace.notes().memory();
        self.reply.warnings.extend(problems.iter().map(ToString::to_string));
        self.drop_lapsed_workflow()
    }

    fn drop_lapsed_workflow(&self) -> Result<()> {
        if let Ok(Some(workflow)) = self.workspace.workflow()
            && workflow.lapses_in(&self.request.session)
        {
            self.note(&workflow, Event::Cancel)?;
        }
        Ok(())
    }

    pub(super) fn input(&mut self) -> Result<()> {
        self.drop_lapsed_workflow()?;
        let said = self.request.text.clone();
        let Some(workflow) = self.workspace.workflow()? else { return Ok(()) };
        if said.trim().is_empty() {
            return Ok(());
        }
        if workflow.is_active() {
            let asked = self.request.input["after"].as_str().and_then(question_in);
            let notices = self.note(&workflow, Event::Amend(Said { words: said, asked }))?;
            self.reply.shown = words::for_person(&notices, &workflow);
        } else if workflow.reopens_in(&self.request.session) {
            self.start_follow_up(said)?;
            // The person may only have said thanks, so nothing is announced.
            self.reply.shown.clear();
            self.reply.warnings.clear();
        }
        Ok(())
    }

    pub(super) fn interjection(&mut self) -> Result<()> {
        if let Some(workflow) = self.active_workflow()? {
            self.note(&workflow, Event::Interjected)?;
        }
        Ok(())
    }

    pub(super) fn workflow_command(&mut self) -> Result<()> {
        let typed = self.request.text.trim().to_owned();
        let workflow = match self.workspace.workflow() {
            // The view carries the question.
            Err(StoreError::Damaged(_)) => return Ok(()),
            found => found?.filter(|workflow| workflow.life != Life::Cancelled),
        };
        match (workflow, typed.as_str()) {
            (_, "list") => self.reply.shown = list::of(self.workspace)?.0,
            (Some(workflow), typed)
                if self.has_to_choose() && typed != "status" && !typed.contains("--worktree") =>
            {
                self.choose_as_second_pi(&workflow, typed)?;
            }
            (Some(workflow), "" | "resume") if workflow.life == Life::Paused => {
                self.request.briefed = None;
                self.send(Event::Resume)?;
                self.reply.kickoff = Some("Carry on with the workflow.".to_owned());
            }
            (Some(workflow), "resume")
                if workflow.is_active() && workflow.hold.is_none() && !self.is_onlooker =>
            {
                self.request.briefed = None;
                self.attach()?;
                self.reply.kickoff = Some("[wf] Carry on with the workflow.".to_owned());
            }
            (Some(workflow), "" | "status" | "resume") if self.request.attached.is_empty() => {
                self.show_status(&workflow)
            }
            (None, "" | "status" | "resume") if self.request.attached.is_empty() => {
                self.reply.shown = status::NO_WORKFLOW.to_owned()
            }
            (_, typed) => self.start_as_typed(typed, false)?,
        }
        Ok(())
    }

    fn show_status(&mut self, workflow: &Workflow) {
        let mut shown = status::text(workflow);
        if workflow.is_active() {
            self.reply.warnings.extend(crate::report::settings::unpinned_warning(self.workspace));
            shown += &format!("\nSandbox: {}", crate::guard::describe(self.workspace.sandbox()));
            if workflow.hold.is_none() && workflow.pending.is_none() && !self.is_onlooker {
                shown += "\n\nSend any message to carry on.";
            }
        }
        self.reply.shown = shown;
    }

    pub(super) fn blocked(&mut self) -> Result<()> {
        if let Some(workflow) = self.active_workflow()?
            && workflow.start.tentative
        {
            let request = workflow.own_words().pop().unwrap_or(&workflow.start.description);
            let request = text::gist(request, 100);
            self.reply.dialog = Some(Dialog::plan_or_leave(&request));
        }
        Ok(())
    }

    pub(super) fn cancel(&mut self) -> Result<()> {
        match self.workspace.workflow() {
            Ok(Some(workflow)) if workflow.reopens_in(&self.request.session) => {
                self.send(Event::Leave)
            }
            _ => self.send(Event::Cancel),
        }
    }

    fn show_diff(&mut self) -> Result<()> {
        const MAX_CHARS: usize = 300_000;
        let Some(workflow) = self.active_workflow()? else { return Ok(()) };
        let diff = self.workspace.diff_of(&workflow, &self.watch.cancel)?;
        self.reply.document = Some(text::shorten(&diff, MAX_CHARS));
        Ok(())
    }

    /// The id of the question that is open now, if there is one.
    fn open_dialog(&self) -> Option<String> {
        let dialog = match self.workspace.workflow() {
            Ok(Some(workflow)) => {
                Dialog::of(&Asking::of(workflow.open_hold()?, &workflow), Some(&workflow))
            }
            Err(StoreError::Damaged(damage)) => Dialog::of(&Asking::about_damage(&damage), None),
            _ => return None,
        };
        Some(dialog.id)
    }

    pub(super) fn decide(&mut self) -> Result<()> {
        let Decision { choice, id } = self.parameters()?;
        let note = self.request.text.clone();
        self.attach()?;
        if id.as_ref().is_some_and(|id| !id.is_empty()) && id != self.open_dialog() {
            self.reply.shown = "That question has been answered or changed elsewhere.".to_owned();
            self.brief()?;
            self.reply.text = paragraphs([self.reply.shown.clone(), self.reply.text.clone()]);
            return Ok(());
        }
        match choice.as_str() {
            PLAN_IT => Ok(()),
            SHOW_DIFF => self.show_diff(),
            LEAVE if self.active_workflow()?.is_some_and(|it| it.start.tentative) => {
                self.send(Event::Cancel)
            }
            EDIT_PLAN => {
                self.send(Event::Decide(Answer::RevisePlan, format!("I want this plan:\n\n{note}")))
            }
            EDIT_WORDS => {
                let workflow = self.workspace.workflow_to_edit(false)?;
                self.drive(|engine| {
                    engine.edit(&workflow, crate::editing::changes(&workflow, &note))
                })
            }
            EDIT_CHECKS => commands::choose(self.workspace, &Vec::from_iter(note.lines())),
            EDIT_PREFLIGHT => {
                let enabled = (!note.trim().is_empty()).to_string();
                settings::change(self.workspace, Layer::Local, "preflight.commands", Some(&note))?;
                settings::change(
                    self.workspace,
                    Layer::Local,
                    "preflight.enabled",
                    Some(&enabled),
                )?;
                Ok(())
            }
            word if word == Spelling::of(Answer::PushAndOpen).word => {
                self.send(Event::Decide(Answer::PushAndOpen, note))
            }
            word => {
                let choice =
                    word.parse::<Choice>().map_err(|it| Rejection::usage(it.to_string()))?;
                self.drive(|engine| engine.decide(&choice.0, note))
            }
        }
    }
}
