//! Runs a shell command with the project read-only.
//!
//! - `layout` works out what is read-only and what stays writable. `builds` and `redirect` add
//!   what builds and tests need, and `repository` tells them which folders git ignores.
//! - `linux` and `seatbelt` have the kernel enforce that. Where it can, `layer` takes the writes
//!   to the project in place of denying them. `swift` lets SwiftPM run under Seatbelt.
//! - `relay` passes the output on and watches it for a denied write.
//!
//! Only the child is confined, so the caller can clean up after it.

mod builds;
#[cfg(target_os = "linux")]
mod layer;
mod layout;
#[cfg(target_os = "linux")]
mod linux;
mod redirect;
mod relay;
mod repository;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;
mod swift;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use seatbelt as system;
use wf_base::Project;
use wf_base::text::{list, one_line};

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
            Self::None => "none (scripts and builds in a read-only stage need your consent)",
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
    Ok(confined(command, confinement, Writes::Denied)?.outcome)
}

/// Like [`run_with_outcome`], but where the machine allows it, writes to the project succeed and
/// are thrown away when the command ends.
///
/// # Errors
///
/// As for [`run_with_outcome`].
pub fn run_to_end(command: &str, confinement: &Confinement<'_>) -> io::Result<Ending> {
    confined(command, confinement, Writes::Discarded)
}

/// How a command ended, and what it tried to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    outcome: Outcome,
    discarded: Vec<PathBuf>,
}

impl Ending {
    /// The exit status, which is 128 + N for signal N.
    pub fn status(&self) -> i32 {
        self.outcome.status
    }

    /// What to tell the agent, on stderr. It is empty if the stage made no difference.
    pub fn note(&self) -> String {
        if !self.discarded.is_empty() {
            let paths = self.discarded.iter().map(|path| one_line(&path.to_string_lossy()));
            return format!(
                "\nwf: the project is read-only in this stage, so this command's changes to these \
                 were thrown away: {}. For experiments that last, `wf scratch` makes a copy.\n",
                list(paths, 10)
            );
        }
        if self.outcome.write_was_denied { DENIED_WRITE_NOTE } else { "" }.to_owned()
    }
}

/// What becomes of writes to the project.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writes {
    Denied,
    Discarded,
}

fn confined(command: &str, confinement: &Confinement<'_>, writes: Writes) -> io::Result<Ending> {
    let Confinement { project, cwd, home, temp_dir, .. } = *confinement;
    let context = Context::on_disk(project, cwd, home, temp_dir);
    let actions = shell::actions(command, &context);
    let mut levels = confinement.cap.levels();
    let is_read = only_reads(&actions, &context);
    if is_read {
        levels.push(Level::None);
    }

    let mut failure = String::from("this machine has none");
    for level in levels {
        // Dropping the layout removes what it made, so it is kept until the command has ended.
        let mut layout = Layout::prepare(confinement, &context, &actions, level)?;
        let can_mount = matches!(level, Level::BindAndLandlock | Level::Bind);
        let mut started = None;
        if can_mount && !is_read && writes == Writes::Discarded {
            started = start_under_layer(command, level, &mut layout, project, &context);
        }
        match started.map_or_else(|| start(command, level, &layout, &context.cwd), Ok) {
            Ok(running) => {
                let ended = running.wait()?;
                // With no sandbox, a denial has some other cause.
                let write_was_denied = ended.output_shows_denial && level != Level::None;
                let outcome = Outcome { status: ended.status, write_was_denied };
                return Ok(Ending { outcome, discarded: discard(&layout, confinement) });
            }
            Err(error) => failure = error.to_string(),
        }
    }
    Err(io::Error::other(format!(
        "the command was not run, because it could not be started in a sandbox ({failure}); \
        use commands that only read, and see `wf doctor`"
    )))
}

/// `None` if no layer can be mounted here.
#[cfg(target_os = "linux")]
fn start_under_layer(
    command: &str,
    level: Level,
    layout: &mut Layout,
    project: &Project,
    context: &Context,
) -> Option<relay::Running> {
    // A writable path that holds the whole project leaves nothing for a layer to do.
    if layout.writable.contains(&context.project) {
        return None;
    }
    for place in layer::Layer::places(&context.project, &context.temp_dir) {
        layout.layer = layer::Layer::new(project, &context.project, &layout.build_folders, &place);
        if layout.layer.is_some()
            && let Ok(running) = start(command, level, layout, &context.cwd)
        {
            return Some(running);
        }
    }
    layout.layer = None;
    None
}

/// The project's paths that the command wrote in the layer, apart from those that git ignores.
#[cfg(target_os = "linux")]
fn discard(layout: &Layout, confinement: &Confinement<'_>) -> Vec<PathBuf> {
    layout.layer.as_ref().map(|layer| layer.finish(confinement.project)).unwrap_or_default()
}

/// Cleans up after confined commands that were killed, so that no build of theirs looks fresh.
pub fn clean_up_after_kills(temp_dir: &Path) {
    #[cfg(target_os = "linux")]
    for place in [temp_dir, Path::new(layer::IN_MEMORY)] {
        layer::clean_up_abandoned(place);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = temp_dir;
}

#[cfg(not(target_os = "linux"))]
fn start_under_layer(
    _: &str,
    _: Level,
    _: &mut Layout,
    _: &Project,
    _: &Context,
) -> Option<relay::Running> {
    None
}

#[cfg(not(target_os = "linux"))]
fn discard(_: &Layout, _: &Confinement<'_>) -> Vec<PathBuf> {
    Vec::new()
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
