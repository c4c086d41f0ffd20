//! Applies an event, then carries out effects until the workflow comes to rest.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use wf_base::Project;
use wf_base::process::Cancel;
use wf_state::{
    Action, Answer, Caller, Effect, Event, Notice, Outcome, Pending, Piece, Refusal, Stage, Start,
    Summary, Transition, Workflow,
};

use crate::door::{Door, Reader};
use crate::effects::Job;
use crate::order::Prepared;
use crate::store::{Applied, refused};
use crate::{
    Rejection, StoreError, Watch, Workspace, authors, commands, rebase, settings, worktrees,
};

const SECRET_IN_TASK: &str = "The task has a likely secret, which wf has taken out. If the agent needs \
    it, put it in an environment variable or an ignored file.";

const ONE_RUNNER: &str = "This looks like CI. A workflow's state and its unpushed work stay in this \
    clone, so one that stops cannot be answered or finished on another runner. Add the answer to the \
    task, and run it anew.";

/// How often a running check looks whether it is still wanted.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// What came of an event and the effects that followed.
#[derive(Debug, Default)]
pub struct Run {
    /// The workflow afterwards.
    pub workflow: Option<Workflow>,
    /// What is wrong with the project's files, though not wrong enough to stop.
    pub warnings: Vec<String>,
    /// What happened, in order.
    pub notices: Vec<Notice>,
    /// Whether the answer was no.
    pub setback: bool,
    /// Whether a TODO was finished, so that the agent's context can start afresh.
    pub finished_todo: bool,
}

/// Takes the workflow through one event. Each method first finishes what a dead process left.
pub struct Engine<'a> {
    workspace: &'a mut Workspace,
    watch: &'a Watch<'a>,
    run: Run,
    /// How many of the run's notices came before the workflow last left its rest.
    told: usize,
    /// Whether what a dead process left is finished only so that the workflow can be cancelled.
    is_cancelling: bool,
}

impl<'a> Engine<'a> {
    /// Refuses in the agent's shell: the agent moves on only through its tool.
    pub fn new(workspace: &'a mut Workspace, watch: &'a Watch<'a>) -> Result<Self> {
        workspace.host.require_person()?;
        Ok(Self { workspace, watch, run: Run::default(), told: 0, is_cancelling: false })
    }

    /// Starts a workflow that has been [prepared](crate::order::prepare).
    pub fn start(mut self, prepared: Prepared) -> Result<Run> {
        let Prepared { mut start, mut plan, mut warnings, .. } = prepared;
        // All that wf later says and stores is made from these.
        let door = Door::of(self.workspace);
        for text in [Some(&mut start.description), start.subject.as_mut(), plan.as_mut()]
            .into_iter()
            .flatten()
        {
            let passed = door.pass(text, Reader::Model);
            if passed != *text && !start.tentative {
                warnings.push(SECRET_IN_TASK.to_owned());
            }
            *text = passed;
        }
        warnings.dedup();
        if start.is_unattended && !start.tentative && self.workspace.host.variable("CI").is_some() {
            warnings.push(ONE_RUNNER.to_owned());
        }
        // Settings that are uncommitted or ignored apply in a new checkout too.
        let (pinned, about_settings) = settings::read_pinned(self.workspace)?;
        self.run.warnings = [warnings, about_settings].concat();
        commands::screen_proposal(self.workspace, plan.as_deref().unwrap_or_default())?;
        start.root = self.workspace.root_from_top();
        let mut main = None;
        let _claim;
        if start.has_own_worktree {
            let there;
            (there, _claim) = worktrees::add(self.workspace, self.watch, &mut start)?;
            self.run.notices.push(Notice::OwnCheckout(there.project.root.clone()));
            main = Some(std::mem::replace(self.workspace, there));
        } else if self.workspace.workflow()?.is_some_and(|earlier| earlier.is_over()) {
            self.recover()?;
        }
        self.run.warnings.extend(wf_memory::unfinished_legacy_workflow(&self.workspace.project));
        let main_checkout = main.as_ref().map(|main| main.project.root.clone());
        let applied =
            self.workspace.store().start(start, pinned, Event::Begin { plan, main_checkout });
        match (applied.map_err(Into::into).and_then(|applied| self.drive(applied)), main) {
            (Err(error), Some(main)) if !worktrees::is_set_up(self.workspace) => {
                let there = std::mem::replace(self.workspace, main);
                Err(worktrees::give_up(self.workspace, &there, error))
            }
            (result, _) => result.map(|()| self.run),
        }
    }

