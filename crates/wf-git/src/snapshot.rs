//! The state of the work tree. Nothing here writes to the person's index.

use std::collections::BTreeSet;

use wf_base::file::TEMP_PREFIX;

use crate::index::TempIndex;
use crate::run::Git;
use crate::{Error, Repo, Result, path};

const STATUS: [&str; 6] = [
    "status",
    "--porcelain=v1",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=none",
];

impl Repo {
    /// The id of a tree that holds the work tree as it is now: what `git add -A` would stage.
    ///
    /// Edits to assume-unchanged files count. Files marked skip-worktree, as in a sparse checkout,
    /// are taken from the index. A nested repository is its commit, or absent if it has none.
    pub fn snapshot(&self) -> Result<String> {
        self.tree_of_index(self.index_of_work_tree()?.0)
    }

    fn tree_of_index(&self, index: TempIndex<'_>) -> Result<String> {
        let tree = index.write_tree()?;
        if self.private {
            // Nobody else keeps this index, which is only a cache and spares the next run the reading.
            let _ = std::fs::rename(index.path(), self.git_dir.join("index"));
        }
        Ok(tree)
    }

    /// Every file that is staged, changed or untracked, and every submodule with changes; sorted.
    pub fn dirty_paths(&self) -> Result<Vec<String>> {
        let status =
            self.distrustful_index()?.git(&STATUS).env("GIT_OPTIONAL_LOCKS", "0").bytes()?;
        Ok(paths_in_status(&status).collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// A [`snapshot`](Self::snapshot), and what it misses: the submodules and nested repositories
    /// that have uncommitted edits.
    pub fn snapshot_and_dirty_submodules(&self) -> Result<(String, Vec<String>)> {
        let (index, unborn) = self.index_of_work_tree()?;
        let staged = index.git(&["ls-files", "-z", "--stage"]).bytes()?;
        let nested: BTreeSet<_> = (path::records(&staged))
            .filter(|record| record.starts_with(b"160000 "))
            .filter_map(|record| Some(path::decode(record).split_once('\t')?.1.to_owned()))
            .chain(unborn)
            .collect();
        let mut dirty = Vec::new();
        for path in nested.into_iter().filter(|path| self.on_disk(path).join(".git").exists()) {
            let status = self.git_in(&path, &STATUS).env("GIT_OPTIONAL_LOCKS", "0").bytes()?;
            if paths_in_status(&status).next().is_some() {
                dirty.push(path);
            }
        }
        Ok((self.tree_of_index(index)?, dirty))
    }

    /// Also returns the nested repositories that it lacks, because they have no commit.
    pub(crate) fn index_of_work_tree(&self) -> Result<(TempIndex<'_>, Vec<String>)> {
        let (index, mut unborn) = (self.distrustful_index()?, Vec::new());
        let mut pathspecs = vec![".".to_owned(), format!(":(exclude,glob)**/{TEMP_PREFIX}*")];
        let add = |pathspecs: &[String]| {
            let add = ["add", "--all", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
            let git = index.git(&add).config("add.ignoreErrors=false");
            git.stdin(&path::nul_terminated(pathspecs)).run()
        };
        match add(&pathspecs) {
            // Git refuses a nested repository with no commit. Skipping errors instead of naming
            // those would also skip a file that cannot be read.
            Err(Error::Git { words, .. })
                if words.contains("does not have a commit checked out") =>
            {
                for nested in untracked_repositories(index.git(&UNTRACKED))? {
                    let head = self.git_in(&nested, &["rev-parse", "--quiet", "--verify", "HEAD"]);
                    if head.optional_line()?.is_none() {
                        pathspecs.push(format!(":(exclude,literal){nested}"));
                        unborn.push(nested);
                    }
                }
                add(&pathspecs)?;
            }
            added => added?,
        }
        Ok((index, unborn))
    }

    /// A copy of the index in which no file is assumed to be unchanged.
    fn distrustful_index(&self) -> Result<TempIndex<'_>> {
        let index = TempIndex::copy(self)?;
        let listing = index.git(&["ls-files", "-z", "-v"]).bytes()?;
        let assumed = path::records(&listing).filter_map(|record| record.strip_prefix(b"h "));
        let assumed = path::nul_terminated(assumed.map(path::decode));
        if !assumed.is_empty() {
            let clear = ["update-index", "--no-assume-unchanged", "-z", "--stdin"];
            index.git(&clear).stdin(&assumed).run()?;
        }
        Ok(index)
    }

    fn git_in(&self, nested: &str, args: &[&str]) -> Git<'_> {
        Git::new(&self.on_disk(nested), &self.options, args)
    }
}

const UNTRACKED: [&str; 4] = ["ls-files", "-z", "--others", "--exclude-standard"];

/// Git lists untracked files one by one, and a repository as a folder.
fn untracked_repositories(untracked: Git<'_>) -> Result<Vec<String>> {
    let listing = untracked.bytes()?;
    Ok(path::records(&listing).filter_map(|r| r.strip_suffix(b"/")).map(path::decode).collect())
}

fn paths_in_status(status: &[u8]) -> impl Iterator<Item = String> {
    path::records(status)
        .filter_map(|record| record.get(3..))
        .map(|path| path::decode(path.strip_suffix(b"/").unwrap_or(path)))
        .filter(|path| !path::is_leftover(path))
}
