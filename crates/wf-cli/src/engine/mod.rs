//! Applies an event, then carries out effects until the workflow comes to rest.

mod commit;
mod plan;
mod review;
mod start;
mod trees;

use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use wf_base::process::Cancel;
use wf_state::{
    Action, Applied, Choice, Effect, Event, Outcome, Project, Start, StoreError, Transition,
    Workflow,
};

pub use self::review::{Reviewers, run_preflight};
use crate::env::{self, Env};
use crate::failure::Failure;
use crate::pin;
use crate::progress::Board;

/// How often a running check looks whether it is still wanted.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);
const WATCHES_PER_HEARTBEAT: u32 = 10;

/// What came of an event and the effects that followed.
#[derive(Default)]
pub struct Run {
    pub workflow: Option<Workflow>,
    pub notices: Vec<String>,
    pub warnings: Vec<String>,
    pub setback: bool,
    pub finished_todo: bool,
}

impl Run {
    /// The notices, with a blank line around those of several lines.
    pub fn told(&self) -> String {
        let groups = self.notices.chunk_by(|a, b| !a.contains("\n\n") && !b.contains("\n\n"));
        groups.map(|group| group.join("\n")).collect::<Vec<_>>().join("\n\n")
    }
}

pub struct Engine<'a> {
    env: &'a mut Env,
    person_present: bool,
    cancel: Cancel,
    board: Board,
    run: Run,
}

/// What an effect has to work with.
struct Job<'a> {
    env: &'a Env,
    workflow: &'a Workflow,
    person_present: bool,
    cancel: &'a Cancel,
    board: &'a Board,
}

/// A flag that an interrupt raises, so that children are ended before wf is.
pub fn cancel_on_signals() -> Result<Cancel> {
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, cancel.0.clone())?;
    }
    Ok(cancel)
}

impl<'a> Engine<'a> {
    pub fn new(env: &'a mut Env, person_present: bool) -> Result<Self> {
        env::require_person()?;
        let cancel = cancel_on_signals()?;
        let board = Board::new(env.json, &cancel);
        Ok(Self { env, person_present, cancel, board, run: Run::default() })
    }

    pub fn start(mut self, mut start: Start) -> Result<Run> {
        let project = &self.env.project;
        start.root = project.root.strip_prefix(project.top())?.to_string_lossy().into_owned();
        let (pinned, mut warnings) = pin::read(self.env)?;
        warnings.extend(wf_memory::unfinished_legacy_workflow(project));
        self.run.warnings = warnings;
        let applied = self.env.store().start(start, pinned, &jiff::ZonedDateTime::now())?;
        self.drive(applied)?;
        Ok(self.run)
    }

    /// Only finishes what a dead process left half done.
    pub fn settle(mut self) -> Result<Run> {
        self.recover()?;
        Ok(self.run)
    }

    pub fn transition(mut self, mut transition: Transition) -> Result<Run> {
        self.recover()?;
        // The retry of a compoundDone that was cut short after its commit is answered already.
        if self.run.finished_todo && transition.action == Action::CompoundDone {
            return Ok(self.run);
        }
        if let Some(workflow) = &self.run.workflow {
            transition.answers = wf_verify::answers(&transition.content, &workflow.findings);
        }
        self.apply(Event::Transition(transition))
    }

    pub fn send(mut self, event: Event) -> Result<Run> {
        let ends = matches!(event, Event::Cancel | Event::Decide(Choice::Cancel, _));
        let Err(error) = self.recover() else { return self.apply(event) };
        match (error.downcast_ref(), &event) {
            (Some(StoreError::Damaged(_)), Event::Decide(Choice::Restore, _)) => {
                self.env.store().restore()?;
                self.run.notices.push("Restored the last good copy of the state.".to_owned());
                self.settle()
            }
            (Some(StoreError::Damaged(_) | StoreError::TooNew(..)), _) if ends => {
                self.env.store().abandon()?;
                self.run
                    .notices
                    .push("Cancelled. Your files and commits are untouched.".to_owned());
                Ok(self.run)
            }
            // Whatever is broken, there is always a way out.
            _ if ends => self.apply(Event::Cancel),
            _ => Err(error),
        }
    }

