//! Several workflows at once, each in a checkout of its own, and the way back from one.

mod copies;
mod leave;
mod origin;
mod set_up;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wf_git::NewWorktree;
use wf_state::{Life, Mode, Part, Start, Workflow, within_limit};

pub use self::leave::{Left, leave};
pub(crate) use self::origin::Origin;
pub(crate) use self::set_up::{give_up, is_set_up, set_up, update_submodules};
use crate::effects::base;
use crate::{Rejection, Watch, Workspace};

/// Makes the checkout that `start` is to run in. Its state lives there, so this comes before any
/// effect, and all that takes long is left to [`set_up()`]. Keep the claim until the state is stored.
pub(crate) fn add(
    here: &Workspace,
    watch: &Watch<'_>,
    start: &mut Start,
) -> Result<(Workspace, NewWorktree)> {
    if within_limit(Part::Task, &start.description)?.is_empty() {
        bail!(Rejection::usage("say what the workflow is for"));
    }
    let settings = here.settings()?.settings;
    if here.project.repository.is_none() || !settings.git.enabled {
        bail!(Rejection::refused("--worktree needs a git repository, and git.enabled."));
    }
    let repo = here.repo(Mode::Observes, &watch.cancel)?;
    let head = repo.head()?;
    if start.merges_into.is_none() {
        start.merges_into = base_branch(here, &repo)?;
    }
    let mut tip = start.merges_into.as_deref().map(|it| repo.branch_tip(it)).transpose()?.flatten();
    if let (None, Some(base)) = (&tip, &start.merges_into) {
        tip = repo.lookout().base(base)?.map(|(_, commit)| commit);
    }
    let Some(mut commit) = tip.or(head.commit) else {
        bail!(Rejection::refused("--worktree needs a commit to start from. Make a first one."));
    };
    // The checkout is set up on the commit that the work will most likely start from.
    if let Some(branch) = &start.merges_into
        && let Some(base) = base::on_remote(&repo, &mut repo.lookout(), branch, &commit)?
        && start.wants_remote_base.unwrap_or(base.own.total == 0)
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
    let has_state = |git_dir: &Path| git_dir.join("wf/state").exists();
    let claim = repo.add_worktree(name.trim_start_matches("wf/"), &commit, &has_state)?;
    let mut there = Workspace::locate(&claim.folder, here.host.clone())?;
    there.set_root(&here.root_from_top());
    there.cwd.clone_from(&there.project.root);
    Ok((there, claim))
}

/// The current branch, unless that is another workflow's, and so no base for a new one.
pub(crate) fn base_branch(here: &Workspace, repo: &wf_git::Repo) -> Result<Option<String>> {
    let Some(branch) = repo.head()?.branch else { return Ok(None) };
    let earlier = here.store().latest_on(&branch)?;
    Ok(Some(earlier.as_ref().and_then(Workflow::base_branch).map_or(branch, str::to_owned)))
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
