//! What counts as a secret only in files of a certain name or format.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::keys::{self, Naming};
use super::names::Kind;
use super::settings::{self, Setting};
use super::{Finding, IsOld, compile, places, value};

pub(super) fn find(kind: Kind, content: &[u8]) -> Vec<Finding> {
    let mut found = match kind {
        Kind::Secret if is_raw_key(content) => vec![Finding::bare("a key", 0..content.len())],
        Kind::Secret => bare_lines(content),
        Kind::Login => [logins(content), bare_lines(content)].into_iter().flatten().collect(),
        _ => Vec::new(),
    };
    let is_for_secrets = matches!(kind, Kind::Environment | Kind::Template | Kind::Login);
    let what = format_of(content).or(is_for_secrets.then_some("a real password or key"));
    if let Some(what) = what {
        let settings = settings::all(content).into_iter();
        found.extend(
            settings.filter(|it| value::looks_generated(it.value)).map(|it| it.found_as(what)),
        );
        found.extend(unnamed(content, what));
    }
    found.extend(in_a_table(content));
    found.extend(binary_key(content));
    found
}

/// In the settings of a client, any password counts.
fn logins(content: &[u8]) -> Vec<Finding> {
    const WHAT: &str = "a login to a registry or a server";
    let is_real = |Setting { naming, value, .. }: &Setting<'_>| {
        *naming >= Naming::Secret
            && value.len() >= 4
            && !value.contains(' ')
            && !value::is_stand_in(value)
    };
    let settings = settings::all(content).into_iter().filter(is_real);
    settings.map(|setting| setting.found_as(WHAT)).collect()
}

/// In a file that is made for secrets, a value that has the shape of a key needs no telling name.
fn unnamed(content: &[u8], what: &'static str) -> Vec<Finding> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| compile(r#"(?m)[:=][ \t]*["']?([\w+/-]{28,}=*)(?:["']|\r?$)"#));
    static ENCRYPTED: LazyLock<Regex> = LazyLock::new(|| compile(r"ENC\[|EJ\[|encryptedData"));
    let mut values = places::groups(&VALUE, content);
    values.retain(|(_, value)| settings::is_like_a_key(value));
    if values.is_empty() || ENCRYPTED.is_match(content) {
        return Vec::new();
    }
    values
        .into_iter()
        .map(|(at, _)| Finding { is_sure: false, ..Finding::bare(what, at) })
        .collect()
}

/// Bytes that were no text have come here as replacement characters.
fn is_raw_key(content: &[u8]) -> bool {
    content.len() <= 2048 && String::from_utf8_lossy(content).matches('\u{fffd}').count() >= 4
}

/// The lines that are nothing but a secret. A file's only line may be any password.
fn bare_lines(content: &[u8]) -> Vec<Finding> {
    const WHAT: &str = "a password or a key";
    static LINE: LazyLock<Regex> = LazyLock::new(|| compile(r"(?m)^[ \t]*([^\s#](?:.*\S)?)"));
    let lines = places::groups(&LINE, content);
    // These mark what is public or encrypted, since a private key is found by its own rule.
    if lines.iter().any(|(_, line)| line.starts_with("-----") || line.starts_with("$ANSIBLE")) {
        return Vec::new();
    }
    let is_alone = lines.len() == 1;
    let found = lines.into_iter().filter_map(|(secret, line)| {
        let is_plain = !line.trim_end_matches('=').contains(['=', ':', '"', '(']);
        let is_sure =
            (value::looks_generated(line) && (is_plain || is_alone)) || value::is_hex(line);
        let may_be = is_alone
            && is_plain
            && !line.ends_with('=')
            && line.len() >= 6
            && !value::is_stand_in(line);
        (is_sure || may_be).then(|| Finding { is_sure, ..Finding::bare(WHAT, secret) })
    });
    found.collect()
}

/// The passwords in a column of comma-separated values, as a browser exports them.
fn in_a_table(content: &[u8]) -> Vec<Finding> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| compile(r#"^[\w "]+(?:,[\w "]+)+\r?\n"#));
    let Some(header) = HEADER.find(content) else { return Vec::new() };
    let names = String::from_utf8_lossy(header.as_bytes());
    let column = names.split(',').position(|name| keys::naming(name) >= Naming::Secret);
    let Some(column) = column else { return Vec::new() };
    let cell = compile(&format!(r#"\n(?:(?:"[^"\n]*"|[^,\n]*),){{{column}}}"?([^",\r\n]+)"#));
    let cells = places::groups(&cell, content).into_iter();
    cells
        .filter_map(|(at, cell)| Finding::bare("a password or a key", at).if_password(cell))
        .collect()
}

/// A private key in DER opens with its length and its version, and then a number or an algorithm.
fn binary_key(content: &[u8]) -> Option<Finding> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| compile(r"(?s)^0.{1,9}\x02\x01(?:\x00(?:0.\x06|\x02)|\x01\x04[ 0B])"));
    START.is_match(content).then(|| Finding::bare("a private key", 0..content.len()))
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
