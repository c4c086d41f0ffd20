//! The sections of a template: which asks what the change is, and which are still blank.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// Words of a fitting heading, the best first.
const FITTING: [&str; 12] = [
    "summary",
    "description",
    "describe",
    "overview",
    "what",
    "changes",
    "change",
    "solution",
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
    blocks[last_comment_after(template, &blocks, heading)].1.end
}

/// A heading with nothing below it but comments.
struct Blank {
    title: String,
    range: Range<usize>,
}

/// The titles of the sections of `template` that have nothing in them but comments.
pub fn blank_sections(template: &str) -> Vec<String> {
    blanks(template).into_iter().map(|blank| blank.title).collect()
}

/// `template` without the blank sections that `description` has too, and where the first one was.
pub(crate) fn without_answered(template: &str, description: &str) -> (String, Option<usize>) {
    let answered: Vec<_> = headings(description).map(|range| title(&description[range])).collect();
    let mut rest = template.to_owned();
    let mut first = None;
    for blank in blanks(template).into_iter().rev() {
        if answered.iter().any(|title| title.to_lowercase() == blank.title.to_lowercase()) {
            first = Some(blank.range.start);
            rest.replace_range(blank.range, "");
        }
    }
    (rest, first)
}

/// `markdown` with each `#` heading one level lower.
pub(crate) fn demoted(markdown: &str) -> String {
    let mut lower = markdown.to_owned();
    for range in headings(markdown).rev() {
        if markdown[range.clone()].starts_with('#') {
            lower.insert(range.start, '#');
        }
    }
    lower
}

fn blanks(template: &str) -> Vec<Blank> {
    let blocks = top_level_blocks(template);
    let mut blanks = Vec::new();
    for (index, (tag, range)) in blocks.iter().enumerate() {
        if !is_heading(tag, &template[range.clone()]) {
            continue;
        }
        let last = last_comment_after(template, &blocks, index);
        let is_blank = match (tag, blocks.get(last + 1)) {
            (_, None) => true,
            // A heading over lower ones only groups them.
            (Tag::Heading { level, .. }, Some((Tag::Heading { level: next, .. }, _))) => {
                next <= level
            }
            (_, Some((next, range))) => is_heading(next, &template[range.clone()]),
        };
        if is_blank {
            let title = title(&template[range.clone()]);
            blanks.push(Blank { title, range: range.start..blocks[last].1.end });
        }
    }
    blanks
}

/// The last of the comments that follow the block `heading`, or else that block.
fn last_comment_after(template: &str, blocks: &[Block<'_>], heading: usize) -> usize {
    let is_comment = |(_, range): &&Block<'_>| {
        let source = template[range.clone()].trim();
        source.starts_with("<!--") && source.ends_with("-->")
    };
    heading + blocks[heading + 1..].iter().take_while(is_comment).count()
}

fn headings(markdown: &str) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let blocks = top_level_blocks(markdown).into_iter();
    blocks.filter(|(tag, range)| is_heading(tag, &markdown[range.clone()])).map(|(_, range)| range)
}

/// A heading's words, without its markup.
fn title(heading: &str) -> String {
    let mut words = String::new();
    for event in Parser::new(heading) {
        if let Event::Text(text) | Event::Code(text) = event {
            words += &text;
        }
    }
    words.trim().trim_end_matches(':').to_owned()
}

type Block<'a> = (Tag<'a>, Range<usize>);

/// A parser is used because templates often show headings inside comments and code.
fn top_level_blocks(markdown: &str) -> Vec<Block<'_>> {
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
