//! Making text from the forge fit for a terminal and for a prompt.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};
use wf_base::text;

const MAX_LINE_CHARS: usize = 300;

/// What `text::printable` would leave behind.
static UNWANTED: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        // In JSON, gh has already rewritten the escape of a colour as `^[`.
        r"\^\[\[[0-9;]*[mK]",
        // A model reads these characters, but the person who approves the text cannot see them.
        r"[\u{200B}\u{2060}\u{FEFF}\u{E0000}-\u{E007F}\u{E0100}-\u{E01EF}]",
    ];
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

/// `raw` without escapes, control characters or invisible text.
pub(crate) fn block(raw: &str) -> String {
    text::printable(&UNWANTED.replace_all(raw, ""))
}

/// A clean [`block`] as one short line.
pub(crate) fn line(raw: &str) -> String {
    text::gist(&block(raw), MAX_LINE_CHARS)
}

/// Reads a field that may be null as a clean [`line()`].
pub(crate) fn line_field<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    let raw = Option::<String>::deserialize(field)?;
    Ok(line(&raw.unwrap_or_default()))
}
