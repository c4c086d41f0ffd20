//! What to say to an agent that has stopped before the workflow has.

use wf_state::{Action, LastWords};

/// How the agent's run ended.
pub struct Stop<'a> {
    pub last_words: &'a str,
    /// Whether anyone could answer a question.
    pub person_present: bool,
    /// Whether all that it did was to answer the person, using no tool.
    pub only_answered: bool,
}

impl Stop<'_> {
    /// Whether it is the person's turn to speak.
    pub fn is_in_conversation(&self) -> bool {
        let has_asked = self.only_answered || asks_something(self.last_words);
        self.person_present && has_asked && !prints_a_call(self.last_words)
    }

    /// What is kept of it, if nobody has read it.
    pub fn last_words(&self) -> Option<LastWords> {
        let question = question_in(self.last_words).filter(|_| !prints_a_call(self.last_words));
        let (asks, text) = (question.is_some(), question.unwrap_or(self.last_words.to_owned()));
        (!self.person_present).then_some(LastWords { text, asks })
    }

    pub fn nudge(&self, next_call: &str) -> String {
        let opening = if prints_a_call(self.last_words) {
            "No tool call arrived: you wrote one as text, which does nothing. Make it as a real call."
        } else {
            "The workflow is not finished."
        };
        let otherwise = if self.person_present {
            "If you need the person, ask them a question."
        } else {
            "Nobody is here to answer. Make the most reasonable guess, and list it under `Assumptions` in \
             your call's content. Only if no guess is safe, ask again, and the work waits."
        };
        format!("{opening} {next_call} {otherwise}")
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

/// The end of the agent's `words`, if they ask something.
pub fn question_in(words: &str) -> Option<String> {
    const KEPT_BYTES: usize = 2000;
    let words = words.trim();
    let start = words.ceil_char_boundary(words.len().saturating_sub(KEPT_BYTES));
    let cut = if start > 0 { "…" } else { "" };
    asks_something(words).then(|| format!("{cut}{}", &words[start..]))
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
    use super::*;

    #[test]
    fn a_call_in_text_is_told_from_talk_about_one() {
        assert!(prints_a_call("```json\n{\"action\": \"implDone\"}\n```\nAnything else?"));
        assert!(prints_a_call("approvePlan({ content: 'x' })"));
        assert!(!prints_a_call("Shall I call `approvePlan` with workflow_transition?"));
    }

    #[test]
    fn only_a_person_who_is_there_can_be_asked() {
        let stop =
            |last_words, person_present| Stop { last_words, person_present, only_answered: false };
        assert!(stop("CSV or JSON?", true).is_in_conversation());
        assert!(!stop("CSV or JSON?", false).is_in_conversation());
        assert!(!stop("Done.", true).is_in_conversation());
    }

    #[test]
    fn only_prose_asks() {
        assert!(asks_something("**Which format?**\n1. CSV\n2. JSON"));
        assert!(asks_something("どちらにしますか？"));
        assert!(!asks_something("I added `load()?` and /orders?page=2.\n```\na ? b : c\n```"));
    }
}
