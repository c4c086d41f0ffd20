//! Noticing that files were written while the checks ran.
//!
//! Comparing trees is not enough: a file that is changed and changed back leaves the same tree,
//! though the checks may have read something else.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use wf_base::RepoPath;

use crate::checkout::{Checkout, Work};
use crate::provenance::Ledger;

/// Changes whenever a file is written, replaced or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    changed_at: (i64, i64),
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        let metadata = file.symlink_metadata().ok()?;
        Some(Self { inode: metadata.ino(), changed_at: (metadata.ctime(), metadata.ctime_nsec()) })
    }
}

/// The stamps of the files that a run depends on, from before it.
pub struct Stamps(Vec<(RepoPath, Option<Stamp>)>);

/// The files that were written during a run.
#[derive(Debug, Default)]
pub struct Disturbance {
    /// They were not there before.
    pub created: BTreeSet<RepoPath>,
    /// They have other content now, or are gone.
    pub changed: BTreeSet<RepoPath>,
    /// They were written, and have the same content as before.
    pub touched: BTreeSet<RepoPath>,
}

impl Stamps {
    pub fn take(checkout: &Checkout<'_>, work: &Work) -> Result<Self> {
        let mut stamps = Vec::new();
        for path in checkout.repo.files_in(&work.to_commit)? {
            // The checks are shown the tree's version of such a file, whatever happens to it.
            if !path.is_within(&work.differs_on_disk) {
                let stamp = stamp_on_disk(checkout, &path);
                stamps.push((path, stamp));
            }
        }
        Ok(Self(stamps))
    }

    pub fn compare(
        self,
        checkout: &Checkout<'_>,
        before: &Work,
        after: &Work,
    ) -> Result<Disturbance> {
        let mut found = Disturbance::default();
        for change in checkout.repo.changes(&before.tree, &after.tree)? {
            if change.kind == wf_git::ChangeKind::Added {
                found.created.insert(change.path);
            } else {
                found.changed.insert(change.path);
            }
        }
        // A file that is left out has appeared or changed, so the checks may have seen it.
        for path in after.differs_on_disk.difference(&before.differs_on_disk) {
            if after.untracked.contains(path) && !before.untracked.contains(path) {
                found.created.insert(path.clone());
            } else {
                found.changed.insert(path.clone());
            }
        }
        let touched_by_checks = Ledger::open(&checkout.workspace.project)?.provenance.touched;
        for (path, stamp) in self.0 {
            let is_explained = found.changed.contains(&path)
                || touched_by_checks.contains(&path)
                || after.own.contains_key(&path);
            if !is_explained && stamp_on_disk(checkout, &path) != stamp {
                found.touched.insert(path);
            }
        }
        Ok(found)
    }
}

impl Disturbance {
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.created.iter().chain(&self.changed).chain(&self.touched)
    }

    pub fn is_empty(&self) -> bool {
        self.created.is_empty() && self.changed.is_empty() && self.touched.is_empty()
    }
}

fn stamp_on_disk(checkout: &Checkout<'_>, path: &RepoPath) -> Option<Stamp> {
    Stamp::of(&checkout.workspace.project.top().join(path.to_path()))
}
