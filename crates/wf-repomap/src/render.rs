//! Spends the budget: signatures for the first files, then fewer and fewer names.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::Peekable;

use rustc_hash::FxHashSet;

use crate::Map;
use crate::facts::{Facts, Symbol};
use crate::rank::Ranking;

/// Files are named first, in these steps. Each step gives the number of names that a file gets,
/// and the percentage of the budget at which the step ends. Signatures then take the rest.
const NAMING_STEPS: [(usize, usize); 3] = [(3, 12), (2, 24), (1, 72)];
/// The percentage that is kept for tests and the like, once all other files are named.
const PERCENT_FOR_LAST_FILES: usize = 8;
/// The most that tests and pages take. It comes out of the signatures, so it costs no source.
const PERCENT_FOR_COMPANIONS: usize = 12;
/// The most that tests and pages take of a short map's budget.
const BRIEF_PERCENT_FOR_COMPANIONS: usize = 30;
/// A short map has this many tokens of signatures, and more for each file that was asked for.
const BRIEF_SIGNATURE_TOKENS: usize = 100;
const BRIEF_SIGNATURE_TOKENS_PER_PINNED_FILE: usize = 50;
const BRIEF_NAMES: usize = 2;
/// How many signatures a file gets at least, if it gets any.
const FIRST_ROWS: usize = 3;
/// How many more files are tried once one has been too long for what is left.
const FILES_TRIED_AT_THE_END: usize = 8;

/// A file that is shown by its path alone.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub path: &'a str,
    /// The tokens in its line.
    pub tokens: usize,
}

/// What a map shows beside the ranked sources.
#[derive(Default)]
pub struct Extras<'a> {
    /// The files that were asked for and are not sources.
    pub named: Vec<Mention<'a>>,
    /// The tests and pages that go with the best sources, likeliest first.
    pub companions: Vec<Mention<'a>>,
}

/// A file, and how much of it is shown.
pub struct Entry<'a> {
    file: &'a Facts<'a>,
    symbols: Vec<Symbol<'a>>,
    /// The indexes of symbols with different names, best first.
    names: Vec<usize>,
    /// All symbols, best first, except that each comes after its parent.
    rows: Vec<Row>,
    detail: Detail,
}

/// The signature of one symbol.
struct Row {
    symbol: usize,
    /// The tokens of the file's heading and of all rows up to and including this one.
    total_tokens: usize,
}

#[derive(Clone, Copy)]
enum Detail {
    /// The path, with this many names on the same line.
    Names(usize),
    /// The path, with this many signatures below it.
    Rows(usize),
}

impl<'a> Entry<'a> {
    /// `order` has the indexes of `symbols`, best first.
    pub fn new(file: &'a Facts<'a>, symbols: Vec<Symbol<'a>>, order: &[usize]) -> Self {
        let mut seen = FxHashSet::default();
        let (names, repeated_names): (Vec<usize>, Vec<usize>) =
            order.iter().partition(|&&index| seen.insert(symbols[index].name));

        let mut rows = Vec::with_capacity(symbols.len());
        let mut total_tokens = file.heading_tokens;
        let mut has_row = vec![false; symbols.len()];
        for &index in names.iter().chain(&repeated_names) {
            for symbol in with_parents(&symbols, index) {
                if !has_row[symbol] {
                    has_row[symbol] = true;
                    total_tokens += symbols[symbol].row_tokens;
                    rows.push(Row { symbol, total_tokens });
                }
            }
        }
        Self { file, symbols, names, rows, detail: Detail::Names(0) }
    }

    /// The tokens that the file takes when it is shown in this `detail`.
    fn tokens(&self, detail: Detail) -> usize {
        match detail {
            Detail::Rows(count) => self.rows[count - 1].total_tokens,
            Detail::Names(0) => self.file.heading_tokens,
            Detail::Names(count) => {
                let mut tokens = self.file.label_tokens;
                for &symbol in &self.names[..count - 1] {
                    tokens += self.symbols[symbol].name_tokens;
                }
                tokens + self.symbols[self.names[count - 1]].last_name_tokens
            }
        }
    }

    /// The detail that shows `count` names, or all of them if there are fewer.
    fn up_to_names(&self, count: usize) -> Detail {
        Detail::Names(count.min(self.names.len()))
    }

    /// How many signatures the file would ask for next, unless all are shown.
    fn next_row_count(&self) -> Option<usize> {
        match self.detail {
            Detail::Names(_) if !self.rows.is_empty() => Some(FIRST_ROWS),
            Detail::Rows(count) if count < self.rows.len() => Some(count + 1),
            _ => None,
        }
    }

