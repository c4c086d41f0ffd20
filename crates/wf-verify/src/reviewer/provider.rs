//! Tells a provider's errors apart, which programs pass on as text.

use jiff::Timestamp;
use serde::Deserialize;

use crate::outage;
use crate::reviewer::{Problem, brief};

/// What the program itself makes of an error.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Reading {
    pub is_too_long: bool,
    pub is_retried: bool,
    /// The response's header, in words.
    pub retry_after: String,
}

impl Reading {
    /// Reads a provider's error. `tried_window` is the window that the prompt was made for.
    pub fn problem(&self, program: &str, message: &str, tried_window: u64) -> Problem {
        let bad_login = pattern!(r"(?i)\b40[13]\b|api.?key|unauthori[sz]ed");
        let text = format!("the provider answered with an error: {}", brief(message));
        // A limit on tokens a minute is often worded like one on a prompt's size.
        if self.is_too_long && !message.starts_with("429") {
            Problem::TooLong { window: tried_window / 2, text }
        } else if outage::will_pass(message, self.is_retried) {
            let said = format!("{message} {}", self.retry_after);
            Problem::Passing { named: outage::named_wait(&said, Timestamp::now()), text }
        } else if bad_login.is_match(message) {
            Problem::Other(format!("{text}; check {program}'s login or API key for it"))
        } else {
            Problem::Other(text)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_on_use_are_told_from_limits_on_size() {
        let too_long = &Reading { is_too_long: true, ..Reading::default() };
        let usage_limit = "You have hit your ChatGPT usage limit (plus plan).";
        assert!(matches!(
            Reading::default().problem("Pi", usage_limit, 0),
            Problem::Passing { .. }
        ));
        assert!(matches!(
            too_long.problem("Pi", "429 token limit exceeded", 0),
            Problem::Passing { .. }
        ));
        let problem = too_long.problem("Pi", "400 prompt is too long: 213,429 tokens", 8000);
        assert!(matches!(problem, Problem::TooLong { window: 4000, .. }));
    }
}
