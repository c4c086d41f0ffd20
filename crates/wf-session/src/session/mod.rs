//! A session of any host: its events in; text, model and dialog out.
//!
//! Whatever goes wrong with a request is part of the reply, so that a host can tell a refusal from
//! a broken wf.

mod agent;
mod delivery;
pub(crate) mod dialog;
mod menu;
mod parameters;
mod person;
mod protocol;
mod rulings;
mod starting;
mod tools;

use anyhow::{Result, bail};
use wf_base::text;
use wf_engine::{Engine, Rejection, Run, StoreError, Watch, Workspace};
use wf_memory::Subject;
use wf_state::{Event, Notice, Stage, Workflow};

pub use self::protocol::{Dialog, HookEvent, Reply, Request, View};
pub use self::tools::ToolCall;
use crate::brief::{self, Brief};
use crate::report::status;
use crate::{Asking, Failure, Status, Told, context, words};

/// Answers one event.
pub fn answer(
    workspace: &mut Workspace,
    watch: &Watch<'_>,
    event: HookEvent,
    request: Request,
) -> Result<(Reply, Status)> {
    let mut session = Session {
        is_onlooker: is_onlooker(workspace, &request)?,
        watch: Watch {
            api_key: request.api_key.clone(),
            ..watch.clone().with_person_present(request.present)
        },
        workspace,
        request,
        reply: Reply::default(),
        news: Vec::new(),
    };
    let status = match session.handle(event) {
        Ok(()) => Status::Ok,
        Err(error) => session.fail(event, &error),
    };
    session.tell_news();
    let mut view = session.view()?;
    if event.is_command() && view.exit_code == Status::Ok as u8 {
        view.exit_code = status as u8;
    }
    Ok((Reply { view, ..session.reply }, status))
}

/// A host that the agent started only looks on, and so does any other while one is driving.
fn is_onlooker(workspace: &Workspace, request: &Request) -> Result<bool> {
    if workspace.host.is_agent() {
        return Ok(true);
    }
    if workspace.store().other_driver(request.pid).is_none() {
        return Ok(false);
    }
    // A conversation after done binds no other session.
    let is_tentative = workspace.workflow_under_way().is_some_and(|it| it.start.tentative);
    Ok(!is_tentative && workspace.store().gate()?.is_some_and(|gate| gate.active))
}

/// One event of one session, and the reply so far.
struct Session<'a> {
    workspace: &'a mut Workspace,
    watch: Watch<'a>,
    request: Request,
    reply: Reply,
    is_onlooker: bool,
    /// What wf has found out about the files meanwhile, which goes before the reply's own words.
    news: Vec<Notice>,
}

