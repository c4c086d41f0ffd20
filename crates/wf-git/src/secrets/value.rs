//! Telling a real password from what stands in for one.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{compile, encoded, is_among, keys};

/// Lower-case signs that a text is only there to show the shape.
const SAMPLE_SIGNS: &str =
    "example xxxxxx 000000 123456 abcdef placeholder redacted your_ your- dummy changeme";

/// Lower-case words that people put where a password will go.
const STAND_INS: &str = "admin bar baz change changeit changeme changethis demo dummy fake false foo \
    foobar guest here inherit key me mysql no none null pass passwd password postgres pw pwd read \
    replace root sample secret test this todo token true user write x xxx yes";

/// Signs that no name, path or Base64 has.
const SIGNS: &[u8] = b"!#$%&*?@^";

/// For each letter from `a` to `z`, the letters that often follow it in words and names.
const FOLLOWERS: [&str; 26] = [
    "abcdfgiklmnprstuvwxy",
    "abeijlorsuy",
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
    "aeiptx",
    "eimnops",
    "aeioz",
];

pub(super) fn has_sign_of_a_sample(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    SAMPLE_SIGNS.split(' ').any(|sign| lower.contains(sign))
}

/// Whether `value` is empty, refers to a value that is kept elsewhere, or says "fill me in".
pub(super) fn is_stand_in(value: &str) -> bool {
    let is_reference = value.starts_with(['$', '<', '{', '[', '(', '`', '!'])
        || ["${", "#{", "$(", "%s", "%("].iter().any(|it| value.contains(it))
        || (value.starts_with(['%', '@']) && value.ends_with(['%', '@']));
    is_reference || is_filler(value) || is_something_else(value)
}

fn is_filler(value: &str) -> bool {
    let lower = unescaped(value).to_ascii_lowercase();
    lower.split(['/', '-', '_', ' ', ':']).all(|word| {
        let word = word.strip_prefix("my").filter(|rest| *rest != "sql").unwrap_or(word);
        word.is_empty() || is_among(word, STAND_INS)
    })
}

/// `value` with a slash for each escape of a URL, whose digits say nothing of it.
fn unescaped(value: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| compile("%[0-9A-F]{2}"));
    String::from_utf8_lossy(&ESCAPE.replace_all(value.as_bytes(), b"/")).into_owned()
}

/// Whether `value` is a sample, or has a shape that no password has.
fn is_something_else(value: &str) -> bool {
    const SHAPES: [&str; 6] = [
        // Encrypted.
        r"^(?:ENC[\[(]|EJ\[|encrypted:|vault:|\{cipher\}|AQICAH|Ag[A-D]\S{300})",
        // A digest.
        r"^(?:sha\d+[-:$]|h1:|pbkdf2|\$(?:2[aby]?|[156]|argon2\w*)\$)",
        // Meant to be seen.
        r"^(?:pk_(?:live|test)_|pk\.eyJ|phc_|ssh-|ecdsa-|0x[[:xdigit:]]{40}$)",
        // An address, a path or a version.
        r"://|^arn:|^[~.]{0,2}/(?:[a-z.]{3,12}|Users)/|^[v^~]?\d+\.\d+[.-]|^\d{4}-\d\d-\d\d",
        // A template.
        r"^\$\w+$|[$#]\{[\w.:-]+\}|\{\{.*\}\}|^<.*>$|^\{.*\}$|^%\(\w+\)s|\.\.\.|\*\*\*",
        // A pattern.
        r"\[[^\]]*(?:a-z|A-Z|0-9|\\w)|\\[dswb][+*{]",
    ];
    static ANY: LazyLock<Regex> = LazyLock::new(|| compile(&SHAPES.join("|")));
    let is_encoded_filler = || encoded::text_of(value).is_some_and(|it| is_filler(it.trim_end()));
    has_sign_of_a_sample(value) || ANY.is_match(value.as_bytes()) || is_encoded_filler()
}

