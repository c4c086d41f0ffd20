//! Finding everything that a command started, however it detached itself.
//!
//! A daemon leaves its parent, its group and its session, so the command is given a mark that all
//! its descendants inherit. The mark is a number in an environment variable. Servers such as Redis
//! and PostgreSQL overwrite their environment to show a title, so on Linux the number is also the
//! limit on file locks, which the kernel passes on and has long stopped enforcing.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process};

use super::{GRACE, TICK, table};
use crate::clock::Stopwatch;
use crate::file::Lock;

const VARIABLE: &str = "WF_RUN";

/// A mark that is in use. Dropping it ends the processes that carry it.
pub struct Mark {
    number: u64,
    record: PathBuf,
    _in_use: Lock,
}

impl Mark {
    /// Also ends what is left of earlier runs in `folder` whose supervisor was killed.
    pub fn new(folder: &Path) -> io::Result<Self> {
        // Without this lock, a record that is made but not yet locked would look abandoned.
        let _alone = Lock::acquire(&folder.join("lock")).map_err(io::Error::other)?;
        end_abandoned(folder)?;
        let number = RandomState::new().hash_one(folder) >> 2;
        let record = folder.join(number.to_string());
        let in_use = Lock::acquire(&record).map_err(io::Error::other)?;
        Ok(Self { number, record, _in_use: in_use })
    }

    pub fn put_on(&self, command: &mut Command) {
        command.env(VARIABLE, self.number.to_string());
        #[cfg(target_os = "linux")]
        limit_locks(command, self.number);
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        end_carriers(self.number);
        let _ = fs::remove_file(&self.record);
    }
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn limit_locks(command: &mut Command, number: u64) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Resource, Rlimit, setrlimit};

    let limit = move || {
        // Under a hard limit this fails, and the variable is the only mark.
        let _ = setrlimit(Resource::Locks, Rlimit { current: Some(number), maximum: None });
        Ok(())
    };
    // SAFETY: between fork and exec the closure only makes a system call.
    unsafe { command.pre_exec(limit) };
}

/// Ends what is left of the runs noted in `folder` whose supervisor was killed.
pub fn end_abandoned(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        let Ok(number) = entry.file_name().to_string_lossy().parse() else { continue };
        if !Lock::is_held(&entry.path()) {
            end_carriers(number);
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

/// Returns once they are gone, so that the next command finds their ports free.
fn end_carriers(number: u64) {
    let mut stopwatch = Stopwatch::start();
    let mut asked = Vec::new();
    // One that is stuck in the kernel cannot be ended, so the wait is bounded.
    while stopwatch.elapsed() < GRACE + Duration::from_secs(2) {
        let carriers = carriers(number);
        if carriers.is_empty() {
            return;
        }
        for pid in carriers {
            if stopwatch.elapsed() >= GRACE {
                let _ = kill_process(pid, Signal::KILL);
            } else if !asked.contains(&pid) {
                log::debug!("ending process {}, which a command left running", pid.as_raw_pid());
                let _ = kill_process(pid, Signal::TERM);
                asked.push(pid);
            }
        }
        sleep(TICK);
    }
}

fn carriers(number: u64) -> Vec<Pid> {
    let number = number.to_string();
    table::marked(&format!("{VARIABLE}={number}"), |pid| {
        // `sysinfo` does not report this limit.
        let limits = fs::read_to_string(format!("/proc/{}/limits", pid.as_raw_pid()));
        limits.is_ok_and(|limits| limits.split_whitespace().any(|word| word == number))
    })
}
