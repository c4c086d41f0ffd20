//! The sections of a template: which asks what the change is, and which wait for an answer.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::prompt::is_prompt;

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
    let headings = blocks.iter().enumerate().filter(|(_, block)| block.is_heading());
    let best = headings.filter_map(|(index, block)| Some((rank(block.source)?, index))).min();
    best.map_or(0, |(_, heading)| blocks[last_comment_after(&blocks, heading)].range.end)
}

/// A heading with nothing below it but comments.
struct Blank {
    title: String,
    range: Range<usize>,
}

/// The titles of the sections of `template` that wait for an answer: those with a visible prompt,
/// and those with nothing in them but comments.
pub fn blank_sections(template: &str) -> Vec<String> {
    let mut starts = Vec::from_iter(blanks(template).iter().map(|blank| blank.range.start));
    starts.extend(prompts(template).iter().filter_map(|(heading, _)| *heading));
    let waiting = headings(template).filter(|heading| starts.contains(&heading.range.start));
    waiting.map(|heading| title(heading.source)).collect()
}

/// The [`blank_sections`] of `template` that `body`, which was made from it, has no answer to.
pub(crate) fn unanswered(template: &str, body: &str, description: &str) -> Vec<String> {
    let mut answered = Vec::from_iter(headings(description).map(|it| title(it.source)));
    // A description that begins with a heading of its own answers only that.
    if !top_level_blocks(description).first().is_some_and(Block::is_heading) {
        let before = body.split("<!-- wf:begin").next().unwrap_or_default();
        answered.extend(headings(before).next_back().map(|it| title(it.source)));
    }
    let mut titles = blank_sections(template);
    titles.retain(|title| !answered.iter().any(|it| it.to_lowercase() == title.to_lowercase()));
    titles
}

/// `template` with each visible prompt as a comment, which still guides whoever edits the text.
pub(crate) fn with_prompts_hidden(template: &str) -> String {
    let mut hidden = template.to_owned();
    for (_, range) in prompts(template).into_iter().rev() {
        let prompt = template[range.clone()].trim_end();
        let comment = format!("<!-- {} -->", prompt.replace("<!--", "").replace("-->", ""));
        hidden.replace_range(range.start..range.start + prompt.len(), &comment);
    }
    hidden
}

/// Each visible prompt, after the start of its heading if it has one.
fn prompts(template: &str) -> Vec<(Option<usize>, Range<usize>)> {
    let blocks = top_level_blocks(template);
    let mut prompts = Vec::new();
    let mut heading = None;
    for (index, block) in blocks.iter().enumerate() {
        let is_below_heading = heading.is_some();
        let introduces = |next: &Block<'_>| {
            block.source.trim_end().ends_with([':', '?'])
                && matches!(next.tag, Tag::List(_))
                && !is_prompt(next.source, is_below_heading)
        };
        if block.is_heading() {
            heading = Some(block.range.start);
        } else if block.is_prose()
            && is_prompt(block.source, is_below_heading)
            && !blocks.get(index + 1).is_some_and(introduces)
        {
            prompts.push((heading, block.range.clone()));
        }
    }
    prompts
}

/// `template` without the blank sections that `description` has too, and where the first one was.
pub(crate) fn without_answered(template: &str, description: &str) -> (String, Option<usize>) {
    let answered: Vec<_> = headings(description).map(|heading| title(heading.source)).collect();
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
    for heading in headings(markdown).rev().filter(|heading| heading.source.starts_with('#')) {
        lower.insert(heading.range.start, '#');
    }
    lower
}

fn blanks(template: &str) -> Vec<Blank> {
    let blocks = top_level_blocks(template);
    let mut blanks = Vec::new();
    for (index, heading) in blocks.iter().enumerate().filter(|(_, block)| block.is_heading()) {
        let last = last_comment_after(&blocks, index);
        let is_blank = blocks.get(last + 1).is_none_or(|next| match (&heading.tag, &next.tag) {
            // A heading over lower ones only groups them.
            (Tag::Heading { level, .. }, Tag::Heading { level: next, .. }) => next <= level,
            _ => next.is_heading(),
        });
        if is_blank {
            let range = heading.range.start..blocks[last].range.end;
            blanks.push(Blank { title: title(heading.source), range });
        }
    }
    blanks
}

/// The last of the comments that follow the block `heading`, or else that block.
fn last_comment_after(blocks: &[Block<'_>], heading: usize) -> usize {
    let below = blocks[heading + 1..].iter().map(|block| block.source.trim());
    heading + below.take_while(|text| text.starts_with("<!--") && text.ends_with("-->")).count()
}

fn headings(markdown: &str) -> impl DoubleEndedIterator<Item = Block<'_>> {
    top_level_blocks(markdown).into_iter().filter(Block::is_heading)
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

struct Block<'a> {
    tag: Tag<'a>,
    range: Range<usize>,
    source: &'a str,
}

impl Block<'_> {
    /// `<Say what changed>` is parsed as HTML.
    fn is_prose(&self) -> bool {
        let is_words = self.source.trim().contains(' ') && !self.source.contains(['=', '!', '/']);
        matches!(self.tag, Tag::Paragraph | Tag::BlockQuote(_) | Tag::List(_))
            || (self.tag == Tag::HtmlBlock && is_words && self.source.matches('<').count() == 1)
    }

    /// Many templates use a line in bold as a heading.
    fn is_heading(&self) -> bool {
        let line = self.source.trim().trim_end_matches(':');
        let is_bold = line.starts_with("**") && line.ends_with("**") && !line.contains('\n');
        matches!(self.tag, Tag::Heading { .. }) || (self.tag == Tag::Paragraph && is_bold)
    }
}

/// A parser is used because templates often show headings inside comments and code.
fn top_level_blocks(markdown: &str) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                if depth == 0 {
                    blocks.push(Block { tag, source: &markdown[range.clone()], range });
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

fn rank(heading: &str) -> Option<usize> {
    let heading = heading.to_lowercase();
    let words: Vec<_> = heading.split(|c: char| !c.is_alphabetic()).collect();
    if UNFITTING.iter().any(|word| words.contains(word)) {
        return None;
    }
    FITTING.iter().position(|word| words.contains(word))
}
