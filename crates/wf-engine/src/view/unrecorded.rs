//! What the work has left on disk that a clone of its commit would lack.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use wf_base::{RepoPath, TreeId, path};
use wf_checks::written::is_report;
use wf_git::{ChangeKind, Repo};
use wf_sandbox::Differences;
use wf_state::Omission;

use crate::authors::Traces;
use crate::checkout::{Checkout, paths_of};

/// No more folders than this are searched for empty ones, the outer ones first.
const MAX_FOLDERS: usize = 200;

/// Git's own comparison of the disk with a tree shows none of these.
#[derive(Debug, Default)]
pub struct Unrecorded {
    /// The ignored files that the agent wrote, each with a copy of what was there before, if any.
    pub ignored: BTreeMap<RepoPath, Option<PathBuf>>,
    /// The scripts that are executable only on disk.
    executables: Vec<RepoPath>,
    /// The changed files that are read-only or private.
    restricted: Vec<RepoPath>,
    /// The new folders that hold no file of any tree.
    empty_folders: Vec<RepoPath>,
}

impl Unrecorded {
    pub fn is_empty(&self) -> bool {
        self.ignored.is_empty()
            && self.executables.is_empty()
            && self.restricted.is_empty()
            && self.empty_folders.is_empty()
    }

    /// Empty folders and permissions rarely matter, so they are named only if a check `has_failed`.
    pub fn omissions(&self, has_failed: bool) -> Vec<Omission> {
        let mut omissions = Vec::new();
        if !self.ignored.is_empty() {
            omissions.push(Omission::Ignored(self.ignored.keys().cloned().collect()));
        }
        if !self.executables.is_empty() {
            omissions.push(Omission::Executable(self.executables.iter().cloned().collect()));
        }
        let others = [&self.empty_folders[..], &self.restricted].concat();
        if has_failed && !others.is_empty() {
            omissions.push(Omission::Unrecordable(others.into_iter().collect()));
        }
        omissions
    }

    /// Adds to the `differences` in `folder` what undoes all of this.
    pub(super) fn undo(
        &self,
        repo: &Repo,
        tree: &TreeId,
        folder: &Path,
        differences: &mut Differences,
    ) -> Result<()> {
        let with_other_modes = [&self.executables[..], &self.restricted].concat();
        repo.export_files(tree, &with_other_modes, folder)?;
        differences.written.extend(with_other_modes);
        differences.absent.extend(self.empty_folders.iter().cloned());
        for (path, earlier) in &self.ignored {
            let Some(earlier) = earlier else {
                differences.absent.push(path.clone());
                continue;
            };
            fs::create_dir_all(folder.join(path.folder().to_path()))?;
            fs::copy(earlier, folder.join(path.to_path()))?;
            differences.written.push(path.clone());
        }
        Ok(())
    }
}

impl Checkout<'_> {
    /// What commands on disk would see, and would not in a clone of `tree` with its dependencies.
    /// What was so before the work is the person's own set-up, and is not counted.
    pub(crate) fn unrecorded(&self, tree: &TreeId) -> Result<Unrecorded> {
        if self.workspace.project.repository.is_none() {
            return Ok(Unrecorded::default());
        }
        let top = self.workspace.project.top();
        let Traces { since, mut ignored, ignored_places } = Traces::of(self.workspace);
        let (deleted, changed): (Vec<_>, Vec<_>) =
            (self.repo.changes(&self.starting_tree()?, tree)?)
                .into_iter()
                .partition(|change| change.kind == ChangeKind::Deleted);
        let (mut deleted, changed) = (paths_of(&deleted), paths_of(&changed));

        // `git rm --cached` leaves a file where the checks find it.
        deleted.retain(|path| !path.folders().any(|it| self.is_generated(&it)));
        deleted.retain(|path| top.join(path.to_path()).is_file() && !is_report(path));
        ignored.extend(self.repo.ignored_among(&deleted)?.into_iter().map(|path| (path, None)));
        let in_tree = self.repo.entries(tree, ignored.keys())?;
        ignored.retain(|path, _| in_tree[path].is_none() && top.join(path.to_path()).is_file());

        let is_new = |path: &RepoPath| since.is_some_and(|it| changed_at(top, path) >= Some(it));
        let mut executables = self.repo.unrecorded_executables(tree)?;
        executables.retain(|path| can_be_run(&top.join(path.to_path())));
        if !executables.is_empty() {
            // On some drives every file looks executable, so only those near the work count.
            let texts = self.repo.texts(tree, &changed, |_| true)?;
            let is_mentioned = |path: &RepoPath| texts.values().any(|it| it.contains(path.name()));
            executables.retain(|path| changed.contains(path) || is_new(path) || is_mentioned(path));
        }
        let mut restricted = changed;
        restricted.retain(|path| self.repo.has_unusual_permissions(path));

        let mut empty_folders = Vec::new();
        if since.is_some() {
            let mut folders = self.repo.untracked_folders()?;
            folders.extend(ignored_places);
            empty_folders = self.empty_folders_in(folders, &is_new);
        }
        Ok(Unrecorded { ignored, executables, restricted, empty_folders })
    }

    fn empty_folders_in(
        &self,
        mut places: Vec<RepoPath>,
        is_new: &dyn Fn(&RepoPath) -> bool,
    ) -> Vec<RepoPath> {
        let top = self.workspace.project.top();
        let mut empty = BTreeSet::new();
        let mut room = MAX_FOLDERS;
        while let Some(place) = places.pop() {
            let folder = top.join(place.to_path());
            let is_tools = place.name().starts_with('.')
                || self.is_generated(&place)
                || is_report(&format!("{place}/"));
            if folder.is_symlink() || !folder.is_dir() || is_tools || folder.join(".git").exists() {
                continue;
            }
            if holds_nothing(&folder) {
                empty.extend(Some(place).filter(is_new));
            } else if room > 0 {
                room -= 1;
                let entries = fs::read_dir(folder).into_iter().flatten().flatten();
                let inner = entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir()));
                places.splice(
                    ..0,
                    inner.map(|it| {
                        place.join(&RepoPath::from_bytes(it.file_name().as_encoded_bytes()))
                    }),
                );
            }
        }
        empty.into_iter().collect()
    }

    fn is_generated(&self, folder: &RepoPath) -> bool {
        self.repo.why_generated(folder, &[]).is_some()
    }
}

/// A folder with only Python's cache in it can still be imported.
fn holds_nothing(folder: &Path) -> bool {
    let Ok(mut entries) = fs::read_dir(folder) else { return false };
    entries.all(|entry| {
        entry.is_ok_and(|it| {
            it.file_type().is_ok_and(|it| it.is_dir())
                && (it.file_name() == "__pycache__" || holds_nothing(&it.path()))
        })
    })
}

fn changed_at(top: &Path, path: &RepoPath) -> Option<SystemTime> {
    let metadata = top.join(path.to_path()).symlink_metadata().ok()?;
    let since_epoch =
        Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some(SystemTime::UNIX_EPOCH + since_epoch)
}

fn can_be_run(file: &Path) -> bool {
    const SCRIPTS: &str = "bash zsh py pl rb js mjs cjs ts php lua awk cgi bin run";
    let start = || {
        let mut start = [0; 2];
        File::open(file).and_then(|mut file| file.read_exact(&mut start)).map(|()| start)
    };
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    match path::extension(&name) {
        Some("sh") => true,
        Some(other) if !SCRIPTS.split(' ').any(|it| it == other) => false,
        _ => start().is_ok_and(|start| [b"#!", b"\x7fE"].contains(&&start)),
    }
}