/// Whether `value` seems to come from a generator.
pub(super) fn looks_generated(value: &str) -> bool {
    let enough = if value.len() < 20 { 45 } else { 35 };
    let is_random = oddness(value) >= enough || (is_hex(value) && oddness(value) > 0);
    // Only a long run of signs has spaces in it by chance.
    let is_prose = value.contains(' ') && (value.len() < 40 || signs_in(value) < 4);
    is_random && value.is_ascii() && !is_prose && !is_something_else(value)
}

/// Whether `value` is long enough for a key, and has only hexadecimal digits and hyphens.
pub(super) fn is_hex(value: &str) -> bool {
    value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

fn signs_in(value: &str) -> usize {
    value.bytes().filter(|byte| byte.is_ascii_punctuation() && !b"-_./:,".contains(byte)).count()
}

/// How many in a hundred of the neighbours in `value` are unlike those in words and names. Too few
/// to tell by count as none.
pub(super) fn oddness(value: &str) -> usize {
    let (mut pairs, mut odd) = (0, 0);
    let mut previous = b' ';
    for pair in unescaped(value).as_bytes().windows(2) {
        let (first, second) = (pair[0], pair[1]);
        if first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric() {
            pairs += 1;
            odd += usize::from(is_odd(previous, first, second));
        } else if first != second && (SIGNS.contains(&first) || SIGNS.contains(&second)) {
            pairs += 1;
            odd += 1;
        }
        previous = first;
    }
    if odd < 5 { 0 } else { odd * 100 / pairs }
}

fn is_odd(previous: u8, first: u8, second: u8) -> bool {
    if first.is_ascii_digit() || second.is_ascii_digit() {
        return first.is_ascii_digit() != second.is_ascii_digit();
    }
    let case_rises = first.is_ascii_lowercase() && second.is_ascii_uppercase();
    let capitals_end =
        previous.is_ascii_uppercase() && first.is_ascii_uppercase() && second.is_ascii_lowercase();
    let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
    let is_usual = first == second || followers.as_bytes().contains(&second.to_ascii_lowercase());
    case_rises || capitals_end || !is_usual
}

/// Whether `value` is the kind of password that a person thinks up or is asked to type: a word with
/// digits and signs, several words, or a run of small letters.
pub(super) fn looks_chosen(value: &str) -> bool {
    static TYPED: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^(?:[a-z]{4}(?: ?[a-z]{4}){3}|[[:alnum:]]{12,})$"));
    static WORDS: LazyLock<Regex> = LazyLock::new(|| compile(r"^[a-z]{3,9}(?:-[a-z]{3,9}){3,}$"));
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_numbered = value.ends_with(|last: char| last.is_ascii_digit())
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_dressed_up = has(u8::is_ascii_alphabetic)
        && has(u8::is_ascii_digit)
        && value.bytes().all(|byte| byte.is_ascii_graphic())
        && (signs_in(value) > 0 || is_numbered);
    let is_typed = TYPED.is_match(value.as_bytes()) && oddness(value) >= 30;
    let is_strong = value.len() >= 12 && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let is_made_up = || {
        let plain = value.replace('0', "o").replace('3', "e").replace('@', "a").replace('$', "s");
        [keys::words_of(value), keys::words_of(&plain)].concat().iter().any(|word| {
            let is_filler = (word.len() > 2 && is_among(word, STAND_INS))
                || word.contains("passw")
                || word.contains("secret");
            word.starts_with("test") || (is_filler && !is_strong)
        })
    };
    value.len() >= 8
        && (is_dressed_up || is_typed || WORDS.is_match(value.as_bytes()))
        && !is_stand_in(value)
        && !is_made_up()
}

/// Whether `value` is unlikely to turn up in a text for any other reason than being a secret.
pub(super) fn is_rare(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_mixed = has(u8::is_ascii_alphabetic) && (has(u8::is_ascii_digit) || signs_in(value) > 0);
    let is_path = value.starts_with(['/', '~', '.']);
    let is_unusual = value.len() >= if is_mixed { 8 } else { 16 };
    (is_unusual && !is_path && !is_stand_in(value)) || looks_generated(value)
}
