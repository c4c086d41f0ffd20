//! Running one command, and deciding whether it passed.

use std::path::Path;
use std::process::Command;

use wf_base::file::FileError;
use wf_base::process::{self, Ending, Options, Output};
use wf_state::{CheckOutcome, CheckResult, Tally, Tests};

use super::{Place, Run, Runner, Script};
use crate::coverage::is_runner;
use crate::results::{Cause, Collector, Results};
use crate::schedule::is_suite;
use crate::script::{Step, Trace};
use crate::tree::Tree;
use crate::{Error, node, output, strict};

const KEPT_OUTPUT_BYTES: usize = 8 << 20;

impl Runner<'_> {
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
        let text = strict::at_first_failure(&script.text);
        let mut asking = shell();
        collector.ask(&mut asking, &trace.steps);
        let (mut finished, whole) = self.start(asking, &text, place, &|line| {
            collector.set_aside();
            on_line(line);
        })?;
        let (mut results, mut printed) = collector.read(&whole, self.root, place);
        // Asking for a report must not fail a check. A runner may refuse, or a later step may miss
        // the report that the project's own settings ask for.
        let may_read_report = |step: &Step<'_>| !is_runner(step) && !step.lints();
        let is_blameless = match &results {
            None => collector.is_named_in(&printed),
            Some(it) => {
                collector.has_reports()
                    && it.failures().next().is_none()
                    && trace.steps.iter().any(may_read_report)
            }
        };
        if is_blameless && matches!(finished.ending, Ending::Exited(1..)) {
            (finished, printed) = self.start(shell(), &text, place, on_line)?;
        }
        if results.is_none() && is_suite {
            results = collector.read_reports_in(place.writes().unwrap_or(self.root));
        }

        // unittest is read from its output, which may also have that of a run inside a test.
        let is_unittest = matches!(&trace.steps[..], [only] if only.program() == "unittest");
        if finished.success() && is_unittest && !printed.contains("(ignored)") {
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
    pub(super) fn start(
        &self,
        mut shell: Command,
        script: &str,
        place: &dyn Place,
        on_line: &dyn Fn(&str),
    ) -> Result<(Output, String), Error> {
        place.enter(&mut shell, &format!("exec 2>&1; {script}"));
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
        log::debug!("`{script}`: {:?} after {:?}", finished.ending, finished.elapsed);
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

/// Without these options, `make test | tail` and `make test; make clean` would always pass.
fn shell() -> Command {
    let mut shell = bash();
    shell.args(["-e", "-o", "pipefail", "-c"]);
    shell
}

/// People try their commands in bash, as Pi does.
pub(super) fn bash() -> Command {
    let mut shell =
        Command::new(if Path::new("/bin/bash").exists() { "/bin/bash" } else { "bash" });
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
