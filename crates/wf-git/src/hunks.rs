//! Telling the person's lines from the agent's, in a file that both have changed.

use std::collections::BTreeMap;

use crate::lines::{self, Edit};
use crate::{Repo, Result};

impl Repo {
    /// Makes in `onto` the change that leads `from` one content `to` another, and returns the result.
    /// Each is a content's id, or `None` for no file.
    ///
    /// There is no result if `onto` has changed the same lines, if the file cannot be split into
    /// lines, or if git lacks one of the contents. Unlike git's own merge, this takes changes to
    /// neighbouring lines, since two who add to a file tend to do so at its end.
    pub fn replay(
        &self,
        [from, to]: [Option<&str>; 2],
        onto: Option<&str>,
    ) -> Result<Option<Option<String>>> {
        if to == from || to == onto || from == onto {
            let result = if to == from { onto } else { to };
            let is_stored = result.map_or(Ok(true), |id| self.has_object(id))?;
            return Ok(is_stored.then(|| result.map(str::to_owned)));
        }
        let read = |id: Option<&str>| id.map_or(Ok(None), |id| self.content(Some(id)));
        let (Some(from), Some(to), Some(onto)) = (read(from)?, read(to)?, read(onto)?) else {
            return Ok(None);
        };
        let merged = merge(&from, [&to, &onto]);
        merged.map(|text| self.store_text(text).map(Some)).transpose()
    }

    /// The content with this id, which is empty for no file. `None` if git lacks it.
    pub fn content(&self, id: Option<&str>) -> Result<Option<Vec<u8>>> {
        match id {
            Some(id) if self.has_object(id)? => Ok(self.read_objects(&[id])?.pop()),
            Some(_) => Ok(None),
            None => Ok(Some(Vec::new())),
        }
    }
}

fn merge(base: &[u8], sides: [&[u8]; 2]) -> Option<Vec<u8>> {
    if sides.into_iter().chain([base]).any(lines::is_binary) {
        return None;
    }
    let base = lines::split(base);
    let mut edits = Vec::new();
    for side in sides.map(lines::split) {
        let found = lines::edits(&base, &side).into_iter();
        edits.extend(found.map(|Edit { old, new }| (old.start, old.end, side[new].concat())));
    }
    edits.sort();
    edits.dedup();
    let mut merged = Vec::new();
    let mut last = None;
    for (start, end, text) in edits {
        let done = last.map_or(0, |(_, end)| end);
        // Two insertions at one place have no order.
        if start < done || last == Some((start, end)) {
            return None;
        }
        merged.extend(base[done..start].concat());
        merged.extend(text);
        last = Some((start, end));
    }
    merged.extend(base[last.map_or(0, |(_, end)| end)..].concat());
    Some(merged)
}

/// The lines that a change adds and removes, wherever in the text they are.
pub struct Difference<'a> {
    added: Counts<'a>,
    removed: Counts<'a>,
    added_words: Counts<'a>,
}

type Counts<'a> = BTreeMap<&'a [u8], usize>;

impl<'a> Difference<'a> {
    /// Line endings and lines with no word do not count.
    pub fn between(old: &'a [u8], new: &'a [u8]) -> Self {
        Self {
            added: added(old, new, worded_lines),
            removed: added(new, old, worded_lines),
            added_words: added(old, new, words),
        }
    }

    /// Whether `other` adds and removes all that this does.
    pub fn is_within(&self, other: &Difference<'_>) -> bool {
        shared(&self.added, &other.added) == total(&self.added)
            && shared(&self.removed, &other.removed) == total(&self.removed)
    }

    /// Whether `other` adds at least half of what this adds, or else removes half of what it removes.
    pub fn is_mostly_in(&self, other: &Difference<'_>) -> bool {
        let (mine, theirs) = if self.added.is_empty() {
            (&self.removed, &other.removed)
        } else {
            (&self.added, &other.added)
        };
        !mine.is_empty() && 2 * shared(mine, theirs) >= total(mine)
    }

    /// Whether this adds something, and `other` has no trace of that. Lines that were only
    /// reformatted or touched up still have most of their words.
    pub fn is_gone_from(&self, other: &Difference<'_>) -> bool {
        shared(&self.added, &other.added) == 0
            && 2 * shared(&self.added_words, &other.added_words) < total(&self.added_words)
    }
}

fn added<'a>(old: &[u8], new: &'a [u8], pieces: fn(&[u8]) -> Vec<&[u8]>) -> Counts<'a> {
    let mut counts = Counts::new();
    for piece in pieces(new) {
        *counts.entry(piece).or_default() += 1;
    }
    for piece in pieces(old) {
        if let Some(count) = counts.get_mut(piece) {
            *count = count.saturating_sub(1);
        }
    }
    counts.retain(|_, count| *count > 0);
    counts
}

fn worded_lines(text: &[u8]) -> Vec<&[u8]> {
    let lines = lines::split(text).into_iter().map(<[u8]>::trim_ascii_end);
    lines.filter(|line| line.iter().any(is_in_word)).collect()
}

fn words(text: &[u8]) -> Vec<&[u8]> {
    text.split(|byte| !is_in_word(byte)).filter(|word| !word.is_empty()).collect()
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn total(counts: &Counts<'_>) -> usize {
    counts.values().sum()
}

fn shared(one: &Counts<'_>, other: &Counts<'_>) -> usize {
    one.iter().map(|(piece, count)| other.get(piece).map_or(0, |it| *it.min(count))).sum()
}
