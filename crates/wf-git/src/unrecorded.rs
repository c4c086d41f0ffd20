//! What the disk has and a tree cannot hold, so that a clone would lack it.

use std::os::unix::fs::MetadataExt;

use wf_base::{RepoPath, TreeId};

use crate::run::records;
use crate::{Repo, Result};

impl Repo {
    /// The files that are executable on disk and not in `tree`, if git is set not to notice that.
    pub fn unrecorded_executables(&self, tree: &TreeId) -> Result<Vec<RepoPath>> {
        let setting = self.git(&["config", "--type=bool", "core.fileMode"]).optional_line()?;
        if setting.as_deref() != Some("false") {
            return Ok(Vec::new());
        }
        let listing = self.git(&["ls-tree", "-r", "-z", self.check_id(tree)?]).bytes()?;
        let plain = records(&listing).filter(|record| record.starts_with(b"100644"));
        let paths = plain.filter_map(|record| record.splitn(2, |byte| *byte == b'\t').nth(1));
        let is_executable = |path: &RepoPath| self.mode_of(path).is_some_and(|it| it & 0o100 != 0);
        Ok(paths.map(RepoPath::from_bytes).filter(is_executable).collect())
    }

    /// Whether the file is read-only or private, unlike those that git writes here.
    pub fn has_unusual_permissions(&self, path: &RepoPath) -> bool {
        let usual = self.git_dir.join("HEAD").metadata().map(|it| it.mode()).ok();
        self.mode_of(path).zip(usual).is_some_and(|(mode, usual)| !mode & usual & 0o204 != 0)
    }

    /// The outermost folders that hold nothing staged and are not ignored. Unlike a
    /// [`listing`](Self::listing), it has those with no file in them.
    pub fn untracked_folders(&self) -> Result<Vec<RepoPath>> {
        let others = ["ls-files", "-z", "--others", "--directory", "--exclude-standard"];
        let listing = self.git(&others).bytes()?;
        Ok(records(&listing)
            .filter_map(|it| it.strip_suffix(b"/"))
            .map(RepoPath::from_bytes)
            .collect())
    }

    fn mode_of(&self, path: &RepoPath) -> Option<u32> {
        self.on_disk(path).symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.mode())
    }
}
