//! `wf run`: each task in a checkout of its own, with an agent and nobody there.

mod agent;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use wf_base::process::{self, Cancel};
use wf_base::text;
use wf_engine::door::{Door, Reader};
use wf_engine::run::{self, Roster, Started, Task};
use wf_engine::{Engine, Run, Watch, Workspace, probe};
use wf_state::{Answer, Event, Halt, Stage, Workflow};
use wf_verify::outage;

pub(crate) use self::agent::Agent;
use self::agent::Ended;
use crate::pi::doctor::{self, Health};
use crate::report::list;
use crate::{Failure, Status};

const USUAL_JOBS: usize = 2;
/// Starts of the agent in a row that get the workflow no further.
const MAX_IDLE_STARTS: u32 = 3;

/// Works on each of the tasks that is not over, until none can go on. `tell` gets a line of news at
/// a time, from any thread.
pub fn run(
    workspace: &Workspace,
    given: Roster,
    cancel: &Cancel,
    tell: &(dyn Fn(&str) + Sync),
) -> Result<Status> {
    let (roster, _only_run, forgotten) = given.take_up(workspace)?;
    // The agents of a run that was killed would work beside the new ones.
    let _ = process::end_abandoned(&run::agents_folder(&workspace.project));
    let mut runner = Runner {
        workspace,
        watch: Watch::new(&(), cancel.clone()).with_person_present(false),
        roster: Mutex::new(roster),
        model: None,
        door: Door::of(workspace),
        warned: Mutex::default(),
        tell,
    };
    for task in forgotten {
        runner.warn(format!(
            "the last run never started this, and this one will not: {}",
            task.title()
        ));
    }
    let mut due = runner.positions(|task, found| match found {
        Some((_, it)) => it.pending.is_some() || it.waits_for_cap() || needs_agent(&it),
        None => task.started.is_none(),
    });
    if !due.is_empty() && !runner.is_capped() {
        runner.rehearse()?;
    }
    while !due.is_empty() && !cancel.is_cancelled() {
        runner.work_on(due);
        // The person may have answered a question meanwhile.
        due = runner.positions(|task, found| {
            found.is_some_and(|(checkout, it)| {
                let is_free = checkout.store().other_driver(0).is_none();
                is_free && task.failure.is_none() && needs_agent(&it) && it.halt.is_none()
            })
        });
    }
    let waiting =
        runner.positions(|_, found| found.is_some_and(|(_, it)| it.open_hold().is_some()));
    let done = runner.positions(|task, found| match found {
        Some((_, workflow)) => workflow.stage == Stage::Done,
        None => task.started.as_ref().is_some_and(|it| it.is_done),
    });
    Ok(if waiting.is_empty() {
        Status::yes_if(done.len() == runner.roster().tasks.len())
    } else {
        Status::Hold
    })
}

struct Runner<'a> {
    workspace: &'a Workspace,
    watch: Watch<'a>,
    roster: Mutex<Roster>,
    /// What the agent runs on, which reviews if the settings name no model.
    model: Option<String>,
    door: Door,
    /// Every task has the same warnings about the project.
    warned: Mutex<BTreeSet<String>>,
    tell: &'a (dyn Fn(&str) + Sync),
}

