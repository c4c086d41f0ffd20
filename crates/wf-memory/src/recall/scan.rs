//! Finding the solution files, and telling cheaply whether each has changed.

use std::collections::HashSet;
use std::fs::{self, DirEntry};
use std::num::NonZero;
use std::thread;

use wf_base::cache::Stamp;
use wf_base::path;

use crate::error::OrReport;
use crate::{Notes, Problem, folder};

const MAX_DEPTH: usize = 4;
/// An entry keeps its folder open until it is looked at, and a process may hold only so many.
const MAX_OPEN_FOLDERS: usize = 32;
/// Fewer files than this are looked at sooner than a thread is started.
const FILES_PER_THREAD: usize = 500;
const MAX_THREADS: usize = 4;

pub struct SolutionFile {
    pub path: String,
    /// This is `None` if the file could not be looked at.
    pub stamp: Option<Stamp>,
}

/// The Markdown files in the solutions folders and below them, in no particular order.
pub fn solutions(notes: &Notes, problems: &mut Vec<Problem>) -> Vec<SolutionFile> {
    let mut solutions = files_in(notes, notes.all(|shelf| &shelf.solutions), problems);
    let shared = notes.shared_notes();
    if shared.is_dir() {
        let copies = files_in(notes, vec![shared.to_string_lossy().into_owned()], problems);
        let name = |file: &SolutionFile| path::name(&file.path).to_owned();
        let originals: HashSet<_> = solutions.iter().map(name).collect();
        solutions.extend(copies.into_iter().filter(|copy| !originals.contains(&name(copy))));
    }
    solutions
}

fn files_in(notes: &Notes, folders: Vec<String>, problems: &mut Vec<Problem>) -> Vec<SolutionFile> {
    let mut solutions = Vec::new();
    let mut folders = Vec::from_iter(folders.into_iter().map(|it| (it, 0)));
    let mut unstamped = Vec::new();
    let mut open_folders = 0;
    while let Some((folder, depth)) = folders.pop() {
        for (path, entry) in folder::entries(notes, &folder).or_report(problems) {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder {
                if depth < MAX_DEPTH {
                    folders.push((path, depth + 1));
                }
            } else if folder::is_markdown(&path) {
                unstamped.push((path, entry));
            }
        }
        open_folders += 1;
        if open_folders == MAX_OPEN_FOLDERS || folders.is_empty() {
            let stamps = stamps_in_parallel(&unstamped);
            for ((path, _), stamp) in unstamped.drain(..).zip(stamps) {
                solutions.push(SolutionFile { path, stamp });
            }
            open_folders = 0;
        }
    }
    solutions
}

/// The stamps are in the order of `files`.
fn stamps_in_parallel(files: &[(String, DirEntry)]) -> Vec<Option<Stamp>> {
    let useful_threads = (files.len() / FILES_PER_THREAD).min(MAX_THREADS);
    if useful_threads <= 1 {
        return stamps(files);
    }
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(useful_threads);
    let share_size = files.len().div_ceil(threads);
    let (own_share, rest) = files.split_at(share_size);
    thread::scope(|scope| {
        let start =
            |share| (share, thread::Builder::new().spawn_scoped(scope, move || stamps(share)));
        let workers: Vec<_> = rest.chunks(share_size).map(start).collect();
        let mut all_stamps = stamps(own_share);
        for (share, worker) in workers {
            // If the system had no thread to spare, this one does the work.
            let found = worker.ok().and_then(|worker| worker.join().ok());
            all_stamps.extend(found.unwrap_or_else(|| stamps(share)));
        }
        all_stamps
    })
}

fn stamps(files: &[(String, DirEntry)]) -> Vec<Option<Stamp>> {
    files.iter().map(|(_, entry)| stamp(entry)).collect()
}

/// A symbolic link has the stamp of the file that it leads to.
fn stamp(entry: &DirEntry) -> Option<Stamp> {
    let mut metadata = entry.metadata().ok()?;
    if metadata.is_symlink() {
        metadata = fs::metadata(entry.path()).ok()?;
    }
    Some(Stamp::of(&metadata))
}
