//! Getting an agent that stopped for no reason going again.

use super::Step;
use crate::Action;

/// Nudges in a row, with no transition and no word from the person between them.
const MAX_NUDGES: u32 = 2;

impl Step {
    pub(super) fn nudge(&mut self, last_words: &str, person_present: bool, only_answered: bool) {
        let workflow = &self.workflow;
        let waiting = workflow.hold.is_some() || workflow.pending.is_some();
        let printed_a_call = prints_a_call(last_words);
        let in_conversation =
            person_present && !printed_a_call && (only_answered || asks_something(last_words));
        if !workflow.is_active() || workflow.start.tentative || waiting || in_conversation {
            return;
        }
        if workflow.spent.nudges < MAX_NUDGES {
            let otherwise = match person_present {
                true => "If you need the person, ask them a question.",
                false => "Nobody is here to answer, so state your assumptions and go on.",
            };
            let opening = if printed_a_call {
                "No tool call arrived: you wrote one as text, which does nothing. Make it as a real call."
            } else {
                "The workflow is not finished."
            };
            self.say(format!("{opening} {} {otherwise}", workflow.next_call()));
            self.workflow.spent.nudges += 1;
        }
    }
}

/// Whether `words` hold what was meant as a call. Merely naming the tool or an action is not that.
fn prints_a_call(words: &str) -> bool {
    let packed: String = words.split_whitespace().collect();
    let shapes = |name: &str| {
        [
            format!("{name}("),
            format!("{name}{{"),
            format!(":\"{name}\""),
            format!("={name}>"),
            format!("=\"{name}\""),
        ]
    };
    let names = Action::ALL.iter().map(|action| action.name()).chain(["workflow_transition"]);
    names.flat_map(shapes).any(|shape| packed.contains(&shape)) || packed.contains("<tool_call>")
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
    use super::{asks_something, prints_a_call};

    #[test]
    fn a_call_in_text_is_told_from_talk_about_one() {
        assert!(prints_a_call("```json\n{\"action\": \"implDone\"}\n```\nAnything else?"));
        assert!(prints_a_call("approvePlan({ content: 'x' })"));
        assert!(!prints_a_call("Shall I call `approvePlan` with workflow_transition?"));
    }

    #[test]
    fn only_prose_asks() {
        assert!(asks_something("**Which format?**\n1. CSV\n2. JSON"));
        assert!(asks_something("どちらにしますか？"));
        assert!(!asks_something("I added `load()?` and /orders?page=2.\n```\na ? b : c\n```"));
    }
}
