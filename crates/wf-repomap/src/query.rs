//! What a task's text asks for: words, phrases, names and files.

use std::collections::{BTreeMap, BTreeSet};

use crate::terms::{self, Term};
use crate::{language, path};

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

pub struct Wanted {
    pub form: Form,
    /// Grows slowly with repeats.
    pub weight: f32,
}

#[derive(Default)]
pub struct Query {
    /// Sorted.
    pub terms: Vec<Term>,
    /// One for each term.
    pub wanted: Vec<Wanted>,
    /// What is written like the path of a source file, or the end of one.
    pub paths: BTreeSet<String>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_BYTES)];
        let mut counts: BTreeMap<Term, (Form, f32)> = BTreeMap::new();
        let mut add = |term, form| counts.entry(term).or_insert((form, 0.0)).1 += 1.0;
        for line in text.lines() {
            let words = terms::words(line);
            words.iter().for_each(|word| add(*word, Form::Word));
            words.windows(2).for_each(|two| add(terms::pair(two[0], two[1]), Form::Pair));
            for (at, part) in line.split('`').enumerate() {
                let is_code = |name: &&str| at % 2 == 1 || is_compound(name);
                let names = terms::identifiers(part).filter(is_code);
                names.for_each(|name| add(terms::exact(name), Form::Name));
            }
        }
        let wanted =
            (counts.values()).map(|&(form, count)| Wanted { form, weight: 1.0 + count.ln() });
        let paths = (text.split(|c: char| c.is_whitespace() || "`'\"<>,;:*#".contains(c)))
            .map(|word| {
                word.trim_matches(['(', ')', '[', ']', '!', '?', '@']).trim_end_matches(['.', ')'])
            })
            .map(|word| word.rsplit("](").next().unwrap_or(word).trim_start_matches("./"))
            .filter(|word| path::extension(word).and_then(language::by_extension).is_some());
        Self {
            terms: counts.keys().copied().collect(),
            wanted: wanted.collect(),
            paths: paths.map(str::to_owned).collect(),
        }
    }
}

/// Whether `name` is made of several words, as prose's words are not.
pub fn is_compound(name: &str) -> bool {
    name.trim_matches('_').contains('_')
        || name.contains(char::is_lowercase) && name.chars().skip(1).any(char::is_uppercase)
}
