//! Writing and reading the `Key: value` lines that end a commit message. Pure.

use std::ops::Range;

use wf_base::text;

use crate::wrap::{self, COLUMNS};

/// A trailer on lines of at most [`COLUMNS`]. Git reads a line that starts with a space as more of
/// the value. A word that is too long for any line is split, and is read back with a space in it.
pub(crate) fn folded(key: &str, value: &str) -> String {
    let mut runs = vec![format!("{}:", text::one_line(key))];
    runs.extend(text::one_line(value).split(' ').flat_map(|word| wrap::pieces(word, COLUMNS - 1)));
    wrap::lay_out("", " ", &runs).join("\n")
}

pub(crate) fn is_key(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// The key, if `line` is the first line of a trailer.
fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let is_trailer = is_key(key) && (rest.is_empty() || rest.starts_with([' ', '\t']));
    is_trailer.then_some(key)
}

/// Whether `paragraph` holds trailers and nothing else.
pub(crate) fn is_block(paragraph: &str) -> bool {
    let has_value = |line: &str| key_of(line).is_some() && line.contains(": ");
    paragraph.lines().next().is_some_and(has_value)
        && paragraph.lines().all(|line| key_of(line).is_some() || line.starts_with(' '))
}

/// A trailer as it stands in a message.
pub(crate) struct Trailer<'a> {
    pub key: &'a str,
    /// If it is folded, it holds the line breaks.
    pub value: &'a str,
    /// Its lines, without the last line break.
    pub place: Range<usize>,
}

/// The trailers anywhere below the subject, because a squashed commit has them in mid-message.
pub(crate) fn all_in(message: &str) -> Vec<Trailer<'_>> {
    let mut trailers = Vec::new();
    let mut lines = message.split('\n').peekable();
    let mut start = lines.next().map_or(0, |subject| subject.len() + 1);
    while let Some(line) = lines.next() {
        let mut end = start + line.len();
        if let Some(key) = key_of(line.trim_end()) {
            while let Some(more) = lines.next_if(|next| next.starts_with([' ', '\t'])) {
                end += 1 + more.len();
            }
            let value = message[start + key.len() + 1..end].trim();
            trailers.push(Trailer { key, value, place: start..end });
        }
        start = end + 1;
    }
    trailers
}

/// Whether `message` has this trailer, however it is folded.
pub(crate) fn is_in(message: &str, key: &str, value: &str) -> bool {
    let without_spaces = |value: &str| text::one_line(value).replace(' ', "");
    let key = text::one_line(key);
    let wanted = without_spaces(value);
    all_in(message).iter().any(|found| found.key == key && without_spaces(found.value) == wanted)
}

/// `message` without the trailers that are `unwanted`, and without a paragraph that had only those.
pub(crate) fn without(message: &str, unwanted: impl Fn(&Trailer<'_>) -> bool) -> String {
    let mut rest = message.to_owned();
    for found in all_in(message).into_iter().rev().filter(unwanted) {
        let (before, after) = (&rest[..found.place.start], &rest[found.place.end..]);
        let is_alone = before.ends_with("\n\n") && after.starts_with("\n\n");
        rest = before[..before.len() - if is_alone { 2 } else { 1 }].to_owned() + after;
    }
    rest.trim_end().to_owned()
}

/// `message` with `line` as its last trailer. It is not folded: forges read an address on one line.
pub(crate) fn appended(message: &str, line: &str) -> String {
    let message = message.trim_end();
    let has_trailers = message.rsplit_once("\n\n").is_some_and(|(_, last)| is_block(last));
    format!("{message}\n{}{line}\n", if has_trailers { "" } else { "\n" })
}

/// Whether a conventional-commits parser takes `line` for the start of a breaking change's note.
/// The older ones ignore case, allow a bullet, and need no colon.
pub(crate) fn starts_note(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '*', '|']).to_ascii_lowercase();
    ["breaking change", "breaking-change", "breaking:"].iter().any(|sign| line.starts_with(sign))
}
