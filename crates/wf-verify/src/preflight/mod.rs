//! The project's own tests and linters, run by wf before any model is paid.
//!
//! [`detect`] finds the commands, [`commands`] keeps a pinned list current, and [`run`] runs it.

mod cache;
mod detect;
mod narrow;
mod node;
mod output;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::Serialize;
use wf_base::file::FileError;
use wf_base::process::{self, Cancel, Ending, Options};
use wf_state::settings::PreflightSettings;
use wf_state::{Check, CheckOutcome, CheckResult};

use crate::Error;
use cache::Cache;
pub use detect::detect;

const KEPT_OUTPUT_BYTES: usize = 8 << 20;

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
    if !settings.commands.is_empty() {
        let configured = |command: &String| Check { command: command.clone(), detected: false };
        return settings.commands.iter().map(configured).collect();
    }
    let is_new = |found: &Check| pinned.iter().all(|known| known.command != found.command);
    pinned.iter().cloned().chain(detect(root).into_iter().filter(is_new)).collect()
}

/// Runs every command in turn, also after one fails.
///
/// Only passes are remembered. A failure may come from what the tree id does not cover, such as a
/// package that is not installed, and has to go away once that is mended.
pub fn run(request: &Request<'_>) -> Result<Vec<CheckResult>, Error> {
    let cache = Cache::of(request);
    let mut results = Vec::new();
    for check in request.checks {
        if request.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let whole = narrow::command(check, request.root, None);
        let result = match cache.pass(check, &whole) {
            Some(result) => result,
            None => {
                let ran = narrow::command(check, request.root, request.changed);
                cache.pass(check, &ran).map_or_else(|| execute(request, &cache, check, ran), Ok)?
            }
        };
        (request.progress)(Progress { command: result.ran.clone(), outcome: Some(result.outcome) });
        results.push(result);
    }
    Ok(results)
}

fn execute(
    request: &Request<'_>,
    cache: &Cache<'_>,
    check: &Check,
    ran: String,
) -> Result<CheckResult, Error> {
    (request.progress)(Progress { command: ran.clone(), outcome: None });
    let options = Options {
        timeout: Some(request.timeout),
        cancel: Some(request.cancel),
        keep_last: Some(KEPT_OUTPUT_BYTES),
        ..Options::default()
    };
    let finished = process::run(&mut shell(&ran, request.root), options)
        .map_err(FileError::io("run a command in", request.root))?;
    // Standard error has only what the shell said before it redirected, such as a syntax error.
    let printed = output::readable(&[finished.stdout, finished.stderr].concat());
    let (outcome, remark) = match finished.ending {
        Ending::Cancelled => return Err(Error::Cancelled),
        Ending::Exited(0) => (CheckOutcome::Passed, String::new()),
        Ending::Exited(status) if has_no_tests(&ran, status, &printed, request.root) => {
            (CheckOutcome::Passed, "[there are no tests yet]".to_owned())
        }
        Ending::Exited(127) => {
            let remark = "[exit status 127: a program is missing; install it, or have the person \
                          set `preflight.commands`]";
            (CheckOutcome::Failed, remark.to_owned())
        }
        Ending::Exited(status) => (CheckOutcome::Failed, format!("[exit status {status}]")),
        Ending::Signalled(signal) => (CheckOutcome::Failed, format!("[ended by signal {signal}]")),
        Ending::TimedOut => {
            let seconds = request.timeout.as_secs_f32();
            (
                CheckOutcome::TimedOut,
                format!("[stopped after {seconds} s; `preflight.timeout` sets the limit]"),
            )
        }
    };
    let passed = outcome == CheckOutcome::Passed;
    let mut shown = if passed { output::ending(&printed) } else { output::useful(&printed) };
    if !passed
        && shown != printed
        && let Some(path) = cache.keep_log(&ran, &printed)
    {
        shown += &format!("\n[the whole output is in {}]", path.display());
    }
    let result = CheckResult {
        command: check.command.clone(),
        ran,
        outcome,
        output: format!("{shown}\n{remark}").trim_matches('\n').to_owned(),
        millis: finished.elapsed.as_millis() as u64,
        cached: false,
    };
    if passed {
        cache.keep_pass(&result);
    }
    Ok(result)
}

fn shell(script: &str, root: &Path) -> Command {
    // People try their commands in bash, as Pi does.
    let mut command =
        Command::new(if Path::new("/bin/bash").exists() { "/bin/bash" } else { "sh" });
    command.arg("-c").arg(format!("exec 2>&1; {script}")).current_dir(root).envs([
        ("WF_AGENT", "1"),
        ("CI", "true"),
        ("NO_COLOR", "1"),
        ("TERM", "dumb"),
        ("PAGER", "cat"),
        ("GIT_TERMINAL_PROMPT", "0"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("npm_config_update_notifier", "false"),
    ]);
    // Under a git hook, these would point a test's own git commands at the person's repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "FORCE_COLOR"] {
        command.env_remove(name);
    }
    command
}

/// Only for a single command: in a chain, the rest did not run.
fn has_no_tests(script: &str, status: i32, printed: &str, root: &Path) -> bool {
    let script = pattern!(r"^cd [^&;|]+ && ").replace(script.trim(), "");
    if script.contains(['&', ';', '|', '\n']) {
        return false;
    }
    let python = pattern!(r"\b(pytest|unittest)\b").is_match(&script)
        && pattern!(r"(?i)no tests ran|collected 0 items").is_match(printed);
    let npm = pattern!(r"^(npm|pnpm|yarn|bun) (run )?test$").is_match(&script)
        && printed.contains("no test specified")
        && node::has_placeholder_test(root);
    (status == 5 && python) || (status == 1 && npm)
}
