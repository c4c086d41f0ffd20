//! `wf run`: each task in a checkout of its own, with an agent and nobody there.

mod agent;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, bail};
use wf_base::process::{self, Cancel};
use wf_base::text;
use wf_engine::run::{self, Roster, Task};
use wf_engine::{Engine, Run, Watch, Workspace, probe};
use wf_state::{Answer, Event, Halt, Stage, Workflow};

pub(crate) use self::agent::carry_on;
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
    let (roster, _only_run) = given.take_up(workspace)?;
    // The agents of a run that was killed would work beside the new ones.
    let _ = process::end_abandoned(&run::agents_folder(&workspace.project));
    let tasks = roster.tasks.clone();
    let mut runner = Runner {
        workspace,
        watch: Watch::new(&(), cancel.clone()).with_person_present(false),
        checkouts: Mutex::new(run::checkouts(workspace)?),
        roster: Mutex::new(roster),
        model: None,
        warned: Mutex::default(),
        tell,
    };
    let mut due = runner.due(tasks.iter().enumerate())?;
    if !due.is_empty() && !runner.is_capped() {
        runner.rehearse()?;
    }
    while !due.is_empty() && !cancel.is_cancelled() {
        runner.work_on(due);
        // The person may have answered a question meanwhile.
        due = runner.due(tasks.iter().enumerate())?;
        due.retain(|(_, task)| runner.was_answered(task));
    }
    let mut statuses = Vec::new();
    for task in &tasks {
        statuses.push(match runner.workflow(task)? {
            Some(workflow) if workflow.stage == Stage::Done => Status::Ok,
            workflow => Status::of(workflow.as_ref(), true),
        });
    }
    Ok([Status::Hold, Status::No]
        .into_iter()
        .find(|it| statuses.contains(it))
        .unwrap_or(Status::Ok))
}

/// A task with its place in the list.
type Numbered<'a> = (usize, &'a Task);

struct Runner<'a> {
    workspace: &'a Workspace,
    watch: Watch<'a>,
    roster: Mutex<Roster>,
    checkouts: Mutex<BTreeMap<String, PathBuf>>,
    /// What the agent runs on, which reviews if the settings name no model.
    model: Option<String>,
    /// Every task has the same warnings about the project.
    warned: Mutex<BTreeSet<String>>,
    tell: &'a (dyn Fn(&str) + Sync),
}

