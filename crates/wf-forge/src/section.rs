//! Finding the section of a template that asks what the change is.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// Words of a fitting heading, the best first.
const FITTING: [&str; 11] = [
    "summary",
    "description",
    "describe",
    "overview",
    "what",
    "changes",
    "change",
    "purpose",
    "motivation",
    "why",
    "context",
];
/// These make it a heading for something else, as in "Type of change".
const UNFITTING: [&str; 12] = [
    "additional",
    "breaking",
    "checklist",
    "current",
    "facing",
    "kind",
    "test",
    "tested",
    "testing",
    "tests",
    "type",
    "types",
];

/// Where the description goes: below the most fitting heading and the comments that explain it, or
/// at the top if no heading fits.
pub(crate) fn place_for_description(template: &str) -> usize {
    let blocks = top_level_blocks(template);
    let mut best = None;
    for (index, (tag, range)) in blocks.iter().enumerate() {
        let source = &template[range.clone()];
        if is_heading(tag, source)
            && let Some(rank) = rank(source)
            && best.is_none_or(|(best_rank, _)| rank < best_rank)
        {
            best = Some((rank, index));
        }
    }
    let Some((_, heading)) = best else { return 0 };

    let mut position = blocks[heading].1.end;
    for (_, range) in &blocks[heading + 1..] {
        let source = template[range.clone()].trim();
        if !source.starts_with("<!--") || !source.ends_with("-->") {
            break;
        }
        position = range.end;
    }
    position
}

/// A parser is used because templates often show headings inside comments and code.
fn top_level_blocks(markdown: &str) -> Vec<(Tag<'_>, Range<usize>)> {
    let mut blocks = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                if depth == 0 {
                    blocks.push((tag, range));
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

/// Many templates use a line in bold as a heading.
fn is_heading(tag: &Tag<'_>, source: &str) -> bool {
    let line = source.trim().trim_end_matches(':');
    match tag {
        Tag::Heading { .. } => true,
        Tag::Paragraph => line.starts_with("**") && line.ends_with("**") && !line.contains('\n'),
        _ => false,
    }
}

fn rank(heading: &str) -> Option<usize> {
    let heading = heading.to_lowercase();
    let words: Vec<_> = heading.split(|c: char| !c.is_alphabetic()).collect();
    if UNFITTING.iter().any(|word| words.contains(word)) {
        return None;
    }
    FITTING.iter().position(|word| words.contains(word))
}
