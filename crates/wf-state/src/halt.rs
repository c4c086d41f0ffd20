//! Why work stands still with nobody there, though nothing is asked.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Workflow;

const FIRST_WAIT: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(15);

/// What keeps a workflow from going on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Halt {
    /// A provider is being waited for.
    Outage(Outage),
    /// The agent has stopped again and again, last with these words.
    GaveUp(String),
    /// The agent's model or its program failed in this way.
    Failed(String),
}

/// A provider's trouble that should pass, such as a rate limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outage {
    /// Its latest words.
    pub words: String,
    /// When it began.
    pub since: Timestamp,
    /// How many waits there have been.
    pub waits: u32,
    /// When to try again.
    pub until: Timestamp,
}

/// How an agent's run has ended while nobody is there.
#[derive(Clone, Debug)]
pub struct LastWords {
    /// What it said.
    pub text: String,
    /// Whether that is a question.
    pub asks: bool,
}

impl Workflow {
    /// Why it stands still at `now`, if that is not for a question.
    pub fn halt_at(&self, now: Timestamp) -> Option<&Halt> {
        let is_over = matches!(&self.halt, Some(Halt::Outage(outage)) if outage.until <= now);
        self.halt.as_ref().filter(|_| !is_over && self.is_active() && self.hold.is_none())
    }

    /// How long is left of the wait for a provider, if one is being waited for.
    pub fn wait(&self, now: Timestamp) -> Option<Duration> {
        let Some(Halt::Outage(outage)) = &self.halt else { return None };
        Some(outage.until.duration_since(now).try_into().unwrap_or_default())
    }
}

impl Outage {
    /// The wait after one more failure; none if that would end later than `patience` after the first.
    pub(crate) fn after(
        earlier: Option<&Self>,
        (words, named): (String, Option<SignedDuration>),
        patience: SignedDuration,
        now: Timestamp,
    ) -> Option<Self> {
        let (since, waits) = earlier.map_or((now, 0), |it| (it.since, it.waits));
        let own = (FIRST_WAIT * (1 << waits.min(10))).min(LONGEST_WAIT);
        // A provider that keeps naming a moment is not asked every moment.
        let wait = named.map_or(own, |named| named.max(own / 5));
        let until = now.checked_add(wait).ok()?;
        (until.duration_since(since) <= patience).then_some(Self {
            words,
            since,
            waits: waits + 1,
            until,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_is_waited_out_for_hours_and_no_longer() {
        let (patience, start) = (SignedDuration::from_hours(8), Timestamp::UNIX_EPOCH);
        let first = |named| Outage::after(None, (String::new(), named), patience, start);
        let named = SignedDuration::from_hours(5);
        assert_eq!(first(Some(named)).unwrap().until, start + named);
        assert_eq!(first(Some(named * 2)), None);
        let next = |it: &Outage| Outage::after(Some(it), (String::new(), None), patience, it.until);
        let last = std::iter::successors(first(None), next).last().unwrap();
        assert_eq!((last.until.duration_since(start).as_hours(), last.waits), (7, 38));
    }
}