impl Runner<'_> {
    /// Finds what would stop the tasks at their end, before anything is paid for them.
    fn rehearse(&mut self) -> Result<()> {
        let settings = self.workspace.settings()?.settings;
        let mut obstacles = probe::obstacles(self.workspace, &self.watch, &settings)?;
        if obstacles.is_empty() {
            let model = self.roster().model.clone();
            let findings = doctor::examine_pi(self.workspace, model);
            self.model = findings.model;
            self.change_roster(|roster| roster.trial_cost += findings.used.cost);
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
        Ok(())
    }

    fn due<'t>(&self, tasks: impl Iterator<Item = Numbered<'t>>) -> Result<Vec<Numbered<'t>>> {
        let mut due = Vec::new();
        for (position, task) in tasks {
            if self
                .workflow(task)?
                .is_none_or(|it| it.pending.is_some() || it.waits_for_cap() || needs_agent(&it))
            {
                due.push((position, task));
            }
        }
        Ok(due)
    }

    fn was_answered(&self, task: &Task) -> bool {
        let is_free = self
            .checkout(task)
            .is_ok_and(|it| it.is_some_and(|it| it.store().other_driver(0).is_none()));
        let has_failed =
            self.roster().tasks.iter().any(|it| it.key == task.key && it.failure.is_some());
        let workflow = self.workflow(task).ok().flatten();
        is_free && !has_failed && workflow.is_some_and(|it| needs_agent(&it) && it.halt.is_none())
    }

    fn work_on(&self, due: Vec<Numbered<'_>>) {
        let (jobs, total) = {
            let roster = self.roster();
            (roster.jobs.unwrap_or(USUAL_JOBS).min(due.len()), roster.tasks.len())
        };
        let queue = Mutex::new(due.into_iter());
        let next = || queue.lock().expect("no holder panics").next();
        let work = || {
            while let Some((position, task)) = next().filter(|_| !self.watch.cancel.is_cancelled())
            {
                let name = format!("[{}/{total}] {}", position + 1, text::gist(&task.title(), 50));
                let mut last = String::new();
                let mut tell = |news: String| {
                    if news != last {
                        (self.tell)(&format!("{name}: {news}"));
                        last = news;
                    }
                };
                match self.see_through(task, &mut tell) {
                    Err(_) if self.watch.cancel.is_cancelled() => {}
                    Err(error) => {
                        let failure = Failure::of(&error).text();
                        tell(format!("failed: {}", text::gist(&failure, 200)));
                        self.change_roster(|roster| roster.tasks[position].failure = Some(failure));
                    }
                    Ok(()) => {}
                }
            }
        };
        std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
    }

    fn see_through(&self, task: &Task, tell: &mut dyn FnMut(String)) -> Result<()> {
        let mut checkout = match self.checkout(task)? {
            Some(checkout) => checkout,
            None if self.is_capped() => return Ok(()),
            None => {
                tell("starting".to_owned());
                self.start(task)?
            }
        };
        let model = self.roster().model.clone();
        let (mut idle_starts, mut failure) = (0, None);
        while !self.watch.cancel.is_cancelled() {
            let workflow = run::workflow_in(&checkout, &task.key)?;
            if let Some(pid) = checkout.store().other_driver(0) {
                tell(format!("left to the Pi that has it open (process {pid})"));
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
                tell(list::standing(&workflow));
                break;
            } else if idle_starts == MAX_IDLE_STARTS {
                let words = failure.take().unwrap_or_default();
                checkout.note(&workflow, Event::Failed(Some(words)))?;
            } else {
                checkout.note(&workflow, Event::Failed(None))?;
                failure = Some(carry_on(&checkout, model.as_deref(), &self.watch.cancel, tell)?);
                let progress = |it: &Workflow| (it.epoch(), it.rounds.len());
                let is_further =
                    progress(&run::workflow_in(&checkout, &task.key)?) != progress(&workflow);
                idle_starts = if is_further { 1 } else { idle_starts + 1 };
            }
        }
        Ok(())
    }

    fn start(&self, task: &Task) -> Result<Workspace> {
        let roster = self.roster().clone();
        let mut prepared = task.prepare(self.workspace, &self.watch, &roster)?;
        prepared.start.model.clone_from(&self.model);
        let mut checkout = self.workspace.clone();
        let started = self.drive(&mut checkout, |engine| engine.start(prepared));
        if checkout.project == self.workspace.project
            || run::workflow_in(&checkout, &task.key).is_err()
        {
            return started.map(|()| checkout);
        }
        let mut checkouts = self.checkouts.lock().expect("no holder panics");
        checkouts.insert(task.key.clone(), checkout.project.top().to_owned());
        // Whatever went wrong after that is in the workflow's state.
        Ok(checkout)
    }

    fn drive(
        &self,
        checkout: &mut Workspace,
        act: impl FnOnce(Engine<'_>) -> Result<Run>,
    ) -> Result<()> {
        match crate::drive(checkout, &self.watch, act) {
            Ok(told) => told.run.warnings.into_iter().for_each(|warning| self.warn(warning)),
            Err(_) if checkout.workflow_under_way().is_some_and(|it| it.waits_for_cap()) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn checkout(&self, task: &Task) -> Result<Option<Workspace>> {
        let top = self.checkouts.lock().expect("no holder panics").get(&task.key).cloned();
        top.map(|top| self.workspace.beside(&top)).transpose()
    }

    fn workflow(&self, task: &Task) -> Result<Option<Workflow>> {
        self.checkout(task)?.map(|checkout| run::workflow_in(&checkout, &task.key)).transpose()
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
        if let Err(error) = roster.save(&self.workspace.project) {
            (self.tell)(&format!("warning: {error:#}"));
        }
    }

    fn warn(&self, warning: String) {
        if self.warned.lock().expect("no holder panics").insert(warning.clone()) {
            (self.tell)(&format!("warning: {warning}"));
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
