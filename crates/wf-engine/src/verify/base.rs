//! The settings, checks and rules of an earlier tree, which the work under review cannot change.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use wf_base::{Project, RepoPath};
use wf_base::{file, text};
use wf_state::Pinned;

use crate::checkout::Checkout;
use crate::{Workspace, settings};

/// What a workflow would have pinned at the base of `checkout`, with warnings.
pub(super) fn read_pinned(checkout: &Checkout<'_>) -> Result<(Pinned, Vec<String>)> {
    let workspace = checkout.workspace;
    let folder =
        tempfile::Builder::new().prefix("wf-base-").tempdir_in(workspace.host.temp_dir())?;
    let top = folder.path().canonicalize()?;
    let changed = lay_out_base(checkout, &top)?;
    let root = top.join(workspace.root_from_top());
    std::fs::create_dir_all(&root)?;
    // What is set for this clone is the caller's own, and still applies.
    let mut project = Project { root, ..workspace.project.clone() };
    if let Some(repository) = &mut project.repository {
        repository.work_tree = top;
    }
    let (pinned, mut warnings) = settings::read_pinned(&Workspace { project, ..workspace.clone() })
        .context("the base's files cannot be used")?;

    let places = [
        Project::SETTINGS,
        Project::MEMORY,
        Project::MEMORY_ADDITIONS,
        Project::CONVENTIONS,
        Project::CHECKS,
    ];
    let places = BTreeSet::from(places.map(|place| workspace.path_from_top(place)));
    let is_setting = |path: &&RepoPath| path.is_within(&places);
    let ignored = text::list(changed.iter().filter(is_setting), 5);
    if !ignored.is_empty() {
        warnings.push(format!(
            "The base's settings, checks and rules apply, and not the changes to {ignored}. Your \
             own do: see `wf settings set --local`."
        ));
    }
    Ok((pinned, warnings))
}

/// Makes `top` look like the base, with links to the files that are the same on disk. Returns the
/// paths that differ.
fn lay_out_base(checkout: &Checkout<'_>, top: &Path) -> Result<BTreeSet<RepoPath>> {
    let repo = &checkout.repo;
    let export = repo.export_differences(&checkout.untouched, top)?;
    let written: BTreeSet<_> = export.written.into_iter().collect();
    for path in repo.files_in(&checkout.untouched)?.iter().filter(|it| !written.contains(*it)) {
        let path = path.to_path();
        let link = top.join(&path);
        let original = checkout.workspace.project.top().join(&path);
        std::fs::create_dir_all(link.parent().unwrap_or(top))?;
        // One of the project's own links has to lead to the base's file, not to the disk's.
        let target = std::fs::read_link(&original).unwrap_or(original);
        std::os::unix::fs::symlink(target, &link).map_err(file::FileError::io("link", &link))?;
    }
    Ok(written.into_iter().chain(export.absent).collect())
}
