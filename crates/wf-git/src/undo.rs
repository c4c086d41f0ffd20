//! Going back to an earlier tree without losing the later one.

use std::collections::BTreeSet;

use crate::diff::Delta;
use crate::{Error, Repo, Result, branch, path};

impl Repo {
    /// Makes the files match `to_tree`, all but `spared`, and un-stages those that it changes.
    /// Submodules, nested repositories and files that `to_tree` ignores stay where they are.
    ///
    /// First the whole work tree is saved as a commit, which is returned, under `ref_name`, which
    /// must begin with `refs/wf/`. A ref is never overwritten: if it already holds what would be
    /// discarded, as after a crash, it is reused; otherwise `-2`, `-3` and so on is added. If no
    /// file differs, nothing is saved. Nor is a spared file over [`crate::MAX_FILE_BYTES`].
    pub fn undo(
        &self,
        to_tree: &str,
        spared: &[impl AsRef<str>],
        ref_name: &str,
        message: &str,
    ) -> Result<Option<String>> {
        if !branch::ref_name("", ref_name)?.starts_with("refs/wf/") {
            return Err(Error::Declined(format!("{ref_name} is not under refs/wf/")));
        }
        self.require_no_operation()?;
        let is_spared = |path: &str| spared.iter().any(|spared| spared.as_ref() == path);
        let index = self.index_of_work_tree(|path| self.is_oversized(path) && is_spared(path))?;
        let seen = index.write_tree()?;
        let paths = self.differing_paths(&seen, &self.overlay(to_tree, &seen, spared)?)?;
        if paths.is_empty() {
            return Ok(None);
        }
        self.require_index_unlocked()?;
        let now = self.tree_covering(&index, &paths)?;
        let deltas = self.deltas(&now, &self.overlay(&now, to_tree, &paths)?)?;
        let (unstaging, staged) = self.staging_of(&paths)?;
        self.require_room(&deltas)?;

        let mut attempt = 1;
        let saved = loop {
            let name = branch::numbered(ref_name, attempt);
            let Some(earlier) = self.resolve(&name)? else {
                break self.save(&name, &now, &staged, message)?;
            };
            let trees = self.saved_trees(&earlier)?;
            if self.already_saved(&deltas, &trees[..trees.len().min(1)])?
                && self.already_saved(&unstaging, &trees)?
            {
                break earlier;
            }
            attempt += 1;
        };

        // Before the files: once they are back, a second attempt may not name these paths.
        self.unstage(&paths)?;
        let rules_differ = paths.iter().any(|path| is_ignore_file(path));
        let (rules, mut rest): (Vec<_>, Vec<_>) =
            deltas.into_iter().partition(|delta| is_ignore_file(&delta.path));
        if rules_differ {
            // A file that seems new only because it is no longer ignored was there all along.
            self.apply(&rules)?;
            let ignored = self.ignored_removals(&rest)?;
            rest.retain(|delta| !ignored.contains(&delta.path));
        } else {
            rest.extend(rules);
        }
        self.apply(&rest)?;
        self.refresh_index(&paths);
        Ok(Some(saved))
    }

    /// The refs that [`undo`](Self::undo) has made for `ref_name`, oldest first.
    pub fn undo_refs(&self, ref_name: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        loop {
            let name = branch::numbered(ref_name, names.len() + 1);
            if self.resolve(&name)?.is_none() {
                return Ok(names);
            }
            names.push(name);
        }
    }

    /// The commit has the shape of a stash entry: its last parent holds what was staged.
    fn save(&self, name: &str, files: &str, staged: &str, message: &str) -> Result<String> {
        let head = self.head()?.commit;
        let mut parents: Vec<_> = head.as_deref().into_iter().collect();
        let index = self.safekeeping(staged, &parents, "index")?;
        parents.push(&index);
        let saved = self.safekeeping(files, &parents, message)?;
        self.git(&["update-ref", name, &saved, ""]).run()?;
        Ok(saved)
    }

    fn ignored_removals(&self, deltas: &[Delta]) -> Result<BTreeSet<String>> {
        // "./" keeps a leading colon from being read as pathspec magic.
        let removals = deltas.iter().filter(|d| d.new.is_none()).map(|d| format!("./{}", d.path));
        let check = self.git(&["check-ignore", "--no-index", "-z", "--stdin"]);
        let ignored = check.stdin(&path::nul_terminated(removals)).optional_line()?;
        let ignored = ignored.unwrap_or_default();
        Ok(ignored.split('\0').filter_map(|p| p.strip_prefix("./")).map(str::to_owned).collect())
    }
}

fn is_ignore_file(path: &str) -> bool {
    path::split(path).1 == ".gitignore"
}
