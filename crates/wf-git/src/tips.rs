//! Branches and stash entries, whose commits are lost when they are deleted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wf_base::{CommitId, RepoPath};

use crate::diff::Delta;
use crate::{Repo, Result};

/// A name that keeps a commit alive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tip {
    /// The local branch of this name.
    Branch(String),
    /// The stash entry that is this commit.
    Stash(CommitId),
}

impl Repo {
    /// Every local branch and stash entry, with its commit.
    pub fn tips(&self) -> Result<BTreeMap<Tip, CommitId>> {
        let format = "--format=%(objectname) %(refname)";
        let refs = self.git(&["for-each-ref", format, "refs/heads", "refs/stash"]).line()?;
        let mut tips = BTreeMap::new();
        for (id, name) in refs.lines().filter_map(|line| line.split_once(' ')) {
            if let Some(branch) = name.strip_prefix("refs/heads/") {
                tips.insert(Tip::Branch(branch.to_owned()), CommitId::new(id));
            } else {
                let entries = self.git(&["rev-list", "--walk-reflogs", name, "--"]).line()?;
                tips.extend(
                    entries.lines().map(CommitId::new).map(|id| (Tip::Stash(id.clone()), id)),
                );
            }
        }
        Ok(tips)
    }

    /// Puts `commit` under the ref `name` if no other leads to it, and says whether it did.
    pub fn rescue(&self, commit: &CommitId, name: &str) -> Result<bool> {
        let unreached = ["rev-list", "-1", self.check_id(commit)?, "--not", "--all", "--"];
        if !self.has_object(commit)? || self.git(&unreached).bytes()?.is_empty() {
            return Ok(false);
        }
        self.git(&["update-ref", name, commit]).run().map(|()| true)
    }

    /// Each file that a stash entry changes, with its content's id before and after.
    pub fn stashed_files(&self, entry: &CommitId) -> Result<Vec<(RepoPath, [Option<String>; 2])>> {
        let trees = self.saved_trees(entry)?;
        let [files, base, rest @ ..] = &trees[..] else { return Ok(Vec::new()) };
        let mut deltas = self.deltas(base, files)?;
        if let [_staged, untracked] = rest {
            deltas.extend(self.deltas(&self.empty_tree, untracked)?);
        }
        let ids = |Delta { path, old, new }| (path, [old, new].map(|it| it.map(|it| it.id)));
        Ok(deltas.into_iter().map(ids).collect())
    }
}
