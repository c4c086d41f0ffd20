//! A text as lines that know their place in its Markdown structure.
//!
//! The parser only says what is code, a heading or a list item. The words come from the source,
//! because it drops some, such as a row's extra cells, or `[P1]: leak` as a link's definition.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::label::{self, MARKERS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Heading(usize),
    TableHead,
    Row,
    Code,
}

/// A line that says something, with those that only carry on its sentence or its inline code.
pub(crate) struct Line<'a> {
    /// Where it is in the text, without its list, quote and heading marks.
    pub span: Range<usize>,
    /// How it begins in the text, with those marks.
    pub raw: &'a str,
    /// Its words without emphasis, and with inline code blanked out.
    pub plain: String,
    pub kind: Kind,
    /// How many list items it is in.
    pub depth: usize,
    pub is_item: bool,
    /// Whether it is a heading, or stands for one as `**Findings**` and `Findings:` do.
    pub is_title: bool,
    /// Whether the line above is anything but ordinary text.
    pub follows_gap: bool,
}

pub(crate) fn lines(text: &str) -> Vec<Line<'_>> {
    let events = events(text, 0..text.len());
    let masked = without_code(text, &events);
    let mut lines: Vec<_> =
        pattern!(".+").find_iter(&masked).map(|it| Line::new(text, it)).collect();
    for (event, span) in events {
        let start = span.end - text[span.clone()].trim_start().len();
        let first = lines.partition_point(|line| line.span.end <= start);
        for line in lines[first..].iter_mut().take_while(|line| line.span.start < span.end) {
            match event {
                Event::Start(Tag::Item) => line.depth += 1,
                Event::Start(Tag::CodeBlock(_)) => line.kind = Kind::Code,
                // Three dashes under a line are meant as a rule, though Markdown makes a heading.
                Event::Start(Tag::Heading { level, .. })
                    if !pattern!(r"\n---\s*$|\n.*\n.").is_match(&text[span.clone()]) =>
                {
                    (line.kind, line.is_title) = (Kind::Heading(level as usize), true);
                }
                _ => {}
            }
        }
    }
    joined(text, lines)
}

/// Joins wrapped sentences, finds the tables, and leaves out the lines that have no words.
fn joined<'a>(text: &str, lines: Vec<Line<'a>>) -> Vec<Line<'a>> {
    let mut kept: Vec<Line<'_>> = Vec::new();
    for mut line in lines {
        let is_in_table =
            kept.last().is_some_and(|it| matches!(it.kind, Kind::TableHead | Kind::Row));
        if line.kind == Kind::Text
            && (line.plain.starts_with('|') || (is_in_table && line.plain.contains('|')))
        {
            line.kind = Kind::Row;
        }
        let is_near =
            |it: &&mut Line<'_>| text[it.span.end..line.span.start].matches('\n').nth(1).is_none();
        let above = kept.last_mut().filter(is_near).filter(|above| above.kind != Kind::Code);
        line.follows_gap = above.as_ref().is_none_or(|above| above.kind != Kind::Text);
        match above {
            Some(above) if pattern!(r"^[\s:|-]*(-:? ?\||\| ?:?-)[\s:|-]*$").is_match(line.raw) => {
                above.kind = Kind::TableHead;
            }
            Some(above) if !line.follows_gap && line.carries_on(above) => {
                above.plain += &format!(" {}", line.plain);
                above.span.end = line.span.end;
            }
            _ if line.kind == Kind::Code || line.has_words() => kept.push(line),
            _ => {}
        }
    }
    kept
}

impl<'a> Line<'a> {
    fn new(text: &'a str, masked: regex::Match<'_>) -> Self {
        let marks =
            pattern!(r"^[\s>]*(?<item>([-*+•‣◦]|\(?[0-9]{1,3}[.)])\s+(\[[ xX]\]\s+)?)?(#+\s+)?");
        let marks = marks.captures(masked.as_str()).expect("the pattern matches any text");
        let content = &masked.as_str()[marks[0].len()..];
        let is_item = marks.name("item").is_some();
        let title = pattern!(r"^\W*(\*\*|__)[^*]+(\*\*|__):?\s*$|^(\S+ ){0,4}\S+:\s*$");
        Self {
            span: masked.end() - content.len()..masked.end(),
            raw: &text[masked.range()],
            kind: Kind::Text,
            plain: plain(content),
            depth: 0,
            is_item,
            is_title: !is_item && title.is_match(content),
            follows_gap: true,
        }
    }

    fn has_words(&self) -> bool {
        self.plain.contains(|c: char| c.is_alphanumeric() || MARKERS.contains(&c))
            && !pattern!(r"^(```|~~~)\S*$").is_match(&self.plain)
    }

    /// Whether it begins a line only because a sentence was wrapped.
    fn carries_on(&self, above: &Self) -> bool {
        let is_field = pattern!(r"^[a-z0-9 -]{1,20}([:=—–(]| - )").is_match(&self.plain)
            && !pattern!(r" (an?|the|no|not|any|n?or|and|of|than)$").is_match(&above.plain);
        self.kind == Kind::Text
            && !(self.is_item || is_field || above.is_title || label::is_bare(&above.plain))
            && self.plain.starts_with(char::is_lowercase)
            && (!above.plain.ends_with(['.', '!', '?', ':']) || above.plain.ends_with("..."))
    }

    pub fn cells(&self) -> Vec<&str> {
        self.plain.trim_matches('|').split('|').map(str::trim).collect()
    }
}

