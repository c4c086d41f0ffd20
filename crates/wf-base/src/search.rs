//! Search terms and BM25.

use rust_stemmers::{Algorithm, Stemmer};

/// Longer words are hashes or encoded data, which nobody searches for.
const MAX_WORD_BYTES: usize = 64;

/// The search terms of `text`, in order and with repeats: [`words`], each through [`term`].
pub fn terms(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    words(text, |word| found.extend(term(word)));
    found
}

/// Visits the words of `text`. Identifiers are split (`parseHTTPReply`, `parse_reply`). Korean,
/// Japanese and Chinese, which do not set words apart, give each pair of neighbouring characters.
pub fn words<'a>(text: &'a str, mut visit: impl FnMut(&'a str)) {
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let mut rest = run;
        while let Some(first) = rest.chars().next() {
            let end = rest.find(|c| is_cjk(c) != is_cjk(first)).unwrap_or(rest.len());
            if is_cjk(first) {
                pairs(&rest[..end], &mut visit);
            } else {
                identifier_parts(&rest[..end], &mut visit);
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
    (!is_stop_word(&lower)).then(|| Stemmer::create(Algorithm::English).stem(&lower).into_owned())
}

/// How much a term found in `containing` of `documents` tells them apart.
pub fn idf(documents: usize, containing: usize) -> f32 {
    (1.0 + (documents as f32 - containing as f32 + 0.5) / (containing as f32 + 0.5)).ln()
}

/// The BM25 weighting of a term's frequency in one document.
#[derive(Clone, Copy, Debug)]
pub struct Bm25 {
    /// How slowly repeats stop counting.
    pub k1: f32,
    /// How much a long document is discounted, from 0 to 1.
    pub b: f32,
}

impl Bm25 {
    /// The usual parameters.
    pub const STANDARD: Self = Self { k1: 1.2, b: 0.75 };

    /// The factor to multiply with [`idf`]. `relative_length` is the document's over the mean.
    pub fn weight(self, frequency: f32, relative_length: f32) -> f32 {
        frequency * (self.k1 + 1.0)
            / (frequency + self.k1 * (1.0 - self.b + self.b * relative_length))
    }
}

fn pairs<'a>(run: &'a str, visit: &mut impl FnMut(&'a str)) {
    let bounds: Vec<_> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
    if bounds.len() == 2 {
        visit(run);
    }
    bounds.windows(3).for_each(|pair| visit(&run[pair[0]..pair[2]]));
}

fn identifier_parts<'a>(run: &'a str, visit: &mut impl FnMut(&'a str)) {
    let mut start = 0;
    let mut previous_is_upper = false;
    for (at, character) in run.char_indices() {
        let is_upper = character.is_uppercase();
        if is_upper && at > 0 {
            let after = &run[at + character.len_utf8()..];
            // The "s" of "URLs" does not begin a word.
            let ends_acronym = after.starts_with(char::is_lowercase) && after != "s";
            if !previous_is_upper || ends_acronym {
                visit(&run[start..at]);
                start = at;
            }
        }
        previous_is_upper = is_upper;
    }
    visit(&run[start..]);
}

fn is_cjk(character: char) -> bool {
    matches!(
        character as u32,
        0x1100..=0x11FF | 0x3005..=0x318F | 0x3400..=0x9FFF | 0xAC00..=0xD7AF | 0xF900..=0xFAFF
            | 0xFF66..=0xFF9F | 0x20000..=0x323AF
    )
}

fn is_stop_word(word: &str) -> bool {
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
        assert!(Bm25::STANDARD.weight(2.0, 0.5) > Bm25::STANDARD.weight(2.0, 3.0));
    }
}
