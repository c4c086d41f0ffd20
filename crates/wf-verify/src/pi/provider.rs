//! Tells a provider's errors apart, which Pi passes on as text.

use crate::reviewer::{Problem, brief};

/// Reads a provider's error. `is_too_long` is Pi's own reading of it, and `tried_window` is the
/// window that the prompt was made for.
pub(super) fn problem(message: &str, is_too_long: bool, tried_window: u64) -> Problem {
    let rate_limit = pattern!(
        r"(?ix) \b(429|529)\b | rate.?limit | usage.?limit | too\ many\ requests | overloaded
            | resource.exhausted | throttl"
    );
    let bad_login = pattern!(r"(?i)\b40[13]\b|api.?key|unauthori[sz]ed");
    let text = format!("the provider answered with an error: {}", brief(message));
    // A limit on tokens a minute is often worded like one on a prompt's size.
    if is_too_long && !message.starts_with("429") {
        Problem::TooLong { window: tried_window / 2, text }
    } else if rate_limit.is_match(message) {
        Problem::RateLimited(text)
    } else if bad_login.is_match(message) {
        Problem::Other(text + "; check Pi's login or API key for it")
    } else {
        Problem::Other(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_on_use_are_told_from_limits_on_size() {
        let usage_limit = "You have hit your ChatGPT usage limit (plus plan).";
        assert!(matches!(problem(usage_limit, false, 0), Problem::RateLimited(_)));
        assert!(matches!(problem("429 token limit exceeded", true, 0), Problem::RateLimited(_)));
        let problem = problem("400 prompt is too long: 213,429 tokens", true, 8000);
        assert!(matches!(problem, Problem::TooLong { window: 4000, .. }));
    }
}
