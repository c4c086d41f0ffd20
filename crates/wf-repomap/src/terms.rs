//! A file's search terms, as a sorted table that a query is matched against without decoding it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wf_base::search;

use crate::outline::Definition;
use crate::path;

/// A term's hash. A chance match, one in four billion, only nudges a rank.
pub type Term = u32;

const ROW_BYTES: usize = 16;
/// A text is cut into at most this many passages, of about ten lines or more.
pub const PASSAGES: usize = 64;
const MIN_PASSAGE_BYTES: usize = 400;
const NO_SYMBOL: u16 = u16::MAX;
const MAX_IDENTIFIER_BYTES: usize = 200;

/// The term for two neighbouring words.
pub fn pair(first: Term, second: Term) -> Term {
    first.rotate_left(13).wrapping_mul(0x9E37_79B1) ^ second
}

/// The term for a whole name, exactly as written but for any qualifier.
pub fn exact(name: &str) -> Term {
    let last = name.rsplit(['.', ':']).next().unwrap_or(name);
    !crc32fast::hash(last.as_bytes())
}

/// The terms of the words in `text`, in order.
pub fn words(text: &str) -> Vec<Term> {
    search::terms(text).iter().map(|term| crc32fast::hash(term.as_bytes())).collect()
}

/// `terms`, then a term for each neighbouring two.
fn with_pairs(mut terms: Vec<Term>) -> Vec<Term> {
    for at in 1..terms.len() {
        terms.push(pair(terms[at - 1], terms[at]));
    }
    terms
}

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|run| run.len() > 1)
}

/// Where one file has one term.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hit {
    pub in_text: u8,
    pub in_names: u8,
    pub in_path: bool,
    /// In the path, but not in the file's own name.
    pub in_folder: bool,
    /// The symbol whose text has it most often.
    pub home: Option<u16>,
    /// A bit for each passage that has it.
    pub passages: u64,
}

impl Hit {
    fn encode(self, term: Term) -> [u8; ROW_BYTES] {
        let flags =
            self.in_names.min(63) << 2 | u8::from(self.in_path) << 1 | u8::from(self.in_folder);
        let row = u128::from(term)
            | u128::from(self.in_text) << 32
            | u128::from(flags) << 40
            | u128::from(self.home.unwrap_or(NO_SYMBOL)) << 48
            | u128::from(self.passages) << 64;
        row.to_le_bytes()
    }

    fn decode(row: u128) -> Self {
        let flags = (row >> 40) as u8;
        Self {
            in_text: (row >> 32) as u8,
            in_names: flags >> 2,
            in_path: flags & 2 != 0,
            in_folder: flags & 1 != 0,
            home: Some((row >> 48) as u16).filter(|home| *home != NO_SYMBOL),
            passages: (row >> 64) as u64,
        }
    }
}

/// The hits in `table` for the sorted `terms`, each with its place among them.
pub fn find(table: &[u8], terms: &[Term]) -> impl Iterator<Item = (usize, Hit)> {
    let mut rows = table.as_chunks::<ROW_BYTES>().0;
    terms.iter().enumerate().filter_map(move |(at, term)| {
        rows = &rows[rows.partition_point(|row| (u128::from_le_bytes(*row) as Term) < *term)..];
        let row = u128::from_le_bytes(*rows.first()?);
        (row as Term == *term).then(|| (at, Hit::decode(row)))
    })
}

/// Makes tables. It remembers the terms of what it has seen, since stemming is most of the work.
#[derive(Default)]
pub struct Indexer {
    stems: FxHashMap<Box<str>, Option<Term>>,
    identifiers: FxHashMap<Box<str>, Range<usize>>,
    terms: Vec<Term>,
}

#[derive(Default)]
struct Tally {
    hit: Hit,
    symbol: Option<u16>,
    in_symbol: u32,
    in_home: u32,
}

