//! The tasks that `wf run` was given, where each one is, and what they have cost.
//!
//! A task's own workflow is the record of it, and is found by its key. The clone keeps only the
//! latest list, and a file for each workflow's cost.

mod cap;
mod task;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use wf_base::Project;
use wf_base::file::{self, Lock};
use wf_state::{Mode, Stage, Workflow};

pub use self::cap::cap_reached_by;
pub(crate) use self::cap::{has_cap, record_cost};
pub use self::task::{Source, Task};
use crate::{Rejection, Workspace};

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
    /// latest one on, and changes only what it sets.
    pub fn take_up(mut self, workspace: &Workspace) -> Result<(Self, Lock)> {
        workspace.host.require_person()?;
        let project = &workspace.project;
        if project.repository.is_none() || !workspace.settings()?.settings.git.enabled {
            bail!(Rejection::refused("`wf run` needs a git repository, and git.enabled."));
        }
        let Some(lock) = Lock::try_for(&lock_file(project), Duration::from_secs(1))? else {
            bail!(Rejection::refused(
                "Another `wf run` is at work in this clone. `wf list` shows how far it is."
            ));
        };
        match Self::latest(project)? {
            None if self.tasks.is_empty() => {
                bail!(Rejection::usage("there is no run to carry on; give its tasks, or --file"))
            }
            Some(latest) if self.tasks.is_empty() => {
                self = Self {
                    jobs: self.jobs.or(latest.jobs),
                    max_cost: self.max_cost.or(latest.max_cost),
                    model: self.model.or(latest.model),
                    quick: self.quick || latest.quick,
                    ..latest
                };
            }
            Some(latest) if latest.tasks.iter().any(|it| self.has(&it.key)) => {
                self.trial_cost = latest.trial_cost;
            }
            _ => {}
        }
        let mut seen = std::collections::BTreeSet::new();
        self.tasks.retain(|task| seen.insert(task.key.clone()));
        self.tasks.iter_mut().for_each(|task| task.failure = None);
        self.save(project)?;
        Ok((self, lock))
    }

    /// Stores it.
    pub fn save(&self, project: &Project) -> Result<()> {
        Ok(file::write_atomic(&folder(project).join("roster.json"), &serde_json::to_vec(self)?)?)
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

/// The checkout that has each task's workflow, by the task's key. A task whose checkout was removed
/// counts while its finished branch is there, so that it is not done twice.
pub fn checkouts(workspace: &Workspace) -> Result<BTreeMap<String, PathBuf>> {
    let repo = workspace.repo(Mode::Observes, &Default::default())?;
    let mut found = BTreeMap::new();
    for (position, top) in repo.worktrees()?.into_iter().enumerate() {
        let store = Workspace::locate(&top, workspace.host.clone())?.store();
        // Damaged state must stop the run: its task would be started a second time.
        let workflows = store.newest_first().with_context(|| format!("in {}", top.display()))?;
        for workflow in workflows {
            let Some(key) = workflow.start.run_key.clone() else { continue };
            let branch = workflow.own_branch().filter(|_| workflow.stage == Stage::Done);
            if position > 0 || branch.map(|it| repo.branch_tip(it)).transpose()?.flatten().is_some()
            {
                found.insert(key, top.clone());
            }
        }
    }
    Ok(found)
}

/// The latest workflow for the task with `key`, in its checkout.
pub fn workflow_in(checkout: &Workspace, key: &str) -> Result<Workflow> {
    let store = checkout.store();
    let found = store.newest_first()?.find(|it| it.start.run_key.as_deref() == Some(key));
    found.with_context(|| format!("its workflow is gone from {}", checkout.cwd.display()))
}

fn folder(project: &Project) -> PathBuf {
    project.clone_dir().join("run")
}

fn lock_file(project: &Project) -> PathBuf {
    folder(project).join("lock")
}
