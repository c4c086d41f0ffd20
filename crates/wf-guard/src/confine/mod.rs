//! Runs a shell command with the project read-only.
//!
//! `layout` works out what is read-only and what stays writable, `linux` and `seatbelt` have the
//! kernel enforce that, and `relay` watches the output for a denied write. Only the child is
//! confined, so the caller can clean up after it.

mod builds;
mod ignored;
mod layout;
#[cfg(target_os = "linux")]
mod linux;
mod relay;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use seatbelt as system;
use wf_state::Project;

use crate::classify::strictest;
use crate::{Context, Effect, paths, shell};
use layout::Layout;

/// How commands are confined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    /// A read-only mount of the project, and Landlock for the rest of the machine.
    BindAndLandlock,
    /// A read-only mount of the project.
    Bind,
    /// Landlock alone, which does not cover modes and timestamps.
    Landlock,
    /// macOS's `sandbox-exec`.
    Seatbelt,
    /// Not at all.
    None,
}

/// Which mechanisms may be used. It exists to test the weaker levels.
///
/// A cap opens no way out: [`run`] starts nothing but reads without a sandbox, and a command that
/// is confined stays so whatever it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cap {
    /// The best that the machine has.
    #[default]
    Best,
    /// This level or none.
    Only(Level),
}

impl Cap {
    /// Reads the value of `WF_SANDBOX`: `bind`, `landlock` or `none`. Anything else is no cap.
    pub fn from_variable(value: Option<&str>) -> Self {
        match value {
            Some("bind") => Self::Only(Level::Bind),
            Some("landlock") => Self::Only(Level::Landlock),
            Some("none") => Self::Only(Level::None),
            _ => Self::Best,
        }
    }

    /// The levels worth trying, strongest first.
    fn levels(self) -> impl Iterator<Item = Level> {
        let permitted = move |level: &Level| self == Self::Best || self == Self::Only(*level);
        system::candidates().into_iter().filter(permitted)
    }
}

impl Level {
    /// The level that [`run`] gets on this machine. It tries a mount in a short-lived child.
    pub fn detect(cap: Cap) -> Self {
        cap.levels().find(|level| system::works(*level)).unwrap_or(Self::None)
    }

    /// A line for `wf status` and `wf doctor`.
    pub fn description(self) -> &'static str {
        match self {
            Self::BindAndLandlock => "read-only mount and Landlock",
            Self::Bind => "read-only mount (no Landlock: files outside the project stay writable)",
            Self::Landlock => {
                "Landlock (no read-only mount: modes and timestamps can still change)"
            }
            Self::Seatbelt => "sandbox-exec",
            Self::None => {
                "none (scripts and builds in a read-only stage need the person's consent)"
            }
        }
    }
}

/// Whether [`Level::detect`] would find a sandbox. With Landlock this takes one system call.
pub fn available(cap: Cap) -> bool {
    let levels: Vec<_> = cap.levels().collect();
    levels.contains(&Level::Landlock) || levels.into_iter().any(system::works)
}

/// What to protect from a command.
#[derive(Clone, Copy)]
pub struct Confinement<'a> {
    /// The project.
    pub project: &'a Project,
    /// Where the command runs.
    pub cwd: &'a Path,
    /// `guard.writablePaths`: from the project's root, from `~`, or absolute.
    pub writable_paths: &'a [PathBuf],
    /// Pi's agent folder.
    pub agent_dir: Option<&'a Path>,
    /// The person's home folder.
    pub home: Option<&'a Path>,
    /// The temp folder.
    pub temp_dir: &'a Path,
    /// Looks up an environment variable, to find caches that have been moved.
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// Which mechanisms may be used.
    pub cap: Cap,
}

/// Runs `command` in bash with `WF_AGENT=1`, and returns its exit status (128 + N for signal N).
///
/// Input is inherited, and output is passed on to this process's own. If it shows a denied write,
/// a note on stderr says that the stage did it. Background jobs are not waited for.
///
/// # Errors
///
/// If no sandbox can be set up, the command is not started, unless its text shows a plain read.
pub fn run(command: &str, confinement: &Confinement<'_>) -> io::Result<i32> {
    let Confinement { project, cwd, home, temp_dir, .. } = *confinement;
    let context = Context::on_disk(project, cwd, home, temp_dir);
    let acts = shell::acts(command, &context);
    let is_free =
        |path: &Path, reach| paths::is_scratch(&paths::changed(path, reach), reach, &context);
    let is_read = strictest(&acts, &context, is_free).effect == Effect::Read;

    let mut failure = String::from("this machine has none");
    for level in confinement.cap.levels().chain(is_read.then_some(Level::None)) {
        let layout = Layout::prepare(confinement, &context, &acts, level)?;
        let started = system::bash(level, &layout, &context.cwd).and_then(|mut bash| {
            bash.args(["-c", "--", command]).current_dir(&context.cwd);
            relay::start(bash.envs(layout.variables.iter().cloned()).env("WF_AGENT", "1"))
        });
        match started {
            Ok(running) => return running.finish(level),
            Err(error) => failure = error.to_string(),
        }
    }
    Err(io::Error::other(format!(
        "the command was not run, because it could not be started in a sandbox ({failure}); \
        use commands that only read, and see `wf doctor`"
    )))
}
