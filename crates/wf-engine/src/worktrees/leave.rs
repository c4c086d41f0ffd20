//! The way back from a workflow that is over.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wf_base::{RepoPath, file, text};
use wf_git::Repo;
use wf_state::{Mode, Workflow};

use super::copies::Copies;
use crate::authors::{ignored, safe};
use crate::{Rejection, Watch, Workspace};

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
        /// The ignored files and the submodules' repositories that held something of their own, and
        /// the folder that has them now.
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
    let refused = |why: String| Rejection::refused(format!("Nothing was changed: {why}"));
    let top = workspace.project.top();
    let main = repo.worktrees()?.into_iter().next().filter(|main| main != top);
    if let Some(main) = main
        && workflow.start.has_own_worktree
    {
        let there = Workspace::locate(&main, workspace.host.clone())?;
        let main_repo = there.repo(Mode::Observes, &watch.cancel)?;
        there.store().adopt_history_of(&workspace.store())?;
        let folder = safe::new_folder_for_rescues(&workspace.project, &workflow.id);
        let saved = save_what_is_only_here(workspace, &repo, &main_repo, &folder)?;
        if let Err(error) = main_repo.remove_worktree(top) {
            // Git may have failed halfway, and then the copies are all that is left.
            if !saved.iter().all(|(_, original)| original.exists()) {
                bail!("{error}\nWhat only it had is in {}.", folder.display());
            } else if !saved.is_empty() {
                file::remove_folder_by_force(&folder);
            }
            bail!(refused(error.to_string()));
        }
        let names = Vec::from_iter(saved.into_iter().map(|(name, _)| name));
        let saved = (!names.is_empty()).then_some((names, folder));
        let main = main.join(&workflow.start.root).components().collect();
        return Ok((workflow, Left::Checkout { removed: top.to_owned(), main, saved }));
    }
    let Some(base) = workflow.base_branch().map(str::to_owned) else {
        bail!(Rejection::refused(
            "The workflow did not leave a branch, so there is none to go back to."
        ));
    };
    if let Err(error) = repo.switch_to(&base) {
        bail!(refused(match repo.survey().map(|survey| survey.dirty().clone()) {
            Ok(paths) if !paths.is_empty() => {
                format!("commit, stash or delete your changes to {} first.", text::list(paths, 10))
            }
            _ => error.to_string(),
        }));
    }
    Ok((workflow, Left::OnBase(base)))
}

/// Returns the name in `folder` of each thing that was saved, with where it came from.
fn save_what_is_only_here(
    workspace: &Workspace,
    repo: &Repo,
    main: &Repo,
    folder: &Path,
) -> Result<Vec<(RepoPath, PathBuf)>> {
    let project = &workspace.project;
    let copies = Copies::of(project);
    let mut saved = Vec::new();
    for path in ignored::all(repo, project)? {
        if !copies.has_unchanged(project, &path) {
            let original = project.top().join(path.to_path());
            safe::duplicate(&original, &folder.join(path.to_path()))?;
            saved.push((path, original));
        }
    }
    for (name, git_dir) in repo.submodules_with_own_commits(main)? {
        let name = RepoPath::new(format!("{name}.git"));
        let copy = folder.join(name.to_path());
        duplicate_folder(&git_dir, &copy)?;
        repo.make_bare(&copy)?;
        saved.push((name, git_dir));
    }
    Ok(saved)
}

fn duplicate_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, copy) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            duplicate_folder(&entry.path(), &copy)?;
        } else if kind.is_file() {
            safe::duplicate(&entry.path(), &copy)?;
        }
    }
    Ok(())
}
