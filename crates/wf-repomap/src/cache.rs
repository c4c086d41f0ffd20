//! The cache: checksummed records in plain files. No failure here is an error.
//!
//! Facts are appended as files are parsed, so a run that is killed keeps what it did. A reader
//! skips whatever fails its checksum, and so needs no lock: damage, a torn write or a race with
//! another run costs only parsing those files again.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::facts::encode;
use crate::language::LANGUAGES;

/// Raise this when a change to the code alters what is cached. Queries are noticed by themselves.
const FORMAT: u32 = 1;
/// Begins each record, so that a reader finds its footing after damage.
const MARK: [u8; 4] = *b"\xF7wf\xFE";
const HEADER_BYTES: usize = 12;

pub struct Cache {
    /// The start of each file's name; `None` for no cache.
    prefix: Option<PathBuf>,
    /// Seeds the checksums, so that another version's records count as damage.
    version: u32,
}

impl Cache {
    /// The packages of one repository may share `folder`, so each root has its own files.
    pub fn new(folder: Option<&Path>, root: &Path) -> Self {
        let queries: Vec<_> = LANGUAGES.iter().map(|language| language.queries).collect();
        let name = format!("{:08x}", crc32fast::hash(root.as_os_str().as_bytes()));
        Self {
            prefix: folder.map(|folder| folder.join(name)),
            version: crc32fast::hash(&encode(&(FORMAT, env!("CARGO_PKG_VERSION"), queries))),
        }
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        let file = self.file(name).filter(|file| file.is_file());
        file.and_then(|file| fs::read(file).ok()).unwrap_or_default()
    }

    /// The sound records in `bytes`, oldest first.
    pub fn records<'a>(&self, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
        let mut found = Vec::new();
        while let Some(at) = bytes.windows(MARK.len()).position(|window| window == MARK) {
            bytes = &bytes[at + MARK.len()..];
            if let Some((record, rest)) = self.split_record(bytes) {
                found.push(record);
                bytes = rest;
            }
        }
        found
    }

    /// A function that adds a record to the file `name`.
    pub fn appender(&self, name: &str) -> impl FnMut(&[u8]) {
        let mut log = self.open(name, OpenOptions::new().append(true));
        move |record| {
            log.take_if(|log| log.write_all(&self.frame(record)).is_err());
        }
    }

    /// Rewrites the file `name`, of `size` bytes, as `live` once a fifth of it is waste.
    pub fn compact(&self, name: &str, size: usize, live: &[&[u8]]) {
        let needed: usize = live.iter().map(|record| HEADER_BYTES + record.len()).sum();
        if let Some(file) = self.file(name).filter(|_| size > needed + needed / 4) {
            let mut bytes = Vec::with_capacity(needed);
            live.iter().for_each(|record| bytes.extend(self.frame(record)));
            let _ = wf_base::file::write_atomic(&file, &bytes);
        }
    }

    /// What [`Self::remember`] stored as `name`, if it was for the same `key`.
    pub fn recall<T: DeserializeOwned>(&self, name: &str, key: &[u8]) -> Option<T> {
        postcard::from_bytes(self.records(&self.read(name)).first()?.strip_prefix(key)?).ok()
    }

    pub fn remember(&self, name: &str, key: &[u8], value: &impl Serialize) {
        if let Some(mut file) = self.open(name, OpenOptions::new().write(true).truncate(true)) {
            let _ = file.write_all(&self.frame(&[key, &encode(value)].concat()));
        }
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        Some(self.prefix.as_ref()?.with_extension(name))
    }

    fn open(&self, name: &str, options: &mut OpenOptions) -> Option<File> {
        let file = self.file(name).filter(|file| file.is_file() || !file.exists())?;
        fs::create_dir_all(file.parent()?).ok()?;
        options.create(true).open(file).ok()
    }

    fn frame(&self, record: &[u8]) -> Vec<u8> {
        let length = (record.len() as u32).to_le_bytes();
        [&MARK, &length, &self.checksum(record), record].concat()
    }

    fn split_record<'a>(&self, bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let (length, bytes) = bytes.split_first_chunk()?;
        let (checksum, bytes) = bytes.split_first_chunk()?;
        let (record, rest) = bytes.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        (self.checksum(record) == *checksum).then_some((record, rest))
    }

    fn checksum(&self, record: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.version);
        hasher.update(record);
        hasher.finalize().to_le_bytes()
    }
}
