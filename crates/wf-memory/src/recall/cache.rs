//! The stored index of solutions.
//!
//! The file is a table of solutions followed by buckets of postings, chosen by a hash of the term,
//! so that a query reads only the table and a bucket for each of its terms. Every part begins with
//! a digest of itself; any fault reads as "no cache".

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use wf_base::digest;
use wf_state::Project;

use super::scan::Stamp;

/// Change the number whenever the layout, or what counts as a term, changes.
const FORMAT: &str = concat!("2 ", env!("CARGO_PKG_VERSION"));
const BUCKETS: usize = 1024;
const DIGEST_BYTES: usize = 32;
/// The file begins with the length of the table.
const TABLE_START: u64 = 8;

/// For one term: each solution that has it, by its place in the table, and how often.
pub type Postings = Vec<(u32, u32)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Indexed {
    pub path: String,
    /// `None` if it has to be read again.
    pub stamp: Option<Stamp>,
    pub length: u32,
    /// One on each line, since thousands of small lists are slow to load.
    pub files: String,
}

impl Indexed {
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.lines()
    }
}

pub struct Cache {
    pub solutions: Vec<Indexed>,
    file: File,
    /// Where each bucket begins, and where the last one ends.
    bounds: Vec<u64>,
}

impl Cache {
    pub fn open(project: &Project) -> Option<Self> {
        let file = File::open(path(project)).ok()?;
        let size = file.metadata().ok()?.len();
        let mut length = [0; TABLE_START as usize];
        file.read_exact_at(&mut length, 0).ok()?;
        let end = TABLE_START.checked_add(u64::from_le_bytes(length)).filter(|end| *end <= size)?;
        let (format, solutions, bounds): (String, _, Vec<u64>) =
            postcard::from_bytes(&read_part(&file, TABLE_START, end)?[DIGEST_BYTES..]).ok()?;
        let bounds: Vec<_> = bounds.into_iter().map(|bound| end.saturating_add(bound)).collect();
        let is_whole = bounds.len() == BUCKETS + 1 && bounds[BUCKETS] == size;
        (format == FORMAT && is_whole).then_some(Self { solutions, file, bounds })
    }

    pub fn postings(&self, term: &str) -> Option<Postings> {
        let bucket = self.bucket(bucket_of(term))?;
        let terms: Vec<(&str, &[u8])> = postcard::from_bytes(&bucket[DIGEST_BYTES..]).ok()?;
        let found = terms.into_iter().find(|(each, _)| *each == term);
        found.map_or(Some(Vec::new()), |(_, postings)| self.decode(postings))
    }

    pub fn all_postings(&self) -> Option<HashMap<String, Postings>> {
        let mut all = HashMap::new();
        for number in 0..BUCKETS {
            let bucket = self.bucket(number)?;
            let terms: Vec<(String, &[u8])> = postcard::from_bytes(&bucket[DIGEST_BYTES..]).ok()?;
            for (term, postings) in terms {
                all.insert(term, self.decode(postings)?);
            }
        }
        Some(all)
    }

    fn bucket(&self, number: usize) -> Option<Vec<u8>> {
        read_part(&self.file, self.bounds[number], self.bounds[number + 1])
    }

    fn decode(&self, bytes: &[u8]) -> Option<Postings> {
        let postings: Postings = postcard::from_bytes(bytes).ok()?;
        postings
            .iter()
            .all(|&(place, _)| (place as usize) < self.solutions.len())
            .then_some(postings)
    }
}

/// A cache that is being made. It replaces the old one only when it is complete.
pub struct Draft {
    file: NamedTempFile,
    began: (i64, i64),
}

impl Draft {
    /// `None` if the state folder cannot be written.
    pub fn begin(project: &Project) -> Option<Self> {
        let folder = project.make_state_dir().ok()?;
        let file =
            tempfile::Builder::new().prefix(wf_base::file::TEMP_PREFIX).tempfile_in(folder).ok()?;
        Some(Self { began: Stamp::of(&file.as_file().metadata().ok()?).changed, file })
    }

    /// Whether `stamp` will tell of the next change. File times move in ticks, so a file that was
    /// changed in the tick in which this began could change again unnoticed.
    pub fn can_trust(&self, stamp: &Stamp) -> bool {
        stamp.changed < self.began
    }

    pub fn finish(
        mut self,
        project: &Project,
        solutions: &[Indexed],
        postings: &HashMap<String, Postings>,
    ) -> Option<()> {
        let mut buckets = vec![Vec::new(); BUCKETS];
        for (term, postings) in Vec::from_iter(postings.iter().filter(|(_, it)| !it.is_empty())) {
            buckets[bucket_of(term)].push((term, postcard::to_stdvec(postings).ok()?));
        }
        let (mut body, mut bounds) = (Vec::new(), vec![0]);
        for bucket in &buckets {
            body.extend(part(bucket)?);
            bounds.push(body.len() as u64);
        }
        let table = part(&(FORMAT, solutions, bounds))?;
        for bytes in [&(table.len() as u64).to_le_bytes()[..], &table, &body] {
            self.file.write_all(bytes).ok()?;
        }
        self.file.persist(path(project)).ok().map(drop)
    }
}

/// Projects in one repository share a state folder, so each has a name of its own.
fn path(project: &Project) -> PathBuf {
    let root = project.root.strip_prefix(project.top()).unwrap_or(&project.root);
    let id = digest(root.as_os_str().as_encoded_bytes());
    project.state_dir.join(format!("solutions-{}.index", &id[..8]))
}

fn bucket_of(term: &str) -> usize {
    term.bytes().fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % BUCKETS)
}

fn part(value: &impl Serialize) -> Option<Vec<u8>> {
    let bytes = postcard::to_stdvec(value).ok()?;
    Some([digest(&bytes).as_bytes(), &bytes].concat())
}

/// The bytes of a [`part`], digest included, if they are intact.
fn read_part(file: &File, start: u64, end: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(end.checked_sub(start)?).ok()?];
    file.read_exact_at(&mut bytes, start).ok()?;
    let (stored, content) = bytes.split_at_checked(DIGEST_BYTES)?;
    (stored == digest(content).as_bytes()).then_some(bytes)
}
