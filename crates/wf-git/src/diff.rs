//! What differs between two trees.

use std::collections::BTreeMap;

use wf_base::{RepoPath, TreeId};

use crate::run::Git;
use crate::tree::Entry;
use crate::{MAX_FILE_BYTES, Repo, Result};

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
        self.diff_with_context(from, to, 3)
    }

    /// The same with this many unchanged lines around each change.
    pub fn diff_with_context(&self, from: &TreeId, to: &TreeId, lines: u32) -> Result<String> {
        self.diff_under("", from, to, lines)
    }

    fn diff_under(&self, prefix: &str, from: &TreeId, to: &TreeId, lines: u32) -> Result<String> {
        let mut patch = self.patch(prefix, from, to, lines)?;
        if patch.contains("\nBinary files ") {
            let paths = self.differing_paths(from, to)?;
            let readable = [self.readable(from, &paths)?, self.readable(to, &paths)?];
            if readable.each_ref() != [from, to] {
                patch = self.patch(prefix, &readable[0], &readable[1], lines)?;
            }
        }
        if patch.contains("\n+Subproject commit ") {
            for moved in self.moved_submodules(&self.deltas(from, to)?)? {
                let prefix = format!("{prefix}{}/", moved.path);
                patch +=
                    &moved.repo.diff_under(&prefix, &moved.old_tree, &moved.new_tree, lines)?;
            }
        }
        Ok(patch)
    }

    /// `tree`, with those of `paths` in UTF-8 that are text though git takes them for binary.
    fn readable(&self, tree: &TreeId, paths: &[RepoPath]) -> Result<TreeId> {
        let mut texts = BTreeMap::new();
        for (path, entry) in self.look_up(tree, paths)? {
            let Some(Entry { id, .. }) = entry.filter(Entry::is_file) else { continue };
            if self.object_sizes(&[&id])?[0] <= MAX_FILE_BYTES
                && let Some(text) = text_with_zeros(&self.read_objects(&[&id])?[0])
            {
                texts.insert(path, Some(self.store_text(text)?));
            }
        }
        self.with_files(tree, &texts)
    }

    fn patch(&self, prefix: &str, from: &TreeId, to: &TreeId, lines: u32) -> Result<String> {
        let old_prefix = format!("--src-prefix=a/{prefix}");
        let new_prefix = format!("--dst-prefix=b/{prefix}");
        let context = format!("--unified={lines}");
        let format = [&context, "--find-renames", "--abbrev=10", &old_prefix, &new_prefix];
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
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }
}

/// The text of a file that has zero bytes, as one in UTF-16 does; `None` for any other file.
fn text_with_zeros(content: &[u8]) -> Option<String> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(content);
    let is_text =
        !has_errors && text.chars().all(|it| !it.is_control() || "\0\t\n\r\x0c\x1b".contains(it));
    (is_text && content.contains(&0)).then(|| text.replace('\0', "␀"))
}
