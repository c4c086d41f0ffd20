//! Search terms and BM25.

use rust_stemmers::{Algorithm, Stemmer};

/// Longer words are hashes or encoded data, which nobody searches for.
const MAX_WORD_BYTES: usize = 64;
/// How slowly repeats stop counting in [`bm25`].
pub const K1: f32 = 1.2;
/// How much [`bm25`] discounts a long document, from 0 to 1.
const B: f32 = 0.75;

/// The search terms of `text`, in order and with repeats: [`words`], each through [`term`].
pub fn terms(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    words(text, |word| found.extend(term(word)));
    found
}

/// Visits the words of `text`. Identifiers are split (`parseHTTPReply`, `parse_reply`). Korean,
/// Japanese and Chinese, which do not set words apart, give each pair of neighbouring characters.
pub fn words<'a>(text: &'a str, mut visit: impl FnMut(&'a str)) {
    for run in text.split(|c: char| !c.is_alphanumeric()) {
        // A run may change script in the middle, as "API数据库" does.
        let mut rest = run;
        while let Some(first) = rest.chars().next() {
            let end = rest.find(|c| is_cjk(c) != is_cjk(first)).unwrap_or(rest.len());
            if is_cjk(first) {
                visit_character_pairs(&rest[..end], &mut visit);
            } else {
                visit_identifier_parts(&rest[..end], &mut visit);
            }
            rest = &rest[end..];
        }
    }
}

/// A word in lower case and stemmed; `None` if it tells nothing about a text.
pub fn term(word: &str) -> Option<String> {
    if !(2..=MAX_WORD_BYTES).contains(&word.len()) {
        return None;
    }
    let lower = word.to_lowercase();
    if is_stop_word(&lower) {
        return None;
    }
    Some(Stemmer::create(Algorithm::English).stem(&lower).into_owned())
}

/// How much a term found in `containing` of `documents` tells them apart.
pub fn idf(documents: usize, containing: usize) -> f32 {
    let with_term = containing as f32;
    let without_term = documents as f32 - with_term;
    (1.0 + (without_term + 0.5) / (with_term + 0.5)).ln()
}

/// BM25's factor to multiply with [`idf`], for a term's frequency in one document.
/// `relative_length` is the document's over the mean.
pub fn bm25(frequency: f32, relative_length: f32) -> f32 {
    let length_penalty = 1.0 - B + B * relative_length;
    frequency * (K1 + 1.0) / (frequency + K1 * length_penalty)
}

/// Visits each two neighbouring characters. A character that stands alone is visited by itself.
fn visit_character_pairs<'a>(run: &'a str, visit: &mut impl FnMut(&'a str)) {
    let mut boundaries: Vec<usize> = run.char_indices().map(|(offset, _)| offset).collect();
    if boundaries.len() == 1 {
        visit(run);
        return;
    }
    boundaries.push(run.len());
    for window in boundaries.windows(3) {
        visit(&run[window[0]..window[2]]);
    }
}

/// Splits at capital letters: `parseHTTPReply` gives `parse`, `HTTP` and `Reply`.
fn visit_identifier_parts<'a>(run: &'a str, visit: &mut impl FnMut(&'a str)) {
    let mut part_start = 0;
    let mut previous_is_upper = false;
    for (offset, character) in run.char_indices() {
        let is_upper = character.is_uppercase();
        if is_upper && offset > 0 {
            let after = &run[offset + character.len_utf8()..];
            // The "Ls" of "URLs" is not a word of its own.
            let begins_word = after.starts_with(char::is_lowercase) && after != "s";
            if !previous_is_upper || begins_word {
                visit(&run[part_start..offset]);
                part_start = offset;
            }
        }
        previous_is_upper = is_upper;
    }
    visit(&run[part_start..]);
}

fn is_cjk(character: char) -> bool {
    matches!(
        character as u32,
        0x1100..=0x11FF // Hangul letters
            | 0x3005..=0x318F // Kana, Bopomofo and more Hangul letters
            | 0x3400..=0x9FFF // Ideographs
            | 0xAC00..=0xD7AF // Hangul syllables
            | 0xF900..=0xFAFF // Compatibility ideographs
            | 0xFF66..=0xFF9F // Half-width katakana
            | 0x20000..=0x323AF // Rare ideographs
    )
}

fn is_stop_word(word: &str) -> bool {
    // The list is sorted, for the binary search.
    const STOP_WORDS: [&str; 44] = [
        "an", "and", "are", "as", "at", "be", "been", "but", "by", "can", "do", "does", "for",
        "from", "has", "have", "if", "in", "into", "is", "it", "its", "no", "not", "of", "on",
        "or", "should", "so", "than", "that", "the", "their", "then", "there", "these", "they",
        "this", "to", "was", "we", "when", "will", "with",
    ];
    STOP_WORDS.binary_search(&word).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_idea_give_the_same_terms() {
        for text in ["parseHTTPReplies", "parse_http_reply", "Parsing the HTTP replies"] {
            assert_eq!(terms(text), ["pars", "http", "repli"], "{text}");
        }
        assert_eq!(terms("URLs"), terms("url"));
    }

    #[test]
    fn unspaced_scripts_give_pairs() {
        assert_eq!(terms("로그인을 API数据库"), ["로그", "그인", "인을", "api", "数据", "据库"]);
    }

    #[test]
    fn rare_terms_and_short_documents_weigh_more() {
        assert!(idf(100, 1) > idf(100, 50) && idf(100, 100) > 0.0);
        assert!(bm25(2.0, 0.5) > bm25(2.0, 3.0));
    }
}
