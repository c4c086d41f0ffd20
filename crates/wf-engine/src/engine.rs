//! Applies an event, then carries out effects until the workflow comes to rest.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use wf_base::Project;
use wf_base::process::Cancel;
use wf_state::settings::Opening;
use wf_state::{
    Action, Applied, Choice, Effect, Event, HoldReason, Outset, Pending, Stage, Start, StoreError,
    Summary, Transition, Workflow,
};

use crate::effects::{Answer, Job};
use crate::failure::Rejection;
use crate::order::Prepared;
use crate::{Status, Watch, Workspace, commands, notify, pull_request, settings};

/// How often a running check looks whether it is still wanted.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// What came of an event and the effects that followed.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Run {
    /// The workflow afterwards.
    pub workflow: Option<Workflow>,
    /// What is wrong with the project's files, though not wrong enough to stop.
    pub warnings: Vec<String>,
    notices: Vec<String>,
    for_agent: Vec<String>,
    setback: bool,
    pub(crate) finished_todo: bool,
}

impl Run {
    /// What happened, for a person.
    pub fn text(&self) -> String {
        joined(&self.notices)
    }

    pub(crate) fn text_for_agent(&self) -> String {
        joined(&self.for_agent)
    }

    fn say(&mut self, notice: &str) {
        self.notices.push(notice.to_owned());
        self.for_agent.push(notice.to_owned());
    }

    /// Whether the workflow moved on, was sent back or holds.
    pub fn status(&self) -> Status {
        Status::of(self.workflow.as_ref(), self.setback)
    }
}

/// One notice a line, with a blank line around those of several paragraphs.
fn joined(notices: &[String]) -> String {
    let are_short = |a: &String, b: &String| !a.contains("\n\n") && !b.contains("\n\n");
    wf_base::text::paragraphs(notices.chunk_by(are_short).map(|group| group.join("\n")))
}

/// Takes the workflow through one event. Each method first finishes what a dead process left.
pub struct Engine<'a> {
    workspace: &'a mut Workspace,
    watch: &'a Watch<'a>,
    run: Run,
}

impl<'a> Engine<'a> {
    /// Refuses in the agent's shell: the agent moves on only through Pi's tool.
    pub fn new(workspace: &'a mut Workspace, watch: &'a Watch<'a>) -> Result<Self> {
        workspace.host.require_person()?;
        Ok(Self { workspace, watch, run: Run::default() })
    }

    /// Starts a workflow.
    pub fn start(self, start: Start) -> Result<Run> {
        self.start_prepared(Prepared::new(start, Outset::default()))
    }

    /// Starts a workflow that has been [prepared](crate::order::prepare).
    pub fn start_prepared(mut self, mut prepared: Prepared) -> Result<Run> {
        self.run.warnings = std::mem::take(&mut prepared.warnings);
        // Settings that are uncommitted or ignored apply in a new checkout too.
        let (mut pinned, warnings) = settings::read_pinned(self.workspace)?;
        self.run.warnings.extend(warnings);
        if prepared.outset.has_own_worktree {
            *self.workspace = crate::worktrees::make(
                self.workspace,
                self.watch,
                &prepared.start,
                &mut prepared.outset,
            )?;
            let root = &self.workspace.project.root;
            pinned.preflight = wf_checks::commands(&pinned.settings.preflight, &[], root);
            let folder = root.display();
            self.run.notices.push(format!("This workflow has a checkout of its own: {folder}"));
        }
        let Prepared { mut start, outset, .. } = prepared;
        start.root = self.workspace.root_from_top();
        if let Some((plan, _)) = &outset.plan {
            commands::screen_proposal(self.workspace, plan)?;
        }
        self.run.warnings.extend(wf_memory::unfinished_legacy_workflow(&self.workspace.project));
        let now = jiff::ZonedDateTime::now();
        let applied = self.workspace.store().start_from(start, outset, pinned, &now)?;
        self.drive(applied)?;
        Ok(self.run)
    }

    /// Stores the agent's account of the whole work, for the transition that follows.
    pub fn summarising(self, summary: Summary) -> Result<Self> {
        if summary != Summary::default() && self.workspace.workflow_under_way().is_some() {
            self.workspace.store().apply(None, Event::Summarised(summary), Timestamp::now())?;
        }
        Ok(self)
    }

    /// Only finishes what a dead process left half done.
    pub fn settle(mut self) -> Result<Run> {
        self.recover()?;
        Ok(self.run)
    }

