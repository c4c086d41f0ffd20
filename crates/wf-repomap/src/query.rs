//! What a task's text asks for: words, phrases, names and files.

use std::collections::{BTreeMap, BTreeSet};

use crate::terms::{self, Term};

/// Of a longer text, the start is used.
const MAX_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Word,
    /// Two neighbouring words, which code may have in one identifier.
    Pair,
    /// Something that is written like an identifier.
    Name,
}

/// How the query asks for one term.
pub struct Wanted {
    pub form: Form,
    /// This is 1 for a term that appears once, and grows slowly with repeats.
    pub weight: f32,
}

#[derive(Default)]
pub struct Query {
    /// The terms are sorted, and each appears once.
    pub terms: Vec<Term>,
    /// This is in the order of `terms`.
    pub wanted: Vec<Wanted>,
    /// What is written like the path of a file, or the end of one.
    pub paths: BTreeSet<String>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_BYTES)];
        let mut query = Self { paths: paths_in(text), ..Self::default() };
        for (term, (form, count)) in count_terms(text) {
            query.terms.push(term);
            query.wanted.push(Wanted { form, weight: 1.0 + (count as f32).ln() });
        }
        query
    }
}

/// The terms of `text`, each with its form and how often it appears.
fn count_terms(text: &str) -> BTreeMap<Term, (Form, usize)> {
    let mut counts = BTreeMap::new();
    let mut add = |term, form| {
        let (_, count) = counts.entry(term).or_insert((form, 0));
        *count += 1;
    };
    for line in text.lines() {
        let words = terms::words(line);
        for &word in &words {
            add(word, Form::Word);
        }
        for neighbours in words.windows(2) {
            add(terms::pair(neighbours[0], neighbours[1]), Form::Pair);
        }
        let mut is_in_backticks = false;
        for part in line.split('`') {
            for name in terms::identifiers(part) {
                if is_in_backticks || is_compound(name) {
                    add(terms::exact(name), Form::Name);
                }
            }
            is_in_backticks = !is_in_backticks;
        }
    }
    counts
}

/// The words of `text` that may be the path or the name of a file.
fn paths_in(text: &str) -> BTreeSet<String> {
    let is_separator = |c: char| c.is_whitespace() || "`'\"<>,;:*#".contains(c);
    let mut paths = BTreeSet::new();
    for word in text.split(is_separator) {
        let word = word.trim_matches(['(', ')', '[', ']', '!', '?', '@']);
        let word = word.trim_end_matches(['.', ')']);
        // In a Markdown link, the path is the target.
        let word = word.rsplit_once("](").map_or(word, |(_, target)| target);
        let word = word.trim_start_matches("./");
        if may_be_a_file(word) {
            paths.insert(word.to_owned());
        }
    }
    paths
}

/// A word of prose such as "build" must not be taken for a file that has that name.
fn may_be_a_file(word: &str) -> bool {
    word.contains(['.', '/']) || word.starts_with(char::is_uppercase) || word.ends_with("file")
}

/// Whether `name` is made of several words, which tells an identifier from a word of prose.
pub fn is_compound(name: &str) -> bool {
    let is_snake_case = name.trim_matches('_').contains('_');
    let is_camel_case =
        || name.contains(char::is_lowercase) && name.chars().skip(1).any(char::is_uppercase);
    is_snake_case || is_camel_case()
}
