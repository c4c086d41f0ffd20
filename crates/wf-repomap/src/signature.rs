//! The one line that stands for a definition.

use std::ops::Range;

use wf_base::text::{one_line, shorten};

use crate::outline::Kind;

const MAX_CHARS: usize = 110;
/// How far from the name to look, in bytes.
const REACH: usize = 400;

/// The head of the definition at `span`, which should end where its body begins.
/// A variable's value is left out: it is long, and now and then a secret.
pub fn of(text: &str, kind: Kind, span: Range<usize>, name: Range<usize>) -> String {
    let start = head_start(text, span.start, name.start);
    if text[start..name.start].trim_start().starts_with('}') {
        // C's `typedef struct { ... } name` has its name last.
        let opening =
            &text[span.start..text.floor_char_boundary(name.start.min(span.start + REACH))];
        let opening = opening.split('{').next().unwrap_or_default();
        return shorten(&one_line(&format!("{opening} {{…}} {}", &text[name])), MAX_CHARS);
    }
    let rest = &text[name.end..text.floor_char_boundary(span.end.min(name.end + REACH))];
    let is_macro = kind == Kind::Variable && text[span.start..].starts_with('#');
    let head = &text[start..name.end + if is_macro { 0 } else { head_length(rest, kind) }];
    let joined = head.lines().map(without_comment).collect::<Vec<_>>().join(" ");
    let line = one_line(&joined).replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let line = line.trim_end_matches([':', '=', ' ', '\\']);
    shorten(line.trim_end_matches(" do"), MAX_CHARS)
}

/// Leaves out annotations above the name, and other code on its line.
fn head_start(text: &str, node: usize, name: usize) -> usize {
    let near = text.floor_char_boundary(name.saturating_sub(MAX_CHARS));
    let line = text[near..name].rfind('\n').map(|at| near + at + 1).or((near == 0).then_some(0));
    let is_words = |part: &str| part.chars().all(|c| c.is_alphanumeric() || " \t\n_*".contains(c));
    match line {
        // A return type on the line above.
        Some(line) if line > node && node >= near && is_words(&text[node..line]) => node,
        // Words before the node, such as `export`.
        Some(line) if line >= node || is_words(&text[line..node]) => line,
        _ if node >= near => node,
        _ => name,
    }
}

fn head_length(rest: &str, kind: Kind) -> usize {
    let mut depth = 0usize;
    for (at, byte) in rest.bytes().enumerate() {
        match byte {
            b'=' if kind == Kind::Variable => return at,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b'{' | b';' | b'\n' if depth == 0 => return at,
            b'=' if depth == 0 && rest[at..].starts_with("=>") => return at + 2,
            b',' if depth == 0 && rest[at..].starts_with(", do:") => return at,
            _ => {}
        }
    }
    rest.len()
}

fn without_comment(line: &str) -> &str {
    let comment = [" //", "\t//", " # ", " /*"].iter().filter_map(|mark| line.find(mark)).min();
    match comment {
        Some(at) if !line[at..].contains("*/") || line.ends_with("*/") => &line[..at],
        _ => line,
    }
}
