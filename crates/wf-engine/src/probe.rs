//! Trying what a workflow depends on, with no workflow.

use std::time::Duration;

use anyhow::Result;
use wf_base::git::Remote;
use wf_state::{Mode, Settings};
use wf_verify::Panel;

use crate::pipeline::Pipeline;
use crate::{Watch, Workspace};

/// Where the current branch would be pushed.
pub fn remote(workspace: &Workspace) -> Result<Option<Remote>> {
    let repo = workspace.repo(Mode::Observes, &Default::default())?;
    Ok(repo.push_target(repo.head()?.branch.as_deref())?)
}

/// Asks each of `models` for one short answer, as a reviewer: with no extension, key or setting
/// that reviewers do not get. Each comes back with why it cannot review, if it cannot.
pub fn reviewers(
    workspace: &Workspace,
    settings: &Settings,
    models: Vec<String>,
    time_limit: Duration,
) -> Result<Vec<(String, Option<String>)>> {
    let watch = Watch::unobserved();
    let pipeline = Pipeline { workspace, watch: &watch, settings, model: None, id: "doctor" };
    let panel = Panel { models, fallback_models: Vec::new(), time_limit, ..pipeline.panel()? };
    let tried = wf_verify::try_models(&panel, &watch.cancel)?.into_iter();
    Ok(tried.map(|(model, problem)| (model.unwrap_or_default().to_owned(), problem)).collect())
}
