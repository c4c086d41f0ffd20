//! Running one command, and deciding whether it passed.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wf_base::TreeId;
use wf_base::file::FileError;
use wf_base::process::{self, Cancel, Ending, Options, Output};
use wf_state::{Check, CheckOutcome, CheckResult, Proof, ProofResult, Tally, Tests};

use crate::cache::Cache;
use crate::results::{Cause, Collector, Results};
use crate::schedule::{is_suite, may_build};
use crate::script::Trace;
use crate::tree::Tree;
use crate::{Error, narrow, node, output, strict};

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
        let fitted = |changed| strict::past_failures(&narrow::command(check, &tree, changed));
        let for_whole_project = fitted(&[]);
        let text = match changed {
            Some(changed) => fitted(changed),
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

/// One run of a script, with more than a workflow keeps of it.
#[derive(Serialize, Deserialize)]
pub struct Run {
    /// What the workflow keeps.
    pub result: CheckResult,
    #[serde(skip)]
    pub(crate) printed: String,
    pub(crate) results: Option<Results>,
}

/// Where a command runs. A path is the project's root on disk.
pub trait Place {
    /// Makes `shell` run `script` here. The script has to be its last argument.
    fn enter(&self, shell: &mut Command, script: &str);

    /// `output`, with any paths of this place written as the project's.
    fn translate(&self, output: String) -> String {
        output
    }

    /// A folder outside the project that commands here can write in, if it is not the usual one.
    fn temp_dir(&self) -> Option<&Path> {
        None
    }

    /// The folder in which to look for what a command has written here, if it is not the project's.
    fn writes(&self) -> Option<&Path> {
        None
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

    /// The proof that was kept for the work in `tree`, under the same `terms`.
    pub fn remembered_proof(&self, tree: &TreeId, terms: &str) -> Option<Proof> {
        self.cache.value(tree, terms, "proof")
    }

    /// Keeps `proof`, unless it may come out better once something is installed or mended.
    pub fn remember_proof(&self, tree: &TreeId, terms: &str, proof: &Proof) {
        if proof.result != ProofResult::NotRun {
            self.cache.keep_value(tree, terms, "proof", proof);
        }
    }

    /// An earlier run of `script` on `tree` that says which tests there are.
    pub fn remembered_run(&self, tree: &TreeId, script: &Script) -> Option<Run> {
        self.cache.value(tree, &script.text, "run").or_else(|| {
            let result: CheckResult = self.cache.value(tree, &script.text, "json")?;
            Some(Run { results: Some(self.results_of(&result)?), result, printed: String::new() })
        })
    }

    /// Keeps `run` for [`Self::remembered_run`], if all its tests could be loaded.
    pub fn remember_run(&self, tree: &TreeId, run: &Run) {
        if matches!(&run.result.tests, Tests::Read(tally) if !tally.has_load_failure) {
            self.cache.keep_value(tree, &run.result.ran, "run", run);
        }
    }

    /// `text` from a test or from the source, fit to be kept and shown.
    pub(crate) fn quote(&self, text: &str, limit: usize) -> String {
        wf_base::text::gist(&(self.screen)(text.to_owned()), limit)
    }

    /// Each test of a result that [`Self::run_all`] gave.
    pub(crate) fn results_of(&self, result: &CheckResult) -> Option<Results> {
        let Tests::Read(tally) = &result.tests else { return None };
        self.cache.value(&tally.record, "", "tests")
    }

    /// An earlier pass on `tree`, of `script` or of its command for the whole project.
    pub fn remembered(&self, tree: &TreeId, script: &Script) -> Option<CheckResult> {
        let pass = [&script.for_whole_project, &script.text].into_iter().find_map(|text| {
            let result: CheckResult = self.cache.value(tree, text, "json")?;
            let is_whole =
                !matches!(result.tests, Tests::Read(_)) || self.results_of(&result).is_some();
            (result.outcome == CheckOutcome::Passed && result.ran == *text && is_whole)
                .then_some(result)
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
                _ => {
                    let Run { mut result, results, .. } =
                        self.run(script, place, &|line| on_line(script, line))?;
                    if let (Tests::Read(tally), Some(results)) = (&mut result.tests, &results) {
                        tally.record = self.cache.keep_by_content("tests", results);
                    }
                    result
                }
            };
            on_news(Progress { command: script.text.clone(), outcome: Some(result.outcome) });
            results.push(result);
        }
        Ok(results)
    }

    /// Runs `script`, and ends whatever it has started. `on_line` gets its latest line of output.
    pub fn run(
        &self,
        script: &Script,
        place: &dyn Place,
        on_line: &dyn Fn(&str),
    ) -> Result<Run, Error> {
        let tree = Tree::new(self.root);
        let trace = Trace::of(&script.text, &tree.root());
        let is_suite = is_suite(&script.text, &trace);
        let temp_dir = place.temp_dir().map_or_else(std::env::temp_dir, Path::to_owned);
        let collector = Collector::new(&temp_dir).map_err(FileError::io("write in", &temp_dir))?;
        let mut asking = shell();
        collector.ask(&mut asking, &trace.steps);
        let (mut finished, whole) = self.start(asking, script, place, &|line| {
            collector.set_aside();
            on_line(line);
        })?;
        let (mut results, mut printed) = collector.read(&whole, self.root, place);
        // Asking for a report must not fail a check. A runner may refuse, or a later step may miss
        // the report that the project's own settings ask for.
        let is_blameless = match &results {
            None => collector.is_named_in(&printed),
            Some(it) => {
                collector.has_reports() && it.failures().next().is_none() && trace.steps.len() > 1
            }
        };
        if is_blameless && matches!(finished.ending, Ending::Exited(1..)) {
            (finished, printed) = self.start(shell(), script, place, on_line)?;
        }
        if results.is_none() && is_suite {
            results = collector.read_reports_in(place.writes().unwrap_or(self.root));
        }

        // A runner by itself speaks for its tests, so any failure was in a run that one of them made.
        if finished.success() && trace.steps.len() == 1 && !printed.contains("(ignored)") {
            results.iter_mut().for_each(|it| it.tests.retain(|test| test.failure().is_none()));
        }
        let printed = (self.screen)(printed);
        results.iter_mut().for_each(|results| results.screen_names(&self.screen));
        if has_no_tests(&script.text, finished.ending, &printed, self.root) {
            (finished.ending, results) = (Ending::Exited(0), Some(Results::default()));
        }
        let has_failed_test = results.as_ref().is_some_and(Results::has_lasting_failure);
        // `||` is the person's own choice.
        let hides_failure = has_failed_test && !script.text.contains("||");
        let (outcome, remark) = self.judge(finished.ending, hides_failure)?;
        let shown = self.shown(&script.text, outcome, &printed);
        let tests = match &results {
            Some(results) => Tests::Read(Tally {
                passed: results.passes(),
                skipped: results.skips(),
                failed: results.failures().map(|(name, _)| name.to_owned()).collect(),
                has_load_failure: results.failures().any(|(_, it)| it.cause == Cause::Load),
                record: String::new(),
            }),
            None if is_suite => Tests::Unread,
            None => Tests::None,
        };
        let result = CheckResult {
            command: script.command.clone(),
            ran: script.text.clone(),
            outcome,
            output: format!("{shown}\n{remark}").trim_matches('\n').to_owned(),
            millis: finished.elapsed.as_millis() as u64,
            cached: false,
            tests,
        };
        Ok(Run { result, printed, results })
    }

    /// Runs `script` in `shell`, and also returns all that it printed.
    fn start(
        &self,
        mut shell: Command,
        script: &Script,
        place: &dyn Place,
        on_line: &dyn Fn(&str),
    ) -> Result<(Output, String), Error> {
        place.enter(&mut shell, &format!("exec 2>&1; {}", strict::at_first_failure(&script.text)));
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
        let printed = output::readable(&[&finished.stdout[..], &finished.stderr].concat());
        Ok((finished, place.translate(printed)))
    }

    /// The outcome, and a remark to put under the output.
    fn judge(&self, ending: Ending, hides_failure: bool) -> Result<(CheckOutcome, String), Error> {
        use CheckOutcome::{Failed, Passed, TimedOut};
        Ok(match ending {
            Ending::Cancelled => return Err(Error::Cancelled),
            Ending::Exited(0) if hides_failure => {
                (Failed, "[exit status 0, though a test failed]".to_owned())
            }
            Ending::Exited(0) => (Passed, String::new()),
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
    // Without these, `make test | tail` and `make test; make clean` would always pass.
    shell.args(["-e", "-o", "pipefail", "-c"]);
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
fn has_no_tests(script: &str, ending: Ending, printed: &str, root: &Path) -> bool {
    let script = pattern!(r"^cd [^&;|]+ && ").replace(script.trim(), "");
    if script.contains(['&', ';', '|', '\n']) {
        return false;
    }
    let python = pattern!(r"\b(pytest|unittest)\b").is_match(&script)
        && pattern!(r"(?i)no tests ran|collected 0 items").is_match(printed);
    let npm = pattern!(r"^(npm|pnpm|yarn|bun) (run )?test$").is_match(&script)
        && printed.contains("no test specified")
        && node::has_placeholder_test(root);
    (ending == Ending::Exited(5) && python) || (ending == Ending::Exited(1) && npm)
}
