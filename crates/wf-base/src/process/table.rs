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

#[cfg(test)]
thread_local! {
    /// Lets a test on Linux take the way that macOS takes.
    pub static HIDES_PROC: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

pub fn has_proc() -> bool {
    #[cfg(test)]
    if HIDES_PROC.get() {
        return false;
    }
    cfg!(target_os = "linux")
}

pub fn all() -> Vec<Process> {
    if has_proc() { from_proc() } else { from_ps() }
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
    if !has_proc() {
        return start_time_from_ps(pid);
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

fn start_time_from_ps(pid: Pid) -> Option<String> {
    rustix::process::test_kill_process(pid).ok()?;
    let listed = ps(&["-p", &pid.as_raw_pid().to_string(), "-o", "state=", "-o", "lstart="]);
    // Another program's sandbox may refuse `ps`, and the process is alive all the same.
    let (state, start_time) = listed.trim().split_once(' ').unwrap_or_default();
    if state.starts_with('Z') { None } else { Some(start_time.trim().to_owned()) }
}

fn from_ps() -> Vec<Process> {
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
    // POSIX lets `ps` take all that follows an `=` as a heading, so each column has its own `-o`.
    let listed = ps(&["ax", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "state="]);
    listed.lines().filter_map(read).collect()
}

/// The processes that have `variable`, given as `NAME=value`, in their environment.
pub fn with_variable(variable: &str) -> Vec<Pid> {
    let read = |line: &str| {
        let mut words = line.split_whitespace();
        let pid = parse_pid(words.next()?)?;
        words.any(|word| word == variable).then_some(pid)
    };
    ps(&["axeww", "-o", "pid=", "-o", "command="]).lines().filter_map(read).collect()
}

fn ps(args: &[&str]) -> String {
    let mut ps = Command::new("ps");
    // Start times are compared as text, between processes whose language or zone may differ.
    ps.args(args).env("LC_ALL", "C").env("TZ", "UTC0").stdin(Stdio::null());
    match ps.output() {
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
