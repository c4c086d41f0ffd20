//! Brings the cached facts up to date with the files, reading only those that changed.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;
use wf_base::cache::{self, CacheFile};
use wf_base::path;
use wf_base::role::Role;

use crate::facts::{Digest, Draft, Facts};
use crate::outline::{self, Outline, Reading};
use crate::pool::{self, Watchdog};
use crate::terms::Indexer;
use crate::walk::Entry;
use crate::{Progress, docs, language};

const MAX_FILE_BYTES: u64 = 4 << 20;
/// How much of a generated file is read. Such files can be most of a project, and rank last.
const GENERATED_BYTES: usize = 64 << 10;
/// This much of a file is enough to see its `#!` line.
const SHEBANG_BYTES: u64 = 256;
/// A file is binary if it has a zero byte this near its start.
const BINARY_CHECK_BYTES: usize = 8000;
/// The time that parsing may take. Ordinary code needs a twentieth of it at most.
const PARSE_TIME_PER_FILE: Duration = Duration::from_secs(3);
const PARSE_TIME_PER_BYTE: Duration = Duration::from_micros(4);

/// A source file or a page whose stamp is not the one in the cache.
struct StaleFile<'a> {
    /// Its index in the list of sources.
    index: usize,
    cached: Option<Facts<'a>>,
    /// The job sets this before parsing, so that it is known even if the parser never finishes.
    digest: Arc<OnceLock<Digest>>,
}

/// What a worker thread needs in order to read a [`StaleFile`].
struct Job {
    full_path: PathBuf,
    path: String,
    cached_digest: Option<Digest>,
    digest: Arc<OnceLock<Digest>>,
}

enum Outcome {
    /// The content is the same as when it was cached.
    Unchanged,
    Parsed(Draft),
    /// The file is in no known language, which is not worth reporting.
    NotSource,
    /// The file cannot be mapped, for this reason.
    LeftOut(&'static str),
    Unreadable(io::Error),
}

const UNFINISHED: Outcome = Outcome::LeftOut("the parser did not finish");

/// The encoded [`Facts`] of each of `sources`, in order. `stored` is the content of `log`.
pub fn refresh<'a>(
    root: &Path,
    sources: &[Entry],
    log: &CacheFile,
    stored: &'a [u8],
    progress: Option<Progress<'_>>,
) -> io::Result<Vec<Cow<'a, [u8]>>> {
    let cached = latest_by_path(log.records(stored));
    let mut records: Vec<Cow<'a, [u8]>> = vec![Cow::default(); sources.len()];
    let mut stale_files = Vec::new();
    for (index, entry) in sources.iter().enumerate() {
        let found = cached.get(entry.path.as_str());
        if let Some((facts, record)) = found
            && facts.stamp == Some(entry.stamp)
        {
            records[index] = Cow::Borrowed(*record);
        } else {
            let cached = found.map(|(facts, _)| *facts);
            stale_files.push(StaleFile { index, cached, digest: Arc::default() });
        }
    }

    let mut log_size = stored.len();
    if !stale_files.is_empty() {
        // Large files go first, so that no core is left with one at the end.
        stale_files.sort_by_key(|stale| Reverse(sources[stale.index].stamp.size()));
        let jobs = stale_files.iter().map(|stale| stale.job(root, &sources[stale.index])).collect();
        let mut appender = log.appender();
        let started = SystemTime::now();
        let mut finished = 0;
        pool::run(jobs, examine, |job_index, outcome| {
            let stale = &stale_files[job_index];
            let outcome = outcome.unwrap_or(UNFINISHED);
            let record = stale.record(&sources[stale.index], &outcome, started);
            // A failure to read may pass without the file changing, so it is not remembered.
            if !matches!(outcome, Outcome::Unreadable(_)) {
                appender.append(&record);
                log_size += record.len();
            }
            records[stale.index] = Cow::Owned(record);
            finished += 1;
            if let Some(report) = progress {
                report(finished, stale_files.len());
            }
        })?;
    }
    let live: Vec<&[u8]> = records.iter().map(AsRef::as_ref).collect();
    log.compact(log_size, &live);
    Ok(records)
}

/// The last record for each path, both decoded and as it is stored.
fn latest_by_path(records: Vec<&[u8]>) -> FxHashMap<&str, (Facts<'_>, &[u8])> {
    let mut latest = FxHashMap::default();
    for record in records {
        if let Some(facts) = cache::decode::<Facts<'_>>(record) {
            latest.insert(facts.path, (facts, record));
        }
    }
    latest
}

