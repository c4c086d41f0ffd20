//! What differs between two trees.

use wf_base::{RepoPath, TreeId};

use crate::run::Git;
use crate::tree::Entry;
use crate::{Repo, Result};

/// A file or submodule that differs between two trees. A rename is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Where it is.
    pub path: RepoPath,
    /// What happened to it.
    pub kind: ChangeKind,
    /// Its new id, which for a submodule is a commit's; `None` if it was deleted.
    pub blob: Option<String>,
}

/// What happened to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It is only in the newer tree.
    Added,
    /// Its content, mode or type differs.
    Modified,
    /// It is only in the older tree.
    Deleted,
}

pub(crate) struct Delta {
    pub path: RepoPath,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Repo {
    /// Every path that differs between two trees, in git's order.
    pub fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Change>> {
        let change = |Delta { path, old, new }| {
            let kind = match (&old, &new) {
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            Change { path, kind, blob: new.map(|entry| entry.id) }
        };
        Ok(self.deltas(from, to)?.into_iter().map(change).collect())
    }

    /// A unified diff with renames found, the same whatever the person's configuration. What
    /// changed inside a submodule follows, with paths from the top of this work tree.
    pub fn diff(&self, from: &TreeId, to: &TreeId) -> Result<String> {
        self.diff_under("", from, to)
    }

    fn diff_under(&self, prefix: &str, from: &TreeId, to: &TreeId) -> Result<String> {
        let old_prefix = format!("--src-prefix=a/{prefix}");
        let new_prefix = format!("--dst-prefix=b/{prefix}");
        let format = ["--patch", "--find-renames", "--abbrev=10", &old_prefix, &new_prefix];
        let fixed = ["diff-tree", "-r", "--ignore-submodules=none"];
        let trees = [self.check_id(from)?, self.check_id(to)?, "--"];
        // Away from the work tree and the index, no `-diff` attribute hides a file from reviewers.
        let patch = Git::new(&self.git_dir, &self.options, &[&fixed[..], &format, &trees].concat())
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.git_dir)
            .env("GIT_INDEX_FILE", self.scratch.join("no-index"))
            .config("core.quotePath=false")
            .config("diff.suppressBlankEmpty=false")
            .config("core.attributesFile=/dev/null")
            .config(&format!("attr.tree={}", self.empty_tree))
            .bytes()?;
        let mut patch = String::from_utf8_lossy(&patch).into_owned();
        if patch.contains("\n+Subproject commit ") {
            for moved in self.moved_submodules(&self.deltas(from, to)?)? {
                let prefix = format!("{prefix}{}/", moved.path);
                patch += &moved.repo.diff_under(&prefix, &moved.old_tree, &moved.new_tree)?;
            }
        }
        Ok(patch)
    }
}
