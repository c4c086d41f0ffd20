//! A view that is mounted over the project's own path, so that every absolute path still holds.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use anyhow::{Context, Result};
use wf_base::mount::{Overlay, mount_points};
use wf_base::{RepoPath, TreeId};
use wf_git::Export;
use wf_guard::confine::{Cap, Level};

use super::{Scratch, View, Way, hidden_paths, tools};
use crate::Workspace;
use crate::checkout::Checkout;

/// `None` if this machine cannot mount one here.
pub fn view(checkout: &Checkout<'_>, tree: &TreeId) -> Result<Option<View>> {
    let workspace = checkout.workspace;
    let top = workspace.project.top();
    let allows_mounts = matches!(workspace.host.sandbox_cap(), Cap::Best | Cap::Only(Level::Bind));
    // An overlay would hide what is mounted inside the project, such as a volume for node_modules.
    let points = mount_points().unwrap_or_default();
    let has_inner_mount = points.iter().any(|point| point.starts_with(top) && point != top);
    if !allows_mounts || has_inner_mount {
        return Ok(None);
    }
    let mut folders = vec![top.to_owned()];
    let mut variables = tools::without_daemons(&workspace.host);
    let outside_target = tools::cargo_target(workspace).filter(|target| !target.starts_with(top));
    folders.extend(outside_target.clone().filter(|target| target.exists()));
    let Some((scratch, overlays)) = first_that_mounts(workspace, &folders) else { return Ok(None) };
    if outside_target.is_some_and(|target| !target.exists()) {
        variables.extend(tools::building_in(&scratch.path().join("target")));
    }

    let export = checkout.repo.export_differences(tree, overlays[0].layer())?;
    complete_layer(top, &overlays[0], &export)
        .context("cannot prepare an overlay for the checks")?;
    Ok(Some(View {
        top: top.to_owned(),
        root: workspace.project.root.clone(),
        writes: overlays[0].layer().to_owned(),
        way: Way::Overlay(overlays),
        ready_at: scratch.now()?,
        variables,
        _scratch: scratch,
    }))
}

/// Not every file system can hold a layer, and only a trial tells.
fn first_that_mounts(
    workspace: &Workspace,
    folders: &[PathBuf],
) -> Option<(Scratch, Vec<Overlay>)> {
    const TMPFS: u64 = 0x0102_1994;
    let mut places = Scratch::places(workspace);
    places.push("/dev/shm".into());
    // A large build does not fit in memory, so a disk comes first.
    places.sort_by_key(|place| rustix::fs::statfs(place).is_ok_and(|it| it.f_type as u64 == TMPFS));
    for place in places {
        match try_in(&place, folders) {
            Ok(found) => return Some(found),
            Err(error) => log::debug!("no overlay with its layer in {}: {error}", place.display()),
        }
    }
    None
}

fn try_in(place: &Path, folders: &[PathBuf]) -> io::Result<(Scratch, Vec<Overlay>)> {
    let scratch = Scratch::new(place)?;
    let mut overlays = Vec::new();
    for (number, folder) in folders.iter().enumerate() {
        overlays.push(Overlay::new(folder, &scratch.path().join(number.to_string()))?);
    }
    // If the layer cannot be used, the kernel may fall back to mounting it read-only.
    let mut trial = Command::new("sh");
    trial.args(["-c", "test -w ."]).stdin(Stdio::null());
    Overlay::mount_for(&mut trial, &overlays, &folders[0]);
    if !trial.status()?.success() {
        return Err(io::Error::other("it is read-only"));
    }
    Ok((scratch, overlays))
}

fn complete_layer(top: &Path, overlay: &Overlay, export: &Export) -> io::Result<()> {
    for path in hidden_paths(top, export) {
        // A file or folder of the tree's may already cover it.
        let in_layer = overlay.layer().join(&path);
        if in_layer.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            overlay.hide(&path)?;
        }
    }
    for path in export.written.iter().map(RepoPath::to_path) {
        make_newer(&overlay.layer().join(&path), &top.join(&path))?;
    }
    Ok(())
}

/// Python and Make go by whole seconds, and would take what was built from `original` for fresh.
fn make_newer(file: &Path, original: &Path) -> io::Result<()> {
    let Ok(original_time) = original.metadata().and_then(|it| it.modified()) else { return Ok(()) };
    let later = original_time + Duration::from_secs(1);
    if !file.is_symlink() && later > SystemTime::now() {
        fs::File::open(file)?.set_modified(later)?;
    }
    Ok(())
}
