//! Finds the files that are worth reading, without opening any of them.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use ignore::{DirEntry, WalkBuilder, WalkState};
use serde::{Deserialize, Serialize};
use wf_base::text::{one_line, printable};

use crate::{imports, language, path};

/// Never a project's own sources, whether or not an ignore file says so.
const FOREIGN_FOLDERS: [&str; 8] =
    [".git", ".hg", ".jj", ".svn", ".tox", ".venv", "__pycache__", "node_modules"];
/// The coarsest clock of a common file system.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// Changes whenever the file does, even if its modification time is put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    inode: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.size(),
            inode: metadata.ino(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Whether any edit after `now` is sure to change it.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let step = if nanoseconds == 0 { CLOCK_STEP } else { CLOCK_STEP / 20 };
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        now.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|now| changed + step < now)
    }
}

#[derive(Clone)]
pub struct Entry {
    pub path: String,
    pub stamp: Stamp,
}

/// Each list is sorted by path.
#[derive(Default)]
pub struct Listing {
    pub sources: Vec<Entry>,
    /// The files that say how imports resolve.
    pub manifests: Vec<Entry>,
    pub skipped: Vec<(String, String)>,
}

enum Found {
    Source(Entry),
    Manifest(Entry),
    Skipped(String, String),
}

/// Symbolic links are not followed: what they lead to is either listed anyway or not the project's.
pub fn list(root: &Path) -> Listing {
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let (sender, receiver) = mpsc::channel();
    WalkBuilder::new(root)
        .hidden(false)
        .require_git(in_repository)
        .parents(in_repository)
        .git_global(in_repository)
        .current_dir(root)
        .filter_entry(|entry| !FOREIGN_FOLDERS.iter().any(|name| entry.file_name() == *name))
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                let found = match entry {
                    Ok(entry) => classify(root, &entry),
                    Err(error) => unreadable(root, &error),
                };
                if let Some(found) = found {
                    let _ = sender.send(found);
                }
                WalkState::Continue
            })
        });
    let mut listing = Listing::default();
    for found in receiver.try_iter() {
        match found {
            Found::Source(entry) => listing.sources.push(entry),
            Found::Manifest(entry) => listing.manifests.push(entry),
            Found::Skipped(path, why) => listing.skipped.push((path, why)),
        }
    }
    listing.sources.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    listing.manifests.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    listing.skipped.sort_unstable();
    listing
}

fn classify(root: &Path, entry: &DirEntry) -> Option<Found> {
    entry.file_type().filter(|kind| kind.is_file())?;
    let relative = entry.path().strip_prefix(root).ok()?;
    let path = relative.to_string_lossy();
    let is_manifest = imports::is_manifest(path::name(&path));
    let extension = path::extension(&path);
    if !is_manifest && extension.is_some_and(|ending| language::by_extension(ending).is_none()) {
        return None;
    }
    let metadata = entry.metadata().ok()?;
    if extension.is_none() && metadata.mode() & 0o111 == 0 {
        return None;
    }
    let is_plain = path.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if !is_plain && (relative.to_str() != Some(&printable(&path)) || path.contains(['\n', '\t'])) {
        return Some(Found::Skipped(one_line(&path), "its name is not printable text".into()));
    }
    let entry = Entry { path: path.into_owned(), stamp: Stamp::of(&metadata) };
    Some(if is_manifest { Found::Manifest(entry) } else { Found::Source(entry) })
}

fn unreadable(root: &Path, error: &ignore::Error) -> Option<Found> {
    match error {
        ignore::Error::WithDepth { err, .. } => unreadable(root, err),
        ignore::Error::WithPath { path, err } => {
            let path = one_line(&path.strip_prefix(root).ok()?.to_string_lossy());
            Some(Found::Skipped(path, format!("cannot read it: {}", err.io_error()?.kind())))
        }
        _ => None,
    }
}
