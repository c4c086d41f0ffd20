//! A reply as lines that know their place in its Markdown structure.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Blank,
    Text,
    /// A heading, with its level.
    Heading(usize),
    TableHead,
    Row,
    Code,
    Rule,
}

#[derive(Debug)]
pub(crate) struct Line<'a> {
    pub raw: &'a str,
    /// The line without list, quote and heading marks.
    pub content: &'a str,
    /// `content` without emphasis.
    pub plain: String,
    pub kind: Kind,
    pub indent: usize,
    pub is_item: bool,
    pub is_quoted: bool,
    /// Whether the line above is anything but ordinary text.
    pub follows_gap: bool,
}

impl<'a> Line<'a> {
    fn new(raw: &'a str) -> Self {
        let unquoted = after(pattern!(r"^(\s*> ?)+"), raw);
        let body = unquoted.trim();
        let bullet = pattern!(r"^([-*+•‣◦]|\(?[0-9]{1,3}[.)])\s+(\[[ xX]\]\s+)?");
        let unbulleted = after(bullet, body);
        let content = after(pattern!(r"^#{1,6}\s+"), unbulleted);
        let plain = without_emphasis(content);
        let kind = match plain.chars().next() {
            None => Kind::Blank,
            Some('|') => Kind::Row,
            Some(_) => Kind::Text,
        };
        Self {
            raw,
            content,
            plain,
            kind,
            indent: unquoted.len() - unquoted.trim_start().len(),
            is_item: unbulleted.len() < body.len(),
            is_quoted: unquoted.len() < raw.len(),
            follows_gap: true,
        }
    }

    pub fn is_prose(&self) -> bool {
        !matches!(self.kind, Kind::Blank | Kind::Code | Kind::Rule)
    }

    /// Whether it is a heading, or stands for one as `**Findings**` and `Findings:` do.
    pub fn is_title(&self) -> bool {
        if matches!(self.kind, Kind::Heading(_)) {
            return true;
        }
        if self.kind != Kind::Text || self.is_item || self.indent > 0 {
            return false;
        }
        let is_bold = pattern!(r"^\W*(\*\*|__)[^*]+(\*\*|__):?$").is_match(self.content);
        let announces = self.plain.ends_with(':') && self.plain.split(' ').count() <= 5;
        is_bold || announces
    }

    /// Whether it is in the same paragraph or list item as the line above.
    pub fn continues_paragraph(&self) -> bool {
        self.kind == Kind::Text && !self.follows_gap && !self.is_item
    }

    pub fn cells(&self) -> Vec<&str> {
        self.plain.trim_matches('|').split('|').map(str::trim).collect()
    }
}

/// What follows `prefix` in `text`, or all of `text` if it has no such prefix.
pub(super) fn after<'a>(prefix: &regex::Regex, text: &'a str) -> &'a str {
    match prefix.find(text) {
        Some(found) => &text[found.end()..],
        None => text,
    }
}

pub(crate) fn outline(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<_> = text.split('\n').map(Line::new).collect();
    let line_ends: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let line_at = |offset: usize| line_ends.partition_point(|end| *end < offset);
    for (event, bytes) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        let first = line_at(bytes.start);
        let last = line_at(bytes.end.saturating_sub(1)).max(first);
        mark_block(&event, &mut lines[first..=last]);
    }
    for at in 1..lines.len() {
        lines[at].follows_gap = lines[at - 1].kind != Kind::Text;
    }
    lines
}

/// Sets the kind of each line of the block that `event` begins.
fn mark_block(event: &Event<'_>, block: &mut [Line<'_>]) {
    match (event, block) {
        (Event::Start(Tag::CodeBlock(kind)), block) => {
            // Models indent findings by accident, but never fence them by accident.
            let looks_like_findings =
                block.iter().any(|line| line.is_item || line.raw.contains(['🔴', '🟠', '🟡']));
            if *kind == CodeBlockKind::Indented && looks_like_findings {
                return;
            }
            for line in block {
                line.kind = Kind::Code;
            }
        }
        (Event::Start(Tag::Heading { level, .. }), [title]) => {
            title.kind = Kind::Heading(*level as usize);
        }
        (Event::Start(Tag::Heading { level, .. }), [title, underline]) => {
            title.kind = Kind::Heading(*level as usize);
            underline.kind = Kind::Blank;
        }
        // Dashes under a whole paragraph are meant as a rule, though Markdown makes a heading.
        (Event::Start(Tag::Heading { .. }) | Event::Rule, [.., last]) => last.kind = Kind::Rule,
        (Event::Start(Tag::Table(_)), [head, dashes, rows @ ..]) => {
            head.kind = Kind::TableHead;
            dashes.kind = Kind::Blank;
            for row in rows {
                if row.raw.contains('|') {
                    row.kind = Kind::Row;
                }
            }
        }
        _ => {}
    }
}

fn without_emphasis(content: &str) -> String {
    let markup = pattern!(
        r"\*+|\b_+|_+\b|[\u{FE0F}\u{200B}]|</?(b|i|u|p|em|strong|summary|details|li|ul|ol|h[1-6])>"
    );
    markup
        .replace_all(content, "")
        .trim()
        .replace(":red_circle:", "🔴")
        .replace(":yellow_circle:", "🟡")
        .replace(":large_blue_circle:", "🔵")
        .replace('：', ":")
        .replace('（', "(")
        .replace('）', ")")
        .replace('\u{A0}', " ")
}

/// The source of some lines, without the first one's list or heading mark.
pub(crate) fn source(lines: &[Line<'_>], span: Range<usize>) -> String {
    let Some((first, rest)) = lines[span].split_first() else { return String::new() };
    let mut text = first.content.to_owned();
    for line in rest {
        text.push('\n');
        text.push_str(line.raw);
    }
    text.trim().to_owned()
}

/// The nearest line above `at` that is not blank, if it is prose.
pub(super) fn previous<'a, 'b>(lines: &'a [Line<'b>], at: usize) -> Option<&'a Line<'b>> {
    lines[..at].iter().rfind(|line| line.kind != Kind::Blank).filter(|line| line.is_prose())
}

/// The number of the nearest line below `at` that is not blank.
pub(super) fn next_filled(lines: &[Line<'_>], at: usize) -> Option<usize> {
    (at + 1..lines.len()).find(|next| lines[*next].kind != Kind::Blank)
}

/// `text` with the inside of its inline code blanked out. Byte offsets stay the same.
pub(super) fn mask_code(text: &str) -> String {
    let blank = |found: &regex::Captures<'_>| format!("`{}`", "x".repeat(found[0].len() - 2));
    pattern!(r"`[^`]+`").replace_all(text, blank).into_owned()
}

/// `text` with its inline code and quotations blanked out. Byte offsets stay the same.
pub(super) fn mask_quotations(text: &str) -> String {
    let blank = |found: &regex::Captures<'_>| "x".repeat(found[0].len());
    pattern!(r#"`[^`]+`|"[^"]+"|“[^”]+”"#).replace_all(text, blank).into_owned()
}
