//! Runs a shell command with the project read-only.
//!
//! - `layout` works out what is read-only and what stays writable. `builds` and `redirect` add
//!   what builds and tests need, and `repository` tells them which folders git ignores.
//! - Where it can, `layer` takes the writes to the project in place of denying them. `swift` lets
//!   SwiftPM run under Seatbelt.
//! - `relay` passes the output on and watches it for a denied write or a failed connection.

mod builds;
mod confined;
#[cfg(target_os = "linux")]
pub mod layer;
mod layout;
mod redirect;
mod relay;
mod repository;
mod swift;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use wf_base::disk;

use self::layout::Layout;
use crate::{Level, Site, View};

/// A command to run with the project read-only, and what is known of it.
#[derive(Clone, Copy)]
pub struct ReadOnly<'a> {
    /// Its text, for bash.
    pub script: &'a str,
    /// Where it starts.
    pub cwd: &'a Path,
    /// What to add to its environment.
    pub variables: &'a [(&'a str, &'a str)],
    /// Paths that it may write all the same: from the project's root, from `~`, or absolute.
    pub writable_paths: &'a [PathBuf],
    /// Paths that stay read-only whatever else is writable, as the repository does.
    pub sealed_paths: &'a [PathBuf],
    /// It is known to write nothing. It then needs no layer, and runs even with no sandbox.
    pub only_reads: bool,
    /// It is kept from the network, and from this machine's services.
    pub offline: bool,
    /// The names of the programs that it calls. Their caches are made if they are missing.
    pub programs: &'a BTreeSet<String>,
    /// The folders in which it may build. Output folders near them stay writable.
    pub builds_in: &'a BTreeSet<PathBuf>,
}

/// How a command ended, and what it tried to change.
#[derive(Debug)]
pub struct Ending {
    /// The exit status, which is 128 + N for signal N.
    pub status: i32,
    /// Whether it ran in a sandbox and its output shows a denied write.
    pub write_was_denied: bool,
    /// What it was kept from, if it seems to have failed for that.
    pub missed: Option<Missed>,
    /// The paths whose changes were thrown away, apart from those that git ignores.
    pub discarded: Vec<PathBuf>,
}

/// What a command that was offline could not reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missed {
    /// All but the servers that it started itself.
    Network,
    /// Even those.
    NetworkAndLoopback,
}

impl View {
    /// Runs a command in the strongest view of the disk that it can be started in. Its writes to
    /// the project are thrown away where the machine allows that, and are denied elsewhere.
    ///
    /// Input is inherited, and output is passed on to this process's own with nothing added.
    /// Background jobs are not waited for.
    ///
    /// # Errors
    ///
    /// If no sandbox can be set up, the command is not started, unless it only reads.
    pub fn run_read_only(site: &Site<'_>, command: &ReadOnly<'_>) -> io::Result<Ending> {
        // Rules go by where a path leads.
        let home = site.home.map(disk::resolve);
        let site =
            &Site { home: home.as_deref(), temp_dir: &disk::resolve(site.temp_dir), ..*site };
        let command = &ReadOnly { cwd: &disk::resolve(command.cwd), ..*command };
        let mut levels = site.cap.levels();
        if command.only_reads && !command.offline {
            levels.push(Level::None);
        }

        let mut failure = String::from("this machine has none");
        for level in levels {
            // Dropping the layout removes what it made, so it is kept until the command has ended.
            let layout = Layout::prepare(site, command, level)?;
            #[cfg(target_os = "linux")]
            if level.mounts()
                && !command.only_reads
                && let Some(ending) = layer::run(&layout)?
            {
                return Ok(ending);
            }
            let view = layout.view();
            match start(&view, command) {
                Ok(running) => return finish(running, &view, command),
                Err(error) => failure = error.to_string(),
            }
        }
        Err(io::Error::other(format!(
            "the command was not run, because it could not be started in a sandbox ({failure}); \
            use commands that only read, and see `wf doctor`"
        )))
    }
}

fn start(view: &View, command: &ReadOnly<'_>) -> io::Result<relay::Running> {
    let mut bash = Command::new("bash");
    view.enter(bash.args(["-c", "--"]), command.script);
    bash.envs(command.variables.iter().copied());
    relay::start(bash)
}

/// Waits for the command, and works out whether the view got in its way.
fn finish(running: relay::Running, view: &View, command: &ReadOnly<'_>) -> io::Result<Ending> {
    let (status, signs) = running.wait()?;
    // `curl -s` fails in silence, and Seatbelt denies a connection in the words that it has for a write.
    let seems_cut_off = signs.failed_connection
        || (status != 0 && command.programs.iter().any(|name| name == "curl" || name == "wget"))
        || (signs.denial && view.level == Level::Seatbelt);
    let missed = if view.level.mounts() { Missed::Network } else { Missed::NetworkAndLoopback };
    Ok(Ending {
        status,
        // With no sandbox, a denial has some other cause.
        write_was_denied: signs.denial && view.level != Level::None,
        missed: (view.offline && seems_cut_off).then_some(missed),
        discarded: Vec::new(),
    })
}