    fn apply(mut self, event: Event) -> Result<Run> {
        let asks_to_move = matches!(event, Event::Transition(_));
        let held = self.run.workflow.as_ref().is_some_and(|w| w.is_active() && w.hold.is_some());
        match self.env.store().apply(None, event, Timestamp::now()) {
            Ok(applied) => self.drive(applied)?,
            Err(StoreError::Refused(refusal)) => {
                self.run.notices.push(refusal.to_string());
                let text = self.run.told();
                bail!(if held && asks_to_move {
                    Failure::Held(text)
                } else {
                    Failure::Refused(text)
                });
            }
            Err(error) => bail!(error),
        }
        Ok(self.run)
    }

    fn recover(&mut self) -> Result<()> {
        self.run.workflow = self.env.workflow()?;
        let Some(workflow) = self.run.workflow.as_ref().filter(|w| w.pending.is_some()) else {
            return Ok(());
        };
        let store = self.env.store();
        let Some(ticket) = store.abandoned()? else { return Ok(()) };
        match store.apply(Some(&workflow.id), Event::Interrupted(ticket), Timestamp::now()) {
            // Another process got there first.
            Err(StoreError::Refused(_)) => Ok(()),
            applied => self.drive(applied?),
        }
    }

    fn drive(&mut self, mut applied: Applied) -> Result<()> {
        loop {
            let Applied { step, lease } = applied;
            self.run.notices.extend(step.notices);
            self.run.setback |= step.setback;
            self.run.finished_todo |= step.finished_todo;
            let workflow = step.workflow;
            let Some(pending) = workflow.pending.clone().filter(|_| lease.is_some()) else {
                self.run.workflow = Some(workflow);
                return self.follow_repository();
            };
            let outcome = self.watched(&workflow, &pending.effect);
            if pending.effect == Effect::Init {
                self.env.project.repository = Project::locate(&self.env.cwd)?.repository;
            }
            let (store, id, now) = (self.env.store(), Some(workflow.id.as_str()), Timestamp::now());
            applied = match outcome {
                Ok(outcome) => store.apply(id, Event::Finished(pending.ticket, outcome), now)?,
                Err(error) => match store.apply(id, Event::Interrupted(pending.ticket), now) {
                    Err(moved_on @ StoreError::Refused(_)) => bail!(moved_on),
                    _ if !self.cancel.is_cancelled() => return Err(error),
                    _ => bail!("Interrupted. Nothing is lost, and no round is counted."),
                },
            };
        }
    }

    fn follow_repository(&mut self) -> Result<()> {
        if self.env.project.state_dir.ends_with(Project::LOOSE_STATE) {
            self.env.store().move_into_repository()?;
            self.env.project.state_dir = Project::locate(&self.env.cwd)?.state_dir;
        }
        Ok(())
    }

    /// Carries out `effect`, and stops a check as soon as the workflow no longer wants it.
    fn watched(&self, workflow: &Workflow, effect: &Effect) -> Result<Outcome> {
        let Self { person_present, ref cancel, ref board, .. } = *self;
        let (store, (finished, waiting)) = (self.env.store(), mpsc::channel::<()>());
        board.begin(workflow);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let running = |_: &u32| {
                    waiting.recv_timeout(WATCH_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout)
                };
                for watches in (1..).take_while(running) {
                    if effect.is_check() && !store.still_wants(workflow) {
                        cancel.cancel();
                    }
                    if watches % WATCHES_PER_HEARTBEAT == 0 {
                        board.heartbeat();
                    }
                }
            });
            let _finished = finished;
            Job { env: self.env, workflow, person_present, cancel, board }.carry_out(effect)
        })
    }
}

impl Job<'_> {
    fn carry_out(&self, effect: &Effect) -> Result<Outcome> {
        match effect {
            Effect::Inspect => self.inspect(&self.env.project),
            Effect::Init => self.init(),
            Effect::Prepare(how) => self.prepare(*how),
            Effect::Observe => Ok(Outcome::Observed(self.trees()?.repo.snapshot()?)),
            Effect::ReviewPlan => self.check_plan(!self.workflow.start.quick),
            Effect::Baseline => self.check_plan(false),
            Effect::SavePlan => Ok(self.save_plan()),
            Effect::Preflight(notes) => self.preflight(notes),
            Effect::ReviewImpl => self.review_work(),
            Effect::SaveSolution { text, .. } | Effect::RecoverSolution(text) => {
                self.save_solution(text)
            }
            Effect::Commit(message) => self.commit(message.as_deref()),
            Effect::RecoverCommit => self.recover_commit(),
            Effect::Push => self.push(),
            Effect::Undo => self.undo(),
        }
    }
}
