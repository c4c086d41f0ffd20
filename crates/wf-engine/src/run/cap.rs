//! What a run's tasks have cost together. Each process that is about to pay adds it up anew.

use std::fs;
use std::path::PathBuf;

use wf_base::Project;
use wf_base::file::{self, FileError};
use wf_state::{Limit, Workflow};

use super::{Roster, folder, is_under_way};

impl Roster {
    /// In dollars.
    pub fn cost(&self, project: &Project) -> f64 {
        let files = self.tasks.iter().flat_map(|task| fs::read_dir(costs(project, &task.key)));
        let files = files
            .flatten()
            .flatten()
            .filter(|it| it.file_name().as_encoded_bytes().starts_with(b"wf-"));
        let costs =
            files.filter_map(|file| fs::read_to_string(file.path()).ok()?.parse::<f64>().ok());
        self.trial_cost + costs.sum::<f64>()
    }

    /// The cap, if it is reached.
    pub fn cap_reached(&self, project: &Project) -> Option<Limit> {
        let (limit, cost) = (self.max_cost?, self.cost(project));
        (cost >= limit).then_some(Limit::RunCost { cost, limit })
    }
}

/// The cap that keeps `workflow` from paying for another request.
pub fn cap_reached_by(project: &Project, workflow: &Workflow) -> Option<Limit> {
    running_roster(project, workflow)?.cap_reached(project)
}

/// The dollars that are left under the cap, if there is one.
pub(crate) fn money_left(project: &Project, workflow: &Workflow) -> Option<f64> {
    let roster = running_roster(project, workflow)?;
    Some(roster.max_cost? - roster.cost(project))
}

pub(crate) fn record_cost(project: &Project, workflow: &Workflow) -> Result<(), FileError> {
    let Some(key) = &workflow.start.run_key else { return Ok(()) };
    let cost = workflow.usage().cost.to_string();
    file::write_atomic(&costs(project, key).join(&workflow.id), cost.as_bytes())
}

pub(super) fn costs(project: &Project, key: &str) -> PathBuf {
    folder(project).join("costs").join(key)
}

/// Once the run has ended, a person who takes a task up is not bound by its cap.
fn running_roster(project: &Project, workflow: &Workflow) -> Option<Roster> {
    let key = workflow.start.run_key.as_ref().filter(|_| is_under_way(project))?;
    Roster::latest(project).ok().flatten().filter(|roster| roster.has(key))
}
