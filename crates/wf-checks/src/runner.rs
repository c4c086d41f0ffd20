//! Running one command, and deciding whether it passed.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::Serialize;
use wf_base::TreeId;
use wf_base::file::FileError;
use wf_base::process::{self, Cancel, Ending, Options};
use wf_state::{Check, CheckOutcome, CheckResult, Proof};

use crate::cache::Cache;
use crate::schedule::may_build;
use crate::tree::Tree;
use crate::{Error, narrow, node, output};

const KEPT_OUTPUT_BYTES: usize = 8 << 20;

/// The shell text that a command comes to, for the project as it is now.
#[derive(Clone, Debug)]
pub struct Script {
    command: String,
    text: String,
    for_whole_project: String,
}

impl Script {
    /// With `changed`, given from `root`, a detected command covers only those files' packages.
    pub fn new(check: &Check, root: &Path, changed: Option<&[String]>) -> Self {
        let tree = Tree::new(root);
        let for_whole_project = narrow::command(check, &tree, &[]);
        let text = match changed {
            Some(changed) => narrow::command(check, &tree, changed),
            None => for_whole_project.clone(),
        };
        Self { command: check.command.clone(), text, for_whole_project }
    }

    pub(crate) fn literal(text: String) -> Self {
        Self { command: text.clone(), for_whole_project: text.clone(), text }
    }

    /// What runs.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether `result`, which is of this command, shows that every package passes it.
    pub fn passed_in_full(&self, result: &CheckResult) -> bool {
        result.outcome == CheckOutcome::Passed && result.ran == self.for_whole_project
    }
}

/// `check` as a person would type it. A detected command is run from the project's virtual
/// environment, and would fail as listed.
pub fn spelled(check: &Check, root: &Path) -> String {
    let fitted = narrow::command(check, &Tree::new(root), &[]);
    if fitted.contains("venv/bin/") { fitted } else { check.command.clone() }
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

/// Where a command runs. A path is the project's root on disk.
pub trait Place {
    /// Makes `shell` run `script` here. The script has to be its last argument.
    fn enter(&self, shell: &mut Command, script: &str);

    /// `output`, with any paths of this place written as the project's.
    fn translate(&self, output: String) -> String {
        output
    }
}

impl Place for &Path {
    fn enter(&self, shell: &mut Command, script: &str) {
        shell.arg(script).current_dir(self);
    }
}

/// Runs commands one at a time, and remembers passes when it is told to.
pub struct Runner<'a> {
    root: &'a Path,
    cache: Cache<'a>,
    timeout: Duration,
    cancel: &'a Cancel,
    screen: Box<dyn Fn(String) -> String + 'a>,
}

impl<'a> Runner<'a> {
    /// `cache_dir` is for remembered passes and long output, and is made if missing.
    pub fn new(root: &'a Path, cache_dir: &'a Path, timeout: Duration, cancel: &'a Cancel) -> Self {
        Self {
            root,
            cache: Cache { root, folder: cache_dir },
            timeout,
            cancel,
            screen: Box::new(|it| it),
        }
    }

    /// This runner, with all that a command prints put through `screen` before it is kept or shown.
    pub fn screened_by(self, screen: impl Fn(String) -> String + 'a) -> Self {
        Self { screen: Box::new(screen), ..self }
    }

    /// This runner with a time-out no longer than `patience`.
    pub fn waiting_at_most(self, patience: Duration) -> Self {
        Self { timeout: self.timeout.min(patience), ..self }
    }

    /// The proof that `script` gave on `tree` earlier.
    pub fn remembered_proof(&self, tree: &TreeId, script: &Script) -> Option<Proof> {
        self.cache.value(tree, &script.text, "proof")
    }

    /// Keeps the proof that `script` gave on `tree`.
    pub fn remember_proof(&self, tree: &TreeId, script: &Script, proof: &Proof) {
        self.cache.keep_value(tree, &script.text, "proof", proof);
    }

    /// An earlier pass on `tree`, of `script` or of its command for the whole project.
    pub fn remembered(&self, tree: &TreeId, script: &Script) -> Option<CheckResult> {
        let pass = [&script.for_whole_project, &script.text].into_iter().find_map(|text| {
            let result: CheckResult = self.cache.value(tree, text, "json")?;
            (result.outcome == CheckOutcome::Passed && result.ran == *text).then_some(result)
        })?;
        Some(CheckResult { command: script.command.clone(), cached: true, ..pass })
    }

    /// Keeps `result` if it is a pass. The caller vouches that it ran on `tree`.
    ///
    /// A failure may come from what the tree id does not cover, such as a package that is not
    /// installed, and has to go away once that is fixed.
    pub fn remember(&self, tree: &TreeId, result: &CheckResult) {
        if result.outcome == CheckOutcome::Passed && !result.cached {
            self.cache.keep_value(tree, &result.ran, "json", result);
        }
    }

