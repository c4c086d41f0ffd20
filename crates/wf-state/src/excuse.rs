//! Failures that are not the work's doing. An excuse covers the tests that failed before the work,
//! by name, and no others.

use std::collections::BTreeSet;

use crate::{CheckOutcome, CheckResult, Workflow};

impl Workflow {
    /// Whether it would matter if `command`, having failed, also failed before the work. One that
    /// was detected only later came with the work, so it could not have passed then.
    pub fn wants_run_on_base(&self, command: &str) -> bool {
        self.pinned.preflight.iter().any(|check| check.command == command)
            && !self.baseline.contains_key(command)
            && !self.required.contains(command)
            && !self.excused.contains(command)
    }

    /// Whether the person has excused all that fails in `result`.
    pub fn excuses(&self, result: &CheckResult) -> bool {
        self.excused.contains(&result.command) && self.adds_no_failure(result)
    }

    /// Whether the person has excused `result`, or is to be asked to. `on_base` is a run of its
    /// command without the work, if there has just been one.
    pub fn may_excuse(&self, result: &CheckResult, on_base: Option<&CheckResult>) -> bool {
        let has_failed_before = match on_base {
            Some(before) => {
                before.outcome != CheckOutcome::Passed && covers(before.tests.failed(), result)
            }
            None => {
                self.baseline.get(&result.command) == Some(&false) && self.adds_no_failure(result)
            }
        };
        self.excuses(result) || (has_failed_before && !self.required.contains(&result.command))
    }

    fn adds_no_failure(&self, result: &CheckResult) -> bool {
        self.failed_before.get(&result.command).is_none_or(|before| covers(before, result))
    }

    /// The tests that fail only with the work, if its command failed without it too.
    pub(crate) fn new_failures<'r>(&self, result: &'r CheckResult) -> Vec<&'r String> {
        let Some(before) = self.failed_before.get(&result.command) else { return Vec::new() };
        result.tests.failed().iter().filter(|name| !before.contains(*name)).collect()
    }
}

impl CheckResult {
    /// Whether `other`, a run of the same command, has a failure that this run does not.
    pub fn fails_less_than(&self, other: &Self) -> bool {
        let failed = self.tests.failed();
        other.outcome != CheckOutcome::Passed
            && (self.outcome == CheckOutcome::Passed
                || !failed.is_empty() && !covers(failed, other))
    }
}

/// A failure that names no test, such as a broken build, is another than one that names some.
fn covers(before: &BTreeSet<String>, result: &CheckResult) -> bool {
    let now = result.tests.failed();
    now.is_subset(before) && now.is_empty() == before.is_empty()
}
