//! Several workflows at once, each in a checkout of its own, and the way back from one.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use wf_base::{RepoPath, file, process, text};
use wf_checks::Progress;
use wf_state::{Check, CheckOutcome, Effect, Life, Mode, Part, Start, Workflow, within_limit};

use crate::authors::ignored;
use crate::effects::base;
use crate::{Rejection, Watch, Workspace};

/// A command of `worktreeSetup` that did not succeed, and what it printed.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` (in worktreeSetup) did not succeed. Fix that, or `wf cancel`.\n{1}")]
struct SetUpFailed(String, String);

/// Makes the checkout that `start` is to run in. Its state lives there, so this comes before any
/// effect, and all that takes long is left to [`set_up`].
pub(crate) fn add(here: &Workspace, watch: &Watch<'_>, start: &mut Start) -> Result<Workspace> {
    if within_limit(Part::Task, &start.description)?.is_empty() {
        bail!(Rejection::usage("say what the workflow is for"));
    }
    let settings = here.settings()?.settings;
    if here.project.repository.is_none() || !settings.git.enabled {
        bail!(Rejection::refused("--worktree needs a git repository, and git.enabled."));
    }
    let repo = here.repo(Mode::Observes, &watch.cancel)?;
    let head = repo.head()?;
    // Another workflow's branch is that task's, and no base for this one.
    let earlier =
        head.branch.as_deref().map(|it| here.store().latest_on(it)).transpose()?.flatten();
    start.merges_into =
        earlier.as_ref().and_then(Workflow::base_branch).map(str::to_owned).or(head.branch);
    let tip = start.merges_into.as_deref().map(|it| repo.branch_tip(it)).transpose()?.flatten();
    let Some(mut commit) = tip.or(head.commit) else {
        bail!(Rejection::refused("--worktree needs a commit to start from. Make a first one."));
    };
    // The checkout is set up on the commit that the work will most likely start from.
    if let Some(branch) = &start.merges_into
        && let Some(base) = base::on_remote(&repo, &mut repo.lookout(), branch, &commit)?
        && base.own.total == 0
    {
        commit = base.commit.clone();
        start.remote_base = Some(base);
    }
    let name = match &start.branch_name {
        Some(name) => name.clone(),
        None => {
            let first_line = start.description.trim().lines().next().unwrap_or_default();
            repo.new_branch_name(start.subject.as_deref().unwrap_or(first_line), &mut |_| false)?
        }
    };
    let top = repo.add_worktree(name.trim_start_matches("wf/"), &commit)?;
    let mut there = Workspace::locate(&top, here.host.clone())?;
    there.set_root(&here.root_from_top());
    there.cwd.clone_from(&there.project.root);
    Ok(there)
}

/// Runs `worktreeSetup` in a new checkout, and returns the commands that are found there then.
pub(crate) fn set_up(
    there: &Workspace,
    watch: &Watch<'_>,
    workflow: &Workflow,
    main_checkout: &Path,
) -> Result<Vec<Check>> {
    let (root, settings) = (&there.project.root, &workflow.pinned.settings);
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
    let main = Workspace::locate(main_checkout, there.host.clone())?
        .repo(Mode::Observes, &watch.cancel)?;
    let missing = there.repo(Mode::Observes, &watch.cancel)?.adopt_hooks_of(&main)?;
    if !missing.is_empty() {
        bail!(
            "git's hooks ({}) run in the main checkout, and would not run in a new one. Give \
             core.hooksPath as an absolute path, or install them in worktreeSetup.",
            missing.join(", ")
        );
    }
    Ok(wf_checks::commands(&settings.preflight, &[], root))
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

/// The latest workflow of each of the repository's work trees, the main one's first.
pub fn list(workspace: &Workspace) -> Result<Vec<(PathBuf, Workflow)>> {
    let mut folders = vec![workspace.project.root.clone()];
    if workspace.project.repository.is_some() {
        folders = workspace.repo(Mode::Observes, &Default::default())?.worktrees()?;
    }
    let mut found = Vec::new();
    for folder in folders {
        // Damaged state is reported in its own checkout, and must not hide the others.
        let workflow = Workspace::locate(&folder, workspace.host.clone())?.workflow();
        if let Ok(Some(workflow)) = workflow
            && (workflow.life != Life::Cancelled || workflow.start.has_own_worktree)
        {
            found.push((folder, workflow));
        }
    }
    Ok(found)
}

/// Where the person is after leaving a workflow.
#[derive(Debug)]
pub enum Left {
    /// On this branch, which the workflow had left.
    OnBase(String),
    /// The workflow's own checkout is removed.
    Checkout {
        /// Where it was.
        removed: PathBuf,
        /// The main checkout.
        main: PathBuf,
        /// The ignored files that no tool would make again, and the folder that has them now.
        saved: Option<(Vec<RepoPath>, PathBuf)>,
    },
}

/// Goes back to the base branch of a workflow that is over, or removes its own checkout. Its
/// branch stays. Nothing is done if that would lose an uncommitted change.
pub fn leave(workspace: &Workspace, watch: &Watch<'_>) -> Result<(Workflow, Left)> {
    workspace.host.require_person()?;
    if workspace.workflow_under_way().is_some_and(|it| !it.start.tentative) {
        bail!(Rejection::refused(
            "The workflow is not over. Finish it, or end it with `wf cancel`."
        ));
    }
    let workflow = workspace.workflow_of_branch()?;
    let repo = workspace.repo(Mode::Observes, &watch.cancel)?;
    let refused = |error: wf_git::Error| {
        let why = match repo.survey().map(|survey| survey.dirty().clone()) {
            Ok(paths) if !paths.is_empty() => {
                format!("commit, stash or delete your changes to {} first.", text::list(paths, 10))
            }
            _ => error.to_string(),
        };
        Rejection::refused(format!("Nothing was changed: {why}"))
    };
    let top = workspace.project.top();
    let main = repo.worktrees()?.into_iter().next().filter(|main| main != top);
    if let Some(main) = main
        && workflow.start.has_own_worktree
    {
        let there = Workspace::locate(&main, workspace.host.clone())?;
        there.store().adopt_history_of(&workspace.store())?;
        let saved = ignored::save_all(&repo, &workspace.project, &workflow.id)?;
        if let Err(error) = there.repo(Mode::Observes, &watch.cancel)?.remove_worktree(top) {
            // Git may have failed halfway, and then the copies are all that is left.
            let is_intact =
                |files: &[RepoPath]| files.iter().all(|it| top.join(it.to_path()).exists());
            match saved {
                Some((files, folder)) if is_intact(&files) => file::remove_folder_by_force(&folder),
                Some((_, folder)) => {
                    bail!("{error}\nIts ignored files are in {}.", folder.display())
                }
                None => {}
            }
            bail!(refused(error));
        }
        let main = main.join(&workflow.start.root).components().collect();
        return Ok((workflow, Left::Checkout { removed: top.to_owned(), main, saved }));
    }
    let Some(base) = workflow.base_branch().map(str::to_owned) else {
        bail!(Rejection::refused(
            "The workflow did not leave a branch, so there is none to go back to."
        ));
    };
    repo.switch_to(&base).map_err(refused)?;
    Ok((workflow, Left::OnBase(base)))
}
