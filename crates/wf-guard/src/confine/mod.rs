//! Runs a shell command with the project read-only.
//!
//! - `layout` works out what is read-only and what stays writable. `builds` and `redirect` add
//!   what builds and tests need, and `repository` tells them which folders git ignores.
//! - `linux` and `seatbelt` have the kernel enforce that.
//! - `relay` passes the output on and watches it for a denied write.
//!
//! Only the child is confined, so the caller can clean up after it.

mod builds;
mod layout;
#[cfg(target_os = "linux")]
mod linux;
mod redirect;
mod relay;
mod repository;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use seatbelt as system;
use wf_state::Project;

use crate::action::Action;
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
    fn levels(self) -> Vec<Level> {
        let mut levels = system::candidates();
        if let Self::Only(only) = self {
            levels.retain(|level| *level == only);
        }
        levels
    }
}

impl Level {
    /// The level that [`run`] gets on this machine. It tries a mount in a short-lived child.
    pub fn detect(cap: Cap) -> Self {
        cap.levels().into_iter().find(|level| system::works(*level)).unwrap_or(Self::None)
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
    let levels = cap.levels();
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

/// What to tell the agent, on stderr, after a command whose [write was
/// denied](Outcome::write_was_denied). It starts and ends with a line break.
pub const DENIED_WRITE_NOTE: &str = "\nwf: if a write was denied above, the workflow's stage did \
    it: the project is read-only outside the implement stage. Do not try another way. Put scratch \
    files in $TMPDIR, and make the change in the implement stage. If a tool needs a folder, the \
    person can add it to guard.writablePaths.\n";

/// How a confined command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    status: i32,
    write_was_denied: bool,
}

impl Outcome {
    /// The exit status, which is 128 + N for signal N.
    pub fn status(self) -> i32 {
        self.status
    }

    /// Whether the command ran in a sandbox and its output shows a denied write.
    pub fn write_was_denied(self) -> bool {
        self.write_was_denied
    }
}

/// Like [`run_with_outcome`], but returns only the exit status, and itself writes
/// [`DENIED_WRITE_NOTE`] to stderr if a write was denied.
///
/// # Errors
///
/// As for [`run_with_outcome`].
pub fn run(command: &str, confinement: &Confinement<'_>) -> io::Result<i32> {
    let outcome = run_with_outcome(command, confinement)?;
    if outcome.write_was_denied {
        // The status matters more than the note, so a closed stderr is no error.
        let _ = io::stderr().write_all(DENIED_WRITE_NOTE.as_bytes());
    }
    Ok(outcome.status)
}

/// Runs `command` in bash with `WF_AGENT=1`, and returns how it ended.
///
/// Input is inherited, and output is passed on to this process's own with nothing added.
/// Background jobs are not waited for.
///
/// # Errors
///
/// If no sandbox can be set up, the command is not started, unless its text shows a plain read.
pub fn run_with_outcome(command: &str, confinement: &Confinement<'_>) -> io::Result<Outcome> {
    let Confinement { project, cwd, home, temp_dir, .. } = *confinement;
    let context = Context::on_disk(project, cwd, home, temp_dir);
    let actions = shell::actions(command, &context);
    let mut levels = confinement.cap.levels();
    if only_reads(&actions, &context) {
        levels.push(Level::None);
    }

    let mut failure = String::from("this machine has none");
    for level in levels {
        // Dropping the layout removes what it made, so it is kept until the command has ended.
        let layout = Layout::prepare(confinement, &context, &actions, level)?;
        match start(command, level, &layout, &context.cwd) {
            Ok(running) => {
                let ended = running.wait()?;
                // With no sandbox, a denial has some other cause.
                let write_was_denied = ended.output_shows_denial && level != Level::None;
                return Ok(Outcome { status: ended.status, write_was_denied });
            }
            Err(error) => failure = error.to_string(),
        }
    }
    Err(io::Error::other(format!(
        "the command was not run, because it could not be started in a sandbox ({failure}); \
        use commands that only read, and see `wf doctor`"
    )))
}

fn only_reads(actions: &[Action], context: &Context) -> bool {
    let is_harmless =
        |path: &Path, reach| paths::is_scratch(&paths::resolve_change(path, reach), reach, context);
    strictest(actions, context, is_harmless).effect == Effect::Read
}

fn start(command: &str, level: Level, layout: &Layout, cwd: &Path) -> io::Result<relay::Running> {
    let mut bash = system::bash(level, layout, cwd)?;
    bash.args(["-c", "--", command]).current_dir(cwd);
    bash.envs(layout.variables.iter().cloned()).env("WF_AGENT", "1");
    relay::start(bash)
}
