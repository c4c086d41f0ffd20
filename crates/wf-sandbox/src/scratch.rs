//! The temporary folder that a view lives in.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use wf_base::file::{Lock, remove_folder_by_force};

use crate::Site;

pub const IN_MEMORY: &str = "/dev/shm";
/// The file that says what is left to do if the view's process is killed.
pub const RECORD: &str = "record";
const PREFIX: &str = "wf-view-";
const IN_USE: &str = "in-use";
/// A folder that is this new may be about to be locked.
const SETTLING_TIME: Duration = Duration::from_secs(60);

/// It is removed when dropped, or by a later view if this process is killed.
pub struct Scratch {
    path: PathBuf,
    _in_use: Lock,
}

impl Scratch {
    /// The folders that could hold a view of this project. None is inside it.
    pub fn places(site: &Site<'_>) -> Vec<PathBuf> {
        let mut places = vec![site.temp_dir.to_owned(), PathBuf::from("/var/tmp")];
        places.extend(site.home.map(|home| home.join(".cache")));
        let real = places.into_iter().filter_map(|place| place.canonicalize().ok());
        real.filter(|place| !place.starts_with(site.top())).collect()
    }

    pub fn new(place: &Path) -> io::Result<Self> {
        remove_abandoned(place);
        let private = fs::Permissions::from_mode(0o700);
        let path =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(place)?;
        let in_use = Lock::acquire(&path.path().join(IN_USE)).map_err(io::Error::other)?;
        Ok(Self { path: path.keep(), _in_use: in_use })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a file here is executable only if it is made so.
    pub fn keeps_modes(&self) -> bool {
        self.path.join(IN_USE).metadata().is_ok_and(|it| it.mode() & 0o100 == 0)
    }

    /// A change time that all earlier writes here have at most, and that all later ones exceed.
    pub fn now(&self) -> io::Result<(i64, i64)> {
        let read = || {
            let marker = self.path.join("now");
            fs::write(&marker, "now")?;
            fs::metadata(marker).map(|it| (it.ctime(), it.ctime_nsec()))
        };
        let now = read()?;
        // A file system's clock moves in ticks, so this waits for the next.
        for _ in 0..400 {
            if read()? != now {
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(now)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_folder_by_force(&self.path);
    }
}

/// Cleans up after commands that were killed in a view, so that no build of theirs looks fresh.
pub fn clean_up_after_kills(site: &Site<'_>) {
    for place in Scratch::places(site).into_iter().chain([IN_MEMORY.into()]) {
        remove_abandoned(&place);
    }
}

fn remove_abandoned(place: &Path) {
    for (folder, age) in own_folders(place, PREFIX) {
        // A record is written only once the lock is taken.
        let is_settled = age > SETTLING_TIME || folder.join(RECORD).exists();
        if is_settled && !Lock::is_held(&folder.join(IN_USE)) {
            #[cfg(target_os = "linux")]
            crate::read_only::layer::finish_abandoned(&folder);
            remove_folder_by_force(&folder);
        }
    }
}

/// This user's folders in `place` whose names start with `prefix`, each with its age.
pub fn own_folders(place: &Path, prefix: &str) -> Vec<(PathBuf, Duration)> {
    let user = rustix::process::geteuid().as_raw();
    let mut folders = Vec::new();
    for entry in fs::read_dir(place).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
            && let Ok(metadata) = entry.metadata()
            && metadata.is_dir()
            && metadata.uid() == user
            && let Ok(modified) = metadata.modified()
        {
            folders.push((entry.path(), modified.elapsed().unwrap_or_default()));
        }
    }
    folders
}
