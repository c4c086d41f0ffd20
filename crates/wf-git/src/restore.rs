//! Putting files back. Whatever is overwritten or removed here has been saved first.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;

use wf_base::file::FileError;
use wf_base::{CommitId, RepoPath, TreeId, text};

use crate::diff::Delta;
use crate::index::{self, TempIndex};
use crate::snapshot::Content;
use crate::tree::Entry;
use crate::{Error, Repo, Result, Survey};

impl Survey<'_> {
    /// The last snapshot, with whatever file is in the way of `paths` as it is at this moment, even
    /// an ignored one.
    pub(crate) fn tree_covering(&self, paths: &[RepoPath]) -> Result<TreeId> {
        let files: BTreeSet<_> = paths.iter().filter_map(|it| self.repo.file_towards(it)).collect();
        // Removing an entry first drops its skip-worktree mark.
        let skipped = Vec::from_iter(files.intersection(&self.skipped));
        index::update(self.index.git(&["update-index", "--force-remove"]), &skipped)?;
        self.repo.read_into(&self.index, &Vec::from_iter(files), Content::Stored)?;
        self.index.write_tree()
    }

    /// What un-staging `paths` would do, and the tree of HEAD with only those paths as staged.
    pub(crate) fn staging_of(&self, paths: &[RepoPath]) -> Result<(Vec<Delta>, TreeId)> {
        let repo = self.repo;
        let head = repo.head_tree()?;
        if repo.private || !self.listing.has_staged {
            return Ok((Vec::new(), head));
        }
        let staged = repo.overlay(&head, &TempIndex::copy(repo)?.write_tree()?, paths)?;
        Ok((repo.deltas(&staged, &head)?, staged))
    }
}

impl Repo {
    /// The first thing on the way to `path` that is not a folder.
    pub(crate) fn file_towards(&self, path: &RepoPath) -> Option<RepoPath> {
        for step in path.folders().chain([path.clone()]) {
            if !self.on_disk(&step).symlink_metadata().ok()?.is_dir() {
                return Some(step);
            }
        }
        None
    }

    /// Fails if a file would take the place of a folder that holds anything unsaved.
    pub(crate) fn require_room(&self, deltas: &[Delta]) -> Result<()> {
        let saved: BTreeSet<_> =
            deltas.iter().filter(|d| is_file(&d.old)).map(|d| &*d.path).collect();
        let mut folders: Vec<_> = deltas
            .iter()
            .filter(|delta| is_file(&delta.new) && self.file_towards(&delta.path).is_none())
            .map(|delta| delta.path.clone())
            .collect();
        while let Some(folder) = folders.pop() {
            let place = self.on_disk(&folder);
            let inside = match fs::read_dir(&place) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                read => read.and_then(Iterator::collect::<std::io::Result<Vec<_>>>),
            };
            for entry in inside.map_err(FileError::io("read", &place))? {
                let path = folder.join(&RepoPath::from_bytes(entry.file_name().as_encoded_bytes()));
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                } else if !saved.contains(&*path) {
                    return Err(Error::Declined(format!(
                        "{} is in the way, and git does not track it; move it and try again",
                        text::one_line(&path)
                    )));
                }
            }
        }
        Ok(())
    }

    /// Takes files from the old side of each delta to the new. Submodules are left as they are.
    pub(crate) fn apply(&self, deltas: &[Delta]) -> Result<()> {
        for delta in deltas.iter().filter(|delta| is_file(&delta.old) && !is_file(&delta.new)) {
            if self.file_towards(&delta.path).as_ref() != Some(&delta.path) {
                continue;
            }
            let file = self.on_disk(&delta.path);
            fs::remove_file(&file).map_err(FileError::io("remove", &file))?;
            // Only empty folders go.
            for folder in delta.path.folders().rev() {
                if fs::remove_dir(self.on_disk(&folder)).is_err() {
                    break;
                }
            }
        }
        let files = deltas.iter().filter(|delta| is_file(&delta.new));
        let index = TempIndex::empty(self)?;
        index.set(&files.map(|delta| (delta.path.clone(), delta.new.clone())).collect())?;
        index.git(&["checkout-index", "--all", "--force"]).run()
    }

    /// Whether one of the `saved` trees has everything that `deltas` would discard. So it is when
    /// an earlier attempt was cut short, which can also leave a file missing or empty.
    pub(crate) fn already_saved(&self, deltas: &[Delta], saved: &[TreeId]) -> Result<bool> {
        let mut at_risk: Vec<_> = deltas.iter().filter(|delta| is_file(&delta.old)).collect();
        for tree in saved {
            let paths: Vec<_> = at_risk.iter().map(|delta| &delta.path).collect();
            let kept = self.look_up(tree, paths)?;
            at_risk.retain(|delta| kept[&delta.path] != delta.old);
        }
        let ids: Vec<_> = at_risk.iter().filter_map(|d| Some(&*d.old.as_ref()?.id)).collect();
        Ok(at_risk.iter().all(|delta| delta.new.is_some())
            && self.object_sizes(&ids)?.iter().all(|size| *size == 0))
    }

    /// The trees of a stash-shaped commit: the files, what was staged, and what was untracked.
    pub(crate) fn saved_trees(&self, commit: &CommitId) -> Result<Vec<TreeId>> {
        let mut trees = Vec::new();
        for part in ["", "^1", "^2", "^3"] {
            trees.extend(self.resolve(&format!("{commit}{part}^{{tree}}"))?.map(TreeId::new));
        }
        Ok(trees)
    }
}

fn is_file(entry: &Option<Entry>) -> bool {
    entry.as_ref().is_some_and(Entry::is_file)
}
