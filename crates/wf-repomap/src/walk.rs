//! Lists the files and picks those that are worth reading, without opening any of them.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use wf_base::cache::Stamp;
use wf_base::path;
use wf_base::text::{one_line, printable};

use crate::{docs, imports, language};

/// These never hold a project's own sources, whether or not an ignore file says so.
const FOREIGN_FOLDERS: [&str; 8] =
    [".git", ".hg", ".jj", ".svn", ".tox", ".venv", "__pycache__", "node_modules"];
const EXECUTABLE_BITS: u32 = 0o111;

pub struct Entry {
    pub path: String,
    pub stamp: Stamp,
}

/// Each list is sorted by path.
#[derive(Default)]
pub struct Listing {
    /// The sources and the docs pages.
    pub sources: Vec<Entry>,
    /// The files that say how imports resolve.
    pub manifests: Vec<Entry>,
    /// The paths of all files but the sources and pages, so of the manifests too.
    pub unread: Vec<String>,
    /// What cannot be mapped, each path with the reason.
    pub skipped: Vec<(String, String)>,
}

enum Found {
    Source(Entry),
    Page(String),
    Manifest(Entry),
    Unread(String),
    Skipped { path: String, reason: String },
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
    let mut pages = BTreeSet::new();
    for found in receiver.try_iter() {
        match found {
            Found::Source(entry) => listing.sources.push(entry),
            Found::Page(path) => {
                pages.insert(path);
            }
            Found::Manifest(entry) => {
                listing.unread.push(entry.path.clone());
                listing.manifests.push(entry);
            }
            Found::Unread(path) => listing.unread.push(path),
            Found::Skipped { path, reason } => listing.skipped.push((path, reason)),
        }
    }
    for page in &pages {
        if !docs::is_worth_reading(page, |other| pages.contains(other)) {
            listing.unread.push(page.clone());
        } else if let Ok(metadata) = root.join(page).symlink_metadata() {
            listing.sources.push(Entry { path: page.clone(), stamp: Stamp::of(&metadata) });
        }
    }
    listing.sources.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    listing.manifests.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    listing.unread.sort_unstable();
    listing.skipped.sort_unstable();
    listing
}

/// Returns `None` for what is of no interest to the map.
fn classify(root: &Path, entry: &DirEntry) -> Option<Found> {
    if !entry.file_type()?.is_file() {
        return None;
    }
    let relative = entry.path().strip_prefix(root).ok()?;
    let path = relative.to_string_lossy().into_owned();
    let can_be_shown = relative.to_str().is_some_and(fits_on_a_line);
    if can_be_shown && docs::is_page(&path) {
        return Some(Found::Page(path));
    }
    let is_manifest = imports::is_manifest(path::name(&path));
    let is_worth_opening = match path::extension(&path) {
        Some(extension) => is_manifest || language::by_extension(extension).is_some(),
        // Only a file that can be run is worth opening to look for a `#!` line.
        None => entry.metadata().ok()?.mode() & EXECUTABLE_BITS != 0,
    };
    if !is_worth_opening {
        return can_be_shown.then_some(Found::Unread(path));
    }
    if !can_be_shown {
        let reason = "its name is not printable text".to_owned();
        return Some(Found::Skipped { path: one_line(&path), reason });
    }
    let entry = Entry { path, stamp: Stamp::of(&entry.metadata().ok()?) };
    if is_manifest { Some(Found::Manifest(entry)) } else { Some(Found::Source(entry)) }
}

/// Whether `path` can be shown in the map exactly as it is.
fn fits_on_a_line(path: &str) -> bool {
    // Nearly every path passes this first test, which is much quicker than the second.
    path.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        || (printable(path) == path && !path.contains(['\n', '\t']))
}

fn unreadable(root: &Path, error: &ignore::Error) -> Option<Found> {
    match error {
        ignore::Error::WithDepth { err, .. } => unreadable(root, err),
        ignore::Error::WithPath { path, err } => {
            let path = one_line(&path.strip_prefix(root).ok()?.to_string_lossy());
            let reason = format!("cannot read it: {}", err.io_error()?.kind());
            Some(Found::Skipped { path, reason })
        }
        _ => None,
    }
}
