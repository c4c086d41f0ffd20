//! Following the checks of a commit until they end.

use std::fmt;
use std::time::Duration;

use wf_base::{CommitId, text};

use crate::checks::{self, Reading, in_state};
use crate::{Check, CheckState, Error, Forge, Result};

/// A connection that fails this often in a row is not going to recover by itself.
const MAX_FAILURES_IN_A_ROW: usize = 5;
const WAIT_FOR_RATE_LIMIT: Duration = Duration::from_secs(15 * 60);
const MAX_NAMES_SHOWN: usize = 8;
/// A pause is this part of the time so far, so a result is never late by more than that.
const PAUSES_IN_WAIT: u32 = 10;
const MAX_INTERVALS_IN_PAUSE: u32 = 12;
/// Of this many looks at least one reads everything, to notice a push and to count the others.
const FULL_LOOK_EVERY: usize = 5;

/// How to watch. The limits count the pauses between looks, not the time that the looks take.
#[derive(Clone, Debug)]
pub struct Watch {
    /// The pause between the first looks. Later ones are up to twelve times as long.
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
    /// None of these checks failed, but there may be others, as the sentence says.
    PartlySeen(Vec<Check>, String),
    /// No check appeared, or all were skipped.
    NoChecks,
    /// The branch has moved on to this commit, so the watched one's checks no longer speak for it.
    Superseded(CommitId),
}

enum Look {
    Checks(Reading),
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
        let forge = self.remembering();
        let mut previous = Reading::default();
        let mut waited = Duration::ZERO;
        let mut last_change = Duration::ZERO;
        let mut looks = 0;
        loop {
            let may_glance = looks % FULL_LOOK_EVERY != 0 && waited < watch.give_up_after;
            // Only the first try may glance: one that failed halfway has used up the list's news.
            let mut last = may_glance.then_some(&previous);
            let mut look = || forge.look(branch, commit, last.take());
            let reading = match self.patiently(&mut look, watch, on_progress)? {
                Look::Checks(reading) => reading,
                Look::MovedTo(tip) => return Ok(Watched::Superseded(tip)),
            };
            on_progress(Progress::Checks(&reading.checks));
            if reading.checks != previous.checks {
                last_change = waited;
            }
            if let Some(outcome) = outcome(&reading, watch, waited, waited - last_change) {
                return Ok(outcome);
            }
            let longest = match reading.busy_list {
                Some(_) => watch.interval * MAX_INTERVALS_IN_PAUSE,
                None => watch.wait_for_late_checks,
            };
            let pause = (waited / PAUSES_IN_WAIT).min(longest).max(watch.interval);
            self.pause(pause)?;
            waited += pause;
            looks += 1;
            previous = reading;
        }
    }

    /// Looks again after a rate limit or a failed connection, within bounds.
    fn patiently(
        &self,
        look: &mut dyn FnMut() -> Result<Look>,
        watch: &Watch,
        on_progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Look> {
        let mut failures = 0;
        let mut patience = WAIT_FOR_RATE_LIMIT;
        loop {
            match look() {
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

    /// While a list with a running check stays as it was, so does the outcome, and one request tells.
    fn look(&self, branch: &str, commit: &CommitId, last: Option<&Reading>) -> Result<Look> {
        if let Some(last) = last
            && let Some(list) = &last.busy_list
            && self.base.is_unchanged(list)?
        {
            return Ok(Look::Checks(last.clone()));
        }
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
    Reading { checks, unseen, .. }: &Reading,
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
    let has_passes = !in_state(checks, CheckState::Passed).is_empty();
    if !has_passes && waited < watch.wait_for_first_check {
        return None;
    }
    Some(match unseen {
        Some(unseen) => Watched::PartlySeen(checks.clone(), unseen.clone()),
        None if has_passes => Watched::Passed(checks.clone()),
        None => Watched::NoChecks,
    })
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
            Self::PartlySeen(checks, unseen) => {
                let passed = text::count(in_state(checks, CheckState::Passed).len(), "check");
                write!(out, "{passed} passed, but whether all did is not known. {unseen}")
            }
            Self::Failed(checks) => {
                write!(out, "{} failed: {}.", text::count(checks.len(), "check"), names(checks))
            }
            Self::Stopped(checks) => write!(
                out,
                "Cancelled or waiting for someone to act: {}. See them on GitHub, or start with \
                 `--from-pr`.",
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
