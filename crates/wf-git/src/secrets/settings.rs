//! Values that are given to a key which names a secret, in any language or format.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::keys::{self, Naming};
use super::{Finding, compile, value};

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
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        let (quoted, any) = (BEFORE_QUOTED.join("|"), BEFORE_ANY.join("|"));
        let in_quotes = r#"(?:[bru@]|""|'')?(?:\\"[^"\\\n]+\\"|"[^"\n]+"|'[^'\n]+'|`[^`\n]+`)"#;
        compile(&format!(
            r#"^(?:(?:{any}|{quoted})({in_quotes})|(?:{any})([^\s"'`<\\,;=:][^\s"'`<\\,;]*))"#
        ))
    });
    static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"^[&*!@$]*(?:[A-Za-z_]\w*(?:\.|::|->|\?\.))*[A-Za-z_]\w*[(\[{]|^[&*!@$]*(?:[A-Za-z_]\w{0,15}(?:\.|::|->))+\w{1,19}\W*$|^[(\[{]",
        )
    });
    /// What follows a value with no quotes: the rest of a query, a sentence or a call.
    static END: LazyLock<Regex> = LazyLock::new(|| compile(r"&[a-z_]{3}[\w%]*=|&amp$|[.)\]}]+$"));
    // Nothing so long is a password, and a line may be a whole minified file.
    let rest = &text[at..text.len().min(at + 8192)];
    let groups = VALUE.captures(rest)?;
    if let Some(quoted) = groups.get(1) {
        let (quote, inside) = quoted.as_bytes().split_last()?;
        let opening = inside.iter().rposition(|byte| byte == quote)?;
        let closing = 1 + usize::from(quoted.as_bytes()[..opening].ends_with(b"\\"));
        return Some(at + quoted.start() + opening + 1..at + quoted.end() - closing);
    }
    let bare = groups.get(2)?;
    // Code without a space is seldom this long and last on its line, and a key with brackets is.
    let is_last = matches!(rest.get(bare.end()), None | Some(b'\r' | b'\n'));
    if EXPRESSION.is_match(bare.as_bytes()) && !(is_last && bare.len() >= 40) {
        return None;
    }
    let length = END.find(bare.as_bytes()).map_or(bare.len(), |end| end.start());
    Some(at + bare.start()..at + bare.start() + length)
}
