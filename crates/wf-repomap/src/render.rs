//! Spends the budget: signatures for the first files, then fewer and fewer names.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::Peekable;

use rustc_hash::FxHashSet;

use crate::Map;
use crate::facts::{Facts, Symbol};
use crate::rank::Ranking;

/// The percentage of the budget that goes to naming files, before signatures take the rest.
const BREADTH: usize = 72;
/// The percentage that is kept for tests and the like, once all other files are named.
const REMAINDER: usize = 8;
/// How many signatures a file gets at least, if it gets any.
const FIRST_ROWS: usize = 3;
/// How many files in a row may be too long for what is left before the map ends.
const MAX_MISFITS: usize = 8;

/// A file, and how much of it is shown.
pub struct Entry<'a> {
    file: &'a Facts<'a>,
    symbols: Vec<Symbol<'a>>,
    /// Symbols with different names, best first.
    names: Vec<usize>,
    /// All symbols, best first but each after its parent, with the tokens up to and including it.
    rows: Vec<(usize, usize)>,
    detail: Detail,
}

#[derive(Clone, Copy)]
enum Detail {
    Names(usize),
    Rows(usize),
}

impl<'a> Entry<'a> {
    /// `order` has the places in `symbols`, best first.
    pub fn new(file: &'a Facts<'a>, symbols: Vec<Symbol<'a>>, order: &[usize]) -> Self {
        let mut seen = FxHashSet::default();
        let (names, repeats): (Vec<_>, Vec<_>) =
            order.iter().partition(|at| seen.insert(symbols[**at].name));
        let (mut rows, mut tokens) = (Vec::new(), file.heading_tokens);
        let mut is_listed = vec![false; symbols.len()];
        for at in names.iter().chain(&repeats) {
            let parent = |at: &usize| symbols[*at].parent.map(usize::from);
            let line: Vec<_> = std::iter::successors(Some(*at), parent).collect();
            for at in line.into_iter().rev() {
                if !std::mem::replace(&mut is_listed[at], true) {
                    tokens += symbols[at].row_tokens;
                    rows.push((at, tokens));
                }
            }
        }
        Self { file, symbols, names, rows, detail: Detail::Names(0) }
    }

    fn tokens(&self, detail: Detail) -> usize {
        match detail {
            Detail::Rows(count) => self.rows[count - 1].1,
            Detail::Names(count) => match self.names[..count].split_last() {
                None => self.file.heading_tokens,
                Some((last, others)) => {
                    let others: usize = others.iter().map(|at| self.symbols[*at].name_tokens).sum();
                    self.file.label_tokens + others + self.symbols[*last].last_name_tokens
                }
            },
        }
    }

    /// The next number of signatures, unless all are shown.
    fn more_rows(&self) -> Option<usize> {
        let (shown, next) = match self.detail {
            Detail::Names(_) => (0, FIRST_ROWS),
            Detail::Rows(count) => (count, count + 1),
        };
        (shown < self.rows.len()).then_some(next)
    }

    fn write(&self, text: &mut String) {
        text.push_str(self.file.path);
        match self.detail {
            Detail::Names(count) => {
                text.push_str(if count > 0 { ":" } else { "" });
                text.extend(
                    self.names[..count].iter().flat_map(|at| [" ", self.symbols[*at].name]),
                );
                text.push('\n');
            }
            Detail::Rows(count) => {
                let mut shown: Vec<_> = self.rows[..count].iter().map(|(at, _)| *at).collect();
                shown.sort_unstable();
                text.push('\n');
                text.extend(shown.into_iter().map(|at| self.symbols[at].row));
            }
        }
    }
}

