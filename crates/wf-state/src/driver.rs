//! Which Pi process is driving the workflow, so that any other only looks on.

use std::fs;

use wf_base::Project;
use wf_base::file::{self, FileError};
use wf_base::process::identity;

/// Records the process `pid` as the driver.
pub fn become_driver(project: &Project, pid: u32) -> Result<(), FileError> {
    let Some(identity) = identity(pid) else { return Ok(()) };
    let path = project.make_state_dir()?.join("driver");
    let record = format!("{pid} {identity}");
    if fs::read_to_string(&path).is_ok_and(|stored| stored == record) {
        return Ok(());
    }
    file::write_atomic(&path, record.as_bytes())
}

/// The driver's pid, if it is alive and is not `pid`.
pub fn other_driver(project: &Project, pid: u32) -> Option<u32> {
    let record = fs::read_to_string(project.state_dir.join("driver")).ok()?;
    let (driver, recorded_identity) = record.split_once(' ')?;
    let driver = driver.parse().ok()?;
    let is_alive = identity(driver).as_deref() == Some(recorded_identity);
    if is_alive && driver != pid { Some(driver) } else { None }
}
