//! What happens to a workflow while nobody is there.

use jiff::SignedDuration;
use wf_base::text;

use super::{Limit, Question, Step};
use crate::{Effect, Halt, LastWords, Notice, Outage};

/// Nudges in a row, with no transition and no word from the person between them.
const MAX_NUDGES: u32 = 2;
const KEPT_CHARS: usize = 2000;

impl Step {
    /// Gets an agent that stopped for no reason going again. One that has been told to assume what
    /// it can, and asks all the same, gets its question put.
    pub(super) fn stopped(&mut self, last_words: Option<LastWords>) {
        let nudges = self.workflow.spent.nudges;
        match last_words {
            _ if !self.is_agents_turn() => {}
            Some(LastWords { text, asks: true }) if nudges > 0 => {
                self.hold(Question::AgentAsks(text::printable(&text)), None);
            }
            _ if nudges < MAX_NUDGES => {
                self.workflow.spent.nudges += 1;
                self.tell(Notice::Nudge);
            }
            Some(LastWords { text, .. }) => self.halt(Halt::GaveUp(kept(&text))),
            None => {}
        }
    }

    pub(super) fn outage(&mut self, words: &str, named: Option<SignedDuration>) {
        let patience = SignedDuration::from_mins(self.workflow.pinned.settings.max_wait.into());
        let earlier = match &self.workflow.halt {
            Some(Halt::Outage(earlier)) => Some(earlier),
            _ => None,
        };
        if self.over_cost().is_some() {
            // A review that is tried again is paid for again.
            return self.failed(Some(format!("{words} (A limit on cost is reached too.)")));
        }
        match Outage::after(earlier, (kept(words), named), patience, self.now) {
            Some(outage) if outage.waits > 1 => {
                self.workflow.halt = Some(Halt::Outage(outage.clone()));
                self.tell(Notice::Halted(Halt::Outage(outage)));
            }
            Some(outage) => self.halt(Halt::Outage(outage)),
            None => self.failed(Some(format!("{words} (That would outlast maxWait.)"))),
        }
    }

    pub(super) fn failed(&mut self, words: Option<String>) {
        match words {
            Some(words) => self.halt(Halt::Failed(kept(&words))),
            None => self.workflow.halt = None,
        }
    }

    /// A review that is under way is dropped, and taken up again with what it had finished.
    pub(super) fn cap_reached(&mut self, limit: Limit) {
        let effect = self.workflow.pending.as_ref().map(|pending| pending.effect.clone());
        if matches!(effect, Some(Effect::ReviewPlan | Effect::ReviewImpl)) {
            self.drop_check();
        }
        if self.is_agents_turn() {
            self.hold(Question::AllSpent(limit), effect);
        }
    }

    fn halt(&mut self, halt: Halt) {
        self.workflow.halt = Some(halt.clone());
        self.announce(Notice::Halted(halt));
    }
}

fn kept(words: &str) -> String {
    text::shorten(text::printable(words).trim(), KEPT_CHARS)
}
