//! The terms of queries and documents.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::sync::LazyLock;

use wf_base::search;

use crate::folder;
use crate::unicode::fold;

/// A query or a first line with no more telling terms than this is about each of them.
const SHORT_QUERY: usize = 12;
/// With more files in play than this, their names say little about the task.
const MAX_NAMED_FILES: usize = 20;

/// Words that any task might use, so that sharing one says nothing.
static COMMON: LazyLock<HashSet<String>> =
    LazyLock::new(|| terms(include_str!("common-words.txt")).into_iter().collect());

/// Korean and Chinese characters that end a word as grammar, or stand between words.
const PARTICLES: &str = "은는을를의에와과하한할합해했된됩니다야서으的了在是和";

/// The terms of `text`, in order and with repeats.
pub fn terms(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    search::words(&fold(text), |word| found.extend(term(word)));
    found
}

fn term(word: &str) -> Option<String> {
    // The stemmer would make these subjects into the common words "set" and "provide".
    let nouns = [("settings", "settings"), ("provider", "provider"), ("providers", "provider")];
    let noun = nouns.iter().find(|(noun, _)| noun.eq_ignore_ascii_case(word));
    noun.map_or_else(|| search::term(word), |(_, term)| Some((*term).to_owned()))
}

fn is_common(term: &str) -> bool {
    let is_hiragana = |c: char| ('\u{3041}'..='\u{309F}').contains(&c);
    COMMON.contains(term)
        || (term.len() < 3 && term.bytes().all(|byte| byte.is_ascii_digit()))
        || term.chars().count() == 1
        || term.contains(is_hiragana)
        || term.ends_with(|c| PARTICLES.contains(c))
        || term.starts_with(['的', '了'])
}

/// How much a term says about what a query is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Any task might use it.
    Common,
    /// It comes up once in a long text, or in the name of a file in play.
    Passing,
    /// The query is about it.
    Topic,
}

/// A query, taken apart.
pub struct Wanted {
    /// Each term once.
    pub terms: Vec<(String, Role)>,
    /// Whether the text has a term that is not common.
    pub has_subject: bool,
    places: HashMap<String, usize>,
    files: Vec<String>,
    file_set: BTreeSet<String>,
}

impl Wanted {
    pub fn new(text: &str, files: &[String]) -> Self {
        let telling = |text| -> HashSet<String> {
            terms(text).into_iter().filter(|term| !is_common(term)).collect()
        };
        let first_line = telling(text.trim_start().lines().next().unwrap_or_default());
        let subject_size = telling(text).len();
        let has_subject = subject_size > 0;
        let file_set = files.iter().cloned().collect();
        let files = if files.len() <= MAX_NAMED_FILES { files.to_vec() } else { Vec::new() };
        let names = Vec::from_iter(files.iter().flat_map(|file| terms(folder::stem(file))));
        let places = HashMap::new();
        let mut wanted = Self { terms: Vec::new(), has_subject, places, files, file_set };
        for term in terms(text) {
            let is_topic = subject_size <= SHORT_QUERY
                || (first_line.len() <= SHORT_QUERY && first_line.contains(&term))
                || wanted.places.contains_key(&term);
            wanted.insert(term, is_topic);
        }
        for term in names {
            if !wanted.places.contains_key(&term) && !is_common(&term) {
                wanted.insert(term, !has_subject);
            }
        }
        wanted
    }

    fn insert(&mut self, term: String, is_topic: bool) {
        let role = match is_topic {
            _ if is_common(&term) => Role::Common,
            true => Role::Topic,
            false => Role::Passing,
        };
        match self.find(&term) {
            Some(place) => self.terms[place].1 = role,
            None => {
                self.places.insert(term.clone(), self.terms.len());
                self.terms.push((term, role));
            }
        }
    }

    /// The place of `term` in [`Self::terms`].
    pub fn find(&self, term: &str) -> Option<usize> {
        self.places.get(term).copied()
    }

    /// Whether `path` is a file in play, or a folder that holds one.
    pub fn is_in_play(&self, path: &str) -> bool {
        let next = self.file_set.range::<str, _>((Bound::Included(path), Bound::Unbounded)).next();
        next.is_some_and(|file| file == path || (path.ends_with('/') && file.starts_with(path)))
    }

    /// Whether `text` has the path of a file in play.
    pub fn is_named_in(&self, text: &str) -> bool {
        let continues = |c: char| c.is_ascii_alphanumeric() || "/_-".contains(c);
        let names = |file: &String| {
            text.match_indices(file.as_str()).any(|(at, _)| {
                !text[..at].ends_with(continues) && !text[at + file.len()..].starts_with(continues)
            })
        };
        self.files.iter().filter(|file| file.contains('.')).any(names)
    }
}

/// Counts the terms of many documents, stemming each word only the first time it is seen.
#[derive(Default)]
pub struct Counter {
    words: HashMap<String, Option<usize>>,
    ids: HashMap<String, usize>,
    terms: Vec<String>,
}

impl Counter {
    /// For the parts of one document, each with its weight: its length, and how often each term
    /// occurs, by an id for [`Self::term`].
    pub fn count(&mut self, parts: &[(&str, u32)]) -> (u32, Vec<(usize, u32)>) {
        let mut counts = Vec::new();
        for &(text, weight) in parts {
            search::words(&fold(text), |word| counts.extend(self.id(word).map(|id| (id, weight))));
        }
        let length = counts.len() as u32;
        counts.sort_unstable();
        let total =
            |same: &[(usize, u32)]| (same[0].0, same.iter().map(|(_, weight)| weight).sum());
        (length, counts.chunk_by(|a, b| a.0 == b.0).map(total).collect())
    }

    pub fn term(&self, id: usize) -> &str {
        &self.terms[id]
    }

    fn id(&mut self, word: &str) -> Option<usize> {
        if let Some(&id) = self.words.get(word) {
            return id;
        }
        let id = term(word).map(|term| {
            *self.ids.entry(term).or_insert_with_key(|term| {
                self.terms.push(term.clone());
                self.terms.len() - 1
            })
        });
        self.words.insert(word.to_owned(), id);
        id
    }
}