    fn write(&self, text: &mut String) {
        text.push_str(self.file.path);
        match self.detail {
            Detail::Names(0) => text.push('\n'),
            Detail::Names(count) => {
                text.push(':');
                for &symbol in &self.names[..count] {
                    text.push(' ');
                    text.push_str(self.symbols[symbol].name);
                }
                text.push('\n');
            }
            Detail::Rows(count) => {
                text.push('\n');
                // Signatures are shown in the order of the file.
                let mut shown: Vec<_> = self.rows[..count].iter().map(|row| row.symbol).collect();
                shown.sort_unstable();
                for symbol in shown {
                    text.push_str(self.symbols[symbol].row);
                }
            }
        }
    }
}

/// The symbols around the one at `index`, outermost first, and then `index` itself.
fn with_parents(symbols: &[Symbol<'_>], mut index: usize) -> Vec<usize> {
    let mut lineage = vec![index];
    while let Some(parent) = symbols[index].parent {
        index = usize::from(parent);
        lineage.push(index);
    }
    lineage.reverse();
    lineage
}

/// `entries` are in the order of `ranking`, and are taken only as they are needed.
pub fn render<'a>(
    entries: impl Iterator<Item = Entry<'a>>,
    ranking: &Ranking,
    extras: &Extras<'a>,
    budget: usize,
) -> Map {
    let percent_of_budget = |percent| percent_of(budget, percent);
    let mut waiting = entries.peekable();
    let mut sheet = Sheet { pinned_count: ranking.pinned_count, ..Sheet::default() };

    sheet.add_named(&extras.named, budget);
    for (names, percent) in NAMING_STEPS {
        sheet.name_files(&mut waiting, ranking.leading_count, names, percent_of_budget(percent));
    }
    // No guess may take the room of a file that was asked for.
    sheet.name_files(&mut waiting, ranking.pinned_count, 0, budget);
    sheet.add_companions(&extras.companions, percent_of_budget(PERCENT_FOR_COMPANIONS), budget);
    let only_last_files_wait =
        sheet.entries.len() == ranking.leading_count && waiting.peek().is_some();
    if only_last_files_wait {
        sheet.add_rows(percent_of_budget(100 - PERCENT_FOR_LAST_FILES));
    } else {
        sheet.add_rows(budget);
    }

    // What is left is filled with ever smaller pieces.
    sheet.name_files(&mut waiting, usize::MAX, 1, budget);
    sheet.add_rows(budget);
    for entry in waiting.take(FILES_TRIED_AT_THE_END) {
        sheet.add_if_it_fits(entry, budget);
    }
    sheet.add_names(budget);
    sheet.into_map()
}

/// Shows `entries`, of which the first `pinned_count` were asked for, and leaves the rest of the
/// budget unspent.
pub fn render_brief<'a>(
    entries: impl Iterator<Item = Entry<'a>>,
    pinned_count: usize,
    extras: &Extras<'a>,
    budget: usize,
) -> Map {
    let mut waiting = entries.peekable();
    let mut sheet = Sheet { pinned_count, ..Sheet::default() };

    sheet.add_named(&extras.named, budget);
    sheet.name_files(&mut waiting, pinned_count, 0, budget);
    // The best source comes before any test, even in a very small budget.
    sheet.name_files(&mut waiting, 1, 0, budget);
    let for_companions = percent_of(budget, BRIEF_PERCENT_FOR_COMPANIONS);
    sheet.add_companions(&extras.companions, for_companions, budget);
    for rank in 0..sheet.entries.len() {
        sheet.try_detail(rank, sheet.entries[rank].up_to_names(BRIEF_NAMES), budget);
    }
    sheet.name_files(&mut waiting, usize::MAX, BRIEF_NAMES, budget);

    let for_signatures =
        BRIEF_SIGNATURE_TOKENS + BRIEF_SIGNATURE_TOKENS_PER_PINNED_FILE * pinned_count;
    sheet.add_rows(budget.min(sheet.tokens + for_signatures));
    sheet.into_map()
}

fn percent_of(budget: usize, percent: usize) -> usize {
    // The budget may be `usize::MAX`, so the product needs a wider type.
    (budget as u128 * percent as u128 / 100) as usize
}

/// The files that are shown so far.
#[derive(Default)]
struct Sheet<'a> {
    /// The files that were asked for and are not sources. They follow the pinned sources.
    named: Vec<Mention<'a>>,
    /// Tests and pages, which end the map.
    companions: Vec<Mention<'a>>,
    /// The sources. A file's rank is its index here.
    entries: Vec<Entry<'a>>,
    /// This many of the first get more signatures than their rank earns.
    pinned_count: usize,
    tokens: usize,
}

/// A file's request for more signatures. The lowest `cost` is served first, then the best rank.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowRequest {
    cost: usize,
    rank: usize,
    row_count: usize,
}

