//! Which host's process is driving the workflow, so that any other only looks on.

use std::fs;

use wf_base::file::{self, FileError};
use wf_base::process::identity;

use super::Store;

impl Store {
    /// Records the process `pid` as the driver.
    pub fn become_driver(&self, pid: u32) -> Result<(), FileError> {
        let Some(identity) = identity(pid) else { return Ok(()) };
        let path = self.project.make_state_dir()?.join("driver");
        let record = format!("{pid} {identity}");
        if fs::read_to_string(&path).is_ok_and(|stored| stored == record) {
            return Ok(());
        }
        file::write_atomic(&path, record.as_bytes())
    }

    /// Leaves the workflow to whichever host comes next.
    pub fn drop_driver(&self) {
        let _ = fs::remove_file(self.path("driver"));
    }

    /// The driver's pid, if it is alive and is not `pid`.
    pub fn other_driver(&self, pid: u32) -> Option<u32> {
        let record = fs::read_to_string(self.path("driver")).ok()?;
        let (driver, recorded_identity) = record.split_once(' ')?;
        let driver = driver.parse().ok()?;
        let is_alive = identity(driver).as_deref() == Some(recorded_identity);
        if is_alive && driver != pid { Some(driver) } else { None }
    }
}
