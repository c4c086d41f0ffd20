//! Finds function bodies by their indentation, so that the parser can skip them.
//!
//! Tests are often more than half of a project's text, and the map shows nothing from inside a
//! function. Where the layout leaves any doubt, the body is not skipped.

use std::ops::Range;

use tree_sitter::Point;

const KEYWORDS: [&str; 7] =
    ["async def ", "async fn ", "def ", "fn ", "fun ", "func ", "function "];

struct Line<'a> {
    /// The offset of its first byte in the text.
    start: usize,
    indent: usize,
    /// The line without the white space around it.
    code: &'a str,
}

/// The parts of `text` outside function bodies, in order. The last runs to the end.
pub fn outside_bodies(text: &str) -> Vec<tree_sitter::Range> {
    let lines = lines_of(text);
    let start_of = |row: usize| lines.get(row).map_or(text.len(), |line| line.start);
    let range_of = |rows: Range<usize>| tree_sitter::Range {
        start_byte: start_of(rows.start),
        end_byte: start_of(rows.end),
        start_point: Point::new(rows.start, 0),
        end_point: Point::new(rows.end, 0),
    };
    let mut parts = Vec::new();
    let mut part_start = 0;
    let mut row = 0;
    while row < lines.len() {
        if let Some(body) = body_rows(&lines, row)
            && closes_its_strings(&text[start_of(body.start)..start_of(body.end)])
        {
            parts.push(range_of(part_start..body.start));
            part_start = body.end;
            row = body.end;
        } else {
            row += 1;
        }
    }
    parts.push(range_of(part_start..lines.len()));
    parts
}

fn lines_of(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let indent = line.len() - line.trim_ascii_start().len();
        lines.push(Line { start, indent, code: line.trim_ascii() });
        start += line.len();
    }
    lines
}

/// The rows of the body of the function that starts at `row`, if one does.
fn body_rows(lines: &[Line<'_>], row: usize) -> Option<Range<usize>> {
    let head = &lines[row];
    if !KEYWORDS.iter().any(|keyword| head.code.starts_with(keyword)) {
        return None;
    }
    let mut last_head_row = row;
    // Parameters on lines of their own must be followed by a line that closes them.
    if head.code.ends_with('(') {
        last_head_row = end_of_block(lines, row, head.indent);
        if !lines.get(last_head_row)?.code.starts_with(')') {
            return None;
        }
    }
    let body = last_head_row + 1..end_of_block(lines, last_head_row, head.indent);
    let head_end = lines[last_head_row].code;
    let next_line = lines.get(body.end);
    let is_closed = if head_end.ends_with('{') {
        next_line.is_some_and(|line| line.code == "}" && line.indent == head.indent)
    } else if head_end.ends_with(':') {
        // A comment or a closing bracket can stand to the left of the body that it belongs to.
        next_line.is_none_or(|line| !line.code.starts_with(['#', ')', ']', '}']))
    } else {
        false
    };
    if is_closed && !body.is_empty() { Some(body) } else { None }
}

/// The first row after `row` whose code is indented by `indent` or less, or else the number of rows.
fn end_of_block(lines: &[Line<'_>], row: usize, indent: usize) -> usize {
    let is_outside = |line: &Line<'_>| line.indent <= indent && !line.code.is_empty();
    (row + 1..lines.len()).find(|&next| is_outside(&lines[next])).unwrap_or(lines.len())
}

/// Returns false if `body` may end inside a string, whose lines can have any indentation.
fn closes_its_strings(body: &str) -> bool {
    let count = |quote| body.bytes().filter(|&byte| byte == quote).count();
    count(b'"').is_multiple_of(2)
        && count(b'`').is_multiple_of(2)
        && body.matches("'''").count().is_multiple_of(2)
}

/// What looks like the name of a called function in `text`.
pub fn calls(text: &str) -> impl Iterator<Item = &str> {
    let words_before_brackets = text.match_indices('(').map(|(bracket, _)| {
        let before = text[..bracket].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        &text[before.len()..bracket]
    });
    words_before_brackets.filter(|name| !name.is_empty())
}
