//! The temporary folder that a view lives in.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use wf_base::file::{Lock, remove_folder_by_force};

use crate::Workspace;

const PREFIX: &str = "wf-view-";
/// A folder that is this new may be about to be locked.
const SETTLING_TIME: Duration = Duration::from_secs(60);

/// It is removed when dropped, or by a later view if this process is killed.
pub struct Scratch {
    path: PathBuf,
    _in_use: Lock,
}

impl Scratch {
    /// The folders that could hold a view of this project. None is inside it.
    pub fn places(workspace: &Workspace) -> Vec<PathBuf> {
        let host = &workspace.host;
        let mut places = vec![host.temp_dir().to_owned(), PathBuf::from("/var/tmp")];
        places.extend(host.home().map(|home| home.join(".cache")));
        let real = places.into_iter().filter_map(|place| place.canonicalize().ok());
        real.filter(|place| !place.starts_with(workspace.project.top())).collect()
    }

    pub fn new(place: &Path) -> io::Result<Self> {
        remove_abandoned(place);
        let private = fs::Permissions::from_mode(0o700);
        let path =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(place)?;
        let in_use = Lock::acquire(&path.path().join("in-use")).map_err(io::Error::other)?;
        Ok(Self { path: path.keep(), _in_use: in_use })
    }

    pub fn path(&self) -> &Path {
        &self.path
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

fn remove_abandoned(place: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(place).into_iter().flatten().flatten() {
        if !entry.file_name().to_string_lossy().starts_with(PREFIX) {
            continue;
        }
        let Ok(metadata) = entry.metadata() else { continue };
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
        if metadata.is_dir()
            && metadata.uid() == user
            && age.is_some_and(|age| age > SETTLING_TIME)
            && !Lock::is_held(&entry.path().join("in-use"))
        {
            remove_folder_by_force(&entry.path());
        }
    }
}
