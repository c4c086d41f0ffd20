//! The one doorway to the `gh` program.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::Command;
use std::time::Duration;

use wf_base::process::{self, Cancel, Ending, Output};

use crate::{Error, Result};

/// Long enough to download a large log.
const DEADLINE: Duration = Duration::from_secs(120);

const FIXED: [(&str, &str); 3] =
    [("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("NO_COLOR", "1")];
/// Each of these would mix colours or traces into what `gh` prints.
const REMOVED: [&str; 4] = ["CLICOLOR_FORCE", "DEBUG", "GH_DEBUG", "GH_FORCE_TTY"];

/// How programs are run. Start from the default, which inherits the environment.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Variables to set on top of the inherited ones.
    pub env: Vec<(OsString, OsString)>,
    /// Stops a request, or a watch.
    pub cancel: Cancel,
}

impl Options {
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.envs(self.env.iter().map(|(name, value)| (name, value)));
        command
    }

    /// The value that a [`command`](Self::command) would see.
    pub(crate) fn variable(&self, name: &str) -> Option<OsString> {
        match self.env.iter().rfind(|(given, _)| given == name) {
            Some((_, value)) => Some(value.clone()),
            None => std::env::var_os(name),
        }
    }
}

/// Runs `gh` until it exits by itself, with whatever status.
pub(crate) fn run(args: &[&str], stdin: &[u8], options: &Options) -> Result<Output> {
    if options.cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let mut command = options.command("gh");
    command.args(args).envs(FIXED);
    for name in REMOVED {
        command.env_remove(name);
    }
    let limits = process::Options {
        stdin,
        timeout: Some(DEADLINE),
        cancel: Some(&options.cancel),
        ..Default::default()
    };
    let output = process::run(&mut command, limits).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::GhMissing,
        _ => Error::Other { words: format!("`gh` could not be started: {error}") },
    })?;
    log::debug!("gh {args:?}: {:?} after {:?}", output.ending, output.elapsed);
    match output.ending {
        Ending::Exited(_) => Ok(output),
        Ending::Cancelled => Err(Error::Cancelled),
        Ending::TimedOut => {
            Err(Error::Unreachable { words: format!("nothing came within {DEADLINE:?}") })
        }
        Ending::Signalled(signal) => {
            Err(Error::Unreachable { words: format!("`gh` was ended by signal {signal}") })
        }
    }
}
