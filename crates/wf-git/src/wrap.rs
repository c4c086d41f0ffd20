//! Fitting the text of a commit message to a width. Pure.

use std::iter;

use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_width::UnicodeWidthChar;

/// The width that git's tools and most commit-msg hooks expect.
pub(crate) const COLUMNS: usize = 72;

/// A terminal counts a wide character as two, and commitlint counts an emoji as two.
fn width_of(character: char) -> usize {
    character.width().unwrap_or(1).max(character.len_utf16())
}

pub(crate) fn width(text: &str) -> usize {
    text.chars().map(width_of).sum()
}

/// The longest start of `text` that fits `columns`, and the rest. It takes at least one character.
pub(crate) fn split_at_width(text: &str, columns: usize) -> (&str, &str) {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        used += width_of(character);
        if used > columns && at > 0 {
            return text.split_at(at);
        }
    }
    (text, "")
}

/// `body` with its prose wrapped. Code, tables, quotations and URLs stay as they are, and so does a
/// paragraph or a list item whose lines already fit.
pub(crate) fn wrap_body(body: &str) -> Vec<String> {
    let mut wrapped = Vec::new();
    let mut open_fence = None;
    let mut lines = body.lines().map(str::trim_end).peekable();
    while let Some(line) = lines.next() {
        if let Some(fence) = open_fence {
            if fence_of(line) == Some(fence) {
                open_fence = None;
            }
            wrapped.push(line.to_owned());
            continue;
        }
        open_fence = fence_of(line);
        let text_start = start_of_list_text(line);
        let indent = text_start.unwrap_or(indent_of(line));
        if !is_prose(line) || (text_start.is_none() && indent >= 4) {
            wrapped.push(line.to_owned());
            continue;
        }
        let continues = |next: &&str| {
            is_prose(next)
                && start_of_list_text(next).is_none()
                && indent_of(next) == indent
                && !next.starts_with("BREAKING")
        };
        let mut block = vec![line];
        while let Some(next) = lines.next_if(continues) {
            block.push(next);
        }
        if block.iter().all(|line| width(line) <= COLUMNS) {
            wrapped.extend(block.into_iter().map(str::to_owned));
        } else {
            let text = block.join(" ");
            wrapped.extend(fill(&text[..indent], &" ".repeat(indent), &text[indent..]));
        }
    }
    wrapped
}

/// The words of `text` on as few lines as they fit, after `lead` and then after `indent`.
pub(crate) fn fill(lead: &str, indent: &str, text: &str) -> Vec<String> {
    lay_out(lead, indent, &unbreakable_runs(text, COLUMNS.saturating_sub(width(lead))))
}

/// The same for `runs`, none of which is broken.
pub(crate) fn lay_out(lead: &str, indent: &str, runs: &[String]) -> Vec<String> {
    // textwrap's own measure is a terminal's, by which some emoji are narrower than for commitlint.
    let words =
        runs.iter().map(|run| Word { word: run, width: width(run), whitespace: " ", penalty: "" });
    let words = Vec::from_iter(words);
    let room = [lead, indent].map(|margin| COLUMNS.saturating_sub(width(margin)) as f64);
    let lines = wrap_first_fit(&words, &room)
        .into_iter()
        .zip([lead].into_iter().chain(iter::repeat(indent)));
    lines
        .map(|(line, margin)| {
            margin.to_owned() + &Vec::from_iter(line.iter().map(|it| it.word)).join(" ")
        })
        .collect()
}

/// `word` in pieces of at most `columns`.
pub(crate) fn pieces(mut word: &str, columns: usize) -> impl Iterator<Item = String> {
    iter::from_fn(move || {
        let piece;
        (piece, word) = split_at_width(word, columns);
        (!piece.is_empty()).then(|| piece.to_owned())
    })
}

fn unbreakable_runs(text: &str, room: usize) -> Vec<String> {
    let mut runs: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        // At the start of a line, these would read as a comment, a list item or a trailer.
        let misleads = word.starts_with(['#', '-']) || word.ends_with(':');
        if let Some(previous) = runs.last_mut()
            && misleads
            && width(previous) + 1 + width(word) <= room
        {
            previous.push(' ');
            previous.push_str(word);
            continue;
        }
        // Chinese and Japanese have no spaces to break at.
        let can_be_split = !word.contains("://") && word.chars().any(|c| width_of(c) > 1);
        runs.extend(pieces(word, if can_be_split { room } else { usize::MAX }));
    }
    runs
}

fn is_prose(line: &str) -> bool {
    let text = line.trim_start();
    !text.is_empty()
        && fence_of(line).is_none()
        && !line.contains('\t')
        && !["|", ">", "$ ", "# ", "##", "---"].iter().any(|sign| text.starts_with(sign))
}

fn fence_of(line: &str) -> Option<&'static str> {
    ["```", "~~~"].into_iter().find(|fence| line.trim_start().starts_with(fence))
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Where the text begins, if `line` starts an item of a list.
fn start_of_list_text(line: &str) -> Option<usize> {
    let indent = indent_of(line);
    let (marker, _) = line[indent..].split_once(' ')?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u8>().is_ok());
    (is_number || matches!(marker, "-" | "*" | "+")).then_some(indent + marker.len() + 1)
}
