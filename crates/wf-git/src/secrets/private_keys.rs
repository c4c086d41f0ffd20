//! Private keys, whether they stand in a file, a string, a log or part of a diff.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Finding, compile, value};

const WHAT: &str = "a private key";

/// Room between two lines of a key for quotes, a log's prefix or a header.
const MAX_GAP: usize = 120;
const MAX_KEY_BYTES: usize = 32 << 10;

pub(super) fn find(text: &[u8]) -> Vec<Finding> {
    static EDGE: LazyLock<Regex> = LazyLock::new(|| {
        compile(concat!(
            r"(----[- ]BEGIN [A-Z0-9 ]*(?:PRIVATE KEY(?: BLOCK)?|Static key V1)[- ]----|Private-Lines: \d+)",
            r"|----[- ]END [A-Z0-9 ]*PRIVATE KEY",
        ))
    });
    static DASHES: LazyLock<Regex> =
        LazyLock::new(|| compile(r"----[- ](?:BEGIN|END) |Private-MAC"));
    let mut found = Vec::new();
    let mut done = 0;
    for edge in EDGE.captures_iter(text) {
        let whole = edge.get_match();
        if edge.get(1).is_some() {
            let limit = text.len().min(whole.end() + MAX_KEY_BYTES);
            let next = DASHES.find_at(&text[..limit], whole.end());
            let within = whole.end()..next.map_or(limit, |next| next.start());
            let first = bodies(text, within).into_iter().next();
            let key = first.filter(|body| body.start - whole.end() <= MAX_GAP);
            found.extend(
                key.map(|secret| Finding { from: whole.start(), ..Finding::bare(WHAT, secret) }),
            );
            done = found.last().map_or(0, |key| key.secret.end).max(whole.end());
        } else {
            // A hunk of a diff may show only the end of a key.
            let start = whole.start().saturating_sub(MAX_KEY_BYTES).max(done).min(whole.start());
            let last = bodies(text, start..whole.start()).pop();
            let key = last.filter(|body| is_filler(&text[body.end..whole.start()]));
            found.extend(key.map(|secret| Finding::bare(WHAT, secret)));
            done = whole.end();
        }
    }
    found
}

/// The runs of Base64 lines in a part of `text`.
fn bodies(text: &[u8], within: Range<usize>) -> Vec<Range<usize>> {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| compile(r"\\[nr]|[A-Za-z0-9/][A-Za-z0-9+/]*=*"));
    let mut bodies: Vec<Range<usize>> = Vec::new();
    for line in LINE.find_iter(&text[within.clone()]).filter(|line| line.as_bytes()[0] != b'\\') {
        let range = within.start + line.start()..within.start + line.end();
        // An encrypted key's header has a salt after a comma.
        let is_full = line.len() >= 32 && !text[..range.start].ends_with(b",");
        let is_last_line = |previous: usize| {
            let (before, after) = (&text[previous..range.start], &text[range.end..within.end]);
            let is_padded = text[range.end - 1] == b'=';
            (is_filler(before) && (is_padded || is_filler(after)))
                || (is_padded && after.starts_with(b"\n"))
        };
        match bodies.last_mut() {
            Some(body) if is_full && range.start - body.end <= MAX_GAP => body.end = range.end,
            Some(body) if range.start - body.end <= MAX_GAP && is_last_line(body.end) => {
                body.end = range.end;
            }
            _ if is_full && is_random(&String::from_utf8_lossy(line.as_bytes())) => {
                bodies.push(range);
            }
            _ => {}
        }
    }
    bodies
}

fn is_random(line: &str) -> bool {
    value::oddness(line) >= 25 && !value::has_sign_of_a_sample(line)
}

/// Whether `gap` has only what ends a line or joins strings.
fn is_filler(gap: &[u8]) -> bool {
    static FILLER: LazyLock<Regex> = LazyLock::new(|| compile(r#"^(?:[\s"'+,.#*/>-]|\\+[nr]?)*$"#));
    FILLER.is_match(gap)
}
