//! Values that are given to a key which names a secret, in any language or format.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::keys::{self, Naming};
use super::{Finding, compile, value};

/// Nothing longer is a password, and a line may be a whole minified file.
const MAX_VALUE_BYTES: usize = 4096;

/// What may stand between a key and a value in quotes.
const BEFORE_QUOTED: [&str; 6] = [
    // `KEY: &str = "`, `key string = "`, `key[] = "`
    r#"(?::? +[\w&'<>\[\].?| ]{1,24}?|\[\d*\]) *=\s*"#,
    // `env("KEY", default="`, `define('KEY', '`, `set :key, '`
    r#"\\?["']?,\s*(?:default *[=:] *)?"#,
    // `env.KEY || "`, `ENV.fetch("KEY") { "`
    r#"["'\])]* *(?:\|\||\?\?|\?:|or|\{)\s*"#,
    // `variable "key" { default = "`
    r#"" *\{[^{}]{0,200}?default *= *"#,
    // `setPassword("`, `key = []byte("`
    r#"(?:["'\]]* *:?= *[\w.:\[\]]+)?\(\s*"#,
    // `key =`, `key = (` and `keys = [`, where the value may be on the next line.
    r#"\\?["']?\]? *(?:=>|=|:) *[(\[]?\s*(?:[+-]\s+)?"#,
];

/// What may stand between a key and any value.
const BEFORE_ANY: [&str; 6] = [
    // `name: KEY` and `value: `, on one line or two.
    r#"["']?,?\s+(?:[+-]\s+)?["']?(?:\w+:)?(?i:value)["']? *[=:] *"#,
    r#"</key>\s*(?:[+-]\s*)?<string>"#,
    r#": *[>|]-?\r?\n[+-]?[ \t]+"#,
    r#"\\?["'`]?\]?\**[ \t]*(?:=>|:=|\?=|:-|={1,3}|:\**)[ \t]*"#,
    r#"["']?>(?:<!\[CDATA\[)?"#,
    r#"[ \t]+(?:is:? +)?"#,
];

/// A key that says something of a secret, and its value.
pub(super) struct Setting<'t> {
    pub naming: Naming,
    pub value: &'t str,
    from: usize,
    place: Range<usize>,
}

impl Setting<'_> {
    pub fn found_as(&self, what: &'static str) -> Finding {
        Finding { from: self.from, ..Finding::bare(what, self.place.clone()) }
    }
}

pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    let found = all(text).into_iter().filter_map(|setting| {
        let found = setting.found_as("a real password or key");
        match setting.naming {
            Naming::Password => found.if_password(setting.value),
            Naming::Secret => value::looks_generated(setting.value).then_some(found),
            Naming::Key => {
                is_like_a_key(setting.value).then_some(Finding { is_sure: false, ..found })
            }
            Naming::Perhaps | Naming::Nothing => None,
        }
    });
    found.collect()
}

/// A key may as well be one to look something up by: a name, a commit id, a digest or a UUID.
pub(super) fn is_like_a_key(value: &str) -> bool {
    let has_the_shape = if value::is_hex(value) {
        value.len() == 32
    } else {
        (28..=100).contains(&value.len())
            && value::oddness(value) >= 50
            && value.bytes().filter(u8::is_ascii_uppercase).count() >= 4
    };
    has_the_shape && value::looks_generated(value)
}

