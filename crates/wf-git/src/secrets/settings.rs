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
    // `env("KEY", default="`, `define('KEY', '`
    r#"\\?["'],\s*(?:default *[=:] *)?"#,
    // `env.KEY || "`, `ENV.fetch("KEY") { "`
    r#"["'\])]* *(?:\|\||\?\?|\?:|or|\{)\s*"#,
    // `variable "key" { default = "`
    r#"" *\{[^{}]{0,200}?default *= *"#,
    // `setPassword("`, `key = []byte("`
    r#"(?:["'\]]* *:?= *[\w.:\[\]]+)?\(\s*"#,
    // `key =` and `key = (` with the value on the next line.
    r#"\\?["']?\]? *(?:=>|=|:) *\(?\s*(?:[+-]\s+)?"#,
];

/// What may stand between a key and any value.
const BEFORE_ANY: [&str; 6] = [
    // `name: KEY` and `value: `, on one line or two.
    r#"["']?,?\s+(?:[+-]\s+)?["']?(?i:value)["']? *[=:] *"#,
    r#"</key>\s*(?:[+-]\s*)?<string>"#,
    r#": *[>|]-?\r?\n[+-]?[ \t]+"#,
    r#"\\?["'`]?\]?\**[ \t]*(?:=>|:=|\?=|:-|={1,3}|:\**)[ \t]*"#,
    r#"["']?>(?:<!\[CDATA\[)?"#,
    r#"[ \t]+(?:is:? +)?"#,
];

/// The settings whose key names a secret and whose value looks generated.
pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    find_where(text, "a real password or key", |naming, value| {
        naming >= Naming::Secret && value::looks_generated(value)
    })
}

pub(super) fn find_where(
    text: &[u8],
    what: &'static str,
    is_real: fn(Naming, &str) -> bool,
) -> Vec<Finding> {
    static STEM: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!(r"(?i:{})(?:[.-]?\w)*", keys::STEMS)));
    let mut found = Vec::new();
    for stem in STEM.find_iter(text) {
        let is_in_key = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
        let from =
            stem.start() - text[..stem.start()].iter().rev().take(80).take_while(is_in_key).count();
        let Some(secret) = value_after(text, stem.end()) else { continue };
        let key = String::from_utf8_lossy(&text[from..stem.end()]);
        let naming = keys::naming(&key);
        // In `<add key="Name" value="…">`, the first value is a name.
        let is_attribute = text[from..].starts_with(b"key=\"");
        if naming != Naming::Nothing
            && !is_attribute
            && is_real(naming, &String::from_utf8_lossy(&text[secret.clone()]))
        {
            found.push(Finding { what, secret, from });
        }
    }
    found
}

/// Where the value is of the key that ends at `at`, unless it is an expression.
fn value_after(text: &[u8], at: usize) -> Option<Range<usize>> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        let (quoted, any) = (BEFORE_QUOTED.join("|"), BEFORE_ANY.join("|"));
        let in_quotes = r#"[bru@]?(?:\\"[^"\\\n]+\\"|"[^"\n]+"|'[^'\n]+'|`[^`\n]+`)"#;
        compile(&format!(
            r#"^(?:(?:{any}|{quoted})({in_quotes})|(?:{any})([^\s"'`<\\,;=:][^\s"'`<\\,;]*))"#
        ))
    });
    /// Code, or the rest of a query, that follows an unquoted value.
    static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"^[&*!@$]*(?:[A-Za-z_]\w*(?:\.|::|->|\?\.))*[A-Za-z_]\w*[(\[{]|^[&*!@$]*(?:[A-Za-z_]\w{0,15}(?:\.|::|->))+\w{1,19}\W*$|^[(\[{]",
        )
    });
    static END: LazyLock<Regex> = LazyLock::new(|| compile(r"&\w+=|[.)\]}]+$"));
    // Nothing so long is a password, and a line may be a whole minified file.
    let rest = &text[at..text.len().min(at + 8192)];
    if !VALUE.is_match(rest) {
        return None;
    }
    let groups = VALUE.captures(rest)?;
    if let Some(quoted) = groups.get(1) {
        let opening = quoted.as_bytes().iter().position(|byte| b"\"'`".contains(byte))?;
        let closing = 1 + usize::from(quoted.as_bytes()[..opening].ends_with(b"\\"));
        return Some(at + quoted.start() + opening + 1..at + quoted.end() - closing);
    }
    let bare = groups.get(2).filter(|bare| !EXPRESSION.is_match(bare.as_bytes()))?;
    let length = END.find(bare.as_bytes()).map_or(bare.len(), |end| end.start());
    Some(at + bare.start()..at + bare.start() + length)
}
