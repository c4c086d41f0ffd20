//! Settings whose name says that their value is secret.
//!
//! Source code is full of such names, so they count only in files that hold settings.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, IsOld, compile, value};

/// A word in a key that ends with one of these names a secret, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 8] =
    ["password", "passwd", "passphrase", "secret", "token", "apikey", "credentials", "dbpass"];
const SECRET_WORDS: [&str; 7] =
    ["pass", "pwd", "pw", "key", "auth", "dockerconfigjson", "dockercfg"];
/// A key that ends with one of these is about a secret, and does not hold it.
const ABOUT_A_SECRET: &str = "algorithm days dir domain enabled endpoint expiration expiry file \
    header hours id length lifetime method minutes mode name path prefix provider ref required \
    seconds size timeout ttl type uri url user username";

/// Where an environment file sets a value that it should not. In a new file that is any value. A
/// project that already commits the file keeps plain settings in it.
pub(super) fn find_in_environment(
    content: &[u8],
    is_new_file: bool,
    is_old: IsOld<'_>,
) -> Option<usize> {
    let mut at = 0;
    for line in content.split(|byte| *byte == b'\n') {
        let text = String::from_utf8_lossy(line.trim_ascii());
        if let Some((key, value)) = text.split_once('=') {
            let value = value.trim().trim_matches(['"', '\'']);
            let counts = if text.starts_with('#') {
                names_a_secret(key) && value::looks_generated(value)
            } else if is_new_file {
                !value.is_empty()
            } else {
                names_a_secret(key) && !value::is_stand_in(value)
            };
            if counts && !is_old(line.trim_ascii()) {
                return Some(at);
            }
        }
        at += line.len() + 1;
    }
    None
}

/// In the settings of a client, any password counts.
pub(super) fn find_login(content: &[u8], is_old: IsOld<'_>) -> Option<Finding> {
    let at = find(content, is_old, |value| value.len() >= 4 && !value::is_stand_in(value))?;
    Some(Finding { what: "a login to a registry or a server", at })
}

/// In a template, only a password that nobody would make up as a sample counts.
pub(super) fn find_generated(content: &[u8], is_old: IsOld<'_>) -> Option<Finding> {
    let at = find(content, is_old, value::looks_generated)?;
    Some(Finding { what: "a real password or key", at })
}

/// Finds the logins that are kept in files of any name.
pub(super) fn find_by_content(content: &[u8], is_old: IsOld<'_>) -> Option<Finding> {
    static FORMATS: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
        [
            (
                "a login to a registry",
                compile(r#""auths"\s*:\s*\{|\.docker(?:configjson|cfg):|/:_(?:auth|password)"#),
            ),
            (
                "a login to a cluster",
                compile(r#"(?m)^(?:kind: Config\r?$|clusters:)|"current-context""#),
            ),
            ("a Kubernetes secret", compile(r#"(?m)^kind: "?Secret"?\r?$"#)),
        ]
    });
    let (what, _) = FORMATS.iter().find(|(_, sign)| sign.is_match(content))?;
    Some(Finding { what, at: find(content, is_old, value::looks_generated)? })
}

/// Where a key that names a secret has a value that `is_real`, in INI, TOML, YAML, JSON or XML.
fn find(content: &[u8], is_old: IsOld<'_>, is_real: fn(&str) -> bool) -> Option<usize> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        compile(r#"([\w.-]+)(?:["']?[ \t]*[=:][ \t]*["']?|" value="|>)([^\s"'<,]*)"#)
    });
    let mut from = 0;
    while let Some(found) = SETTING.captures_at(content, from) {
        let [key, value] = found.extract().1.map(String::from_utf8_lossy);
        if names_a_secret(&key) && is_real(&value) && !is_old(&found[0]) && !is_attribute(&found[0])
        {
            return Some(found.get(0)?.start());
        }
        // What seemed to be a value may be a setting itself, as in `host:443/:_authToken=…`.
        from = found.get(2)?.start();
    }
    None
}

/// In `<add key="Name" value="…">`, the first value is a name.
fn is_attribute(setting: &[u8]) -> bool {
    setting.starts_with(b"key=\"")
}

fn names_a_secret(key: &str) -> bool {
    let words = words_of(key);
    let is_secret = |word: &String| {
        SECRET_WORDS.contains(&word.as_str())
            || SECRET_ENDINGS.iter().any(|end| word.ends_with(end))
    };
    let is_public = |word: &String| matches!(word.as_str(), "public" | "publishable");
    let is_about = |word: &String| ABOUT_A_SECRET.split(' ').any(|known| known == word);
    words.iter().any(is_secret)
        && !words.iter().any(is_public)
        && !words.last().is_some_and(is_about)
}

/// The words of `DB_PASSWORD`, `db.password` or `dbPassword`, in lower case.
fn words_of(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in key.chars() {
        if previous.is_ascii_lowercase() && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_ascii_alphabetic() { character } else { ' ' });
        previous = character;
    }
    spaced.split_whitespace().map(str::to_ascii_lowercase).collect()
}
