//! The marks that people put before an item of a list, which are more than Markdown's.

const BULLETS: [char; 12] = ['-', '*', '+', '•', '◦', '‣', '▪', '●', '·', '–', '—', '・'];

/// What an item's box says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tick {
    Open,
    Done,
    /// Such as `[-]`, which is "under way" to some and "dropped" to others.
    Other,
}

/// A line that has a bullet, a number or a box.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item<'a> {
    pub number: Option<u32>,
    pub tick: Option<Tick>,
    /// What follows the marks.
    pub text: &'a str,
}

impl<'a> Item<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let (number, rest) = match after_number(line) {
            Some((number, rest)) => (Some(number), rest),
            None => (None, line.strip_prefix(BULLETS).filter(|it| is_apart(it)).unwrap_or(line)),
        };
        let (tick, text) = after_box(rest.trim_start());
        (text.len() < line.len()).then_some(Self { number, tick, text })
    }
}

/// Whether what precedes `rest` was a mark, unlike that of `-v`, `*.rs` or `1.5`.
fn is_apart(rest: &str) -> bool {
    let is_emphasis = rest.ends_with('*');
    let starts_anew = |c: char| c == '[' || (c.is_alphabetic() && !c.is_lowercase());
    rest.chars().next().is_none_or(|c| c.is_whitespace() || (starts_anew(c) && !is_emphasis))
}

fn after_number(line: &str) -> Option<(u32, &str)> {
    let line = line.strip_prefix('(').unwrap_or(line);
    let (digits, rest) = line.split_once(['.', ')', '、'])?;
    Some((digits.parse().ok()?, rest)).filter(|_| is_apart(rest))
}

/// The box that `text` opens with, and the rest. Text that is struck out counts as ticked.
pub(crate) fn after_box(text: &str) -> (Option<Tick>, &str) {
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    // `[x](page)` is a link.
    let bracketed = bracketed.filter(|(_, rest)| !rest.starts_with('('));
    let (tick, rest) = match bracketed.map(|(mark, rest)| (mark.trim(), rest)) {
        Some(("", rest)) => (Some(Tick::Open), rest),
        Some(("x" | "X" | "✓" | "✔" | "✅", rest)) => (Some(Tick::Done), rest),
        Some(("-" | "~" | "/" | ">" | "?" | "!" | "*", rest)) => (Some(Tick::Other), rest),
        _ => match (text.strip_prefix(['☐', '⬜', '□']), text.strip_prefix(TICKS)) {
            (Some(rest), _) => (Some(Tick::Open), rest),
            (_, Some(rest)) => (Some(Tick::Done), rest),
            _ => (None, text),
        },
    };
    let rest = rest.trim_start_matches('\u{fe0f}').trim_start();
    let is_struck = rest.starts_with("~~") && rest.ends_with("~~");
    (if is_struck { Some(Tick::Done) } else { tick }, rest)
}

const TICKS: [char; 5] = ['☑', '☒', '✅', '✓', '✔'];

/// `text` with an ordinary space for each of Unicode's, and without the marks that have no width.
pub(crate) fn plain_spaces(text: &str) -> String {
    let is_odd_space = |c: char| c.is_whitespace() && !c.is_ascii();
    let text = text.replace(['\u{feff}', '\u{200b}', '\u{2060}', '\u{1a}'], "");
    text.replace('\u{3000}', "  ").replace(is_odd_space, " ")
}

/// Whether `word` is one of those in `list`, which has a space between each two.
pub(crate) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}
