//! A layer over the project that takes a command's writes, and is then thrown away.
//!
//! Tools write caches and temporary files beside the source, under more names than any list holds.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use wf_base::Project;
use wf_base::file::{Lock, remove_folder_by_force};
use wf_base::mount::{Overlay, mount_points};

use super::repository;

pub const IN_MEMORY: &str = "/dev/shm";
/// With less free memory than this, a build's output might not fit there.
const ENOUGH_MEMORY_BYTES: u64 = 1 << 30;

const PREFIX: &str = "wf-layer-";
const RECORD: &str = "record";
const IN_USE: &str = "in-use";
/// The start of the year 2000, which is older than any checkout.
const LONG_AGO: Duration = Duration::from_secs(946_684_800);

pub struct Layer {
    pub overlay: Overlay,
    folder: PathBuf,
    record: Record,
    _in_use: Lock,
}

/// What another process needs to clean up, if this one is killed.
#[derive(Serialize, Deserialize)]
struct Record {
    root: PathBuf,
    top: PathBuf,
    layer: PathBuf,
    build_folders: Vec<PathBuf>,
}

impl Layer {
    /// The folders that could hold a layer, quickest first. Only mounting tells whether one can.
    pub fn places(project: &Path, temp_dir: &Path) -> Vec<PathBuf> {
        // An overlay would hide what is mounted inside the project.
        let is_inside = |point: &PathBuf| point.starts_with(project) && point != project;
        if mount_points().map_or(true, |points| points.iter().any(is_inside)) {
            return Vec::new();
        }
        let memory = PathBuf::from(IN_MEMORY);
        let free = rustix::fs::statvfs(&memory).map_or(0, |it| it.f_bavail * it.f_frsize);
        let mut places = vec![temp_dir.to_owned(), memory];
        if free >= ENOUGH_MEMORY_BYTES {
            places.reverse();
        }
        places.retain(|place| !place.starts_with(project));
        places
    }

    pub fn new(
        project: &Project,
        top: &Path,
        build_folders: &[PathBuf],
        place: &Path,
    ) -> Option<Self> {
        clean_up_abandoned(place);
        let folder = TempDir::with_prefix_in(PREFIX, place).ok()?;
        let in_use = Lock::acquire(&folder.path().join(IN_USE)).ok()?;
        let overlay = Overlay::new(top, folder.path()).ok()?.for_one_use();
        let record = Record {
            root: project.root.clone(),
            top: top.to_owned(),
            layer: overlay.layer().to_owned(),
            build_folders: build_folders.to_vec(),
        };
        fs::write(folder.path().join(RECORD), serde_json::to_vec(&record).ok()?).ok()?;
        Some(Self { overlay, folder: folder.keep(), record, _in_use: in_use })
    }

    /// The paths that the command wrote, apart from those that git ignores.
    pub fn finish(&self, project: &Project) -> Vec<PathBuf> {
        self.record.finish(project, &self.folder)
    }
}

impl Drop for Layer {
    fn drop(&mut self) {
        remove_folder_by_force(&self.folder);
    }
}

/// Finishes and removes the layers in `place` whose process was killed.
pub fn clean_up_abandoned(place: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(place).into_iter().flatten().flatten() {
        let folder = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(|metadata| metadata.uid() == user)
            && let Ok(stored) = fs::read(folder.join(RECORD))
            && !Lock::is_held(&folder.join(IN_USE))
        {
            if let Ok(record) = serde_json::from_slice::<Record>(&stored)
                && let Ok(project) = Project::locate(&record.root)
            {
                record.finish(&project, &folder);
            }
            remove_folder_by_force(&folder);
        }
    }
}

impl Record {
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
