//! Finds function bodies by their indentation, so that the parser can skip them.
//!
//! Tests are often more than half of a project's text, and the map shows nothing from inside a
//! function. Where the layout leaves any doubt, the body is not skipped.

use tree_sitter::{Point, Range};

const KEYWORDS: [&str; 7] =
    ["async def ", "async fn ", "def ", "fn ", "fun ", "func ", "function "];

struct Line<'a> {
    start: usize,
    indent: usize,
    code: &'a str,
}

/// The parts of `text` outside function bodies, in order. The last runs to the end.
pub fn outside_bodies(text: &str) -> Vec<Range> {
    let mut offset = 0;
    let lines: Vec<_> = (text.split_inclusive('\n'))
        .map(|line| {
            let start = offset;
            offset += line.len();
            Line {
                start,
                indent: line.len() - line.trim_ascii_start().len(),
                code: line.trim_ascii(),
            }
        })
        .collect();
    let start_of = |row: usize| lines.get(row).map_or(text.len(), |line| line.start);
    let rows = |first: usize, end: usize| Range {
        start_byte: start_of(first),
        end_byte: start_of(end),
        start_point: Point::new(first, 0),
        end_point: Point::new(end, 0),
    };
    let (mut kept, mut first, mut row) = (Vec::new(), 0, 0);
    while row < lines.len() {
        match body(&lines, row).filter(|(from, to)| is_whole(&text[start_of(*from)..start_of(*to)]))
        {
            Some((from, to)) => {
                kept.push(rows(first, from));
                (first, row) = (to, to);
            }
            None => row += 1,
        }
    }
    kept.push(rows(first, lines.len()));
    kept
}

/// The first row of the body of a function that starts at `row`, and the row after its last.
fn body(lines: &[Line<'_>], row: usize) -> Option<(usize, usize)> {
    let Line { indent, code, .. } = lines[row];
    KEYWORDS.iter().find(|keyword| code.starts_with(**keyword))?;
    let next_outer = |row: usize| {
        let is_outer = |line: &Line<'_>| line.indent <= indent && !line.code.is_empty();
        lines[row + 1..].iter().position(is_outer).map_or(lines.len(), |at| row + 1 + at)
    };
    let opening = if code.ends_with('(') { next_outer(row) } else { row };
    let last = lines.get(opening).filter(|last| opening == row || last.code.starts_with(')'))?;
    let end = next_outer(opening);
    let after = lines.get(end);
    let is_closed = match last.code.as_bytes() {
        [.., b'{'] => after.is_some_and(|line| line.code == "}" && line.indent == indent),
        [.., b':'] => after.is_none_or(|line| !line.code.starts_with(['#', ')', ']', '}'])),
        _ => false,
    };
    (is_closed && end > opening + 1).then_some((opening + 1, end))
}

/// False if `body` may end inside a string, whose lines can have any indentation.
fn is_whole(body: &str) -> bool {
    let count = |quote| body.bytes().filter(|byte| *byte == quote).count();
    [count(b'"'), count(b'`'), body.matches("'''").count()].iter().all(|n| n.is_multiple_of(2))
}

/// What looks like the name of a called function in `text`.
pub fn calls(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('(').filter_map(|(at, _)| {
        let before = text[..at].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        Some(&text[before.len()..at]).filter(|name| !name.is_empty())
    })
}
