//! Getting an agent that stopped for no reason going again.

use super::Step;

/// Nudges in a row, with no transition and no word from the person between them.
const MAX_NUDGES: u32 = 2;

impl Step {
    pub(super) fn nudge(&mut self, last_words: &str, person_present: bool, only_answered: bool) {
        let workflow = &self.workflow;
        let waiting = workflow.hold.is_some() || workflow.pending.is_some();
        let in_conversation = person_present && (only_answered || asks_something(last_words));
        if !workflow.is_active() || workflow.start.tentative || waiting || in_conversation {
            return;
        }
        if workflow.spent.nudges < MAX_NUDGES {
            let otherwise = match person_present {
                true => "If you need the person, ask them a question.",
                false => "Nobody is here to answer, so state your assumptions and go on.",
            };
            self.say(format!("The workflow is not finished. {} {otherwise}", workflow.way_on()));
            self.workflow.spent.nudges += 1;
        }
    }
}

/// A question is often followed by a list of options, so it need not be in the last line.
fn asks_something(words: &str) -> bool {
    let prose = words.split("```").step_by(2).flat_map(|text| text.split('`').step_by(2));
    prose.flat_map(str::split_whitespace).any(|word| {
        word.trim_end_matches(['*', '_', ')', '"', '\'']).ends_with('?')
            || word.contains(['？', '؟'])
    })
}

#[cfg(test)]
mod tests {
    use super::asks_something;

    #[test]
    fn only_prose_asks() {
        assert!(asks_something("**Which format?**\n1. CSV\n2. JSON"));
        assert!(asks_something("どちらにしますか？"));
        assert!(!asks_something("I added `load()?` and /orders?page=2.\n```\na ? b : c\n```"));
    }
}