    /// Runs every script on `tree` in turn, also after one fails. `on_line` gets a script and its
    /// latest line of output.
    pub fn run_all(
        &self,
        scripts: &[Script],
        tree: &TreeId,
        place: &dyn Place,
        on_news: &dyn Fn(Progress),
        on_line: &dyn Fn(&Script, &str),
    ) -> Result<Vec<CheckResult>, Error> {
        let mut results = Vec::new();
        for script in scripts {
            on_news(Progress { command: script.text.clone(), outcome: None });
            // A later command may need what this one builds, which may be gone or of another tree.
            let is_last = results.len() + 1 == scripts.len();
            let result = match self.remembered(tree, script) {
                Some(result) if is_last || !may_build(script, self.root) => result,
                _ => self.run(script, place, &|line| on_line(script, line))?.0,
            };
            on_news(Progress { command: script.text.clone(), outcome: Some(result.outcome) });
            results.push(result);
        }
        Ok(results)
    }

    /// Runs `script`, ends whatever it has started, and returns its result with all that it
    /// printed. `on_line` gets its latest line of output.
    pub fn run(
        &self,
        script: &Script,
        place: &dyn Place,
        on_line: &dyn Fn(&str),
    ) -> Result<(CheckResult, String), Error> {
        let mut shell = shell();
        place.enter(&mut shell, &format!("exec 2>&1; {}", script.text));
        let mut show_last_line = |piece: &[u8]| {
            let end = output::readable(&piece[piece.len().saturating_sub(1000)..]);
            if let Some(line) = end.lines().rfind(|line| !line.trim().is_empty()) {
                on_line(line);
            }
        };
        let marks_dir = self.cache.folder.join("running");
        let options = Options {
            timeout: Some(self.timeout),
            cancel: Some(self.cancel),
            keep_last: Some(KEPT_OUTPUT_BYTES),
            on_output: Some(&mut show_last_line),
            marks_dir: Some(&marks_dir),
            ..Options::default()
        };
        let finished = process::run(&mut shell, options)
            .map_err(FileError::io("run a command with bash in", self.root))?;
        log::debug!("`{}`: {:?} after {:?}", script.text, finished.ending, finished.elapsed);

        // Standard error has only what the shell said before it redirected, such as a syntax error.
        let printed = output::readable(&[finished.stdout, finished.stderr].concat());
        let printed = (self.screen)(place.translate(printed));
        let (outcome, remark) = self.judge(&script.text, finished.ending, &printed)?;
        let shown = self.shown(&script.text, outcome, &printed);
        let result = CheckResult {
            command: script.command.clone(),
            ran: script.text.clone(),
            outcome,
            output: format!("{shown}\n{remark}").trim_matches('\n').to_owned(),
            millis: finished.elapsed.as_millis() as u64,
            cached: false,
        };
        Ok((result, printed))
    }

    /// The outcome, and a remark to put under the output.
    fn judge(
        &self,
        script: &str,
        ending: Ending,
        printed: &str,
    ) -> Result<(CheckOutcome, String), Error> {
        use CheckOutcome::{Failed, Passed, TimedOut};
        Ok(match ending {
            Ending::Cancelled => return Err(Error::Cancelled),
            Ending::Exited(0) => (Passed, String::new()),
            Ending::Exited(status) if has_no_tests(script, status, printed, self.root) => {
                (Passed, "[there are no tests yet]".to_owned())
            }
            Ending::Exited(127) => {
                let way_on =
                    "it has to be installed, or the command changed in `preflight.commands`";
                (Failed, format!("[exit status 127: a program is missing; {way_on}]"))
            }
            Ending::Exited(141) => {
                let cause = "part of a pipe stopped reading early, as `head` and `grep -q` do";
                (Failed, format!("[exit status 141: {cause}]"))
            }
            Ending::Exited(status) => (Failed, format!("[exit status {status}]")),
            Ending::Signalled(signal) => (Failed, format!("[ended by signal {signal}]")),
            Ending::TimedOut => {
                let way_on = "`preflight.timeout` sets the limit";
                (TimedOut, format!("[stopped after {} s; {way_on}]", self.timeout.as_secs_f32()))
            }
        })
    }

    fn shown(&self, script: &str, outcome: CheckOutcome, printed: &str) -> String {
        if outcome == CheckOutcome::Passed {
            return output::ending(printed);
        }
        let mut shown = output::useful(printed);
        if shown != printed
            && let Some(path) = self.cache.keep_log(script, printed)
        {
            shown += &format!("\n[the whole output is in {}]", path.display());
        }
        shown
    }
}

/// People try their commands in bash, as Pi does.
fn shell() -> Command {
    let mut shell =
        Command::new(if Path::new("/bin/bash").exists() { "/bin/bash" } else { "bash" });
    // Without pipefail, `make test | tail` would always pass.
    shell.args(["-o", "pipefail", "-c"]);
    // Tests of a program's own colours read `NO_COLOR` and `TERM`, so those stay as they are.
    shell.envs([
        ("WF_AGENT", "1"),
        ("CI", "true"),
        ("PAGER", "cat"),
        ("GIT_TERMINAL_PROMPT", "0"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("npm_config_update_notifier", "false"),
    ]);
    wf_base::git::forget_inherited_repository(&mut shell);
    shell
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
