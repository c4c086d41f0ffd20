//! Finding the solution files, and telling cheaply whether each has changed.

use std::fs::{self, DirEntry, Metadata};
use std::os::unix::fs::MetadataExt;
use std::thread;

use serde::{Deserialize, Serialize};
use wf_state::Project;

use crate::{Problem, folder};

const MAX_DEPTH: usize = 4;
/// An entry keeps its folder open until it is looked at, and a process may hold only so many.
const MAX_OPEN_FOLDERS: usize = 32;
/// Fewer files than this are looked at sooner than a thread is started.
const FILES_PER_THREAD: usize = 500;
const MAX_THREADS: usize = 4;

/// Differs after any change to a file, even one that keeps its size and modification time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    inode: u64,
    modified: (i64, i64),
    pub changed: (i64, i64),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self {
            size: file.len(),
            inode: file.ino(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

pub struct Found {
    pub path: String,
    /// `None` if the file could not be looked at.
    pub stamp: Option<Stamp>,
}

/// The Markdown files in the solutions folder and below it, in no particular order.
pub fn solutions(project: &Project, problems: &mut Vec<Problem>) -> Vec<Found> {
    let mut files = Vec::new();
    let mut folders = vec![(Project::SOLUTIONS.to_owned(), 0)];
    let mut found = Vec::new();
    let mut open_folders = 0;
    while let Some((path, depth)) = folders.pop() {
        let entries = folder::entries(project, &path).map_err(|problem| problems.push(problem));
        for (path, entry) in entries.unwrap_or_default() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((depth < MAX_DEPTH).then_some((path, depth + 1)));
            } else if folder::is_markdown(&path) {
                files.push((path, entry));
            }
        }
        open_folders += 1;
        if open_folders == MAX_OPEN_FOLDERS || folders.is_empty() {
            open_folders = 0;
            let stamps = stamps(&files);
            found.extend(
                files.drain(..).zip(stamps).map(|((path, _), stamp)| Found { path, stamp }),
            );
        }
    }
    found
}

fn stamps(files: &[(String, DirEntry)]) -> Vec<Option<Stamp>> {
    let stamp_all =
        |files: &[(String, DirEntry)]| Vec::from_iter(files.iter().map(|(_, it)| stamp(it)));
    let threads = match (files.len() / FILES_PER_THREAD).min(MAX_THREADS) {
        0 | 1 => return stamp_all(files),
        useful => thread::available_parallelism().map_or(1, usize::from).min(useful),
    };
    let (own, others) = files.split_at(files.len().div_ceil(threads));
    thread::scope(|scope| {
        let start =
            |share| (share, thread::Builder::new().spawn_scoped(scope, move || stamp_all(share)));
        let workers: Vec<_> = others.chunks(own.len()).map(start).collect();
        let mut stamps = stamp_all(own);
        for (share, worker) in workers {
            let done = worker.ok().and_then(|worker| worker.join().ok());
            stamps.extend(done.unwrap_or_else(|| stamp_all(share)));
        }
        stamps
    })
}

fn stamp(entry: &DirEntry) -> Option<Stamp> {
    let own = entry.metadata().ok()?;
    Some(Stamp::of(&if own.is_symlink() { fs::metadata(entry.path()).ok()? } else { own }))
}
