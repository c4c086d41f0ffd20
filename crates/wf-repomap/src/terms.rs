//! A file's search terms, as a sorted table that a query is matched against without decoding it.

use rustc_hash::FxHashMap;
use wf_base::path;
use wf_base::search;

use crate::outline::Definition;

/// A term's hash. A chance match, one in four billion, only nudges a rank.
pub type Term = u32;

/// A text is cut into at most this many passages, of about ten lines or more.
pub const PASSAGES: usize = 64;
const MIN_PASSAGE_BYTES: usize = 400;
const MAX_IDENTIFIER_BYTES: usize = 200;

/// The term for two neighbouring words. The mixing makes it depend on their order.
pub fn pair(first: Term, second: Term) -> Term {
    first.rotate_left(13).wrapping_mul(0x9E37_79B1) ^ second
}

/// The term for a whole name, exactly as written but for any qualifier.
pub fn exact(name: &str) -> Term {
    let unqualified = name.rsplit(['.', ':']).next().unwrap_or(name);
    // Inverting the bits keeps the name `total` apart from the word "total".
    !hash(unqualified)
}

/// The terms of the words in `text`, in order.
pub fn words(text: &str) -> Vec<Term> {
    search::terms(text).iter().map(|stem| hash(stem)).collect()
}

fn hash(text: &str) -> Term {
    crc32fast::hash(text.as_bytes())
}

/// `terms`, then a term for each neighbouring two.
fn with_pairs(mut terms: Vec<Term>) -> Vec<Term> {
    for second in 1..terms.len() {
        terms.push(pair(terms[second - 1], terms[second]));
    }
    terms
}

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|run| run.len() > 1)
}

/// Where one file has one term.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hit {
    /// How often the text has it.
    pub in_text: u8,
    /// How often the names that the file defines have it.
    pub in_names: u8,
    pub in_path: bool,
    /// Whether it is in the path, but not in the file's own name.
    pub in_folder: bool,
    /// The index of the symbol whose text has it most often.
    pub best_symbol: Option<u16>,
    /// A bit for each passage that has it.
    pub passages: u64,
}

/// A row of a table is one little-endian number. The term takes its lowest 32 bits, and the fields
/// of the [`Hit`] begin at the bits that are named below.
type Row = [u8; 16];
const IN_TEXT_BIT: u32 = 32;
const IN_FOLDER_BIT: u32 = 40;
const IN_PATH_BIT: u32 = 41;
const IN_NAMES_BIT: u32 = 42;
const BEST_SYMBOL_BIT: u32 = 48;
const PASSAGES_BIT: u32 = 64;
/// The count of names has six bits.
const MAX_IN_NAMES: u8 = 0b11_1111;
const NO_SYMBOL: u16 = u16::MAX;

impl Hit {
    fn to_row(self, term: Term) -> Row {
        let bits = u128::from(term)
            | u128::from(self.in_text) << IN_TEXT_BIT
            | u128::from(self.in_folder) << IN_FOLDER_BIT
            | u128::from(self.in_path) << IN_PATH_BIT
            | u128::from(self.in_names.min(MAX_IN_NAMES)) << IN_NAMES_BIT
            | u128::from(self.best_symbol.unwrap_or(NO_SYMBOL)) << BEST_SYMBOL_BIT
            | u128::from(self.passages) << PASSAGES_BIT;
        bits.to_le_bytes()
    }

    fn from_row(row: &Row) -> Self {
        let bits = u128::from_le_bytes(*row);
        let best_symbol = (bits >> BEST_SYMBOL_BIT) as u16;
        Self {
            in_text: (bits >> IN_TEXT_BIT) as u8,
            in_folder: (bits >> IN_FOLDER_BIT) & 1 == 1,
            in_path: (bits >> IN_PATH_BIT) & 1 == 1,
            in_names: (bits >> IN_NAMES_BIT) as u8 & MAX_IN_NAMES,
            best_symbol: if best_symbol == NO_SYMBOL { None } else { Some(best_symbol) },
            passages: (bits >> PASSAGES_BIT) as u64,
        }
    }

    /// The indexes of the passages that have the term.
    pub fn passage_indexes(self) -> impl Iterator<Item = usize> {
        let mut remaining = self.passages;
        std::iter::from_fn(move || {
            if remaining == 0 {
                return None;
            }
            let index = remaining.trailing_zeros();
            remaining &= !(1 << index);
            Some(index as usize)
        })
    }
}

fn term_of(row: &Row) -> Term {
    u128::from_le_bytes(*row) as Term
}

/// The hits in `table` for the sorted `terms`, each with the index of its term.
pub fn find(table: &[u8], terms: &[Term]) -> Vec<(usize, Hit)> {
    let (mut rows, _): (&[Row], _) = table.as_chunks();
    let mut hits = Vec::new();
    for (index, &term) in terms.iter().enumerate() {
        // Both lists are sorted, so the rows before this term hold no later term either.
        rows = &rows[rows.partition_point(|row| term_of(row) < term)..];
        if let Some(row) = rows.first()
            && term_of(row) == term
        {
            hits.push((index, Hit::from_row(row)));
        }
    }
    hits
}

/// The terms of one file.
pub struct Table {
    /// A [`Row`] for each term, sorted by term.
    pub rows: Vec<u8>,
    /// How many terms the text has, with repeats.
    pub terms_in_text: u32,
}