/// `entries` follow `ranking`, and are made only as needed.
pub fn render<'a>(
    entries: impl Iterator<Item = Entry<'a>>,
    ranking: &Ranking,
    budget: usize,
) -> Map {
    let Ranking { pinned, leading, .. } = *ranking;
    let share = |percent: usize| (budget as u128 * percent as u128 / 100) as usize;
    let mut entries = entries.peekable();
    let mut page = Page { entries: Vec::new(), pinned, tokens: 0 };
    for (percent, names) in [(BREADTH / 6, 3), (BREADTH / 3, 2), (BREADTH, 1)] {
        page.name_files(&mut entries, leading, names, share(percent));
    }
    let only_the_last_remain = page.entries.len() == leading && entries.peek().is_some();
    page.add_rows(share(if only_the_last_remain { 100 - REMAINDER } else { 100 }));
    page.name_files(&mut entries, usize::MAX, 1, budget);
    page.add_rows(budget);
    for entry in entries.take(MAX_MISFITS) {
        page.squeeze_in(entry, budget);
    }
    page.add_names(budget);

    let mut text = String::new();
    page.entries.iter().for_each(|entry| entry.write(&mut text));
    let files = page.entries.iter().map(|entry| entry.file.path.to_owned()).collect();
    Map { text, tokens: page.tokens, files, skipped: Vec::new() }
}

struct Page<'a> {
    entries: Vec<Entry<'a>>,
    /// This many of the first get more signatures than their rank earns.
    pinned: usize,
    tokens: usize,
}

impl<'a> Page<'a> {
    /// Adds files with a few names each, until there are `most` or the next would pass `limit`.
    fn name_files(
        &mut self,
        entries: &mut Peekable<impl Iterator<Item = Entry<'a>>>,
        most: usize,
        names: usize,
        limit: usize,
    ) {
        let detail = |entry: &Entry<'_>| Detail::Names(names.min(entry.names.len()));
        while self.entries.len() < most
            && let Some(mut entry) =
                entries.next_if(|entry| self.tokens + entry.tokens(detail(entry)) <= limit)
        {
            entry.detail = detail(&entry);
            self.tokens += entry.tokens(entry.detail);
            self.entries.push(entry);
        }
    }

    /// Adds a file that may have room only for its path. A file's names are worth more than that.
    fn squeeze_in(&mut self, entry: Entry<'a>, limit: usize) {
        let names = usize::from(self.tokens >= limit / 10 * 9 && !self.entries.is_empty());
        self.name_files(&mut [entry].into_iter().peekable(), usize::MAX, names, limit);
    }

    /// Adds signatures, so that a file's number of them falls in inverse proportion to its rank.
    fn add_rows(&mut self, limit: usize) {
        let pinned = self.pinned;
        let turn = |rank: usize, entry: &Entry<'_>| {
            let distance = rank + if rank < pinned { 1 } else { 3 };
            entry.more_rows().map(|rows| Reverse((distance * rows, rank, rows)))
        };
        let entries = self.entries.iter().enumerate();
        let mut queue: BinaryHeap<_> = entries.filter_map(|(at, entry)| turn(at, entry)).collect();
        let mut first_without = usize::MAX;
        while let Some(Reverse((_, rank, rows))) = queue.pop() {
            let rows = rows.min(self.entries[rank].rows.len());
            if rank < first_without && self.change(rank, Detail::Rows(rows), limit) {
                queue.extend(turn(rank, &self.entries[rank]));
            } else if matches!(self.entries[rank].detail, Detail::Names(_)) {
                first_without = first_without.min(rank);
            }
        }
    }

    /// Fills what is too little for a signature.
    fn add_names(&mut self, limit: usize) {
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for rank in 0..self.entries.len() {
                if let Detail::Names(count) = self.entries[rank].detail
                    && count < self.entries[rank].names.len()
                {
                    has_grown |= self.change(rank, Detail::Names(count + 1), limit);
                }
            }
        }
    }

    /// False if that would pass `limit`.
    fn change(&mut self, rank: usize, detail: Detail, limit: usize) -> bool {
        let entry = &mut self.entries[rank];
        let tokens = self.tokens - entry.tokens(entry.detail) + entry.tokens(detail);
        if tokens <= limit {
            (self.tokens, entry.detail) = (tokens, detail);
        }
        tokens <= limit
    }
}