    /// Asks to move on, as the agent does.
    pub fn transition(mut self, mut transition: Transition) -> Result<Run> {
        self.recover()?;
        // The retry of a compoundDone that was cut short after its commit is answered already.
        if self.run.finished_todo && transition.action == Action::CompoundDone {
            return Ok(self.run);
        }
        if self.start_merge_if_due()? {
            // The agent has to see the merge before it can hand anything in.
            self.run.setback = true;
            return Ok(self.run);
        }
        if transition.action == Action::ApprovePlan {
            commands::screen_proposal(self.workspace, &transition.content)?;
        }
        if let Some(workflow) = &self.run.workflow {
            transition.answers = wf_verify::answers(&transition.content, &workflow.findings);
        }
        self.apply(Event::Transition(transition))
    }

    /// Applies something that the person does.
    pub fn send(mut self, event: Event) -> Result<Run> {
        let Err(error) = self.recover() else { return self.apply(event) };
        let is_cancel = matches!(event, Event::Cancel | Event::Decide(Choice::Cancel, _));
        match (error.downcast_ref(), &event) {
            (Some(StoreError::Damaged(_)), Event::Decide(Choice::Restore, _)) => {
                self.workspace.store().restore()?;
                if let Some(workflow) = self.workspace.workflow_under_way() {
                    self.workspace.set_root(&workflow.start.root);
                }
                self.run.say("Restored the last good copy of the state.");
                self.settle()
            }
            (Some(StoreError::Damaged(_) | StoreError::TooNew(..)), _) if is_cancel => {
                self.workspace.store().abandon()?;
                let notice = "Cancelled. Your files and commits are untouched.";
                self.run.say(notice);
                Ok(self.run)
            }
            // Whatever is broken, there is always a way out.
            _ if is_cancel => self.apply(Event::Cancel),
            _ => Err(error),
        }
    }

    fn apply(mut self, event: Event) -> Result<Run> {
        let is_held = self.run.workflow.as_ref().and_then(Workflow::open_hold).is_some();
        let asks_to_move = matches!(event, Event::Transition(_));
        if let Some(workflow) = &self.run.workflow
            && matches!(event, Event::Decide(Choice::Retry, _))
            && workflow.open_hold().is_some_and(|hold| hold.reason == HoldReason::PushFailed)
        {
            let remote = Job::new(self.workspace, self.watch, workflow).remote_now()?;
            self.workspace.store().apply(
                Some(&workflow.id),
                Event::Learned(remote),
                Timestamp::now(),
            )?;
        }
        match self.workspace.store().apply(None, event, Timestamp::now()) {
            Ok(applied) => self.drive(applied)?,
            Err(StoreError::Refused(refusal)) => {
                self.run.say(&refusal.to_string());
                let status = if is_held && asks_to_move { Status::Hold } else { Status::No };
                bail!(Rejection { status, text: self.run.text() });
            }
            Err(error) => bail!(error),
        }
        Ok(self.run)
    }

    fn recover(&mut self) -> Result<()> {
        self.run.workflow = self.workspace.workflow()?;
        let Some(workflow) = self.run.workflow.as_ref().filter(|it| it.pending.is_some()) else {
            return Ok(());
        };
        let store = self.workspace.store();
        let Some(ticket) = store.abandoned()? else { return Ok(()) };
        log::info!("the process that held ticket {ticket} is gone");
        match store.apply(Some(&workflow.id), Event::Interrupted(ticket), Timestamp::now()) {
            // Another process got there first.
            Err(StoreError::Refused(_)) => Ok(()),
            applied => self.drive(applied?),
        }
    }

    fn drive(&mut self, mut applied: Applied) -> Result<()> {
        loop {
            // The lease is held until the outcome is stored.
            let Applied { step, lease } = applied;
            self.run.notices.extend(step.notices);
            self.run.for_agent.extend(step.for_agent);
            self.run.setback |= step.setback;
            self.run.finished_todo |= step.finished_todo;
            let workflow = step.workflow;
            let (Some(Pending { ticket, effect }), Some(_)) = (workflow.pending.clone(), &lease)
            else {
                return self.come_to_rest(workflow);
            };
            let id = workflow.id.clone();
            let answer = self.carry_out(workflow, &effect);
            if effect == Effect::Init {
                self.workspace.project.repository =
                    Project::locate(&self.workspace.cwd)?.repository;
            }
            applied = match answer {
                Ok(Answer { outcome, facts }) => {
                    let finished = Event::FinishedWith(ticket, outcome, facts);
                    self.workspace.store().apply(Some(&id), finished, Timestamp::now())?
                }
                Err(error) => return Err(self.give_up(&id, ticket, error)),
            };
        }
    }

