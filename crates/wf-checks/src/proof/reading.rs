//! What a trial shows. An exit status alone could come from a linter, a coverage threshold or a
//! build that broke, so it counts only where the runner gives nothing better.

use wf_state::CheckOutcome;

use super::commands::Trial;
use crate::Run;
use crate::results::{Cause, Failure, Results, Status, Test};

impl Trial {
    /// The tests of `run`. Where they do not tell the whole story, the trial itself is among them,
    /// under its label. `is_read` says whether this trial's runner reports each test at all.
    pub fn read(&self, run: &Run, is_read: bool) -> Results {
        let mut results = run.results.clone().unwrap_or_default();
        let has_failure = results.failures().next().is_some();
        let threshold =
            pattern!(r"(?i)coverage.*(not reached|not meet|not met|less than|threshold)");
        let has_passed = match run.result.outcome {
            CheckOutcome::Passed => true,
            CheckOutcome::Failed => {
                threshold.is_match(&run.printed) && !counts_failures(&run.printed)
            }
            CheckOutcome::TimedOut => false,
        };
        let status = if has_failure {
            return results;
        } else if !has_passed {
            Status::Failed(self.failure(run, is_read))
        } else if run.results.is_none() || results.unnamed_passes > 0 {
            Status::Passed
        } else {
            return results;
        };
        results.tests.push(Test { name: self.label.clone(), status });
        results
    }

    fn failure(&self, run: &Run, is_read: bool) -> Failure {
        let printed = &run.printed;
        let assertion = pattern!(concat!(
            r"(?m)Assertion ?(Failed)?Error|ERR_ASSERTION|assertion.* failed|Failed asserting",
            r"|^ *[Ee]xpected:",
        ));
        let load = pattern!(concat!(
            r"ImportError|ModuleNotFoundError|Cannot find (module|package)|does not provide an export",
            r"|could not compile|cannot find symbol|error (TS|CS)\d+|(Load|Name|NoMethod|Syntax)Error",
            r"|(?i:undefined (reference|method|function))|Unresolved reference|\.(c|cc|cpp|h|swift):[\d:]+ error",
            r"|No rule to make|No such file|not found|CMake Error",
        ));
        let cause = if run.result.outcome == CheckOutcome::TimedOut {
            return Failure { message: "It does not end.".to_owned(), ..Failure::default() };
        } else if is_read {
            Cause::Load
        } else if counts_failures(printed) && assertion.is_match(printed) {
            Cause::Assertion
        } else if load.is_match(printed) || (self.has_linter && !counts_failures(printed)) {
            Cause::Load
        } else if assertion.is_match(printed) {
            Cause::Assertion
        } else {
            Cause::Crash
        };
        let sign = pattern!(r"(?m)^.*(\w*Error\b|\berror\b|[Ee]xpected|not ok|FAIL).*$");
        let line = sign.find(printed).map(|it| it.as_str()).or(printed.lines().next_back());
        Failure { cause, message: line.unwrap_or_default().trim().to_owned(), spot: None }
    }
}

fn counts_failures(printed: &str) -> bool {
    let total = pattern!(concat!(
        r"(?m)\b[1-9]\d* (tests? )?(failed|failing|failures?)\b|^(#|ℹ) fail +[1-9]|^ *not ok \d",
        r"|^(FAILURES|ERRORS)!|(Failures|Failed): +[1-9]",
    ));
    total.is_match(printed)
}