/// A [`Hit`] that is still being counted.
#[derive(Default)]
struct Tally {
    hit: Hit,
    /// The symbol in which the term was last seen.
    current_symbol: Option<u16>,
    count_in_current: u32,
    count_in_best: u32,
}

impl Tally {
    fn count_in_text(&mut self, symbol: Option<u16>, passage: usize) {
        self.hit.in_text = self.hit.in_text.saturating_add(1);
        self.hit.passages |= 1 << passage;
        if self.current_symbol != symbol {
            self.current_symbol = symbol;
            self.count_in_current = 0;
        }
        self.count_in_current += 1;
        if symbol.is_some() && self.count_in_current > self.count_in_best {
            self.hit.best_symbol = symbol;
            self.count_in_best = self.count_in_current;
        }
    }
}

/// Makes tables. It remembers the terms of what it has seen, since stemming is most of the work.
#[derive(Default)]
pub struct Indexer {
    known_words: FxHashMap<Box<str>, Option<Term>>,
    known_identifiers: FxHashMap<Box<str>, Vec<Term>>,
}

impl Indexer {
    pub fn table(&mut self, file: &str, text: &str, definitions: &[Definition]) -> Table {
        let mut tallies = FxHashMap::default();
        let terms_in_text = self.tally_text(text, definitions, &mut tallies);
        self.tally_names(definitions, &mut tallies);
        tally_path(file, &mut tallies);
        let mut rows: Vec<Row> =
            tallies.into_iter().map(|(term, tally)| tally.hit.to_row(term)).collect();
        rows.sort_unstable_by_key(term_of);
        Table { rows: rows.into_flattened(), terms_in_text }
    }

    /// Returns how many terms `text` has.
    fn tally_text(
        &mut self,
        text: &str,
        definitions: &[Definition],
        tallies: &mut FxHashMap<Term, Tally>,
    ) -> u32 {
        let passage_bytes = (text.len() / PASSAGES + 1).max(MIN_PASSAGE_BYTES);
        let mut term_count = 0;
        let mut offset = 0;
        for (symbol, part) in split_by_symbol(text, definitions) {
            for line in part.split_inclusive('\n') {
                let passage = offset / passage_bytes;
                self.visit(line, |term| {
                    term_count += 1;
                    tallies.entry(term).or_default().count_in_text(symbol, passage);
                });
                offset += line.len();
            }
        }
        term_count
    }

    fn tally_names(&mut self, definitions: &[Definition], tallies: &mut FxHashMap<Term, Tally>) {
        let mut count = |term| {
            let hit = &mut tallies.entry(term).or_default().hit;
            hit.in_names = hit.in_names.saturating_add(1);
        };
        for definition in definitions {
            if definition.kind.defines() {
                self.visit(&definition.name, &mut count);
                count(exact(&definition.name));
            }
        }
    }

    /// Visits the words of `text`, and the pairs of words within each identifier.
    pub fn visit(&mut self, text: &str, mut visit: impl FnMut(Term)) {
        for identifier in identifiers(text) {
            // A Chinese sentence is one long run too, but only encoded data is long and ASCII.
            if identifier.len() > MAX_IDENTIFIER_BYTES && identifier.is_ascii() {
                continue;
            }
            if let Some(terms) = self.known_identifiers.get(identifier) {
                terms.iter().copied().for_each(&mut visit);
                continue;
            }
            let mut words = Vec::new();
            search::words(identifier, |word| words.extend(self.term_of_word(word)));
            let terms = with_pairs(words);
            terms.iter().copied().for_each(&mut visit);
            self.known_identifiers.insert(identifier.into(), terms);
        }
    }

    fn term_of_word(&mut self, word: &str) -> Option<Term> {
        if let Some(&term) = self.known_words.get(word) {
            return term;
        }
        let term = search::term(word).map(|stem| hash(&stem));
        self.known_words.insert(word.into(), term);
        term
    }
}

fn tally_path(file: &str, tallies: &mut FxHashMap<Term, Tally>) {
    let without_extension = path::without_extension(file);
    let path_terms = words(without_extension);
    let name_terms = words(path::name(without_extension));
    for &term in &path_terms {
        if !name_terms.contains(&term) {
            tallies.entry(term).or_default().hit.in_folder = true;
        }
    }
    for term in with_pairs(path_terms) {
        tallies.entry(term).or_default().hit.in_path = true;
    }
}

/// Cuts `text` into parts, each with the index of the symbol that it belongs to. What comes before
/// the first definition or after the last belongs to none.
fn split_by_symbol<'a>(text: &'a str, definitions: &[Definition]) -> Vec<(Option<u16>, &'a str)> {
    let mut parts = Vec::new();
    let mut part_start = 0;
    let mut symbol = None;
    let mut symbol_end = text.len();
    for (index, definition) in definitions.iter().enumerate() {
        // A part begins where the previous symbol ends, so a comment goes with what follows it.
        let cut = text.floor_char_boundary(definition.span.start.min(symbol_end)).max(part_start);
        parts.push((symbol, &text[part_start..cut]));
        part_start = cut;
        symbol = Some(index as u16);
        symbol_end = definition.span.end;
    }
    let cut = text.floor_char_boundary(symbol_end).max(part_start);
    parts.push((symbol, &text[part_start..cut]));
    parts.push((None, &text[cut..]));
    parts
}
