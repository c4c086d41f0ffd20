//! Brace expansion: `a{b,c}` is the words `ab` and `ac`.

use brush_parser::ParserOptions;
use brush_parser::word::{BraceExpressionMember, BraceExpressionOrText, parse_brace_expansions};

use super::limits;
use crate::action::UNKNOWN;

/// A pair of braces that would make more words than this counts as unknown text.
const MAX_WORDS: usize = 256;
/// A word with more opening braces is left as it is, to keep the parser quick.
const MAX_BRACES: usize = 10;

/// The words that `word` becomes. A sequence such as `{1..9}` stands for its first member.
pub fn expand(word: &str) -> Vec<String> {
    if is_worth_parsing(word)
        && let Ok(Some(parts)) = parse_brace_expansions(word, &ParserOptions::default())
    {
        return expand_parts(&parts);
    }
    vec![word.into()]
}

fn is_worth_parsing(word: &str) -> bool {
    (1..=MAX_BRACES).contains(&word.matches('{').count())
        && (word.contains(',') || word.contains(".."))
        && !word.contains("$(")
        && !word.contains('`')
        && !limits::word_is_too_deep(word)
}

/// Every way to put one alternative of each part after the other.
fn expand_parts(parts: &[BraceExpressionOrText]) -> Vec<String> {
    let mut words = vec![String::new()];
    for part in parts {
        let mut endings = match part {
            BraceExpressionOrText::Text(text) => vec![text.clone()],
            BraceExpressionOrText::Expr(members) => {
                members.iter().flat_map(expand_member).collect()
            }
        };
        if words.len() * endings.len() > MAX_WORDS {
            endings = vec![UNKNOWN.into()];
        }
        let join = |word: String| endings.iter().map(move |ending| format!("{word}{ending}"));
        words = words.into_iter().flat_map(join).collect();
    }
    words
}

fn expand_member(member: &BraceExpressionMember) -> Vec<String> {
    match member {
        BraceExpressionMember::NumberSequence { start, .. } => vec![start.to_string()],
        BraceExpressionMember::CharSequence { start, .. } => vec![start.to_string()],
        BraceExpressionMember::Child(parts) => expand_parts(parts),
    }
}