impl Session<'_> {
    fn handle(&mut self, event: HookEvent) -> Result<()> {
        self.record_usage();
        match event {
            HookEvent::Spending => self.about_to_spend(),
            HookEvent::Session => self.begin(),
            HookEvent::View => Ok(()),
            HookEvent::Input => self.input(),
            HookEvent::Interjection => self.interjection(),
            HookEvent::Prompt => self.prompt(),
            HookEvent::Brief => self.brief(),
            HookEvent::Touched => self.touched(),
            HookEvent::Blocked => self.blocked(),
            HookEvent::Stopped => self.stopped(),
            HookEvent::Failed => self.failed(),
            HookEvent::Transition => self.transition(),
            HookEvent::Memory => self.memory(),
            HookEvent::Conventions => self.conventions(),
            HookEvent::Decide => self.decide(),
            HookEvent::Workflow => self.workflow_command(),
            HookEvent::Pr => self.pull_request(),
            HookEvent::Rebase => self.rebase(),
            HookEvent::Said => self.said(),
            HookEvent::Finding => self.rule_on_finding(),
            HookEvent::Keep => self.give_away(Event::Keep),
            HookEvent::Include => self.give_away(Event::Include),
            HookEvent::Trust => self.trust(),
            HookEvent::Leave => self.leave(),
            HookEvent::Pause => self.send(Event::Pause),
            HookEvent::Cancel => self.cancel(),
            HookEvent::Undo => self.send(Event::Undo),
            HookEvent::Settings => self.settings(),
        }
    }

    fn fail(&mut self, event: HookEvent, error: &anyhow::Error) -> Status {
        let failure = Failure::of(error);
        let status = failure.status;
        self.reply.failed = true;
        if let Some(asking) = &failure.damage {
            // The view shows the person this question.
            self.reply.text = status::question(asking);
        } else if event == HookEvent::Transition
            && !self.is_onlooker
            && let Ok(Some(workflow)) = self.active_workflow()
        {
            self.reply.shown = failure.for_agent();
            self.reply.text =
                text::paragraphs([self.reply.shown.clone(), brief::header(&workflow)]);
        } else {
            self.reply.shown = failure.text();
            self.reply.text = failure.text();
        }
        status
    }

    fn tell_news(&mut self) {
        if !self.news.is_empty()
            && let Ok(Some(workflow)) = self.workspace.workflow()
        {
            let Reply { shown, text, .. } = &mut self.reply;
            *shown = text::paragraphs([words::for_person(&self.news, &workflow), shown.clone()]);
            *text = text::paragraphs([words::for_agent(&self.news, &workflow), text.clone()]);
        }
    }

    fn view(&self) -> Result<View> {
        let view = match self.workspace.workflow() {
            Ok(Some(workflow)) if self.is_onlooker && workflow.is_active() => View::for_onlooker(),
            Ok(Some(workflow)) if !workflow.is_over() => View::of(&workflow),
            Ok(Some(workflow)) if workflow.reopens_in(&self.request.session) => View::of(&workflow),
            // Another session's finished workflow is no news to this one.
            Ok(_) => View::default(),
            Err(StoreError::Damaged(damage)) => View::of_damage(&Asking::about_damage(&damage)),
            Err(error) => bail!(error),
        };
        Ok(if self.request.guarded { view.for_guarded_run() } else { view })
    }

    fn active_workflow(&self) -> Result<Option<Workflow>> {
        Ok(self.workspace.workflow()?.filter(Workflow::is_active))
    }

    fn parameters<T: serde::de::DeserializeOwned>(&self) -> Result<T, Rejection> {
        serde_json::from_value(self.request.input.clone())
            .map_err(|cause| Rejection::usage(format!("The parameters are wrong: {cause}.")))
    }

    /// Applies an event that has no effects, unless this session only looks on.
    fn note(&self, workflow: &Workflow, event: Event) -> Result<Vec<Notice>> {
        Ok(if self.is_onlooker { Vec::new() } else { self.workspace.note(workflow, event)? })
    }

    /// Makes this session the one that drives the workflow.
    fn attach(&mut self) -> Result<()> {
        if !self.is_onlooker
            && let Ok(Some(workflow)) = self.active_workflow()
        {
            self.workspace.store().become_driver(self.request.pid)?;
            let Request { session, model, .. } = &self.request;
            self.note(&workflow, Event::Attach { session: session.clone(), model: model.clone() })?;
            let news = wf_engine::watch_calls(
                self.workspace,
                &self.watch.cancel,
                self.request.reports_calls,
            )?;
            self.news.extend(news);
        }
        Ok(())
    }

    fn require_driver(&self) -> Result<()> {
        if self.is_onlooker {
            bail!(Rejection::refused(
                "Another agent is running the workflow here. Use that one, take over with /workflow, or \
                 start a task beside it with /workflow --worktree TASK."
            ));
        }
        Ok(())
    }

    fn send(&mut self, event: Event) -> Result<()> {
        self.drive(|engine| engine.send(event))
    }

    /// Runs the engine, and tells the agent and the person what came of it.
    fn drive(&mut self, act: impl FnOnce(Engine<'_>) -> Result<Run>) -> Result<()> {
        self.workspace.host.require_person()?;
        self.require_driver()?;
        let stage_before = match self.active_workflow() {
            Ok(Some(workflow)) => workflow.stage,
            _ => Stage::Plan,
        };
        let was_only_talking =
            self.workspace.workflow_under_way().is_some_and(|it| it.is_only_talking());
        let Told { run, for_person, for_agent, .. } =
            crate::drive(self.workspace, &self.watch, act)?;
        self.reply.shown = for_person;
        self.reply.text = for_agent;
        self.reply.warnings.extend(run.warnings);
        if let Some(workflow) = &run.workflow {
            self.tell_agent_what_is_new(workflow, stage_before, run.finished_todo);
            if was_only_talking && workflow.start.tentative && !workflow.is_only_talking() {
                self.reply.text =
                    text::paragraphs([self.gather(workflow).whole(), self.reply.text.clone()]);
            }
            if workflow.current().is_none() && workflow.plan.is_some() && !workflow.awaits_split() {
                self.reply.recap = Some(brief::recap(workflow));
            }
        }
        Ok(())
    }

    fn tell_agent_what_is_new(&mut self, workflow: &Workflow, from: Stage, finished_todo: bool) {
        let happened = std::mem::take(&mut self.reply.text);
        let header = brief::header(workflow);
        // A brief is made only for an agent that is running now; any other gets one at its prompt.
        let is_running = self.request.briefed.is_some() && workflow.is_active();
        let mut news = String::new();
        if is_running && finished_todo && workflow.current().is_some() {
            let marker = brief::RESET_MARKER.to_owned();
            let whole = self.gather(workflow).whole();
            self.reply.reset =
                Some(text::paragraphs([marker, happened.clone(), whole, header.clone()]));
        } else if is_running && Brief::is_needed(from, workflow) {
            // The agent has just read the code for its plan, so a second map would tell it nothing.
            news = Brief::on_entering(from, workflow, Some(&self.gather_with(workflow, false)));
        } else if is_running {
            news = Brief::on_entering(from, workflow, None);
        }
        self.reply.text = text::paragraphs([happened, news, header]);
    }

    fn gather<'w>(&mut self, workflow: &'w Workflow) -> Brief<'w> {
        self.gather_with(workflow, true)
    }

    fn gather_with<'w>(&mut self, workflow: &'w Workflow, has_map: bool) -> Brief<'w> {
        let project = &self.workspace.project;
        let (memory, _) = self.workspace.notes_of(workflow).memory();
        let subject = Subject::of(project, workflow);
        let settings = &workflow.pinned.settings;
        let warnings = &mut self.reply.warnings;
        let mut map = String::new();
        if has_map {
            map =
                crate::map::for_brief(self.workspace, Some(workflow), settings, &subject, warnings);
        }
        let brief = context::gather(
            self.workspace,
            &memory,
            Some(workflow),
            settings,
            &subject,
            map,
            warnings,
        );
        self.reply.rules.clone_from(&brief.rules);
        brief
    }
}
