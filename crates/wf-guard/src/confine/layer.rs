//! A layer over the project that takes a command's writes, and is then thrown away.
//!
//! Tools write caches and temporary files beside the source, under more names than any list holds.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;
use wf_base::mount::{Overlay, mount_points};

/// With less free memory than this, a build's output might not fit there.
const ENOUGH_MEMORY_BYTES: u64 = 1 << 30;

pub struct Layer {
    pub overlay: Overlay,
    project: PathBuf,
    made_at: SystemTime,
    scratch: TempDir,
}

/// What a command did to the project, as paths from its top.
#[derive(Default)]
pub struct Writes {
    /// Files and folders that the project does not have.
    pub created: Vec<PathBuf>,
    /// Files that it has, and that were changed or removed.
    pub altered: Vec<PathBuf>,
}

impl Layer {
    /// The folders that could hold a layer, quickest first. Only mounting tells whether one can.
    pub fn places(project: &Path, temp_dir: &Path) -> Vec<PathBuf> {
        // An overlay would hide what is mounted inside the project.
        let is_inside = |point: &PathBuf| point.starts_with(project) && point != project;
        if mount_points().map_or(true, |points| points.iter().any(is_inside)) {
            return Vec::new();
        }
        let memory = PathBuf::from("/dev/shm");
        let free = rustix::fs::statvfs(&memory).map_or(0, |it| it.f_bavail * it.f_frsize);
        let mut places = vec![temp_dir.to_owned(), memory];
        if free >= ENOUGH_MEMORY_BYTES {
            places.reverse();
        }
        places.retain(|place| !place.starts_with(project));
        places
    }

    pub fn new(project: &Path, place: &Path) -> Option<Self> {
        let scratch = TempDir::with_prefix_in("wf-layer-", place).ok()?;
        let overlay = Overlay::new(project, scratch.path()).ok()?.for_one_use();
        let made_at = scratch.path().metadata().and_then(|it| it.modified()).ok()?;
        Some(Self { overlay, project: project.to_owned(), made_at, scratch })
    }

    pub fn writes(&self) -> Writes {
        let mut writes = Writes::default();
        self.look_in(Path::new(""), &mut writes);
        writes.created.sort();
        writes.altered.sort();
        writes
    }

    fn look_in(&self, folder: &Path, writes: &mut Writes) {
        let entries = fs::read_dir(self.overlay.layer().join(folder));
        for entry in entries.into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            let original = self.project.join(&path);
            let Ok(kind) = entry.file_type() else { continue };
            if original.symlink_metadata().is_err() {
                writes.created.push(path);
            } else if kind.is_dir() && original.is_dir() {
                self.look_in(&path, writes);
            } else if kind.is_char_device() || !has_same_bytes(&entry.path(), &original) {
                // The kernel marks a removal with a device.
                writes.altered.push(path);
            }
        }
    }

    /// Removes the files in `folder` that were written since the layer was made. A build of source
    /// that existed only in the layer would be taken for a fresh build of the real source.
    pub fn discard_output_in(&self, folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.is_dir() {
                self.discard_output_in(&entry.path());
            } else if metadata.modified().is_ok_and(|time| time >= self.made_at) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

impl Drop for Layer {
    fn drop(&mut self) {
        wf_base::file::remove_folder_by_force(self.scratch.path());
    }
}

fn has_same_bytes(one: &Path, other: &Path) -> bool {
    let size =
        |path: &Path| path.symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    size(one).is_some() && size(one) == size(other) && fs::read(one).ok() == fs::read(other).ok()
}