/// The words of `lines` as they are in `text`.
pub(crate) fn source(text: &str, lines: &[Line<'_>]) -> String {
    text[lines[0].span.start..lines[lines.len() - 1].span.end].trim().to_owned()
}

/// Whether what follows `line` is someone else's words, or an example.
pub(super) fn introduces_quote(line: &str) -> bool {
    let quoting = pattern!(
        r"(?ix) \b( (end|finish|conclude|close|respond|reply|answer)\w*\b.*\bwith | format | example
        | sample | template | said | says | wrote | reads | contains? | print(s|ed)? | outputs? | logs?
        | expects? | instruct\w+ | told | ask(s|ed)? | previous | earlier | fixture | comment | would
        )\b.*:[*\s]*$"
    );
    quoting.is_match(line) && !pattern!(r"(?i)^\W*(my )?review\b").is_match(line)
}

/// The events of a part of `text`. A code block that holds the answer itself is read as Markdown.
fn events(text: &str, part: Range<usize>) -> Vec<(Event<'_>, Range<usize>)> {
    let mut all = Vec::new();
    for (event, span) in Parser::new(&text[part.clone()]).into_offset_iter() {
        let span = span.start + part.start..span.end + part.start;
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) if part.start > 0 => {}
            Event::Start(Tag::CodeBlock(kind)) if holds_answer(text, &span, kind.is_fenced()) => {
                let body =
                    text[span.clone()].find('\n').filter(|_| kind.is_fenced() && part.start == 0);
                all.extend(body.into_iter().flat_map(|at| events(text, span.start + at..span.end)));
            }
            event => all.push((event, span)),
        }
    }
    all
}

/// Whether a code block has the reviewer's own findings or verdict, rather than a quotation.
fn holds_answer(text: &str, span: &Range<usize>, is_fenced: bool) -> bool {
    let block = text[span.clone()].trim();
    let intro = text[..span.start].trim_end().lines().next_back().unwrap_or("");
    let marks = &block[..block.len() - block.trim_start_matches(['`', '~']).len()];
    // A fence that was left open must not hide the findings after it.
    if is_fenced && !(block.ends_with(marks) && block.matches(marks).count() == 2) {
        return true;
    }
    let announcement =
        pattern!(r"(?i)^$|\b(review|findings?|issues|assessment|verdict|report|found)\W*$");
    let is_prose =
        !is_fenced || pattern!(r"^\W+(markdown|md|te?xt|plaintext)?\s*\n").is_match(block);
    let is_announced = is_prose && announcement.is_match(intro);
    let is_last = text[span.end..].trim().is_empty() || block[marks.len()..].starts_with('m');
    let has_verdict = pattern!(r"(?im)^\W*verdict").is_match(block);
    let has_findings = pattern!(r#"(?m)^[\s*#0-9.|-]*[🔴🟠🟡]|"severity""#).is_match(block)
        || (is_announced && block.lines().any(|line| !label::claims(&plain(line)).is_empty()))
        || (!is_fenced && pattern!(r"^([-*]|[0-9]+\.) ").is_match(block));
    !introduces_quote(intro)
        && (has_findings
            || (has_verdict && is_last && (is_announced || block.lines().count() <= 3)))
}

/// `text` with the inside of its inline code blanked out, line breaks too. Offsets stay the same.
pub(super) fn masked(text: &str) -> String {
    without_code(text, &events(text, 0..text.len()))
}

/// A label that is only set in code type stays, as do an id and a place.
fn without_code(text: &str, events: &[(Event<'_>, Range<usize>)]) -> String {
    let mut masked = text.to_owned();
    for (event, span) in events {
        let Event::Code(code) = event else { continue };
        let before = text[..span.start].rsplit('\n').next().unwrap_or("");
        let is_label = pattern!(r"^[^\pL]*$|(\||(?i:severity|verdict)\W*)\s*$").is_match(before)
            && (label::is_bare(code)
                || pattern!(r"^([🔴🟠🟡]|VERDICT|PASS$|FAIL$)").is_match(code));
        let source = &text[span.clone()];
        let is_name = pattern!(r"^([Ff]-?|[\w/.-]+:)[0-9]+$").is_match(code);
        if is_label {
            masked.replace_range(span.clone(), &source.replace('`', "*"));
        } else if !is_name && (!source.contains('\n') || is_wrapped_code(text, span)) {
            masked.replace_range(span.start + 1..span.end - 1, &"x".repeat(span.len() - 2));
        }
    }
    masked
}

/// Whether backticks on two lines belong together. Stray ones must not hide what lies between.
fn is_wrapped_code(text: &str, span: &Range<usize>) -> bool {
    let code = text[span.clone()].trim_matches('`');
    let rest = text[span.end..].split("\n\n").next().unwrap_or("");
    code.trim() == code
        && !text[..span.start].ends_with(char::is_alphanumeric)
        && !rest.starts_with(char::is_alphanumeric)
        && rest.matches('`').count().is_multiple_of(2)
}

fn plain(content: &str) -> String {
    // The end of bold type sets a label apart as well as a colon does.
    let bold = pattern!(r"^\W*\*\*([^*:]+)\*\*\s+[\w`]").captures(content);
    let colons = usize::from(bold.is_some_and(|bold| label::is_bare(&bold[1])));
    let markup = pattern!(
        r"\*+|\b_+|_+\b|[\u{FE0F}\u{200B}]|</?(b|i|u|p|em|strong|summary|details|table|t[rd]|ul|ol|li|h[1-6])>"
    );
    let spellings =
        [(":red_circle:", "🔴"), (":yellow_circle:", "🟡"), ("<td>", "|"), ("<br>", "; ")];
    let punctuation = [("\u{A0}", " "), ("：", ":"), ("（", "("), ("）", ")")];
    let mut content = content.replacen("** ", "**: ", colons);
    for (other, usual) in spellings.into_iter().chain(punctuation) {
        content = content.replace(other, usual);
    }
    markup.replace_all(&content, "").trim().to_owned()
}
