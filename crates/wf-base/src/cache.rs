//! Binary caches: files of checksummed records. No failure here is an error.
//!
//! A reader treats a record that fails its checksum as missing, and so needs no lock. Damage, a
//! torn write or a race with another process costs only the work of making that record again.
//!
//! A [`CacheFile`] is used in one of three ways:
//!
//! - As a log, which is [appended to](CacheFile::appender) and [read](CacheFile::records) whole.
//! - As [one value](CacheFile::value) that holds for one key.
//! - As a [`Table`], which is written whole and read one record at a time.
//!
//! A [`Stamp`] tells whether a file has changed since something about it was cached.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::file::{TEMP_PREFIX, write_atomic};

/// Each record begins with this, so that a reader can find the next one after damage.
const MARK: [u8; 4] = *b"\xF7wf\xFE";
/// The mark, the length of the record and its checksum take four bytes each.
const HEADER_BYTES: usize = 12;
/// File times move in steps this long on a file system that stores only whole seconds.
const COARSE_CLOCK_STEP: Duration = Duration::from_secs(2);
/// File times move in steps shorter than this on any other file system.
const FINE_CLOCK_STEP: Duration = Duration::from_millis(100);

/// The bytes that stand for `value` in a cache.
///
/// # Panics
///
/// If `value` is not plain data, such as a sequence that does not know its length.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data encodes")
}

/// Reads what [`encode`] wrote. The value may borrow from `bytes`.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

/// Metadata that changes whenever a file does, even if its size and modification time stay.
///
/// File times move in steps, so two edits within one step can leave the same stamp. Store a stamp
/// only if [`Stamp::is_settled`] or [`TableDraft::can_trust`] says that its step is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    inode: u64,
    /// Both times are in seconds and nanoseconds.
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// The stamp of the file that has this `metadata`.
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.size(),
            inode: metadata.ino(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether any edit after `now` is sure to change the stamp.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let Ok(now) = now.duration_since(SystemTime::UNIX_EPOCH) else { return false };
        let (seconds, nanoseconds) = self.changed;
        let step = if nanoseconds == 0 { COARSE_CLOCK_STEP } else { FINE_CLOCK_STEP };
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        changed + step < now
    }
}

/// One file of records, which need not exist.
#[derive(Clone, Debug)]
pub struct CacheFile {
    path: Option<PathBuf>,
    format: Format,
}

impl CacheFile {
    /// Records that were written under another `version` count as missing. With no `path`, nothing
    /// is stored and nothing is found.
    pub fn new(path: Option<PathBuf>, version: &impl Serialize) -> Self {
        Self { path, format: Format { checksum_seed: crc32fast::hash(&encode(version)) } }
    }

    /// The whole file, for [`Self::records`]. It is empty if the file cannot be read.
    pub fn read(&self) -> Vec<u8> {
        let Some(path) = self.usable_path() else { return Vec::new() };
        fs::read(path).unwrap_or_default()
    }

