//! Following the checks of a commit until they end.

use std::fmt;
use std::time::Duration;

use wf_base::{CommitId, text};

use crate::checks::{self, in_state};
use crate::{Check, CheckState, Error, Forge, Result};

/// A connection that fails this often in a row is not going to recover by itself.
const MAX_FAILURES_IN_A_ROW: usize = 5;
const WAIT_FOR_RATE_LIMIT: Duration = Duration::from_secs(15 * 60);
const MAX_NAMES_SHOWN: usize = 8;

/// How to watch. The limits count the pauses between looks, not the time that the looks take.
#[derive(Clone, Debug)]
pub struct Watch {
    /// The pause between two looks. A look costs four requests or more.
    pub interval: Duration,
    /// How long to wait for the first check to appear: 90 seconds by default.
    pub wait_for_first_check: Duration,
    /// How long passed checks have to stay the only ones, because a quick check can end before a
    /// slow service has registered its own: 20 seconds by default.
    pub wait_for_late_checks: Duration,
    /// When to give up on checks that are still running: after 6 hours by default.
    pub give_up_after: Duration,
}

impl Watch {
    /// Looks after every `interval`, with the default limits.
    pub fn every(interval: Duration) -> Self {
        Self {
            interval,
            wait_for_first_check: Duration::from_secs(90),
            wait_for_late_checks: Duration::from_secs(20),
            give_up_after: Duration::from_secs(6 * 60 * 60),
        }
    }
}

/// What one look found. It displays as a line for a person.
#[derive(Debug)]
pub enum Progress<'a> {
    /// The checks so far, which may be none.
    Checks(&'a [Check]),
    /// GitHub's rate limit asks for a pause of this length.
    RateLimited(Duration),
    /// GitHub did not answer, and will be asked again.
    Unreachable,
}

/// How a watch ended. It displays as a sentence for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Watched {
    /// All these checks passed or were skipped, and the commit is still the branch's latest.
    Passed(Vec<Check>),
    /// These checks failed.
    Failed(Vec<Check>),
    /// None failed, but these were cancelled or need someone's approval.
    Stopped(Vec<Check>),
    /// These checks were still running at [`Watch::give_up_after`].
    Unfinished(Vec<Check>),
    /// No check appeared, or all were skipped.
    NoChecks,
    /// The branch has moved on to this commit, so the watched one's checks no longer speak for it.
    Superseded(CommitId),
}

enum Look {
    Checks(Vec<Check>),
    MovedTo(CommitId),
}

