//! A reply as lines that know their place in its Markdown structure.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Blank,
    Text,
    Heading(usize),
    TableHead,
    Row,
    Code,
    Rule,
}

#[derive(Debug)]
pub(crate) struct Line<'a> {
    pub raw: &'a str,
    /// Without list, quote and heading marks.
    pub content: &'a str,
    /// `content` without emphasis.
    pub plain: String,
    pub kind: Kind,
    pub indent: usize,
    pub is_item: bool,
    pub is_quoted: bool,
    pub follows_gap: bool,
}

impl Line<'_> {
    pub fn is_prose(&self) -> bool {
        !matches!(self.kind, Kind::Blank | Kind::Code | Kind::Rule)
    }

    /// A heading, or a line that stands for one, such as `**Findings**` or `Findings:`.
    pub fn is_title(&self) -> bool {
        let bold = pattern!(r"^\W*(\*\*|__)[^*]+(\*\*|__):?$").is_match(self.content);
        let announces = self.plain.ends_with(':') && self.plain.split(' ').count() <= 5;
        matches!(self.kind, Kind::Heading(_))
            || (self.kind == Kind::Text && !self.is_item && self.indent == 0 && (bold || announces))
    }

    pub fn cells(&self) -> Vec<&str> {
        self.plain.trim_matches('|').split('|').map(str::trim).collect()
    }
}

pub(crate) fn outline(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<_> = text.split('\n').map(line).collect();
    let starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let number = |offset: usize| starts.partition_point(|start| *start <= offset);
    for (event, bytes) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        let span = number(bytes.start)..=number(bytes.end.saturating_sub(1).max(bytes.start));
        match (event, &mut lines[span]) {
            (Event::Start(Tag::CodeBlock(kind)), block) => {
                // Models indent findings by accident, but never fence them by accident.
                let marked = |line: &Line<'_>| line.is_item || line.raw.contains(['🔴', '🟡']);
                if kind != CodeBlockKind::Indented || !block.iter().any(marked) {
                    block.iter_mut().for_each(|line| line.kind = Kind::Code);
                }
            }
            (Event::Start(Tag::Heading { level, .. }), [title]) => {
                title.kind = Kind::Heading(level as usize);
            }
            (Event::Start(Tag::Heading { level, .. }), [title, underline]) => {
                (title.kind, underline.kind) = (Kind::Heading(level as usize), Kind::Blank);
            }
            (Event::Start(Tag::Heading { .. }) | Event::Rule, [.., last]) => last.kind = Kind::Rule,
            (Event::Start(Tag::Table(_)), [head, dashes, rows @ ..]) => {
                (head.kind, dashes.kind) = (Kind::TableHead, Kind::Blank);
                let rows = rows.iter_mut().filter(|row| row.raw.contains('|'));
                rows.for_each(|row| row.kind = Kind::Row);
            }
            _ => {}
        }
    }
    let mut gap = true;
    for line in &mut lines {
        line.follows_gap = std::mem::replace(&mut gap, line.kind != Kind::Text);
    }
    lines
}

fn line(raw: &str) -> Line<'_> {
    let unquoted = pattern!(r"^(\s*> ?)+").find(raw).map_or(raw, |marks| &raw[marks.end()..]);
    let body = unquoted.trim();
    let bullet = pattern!(r"^([-*+•‣◦]|\(?[0-9]{1,3}[.)])\s+(\[[ xX]\]\s+)?").find(body);
    let content = &body[bullet.map_or(0, |bullet| bullet.end())..];
    let content = pattern!(r"^#{1,6}\s+").find(content).map_or(content, |h| &content[h.end()..]);
    let plain = plain(content);
    Line {
        raw,
        content,
        kind: match plain.chars().next() {
            None => Kind::Blank,
            Some('|') => Kind::Row,
            Some(_) => Kind::Text,
        },
        plain,
        indent: unquoted.len() - unquoted.trim_start().len(),
        is_item: bullet.is_some(),
        is_quoted: unquoted.len() < raw.len(),
        follows_gap: true,
    }
}

fn plain(content: &str) -> String {
    let markup = pattern!(
        r"\*+|\b_+|_+\b|[\u{FE0F}\u{200B}]|</?(b|i|u|p|em|strong|summary|details|li|ul|ol|h[1-6])>"
    );
    (markup.replace_all(content, "").trim())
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
    let all: Vec<_> = [first.content].into_iter().chain(rest.iter().map(|line| line.raw)).collect();
    all.join("\n").trim().to_owned()
}

/// The nearest line of prose above `at`.
pub(crate) fn previous<'a, 'b>(lines: &'a [Line<'b>], at: usize) -> Option<&'a Line<'b>> {
    lines[..at].iter().rfind(|line| line.kind != Kind::Blank).filter(|line| line.is_prose())
}

/// `text` with what it quotes blanked out, byte for byte.
pub(crate) fn mask_quotations(text: &str) -> String {
    let blank = |found: &regex::Captures<'_>| "x".repeat(found[0].len());
    pattern!(r#"`[^`]+`|"[^"]+"|“[^”]+”"#).replace_all(text, blank).into_owned()
}
