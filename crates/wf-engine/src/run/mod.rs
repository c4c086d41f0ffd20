//! The tasks that `wf run` was given, where each one is, and what they have cost.
//!
//! A task's own workflow says how far it is. The clone keeps only the latest list, with each task's
//! checkout, and a file for each workflow's cost.

mod cap;
mod task;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use wf_base::Project;
use wf_base::file::{self, Lock};
use wf_state::settings::GitSettings;
use wf_state::{Mode, Stage};

pub use self::cap::cap_reached_by;
pub(crate) use self::cap::{money_left, record_cost};
pub use self::task::{Source, Started, Task};
use crate::door::{Door, Reader};
use crate::{Rejection, Workspace, worktrees};

/// What a run is to do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Roster {
    /// In the order given, each once.
    pub tasks: Vec<Task>,
    /// How many are worked on at once.
    pub jobs: Option<usize>,
    /// What all of them may cost together, in dollars.
    pub max_cost: Option<f64>,
    /// The agent's model.
    pub model: Option<String>,
    /// Whether their workflows are quick ones.
    pub quick: bool,
    /// The branch that every task starts from, whatever is checked out later.
    pub base: Option<String>,
    /// What trying the models has cost.
    pub trial_cost: f64,
}

impl Roster {
    /// The latest run's.
    pub fn latest(project: &Project) -> Result<Option<Self>> {
        let path = folder(project).join("roster.json");
        let Some(text) = file::read_text(&path)? else { return Ok(None) };
        serde_json::from_str(&text)
            .with_context(|| format!("cannot read {}; delete it", path.display()))
    }

    /// Makes this the clone's run for as long as the lock is kept. With no tasks it carries the
    /// latest one on, and changes only what it sets. Also returns the tasks of that one which are
    /// now forgotten, though they were never started.
    pub fn take_up(mut self, workspace: &Workspace) -> Result<(Self, Lock, Vec<Task>)> {
        workspace.host.require_person()?;
        let project = &workspace.project;
        let git = workspace.settings()?.settings.git;
        if project.repository.is_none() || !git.enabled {
            bail!(Rejection::refused("`wf run` needs a git repository, and git.enabled."));
        }
        let Some(lock) = Lock::try_for(&lock_file(project), Duration::from_secs(1))? else {
            bail!(Rejection::refused(
                "Another `wf run` is at work in this clone. `wf list` shows how far it is."
            ));
        };
        let mut latest = Self::latest(project)?.unwrap_or_default();
        let is_carried_on = self.tasks.is_empty();
        if is_carried_on {
            ensure!(
                !latest.tasks.is_empty(),
                Rejection::usage("there is no run to carry on; give its tasks, or --file")
            );
            self = Self {
                jobs: self.jobs.or(latest.jobs),
                max_cost: self.max_cost.or(latest.max_cost),
                model: self.model.or(latest.model.clone()),
                quick: self.quick || latest.quick,
                ..latest.clone()
            };
        }
        let mut seen = BTreeSet::new();
        self.tasks.retain(|task| seen.insert(task.key.clone()));
        let found = started_tasks(workspace)?;
        let forgotten =
            latest.tasks.extract_if(.., |it| !self.has(&it.key)).filter(|it| it.started.is_none());
        let forgotten = Vec::from_iter(forgotten);
        // Once nothing is left of a run, the same tasks are a new one.
        let is_open = |it: &Task| {
            found.contains_key(&it.key) || it.started.as_ref().is_none_or(|it| it.folder.exists())
        };
        if !is_carried_on && !latest.tasks.iter().any(is_open) {
            latest = Self::default();
        }
        for task in &mut self.tasks {
            let earlier = latest
                .tasks
                .iter()
                .find(|it| it.key == task.key)
                .and_then(|it| it.started.as_ref());
            task.started = found.get(&task.key).or(earlier).cloned();
            task.failure = None;
        }
        self.trial_cost = latest.trial_cost;
        self.base = latest.base.map_or_else(|| base(workspace, &git), |it| Ok(Some(it)))?;
        self.save(workspace)?;
        Ok((self, lock, forgotten))
    }

    /// Stores it, without any secret.
    pub fn save(&self, workspace: &Workspace) -> Result<()> {
        let (door, mut stored) = (Door::of(workspace), self.clone());
        for Task { source, failure, .. } in &mut stored.tasks {
            let words = if let Source::Text(words) = source { Some(words) } else { None };
            words.into_iter().chain(failure).for_each(|it| *it = door.pass(it, Reader::Model));
        }
        let path = folder(&workspace.project).join("roster.json");
        Ok(file::write_atomic(&path, &serde_json::to_vec(&stored)?)?)
    }

    fn has(&self, key: &str) -> bool {
        self.tasks.iter().any(|task| task.key == key)
    }
}

/// Whether a run is at work now.
pub fn is_under_way(project: &Project) -> bool {
    Lock::is_held(&lock_file(project))
}

/// The folder in which the agents' processes are noted.
pub fn agents_folder(project: &Project) -> PathBuf {
    folder(project).join("agents")
}

/// The current branch, or the one that its workflow left. If pushing work on that would publish it,
/// the remote's default branch.
fn base(workspace: &Workspace, git: &GitSettings) -> Result<Option<String>> {
    let repo = workspace.repo(Mode::Observes, &Default::default())?;
    let base = worktrees::base_branch(workspace, &repo)?;
    let is_shared =
        base.as_ref().map(|it| repo.lookout().base(it)).transpose()?.flatten().is_some();
    if is_shared || !(git.push_on_complete || git.push_per_todo) {
        return Ok(base);
    }
    Ok(repo.pull_request_target(None, "")?.map(|target| target.branch).or(base))
}

/// Each task that a checkout shows to be started, by its key. The list may have missed it in a crash,
/// or be another run's. One whose checkout is removed counts while its finished branch is there.
fn started_tasks(workspace: &Workspace) -> Result<BTreeMap<String, Started>> {
    let repo = workspace.repo(Mode::Observes, &Default::default())?;
    let mut found = BTreeMap::new();
    for top in repo.worktrees()? {
        let store = Workspace::locate(&top, workspace.host.clone())?.store();
        // Damaged state is reported in its own checkout.
        let Ok(current) = store.load() else { continue };
        let own_key = current.filter(|it| it.start.has_own_worktree).map(|it| it.start.run_key);
        for workflow in store.newest_first()? {
            let Some(key) = workflow.start.run_key.clone() else { continue };
            let branch = workflow.own_branch().filter(|_| workflow.stage == Stage::Done);
            // A follow-up there has no key, and a checkout that is left hands its history to another.
            if own_key.as_ref().is_some_and(|own| own.as_ref().is_none_or(|own| *own == key)) {
                found.insert(key, Started::of(&workflow, top.clone()));
            } else if branch.map(|it| repo.branch_tip(it)).transpose()?.flatten().is_some() {
                found.entry(key).or_insert(Started::of(&workflow, PathBuf::new()));
            }
        }
    }
    Ok(found)
}

fn folder(project: &Project) -> PathBuf {
    project.clone_dir().join("run")
}

fn lock_file(project: &Project) -> PathBuf {
    folder(project).join("lock")
}
