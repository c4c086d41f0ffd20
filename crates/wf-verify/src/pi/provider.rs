//! Tells a provider's errors apart, which Pi passes on as text.

use crate::reviewer::{Problem, brief};

/// Reads a provider's error. `tried_window` is the window that the prompt was made for.
pub(super) fn problem(message: &str, tried_window: u64) -> Problem {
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
        Problem::RateLimited(text)
    } else if too_long.is_match(message) {
        Problem::TooLong { window: tried_window / 2, text }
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
        for message in ["429 slow down", "You have hit your ChatGPT usage limit (plus plan)."] {
            assert!(matches!(problem(message, 0), Problem::RateLimited(_)));
        }
        for message in [
            "400 prompt is too long: 213462 tokens > 200000 maximum",
            "This model's maximum context length is 32768 tokens",
            "the request exceeds the available context size",
        ] {
            let problem = problem(message, 8000);
            assert!(matches!(problem, Problem::TooLong { window: 4000, .. }), "{message}");
        }
    }
}
