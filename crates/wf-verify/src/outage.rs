//! Whether a provider's error will pass by itself, and when the provider says that it will.

use jiff::{SignedDuration, Timestamp};

/// Whether waiting is likely to help. `is_retried` says that the program which met the error
/// would try again at once, which it does not for a limit that lasts for hours.
pub fn will_pass(message: &str, is_retried: bool) -> bool {
    let needs_money =
        pattern!(r"(?i)insufficient.(quota|funds|balance|credits)|credit balance|out of budget");
    let passes = pattern!(
        r"(?ix) \b(429|50[0234]|529)\b | (rate|usage).?limit | hit\ your\ (\w+\ )?limit
            | too\ many\ requests | overloaded | high\ demand | at\ capacity | resource.exhausted
            | throttl | unavailable | connection.(error|refused) | stream\ disconnected"
    );
    !needs_money.is_match(message) && (is_retried || passes.is_match(message))
}

/// The longest wait that `message` names.
pub fn named_wait(message: &str, now: Timestamp) -> Option<SignedDuration> {
    let lead = pattern!(
        r#"(?ix) (?<cue> try\ again | retry | resets? | wait | requested | available )
            [\W_]* (at|in|after|delay|for|about)? [\W_]* (seconds\W+|about\ )? (?<time>\d.*)"#
    );
    let mut waits = Vec::new();
    let mut from = 0;
    while let Some(found) = lead.captures_at(message, from) {
        let time = found.name("time")?;
        from = time.start();
        waits.extend(moment(time.as_str()).map(|it| it.duration_since(now)).or_else(|| {
            let is_seconds =
                pattern!(r"(?i)after|seconds").is_match(&message[found.get(0)?.start()..from]);
            length(time.as_str(), is_seconds)
        }));
    }
    waits.into_iter().filter(SignedDuration::is_positive).max()
}

/// A time with no zone is left alone, since it could be hours off.
fn moment(text: &str) -> Option<Timestamp> {
    if let Some(seconds) = pattern!(r"^\d{10}\b").find(text) {
        return Timestamp::from_second(seconds.as_str().parse().ok()?).ok();
    }
    let time = pattern!(r"^[\d-]{10}[T ][\d:.]+ ?(Z|UTC|[+-]\d\d:?\d\d)").find(text)?.as_str();
    let (date, rest) = time.split_at(10);
    format!("{date}T{}", rest[1..].replace(' ', "").replace("UTC", "Z")).parse().ok()
}

/// Such as `1h2m3.5s` or `42 minutes`.
fn length(mut text: &str, is_in_seconds: bool) -> Option<SignedDuration> {
    let part = pattern!(
        r"(?ix) ^(?<number>\d+(\.\d+)?) \s? (?<unit> ms|milli | s | m | h | d )? (?<rest>[a-z]*) (,?\ (and\ )?)?"
    );
    let mut total = None;
    while let Some(found) = part.captures(text) {
        let unit = found.name("unit").map(|unit| unit.as_str().to_lowercase());
        let seconds = match unit.as_deref() {
            Some("ms" | "milli") => 0.001,
            Some("s") => 1.0,
            Some("m") => 60.0,
            Some("h") => 3600.0,
            Some(_) => 86_400.0,
            None if is_in_seconds && total.is_none() && found["rest"].is_empty() => 1.0,
            None => break,
        };
        total = Some(total.unwrap_or(0.0) + seconds * found["number"].parse::<f64>().ok()?);
        text = &text[found[0].len()..];
    }
    SignedDuration::try_from_secs_f64(total?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_as_providers_name_it() {
        let now = "2027-01-01T00:00:00Z".parse().unwrap();
        for (message, seconds) in [
            ("429 Rate limit reached. Please try again in 1m30.5s. Visit", Some(90)),
            ("You have hit your usage limit (plus plan). Try again in ~42 min.", Some(2520)),
            ("Server requested 3600s retry delay (max: 60s).", Some(3600)),
            (r#"429 {"retryDelay": "37s"}"#, Some(37)),
            (r#"{"resets_in_seconds":7200,"resets_at":1798765200}"#, Some(7200)),
            ("Your quota will reset after 2 hours and 5 minutes.", Some(7500)),
            ("The limit resets at 2027-01-01T03:00:00+01:00.", Some(7200)),
            ("503 busy (retry after 20)", Some(20)),
            ("429 Requested 5000 tokens; the limit resets at 2027-01-01 03:00:00", None),
            ("503 Service unavailable", None),
        ] {
            assert_eq!(named_wait(message, now).map(|it| it.as_secs()), seconds, "{message}");
            assert!(will_pass(&format!("429 {message}"), false));
        }
    }

    #[test]
    fn only_what_needs_no_money_and_no_person_will_pass() {
        assert!(will_pass("You've hit your session limit · resets 3am", false));
        assert!(will_pass("ERROR: We’re currently experiencing high demand", false));
        assert!(!will_pass("You've hit your monthly spend limit", false));
        assert!(!will_pass("429 insufficient_quota", true) && !will_pass("401 bad key", false));
    }
}
