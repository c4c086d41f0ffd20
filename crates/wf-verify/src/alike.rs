//! Whether two texts describe the same fault.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use wf_state::{Finding, Location, Statement};

use crate::place::{own_words, path_pattern, read_statement};
use crate::reply::settle::ids_in;

/// The finding that `lesson` names or retells, unless that was reproduced or fixed.
pub fn hearsay_behind<'a>(lesson: &str, findings: &'a [Finding]) -> Option<&'a Finding> {
    let (gist, named) = (Gist::of(lesson), ids_in(lesson));
    let is_retold = |finding: &&Finding| {
        let own = finding.statement();
        let is_near = |statement| gist.overlap(&Gist::of_statement(statement)) >= 0.5;
        // A passing remark is often so short that any lesson on the subject would seem to retell it.
        let was_weighty = finding.severity.blocks(finding.kind);
        named.contains(&finding.id) || (was_weighty && finding.alike().chain([&own]).any(is_near))
    };
    let retold: Vec<_> = findings.iter().filter(is_retold).collect();
    retold.first().copied().filter(|_| !retold.iter().any(|it| it.is_established()))
}

/// What a finding is about.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Gist {
    /// Its stemmed words, without the places and labels.
    terms: BTreeSet<String>,
    /// File names, each with its line if one is given.
    places: BTreeSet<(String, Option<u32>)>,
    /// Code in backticks, and numbers.
    specifics: BTreeSet<String>,
}

/// How near each other two findings point, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    SameLine,
    /// One of them names no file, or no line in the file that both name.
    Unknown,
    NearbyLine,
    SameFile,
    OtherFile,
}

/// Reviewers often name different lines of one statement.
const NEARBY_LINES: u32 = 3;

impl Gist {
    pub fn of(prose: &str) -> Self {
        Self::of_statement(&read_statement(prose))
    }

    pub fn of_statement(statement: &Statement) -> Self {
        let text = own_words(statement);
        let words = path_pattern().replace_all(&text, " ");
        let mut terms: BTreeSet<_> = wf_base::search::terms(&words).into_iter().collect();
        for label in ["critic", "warn", "info"] {
            terms.remove(label);
        }
        let specifics = pattern!(r"`[^`]+`|\b[0-9]+\b")
            .find_iter(&words)
            .map(|found| found.as_str().trim_matches(['`', ' ']).to_owned())
            .filter(|specific| !specific.is_empty())
            .collect();
        let in_file = |Location { path, line }: &Location| {
            (path.rsplit('/').next().unwrap_or(path).to_owned(), *line)
        };
        Self { terms, places: statement.place.files.iter().map(in_file).collect(), specifics }
    }

    /// Whether one reviewer is saying the same thing again, about the same line.
    pub fn repeats(&self, other: &Self) -> bool {
        self.distance(other) <= Distance::Unknown && self.has_same_words(other)
    }

    /// Whether one reviewer is saying the same thing again, about any line of the same file.
    pub fn repeats_in_file(&self, other: &Self) -> bool {
        self.distance(other) <= Distance::SameFile && self.has_same_words(other)
    }

    /// Whether two reviewers, each in its own words, seem to mean one fault.
    pub fn resembles(&self, other: &Self) -> bool {
        if self == other {
            return true;
        }
        match self.distance(other) {
            Distance::SameLine => self.overlap(other) >= 0.35,
            Distance::Unknown | Distance::NearbyLine => self.overlap(other) >= 0.6,
            Distance::SameFile => self.overlap(other) >= 0.6 && !self.names_other_code(other),
            Distance::OtherFile => false,
        }
    }

    fn has_same_words(&self, other: &Self) -> bool {
        let specifics_agree = self.specifics.is_subset(&other.specifics)
            || other.specifics.is_subset(&self.specifics);
        specifics_agree && (self.terms == other.terms || self.overlap(other) >= 0.85)
    }

    fn names_other_code(&self, other: &Self) -> bool {
        !self.specifics.is_empty()
            && !other.specifics.is_empty()
            && self.specifics.is_disjoint(&other.specifics)
    }

    fn distance(&self, other: &Self) -> Distance {
        if self.places.is_empty() || other.places.is_empty() {
            return Distance::Unknown;
        }
        let mut nearest = Distance::OtherFile;
        for (file, line) in &self.places {
            for (_, other_line) in other.places.iter().filter(|(name, _)| name == file) {
                let distance = match (line, other_line) {
                    (Some(a), Some(b)) if a == b => Distance::SameLine,
                    (Some(a), Some(b)) if a.abs_diff(*b) <= NEARBY_LINES => Distance::NearbyLine,
                    (Some(_), Some(_)) => Distance::SameFile,
                    _ => Distance::Unknown,
                };
                nearest = nearest.min(distance);
            }
        }
        nearest
    }

    /// The share of the shorter text's terms that the longer has too. A text counts as at least
    /// three terms long, since two words in common prove little.
    fn overlap(&self, other: &Self) -> f32 {
        let shorter = self.terms.len().min(other.terms.len()).max(3);
        self.terms.intersection(&other.terms).count() as f32 / shorter as f32
    }

    /// The hashes under which an [`Index`] files it: of each term, each place, and the whole.
    fn keys(&self) -> Vec<u64> {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut keys = vec![hasher.hash_one(self)];
        keys.extend(self.terms.iter().map(|term| hasher.hash_one(term)));
        keys.extend(self.places.iter().map(|place| hasher.hash_one(place)));
        keys
    }
}

/// Numbered gists, filed so that a new one need be compared with only a few of them.
#[derive(Default)]
pub(crate) struct Index {
    entries: Vec<(usize, Gist)>,
    /// For each key, the positions in `entries` of the gists that have it.
    holders: HashMap<u64, Vec<usize>>,
}

/// A word that more findings than this share does not help to tell which of them are alike.
const MOST_HOLDERS: usize = 32;

impl Index {
    pub fn insert(&mut self, number: usize, gist: Gist) {
        for key in gist.keys() {
            self.holders.entry(key).or_default().push(self.entries.len());
        }
        self.entries.push((number, gist));
    }

    /// The gists that share an uncommon word or place with `gist`, oldest first.
    pub fn candidates(&self, gist: &Gist) -> impl Iterator<Item = (usize, &Gist)> + use<'_> {
        let holders = gist.keys().into_iter().filter_map(|key| self.holders.get(&key));
        let uncommon = holders.filter(|holders| holders.len() <= MOST_HOLDERS);
        let positions: BTreeSet<usize> = uncommon.flatten().copied().collect();
        positions.into_iter().map(|position| {
            let (number, gist) = &self.entries[position];
            (*number, gist)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_is_compared_with_few_others_however_many_there_are() {
        let gist = |line: usize| Gist::of(&format!("cart.js:{line} the total is wrong"));
        let mut index = Index::default();
        for line in 0..500 {
            index.insert(line, gist(line));
        }
        let numbers: Vec<_> = index.candidates(&gist(321)).map(|(number, _)| number).collect();
        assert_eq!(numbers, [321]);
    }
}
