//! Letting git merge two commits, away from the work tree and the index.
//!
//! `git merge-tree --write-tree` does this from git 2.38 on. `merge-recursive` is in every version,
//! and given an empty folder as its work tree it writes only the files that it changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use wf_base::file::FileError;
use wf_base::{CommitId, RepoPath, TreeId};

use super::record::Record;
use super::{Conflict, Merge, Versions};
use crate::index::{self, Listed, TempIndex};
use crate::run::{Git, records};
use crate::tree::Entries;
use crate::{Error, Repo, Result};

struct Workshop<'a> {
    repo: &'a Repo,
    index: &'a TempIndex<'a>,
    files: &'a Path,
}

impl Repo {
    /// The tree that `git merge` gives for these commits, unless they conflict.
    pub(crate) fn clean_merge(&self, ours: &CommitId, theirs: &CommitId) -> Result<Option<TreeId>> {
        // This has the strategy of `git merge` and of the forges. An older git does not know it.
        match self.git(&["merge-tree", "--write-tree", ours, theirs]).optional_line() {
            Err(Error::Git { .. }) => {}
            merged => return Ok(merged?.map(TreeId::new)),
        }
        let (ours, theirs, name) = (ours.clone(), theirs.clone(), theirs.to_string());
        let record =
            Record { key: String::new(), name, ours, theirs, from: None, is_written: false };
        match self.merge_automatically(&record) {
            Ok(merge) => Ok(merge.conflicts.is_empty().then_some(merge.automatic_tree)),
            Err(Error::Declined(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) fn merge_automatically(&self, record: &Record) -> Result<Merge> {
        let Record { name, ours, theirs, .. } = record;
        let Some(ancestors) = self.git(&["merge-base", "--all", ours, theirs]).optional_line()?
        else {
            let way_on = if self.shallow_commits()?.is_empty() {
                "check that it is the right branch"
            } else {
                "this clone is shallow, so run `git fetch --unshallow`"
            };
            return Err(Error::Declined(format!("{name} shares no history with HEAD; {way_on}")));
        };
        let ancestors: Vec<_> = ancestors.lines().collect();
        let from = record.from.as_deref().map_or(ancestors.clone(), |tree| vec![tree]);
        let (automatic_tree, conflicts) = self.merge_three_ways(&from, ours, theirs, name)?;
        Ok(Merge {
            name: name.clone(),
            ours: ours.clone(),
            theirs: theirs.clone(),
            automatic_tree,
            conflicts,
            ancestor: CommitId::new(*ancestors.first().ok_or(Error::unreadable("merge-base"))?),
        })
    }

    /// The sides are commits or trees, and `name` is what to call `theirs`.
    pub(crate) fn merge_three_ways(
        &self,
        ancestors: &[&str],
        ours: &str,
        theirs: &str,
        name: &str,
    ) -> Result<(TreeId, Vec<Conflict>)> {
        let index = TempIndex::empty(self)?;
        let files = index.folder().join("files");
        fs::create_dir(&files).map_err(FileError::io("write", &files))?;
        let workshop = Workshop { repo: self, index: &index, files: &files };
        workshop.git(&["read-tree", ours]).run()?;
        workshop.check_out_attributes()?;
        let merge = [&["merge-recursive"][..], ancestors, &["--", ours, theirs]].concat();
        let merged = workshop
            .git(&merge)
            // With the ancestor's lines in sight, an agent can tell what each side meant.
            .config("merge.conflictStyle=diff3")
            .env(&format!("GITHEAD_{ours}"), "HEAD")
            .env(&format!("GITHEAD_{theirs}"), name)
            .accepting(&[0, 1])?;
        let conflicts = workshop.stage_conflicts()?;
        if conflicts.is_empty() && !merged.success() {
            return Err(Error::Declined(format!(
                "git cannot say which files of {name} conflict, as happens when a folder is split \
                 up; merge it by hand with `git merge`"
            )));
        }
        Ok((workshop.git(&["write-tree"]).line().map(TreeId::new)?, conflicts))
    }
}

impl Workshop<'_> {
    fn git(&self, args: &[&str]) -> Git<'_> {
        Git::new(self.files, &self.repo.options, args)
            .env("GIT_DIR", &self.repo.git_dir)
            .env("GIT_WORK_TREE", self.files)
            .env("GIT_INDEX_FILE", self.index.path())
            // A new file in LFS is downloaded once it reaches the real work tree.
            .env("GIT_LFS_SKIP_SMUDGE", "1")
            .config("core.sparseCheckout=false")
            .config("core.splitIndex=false")
            .config("core.fsmonitor=")
            .config("core.safecrlf=false")
            .config("submodule.recurse=false")
    }

    /// Attributes choose how a file is merged, and recent versions of git read them only from disk.
    fn check_out_attributes(&self) -> Result<()> {
        let paths = self.git(&["ls-files", "-z", "--", ":(glob)**/.gitattributes"]).bytes()?;
        self.git(&["checkout-index", "--index", "-z", "--stdin"]).stdin(&paths).run()
    }

    /// Gives each unmerged path the content that `git merge` would leave on disk.
    fn stage_conflicts(&self) -> Result<Vec<Conflict>> {
        let mut merged = BTreeSet::new();
        let mut unmerged = BTreeMap::<_, Versions>::new();
        for Listed { path, entry, stage, .. } in index::list(|args| self.git(args), &[])? {
            match stage {
                0 => merged.extend([path]),
                1 => unmerged.entry(path).or_default().ancestor = Some(entry),
                2 => unmerged.entry(path).or_default().ours = Some(entry),
                _ => unmerged.entry(path).or_default().theirs = Some(entry),
            }
        }
        // Git writes a file under another name when a folder has taken its place.
        let others = self.git(&["ls-files", "-z", "--others"]).bytes()?;
        let set_aside: Vec<_> = records(&others).map(RepoPath::from_bytes).collect();
        let mut written = set_aside.clone();
        let mut fallbacks = Entries::new();
        for (path, versions) in &unmerged {
            let as_folder = format!("{path}/");
            let next = merged.range(RepoPath::new(&as_folder)..).next();
            let is_folder = next.is_some_and(|next| next.starts_with(&as_folder));
            let on_disk = self.files.join(path.to_path()).symlink_metadata();
            if on_disk.is_ok_and(|metadata| !metadata.is_dir()) {
                written.push(path.clone());
            }
            // Git does not write our version, because it takes that to be on disk already.
            let entry = versions.ours.clone().or(versions.theirs.clone());
            fallbacks.insert(path.clone(), if is_folder { None } else { entry });
        }
        self.index.set(&fallbacks)?;
        index::update(self.git(&["update-index", "--add", "--replace"]), &written)?;

        let mut conflicts = Vec::new();
        for (path, versions) in unmerged {
            conflicts.push(Conflict { path, why: why_unmerged(&versions), versions });
        }
        for path in set_aside {
            let why = "git gave it this name because something else has its own; move or delete it";
            conflicts.push(Conflict { path, why, versions: Versions::default() });
        }
        conflicts.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(conflicts)
    }
}

fn why_unmerged(versions: &Versions) -> &'static str {
    match (&versions.ancestor, &versions.ours, &versions.theirs) {
        (_, Some(ours), Some(_)) if ours.is_submodule() => {
            "both sides moved this submodule; check out in it the commit that is to stay"
        }
        (Some(_), Some(_), Some(_)) => "both sides changed it",
        (None, Some(_), Some(_)) => "both sides added it",
        (Some(_), Some(_), None) => "this branch changed it, and the other deleted it",
        (Some(_), None, Some(_)) => "this branch deleted it, and the other changed it",
        (_, None, None) => "the two sides moved it to different places",
        (None, Some(_), None) => "this branch put it here, which clashes with a move on the other",
        (None, None, Some(_)) => "the other branch put it here, which clashes with a move on this",
    }
}
