//! The processes that are running, from `/proc` on Linux and from `ps` elsewhere.

use std::fs;
use std::process::{Command, Stdio};

use rustix::process::Pid;

/// A process that has not ended. Zombies are left out: in a container nothing may ever reap them.
#[derive(Debug, PartialEq, Eq)]
pub struct Process {
    pub pid: Pid,
    parent: i32,
    group: i32,
}

pub fn all() -> Vec<Process> {
    if cfg!(target_os = "linux") { from_proc() } else { from_ps() }
}

/// The children of `root`, their children, and so on.
pub fn descendants(root: Pid) -> Vec<Pid> {
    let processes = all();
    let mut found = Vec::new();
    let mut parents = vec![root];
    while let Some(parent) = parents.pop() {
        for child in processes.iter().filter(|process| process.parent == parent.as_raw_pid()) {
            found.push(child.pid);
            parents.push(child.pid);
        }
    }
    found
}

pub fn group_is_alive(group: Pid) -> bool {
    rustix::process::test_kill_process_group(group).is_ok()
        && all().iter().any(|process| process.group == group.as_raw_pid())
}

/// What tells a live process from a later one with the same pid; `None` if it has ended.
pub fn identity(pid: u32) -> Option<String> {
    let pid = Pid::from_raw(pid.try_into().ok()?)?;
    if !cfg!(target_os = "linux") {
        rustix::process::test_kill_process(pid).ok()?;
        return Some(String::new());
    }
    const START_TIME: usize = 19;
    stat_of_live(pid)?.into_iter().nth(START_TIME)
}

/// The fields of `/proc/PID/stat` that follow the program's name.
fn stat_of_live(pid: Pid) -> Option<Vec<String>> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (_, fields) = stat.rsplit_once(") ")?;
    if fields.starts_with('Z') {
        return None;
    }
    Some(fields.split(' ').map(str::to_owned).collect())
}

fn from_proc() -> Vec<Process> {
    let read = |entry: fs::DirEntry| {
        let pid = parse_pid(entry.file_name().to_str()?)?;
        let fields = stat_of_live(pid)?;
        let parent = fields.get(1)?.parse().ok()?;
        let group = fields.get(2)?.parse().ok()?;
        Some(Process { pid, parent, group })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

pub fn from_ps() -> Vec<Process> {
    let read = |line: &str| {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [pid, parent, group, state] = fields[..] else { return None };
        if state.starts_with('Z') {
            return None;
        }
        let parent = parent.parse().ok()?;
        let group = group.parse().ok()?;
        Some(Process { pid: parse_pid(pid)?, parent, group })
    };
    ps(&["ax", "-o", "pid=,ppid=,pgid=,state="]).lines().filter_map(read).collect()
}

/// The processes that have `variable`, given as `NAME=value`, in their environment.
pub fn with_variable(variable: &str) -> Vec<Pid> {
    let read = |line: &str| {
        let mut words = line.split_whitespace();
        let pid = parse_pid(words.next()?)?;
        words.any(|word| word == variable).then_some(pid)
    };
    ps(&["axeww", "-o", "pid=,command="]).lines().filter_map(read).collect()
}

fn ps(args: &[&str]) -> String {
    match Command::new("ps").args(args).stdin(Stdio::null()).output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(error) => {
            log::warn!("cannot list processes with ps: {error}");
            String::new()
        }
    }
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}