impl<'a> Sheet<'a> {
    fn add_named(&mut self, named: &[Mention<'a>], limit: usize) {
        for &mention in named {
            if self.tokens + mention.tokens <= limit {
                self.tokens += mention.tokens;
                self.named.push(mention);
            }
        }
    }

    /// Spends up to `allowance` tokens on those of `companions` that are not yet shown.
    fn add_companions(&mut self, companions: &[Mention<'a>], allowance: usize, budget: usize) {
        let limit = budget.min(self.tokens + allowance);
        for &mention in companions {
            let fits = self.tokens + mention.tokens <= limit;
            if fits && self.entries.iter().all(|entry| entry.file.path != mention.path) {
                self.tokens += mention.tokens;
                self.companions.push(mention);
            }
        }
    }

    /// Adds files with a few `names` each, until the sheet has `max_files` or the next would take
    /// it past `limit` tokens.
    fn name_files(
        &mut self,
        waiting: &mut Peekable<impl Iterator<Item = Entry<'a>>>,
        max_files: usize,
        names: usize,
        limit: usize,
    ) {
        while self.entries.len() < max_files
            && let Some(entry) = waiting.next_if(|entry| self.has_room(entry, names, limit))
        {
            self.push(entry, names);
        }
    }

    fn add_if_it_fits(&mut self, entry: Entry<'a>, limit: usize) {
        // A bare path is worth less than another name for an earlier file, so it is used only to
        // fill a sheet that would otherwise be far from full.
        let is_nearly_full = !self.entries.is_empty() && self.tokens >= limit / 10 * 9;
        let names = if is_nearly_full { 1 } else { 0 };
        if self.has_room(&entry, names, limit) {
            self.push(entry, names);
        }
    }

    fn has_room(&self, entry: &Entry<'_>, names: usize, limit: usize) -> bool {
        self.tokens + entry.tokens(entry.up_to_names(names)) <= limit
    }

    fn push(&mut self, mut entry: Entry<'a>, names: usize) {
        // A test that is reached in its own turn is shown there, in more detail.
        if let Some(index) = self.companions.iter().position(|test| test.path == entry.file.path) {
            self.tokens -= self.companions.remove(index).tokens;
        }
        entry.detail = entry.up_to_names(names);
        self.tokens += entry.tokens(entry.detail);
        self.entries.push(entry);
    }

    /// Adds signatures, so that a file's number of them falls in inverse proportion to its rank.
    fn add_rows(&mut self, limit: usize) {
        let mut requests: BinaryHeap<_> =
            (0..self.entries.len()).filter_map(|rank| self.row_request(rank)).collect();
        // Once a file has had no room for its first signatures, no file after it gets any more.
        let mut first_without_rows = usize::MAX;
        while let Some(Reverse(RowRequest { rank, row_count, .. })) = requests.pop() {
            if rank >= first_without_rows {
                continue;
            }
            let detail = Detail::Rows(row_count.min(self.entries[rank].rows.len()));
            if self.try_detail(rank, detail, limit) {
                requests.extend(self.row_request(rank));
            } else if matches!(self.entries[rank].detail, Detail::Names(_)) {
                first_without_rows = rank;
            }
        }
    }

    fn row_request(&self, rank: usize) -> Option<Reverse<RowRequest>> {
        let row_count = self.entries[rank].next_row_count()?;
        let cost_per_row = if rank < self.pinned_count { rank + 1 } else { rank + 3 };
        Some(Reverse(RowRequest { cost: cost_per_row * row_count, rank, row_count }))
    }

    /// Fills room that is too small for a signature, one name for each file in turn.
    fn add_names(&mut self, limit: usize) {
        let mut has_grown = true;
        while has_grown {
            has_grown = false;
            for rank in 0..self.entries.len() {
                if let Detail::Names(count) = self.entries[rank].detail
                    && count < self.entries[rank].names.len()
                {
                    has_grown |= self.try_detail(rank, Detail::Names(count + 1), limit);
                }
            }
        }
    }

    /// Shows a file in this `detail`. Returns false and changes nothing if that would pass `limit`.
    fn try_detail(&mut self, rank: usize, detail: Detail, limit: usize) -> bool {
        let entry = &mut self.entries[rank];
        let tokens = self.tokens - entry.tokens(entry.detail) + entry.tokens(detail);
        if tokens > limit {
            return false;
        }
        self.tokens = tokens;
        entry.detail = detail;
        true
    }

    fn into_map(self) -> Map {
        let mut map = Map { tokens: self.tokens, ..Map::default() };
        let (pinned, others) = self.entries.split_at(self.pinned_count.min(self.entries.len()));
        write_entries(pinned, &mut map);
        write_mentions(&self.named, &mut map);
        write_entries(others, &mut map);
        write_mentions(&self.companions, &mut map);
        map
    }
}

fn write_entries(entries: &[Entry<'_>], map: &mut Map) {
    for entry in entries {
        entry.write(&mut map.text);
        map.files.push(entry.file.path.to_owned());
    }
}

fn write_mentions(mentions: &[Mention<'_>], map: &mut Map) {
    for mention in mentions {
        map.text.push_str(mention.path);
        map.text.push('\n');
        map.files.push(mention.path.to_owned());
    }
}
