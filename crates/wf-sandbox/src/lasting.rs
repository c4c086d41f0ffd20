//! A copy of the project that outlasts the command that makes it, for experiments.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use wf_base::process::Cancel;

use crate::copy::{self, Copier};
use crate::{Site, Tree, scratch, tools};

const PREFIX: &str = "wf-scratch-";
const KEPT_FOR: Duration = Duration::from_secs(6 * 60 * 60);

/// A copy of the project as it is on disk, with its own git history.
#[derive(Debug)]
pub struct LastingCopy {
    /// The copy's counterpart of the project's root.
    pub root: PathBuf,
    /// Shell text that moves there, and points build tools at the copy.
    pub enter: String,
}

/// Makes a copy in the temp folder, and removes old ones. `head` is the repository's last commit.
pub fn lasting_copy(site: &Site<'_>, head: Option<&dyn Tree>) -> Result<LastingCopy> {
    for (folder, age) in scratch::own_folders(site.temp_dir, PREFIX) {
        if age > KEPT_FOR {
            wf_base::file::remove_folder_by_force(&folder);
        }
    }
    let holder = tempfile::TempDir::with_prefix_in(PREFIX, site.temp_dir)
        .context("cannot make a folder in the temp folder; set TMPDIR")?;
    let place = copy::make_top_in(site, &holder.path().canonicalize()?)?;
    let sources = head.map(Tree::files).transpose()?.unwrap_or_default();
    Copier::new(site, &place, &sources, &Cancel::default())
        .fill()
        .context("cannot copy the project")?;
    if let Some(head) = head {
        head.lend_history(&place)?;
    }

    let root = copy::root_in(site, &place);
    let mut enter = format!("cd {}", quote(&root.to_string_lossy())?);
    let mut variables = tools::pointing_at_copy(site, &[], &place);
    variables.retain(|(name, _)| !matches!(name.to_str(), Some("PWD" | "OLDPWD" | "_")));
    if tools::cargo_target(site).is_some_and(|target| !target.starts_with(site.top())) {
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
    Ok(LastingCopy { root, enter })
}

fn quote(text: &str) -> Result<String> {
    Ok(shlex::try_quote(text)?.into_owned())
}
