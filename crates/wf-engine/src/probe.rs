//! Trying what a workflow depends on, with no workflow.

use std::time::Duration;

use anyhow::Result;
use wf_base::git::Remote;
use wf_git::Refusal;
use wf_state::settings::Opening;
use wf_state::{Mode, ReviewerRun, Settings};
use wf_verify::Panel;

use crate::door::{Door, Reader};
use crate::pipeline::Pipeline;
use crate::pull_request::Branch;
use crate::{Watch, Workspace};

/// Where the current branch would be pushed.
pub fn remote(workspace: &Workspace) -> Result<Option<Remote>> {
    let repo = workspace.repo(Mode::Observes, &Default::default())?;
    Ok(repo.push_target(repo.head()?.branch.as_deref())?)
}

/// What would keep finished work from being committed, pushed or opened as a pull request, each
/// with its fix. Nothing is changed.
pub fn obstacles(
    workspace: &Workspace,
    watch: &Watch<'_>,
    settings: &Settings,
) -> Result<Vec<String>> {
    let repo = workspace.repo(Mode::Commits, &watch.cancel)?;
    let mut found = Vec::new();
    let words = repo
        .objection_to_identity()?
        .map_or_else(|| repo.objection_to_signing(), |it| Ok(Some(it)))?;
    found
        .extend(words.map(|words| {
            format!("Git cannot commit. {}\n{words}", Refusal::of_commit(&words).fix)
        }));
    let pushes = settings.git.push_on_complete || settings.git.push_per_todo;
    if let Some(remote) = remote(workspace)?.filter(|_| pushes) {
        let name = &remote.name;
        let words = repo.objection_to_pushing(name)?;
        found.extend(words.map(|words| {
            format!("Git cannot push to {name}. {}\n{words}", Refusal::of_push(&words).fix)
        }));
        if settings.pull_request.open != Opening::Never {
            let ask = || {
                Ok(Branch::current(workspace, watch)?.forge(watch)?.pull_request("wf-rehearsal")?)
            };
            found.extend(
                ask()
                    .err()
                    .map(|why: anyhow::Error| format!("pullRequest.open is set, but: {why:#}")),
            );
        }
    }
    let door = Door::of(workspace);
    Ok(found.iter().map(|words| door.pass(words, Reader::Model)).collect())
}

/// Asks each of `models` for one short answer, as a reviewer: with no extension, key or setting
/// that reviewers do not get. Each comes back with how it did.
pub fn reviewers(
    workspace: &Workspace,
    settings: &Settings,
    models: Vec<String>,
    time_limit: Duration,
) -> Result<Vec<(String, ReviewerRun)>> {
    let watch = Watch::unobserved();
    let pipeline = Pipeline { workspace, watch: &watch, settings, model: None, id: "doctor" };
    let panel = Panel { models, fallback_models: Vec::new(), time_limit, ..pipeline.panel()? };
    let tried = wf_verify::try_models(&panel, &watch.cancel)?.into_iter();
    Ok(tried.map(|(model, run)| (model.unwrap_or_default().to_owned(), run)).collect())
}
