//! A view that is mounted over the project's own path, so that every absolute path still holds.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wf_base::RepoPath;

use crate::mount::{Overlay, Uses, mount_points};
use crate::own_code::OwnCode;
use crate::scratch::{IN_MEMORY, Scratch};
use crate::view::make_newer;
use crate::{Cap, Differences, Site, Tree, View, linux, tools};

/// With less free memory than this, a build's output might not fit there.
const ENOUGH_MEMORY_BYTES: u64 = 1 << 30;
const TMPFS: u64 = 0x0102_1994;

/// Makes empty layers over `folders`, and offers them to `accept` in one place after another. Not
/// every file system can hold a layer, and only mounting it tells.
pub fn first_accepted<T>(
    places: Vec<PathBuf>,
    folders: &[&Path],
    uses: Uses,
    mut accept: impl FnMut(Scratch, Vec<Overlay>) -> io::Result<T>,
) -> Option<T> {
    let mut try_in = |place: &Path| {
        let scratch = Scratch::new(place)?;
        let mut overlays = Vec::new();
        for (number, folder) in folders.iter().enumerate() {
            overlays.push(Overlay::new(folder, &scratch.path().join(number.to_string()), uses)?);
        }
        accept(scratch, overlays)
    };
    for place in places {
        match try_in(&place) {
            Ok(accepted) => return Some(accepted),
            Err(error) => log::debug!("no overlay with its layer in {}: {error}", place.display()),
        }
    }
    None
}

/// The folders that could hold a layer, best first.
pub fn places(site: &Site<'_>, uses: Uses) -> Vec<PathBuf> {
    let forbids_mounts = matches!(site.cap, Cap::Only(level) if !level.mounts());
    // An overlay would hide what is mounted inside the project, such as a volume for node_modules.
    let is_inside = |point: &PathBuf| point.starts_with(site.top()) && point != site.top();
    if forbids_mounts || mount_points().map_or(true, |points| points.iter().any(is_inside)) {
        return Vec::new();
    }
    let mut places = Scratch::places(site);
    let free_memory = || rustix::fs::statvfs(IN_MEMORY).map_or(0, |it| it.f_bavail * it.f_frsize);
    if uses == Uses::One && free_memory() >= ENOUGH_MEMORY_BYTES {
        places.insert(0, IN_MEMORY.into());
    } else {
        places.push(IN_MEMORY.into());
    }
    if uses == Uses::Many {
        // The whole build of a tree may not fit in memory, so a disk comes first.
        places.sort_by_key(|it| rustix::fs::statfs(it).is_ok_and(|it| it.f_type as u64 == TMPFS));
    }
    places.retain(|place| !place.starts_with(site.top()));
    places
}

impl View {
    /// This view under `overlays`, the first of which lies over the project.
    pub(crate) fn under(self, overlays: Vec<Overlay>, scratch: Scratch) -> Self {
        let writes = overlays[0].layer.clone();
        Self { overlays, writes, scratch: Some(scratch), ..self }
    }
}

/// `None` if this machine cannot mount one here.
pub fn of_tree(site: &Site<'_>, tree: &dyn Tree, own_code: &OwnCode) -> Result<Option<View>> {
    let places = places(site, Uses::Many);
    if places.is_empty() {
        return Ok(None);
    }
    let top = site.top();
    let outside_target = tools::cargo_target(site).filter(|target| !target.starts_with(top));
    let mut folders = vec![top];
    folders.extend(outside_target.as_deref().filter(|target| target.exists()));
    let mounted = first_accepted(places, &folders, Uses::Many, |scratch, overlays| {
        linux::try_overlays(overlays.clone()).map(|()| (scratch, overlays))
    });
    let Some((scratch, overlays)) = mounted else { return Ok(None) };

    let mut variables = tools::for_a_tree(site);
    if outside_target.is_some_and(|target| !target.exists()) {
        variables.extend(tools::building_in(&scratch.path().join("target")));
    }
    let differences = tree.export_differences(&overlays[0].layer)?;
    complete_layer(&overlays[0], &differences).context("cannot prepare an overlay")?;
    own_code.write_links(&overlays[0].layer).context("cannot prepare an overlay")?;
    let view = View { variables, ready_at: scratch.now()?, ..View::in_place(site) };
    Ok(Some(own_code.lead_python(site, view.under(overlays, scratch))))
}

fn complete_layer(overlay: &Overlay, differences: &Differences) -> io::Result<()> {
    for path in differences.hidden_paths(&overlay.folder) {
        // A file or folder of the tree's may already cover it.
        let in_layer = overlay.layer.join(&path);
        if in_layer.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            overlay.hide(&path)?;
        }
    }
    for path in differences.written.iter().map(RepoPath::to_path) {
        make_newer(&overlay.layer.join(&path), &overlay.folder.join(&path))?;
    }
    Ok(())
}
