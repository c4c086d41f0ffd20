//! Giving a new checkout what git does not bring along.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use wf_base::{RepoPath, process};
use wf_checks::Progress;
use wf_state::{Check, CheckOutcome, Effect, Mode, Workflow};

use super::Origin;
use crate::pipeline::Pipeline;
use crate::{Watch, Workspace};

/// A command of `worktreeSetup` that did not succeed, and what it printed.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` (in worktreeSetup) did not succeed. Fix that, or `wf cancel`.\n{1}")]
struct SetUpFailed(String, String);

/// Gets a new checkout ready, and returns the commands that are found there then. It can be repeated.
pub(crate) fn set_up(
    there: &Workspace,
    watch: &Watch<'_>,
    workflow: &Workflow,
    main_checkout: &Path,
) -> Result<Vec<Check>> {
    let (root, settings) = (&there.project.root, &workflow.pinned.settings);
    let origin = Origin::at(main_checkout, there, watch)?;
    origin.repo.adopt_submodules_of(&origin.main_repo, &BTreeSet::new())?;
    origin.copy_included()?;
    for script in &settings.worktree_setup {
        let tell = |outcome| watch.observer.check(Progress { command: script.clone(), outcome });
        tell(None);
        let mut command = Command::new("sh");
        command.args(["-c", &format!("exec 2>&1\n{script}")]).current_dir(root);
        command.env("WF_MAIN_CHECKOUT", main_checkout);
        let options = process::Options {
            cancel: Some(&watch.cancel),
            keep_last: Some(2000),
            ..Default::default()
        };
        let output = process::run(&mut command, options)?;
        if !output.success() {
            bail!(SetUpFailed(script.clone(), String::from_utf8_lossy(&output.stdout).into()));
        }
        tell(Some(CheckOutcome::Passed));
    }
    // Whatever the person's own commands have installed or linked stands.
    origin.copy_dependencies()?;
    let missing = origin.repo.adopt_hooks_of(&origin.main_repo)?;
    if !missing.is_empty() {
        bail!(
            "git's hooks ({}) run in the main checkout, and would not run in a new one. Give \
             core.hooksPath as an absolute path, or install them in worktreeSetup.",
            missing.join(", ")
        );
    }
    let checks = wf_checks::commands(&settings.preflight, &[], root);
    let pipeline = Pipeline { workspace: there, watch, settings, model: None, id: &workflow.id };
    origin.require_enough(&pipeline, &workflow.adjusted(checks.clone()))?;
    Ok(checks)
}

/// Brings the submodules that are not `dirty` to the commits that the checkout now records.
pub(crate) fn update_submodules(
    there: &Workspace,
    watch: &Watch<'_>,
    dirty: &BTreeSet<RepoPath>,
) -> Result<()> {
    let Some(origin) = Origin::of(there, watch)? else { return Ok(()) };
    Ok(origin.repo.adopt_submodules_of(&origin.main_repo, dirty)?)
}

pub(crate) fn is_set_up(there: &Workspace) -> bool {
    let Ok(Some(workflow)) = there.workflow() else { return false };
    !workflow.pending.is_some_and(|it| matches!(it.effect, Effect::SetUpWorktree(_)))
}

/// Removes a checkout in which nothing could start, and returns the error to give for `cause`.
pub(crate) fn give_up(here: &Workspace, there: &Workspace, cause: anyhow::Error) -> anyhow::Error {
    let top = there.project.top();
    let repo = here.repo(Mode::Observes, &Default::default());
    let fate = match repo.and_then(|repo| repo.remove_worktree(top)) {
        Ok(()) => "removed again".to_owned(),
        Err(_) if there.store().abandon().is_err() => return cause,
        Err(_) => format!("left in {}", top.display()),
    };
    match cause.downcast_ref() {
        Some(SetUpFailed(script, said)) => anyhow::anyhow!(
            "Nothing was started, because `{script}` (in worktreeSetup) did not succeed. The \
             checkout is {fate}.\n{said}"
        ),
        None => anyhow::anyhow!("{cause:#}\nNothing was started. The checkout is {fate}."),
    }
}