pub(super) fn all(text: &[u8]) -> Vec<Setting<'_>> {
    static STEM: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!(r"(?i:{})(?:[.-]?\w)*", keys::STEMS)));
    let settings = STEM.find_iter(text).filter_map(|stem| {
        let is_in_key = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
        let before = text[..stem.start()].iter().rev().take(80).take_while(is_in_key);
        let from = stem.start() - before.count();
        let key = String::from_utf8_lossy(&text[from..stem.end()]);
        let naming = keys::naming(&key);
        let is_plural = naming == Naming::Nothing && key.ends_with(['s', 'S']);
        let naming = if is_plural { keys::naming(&key[..key.len() - 1]) } else { naming };
        // In `<add key="Name" value="…">`, the first value is a name.
        let is_attribute = text[from..].starts_with(b"key=\"");
        // A badge's token shows only the badge.
        let is_of_a_badge = text[..from].ends_with(b".svg?");
        if naming == Naming::Nothing || is_attribute || is_of_a_badge {
            return None;
        }
        let place = value_after(text, stem.end())?;
        let has_any =
            |signs: &[u8]| text[stem.end()..place.start].iter().any(|it| signs.contains(it));
        let is_given = match &*key {
            // `MAX_TOKENS` is a count.
            _ if is_plural => has_any(b"["),
            // A variable that is passed on says nothing of the next argument.
            _ if text[stem.end()] == b',' => text[..from].ends_with(b":"),
            // Test runners print this before a name, and the other is a verb.
            "PASS" => has_any(b"="),
            "pass" | "Pass" => has_any(b"=:"),
            // In a list of paths, what comes after `/etc/passwd` is only the next one.
            _ => has_any(b"=:>") || !text[..from].ends_with(b"/"),
        };
        let value = str::from_utf8(&text[place.clone()]).ok().filter(|_| is_given)?;
        Some(Setting { naming, value, from, place })
    });
    settings.collect()
}

/// Where the value is of the key that ends at `at`, unless it is an expression.
fn value_after(text: &[u8], at: usize) -> Option<Range<usize>> {
    let rest = &text[at..text.len().min(at + MAX_VALUE_BYTES)];
    let place = quoted(rest).or_else(|| bare(rest))?;
    Some(at + place.start..at + place.end)
}

fn quoted(rest: &[u8]) -> Option<Range<usize>> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let before = [BEFORE_ANY, BEFORE_QUOTED].concat().join("|");
        compile(&format!(r#"^(?:{before})(?:[bru@\\]|""|'')?["'`][^"'`\n]"#))
    });
    let start = OPENING.find(rest)?.end() - 1;
    let quote = rest[start - 1];
    let end = start + rest[start..].iter().position(|byte| [quote, b'\n'].contains(byte))?;
    let is_escaped = rest[start - 2] == b'\\' && rest[end - 1] == b'\\';
    (rest[end] == quote).then(|| start..end - usize::from(is_escaped))
}

fn bare(rest: &[u8]) -> Option<Range<usize>> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!(r#"^(?:{})[^\s"'`<\\,;=:]"#, BEFORE_ANY.join("|"))));
    /// What follows the value: the rest of a list, a query or a line.
    static END: LazyLock<Regex> =
        LazyLock::new(|| compile(r#"[\s"'`<\\,;]|&[a-z_]{3}[\w%]*=|&amp;"#));
    /// A call, an index, a member or a literal that is no string.
    static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
        compile(concat!(
            r"^[&*!@$]*(?:[A-Za-z_]\w*(?:\.|::|->|\?\.))*[A-Za-z_]\w*[(\[{]",
            r"|^[&*!@$]*(?:[A-Za-z_]\w{0,15}(?:\.|::|->))+\w{1,19}\W*$|^[(\[{]",
        ))
    });
    let start = OPENING.find(rest)?.end() - 1;
    let end = END.find_at(rest, start).map_or(rest.len(), |end| end.start());
    let value = &rest[start..end];
    // Code without a space is seldom this long and last on its line, and a key with brackets is.
    let is_last = matches!(rest.get(end), None | Some(b'\r' | b'\n'));
    if end == MAX_VALUE_BYTES || (EXPRESSION.is_match(value) && !(is_last && value.len() >= 40)) {
        return None;
    }
    // A full stop or a bracket ends the sentence or the call that it stands in.
    Some(start..start + value.iter().rposition(|byte| !b".)]}".contains(byte))? + 1)
}