impl Forge {
    /// Follows the checks of `commit`, the latest of `branch`, until all have ended. `on_progress`
    /// hears of every look, whether or not anything has changed.
    pub fn watch(
        &self,
        branch: &str,
        commit: &CommitId,
        watch: &Watch,
        on_progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Watched> {
        // With no pause at all, no limit would ever be reached.
        let watch = &Watch { interval: watch.interval.max(Duration::from_millis(1)), ..*watch };
        let mut previous = Vec::new();
        let mut waited = Duration::ZERO;
        let mut last_change = Duration::ZERO;
        loop {
            let checks = match self.look_patiently(branch, commit, watch, on_progress)? {
                Look::Checks(checks) => checks,
                Look::MovedTo(tip) => return Ok(Watched::Superseded(tip)),
            };
            on_progress(Progress::Checks(&checks));
            if checks != previous {
                last_change = waited;
            }
            if let Some(outcome) = outcome(&checks, watch, waited, waited - last_change) {
                return Ok(outcome);
            }
            previous = checks;
            self.pause(watch.interval)?;
            waited += watch.interval;
        }
    }

    /// Looks again after a rate limit or a failed connection, within bounds.
    fn look_patiently(
        &self,
        branch: &str,
        commit: &CommitId,
        watch: &Watch,
        on_progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Look> {
        let mut failures = 0;
        let mut patience = WAIT_FOR_RATE_LIMIT;
        loop {
            match self.look(branch, commit) {
                Err(Error::RateLimited { wait }) if wait.max(watch.interval) <= patience => {
                    let wait = wait.max(watch.interval);
                    on_progress(Progress::RateLimited(wait));
                    self.pause(wait)?;
                    patience -= wait;
                }
                Err(Error::Unreachable { .. }) if failures + 1 < MAX_FAILURES_IN_A_ROW => {
                    on_progress(Progress::Unreachable);
                    self.pause(watch.interval)?;
                    failures += 1;
                }
                result => return result,
            }
        }
    }

    fn look(&self, branch: &str, commit: &CommitId) -> Result<Look> {
        let checks = checks::of_commit(&self.base, commit);
        if let Err(error @ (Error::RateLimited { .. } | Error::Unreachable { .. })) = checks {
            return Err(error);
        }
        // The branch is read after the checks, so that a push in between is noticed. It also
        // explains an error better, since a commit that was never pushed has no checks to list.
        let tip = self.require_pushed(branch, commit)?;
        if tip != *commit {
            return Ok(Look::MovedTo(tip));
        }
        checks.map(Look::Checks)
    }

    fn pause(&self, duration: Duration) -> Result<()> {
        if self.base.options.cancel.sleep(duration) { Ok(()) } else { Err(Error::Cancelled) }
    }
}

/// `None` while it is too early to tell.
fn outcome(
    checks: &[Check],
    watch: &Watch,
    waited: Duration,
    unchanged_for: Duration,
) -> Option<Watched> {
    let pending = in_state(checks, CheckState::Pending);
    if !pending.is_empty() && waited < watch.give_up_after {
        return None;
    }
    let failed = in_state(checks, CheckState::Failed);
    if !failed.is_empty() {
        return Some(Watched::Failed(failed));
    }
    if !pending.is_empty() {
        return Some(Watched::Unfinished(pending));
    }
    // A cancelled run is often about to be replaced, so it gets the same time as late checks.
    if unchanged_for < watch.wait_for_late_checks {
        return None;
    }
    let stopped = in_state(checks, CheckState::Stopped);
    if !stopped.is_empty() {
        return Some(Watched::Stopped(stopped));
    }
    if !in_state(checks, CheckState::Passed).is_empty() {
        return Some(Watched::Passed(checks.to_vec()));
    }
    (waited >= watch.wait_for_first_check).then_some(Watched::NoChecks)
}

fn names(checks: &[Check]) -> String {
    text::list(checks.iter().map(|check| &check.name), MAX_NAMES_SHOWN)
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Checks([]) => write!(out, "Waiting for checks to start"),
            Self::Checks(checks) => {
                let mut counts = Vec::new();
                for (state, word) in [
                    (CheckState::Pending, "running"),
                    (CheckState::Passed, "passed"),
                    (CheckState::Failed, "failed"),
                    (CheckState::Stopped, "stopped"),
                    (CheckState::Skipped, "skipped"),
                ] {
                    let count = in_state(checks, state).len();
                    if count > 0 {
                        counts.push(format!("{count} {word}"));
                    }
                }
                write!(out, "Checks: {}", counts.join(", "))
            }
            Self::RateLimited(wait) => {
                write!(out, "Waiting {} s for GitHub's rate limit to pass", wait.as_secs())
            }
            Self::Unreachable => write!(out, "GitHub did not answer; trying again"),
        }
    }
}

impl fmt::Display for Watched {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed(checks) => {
                let passed = in_state(checks, CheckState::Passed);
                write!(out, "{} passed, and none failed.", text::count(passed.len(), "check"))
            }
            Self::Failed(checks) => {
                write!(out, "{} failed: {}.", text::count(checks.len(), "check"), names(checks))
            }
            Self::Stopped(checks) => write!(
                out,
                "Cancelled or waiting for approval: {}. Have them run on GitHub, then watch again.",
                names(checks)
            ),
            Self::Unfinished(checks) => {
                write!(out, "Still running: {}. Watch again later.", names(checks))
            }
            Self::NoChecks => write!(
                out,
                "No checks ran for this commit. If the project has some, see whether the pull \
                 request is a draft or has conflicts."
            ),
            Self::Superseded(tip) => write!(
                out,
                "The branch on GitHub has moved on to {}. Pull it, then watch again.",
                text::short_id(tip)
            ),
        }
    }
}
