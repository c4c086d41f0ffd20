//! Writing out where a tree differs from the disk, so that a command can be shown that tree.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use wf_base::git::decode;
use wf_base::{CommitId, RepoPath, TreeId, file};

use crate::index::TempIndex;
use crate::run::{Git, records};
use crate::snapshot::Content;
use crate::submodule::submodule_commit;
use crate::tree::{Entries, Entry};
use crate::{Repo, Result};

/// What turns the disk into a tree. Ignored files are no part of it.
#[derive(Clone, Debug, Default)]
pub struct Export {
    /// The files that were written out, which replace or add to those on disk.
    pub written: Vec<RepoPath>,
    /// The files and nested repositories that are on disk and not in the tree.
    pub absent: Vec<RepoPath>,
}

impl Repo {
    /// Writes into `folder` each file of `tree` that the disk lacks or has otherwise, inside
    /// submodules too. The work tree is not touched, and none of its files is stored.
    pub fn export_differences(&self, tree: &TreeId, folder: &Path) -> Result<Export> {
        let survey = self.survey()?;
        let staged = survey.tree_without(survey.unstaged())?;
        let mut differing: BTreeSet<_> = self.differing_paths(&staged, tree)?.into_iter().collect();
        differing.extend(survey.unstaged().iter().cloned());
        let differing: Vec<_> = differing.into_iter().collect();
        let on_disk = self.ids_in(&survey.index, &differing, Content::OnlyHashed)?;

        let mut export = Export::default();
        let mut files = Entries::new();
        for (path, entry) in self.look_up(tree, &differing)? {
            if let Some(commit) = submodule_commit(&entry) {
                let Some(nested) = self.open_nested(&path)? else { continue };
                let tree = nested.tree_of(&commit)?;
                let inner = nested.export_differences(&tree, &folder.join(path.to_path()))?;
                export.written.extend(inner.written.iter().map(|inner| path.join(inner)));
                export.absent.extend(inner.absent.iter().map(|inner| path.join(inner)));
            } else if let Some(entry) = entry.filter(Entry::is_file) {
                // A file that is written again looks new to build tools.
                if on_disk[&path].as_ref() != Some(&entry.id) || !self.has_mode(&path, &entry) {
                    files.insert(path, Some(entry));
                }
            } else if self.file_towards(&path).as_ref() == Some(&path)
                || self.is_nested_repository(&path)
            {
                export.absent.push(path);
            }
        }
        self.check_out(&files, folder)?;
        export.written.extend(files.into_keys());
        Ok(export)
    }

    /// Writes these files of `tree` into `folder`, as a clone would have them.
    pub fn export_files(&self, tree: &TreeId, paths: &[RepoPath], folder: &Path) -> Result<()> {
        self.check_out(&self.look_up(tree, paths)?, folder)
    }

    fn check_out(&self, files: &Entries, folder: &Path) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let index = TempIndex::empty(self)?;
        index.set(files)?;
        let mut prefix = std::ffi::OsString::from("--prefix=");
        prefix.push(folder.join(""));
        index.git(&["checkout-index", "--all", "--force"]).arg(prefix).run()
    }

    fn has_mode(&self, path: &RepoPath, entry: &Entry) -> bool {
        let Ok(metadata) = self.on_disk(path).symlink_metadata() else { return false };
        let mode = if metadata.is_symlink() {
            0o120000
        } else if metadata.permissions().mode() & 0o100 != 0 {
            0o100755
        } else {
            0o100644
        };
        mode == entry.mode
    }

    /// Every file of `tree`, those of checked-out submodules included.
    pub fn files_in(&self, tree: &TreeId) -> Result<Vec<RepoPath>> {
        let listing = self.git(&["ls-tree", "-r", "-z", self.check_id(tree)?]).bytes()?;
        let mut files = Vec::new();
        for record in records(&listing).map(decode) {
            let Some((entry, path)) = record.split_once('\t') else { continue };
            let path = RepoPath::new(path);
            let Some(commit) = entry.strip_prefix("160000 commit ") else {
                files.push(path);
                continue;
            };
            if let Some(nested) = self.open_nested(&path)?
                && nested.has_object(commit)?
            {
                let inner = nested.files_in(&nested.tree_of(&CommitId::new(commit))?)?;
                files.extend(inner.iter().map(|inner| path.join(inner)));
            }
        }
        Ok(files)
    }

    /// Makes `folder`, a copy of the work tree, a repository with the same history and with `tree`
    /// staged. It borrows this one's objects, and nothing done in it reaches this one.
    pub fn lend_history(&self, folder: &Path, tree: &TreeId) -> Result<()> {
        if self.private {
            return Ok(());
        }
        let git_dir = folder.join(".git");
        let clone = ["clone", "--quiet", "--bare", "--shared", "--template=", "--"];
        Git::new(folder, &self.options, &clone).arg(&self.work_tree).arg(&git_dir).run()?;
        let git = |args: &[&str]| Git::new(folder, &self.options, args).env("GIT_DIR", &git_dir);
        git(&["config", "core.bare", "false"]).run()?;
        git(&["config", "--remove-section", "remote.origin"]).run()?;
        git(&["read-tree", self.check_id(tree)?]).run()?;
        if let Ok(excludes) = std::fs::read(self.common_dir.join("info/exclude")) {
            file::write_atomic(&git_dir.join("info/exclude"), &excludes)?;
        }
        Ok(())
    }
}
