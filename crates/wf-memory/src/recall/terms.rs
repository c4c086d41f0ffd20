//! The terms of queries and documents.
//!
//! A term is *common* if any task might use it, and otherwise *telling*.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::sync::LazyLock;

use wf_base::{path, search};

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
    let exceptions =
        [("settings", "settings"), ("provider", "provider"), ("providers", "provider")];
    for (noun, term) in exceptions {
        if noun.eq_ignore_ascii_case(word) {
            return Some(term.to_owned());
        }
    }
    search::term(word)
}

fn is_common(term: &str) -> bool {
    let is_small_number = term.len() < 3 && term.bytes().all(|byte| byte.is_ascii_digit());
    let is_one_character = term.chars().count() == 1;
    COMMON.contains(term) || is_small_number || is_one_character || has_cjk_grammar(term)
}

/// Whether a pair of characters is partly grammar, and so not a word with a meaning of its own.
fn has_cjk_grammar(term: &str) -> bool {
    let is_hiragana = |c: char| ('\u{3041}'..='\u{309F}').contains(&c);
    term.contains(is_hiragana)
        || term.ends_with(|c| PARTICLES.contains(c))
        || term.starts_with(['的', '了'])
}

/// The terms of `text` that are not common.
fn telling_terms(text: &str) -> HashSet<String> {
    terms(text).into_iter().filter(|term| !is_common(term)).collect()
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

impl Role {
    pub fn weight(self) -> f32 {
        match self {
            Self::Common => 0.1,
            Self::Passing => 0.5,
            Self::Topic => 1.0,
        }
    }
}

pub struct WantedTerm {
    pub text: String,
    pub role: Role,
}

/// A query, taken apart.
#[derive(Default)]
pub struct Wanted {
    /// Each term is here once.
    pub terms: Vec<WantedTerm>,
    /// Whether the text has a telling term.
    pub has_subject: bool,
    index_by_term: HashMap<String, usize>,
    files_in_play: BTreeSet<String>,
    /// The files in play, if they are few enough for their names to count. Otherwise it is empty.
    named_files: Vec<String>,
}

impl Wanted {
    pub fn new(text: &str, files: &[String]) -> Self {
        let telling_count = telling_terms(text).len();
        let in_first_line = telling_terms(text.trim_start().lines().next().unwrap_or_default());
        let named_files = if files.len() <= MAX_NAMED_FILES { files } else { &[] };
        let mut wanted = Self {
            has_subject: telling_count > 0,
            files_in_play: files.iter().cloned().collect(),
            named_files: named_files.to_vec(),
            ..Self::default()
        };

        for term in terms(text) {
            let is_in_title = in_first_line.len() <= SHORT_QUERY && in_first_line.contains(&term);
            let is_repeat = wanted.index_of(&term).is_some();
            let role = if is_common(&term) {
                Role::Common
            } else if telling_count <= SHORT_QUERY || is_in_title || is_repeat {
                Role::Topic
            } else {
                Role::Passing
            };
            wanted.set_role(term, role);
        }

        // The names of the files are the topic only if the text has none.
        let role_of_names = if wanted.has_subject { Role::Passing } else { Role::Topic };
        for file in named_files {
            for term in terms(path::stem(file)) {
                if wanted.index_of(&term).is_none() && !is_common(&term) {
                    wanted.set_role(term, role_of_names);
                }
            }
        }
        wanted
    }

    fn set_role(&mut self, term: String, role: Role) {
        match self.index_of(&term) {
            Some(index) => self.terms[index].role = role,
            None => {
                self.index_by_term.insert(term.clone(), self.terms.len());
                self.terms.push(WantedTerm { text: term, role });
            }
        }
    }

    /// The index of `term` in [`Self::terms`].
    pub fn index_of(&self, term: &str) -> Option<usize> {
        self.index_by_term.get(term).copied()
    }

    /// Whether `path` is a file in play, or a folder that holds one.
    pub fn is_in_play(&self, path: &str) -> bool {
        if !path.ends_with('/') {
            return self.files_in_play.contains(path);
        }
        // In sorted order, what is in a folder comes straight after the folder's own path.
        let from_path_on = (Bound::Included(path), Bound::Unbounded);
        let next = self.files_in_play.range::<str, _>(from_path_on).next();
        next.is_some_and(|file| file.starts_with(path))
    }

    /// Whether `text` has the path of a file in play.
    pub fn is_named_in(&self, text: &str) -> bool {
        // A path without a dot, such as `test`, may be an ordinary word.
        self.named_files.iter().any(|file| file.contains('.') && has_whole_path(text, file))
    }
}

/// Whether `text` has `path`, other than as a part of a longer path or word.
fn has_whole_path(text: &str, path: &str) -> bool {
    let is_path_character = |c: char| c.is_ascii_alphanumeric() || "/_-".contains(c);
    text.match_indices(path).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + path.len()..];
        !before.ends_with(is_path_character) && !after.starts_with(is_path_character)
    })
}

/// A [`Counter`]'s number for a term.
pub type TermId = usize;

/// The terms of one document.
pub struct Counts {
    /// How many terms it has, with repeats.
    pub term_count: u32,
    /// Each term once, with the total weight of its occurrences.
    pub frequencies: Vec<(TermId, u32)>,
}

/// Counts the terms of many documents, stemming each word only the first time it is seen.
#[derive(Default)]
pub struct Counter {
    id_by_word: HashMap<String, Option<TermId>>,
    id_by_term: HashMap<String, TermId>,
    terms: Vec<String>,
}

impl Counter {
    /// Counts one document. Each of its `parts` is a text with the weight of a word in that text.
    pub fn count(&mut self, parts: &[(&str, u32)]) -> Counts {
        let mut occurrences = Vec::new();
        for &(text, weight) in parts {
            search::words(&fold(text), |word| {
                if let Some(id) = self.id_of_word(word) {
                    occurrences.push((id, weight));
                }
            });
        }
        occurrences.sort_unstable();
        let by_term = occurrences.chunk_by(|(first, _), (second, _)| first == second);
        let frequencies =
            by_term.map(|run| (run[0].0, run.iter().map(|(_, weight)| weight).sum())).collect();
        Counts { term_count: occurrences.len() as u32, frequencies }
    }

    pub fn term(&self, id: TermId) -> &str {
        &self.terms[id]
    }

    fn id_of_word(&mut self, word: &str) -> Option<TermId> {
        if let Some(&id) = self.id_by_word.get(word) {
            return id;
        }
        let id = term(word).map(|term| self.id_of_term(term));
        self.id_by_word.insert(word.to_owned(), id);
        id
    }

    fn id_of_term(&mut self, term: String) -> TermId {
        *self.id_by_term.entry(term).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            self.terms.len() - 1
        })
    }
}
