//! A project's own tests and linters: finding them, running them, and reading what they did.
//! Nothing here knows about models.
//!
//! - [`commands`] finds the commands, and [`uncovered_tests`] the test files that they miss.
//! - [`schedule`] says which of them are worth running for which work.
//! - A [`Script`] is a command fitted to the project as it is now. A [`Runner`] runs it in a
//!   [`Place`], reads what each test did, and remembers passes.
//! - [`proof`] finds out whether the changed tests would catch a wrong change, and what became of
//!   the tests that were there.
//! - [`test_edits`] guesses that from a diff, where the tests' results are not known.

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*COMPILED
    }};
}

mod cache;
mod coverage;
mod detect;
mod listing;
mod narrow;
mod node;
mod output;
mod pom;
pub mod proof;
mod results;
mod runner;
pub mod schedule;
mod script;
mod strict;
mod syntax;
mod test_edits;
mod test_files;
mod tree;
pub mod written;

use std::path::Path;

use wf_state::Check;
use wf_state::settings::PreflightSettings;

pub use coverage::uncovered_tests;
pub use detect::unavailable;
pub use runner::{Place, Progress, Run, Runner, Script, spelled};
pub use test_edits::{edits_to_checks, test_edits};

/// Why a command came to no result. One that fails is a result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller asked for a stop. No process is left running.
    #[error("verification was cancelled")]
    Cancelled,
    /// The shell could not be started.
    #[error(transparent)]
    File(#[from] wf_base::file::FileError),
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
        more = detect::detect(root);
    }
    for check in more.into_iter().chain(settings.final_commands.iter().map(configured)) {
        if checks.iter().all(|known| known.command != check.command) {
            checks.push(check);
        }
    }
    checks
}
