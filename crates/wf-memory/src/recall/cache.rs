//! How the index of solutions is stored.
//!
//! The first record of the table lists the solutions. Each later one is a bucket that holds the
//! postings of some terms, chosen by a hash of the term. So a query reads only the list and one
//! bucket for each of its terms. Any fault reads as "no cache".

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use wf_base::Project;
use wf_base::cache::{CacheFile, Stamp, Table, TableDraft, decode, encode};
use wf_base::digest;

/// Raise this whenever the layout, or what counts as a term, changes.
const FORMAT: u32 = 3;
const SOLUTIONS_RECORD: usize = 0;
const FIRST_BUCKET_RECORD: usize = 1;
const BUCKETS: usize = 1024;

/// One solution that has some term.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Posting {
    /// An index into the list of solutions.
    pub solution: u32,
    pub frequency: u32,
}

pub type PostingsByTerm = HashMap<String, Vec<Posting>>;

/// Each term's postings stay encoded, so that finding one term does not decode the others.
type Bucket<'a> = Vec<(&'a str, &'a [u8])>;

#[derive(Clone, Serialize, Deserialize)]
pub struct IndexedSolution {
    pub path: String,
    /// This is `None` if the file has to be read again.
    pub stamp: Option<Stamp>,
    pub term_count: u32,
    /// The files that it is about, one on each line, since thousands of small lists are slow to load.
    pub file_lines: String,
}

impl IndexedSolution {
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.file_lines.lines()
    }
}

pub struct Cache {
    pub solutions: Vec<IndexedSolution>,
    table: Table,
}

impl Cache {
    pub fn open(project: &Project) -> Option<Self> {
        let table = cache_file(project).open_table()?;
        let solutions = decode(&table.record(SOLUTIONS_RECORD)?)?;
        Some(Self { solutions, table })
    }

    /// The list is empty if no solution has `term`. Returns `None` if the cache is damaged.
    pub fn postings(&self, term: &str) -> Option<Vec<Posting>> {
        let record = self.table.record(FIRST_BUCKET_RECORD + bucket_of(term))?;
        match decode::<Bucket<'_>>(&record)?.iter().find(|(stored, _)| *stored == term) {
            Some((_, postings)) => self.decode_postings(postings),
            None => Some(Vec::new()),
        }
    }

    /// Returns `None` if the cache is damaged.
    pub fn all_postings(&self) -> Option<PostingsByTerm> {
        let mut by_term = HashMap::new();
        for bucket in 0..BUCKETS {
            let record = self.table.record(FIRST_BUCKET_RECORD + bucket)?;
            for (term, postings) in decode::<Bucket<'_>>(&record)? {
                by_term.insert(term.to_owned(), self.decode_postings(postings)?);
            }
        }
        Some(by_term)
    }

    fn decode_postings(&self, bytes: &[u8]) -> Option<Vec<Posting>> {
        let postings: Vec<Posting> = decode(bytes)?;
        if postings.iter().any(|posting| posting.solution as usize >= self.solutions.len()) {
            return None;
        }
        Some(postings)
    }
}

/// Starts a new cache. Returns `None` if the state folder cannot be written.
pub fn draft(project: &Project) -> Option<TableDraft> {
    project.make_state_dir().ok()?;
    cache_file(project).draft_table()
}

/// Replaces the old cache. A failure only makes the next call slower.
pub fn store(draft: TableDraft, solutions: &[IndexedSolution], postings: &PostingsByTerm) {
    let mut buckets = vec![Vec::new(); BUCKETS];
    #[expect(clippy::iter_over_hash_type, reason = "the order within a bucket does not matter")]
    for (term, postings) in postings {
        buckets[bucket_of(term)].push((term, encode(postings)));
    }
    let mut records = vec![encode(&solutions)];
    records.extend(buckets.iter().map(encode));
    draft.finish(&records);
}

/// Projects in one repository share a state folder, so each has a file of its own.
fn cache_file(project: &Project) -> CacheFile {
    let root = project.root.strip_prefix(project.top()).unwrap_or(&project.root);
    let root_id = digest(root.as_os_str().as_encoded_bytes());
    let path = project.state_dir.join(format!("solutions-{}.index", &root_id[..8]));
    CacheFile::new(Some(path), &(FORMAT, env!("CARGO_PKG_VERSION")))
}

fn bucket_of(term: &str) -> usize {
    crc32fast::hash(term.as_bytes()) as usize % BUCKETS
}
