//! A name for a change that does not depend on what it is applied to.
//!
//! A text file's part in it is each edit, with the one line before and the one line after. Git
//! reports a conflict when two edits touch, so a clean rebase leaves those lines as they are, while
//! an edit that is moved gets other neighbours. Digests stay in history: whatever alters one needs
//! a new [`VERSION`], with the old one kept for reading.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wf_base::TreeId;
use wf_base::git::encode;

use crate::diff::Delta;
use crate::tree::Entry;
use crate::{Repo, Result, lines};

/// The key of the trailer that holds a [`change_digest`](Repo::change_digest).
pub const CHANGE_TRAILER: &str = "Wf-Change";

const VERSION: &str = "v1";
const HEX_DIGITS: usize = 32;
/// A larger file counts as a whole, like a binary one.
const LARGEST_TEXT_BYTES: u64 = 16 << 20;
/// With more pairs of a deleted and an added file, only unchanged files are seen to have moved.
const MOST_RENAME_PAIRS: usize = 2500;

impl Repo {
    /// A digest of the change from one tree to the other, for a [`CHANGE_TRAILER`]. It is the same
    /// in any clone and with any configuration, and after a clean rebase.
    pub fn change_digest(&self, from: &TreeId, to: &TreeId) -> Result<String> {
        let deltas = self.deltas(from, to)?;
        let sources = self.rename_sources(&deltas)?;
        let mut record = Record::default();
        for delta in &deltas {
            record.add(&encode(&delta.path));
            let mut old = delta.old.as_ref();
            if let Some(source) = sources.get(delta.path.as_str()) {
                record.add(b"from");
                record.add(&encode(&source.path));
                old = source.old.as_ref();
            }
            match (old, &delta.new) {
                (_, None) => record.add(b"deleted"),
                (None, Some(new)) => {
                    record.add(format!("added {:o} {}", new.mode, new.id).as_bytes())
                }
                (Some(old), Some(new)) => record.add(self.digest_of_file(old, new)?.as_bytes()),
            }
        }
        Ok(format!("{VERSION}-{}", &record.digest()[..HEX_DIGITS]))
    }

    fn digest_of_file(&self, old: &Entry, new: &Entry) -> Result<String> {
        let mut record = Record::default();
        // A mode that the change leaves alone may be another after a rebase.
        if old.mode != new.mode {
            record.add(format!("mode {:o}", new.mode).as_bytes());
        }
        if old.id == new.id {
            return Ok(record.digest());
        }
        let (Some(old_text), Some(new_text)) = (self.text_of(old)?, self.text_of(new)?) else {
            record.add(format!("content {}", new.id).as_bytes());
            return Ok(record.digest());
        };
        let old_lines = lines::split(&old_text);
        let new_lines = lines::split(&new_text);
        for edit in lines::edits(&old_lines, &new_lines) {
            record.add(old_lines[..edit.old.start].last().copied().unwrap_or_default());
            record.add(old_lines.get(edit.old.end).copied().unwrap_or_default());
            record.add(&old_lines[edit.old].concat());
            record.add(&new_lines[edit.new].concat());
        }
        Ok(record.digest())
    }

    /// The content of a file that can be compared by lines.
    pub(crate) fn text_of(&self, entry: &Entry) -> Result<Option<Vec<u8>>> {
        if !entry.is_file() || self.object_sizes(&[&entry.id])?[0] > LARGEST_TEXT_BYTES {
            return Ok(None);
        }
        let content = self.read_objects(&[&entry.id])?.remove(0);
        Ok(if lines::is_binary(&content) { None } else { Some(content) })
    }

    /// For each added path, the deleted file that it was moved from. A rebase carries other
    /// people's edits into a moved file, and those must not count as part of the change.
    fn rename_sources<'a>(&self, deltas: &'a [Delta]) -> Result<BTreeMap<&'a str, &'a Delta>> {
        let mut deleted = BTreeMap::<_, Vec<_>>::new();
        for delta in deltas.iter().rev() {
            if let (Some(old), None) = (&delta.old, &delta.new) {
                deleted.entry(&old.id).or_default().push((delta, old));
            }
        }
        let mut sources = BTreeMap::new();
        let mut added = Vec::new();
        for delta in deltas {
            let (None, Some(new)) = (&delta.old, &delta.new) else { continue };
            if let Some((source, _)) = deleted.get_mut(&new.id).and_then(Vec::pop) {
                sources.insert(delta.path.as_str(), source);
            } else {
                added.push((delta.path.as_str(), new));
            }
        }
        let deleted: Vec<_> = deleted.into_values().flatten().collect();
        if !(1..=MOST_RENAME_PAIRS).contains(&(added.len() * deleted.len())) {
            return Ok(sources);
        }
        let mut candidates = Vec::new();
        for (source, old) in deleted {
            candidates.push((source, self.line_sizes(old)?));
        }
        for (path, new) in added {
            let new_lines = self.line_sizes(new)?;
            let scores = candidates.iter().enumerate().map(|(at, (source, old_lines))| {
                (percent_shared(old_lines, &new_lines), Reverse(&source.path), at)
            });
            if let Some((50.., _, at)) = scores.max() {
                sources.insert(path, candidates.remove(at).0);
            }
        }
        Ok(sources)
    }

    fn line_sizes(&self, entry: &Entry) -> Result<LineSizes> {
        let mut sizes = LineSizes::new();
        for line in lines::split(&self.text_of(entry)?.unwrap_or_default()) {
            *sizes.entry(line.to_vec()).or_default() += line.len();
        }
        Ok(sizes)
    }
}

/// Each distinct line of a file, with the bytes that all its copies take.
type LineSizes = BTreeMap<Vec<u8>, usize>;

fn percent_shared(old: &LineSizes, new: &LineSizes) -> usize {
    let shared: usize = old.iter().filter_map(|(line, size)| Some(size.min(new.get(line)?))).sum();
    let larger = usize::max(old.values().sum(), new.values().sum());
    shared * 100 / larger.max(1)
}

/// Fields, each after its length, so that no two lists of them have the same bytes.
#[derive(Default)]
struct Record(Vec<u8>);

impl Record {
    fn add(&mut self, field: &[u8]) {
        self.0.extend((field.len() as u64).to_le_bytes());
        self.0.extend(field);
    }

    fn digest(&self) -> String {
        wf_base::digest(&self.0)
    }
}
