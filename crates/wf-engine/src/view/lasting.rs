//! A copy of the project that outlasts the command that makes it, for an agent's experiments.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use wf_base::process::Cancel;
use wf_state::Mode;

use super::{copy, tools};
use crate::Workspace;

const PREFIX: &str = "wf-scratch-";
const KEPT_FOR: Duration = Duration::from_secs(6 * 60 * 60);

/// A copy of the project as it is on disk, with its own git history.
#[derive(Debug)]
#[non_exhaustive]
pub struct ScratchCopy {
    /// The copy's counterpart of the project's root.
    pub root: PathBuf,
    /// Shell text that moves there, and points build tools at the copy.
    pub enter: String,
}

/// Makes a copy in the temp folder. It writes nothing in the project, so any stage permits it.
pub fn scratch_copy(workspace: &Workspace) -> Result<ScratchCopy> {
    let temp_dir = workspace.host.temp_dir();
    remove_old_copies(temp_dir);
    let holder = tempfile::TempDir::with_prefix_in(PREFIX, temp_dir)
        .context("cannot make a folder in the temp folder; set TMPDIR")?;
    let top = workspace.project.top();
    let place = holder.path().canonicalize()?.join(top.file_name().unwrap_or("project".as_ref()));
    fs::create_dir(&place)?;

    let mut repo = None;
    let mut sources = Vec::new();
    if workspace.project.repository.is_some() {
        let opened = workspace.repo(Mode::Observes, &Cancel::default())?;
        sources = opened.files_in(&opened.head_tree()?)?;
        repo = Some(opened);
    }
    copy::fill_unshared(workspace, &place, &sources).context("cannot copy the project")?;
    if let Some(repo) = repo {
        repo.lend_history(&place, &repo.head_tree()?)?;
    }

    let root = place.join(workspace.root_from_top()).components().collect::<PathBuf>();
    let mut enter = format!("cd {}", quote(&root.to_string_lossy())?);
    let mut variables = tools::pointing_at_copy(workspace, &[], &place);
    variables.retain(|(name, _)| !matches!(name.to_str(), Some("PWD" | "OLDPWD" | "_")));
    if tools::cargo_target(workspace).is_some_and(|target| !target.starts_with(top)) {
        variables.extend(tools::building_in(&holder.path().join("target")));
    }
    if !variables.is_empty() {
        let mut lines = String::new();
        for (name, value) in variables {
            lines += &format!("export {}={}\n", name.display(), quote(&value.to_string_lossy())?);
        }
        let file = holder.path().join("variables");
        fs::write(&file, lines)?;
        enter += &format!(" && . {}", quote(&file.to_string_lossy())?);
    }
    let _ = holder.keep();
    Ok(ScratchCopy { root, enter })
}

fn quote(text: &str) -> Result<String> {
    Ok(shlex::try_quote(text)?.into_owned())
}

fn remove_old_copies(temp_dir: &Path) {
    for entry in fs::read_dir(temp_dir).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|it| it.modified()).map(|time| time.elapsed());
        let is_old = matches!(age, Ok(Ok(age)) if age > KEPT_FOR);
        if is_old && entry.file_name().to_string_lossy().starts_with(PREFIX) {
            wf_base::file::remove_folder_by_force(&entry.path());
        }
    }
}
