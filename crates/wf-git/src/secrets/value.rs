//! Telling a real password from what stands in for one.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{compile, is_among};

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
        matches!(word, "me" | "this" | "") || is_among(word, STAND_INS)
    };
    is_reference || has_sign_of_a_sample(&lower) || words.all(is_filler)
}

/// For each letter from `a` to `z`, the letters that often follow it in words and names.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklorstuy",
    "abdeiorsuy",
    "abcdefgilmnpqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeis",
    "adeilostuy",
    "abeilmopsuy",
    "acdefgiklnopstuvy",
    "abcdfgiklmnoprstuvwx",
    "aehiloprstuy",
    "lu",
    "acdegiklmnorstuvy",
    "acehiklopqstuwy",
    "acehiloprstuy",
    "abcdegilmnprst",
    "aeio",
    "aehinors",
    "aeipt",
    "eimnops",
    "aeio",
];

/// Whether `value` seems to come from a generator: neighbours in it are often unlike those in words
/// and names.
pub(super) fn looks_generated(value: &str) -> bool {
    let (mut pairs, mut odd) = (0, 0);
    for pair in value.as_bytes().windows(2) {
        if pair.iter().all(u8::is_ascii_alphanumeric) {
            pairs += 1;
            odd += usize::from(is_odd(pair[0], pair[1]));
        }
    }
    let is_hex = value.len() >= 16
        && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && odd >= 3;
    let percent = if pairs < 20 { 45 } else { 35 };
    let is_random = value.len() >= 8 && odd >= 5 && odd * 100 >= pairs * percent;
    (is_hex || is_random) && !is_something_else(value)
}

fn is_odd(first: u8, second: u8) -> bool {
    if first.is_ascii_digit() || second.is_ascii_digit() {
        return first.is_ascii_digit() != second.is_ascii_digit();
    }
    let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
    (first.is_ascii_lowercase() && second.is_ascii_uppercase())
        || !followers.as_bytes().contains(&second.to_ascii_lowercase())
}

/// Whether `value` is a sample, a template, an address, a digest or something encrypted.
fn is_something_else(value: &str) -> bool {
    static OTHER: LazyLock<Regex> = LazyLock::new(|| {
        compile(concat!(
            r"^(?:ENC[\[(]|encrypted:|\{cipher\}|arn:|sha\d+[-:$]|h1:|pbkdf2|\$(?:2[aby]?|[156]|argon2\w*)\$",
            r"|p[kh]_(?:live|test)_|[sr]k_test_|ssh-|[~.]{0,2}/[\w.-]{1,12}/)",
            r"|^\$\w+$|[$#]\{[\w.:-]+\}|\{\{.*\}\}|^<.*>$|^\{.*\}$|://|\.\.\.|\*\*\*|[^ -~]",
        ))
    });
    has_sign_of_a_sample(&value.to_ascii_lowercase()) || OTHER.is_match(value.as_bytes())
}

/// Whether `value` is unlikely to turn up in a text for any other reason than being a secret.
pub(super) fn is_rare(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_mixed = value.len() >= 8 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let has_sign = value.len() >= 8 && value.contains(['!', '#', '%', '&', '*', '?', '@', '^']);
    let is_path = value.starts_with(['/', '~', '.']);
    let is_chosen = (is_mixed || has_sign || value.len() >= 16) && !is_path && !is_stand_in(value);
    is_chosen || looks_generated(value)
}
