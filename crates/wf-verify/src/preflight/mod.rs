//! The project's own tests and linters, run by wf before any model is paid.
//!
//! [`detect`] finds the commands, [`commands`] keeps a pinned list current, and [`run`] runs it.
//! A caller that watches the tree itself, or shows commands another one, uses a [`Runner`].

mod cache;
mod coverage;
mod detect;
mod narrow;
mod node;
mod output;
pub mod proof;
mod runner;
pub mod schedule;
mod script;
mod test_files;
mod tree;

use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use wf_base::process::Cancel;
use wf_state::settings::PreflightSettings;
use wf_state::{Check, CheckOutcome, CheckResult};

use crate::Error;
pub use coverage::uncovered_tests;
pub use detect::detect;
pub use runner::{Place, Runner, Script};

/// What to run, and on what.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The project's root, where commands run.
    pub root: &'a Path,
    /// The commands, in order.
    pub checks: &'a [Check],
    /// The id of the tree as it is now. If it is empty, nothing is remembered.
    pub tree: &'a str,
    /// Paths from the root. With them, detected commands cover only those packages of a workspace.
    pub changed: Option<&'a [String]>,
    /// The time for each command.
    pub timeout: Duration,
    /// A folder for remembered passes and long output. It is made if missing.
    pub cache_dir: &'a Path,
    /// Stops the run.
    pub cancel: &'a Cancel,
    /// Told when each command starts and ends.
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

/// News of one command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// The shell text that runs.
    pub command: String,
    /// How it ended; none when it starts.
    pub outcome: Option<CheckOutcome>,
}

/// What to run now. Commands that the person set are the whole list. Otherwise the `pinned` ones
/// stay, even if their manifest is gone, and any that have appeared since are added.
pub fn commands(settings: &PreflightSettings, pinned: &[Check], root: &Path) -> Vec<Check> {
    if !settings.enabled {
        return Vec::new();
    }
    let configured = |command: &String| Check { command: command.clone(), detected: false };
    let mut checks: Vec<_> = settings.commands.iter().map(configured).collect();
    let mut more = Vec::new();
    if checks.is_empty() {
        checks.extend_from_slice(pinned);
        more = detect(root);
    }
    for check in more.into_iter().chain(settings.final_commands.iter().map(configured)) {
        if checks.iter().all(|known| known.command != check.command) {
            checks.push(check);
        }
    }
    checks
}

/// Runs every command in turn, also after one fails. The caller vouches that the files stay as
/// [`Request::tree`] has them.
pub fn run(request: &Request<'_>) -> Result<Vec<CheckResult>, Error> {
    let runner = Runner::new(request.root, request.cache_dir, request.timeout, request.cancel);
    let mut results = Vec::new();
    for check in request.checks {
        if request.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let script = Script::new(check, request.root, request.changed);
        let result = match runner.remembered(request.tree, &script) {
            Some(result) => result,
            None => {
                (request.progress)(Progress { command: script.text().to_owned(), outcome: None });
                let result = runner.run(&script, &request.root, &|_| {})?;
                runner.remember(request.tree, &result);
                result
            }
        };
        (request.progress)(Progress { command: result.ran.clone(), outcome: Some(result.outcome) });
        results.push(result);
    }
    Ok(results)
}
