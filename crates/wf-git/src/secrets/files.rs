//! What counts as a secret only in files of a certain name or format.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::keys::{self, Naming};
use super::names::Kind;
use super::{Finding, IsOld, compile, settings, value};

pub(super) fn find(kind: Kind, content: &[u8]) -> Vec<Finding> {
    let is_generated = |_, value: &str| value::looks_generated(value);
    match kind {
        Kind::Login => {
            settings::find_where(content, "a login to a registry or a server", |_, it| {
                it.len() >= 4 && !it.contains(' ') && !value::is_stand_in(it)
            })
        }
        Kind::Template => settings::find_where(content, "a real password or key", is_generated),
        _ => format_of(content)
            .map_or_else(Vec::new, |what| settings::find_where(content, what, is_generated)),
    }
}

/// Tells the logins that are kept in files of any name.
fn format_of(content: &[u8]) -> Option<&'static str> {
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
    FORMATS.iter().find(|(_, sign)| sign.is_match(content)).map(|(what, _)| *what)
}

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
        if let Some((key, value)) = variable(&text) {
            let names_a_secret = keys::naming(key) != Naming::Nothing;
            let counts = if text.starts_with('#') {
                names_a_secret && value::looks_generated(value)
            } else if is_new_file {
                !value.is_empty()
            } else {
                names_a_secret && !value::is_stand_in(value)
            };
            if counts && !is_old(line.trim_ascii()) {
                return Some(at);
            }
        }
        at += line.len() + 1;
    }
    None
}

/// The key and the value on a line of an environment file.
pub(super) fn variable(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=')?;
    let value = value.trim();
    let value = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].split(quote).next()?,
        _ => value.split(" #").next()?.trim_end(),
    };
    Some((key.split_whitespace().last()?, value))
}