    /// The intact records in `bytes`, oldest first.
    pub fn records<'a>(&self, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
        let mut records = Vec::new();
        while let Some(start) = bytes.windows(MARK.len()).position(|window| window == MARK) {
            match self.format.unframe(&bytes[start..]) {
                Some(record) => {
                    records.push(record);
                    bytes = &bytes[start + HEADER_BYTES + record.len()..];
                }
                None => bytes = &bytes[start + MARK.len()..],
            }
        }
        records
    }

    /// Opens the file to add records at its end.
    pub fn appender(&self) -> Appender {
        let file = self.open_to_write(OpenOptions::new().append(true));
        Appender { file, format: self.format }
    }

    /// Rewrites a log of `size` bytes with only the `live` records, once a fifth of it is waste.
    pub fn compact(&self, size: usize, live: &[&[u8]]) {
        let Some(path) = &self.path else { return };
        let needed: usize = live.iter().map(|record| HEADER_BYTES + record.len()).sum();
        if size <= needed + needed / 4 {
            return;
        }
        let mut bytes = Vec::with_capacity(needed);
        for record in live {
            bytes.extend(self.format.frame(record));
        }
        let _ = write_atomic(path, &bytes);
    }

    /// The value that is stored for `key`. If there is none, what `make` gives becomes the file's
    /// only content.
    pub fn value<T: Serialize + DeserializeOwned>(
        &self,
        key: &[u8],
        make: impl FnOnce() -> T,
    ) -> T {
        let stored = self.read();
        let for_key = self.format.unframe(&stored).and_then(|record| record.strip_prefix(key));
        if let Some(value) = for_key.and_then(decode) {
            return value;
        }
        let value = make();
        if let Some(mut file) = self.open_to_write(OpenOptions::new().write(true).truncate(true)) {
            let _ = file.write_all(&self.format.frame(&[key, &encode(&value)].concat()));
        }
        value
    }

    /// Starts a table that will replace the file. Returns `None` if its folder cannot be written.
    pub fn draft_table(&self) -> Option<TableDraft> {
        let path = self.path.clone()?;
        let folder = path.parent()?;
        fs::create_dir_all(folder).ok()?;
        let file = tempfile::Builder::new().prefix(TEMP_PREFIX).tempfile_in(folder).ok()?;
        let began = Stamp::of(&file.as_file().metadata().ok()?);
        Some(TableDraft { file, path, format: self.format, began })
    }

    /// Opens what [`TableDraft::finish`] wrote. Returns `None` if it is missing or cut short.
    pub fn open_table(&self) -> Option<Table> {
        let file = File::open(self.usable_path()?).ok()?;
        let size = file.metadata().ok()?.len();
        let mut header = [0; HEADER_BYTES];
        file.read_exact_at(&mut header, 0).ok()?;
        let directory_end = HEADER_BYTES as u64 + u64::from(stated_length(&header)?);
        if directory_end > size {
            return None;
        }
        let directory = self.format.read_record(&file, 0, directory_end)?;
        let lengths: Vec<u32> = decode(&directory)?;
        let mut end = directory_end;
        let mut bounds = vec![end];
        for length in lengths {
            end += HEADER_BYTES as u64 + u64::from(length);
            bounds.push(end);
        }
        if end != size {
            return None;
        }
        Some(Table { file, format: self.format, bounds })
    }

    /// Anything but a regular file is passed over, because opening a named pipe would wait for ever.
    fn usable_path(&self) -> Option<&PathBuf> {
        self.path.as_ref().filter(|path| path.is_file() || !path.exists())
    }

    fn open_to_write(&self, options: &mut OpenOptions) -> Option<File> {
        let path = self.usable_path()?;
        fs::create_dir_all(path.parent()?).ok()?;
        options.create(true).open(path).ok()
    }
}

/// Adds records to a log one at a time, so that a process that is killed keeps what it had added.
#[derive(Debug)]
pub struct Appender {
    file: Option<File>,
    format: Format,
}

impl Appender {
    /// Adds `record`. After a write has failed, as on a full disk, no more are tried.
    pub fn append(&mut self, record: &[u8]) {
        let Some(file) = &mut self.file else { return };
        if file.write_all(&self.format.frame(record)).is_err() {
            self.file = None;
        }
    }
}

/// Numbered records, each of which is read without reading the others.
///
/// The file begins with a directory: one more record, which lists the lengths of the rest.
#[derive(Debug)]
pub struct Table {
    file: File,
    format: Format,
    /// Where each record begins, and where the last one ends.
    bounds: Vec<u64>,
}

impl Table {
    /// The record with this `number`, from 0. Returns `None` if it is missing or damaged.
    pub fn record(&self, number: usize) -> Option<Vec<u8>> {
        let start = *self.bounds.get(number)?;
        let end = *self.bounds.get(number + 1)?;
        self.format.read_record(&self.file, start, end)
    }
}

/// A table that is being made. It replaces the old one only when it is complete.
#[derive(Debug)]
pub struct TableDraft {
    file: NamedTempFile,
    path: PathBuf,
    format: Format,
    /// The stamp of the new, empty file, which tells the time by the file system's own clock.
    began: Stamp,
}

impl TableDraft {
    /// Whether any edit after this draft began is sure to change `stamp`.
    pub fn can_trust(&self, stamp: &Stamp) -> bool {
        stamp.changed < self.began.changed
    }

    /// Stores `records`, numbered in this order. If that fails, the old table stays.
    pub fn finish(mut self, records: &[Vec<u8>]) {
        let lengths: Vec<u32> = records.iter().map(|record| record.len() as u32).collect();
        let mut bytes = self.format.frame(&encode(&lengths));
        for record in records {
            bytes.extend(self.format.frame(record));
        }
        if self.file.write_all(&bytes).is_ok() {
            let _ = self.file.persist(&self.path);
        }
    }
}