impl StaleFile<'_> {
    fn job(&self, root: &Path, entry: &Entry) -> Job {
        Job {
            full_path: root.join(&entry.path),
            path: entry.path.clone(),
            cached_digest: self.cached.map(|facts| facts.digest),
            digest: Arc::clone(&self.digest),
        }
    }

    /// The encoded [`Facts`] of the file, which was read some time after `started`.
    fn record(&self, entry: &Entry, outcome: &Outcome, started: SystemTime) -> Vec<u8> {
        let mut facts = Facts::left_out(&entry.path, None);
        facts.stamp = Some(entry.stamp).filter(|stamp| stamp.is_settled(started));
        facts.digest = self.digest.get().copied().unwrap_or_default();
        match outcome {
            Outcome::Unchanged => {
                let mut restamped = self.cached.unwrap_or(facts);
                restamped.stamp = facts.stamp;
                cache::encode(&restamped)
            }
            Outcome::Parsed(draft) => draft.finish(facts),
            Outcome::NotSource => cache::encode(&facts),
            Outcome::LeftOut(problem) => {
                facts.problem = Some(problem);
                cache::encode(&facts)
            }
            Outcome::Unreadable(error) => {
                let problem = format!("cannot read it: {}", error.kind());
                cache::encode(&Facts::left_out(&entry.path, Some(&problem)))
            }
        }
    }
}

/// Reads one file, and parses it if its content is new. This runs on a worker thread.
fn examine(indexer: &mut Indexer, job: Job, watchdog: &Watchdog<Outcome>) -> Outcome {
    let is_page = docs::is_page(&job.path);
    let bytes = match read(&job, is_page) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return Outcome::NotSource,
        Err(error) => return Outcome::Unreadable(error),
    };
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Outcome::LeftOut("it is larger than 4 MiB");
    }
    let digest = *blake3::hash(&bytes).as_bytes().first_chunk().expect("a hash is longer");
    let _ = job.digest.set(digest);
    if job.cached_digest == Some(digest) {
        return Outcome::Unchanged;
    }
    let text = decode_text(&bytes, &job.full_path);
    if is_page {
        // A page that is not text can still be found by its path.
        return Outcome::Parsed(Draft::of_page(&job.path, &text.unwrap_or_default(), indexer));
    }
    let Some(text) = text else { return Outcome::LeftOut("it is not text") };
    let Some(language) = language::detect(&job.path, &text) else { return Outcome::NotSource };
    let role = Role::of(&job.path, &text);
    let text = match role {
        Role::Minified => "",
        Role::Generated => &text[..text.floor_char_boundary(GENERATED_BYTES)],
        _ => &text,
    };
    let Some(outline) = parse_in_time(language, role, text, watchdog) else { return UNFINISHED };
    Outcome::Parsed(Draft::new(&job.path, text, language, role, outline, indexer))
}

fn parse_in_time<'a>(
    language: usize,
    role: Role,
    text: &'a str,
    watchdog: &Watchdog<Outcome>,
) -> Option<Outline<'a>> {
    if text.is_empty() {
        return Some(Outline::default());
    }
    // Compiling the query must not use up the time of the first file in its language.
    outline::compiled_query(language);
    let cancel = watchdog.allow(PARSE_TIME_PER_FILE + PARSE_TIME_PER_BYTE * text.len() as u32);
    let reading = if role.ranks_last() { Reading::Skim } else { Reading::Full };
    outline::parse(language, text, reading, &cancel)
}

/// Reads the start of a page. Of any other file it reads up to one byte more than the limit, so
/// that one that is too large shows as such. Returns `None` for a program that is not a script in
/// a known language.
fn read(job: &Job, is_page: bool) -> io::Result<Option<Vec<u8>>> {
    let limit = if is_page { docs::READ_BYTES } else { MAX_FILE_BYTES + 1 };
    let file = File::open(&job.full_path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
    if !is_page && path::extension(&job.path).is_none() {
        (&file).take(SHEBANG_BYTES).read_to_end(&mut bytes)?;
        if language::detect(&job.path, &String::from_utf8_lossy(&bytes)).is_none() {
            return Ok(None);
        }
    }
    file.take(limit - bytes.len() as u64).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Returns `None` if the file is binary.
fn decode_text(bytes: &[u8], full_path: &Path) -> Option<String> {
    let mut text = match wf_base::file::decode(bytes, full_path) {
        Ok(text) => text,
        // In a legacy encoding, the code around an accented comment is still worth mapping.
        Err(_) => String::from_utf8_lossy(bytes).replace("\r\n", "\n"),
    };
    if text[..text.floor_char_boundary(BINARY_CHECK_BYTES)].contains('\0') {
        return None;
    }
    // Some scanners never return from a last line that has no line feed.
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    Some(text)
}