    fn come_to_rest(&mut self, workflow: Workflow) -> Result<()> {
        let was_done = self.run.workflow.as_ref().is_some_and(|it| it.stage == Stage::Done);
        let opening = workflow.pinned.settings.pull_request.open;
        if workflow.is_pushed()
            && workflow.stage == Stage::Done
            && !was_done
            && opening != Opening::Never
        {
            let is_draft = opening == Opening::Draft;
            let said =
                pull_request::open_or_say_why_not(self.workspace, self.watch, &workflow, is_draft);
            self.run.say(&said);
        }
        let was_under_way =
            self.run.workflow.as_ref().is_some_and(|it| it.id == workflow.id && !it.is_over());
        if was_under_way && workflow.is_over() {
            match Job::new(self.workspace, self.watch, &workflow).tidy_up() {
                Ok(notices) => self.run.notices.extend(notices),
                // Whatever is broken, a workflow can be ended.
                Err(error) => log::warn!("{} was not tidied up: {error:#}", workflow.id),
            }
        }
        let warnings = notify::if_due(self.workspace, self.run.workflow.as_ref(), &workflow);
        self.run.warnings.extend(warnings);
        self.run.workflow = Some(workflow);
        self.start_merge_if_due()?;
        self.follow_repository()
    }

    /// Returns whether a merge was due. It is no effect, because nothing is lost if it is cut short:
    /// it is then still due.
    fn start_merge_if_due(&mut self) -> Result<bool> {
        let Some(workflow) = &self.run.workflow else { return Ok(false) };
        let Some(source) = workflow.merge_due() else { return Ok(false) };
        let fact = Job::new(self.workspace, self.watch, workflow).start_merge(source)?;
        let applied = self.workspace.store().apply(
            Some(&workflow.id),
            Event::Learned(fact),
            Timestamp::now(),
        )?;
        self.drive(applied)?;
        Ok(true)
    }

    /// Records that the effect did not finish, and returns what to say about it.
    fn give_up(&self, id: &str, ticket: u64, cause: anyhow::Error) -> anyhow::Error {
        log::info!("ticket {ticket} did not finish: {cause:#}");
        match self.workspace.store().apply(Some(id), Event::Interrupted(ticket), Timestamp::now()) {
            Err(moved_on @ StoreError::Refused(_)) => moved_on.into(),
            _ if self.watch.cancel.is_cancelled() => {
                anyhow::anyhow!("Interrupted. Nothing is lost, and no round is counted.")
            }
            _ => cause,
        }
    }

    /// State that began with no repository moves into the one that has been made since.
    fn follow_repository(&mut self) -> Result<()> {
        if self.workspace.project.state_dir.ends_with(Project::LOOSE_STATE) {
            self.workspace.store().move_into_repository()?;
            self.workspace.project.state_dir = Project::locate(&self.workspace.cwd)?.state_dir;
        }
        Ok(())
    }

    fn carry_out(&self, mut workflow: Workflow, effect: &Effect) -> Result<Answer> {
        log::info!("{}: {}", workflow.id, wf_base::text::shorten(&format!("{effect:?}"), 80));
        loop {
            self.watch.observer.effect_began(&workflow);
            if !effect.is_check() {
                return Job::new(self.workspace, self.watch, &workflow).carry_out(effect);
            }
            let watch = Watch { cancel: Cancel::default(), ..self.watch.clone() };
            let answer = self.while_wanted(&workflow, effect, &watch);
            let store = self.workspace.store();
            let was_stopped = answer.is_err() && watch.cancel.is_cancelled();
            if !was_stopped || self.watch.cancel.is_cancelled() || !store.still_wants(&workflow) {
                return answer;
            }
            // It was stopped because the person changed the commands, so the new ones run.
            let Some(latest) = store.load()? else { return answer };
            workflow = latest;
        }
    }

    /// Carries out a check, and stops it as soon as its result would be of no use.
    fn while_wanted(
        &self,
        workflow: &Workflow,
        effect: &Effect,
        watch: &Watch<'_>,
    ) -> Result<Answer> {
        let store = self.workspace.store();
        let is_useless = || {
            self.watch.cancel.is_cancelled()
                || !store.still_wants(workflow)
                || (matches!(effect, Effect::Preflight(_)) && !store.has_same_commands(workflow))
        };
        let (working, finished) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while finished.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    if is_useless() {
                        watch.cancel.cancel();
                    }
                }
            });
            // Dropping the sender ends the thread, even after a panic.
            let _working = working;
            Job::new(self.workspace, watch, workflow).carry_out(effect)
        })
    }
}
