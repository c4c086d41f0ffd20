//! The hooks that git would run.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use wf_base::file::FileError;
use wf_base::git::to_path;

use crate::{Repo, Result};

/// The hooks that can refuse or change a commit or a push.
const GATES: [&str; 5] =
    ["pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "pre-push"];

impl Repo {
    /// A digest of each hook that would run at a commit or a push, by its name.
    pub fn hooks(&self) -> Result<BTreeMap<String, String>> {
        let folder = self.hooks_folder()?;
        let digest = |name: &str| {
            let file = folder.join(name);
            let content = is_executable(&file).then(|| fs::read(&file).ok())??;
            Some((name.to_owned(), wf_base::digest(&content)))
        };
        Ok(GATES.into_iter().filter_map(digest).collect())
    }

    /// Gives this work tree the hooks of `main`, where those are untracked files inside that one, as
    /// husky's are. Returns the names of the hooks that would still not run here.
    pub fn adopt_hooks_of(&self, main: &Repo) -> Result<Vec<String>> {
        let missing = || -> Result<Vec<_>> {
            let here = self.hooks()?;
            Ok(main.hooks()?.into_keys().filter(|name| !here.contains_key(name)).collect())
        };
        let (from, to) = (main.hooks_folder()?, self.hooks_folder()?);
        if !missing()?.is_empty() && to.starts_with(&self.work_tree) {
            copy_missing(&from, &to).map_err(FileError::io("copy", &from))?;
        }
        missing()
    }

    pub(crate) fn hooks_folder(&self) -> Result<PathBuf> {
        // Without `with_hooks`, git would name the place that switches them off.
        let folder = self.git(&["rev-parse", "--git-path", "hooks"]).with_hooks().line()?;
        Ok(wf_base::disk::normalize(&self.work_tree.join(to_path(&folder))))
    }
}

pub(crate) fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0)
}

fn copy_missing(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_missing(&entry.path(), &copy)?;
        } else if !copy.exists() && entry.path().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
