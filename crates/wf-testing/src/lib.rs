//! A test harness for tests that need something of the machine, such as a sandbox or a program.
//!
//! Rust's own harness can ignore a test only at compile time, so a test that returns early looks
//! as if it had passed. Here such a test returns a [`Skip`], and is reported as ignored with its
//! reason. Filters and flags work as usual, but output is not captured.
//!
//! Give the crate one test target with `harness = false`, and list its tests in `main`:
//!
//! ```no_run
//! use wf_testing::{Skip, Test, require, require_program};
//!
//! fn large_files_are_committed_as_pointers() -> Result<(), Skip> {
//!     require(cfg!(unix), "a Unix system")?;
//!     require_program("git-lfs")?;
//!     // The test itself follows, and fails by panicking.
//!     Ok(())
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     wf_testing::run(vec![Test::new("large_files", large_files_are_committed_as_pointers)])
//! }
//! ```

mod place;

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Completion, Conclusion, Trial};

pub use self::place::{GIT_VARIABLES, Place};

/// Why a test cannot run on this machine.
#[derive(Debug)]
pub struct Skip {
    reason: String,
}

/// Skips the test unless the machine has `what`, which is a phrase such as "user namespaces".
///
/// # Errors
///
/// If `is_present` is false.
pub fn require(is_present: bool, what: &str) -> Result<(), Skip> {
    if is_present { Ok(()) } else { Err(Skip { reason: format!("needs {what}") }) }
}

/// Skips the test unless the program `name` is installed.
///
/// # Errors
///
/// If `name --version` cannot be run, or fails.
pub fn require_program(name: &str) -> Result<(), Skip> {
    let output = Command::new(name).arg("--version").output();
    require(output.is_ok_and(|output| output.status.success()), &format!("the program {name}"))
}

/// A test that may find that it cannot run.
pub struct Test(Trial);

impl Test {
    /// The test passes if `body` returns `Ok`, is ignored if it returns a [`Skip`], and fails if it
    /// panics.
    pub fn new(
        name: impl Into<String>,
        body: impl FnOnce() -> Result<(), Skip> + Send + 'static,
    ) -> Self {
        Self(Trial::ignorable_test(name, || match body() {
            Ok(()) => Ok(Completion::Completed),
            Err(skip) => Ok(Completion::ignored_with(skip.reason)),
        }))
    }
}

/// Runs the tests that the command line selects, and reports them as `cargo test` does.
pub fn run(tests: Vec<Test>) -> ExitCode {
    run_with(&Arguments::from_args(), tests).exit_code()
}

fn run_with(arguments: &Arguments, tests: Vec<Test>) -> Conclusion {
    libtest_mimic::run(arguments, tests.into_iter().map(|Test(trial)| trial).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_that_cannot_run_is_neither_passed_nor_failed() {
        let tests = vec![
            Test::new("passes", || require_program(env!("CARGO"))),
            Test::new("lacks_a_feature", || require(false, "a sandbox")),
            Test::new("lacks_a_program", || require_program("/no/such/program")),
            Test::new("fails", || panic!("this failure is expected")),
        ];
        // The inner report would read like this test's own.
        let logfile = Some("/dev/null".into());
        let arguments = Arguments { logfile, test_threads: Some(1), ..Arguments::default() };
        let conclusion = run_with(&arguments, tests);
        assert_eq!(conclusion.num_passed, 1);
        assert_eq!(conclusion.num_ignored, 2);
        assert_eq!(conclusion.num_failed, 1);
    }
}
