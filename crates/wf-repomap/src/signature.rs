//! The one line that stands for a definition.

use std::ops::Range;

use wf_base::text::{gist, one_line, shorten};

use crate::outline::Kind;

const MAX_CHARS: usize = 110;
/// No more of a definition than this is looked at, after its name or after its start.
const MAX_SCAN_BYTES: usize = 400;

/// The head of the definition at `span`, which should end where its body begins.
/// A variable's value is left out: it is long, and now and then a secret.
pub fn of(text: &str, kind: Kind, span: Range<usize>, name: Range<usize>) -> String {
    let start = head_start(text, span.start, name.start);
    // C's `typedef struct { ... } name` has its name after its body.
    if text[start..name.start].trim_start().starts_with('}') {
        let before_name = scanned_part(text, span.start..name.start);
        let before_body = before_name.split('{').next().unwrap_or_default();
        return gist(&format!("{before_body} {{…}} {}", &text[name]), MAX_CHARS);
    }
    // The value of a `#define` follows its name with nothing to mark it.
    let is_macro = kind == Kind::Variable && text[span.start..].starts_with('#');
    let mut end = name.end;
    if !is_macro {
        end += head_length(scanned_part(text, name.end..span.end), kind);
    }
    shorten(&tidy(&text[start..end]), MAX_CHARS)
}

fn scanned_part(text: &str, range: Range<usize>) -> &str {
    let end = range.end.min(range.start + MAX_SCAN_BYTES);
    &text[range.start..text.floor_char_boundary(end)]
}

/// Where the head begins. It leaves out annotations above the name, and other code on its line.
fn head_start(text: &str, node_start: usize, name_start: usize) -> usize {
    // From any further back, the name itself would not fit in the signature.
    let earliest = text.floor_char_boundary(name_start.saturating_sub(MAX_CHARS));
    let line_start = match text[earliest..name_start].rfind('\n') {
        Some(line_feed) => earliest + line_feed + 1,
        None if earliest == 0 => 0,
        None if node_start >= earliest => return node_start,
        None => return name_start,
    };
    if node_start < line_start {
        let has_return_type_above =
            node_start >= earliest && is_only_words(&text[node_start..line_start]);
        if has_return_type_above { node_start } else { line_start }
    } else {
        // Words such as `export` belong to the head, though they are outside the node.
        let has_only_words_before = is_only_words(&text[line_start..node_start]);
        if has_only_words_before { line_start } else { node_start }
    }
}

fn is_only_words(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || " \t\n_*".contains(c))
}

/// How many bytes of `after_name` belong to the head, before a body or a value begins.
fn head_length(after_name: &str, kind: Kind) -> usize {
    let mut open_brackets = 0_usize;
    for (offset, byte) in after_name.bytes().enumerate() {
        match byte {
            b'=' if kind == Kind::Variable => return offset,
            b'(' | b'[' => open_brackets += 1,
            b')' | b']' => open_brackets = open_brackets.saturating_sub(1),
            _ if open_brackets > 0 => {}
            b'{' | b';' | b'\n' => return offset,
            b'=' if after_name[offset..].starts_with("=>") => return offset + "=>".len(),
            b',' if after_name[offset..].starts_with(", do:") => return offset,
            _ => {}
        }
    }
    after_name.len()
}

/// Puts `head` on one line, without its comments and without whatever opens the body.
fn tidy(head: &str) -> String {
    let lines: Vec<&str> = head.lines().map(without_comment).collect();
    let line = one_line(&lines.join(" "));
    let line = line.replace("( ", "(").replace(", )", ")").replace(" )", ")");
    line.trim_end_matches([':', '=', ' ', '\\']).trim_end_matches(" do").to_owned()
}

fn without_comment(line: &str) -> &str {
    let marks = [" //", "\t//", " # ", " /*"];
    let Some(start) = marks.iter().filter_map(|mark| line.find(mark)).min() else { return line };
    let has_code_after_comment = line[start..].contains("*/") && !line.ends_with("*/");
    if has_code_after_comment { line } else { &line[..start] }
}
