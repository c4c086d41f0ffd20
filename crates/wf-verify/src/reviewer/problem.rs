//! Why an attempt gave no usable answer.

use wf_base::text::{one_line, shorten};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    Silent(String),
    RateLimited(String),
    /// The model did not get all of the prompt, or would not. It may take one fitted to `window`.
    TooLong {
        window: u64,
        text: String,
    },
    /// This Pi would take the level `max` for no thinking at all.
    LacksMaxThinking,
    /// The same attempt would end the same way, or has cost too much to be repeated.
    Final(String),
    Other(String),
}

impl Problem {
    pub fn text(&self) -> &str {
        match self {
            Self::Silent(text)
            | Self::RateLimited(text)
            | Self::TooLong { text, .. }
            | Self::Final(text)
            | Self::Other(text) => text,
            Self::LacksMaxThinking => "this Pi has no thinking level `max`",
        }
    }

    /// Reads a provider's error. `tried_window` is the window that the prompt was made for.
    pub fn from_provider(message: &str, tried_window: u64) -> Self {
        let rate_limit = pattern!(
            r"(?ix) \b(429|529)\b | rate.?limit | usage.?limit | too\ many\ requests | overloaded
            | resource.exhausted | throttl"
        );
        let too_long = pattern!(
            r"(?ix) context.(length|window|size) | (prompt|input)\ (is\ )?too\ long
            | maximum\ prompt\ length | input\ token\ count.*exceeds | request.too.large | \b413\b"
        );
        let bad_login = pattern!(r"(?i)\b40[13]\b|api.?key|unauthori[sz]ed");
        let text = format!("the provider answered with an error: {}", brief(message));
        if rate_limit.is_match(message) {
            Self::RateLimited(text)
        } else if too_long.is_match(message) {
            Self::TooLong { window: tried_window / 2, text }
        } else if bad_login.is_match(message) {
            Self::Other(text + "; check Pi's login or API key for it")
        } else {
            Self::Other(text)
        }
    }
}

/// `message` as one line that is short enough for a summary.
pub(crate) fn brief(message: &str) -> String {
    shorten(&one_line(message), 300)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_on_use_are_told_from_limits_on_size() {
        for message in ["429 slow down", "You have hit your ChatGPT usage limit (plus plan)."] {
            assert!(matches!(Problem::from_provider(message, 0), Problem::RateLimited(_)));
        }
        for message in [
            "400 prompt is too long: 213462 tokens > 200000 maximum",
            "This model's maximum context length is 32768 tokens",
            "the request exceeds the available context size",
        ] {
            let problem = Problem::from_provider(message, 8000);
            assert!(matches!(problem, Problem::TooLong { window: 4000, .. }), "{message}");
        }
    }
}