impl Runner<'_> {
    /// Finds what would stop the tasks at their end, before anything is paid for them.
    fn rehearse(&mut self) -> Result<()> {
        let settings = self.workspace.settings()?.settings;
        let mut obstacles = probe::obstacles(self.workspace, &self.watch, &settings)?;
        let Roster { model, max_cost, .. } = self.roster().clone();
        obstacles.extend(max_cost.and(model.as_deref()).and_then(crate::hosts::obstacle_to_cap));
        if obstacles.is_empty() {
            let findings = doctor::examine_pi(self.workspace, model);
            self.model = findings.model;
            self.change_roster(|roster| roster.trial_cost += findings.used.cost);
            if findings.used.tokens() > 0
                && findings.used.cost == 0.0
                && self.roster().max_cost.is_some()
            {
                self.warn(
                    "Pi has no price for the reviewers' model, so --max-cost does not count it."
                        .into(),
                );
            }
            for row in findings.rows {
                let words =
                    format!("{}: {}. {}", row.name, row.detail, row.fix.unwrap_or_default());
                match row.status {
                    Health::Fault => obstacles.push(words),
                    Health::Warning => self.warn(words),
                    Health::Ok => {}
                }
            }
        }
        if !obstacles.is_empty() {
            let opening = "Nothing was started, because no task could be finished.".to_owned();
            bail!(Failure::new(
                Status::No,
                text::paragraphs([opening].into_iter().chain(obstacles))
            ));
        }
        self.roster()
            .base
            .iter()
            .for_each(|base| self.say(&format!("Each task starts from {base}.")));
        Ok(())
    }

    /// The places in the list of the tasks that are `wanted`, going by their checkout and workflow. The
    /// report tells of one whose state cannot be read.
    fn positions(
        &self,
        wanted: impl Fn(&Task, Option<(Workspace, Workflow)>) -> bool,
    ) -> Vec<usize> {
        let tasks = self.roster().tasks.clone().into_iter().enumerate();
        let wanted = tasks
            .filter(|(_, task)| task.find(self.workspace).is_ok_and(|found| wanted(task, found)));
        wanted.map(|(position, _)| position).collect()
    }

    fn work_on(&self, due: Vec<usize>) {
        let jobs = self.roster().jobs.unwrap_or(USUAL_JOBS).min(due.len());
        let total = self.roster().tasks.len();
        let queue = Mutex::new(due.into_iter());
        let next = || queue.lock().expect("no holder panics").next();
        let work = || {
            while let Some(position) = next().filter(|_| !self.watch.cancel.is_cancelled()) {
                let title = self.door.pass(&self.task(position).title(), Reader::Model);
                let name = format!("[{}/{total}] {}", position + 1, text::gist(&title, 50));
                let mut last = String::new();
                let mut tell = |news: String| {
                    if news != last {
                        self.say(&format!("{name}: {news}"));
                        last = news;
                    }
                };
                match self.see_through(position, &mut tell) {
                    Err(error) if !self.watch.cancel.is_cancelled() => {
                        let failure = self.door.pass(&Failure::of(&error).text(), Reader::Model);
                        tell(format!("failed: {}", text::gist(&failure, 200)));
                        self.change_roster(|roster| roster.tasks[position].failure = Some(failure));
                    }
                    _ => {}
                }
            }
        };
        std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
    }

    fn see_through(&self, position: usize, tell: &mut dyn FnMut(String)) -> Result<()> {
        if self.task(position).started.is_none() && !self.is_capped() {
            tell("starting".to_owned());
            self.start(position)?;
        }
        let task = self.task(position);
        let (mut idle_starts, mut ended) = (0, Ended::default());
        while let Some((mut checkout, workflow)) =
            task.find(self.workspace)?.filter(|_| !self.watch.cancel.is_cancelled())
        {
            if let Some(pid) = checkout.store().other_driver(0) {
                tell(format!("left to the session that has it open (process {pid})"));
                break;
            } else if checkout.store().abandoned()?.is_some() {
                self.drive(&mut checkout, |engine| engine.settle())?;
            } else if workflow.pending.is_some() {
                self.watch.cancel.sleep(Duration::from_millis(200));
            } else if workflow.waits_for_cap() && !self.is_capped() {
                self.drive(&mut checkout, |engine| {
                    engine.decide(&[Answer::Continue], String::new())
                })?;
            } else if !needs_agent(&workflow) || (idle_starts > 0 && is_failed(&workflow)) {
                self.record(position, &checkout, &workflow);
                tell(list::standing(&workflow));
                break;
            } else if std::mem::take(&mut ended.is_outage) {
                self.wait_out(&checkout, &workflow, &ended.words, tell)?;
                idle_starts = 1;
            } else if idle_starts == MAX_IDLE_STARTS {
                let words = self.door.pass(&ended.words, Reader::Model);
                checkout.note(&workflow, Event::Failed(Some(words)))?;
            } else {
                if idle_starts == 0 {
                    checkout.note(&workflow, Event::Failed(None))?;
                }
                let agent = Agent {
                    model: self.model.as_deref(),
                    main_checkout: self.workspace.project.top(),
                };
                ended = agent.carry_on(&checkout, &self.watch.cancel, tell)?;
                let progress = |it: &Workflow| (it.epoch(), it.rounds.len());
                let is_further =
                    checkout.workflow()?.is_some_and(|now| progress(&now) != progress(&workflow));
                idle_starts = if is_further { 1 } else { idle_starts + 1 };
            }
        }
        Ok(())
    }

    /// The workflow says how long to wait, or that it has waited long enough.
    fn wait_out(
        &self,
        checkout: &Workspace,
        workflow: &Workflow,
        words: &str,
        tell: &mut dyn FnMut(String),
    ) -> Result<()> {
        let named = outage::named_wait(words, Timestamp::now());
        checkout.note(workflow, Event::Outage(self.door.pass(words, Reader::Model), named))?;
        if let Some(now) = checkout.workflow()? {
            tell(list::standing(&now));
            self.watch.cancel.sleep(now.wait(Timestamp::now()).unwrap_or_default());
        }
        Ok(())
    }

    fn start(&self, position: usize) -> Result<()> {
        let roster = self.roster().clone();
        let task = &roster.tasks[position];
        let mut prepared = task.prepare(self.workspace, &self.watch, &roster)?;
        prepared.start.model.clone_from(&self.model);
        let mut checkout = self.workspace.clone();
        let started = self.drive(&mut checkout, |engine| engine.start(prepared));
        let is_there = checkout.project != self.workspace.project;
        let Some(workflow) = checkout.workflow().ok().flatten().filter(|_| is_there) else {
            return started;
        };
        // Whatever went wrong after that is in the workflow's state.
        self.record(position, &checkout, &workflow);
        Ok(())
    }

    fn record(&self, position: usize, checkout: &Workspace, workflow: &Workflow) {
        let started = Started::of(workflow, checkout.project.top().to_owned());
        self.change_roster(|roster| roster.tasks[position].started = Some(started));
    }

    fn drive(
        &self,
        checkout: &mut Workspace,
        act: impl FnOnce(Engine<'_>) -> Result<Run>,
    ) -> Result<()> {
        match crate::drive(checkout, &self.watch, act) {
            Ok(told) => told.run.warnings.into_iter().for_each(|warning| self.warn(warning)),
            // The cap has stopped a review.
            Err(_)
                if self.is_capped()
                    && checkout.workflow_under_way().is_some_and(|it| it.waits_for_cap()) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn task(&self, position: usize) -> Task {
        self.roster().tasks[position].clone()
    }

    fn say(&self, news: &str) {
        (self.tell)(&self.door.pass(news, Reader::Model));
    }

    fn is_capped(&self) -> bool {
        self.roster().cap_reached(&self.workspace.project).is_some()
    }

    fn roster(&self) -> std::sync::MutexGuard<'_, Roster> {
        self.roster.lock().expect("no holder panics")
    }

    fn change_roster(&self, change: impl FnOnce(&mut Roster)) {
        let mut roster = self.roster();
        change(&mut roster);
        if let Err(error) = roster.save(self.workspace) {
            self.say(&format!("warning: {error:#}"));
        }
    }

    fn warn(&self, warning: String) {
        if self.warned.lock().expect("no holder panics").insert(warning.clone()) {
            self.say(&format!("warning: {warning}"));
        }
    }
}

/// An agent that gave up would only do so again, until the person has said something.
fn needs_agent(workflow: &Workflow) -> bool {
    let has_given_up = matches!(workflow.halt, Some(Halt::GaveUp(_)));
    workflow.is_active() && workflow.hold.is_none() && !has_given_up
}

fn is_failed(workflow: &Workflow) -> bool {
    matches!(workflow.halt, Some(Halt::Failed(_)))
}