    /// Rebases the current branch, or goes on with the rebase that is under way. `start` says who
    /// is there.
    pub fn rebase(mut self, wish: rebase::Wish, start: Start) -> Result<Run> {
        let Some(workflow) = self.workspace.workflow_under_way().filter(|it| !it.start.tentative)
        else {
            // One that was cut short may have ended without recording its push.
            self.recover()?;
            return match rebase::prepare(self.workspace, self.watch, wish, start)? {
                Ok(prepared) => self.start(prepared),
                Err(base) => {
                    self.run.notices.push(Notice::UpToDate(base));
                    Ok(self.run)
                }
            };
        };
        let Some(begun) = &workflow.start.rebase else {
            bail!(refused(Refusal::AlreadyUnderWay, Some(workflow)));
        };
        if (wish.squash && !begun.squash) || (wish.edit && !begun.is_shown) {
            bail!(Rejection::refused(
                "A rebase is under way without that flag. Finish it with `wf rebase`, or take it back with `wf cancel`."
            ));
        }
        self.recover()?;
        let at_rest = self.run.workflow.as_ref().filter(|it| !it.is_over() && it.hold.is_none());
        let (action, content) = match at_rest.filter(|_| !self.run.setback) {
            None => return Ok(self.run),
            Some(it) if it.stage == Stage::Plan => (Action::ApprovePlan, it.plan_text()),
            Some(it) if it.stage == Stage::Implement => (Action::ImplDone, ""),
            Some(_) => (Action::CompoundDone, ""),
        };
        let transition = Transition::new(action, content, Caller::Person);
        self.transition(transition, Summary::default())
    }

    /// Only finishes what a dead process left half done.
    pub fn settle(mut self) -> Result<Run> {
        self.recover()?;
        Ok(self.run)
    }

