//! Going back to an earlier tree without losing the later one.

use std::collections::BTreeSet;

use wf_base::{CommitId, RepoPath, TreeId};

use crate::{Error, Repo, Result, Survey, branch};

impl Survey<'_> {
    /// Makes the files match `to_tree`, all but `spared`, and un-stages those that it changes.
    /// Submodules, nested repositories and files that `to_tree` ignores stay where they are.
    ///
    /// First the whole work tree is saved as a commit, which is returned, under `ref_name`, which
    /// must begin with `refs/wf/`. A ref is never overwritten: if it already holds what would be
    /// discarded, as after a crash, it is reused; otherwise `-2`, `-3` and so on is added. If no
    /// file differs, nothing is saved. Nor is a spared file over [`crate::MAX_FILE_BYTES`].
    pub fn undo(
        self,
        to_tree: &TreeId,
        spared: &BTreeSet<RepoPath>,
        ref_name: &str,
        message: &str,
    ) -> Result<Option<CommitId>> {
        let repo = self.repo;
        if !branch::ref_name("", ref_name)?.starts_with("refs/wf/") {
            return Err(Error::Declined(format!("{ref_name} is not under refs/wf/")));
        }
        self.require_no_operation()?;
        let seen = self
            .tree_without(&spared.iter().filter(|it| repo.is_oversized(it)).cloned().collect())?;
        let paths = repo.differing_paths(&seen, &repo.overlay(to_tree, &seen, spared)?)?;
        if paths.is_empty() {
            return Ok(None);
        }
        repo.require_index_unlocked()?;
        let now = self.tree_covering(&paths)?;
        let deltas = repo.deltas(&now, &repo.overlay(&now, to_tree, &paths)?)?;
        let (unstaging, staged) = self.staging_of(&paths)?;
        repo.require_room(&deltas)?;

        let mut names = branch::numbered(ref_name);
        let saved = loop {
            let name = names.next().expect("the numbers do not end");
            let Some(earlier) = repo.resolve(&name)?.map(CommitId::new) else {
                break repo.save(&name, &now, &staged, message)?;
            };
            let trees = repo.saved_trees(&earlier)?;
            if repo.already_saved(&deltas, &trees[..trees.len().min(1)])?
                && repo.already_saved(&unstaging, &trees)?
            {
                break earlier;
            }
        };

        // Before the files: once they are back, a second attempt may not name these paths.
        if self.listing.has_staged {
            repo.unstage(&paths)?;
        }
        let rules_differ = paths.iter().any(is_ignore_file);
        let (rules, mut rest): (Vec<_>, Vec<_>) =
            deltas.into_iter().partition(|delta| is_ignore_file(&delta.path));
        if rules_differ {
            // A file that seems new only because it is no longer ignored was there all along.
            repo.apply(&rules)?;
            let removals = rest.iter().filter(|delta| delta.new.is_none());
            let ignored = repo.ignored_among(removals.map(|delta| &delta.path))?;
            rest.retain(|delta| !ignored.contains(&delta.path));
        } else {
            rest.extend(rules);
        }
        repo.apply(&rest)?;
        repo.refresh_index(&paths);
        Ok(Some(saved))
    }
}

impl Repo {
    /// The refs that [`undo`](Survey::undo) has made for `ref_name`, oldest first.
    pub fn undo_refs(&self, ref_name: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for name in branch::numbered(ref_name) {
            if self.resolve(&name)?.is_none() {
                break;
            }
            names.push(name);
        }
        Ok(names)
    }

    /// The commit has the shape of a stash entry: its last parent holds what was staged.
    fn save(&self, name: &str, files: &TreeId, staged: &TreeId, message: &str) -> Result<CommitId> {
        let head = self.head()?.commit;
        let mut parents: Vec<_> = head.iter().collect();
        let index = self.safekeeping(staged, &parents, "index")?;
        parents.push(&index);
        let saved = self.safekeeping(files, &parents, message)?;
        self.git(&["update-ref", name, &saved, ""]).run()?;
        Ok(saved)
    }
}

fn is_ignore_file(path: &RepoPath) -> bool {
    path.name() == ".gitignore"
}
