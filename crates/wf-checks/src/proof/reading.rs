//! What a trial's output shows. An exit status alone could come from a linter, a coverage
//! threshold or a broken environment.

use wf_base::text;
use wf_state::{CheckOutcome, Proof, ProofResult};

use super::Trial;

const QUOTED_LINES: usize = 8;

/// What came of a trial on the old source.
#[derive(Debug)]
pub enum Reading {
    /// Tests ran, and none failed.
    Passed,
    /// A test failed that is known to pass on the new source.
    Failed(Proof),
    /// It failed. That is this proof only if the same trial passes on the new source.
    FailedUnlessBroken(Proof),
    /// It shows nothing, for this reason.
    Unclear(String),
}

impl Trial {
    /// `printed` is the whole output.
    pub fn read(&self, outcome: CheckOutcome, printed: &str) -> Reading {
        let label = &self.label;
        let failing: Vec<_> = printed.lines().filter(|line| names_a_failing_test(line)).collect();
        let tests_failed = !failing.is_empty() || counts_failures(printed);
        let how = if outcome == CheckOutcome::TimedOut {
            "do not end"
        } else if self.passed(outcome, printed) {
            if self.is_narrowed && !ran_a_test(printed) {
                return Reading::Unclear(format!("`{label}` ran no test"));
            }
            let left_out =
                pattern!(r"\b[1-9]\d* (deselected|skipped|ignored|todo)|skipped[= ][1-9]");
            if self.has_marked_test && left_out.is_match(printed) {
                return Reading::Unclear(format!("`{label}` may have left out a changed test"));
            }
            return Reading::Passed;
        } else if tests_failed && shows_an_assertion(printed) {
            "fail, as they should, and at least one on an assertion"
        } else if self.may_be_broken(printed, tests_failed) {
            return Reading::Unclear("it does not fit the new settings or test helpers".to_owned());
        } else if fails_to_load(printed) && (tests_failed || !self.has_linter) {
            "do not load or compile, which shows only that they name something new"
        } else if self.has_linter && !tests_failed {
            return Reading::Unclear(format!("`{label}` may have stopped at a linter"));
        } else {
            "fail, as they should"
        };
        let proof = Proof {
            result: ProofResult::Proved,
            summary: format!("On the old source, the changed tests {how}."),
            output: format!("$ {label}\n{}", excerpt(printed)),
        };
        let is_changed = |line: &&str| self.changed_names.iter().any(|name| line.contains(name));
        if self.check_passed && (!self.is_narrowed || failing.iter().any(is_changed)) {
            Reading::Failed(proof)
        } else {
            Reading::FailedUnlessBroken(proof)
        }
    }

    /// Whether the failure may have come before any changed test was looked at.
    fn may_be_broken(&self, printed: &str, tests_failed: bool) -> bool {
        let Some(files) = &self.must_blame else { return false };
        let is_blamed = |file: &String| printed.contains(file);
        let stopped_early = fails_to_load(printed)
            || pattern!(
                r"No rule to make|No such file|not found|failed to|Validation Error|CMake Error"
            )
            .is_match(printed);
        stopped_early && !(files.iter().any(is_blamed) && (tests_failed || fails_to_load(printed)))
    }

    /// Whether no test failed. A few tests rarely reach a coverage threshold, which does not count.
    pub fn passed(&self, outcome: CheckOutcome, printed: &str) -> bool {
        let misses_only_coverage = outcome == CheckOutcome::Failed
            && pattern!(r"(?i)coverage.*(not reached|not meet|not met|less than|threshold)")
                .is_match(printed)
            && ran_a_test(printed)
            && !counts_failures(printed)
            && !printed.lines().any(names_a_failing_test);
        outcome == CheckOutcome::Passed || misses_only_coverage
    }
}

fn names_a_failing_test(line: &str) -> bool {
    let sign = pattern!(concat!(
        // pytest, unittest, Vitest and Go.
        r"^(FAILED|ERROR) \S+\.py|^(FAIL|ERROR): \w+ \(|^ *FAIL .* > |^ *--- FAIL: ",
        // Jest, TAP and Cargo.
        r"|^ *● .* › |^ *[✕✘×] |^ *not ok \d|^test .* FAILED$|^---- .* stdout ----$",
        // Node marks a test with its time. ESLint uses the same cross for its total.
        r"|^ *✖ .*ms\)$",
    ));
    sign.is_match(line)
}

fn counts_failures(printed: &str) -> bool {
    let total = pattern!(concat!(
        r"(?m)\b[1-9]\d* (tests? )?(failed|failing|failures?)\b|^(#|ℹ) fail [1-9]|^FAILED \(",
        r"|^(FAILURES|ERRORS)!|(Failures|Failed): +[1-9]|^panic: ",
    ));
    total.is_match(printed)
}

fn shows_an_assertion(printed: &str) -> bool {
    let sign = pattern!(concat!(
        r"(?m)Assertion ?(Failed)?Error|ERR_ASSERTION|^E +(assert |Failed: )|assertion.* failed",
        r"|expect\(received\)|^ *\w+_test\.go:\d+: |Failed asserting|^ *[Ee]xpected:",
    ));
    sign.is_match(printed)
}

fn fails_to_load(printed: &str) -> bool {
    let sign = pattern!(concat!(
        r"ImportError|ModuleNotFoundError|during collection|Cannot find (module|package)",
        r"|does not provide an export|Failed to (resolve|load)|\[(build|setup) failed\]",
        r"|could not compile|cannot find symbol|error (TS|CS)\d+|LoadError",
    ));
    sign.is_match(printed)
}

fn ran_a_test(printed: &str) -> bool {
    let count = pattern!(r"(?m)\b[1-9]\d* passed|^Ran [1-9]|^(#|ℹ) pass [1-9]|^\.+ +\[100%\]");
    let is_go_pass = |line: &str| line.starts_with("ok  \t") && !line.contains("[no tests to run]");
    count.is_match(printed) || printed.lines().any(is_go_pass)
}

/// The lines that name the failing tests and say why, or else the last lines.
fn excerpt(printed: &str) -> String {
    let cause = pattern!(concat!(
        r"^E {3}\S|^\s*\w*Error\b|^error(\[E\d+\])?: |panicked at|^panic: |\.go:\d+(:\d+)?: ",
        r"|^assertion |^\s*(left|right|Expected|Received|error|expected|actual): ",
    ));
    let mut lines: Vec<_> = printed.lines().filter(|line| names_a_failing_test(line)).collect();
    if lines.len() > QUOTED_LINES / 2 {
        lines.truncate(QUOTED_LINES / 2);
        lines.push("[and more]");
    }
    lines.extend(printed.lines().filter(|line| cause.is_match(line)));
    if lines.is_empty() {
        lines = printed.lines().rev().take(QUOTED_LINES).collect();
        lines.reverse();
    }
    lines.truncate(QUOTED_LINES);
    lines.iter().map(|line| text::shorten(line.trim(), 200)).collect::<Vec<_>>().join("\n")
}