    /// Asks to move on, as the agent does. `summary` is kept even if that is refused.
    pub fn transition(mut self, mut transition: Transition, summary: Summary) -> Result<Run> {
        if summary != Summary::default()
            && let Some(workflow) = self.workspace.workflow_under_way()
        {
            self.workspace.note(&workflow, Event::Summarised(summary))?;
        }
        self.recover()?;
        if transition.caller == Caller::Person && self.workspace.store().other_driver(0).is_none() {
            self.run.notices.extend(authors::watch(self.workspace, &self.watch.cancel, false)?);
        }
        // The retry of a call that was cut short after its commit is answered already.
        if self.run.finished_todo
            && matches!(transition.action, Action::ImplDone | Action::CompoundDone)
        {
            return Ok(self.run);
        }
        let is_merge =
            |it: &Notice| matches!(it, Notice::Merged { .. } | Notice::NothingToMerge { .. });
        if self.run.notices.iter().any(is_merge) {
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

    /// Answers the open question with the first of `meant` that it offers.
    pub fn decide(mut self, meant: &[Answer], note: String) -> Result<Run> {
        let recovered = self.recover_before(meant == [Answer::Cancel]);
        let hold = self.run.workflow.as_ref().and_then(|workflow| workflow.hold.as_ref());
        let offered = hold.map(|hold| hold.question.answers()).unwrap_or_default();
        let answer = meant.iter().find(|it| offered.contains(it)).or(meant.first());
        let event = Event::Decide(*answer.context("no answer is given")?, note);
        self.apply_after(recovered, event)
    }

    /// Puts the person's own texts in those of `workflow`, which may be an earlier one.
    pub fn edit(mut self, workflow: &Workflow, edits: Vec<(Piece, String)>) -> Result<Run> {
        if !workflow.is_over() {
            return self.send(Event::Edited(edits));
        }
        let step = self.workspace.store().apply_to_past(&workflow.id, Event::Edited(edits))?;
        (self.run.workflow, self.run.notices) = (Some(step.workflow), step.notices);
        Ok(self.run)
    }

    /// Applies something that the person does.
    pub fn send(mut self, event: Event) -> Result<Run> {
        let mut recovered = self.recover_before(matches!(event, Event::Cancel));
        // These are about the files as they are now.
        if matches!(event, Event::Include(_) | Event::Cancel) {
            recovered = recovered.and_then(|()| authors::look(self.workspace, &self.watch.cancel));
        }
        self.apply_after(recovered, event)
    }

    fn apply_after(mut self, recovered: Result<()>, event: Event) -> Result<Run> {
        let Err(error) = recovered else { return self.apply(event) };
        let is_cancel = matches!(event, Event::Cancel | Event::Decide(Answer::Cancel, _));
        match (error.downcast_ref(), &event) {
            (Some(StoreError::Damaged(_)), Event::Decide(Answer::Restore, _)) => {
                self.workspace.store().restore()?;
                if let Some(workflow) = self.workspace.workflow_under_way() {
                    self.workspace.set_root(&workflow.start.root);
                }
                self.run.notices.push(Notice::Restored);
                self.settle()
            }
            (Some(StoreError::Damaged(_) | StoreError::TooNew(..)), _) if is_cancel => {
                self.workspace.store().abandon()?;
                self.run.notices.push(Notice::Abandoned);
                Ok(self.run)
            }
            // Whatever is broken, there is always a way out.
            _ if is_cancel => self.apply(Event::Cancel),
            _ => Err(error),
        }
    }

    fn apply(mut self, event: Event) -> Result<Run> {
        match self.workspace.store().apply(None, event) {
            Ok(applied) => self.drive(applied)?,
            Err(StoreError::Refused(mut refused)) => {
                refused.earlier = self.run.notices;
                bail!(StoreError::Refused(refused));
            }
            Err(error) => bail!(error),
        }
        Ok(self.run)
    }

    fn recover(&mut self) -> Result<()> {
        self.recover_before(false)
    }

    fn recover_before(&mut self, is_cancel: bool) -> Result<()> {
        self.is_cancelling = is_cancel;
        self.run.workflow = self.workspace.workflow()?;
        let Some(workflow) = self.run.workflow.as_ref() else { return Ok(()) };
        let Some(pending) = &workflow.pending else {
            return if workflow.is_over() {
                Ok(())
            } else {
                authors::presume_turn(self.workspace, workflow)
            };
        };
        if is_cancel && pending.effect.is_beginning() {
            return Ok(());
        }
        let store = self.workspace.store();
        let Some(ticket) = store.abandoned()? else { return Ok(()) };
        log::info!("the process that held ticket {ticket} is gone");
        authors::presume_turn(self.workspace, workflow)?;
        match store.apply(Some(&workflow.id), Event::Interrupted(ticket)) {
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
            self.run.setback |= step.setback;
            self.run.finished_todo |= step.finished_todo;
            let workflow = step.workflow;
            let (Some(Pending { ticket, effect }), Some(_)) = (workflow.pending.clone(), &lease)
            else {
                self.come_to_rest(workflow)?;
                return self.follow_repository();
            };
            if self.is_cancelling && effect == Effect::Push {
                return Ok(());
            }
            let id = workflow.id.clone();
            let outcome = self.carry_out(workflow, &effect);
            if effect == Effect::Init {
                self.workspace.project.repository =
                    Project::locate(&self.workspace.cwd)?.repository;
            }
            applied = match outcome {
                Ok(it) => {
                    self.workspace.store().apply(Some(&id), Event::Finished(ticket, it.into()))?
                }
                Err(error) => return Err(self.give_up(&id, ticket, error)),
            };
        }
    }

    fn come_to_rest(&mut self, workflow: Workflow) -> Result<()> {
        let news = authors::hand_over(self.workspace, &workflow)?;
        let latest = if news.is_empty() { None } else { self.workspace.workflow()? };
        self.run.workflow = Some(latest.filter(|it| it.id == workflow.id).unwrap_or(workflow));
        self.run.notices.splice(self.told..self.told, news);
        self.told = self.run.notices.len();
        Ok(())
    }

    /// Records that the effect did not finish, and returns what to say about it.
    fn give_up(&self, id: &str, ticket: u64, cause: anyhow::Error) -> anyhow::Error {
        log::info!("ticket {ticket} did not finish: {cause:#}");
        let applied = self.workspace.store().apply(Some(id), Event::Interrupted(ticket));
        if let Ok(Applied { step, .. }) = &applied
            && let Err(error) = authors::pass_turn(self.workspace, &step.workflow)
        {
            log::warn!("the files were not looked at: {error:#}");
        }
        match applied {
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

    fn carry_out(&self, mut workflow: Workflow, effect: &Effect) -> Result<Outcome> {
        log::info!("{}: {}", workflow.id, wf_base::text::shorten(&format!("{effect:?}"), 80));
        loop {
            self.watch.observer.effect_began(&workflow);
            if !effect.is_check() {
                return Job::new(self.workspace, self.watch, &workflow).carry_out(effect);
            }
            let watch = Watch { cancel: Cancel::default(), ..self.watch.clone() };
            let outcome = self.while_wanted(&workflow, effect, &watch);
            let store = self.workspace.store();
            let was_stopped = outcome.is_err() && watch.cancel.is_cancelled();
            if !was_stopped || self.watch.cancel.is_cancelled() || !store.still_wants(&workflow) {
                return outcome;
            }
            // It was stopped because the person changed the commands, so the new ones run.
            let Some(latest) = store.load()? else { return outcome };
            workflow = latest;
        }
    }

    /// Carries out a check, and stops it as soon as its result would be of no use.
    fn while_wanted(
        &self,
        workflow: &Workflow,
        effect: &Effect,
        watch: &Watch<'_>,
    ) -> Result<Outcome> {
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