/// How one record is stored: a header of [`HEADER_BYTES`], then the record itself.
#[derive(Clone, Copy, Debug)]
struct Format {
    /// This comes from the version, so that another version's records fail their checksums.
    checksum_seed: u32,
}

impl Format {
    fn frame(self, record: &[u8]) -> Vec<u8> {
        [&self.header(record), record].concat()
    }

    /// The record that `bytes` begin with, if it is intact.
    fn unframe(self, bytes: &[u8]) -> Option<&[u8]> {
        let (header, rest) = bytes.split_first_chunk()?;
        let record = rest.get(..stated_length(header)? as usize)?;
        if *header == self.header(record) { Some(record) } else { None }
    }

    /// The record that is stored from `start` to `end` in `file`, if it is intact.
    fn read_record(self, file: &File, start: u64, end: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(end - start).ok()?];
        file.read_exact_at(&mut bytes, start).ok()?;
        Some(self.unframe(&bytes)?.to_vec())
    }

    fn header(self, record: &[u8]) -> [u8; HEADER_BYTES] {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.checksum_seed);
        checksum.update(record);
        let mut header = [0; HEADER_BYTES];
        header[..4].copy_from_slice(&MARK);
        header[4..8].copy_from_slice(&(record.len() as u32).to_le_bytes());
        header[8..].copy_from_slice(&checksum.finalize().to_le_bytes());
        header
    }
}

/// How long `header` says that its record is.
fn stated_length(header: &[u8; HEADER_BYTES]) -> Option<u32> {
    let after_mark = header.strip_prefix(&MARK)?;
    Some(u32::from_le_bytes(*after_mark.first_chunk()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_to_a_log_costs_only_the_record_that_it_touches() {
        let folder = tempfile::tempdir().unwrap();
        let log = CacheFile::new(Some(folder.path().join("new/log")), &1);
        let mut appender = log.appender();
        for record in [b"one", b"two", b"six"] {
            appender.append(record);
        }
        let intact = log.read();
        let record_bytes = HEADER_BYTES + 3;
        assert_eq!(intact.len(), 3 * record_bytes);
        for position in 0..intact.len() {
            let mut damaged = intact.clone();
            damaged[position] ^= 0x41;
            let mut expected = vec![b"one", b"two", b"six"];
            expected.remove(position / record_bytes);
            assert_eq!(log.records(&damaged), expected, "byte {position}");
        }
    }

    #[test]
    fn a_value_is_recalled_only_for_its_key_and_version() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("value");
        let cache = CacheFile::new(Some(path.clone()), &1);
        assert_eq!(cache.value(b"key", || 7_u8), 7);
        assert_eq!(cache.value(b"key", || 8_u8), 7);
        assert_eq!(cache.value(b"other", || 8_u8), 8);
        assert_eq!(CacheFile::new(Some(path), &2).value(b"other", || 9_u8), 9);
    }

    #[test]
    fn a_damaged_table_gives_the_right_record_or_none() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table");
        let cache = CacheFile::new(Some(path.clone()), &1);
        let records = [b"first".to_vec(), Vec::new(), b"third".to_vec()];
        cache.draft_table().unwrap().finish(&records);
        let count_readable = || {
            let Some(table) = cache.open_table() else { return 0 };
            let mut readable = 0;
            for (number, expected) in records.iter().enumerate() {
                if let Some(record) = table.record(number) {
                    assert_eq!(record, *expected);
                    readable += 1;
                }
            }
            readable
        };
        assert_eq!(count_readable(), 3);
        assert_eq!(cache.open_table().unwrap().record(3), None);

        let intact = cache.read();
        for position in 0..intact.len() {
            let mut damaged = intact.clone();
            damaged[position] ^= 0x41;
            fs::write(&path, damaged).unwrap();
            assert!(count_readable() < 3, "byte {position}");
            fs::write(&path, &intact[..position]).unwrap();
            assert_eq!(count_readable(), 0, "cut at {position}");
        }
    }

    #[test]
    fn a_stamp_is_settled_once_its_clock_step_is_over() {
        let changed_at = |changed| Stamp { size: 0, inode: 0, modified: changed, changed };
        let time = |milliseconds| SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds);
        assert!(!changed_at((10, 1)).is_settled(time(10_050)));
        assert!(changed_at((10, 1)).is_settled(time(10_200)));
        assert!(!changed_at((10, 0)).is_settled(time(11_900)));
        assert!(changed_at((10, 0)).is_settled(time(12_100)));
    }
}
