//! Telling a real password from what stands in for one.

/// Lower-case signs that a text is only there to show the shape.
const SAMPLE_SIGNS: [&str; 9] = [
    "example",
    "xxxxxx",
    "000000",
    "123456",
    "abcdef",
    "placeholder",
    "redacted",
    "your_",
    "your-",
];

/// Lower-case words that people put where a password will go.
const STAND_INS: &str = "admin bar baz change changeit changeme changethis dummy fake false foo \
    foobar guest here key mysql no none null pass passwd password postgres pw pwd replace root \
    sample secret test todo token true user x xxx yes";

pub(super) fn has_sign_of_a_sample(lower_case: &str) -> bool {
    SAMPLE_SIGNS.iter().any(|sign| lower_case.contains(sign))
}

/// Whether `value` is empty, refers to a value that is kept elsewhere, or says "fill me in".
pub(super) fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_reference = value.starts_with(['$', '<', '{', '[', '(', '`'])
        || ["${", "{{", "#{", "$(", "%s", "%(", "...", "***", "://"]
            .iter()
            .any(|it| value.contains(it))
        || (value.starts_with(['%', '@']) && value.ends_with(['%', '@']))
        || value.starts_with("ENC[");
    let mut words = lower.split(['-', '_', ' ']).filter(|word| !word.is_empty());
    let is_filler = |word: &str| {
        let word = word.strip_prefix("my").filter(|rest| *rest != "sql").unwrap_or(word);
        matches!(word, "me" | "this" | "") || STAND_INS.split(' ').any(|known| known == word)
    };
    is_reference || has_sign_of_a_sample(&lower) || words.all(is_filler)
}

/// Whether `value` seems to come from a generator: it keeps changing between lower case, upper case
/// and digits, as words and names do not.
pub(super) fn looks_generated(value: &str) -> bool {
    let mut changes = 0;
    for pair in value.as_bytes().windows(2) {
        let are_alphanumeric = pair.iter().all(u8::is_ascii_alphanumeric);
        let digit_meets_letter = pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
        let case_rises = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        if are_alphanumeric && (digit_meets_letter || case_rises) {
            changes += 1;
        }
    }
    value.len() >= 8 && changes >= 3 && changes * 7 >= value.len() && !is_stand_in(value)
}
