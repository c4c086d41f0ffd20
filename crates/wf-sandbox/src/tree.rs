//! The files that a view shows in place of those on disk.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wf_base::RepoPath;

/// A version of the project's files, such as a commit's.
pub trait Tree {
    /// Every file.
    fn files(&self) -> Result<Vec<RepoPath>>;

    /// Writes into `folder` each file that the disk lacks or has otherwise.
    fn export_differences(&self, folder: &Path) -> Result<Differences>;

    /// Makes `copy` a repository with the project's history, and with this tree staged.
    fn lend_history(&self, copy: &Path) -> Result<()>;
}

/// What turns the disk into a [`Tree`]. Ignored files are no part of it, so a view keeps them.
pub struct Differences {
    /// The files that were written out.
    pub written: Vec<RepoPath>,
    /// What is on disk and not in the tree.
    pub absent: Vec<RepoPath>,
}

impl Differences {
    /// The paths to hide so that the absent files are gone. A folder that holds nothing else goes
    /// as a whole: an empty one would still be a Python package, or match a workspace's pattern.
    pub(crate) fn hidden_paths(&self, top: &Path) -> BTreeSet<PathBuf> {
        let absent: BTreeSet<_> = self.absent.iter().map(RepoPath::to_path).collect();
        let mut kept: BTreeSet<_> = self.written.iter().flat_map(RepoPath::folders).collect();
        let mut hidden = BTreeSet::new();
        'paths: for path in &self.absent {
            for folder in path.folders() {
                if kept.contains(&folder) {
                    continue;
                }
                let on_disk = folder.to_path();
                if hidden.contains(&on_disk) || holds_only(top, &on_disk, &absent) {
                    hidden.insert(on_disk);
                    continue 'paths;
                }
                kept.insert(folder);
            }
            hidden.insert(path.to_path());
        }
        hidden
    }
}

fn holds_only(top: &Path, folder: &Path, files: &BTreeSet<PathBuf>) -> bool {
    let Ok(entries) = fs::read_dir(top.join(folder)) else { return false };
    entries.flatten().all(|entry| {
        let path = folder.join(entry.file_name());
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        files.contains(&path)
            || entry.file_name() == "__pycache__"
            || (is_folder && holds_only(top, &path, files))
    })
}
