//! A layer over the project that takes a command's writes, and is then thrown away.
//!
//! Tools write caches and temporary files beside the source, under more names than any list holds.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use wf_base::Project;

use super::{Ending, Layout, finish, repository, start};
use crate::mount::Uses;
use crate::overlay;
use crate::scratch::RECORD;

/// The start of the year 2000, which is older than any checkout.
const LONG_AGO: Duration = Duration::from_secs(946_684_800);

/// What is left to do when the command ends. It is stored, in case this process is killed.
#[derive(Serialize, Deserialize)]
struct Record {
    root: PathBuf,
    top: PathBuf,
    layer: PathBuf,
    build_folders: Vec<PathBuf>,
}

/// Runs the layout's command. `None` if it was not started, because no layer can be mounted here.
pub fn run(layout: &Layout<'_>) -> io::Result<Option<Ending>> {
    let site = layout.site;
    // A writable path that holds the whole project leaves nothing for a layer to do.
    if layout.is_writable(site.top()) {
        return Ok(None);
    }
    let places = overlay::places(site, Uses::One);
    let started = overlay::first_accepted(places, &[site.top()], Uses::One, |scratch, overlays| {
        let record = Record {
            root: site.project.root.clone(),
            top: site.top().to_owned(),
            layer: overlays[0].layer.clone(),
            build_folders: layout.build_folders.clone(),
        };
        let folder = scratch.path().to_owned();
        fs::write(folder.join(RECORD), serde_json::to_vec(&record)?)?;
        let view = layout.view().under(overlays, scratch);
        Ok((start(&view, layout.command)?, view, record, folder))
    });
    let Some((running, view, record, folder)) = started else { return Ok(None) };
    let ending = finish(running, &view, layout.command)?;
    Ok(Some(Ending { discarded: record.finish(site.project, &folder), ..ending }))
}

/// Finishes the layer in `folder`, if it has one, in place of a process that was killed.
pub fn finish_abandoned(folder: &Path) {
    if let Ok(stored) = fs::read(folder.join(RECORD))
        && let Ok(record) = serde_json::from_slice::<Record>(&stored)
        && let Ok(project) = Project::locate(&record.root)
    {
        record.finish(&project, folder);
    }
}

impl Record {
    /// Returns the paths that the command wrote, apart from those that git ignores.
    fn finish(&self, project: &Project, folder: &Path) -> Vec<PathBuf> {
        let mut written = Vec::new();
        self.look_in(Path::new(""), &mut written);
        let ignored = repository::ignored_among(project, &written, &self.layer);
        written.retain(|path| !ignored.contains(path));
        written.sort();
        // A build of source that existed only in the layer would be taken for one of the real source.
        if !written.is_empty()
            && let Ok(began) = folder.join(RECORD).metadata().and_then(|it| it.modified())
        {
            for build_folder in &self.build_folders {
                make_stale(build_folder, began);
            }
        }
        written
    }

    fn look_in(&self, folder: &Path, written: &mut Vec<PathBuf>) {
        for entry in fs::read_dir(self.layer.join(folder)).into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            let original = self.top.join(&path);
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && original.is_dir() {
                self.look_in(&path, written);
            } else if !has_same_bytes(&entry.path(), &original) {
                written.push(path);
            }
        }
    }
}

/// Makes the files that were written since `began` look old, so that they are built again. They
/// are not removed, because the person may keep files of their own there.
fn make_stale(folder: &Path, began: SystemTime) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        if metadata.is_dir() {
            make_stale(&entry.path(), began);
        } else if metadata.is_file() && metadata.modified().is_ok_and(|time| time >= began) {
            let file = fs::File::open(entry.path());
            let _ = file.and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH + LONG_AGO));
        }
    }
}

/// False for a removal too, which the kernel marks with a device.
fn has_same_bytes(one: &Path, other: &Path) -> bool {
    let size =
        |path: &Path| path.symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    size(one).is_some() && size(one) == size(other) && fs::read(one).ok() == fs::read(other).ok()
}
