//! Brings the cached facts up to date with the files, reading only those that changed.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use crate::cache::Cache;
use crate::facts::{Draft, Facts, encode};
use crate::outline::{self, Outline, Reading};
use crate::pool::{self, Watch};
use crate::role::Role;
use crate::terms::Indexer;
use crate::walk::Entry;
use crate::{Progress, language, path};

/// The cache file that holds a record for each source file.
pub const LOG: &str = "facts";
const MAX_FILE_BYTES: u64 = 4 << 20;
/// How much of a generated file is read. Such files can be most of a project, and rank last.
const GENERATED_BYTES: usize = 64 << 10;
/// Enough to see a `#!` line.
const SNIFF_BYTES: u64 = 256;

struct Job {
    file: PathBuf,
    entry: Entry,
    known: Option<[u8; 16]>,
    /// Filled in before parsing, so that it is known for a file that never finishes.
    digest: Arc<OnceLock<[u8; 16]>>,
}

enum Outcome {
    Same,
    Parsed(Draft),
    LeftOut(Option<&'static str>),
    Unreadable(io::Error),
}

/// The encoded [`Facts`] of each of `sources`, in order. `stored` is the content of [`LOG`].
pub fn refresh<'a>(
    root: &Path,
    sources: &[Entry],
    cache: &Cache,
    stored: &'a [u8],
    progress: Option<Progress<'_>>,
) -> io::Result<Vec<Cow<'a, [u8]>>> {
    let known: FxHashMap<&str, (Facts<'_>, &[u8])> = (cache.records(stored).into_iter())
        .filter_map(|record| {
            let facts: Facts<'_> = postcard::from_bytes(record).ok()?;
            Some((facts.path, (facts, record)))
        })
        .collect();
    let mut records = vec![Cow::Borrowed(&[][..]); sources.len()];
    let mut stale = Vec::new();
    for (at, entry) in sources.iter().enumerate() {
        match known.get(&*entry.path) {
            Some((facts, record)) if facts.stamp == Some(entry.stamp) => {
                records[at] = Cow::Borrowed(*record);
            }
            old => stale.push((at, old.map(|(facts, _)| *facts), Arc::default())),
        }
    }
    let mut size = stored.len();
    if !stale.is_empty() {
        // Large files first, so that no core is left with one at the end.
        stale.sort_by_key(|(at, ..)| Reverse(sources[*at].stamp.size));
        let jobs = stale.iter().map(|(at, old, digest)| Job {
            file: root.join(&sources[*at].path),
            entry: sources[*at].clone(),
            known: old.map(|facts| facts.digest),
            digest: Arc::clone(digest),
        });
        let (mut append, now, mut count) = (cache.appender(LOG), SystemTime::now(), 0);
        pool::run(jobs.collect(), examine, |job, outcome| {
            let outcome = outcome.flatten();
            let (at, old, digest) = &stale[job];
            let Entry { path, stamp } = &sources[*at];
            let mut identity = Facts::left_out(path, None);
            identity.stamp = stamp.is_settled(now).then_some(*stamp);
            identity.digest = digest.get().copied().unwrap_or_default();
            let is_lasting = !matches!(outcome, Some(Outcome::Unreadable(_)));
            let record = record(identity, *old, outcome);
            if is_lasting {
                append(&record);
                size += record.len();
            }
            records[*at] = Cow::Owned(record);
            count += 1;
            progress.inspect(|report| report(count, stale.len()));
        })?;
    }
    cache.compact(LOG, size, &records.iter().map(|record| &**record).collect::<Vec<_>>());
    Ok(records)
}

fn record(identity: Facts<'_>, old: Option<Facts<'_>>, outcome: Option<Outcome>) -> Vec<u8> {
    let left_out = |problem| {
        let mut facts = identity;
        facts.problem = problem;
        encode(&facts)
    };
    match outcome {
        Some(Outcome::Same) => {
            let mut facts = old.unwrap_or(identity);
            facts.stamp = identity.stamp;
            encode(&facts)
        }
        Some(Outcome::Parsed(draft)) => {
            draft.finish(identity, |text| tiktoken_rs::o200k_base_singleton().count_ordinary(text))
        }
        Some(Outcome::LeftOut(problem)) => left_out(problem),
        Some(Outcome::Unreadable(error)) => {
            let problem = format!("cannot read it: {}", error.kind());
            encode(&Facts::left_out(identity.path, Some(&problem)))
        }
        None => left_out(Some("the parser did not finish")),
    }
}

fn examine(indexer: &mut Indexer, job: Job, watch: &Watch<'_>) -> Option<Outcome> {
    let path = &job.entry.path;
    let bytes = match read(&job.file, path) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return Some(Outcome::LeftOut(None)),
        Err(error) => return Some(Outcome::Unreadable(error)),
    };
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Some(Outcome::LeftOut(Some("it is larger than 4 MiB")));
    }
    let digest = job.digest.get_or_init(|| {
        std::array::from_fn({
            let hash = blake3::hash(&bytes);
            move |at| hash.as_bytes()[at]
        })
    });
    if job.known == Some(*digest) {
        return Some(Outcome::Same);
    }
    let Some(text) = decode(bytes, &job.file) else {
        return Some(Outcome::LeftOut(Some("it is not text")));
    };
    let Some(language) = language::detect(path, &text) else { return Some(Outcome::LeftOut(None)) };
    let role = Role::of(path, &text);
    let text = match role {
        Role::Minified => "",
        Role::Generated => &text[..text.floor_char_boundary(GENERATED_BYTES)],
        _ => &text,
    };
    let outline = if text.is_empty() {
        Outline::default()
    } else {
        outline::query(language);
        // Sound code takes a twentieth of this at most.
        let limit = Duration::from_secs(3) + Duration::from_micros(4) * text.len() as u32;
        let reading = if role.ranks_last() { Reading::Skim } else { Reading::Full };
        outline::parse(language, text, reading, &watch.allow(limit))?
    };
    Some(Outcome::Parsed(Draft::new((path, text), language, role, outline, indexer)))
}

/// Up to one byte past the limit; `None` for a program that is not a script in a known language.
fn read(file: &Path, path: &str) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(file)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
    if path::extension(path).is_none() {
        (&file).take(SNIFF_BYTES).read_to_end(&mut bytes)?;
        if language::detect(path, &String::from_utf8_lossy(&bytes)).is_none() {
            return Ok(None);
        }
    }
    file.take(MAX_FILE_BYTES + 1 - bytes.len() as u64).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// In a legacy encoding, the code around an accented comment is still worth mapping.
fn decode(bytes: Vec<u8>, file: &Path) -> Option<String> {
    let mut text = wf_base::file::decode(&bytes, file)
        .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).replace("\r\n", "\n"));
    // Some scanners never return from a last line that has no end.
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    (!text[..text.floor_char_boundary(8000)].contains('\0')).then_some(text)
}
