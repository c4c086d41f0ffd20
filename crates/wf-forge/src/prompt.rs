//! Telling a template's visible prompts from the text that is meant to stay.

use std::sync::LazyLock;

use regex::Regex;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?ix){text}")).expect("the pattern is valid")
}

/// A box, a table, a declaration such as a licence grant, or a line that a bot or a team acts on.
static STAYS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m) \[[\ x]\]\s | ^\s*\|?\s*:?-{3,}:?\s*\| | ^\s*(?:/[a-z]|cc\b|@\w|!\[)
        | \bby\ (?:submitting|opening|contributing|creating)\b
        | \b(?:i|we)\ (?:hereby|agree|confirm|certify|declare|acknowledge|understand|accept|have)\b",
    )
});
/// Italics, brackets or an order, after any quote marks.
static PLAINLY_ASKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s) ^[>\s]* (?: [*_][^*_\s].*[*_]$ | [\[<{].*[\]>}]$ | \(.*\)$
        | (?:please|describe|explain|provide|summari[sz]e|replace|write|say|tell)\b )",
    )
});

/// A blank to fill in: `Fixes #`, a label or a question with nothing after it, or bare bullets.
static IS_BLANK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m:\ \#(?:\s*$|\s?[(<\[{_?.]|(?:x+|n+|0+|issue\w*)\b)) | [:?]$ | ^[\W\d]+$")
});

/// Whether a paragraph, a quotation or a list of a template only tells the author what to write.
/// Instructions have too many forms to list, so below a heading all is one that need not stay.
pub(crate) fn is_prompt(block: &str, is_below_heading: bool) -> bool {
    let asks = PLAINLY_ASKS.is_match(block.trim()) || IS_BLANK.is_match(block.trim());
    !STAYS.is_match(block) && (is_below_heading || asks)
}
