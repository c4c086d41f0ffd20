//! The processes that are running. Zombies are left out: in a container nothing may ever reap them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Pid, getpgid, test_kill_process, test_kill_process_group};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// What `pick` makes of each process, given the `details` that it needs.
fn each<T>(details: ProcessRefreshKind, pick: impl Fn(Pid, &Process) -> Option<T>) -> Vec<T> {
    let Ok(mut system) = System::new().inspect_err(|it| log::warn!("cannot list processes: {it}"))
    else {
        return Vec::new();
    };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details.without_tasks());
    let live = system.processes().values().filter(|it| it.status() != ProcessStatus::Zombie);
    live.filter_map(|process| pick(to_pid(process.pid().as_u32())?, process)).collect()
}

/// The children of `root`, their children, and so on.
pub fn descendants(root: Pid) -> Vec<Pid> {
    let with_parents = each(ProcessRefreshKind::nothing(), |pid, process| {
        Some((pid, to_pid(process.parent()?.as_u32())?))
    });
    let mut found = Vec::new();
    let mut parents = vec![root];
    while let Some(parent) = parents.pop() {
        for (child, _) in with_parents.iter().filter(|(_, its_parent)| *its_parent == parent) {
            found.push(*child);
            parents.push(*child);
        }
    }
    found
}

/// The group's leader has to have made a session, as every supervised child does.
pub fn group_is_alive(group: Pid) -> bool {
    // Only that session is asked, since `getpgid` cannot answer for the kernel's own threads.
    let group_of = |pid, process: &Process| {
        let session = to_pid(process.session_id()?.as_u32())?;
        if session == group { getpgid(Some(pid)).ok() } else { None }
    };
    test_kill_process_group(group).is_ok()
        && each(ProcessRefreshKind::nothing(), group_of).contains(&group)
}

/// The processes that have `variable`, given as `NAME=value`, or that `is_marked` otherwise.
pub fn marked(variable: &str, is_marked: impl Fn(Pid) -> bool) -> Vec<Pid> {
    each(ProcessRefreshKind::nothing().with_environ(UpdateKind::Always), |pid, process| {
        (process.environ().iter().any(|entry| entry == variable) || is_marked(pid)).then_some(pid)
    })
}

/// A process, and what Linux tells of its writing.
pub struct Marked {
    /// Its id.
    pub pid: u32,
    /// How many bytes it has written so far, to anything.
    pub written: Option<u64>,
    /// The files that it has open.
    pub open_files: Vec<PathBuf>,
}

/// The other processes that have `variable` and work in `folder`.
pub fn marked_in(variable: &str, folder: &Path) -> Vec<Marked> {
    let describe = |pid: u32| {
        let counts = fs::read_to_string(format!("/proc/{pid}/io")).unwrap_or_default();
        let written = counts.lines().find_map(|line| line.strip_prefix("wchar: ")?.parse().ok());
        let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        let open_files = descriptors.filter_map(|it| it.path().read_link().ok()).collect();
        Marked { pid, written, open_files }
    };
    let details = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    each(details.with_cwd(UpdateKind::Always), |_, process| {
        let pid = process.pid().as_u32();
        let is_marked = process.environ().iter().any(|entry| entry == variable);
        let is_there = process.cwd().is_some_and(|cwd| cwd.starts_with(folder));
        (is_marked && is_there && pid != std::process::id()).then(|| describe(pid))
    })
}

/// What tells a live process from a later one with the same pid; `None` if it has ended.
///
/// This is its start time, but not the one from `sysinfo`. On Linux that is counted from the date
/// of the boot, which moves when the clock is set, so a live process would seem to be another.
pub fn identity(pid: u32) -> Option<String> {
    let pid = to_pid(pid)?;
    if cfg!(target_os = "linux") { start_time_from_proc(pid) } else { start_time_from_ps(pid) }
}

fn start_time_from_proc(pid: Pid) -> Option<String> {
    /// Its place among the fields that follow the program's name.
    const START_TIME: usize = 19;
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (_, fields) = stat.rsplit_once(") ")?;
    if fields.starts_with('Z') { None } else { fields.split(' ').nth(START_TIME).map(String::from) }
}

pub fn start_time_from_ps(pid: Pid) -> Option<String> {
    test_kill_process(pid).ok()?;
    let mut ps = Command::new("ps");
    ps.args(["-p", &pid.as_raw_pid().to_string(), "-o", "state=", "-o", "lstart="]);
    // Start times are compared as text, between processes whose language or zone may differ.
    ps.env("LC_ALL", "C").env("TZ", "UTC0").stdin(Stdio::null());
    // Another program's sandbox may refuse `ps`, and the process is alive all the same.
    let listed = ps.output().map(|output| output.stdout).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    let (state, start_time) = listed.trim().split_once(' ').unwrap_or_default();
    if state.starts_with('Z') { None } else { Some(start_time.trim().to_owned()) }
}

fn to_pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}
