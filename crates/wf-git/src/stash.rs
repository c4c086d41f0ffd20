//! Stashing chosen paths.
//!
//! The entry is built here, in git's own format, because `git stash push -- PATHS` records the
//! staging of other paths too, fails on a staged deletion, and overflows a command line.

use std::collections::BTreeSet;

use wf_base::{CommitId, RepoPath, TreeId, text};

use crate::tree::Entries;
use crate::{Error, Repo, Result, Survey};

impl Survey<'_> {
    /// Moves the changes to `paths`, staged, unstaged and untracked, into a stash entry, from which
    /// `git stash apply --index` brings them back. Returns its commit; `None` if there were none.
    ///
    /// The entry is stored before any file is touched. Called again with the same message after a
    /// crash, it finishes the job and returns the same entry.
    pub fn stash(self, paths: &[RepoPath], message: &str) -> Result<Option<CommitId>> {
        let repo = self.repo;
        let head = repo.head()?;
        let Some(commit) = &head.commit else {
            let why = "git cannot stash before the first commit; commit the changes or keep them";
            return Err(Error::Declined(why.to_owned()));
        };
        self.require_no_operation()?;
        let nested = paths.iter().filter(|p| repo.on_disk(p).join(".git").exists());
        let nested = text::list(nested, 10);
        if !nested.is_empty() {
            return Err(Error::Declined(format!(
                "git cannot stash a submodule or a nested repository ({nested}); \
                 deal with the changes there first, or keep them"
            )));
        }
        repo.require_index_unlocked()?;
        let base = repo.tree_of(commit)?;
        self.tree_without(&BTreeSet::new())?;
        let now = self.tree_covering(paths)?;
        let files = repo.overlay(&base, &now, paths)?;
        let deltas = repo.deltas(&files, &base)?;
        let (unstaging, staged) = self.staging_of(paths)?;
        repo.require_room(&deltas)?;

        let ending = format!(": {}", text::one_line(message));
        let mut entry = None;
        if let Some(last) = repo.resolve("refs/stash")?.map(CommitId::new) {
            let trees = repo.saved_trees(&last)?;
            let last = repo.read_commit(&last)?;
            let resumes = last.parent == head.commit
                && last.message.trim_end().ends_with(ending.trim_end())
                && repo.already_saved(&deltas, &trees)?
                && repo.already_saved(&unstaging, &trees)?;
            if resumes {
                entry = Some(last.id);
            }
        }
        if entry.is_none() && (files != base || staged != base) {
            let title = format!("On {}{ending}", head.branch.as_deref().unwrap_or("(no branch)"));
            let in_index: BTreeSet<_> = unstaging.iter().map(|delta| &delta.path).collect();
            let untracked = deltas
                .iter()
                .filter(|delta| delta.new.is_none() && !in_index.contains(&delta.path))
                .map(|delta| (delta.path.clone(), delta.old.clone()));
            entry =
                Some(repo.store_stash(commit, &files, &staged, &untracked.collect(), &title)?);
        }
        repo.apply(&deltas)?;
        let touched = deltas.iter().chain(&unstaging).map(|delta| &delta.path);
        let touched: Vec<_> = touched.chain(paths).cloned().collect();
        repo.unstage(&touched)?;
        repo.refresh_index(&touched);
        Ok(entry)
    }
}

impl Repo {
    /// The commits of the stash entries that were made with `message`, oldest first.
    pub fn stashes(&self, message: &str) -> Result<Vec<CommitId>> {
        if self.resolve("refs/stash")?.is_none() {
            return Ok(Vec::new());
        }
        let walk = ["rev-list", "--walk-reflogs", "--no-commit-header", "--format=%H %s"];
        let entries = self.git(&walk).arg("refs/stash").arg("--").line()?;
        let ending = format!(": {}", text::one_line(message));
        let ours = entries.lines().rev().filter(|entry| entry.ends_with(&ending));
        Ok(ours.filter_map(|entry| Some(CommitId::new(entry.split_once(' ')?.0))).collect())
    }

    fn store_stash(
        &self,
        head: &CommitId,
        files: &TreeId,
        staged: &TreeId,
        untracked: &Entries,
        title: &str,
    ) -> Result<CommitId> {
        let mut parents = vec![head.clone(), self.safekeeping(staged, &[head], "index")?];
        if !untracked.is_empty() {
            let tree = self.edit_tree(&self.empty_tree, untracked)?;
            parents.push(self.safekeeping(&tree, &[], "untracked files")?);
        }
        let removals = untracked.keys().map(|path| (path.clone(), None)).collect();
        let parents: Vec<_> = parents.iter().collect();
        let entry = self.safekeeping(&self.edit_tree(files, &removals)?, &parents, title)?;
        self.git(&["update-ref", "--create-reflog", "-m", title, "refs/stash", &entry]).run()?;
        Ok(entry)
    }
}
