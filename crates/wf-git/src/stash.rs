//! Stashing chosen paths.
//!
//! The entry is built here, in git's own format, because `git stash push -- PATHS` records the
//! staging of other paths too, fails on a staged deletion, and overflows a command line.

use std::collections::BTreeSet;

use wf_base::text;

use crate::tree::Entries;
use crate::{Error, Repo, Result};

impl Repo {
    /// Moves the changes to `paths`, staged, unstaged and untracked, into a stash entry, from which
    /// `git stash apply --index` brings them back. Returns its commit; `None` if there were none.
    ///
    /// The entry is stored before any file is touched. Called again with the same message after a
    /// crash, it finishes the job and returns the same entry.
    pub fn stash(&self, paths: &[impl AsRef<str>], message: &str) -> Result<Option<String>> {
        let head = self.head()?;
        let Some(commit) = &head.commit else {
            let why = "git cannot stash before the first commit; commit the changes or keep them";
            return Err(Error::Declined(why.to_owned()));
        };
        self.require_no_operation()?;
        let nested =
            paths.iter().map(AsRef::as_ref).filter(|p| self.on_disk(p).join(".git").exists());
        let nested = text::list(nested, 10);
        if !nested.is_empty() {
            return Err(Error::Declined(format!(
                "git cannot stash a submodule or a nested repository ({nested}); \
                 deal with the changes there first, or keep them"
            )));
        }
        self.require_index_unlocked()?;
        let base = self.tree_of(commit)?;
        let now = self.tree_covering(&self.index_of_work_tree(|_| false)?, paths)?;
        let files = self.overlay(&base, &now, paths)?;
        let deltas = self.deltas(&files, &base)?;
        let (unstaging, staged) = self.staging_of(paths)?;
        self.require_room(&deltas)?;

        let ending = format!(": {}", text::one_line(message));
        let mut entry = None;
        if let Some(last) = self.resolve("refs/stash")? {
            let trees = self.saved_trees(&last)?;
            let last = self.read_commit(&last)?;
            let resumes = last.parent == head.commit
                && last.message.trim_end().ends_with(ending.trim_end())
                && self.already_saved(&deltas, &trees)?
                && self.already_saved(&unstaging, &trees)?;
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
                Some(self.store_stash(commit, &files, &staged, &untracked.collect(), &title)?);
        }
        self.apply(&deltas)?;
        let touched = deltas.iter().chain(&unstaging).map(|delta| delta.path.as_str());
        let touched: Vec<_> = touched.chain(paths.iter().map(AsRef::as_ref)).collect();
        self.unstage(&touched)?;
        self.refresh_index(&touched);
        Ok(entry)
    }

    /// The commits of the stash entries that were made with `message`, oldest first.
    pub fn stashes(&self, message: &str) -> Result<Vec<String>> {
        if self.resolve("refs/stash")?.is_none() {
            return Ok(Vec::new());
        }
        let walk = ["rev-list", "--walk-reflogs", "--no-commit-header", "--format=%H %s"];
        let entries = self.git(&walk).arg("refs/stash").arg("--").line()?;
        let ending = format!(": {}", text::one_line(message));
        let ours = entries.lines().rev().filter(|entry| entry.ends_with(&ending));
        Ok(ours.filter_map(|entry| Some(entry.split_once(' ')?.0.to_owned())).collect())
    }

    fn store_stash(
        &self,
        head: &str,
        files: &str,
        staged: &str,
        untracked: &Entries,
        title: &str,
    ) -> Result<String> {
        let mut parents = vec![head.to_owned(), self.safekeeping(staged, &[head], "index")?];
        if !untracked.is_empty() {
            let tree = self.edit_tree(self.empty_tree, untracked)?;
            parents.push(self.safekeeping(&tree, &[], "untracked files")?);
        }
        let removals = untracked.keys().map(|path| (path.clone(), None)).collect();
        let parents: Vec<_> = parents.iter().map(String::as_str).collect();
        let entry = self.safekeeping(&self.edit_tree(files, &removals)?, &parents, title)?;
        self.git(&["update-ref", "--create-reflog", "-m", title, "refs/stash", &entry]).run()?;
        Ok(entry)
    }
}