impl Indexer {
    /// The table for a file, and how many terms its text has.
    pub fn table(&mut self, file: &str, text: &str, definitions: &[Definition]) -> (Vec<u8>, u32) {
        let mut tallies: FxHashMap<Term, Tally> = FxHashMap::default();
        let mut length = 0;
        let passage_bytes = (text.len() / PASSAGES + 1).max(MIN_PASSAGE_BYTES);
        let lines = (parts(text, definitions).into_iter())
            .flat_map(|(symbol, part)| part.split_inclusive('\n').map(move |line| (symbol, line)));
        let mut offset = 0;
        for (symbol, line) in lines {
            let passage = 1 << (offset / passage_bytes);
            offset += line.len();
            self.visit(line, |term| {
                length += 1;
                let tally = tallies.entry(term).or_default();
                tally.hit.in_text = tally.hit.in_text.saturating_add(1);
                tally.in_symbol = if tally.symbol == symbol { tally.in_symbol + 1 } else { 1 };
                tally.hit.passages |= passage;
                tally.symbol = symbol;
                if symbol.is_some() && tally.in_symbol > tally.in_home {
                    (tally.hit.home, tally.in_home) = (symbol, tally.in_symbol);
                }
            });
        }
        for definition in definitions.iter().filter(|definition| definition.kind.defines()) {
            let mut count = |term| {
                let hit = &mut tallies.entry(term).or_default().hit;
                hit.in_names = hit.in_names.saturating_add(1);
            };
            self.visit(&definition.name, &mut count);
            count(exact(&definition.name));
        }
        let bare = path::without_extension(file);
        let (in_path, in_name) = (words(bare), words(path::name(bare)));
        for term in in_path.iter().filter(|term| !in_name.contains(term)) {
            tallies.entry(*term).or_default().hit.in_folder = true;
        }
        for term in with_pairs(in_path) {
            tallies.entry(term).or_default().hit.in_path = true;
        }
        let mut rows: Vec<_> = tallies.into_iter().map(|(term, tally)| (term, tally.hit)).collect();
        rows.sort_unstable_by_key(|(term, _)| *term);
        (rows.into_iter().flat_map(|(term, hit)| hit.encode(term)).collect(), length)
    }

    /// Visits the words of `text`, and the pairs of words within each identifier.
    pub fn visit(&mut self, text: &str, mut visit: impl FnMut(Term)) {
        // An unspaced sentence is one long run too, but encoded data is ASCII.
        let is_data = |run: &str| run.len() > MAX_IDENTIFIER_BYTES && run.is_ascii();
        for identifier in identifiers(text).filter(|run| !is_data(run)) {
            let range = match self.identifiers.get(identifier) {
                Some(range) => range.clone(),
                None => self.learn(identifier),
            };
            self.terms[range].iter().copied().for_each(&mut visit);
        }
    }

    fn learn(&mut self, identifier: &str) -> Range<usize> {
        let mut found = Vec::new();
        search::words(identifier, |word| {
            found.extend(self.stems.get(word).copied().unwrap_or_else(|| {
                let term = search::term(word).map(|term| crc32fast::hash(term.as_bytes()));
                self.stems.insert(word.into(), term);
                term
            }));
        });
        let start = self.terms.len();
        self.terms.extend(with_pairs(found));
        self.identifiers.insert(identifier.into(), start..self.terms.len());
        start..self.terms.len()
    }
}

/// Cuts `text` into one part a symbol. The comment before a definition goes with it.
fn parts<'a>(text: &'a str, definitions: &[Definition]) -> Vec<(Option<u16>, &'a str)> {
    let mut found = Vec::new();
    let (mut start, mut owner, mut previous_end) = (0, None, usize::MAX);
    for (index, definition) in definitions.iter().enumerate() {
        let cut = text.floor_char_boundary(definition.span.start.min(previous_end)).max(start);
        found.push((owner, &text[start..cut]));
        (start, owner, previous_end) = (cut, Some(index as u16), definition.span.end);
    }
    let cut = text.floor_char_boundary(previous_end).max(start);
    found.extend([(owner, &text[start..cut]), (None, &text[cut..])]);
    found
}
