//! Looking inside submodules, which a tree holds only as a commit id.

use wf_base::{CommitId, RepoPath, TreeId};

use crate::diff::Delta;
use crate::tree::Entry;
use crate::{Repo, Result};

/// A submodule that is at another commit.
pub(crate) struct Moved {
    pub path: RepoPath,
    pub repo: Repo,
    pub commit: CommitId,
    pub old_tree: TreeId,
    pub new_tree: TreeId,
}

impl Repo {
    /// The repository at `path`; `None` if it is not checked out.
    pub(crate) fn open_nested(&self, path: &RepoPath) -> Result<Option<Repo>> {
        if !self.is_nested_repository(path) {
            return Ok(None);
        }
        let scratch = self.scratch.join("nested");
        Repo::open(&self.on_disk(path), &scratch, self.options.clone()).map(Some)
    }

    /// The submodules among `deltas` whose new commit can be read here.
    pub(crate) fn moved_submodules(&self, deltas: &[Delta]) -> Result<Vec<Moved>> {
        let mut moved = Vec::new();
        for Delta { path, old, new } in deltas {
            let Some(commit) = submodule_commit(new) else { continue };
            let Some(repo) = self.open_nested(path)? else { continue };
            if !repo.has_object(&commit)? {
                continue;
            }
            let old_commit = match submodule_commit(old) {
                Some(old) if repo.has_object(&old)? => Some(old),
                // Of a new submodule, only what its remote lacks is this project's doing.
                _ => repo.last_published(&commit)?,
            };
            moved.push(Moved {
                path: path.clone(),
                old_tree: repo.tree_or_empty(old_commit.as_ref())?,
                new_tree: repo.tree_of(&commit)?,
                commit,
                repo,
            });
        }
        Ok(moved)
    }

    /// The submodules that `commit` moves to a commit which none of their remotes is known to have.
    /// Nobody could clone `commit` with them. One that was never given a remote is its own source.
    pub fn unpublished_submodules(&self, commit: &CommitId) -> Result<Vec<RepoPath>> {
        let (before, after) = self.trees_around(commit)?;
        self.unpublished_submodules_between(&before, &after)
    }

    fn unpublished_submodules_between(&self, from: &TreeId, to: &TreeId) -> Result<Vec<RepoPath>> {
        let mut paths = Vec::new();
        for moved in self.moved_submodules(&self.deltas(from, to)?)? {
            let Moved { path, repo, commit, old_tree, new_tree } = moved;
            if !repo.remotes()?.is_empty() && repo.last_published(&commit)? != Some(commit) {
                paths.push(path.clone());
            }
            for inner in repo.unpublished_submodules_between(&old_tree, &new_tree)? {
                paths.push(path.join(&inner));
            }
        }
        Ok(paths)
    }

    /// The nearest commit at or before `commit` that a remote is known to have.
    fn last_published(&self, commit: &CommitId) -> Result<Option<CommitId>> {
        let walk = ["rev-list", "--first-parent", commit, "--not", "--remotes", "--"];
        match self.git(&walk).line()?.lines().last() {
            Some(oldest_unpublished) => {
                Ok(self.read_commit(&CommitId::new(oldest_unpublished))?.parent)
            }
            None => Ok(Some(commit.clone())),
        }
    }
}

pub(crate) fn submodule_commit(entry: &Option<Entry>) -> Option<CommitId> {
    entry.as_ref().filter(|entry| entry.is_submodule()).map(|entry| CommitId::new(&entry.id))
}
