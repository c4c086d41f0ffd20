//! Temporary indexes, and the few changes that wf makes to the person's own.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use wf_base::file::{FileError, Lock};
use wf_base::git::{decode, to_path};
use wf_base::{RepoPath, TreeId};

use crate::run::{Git, nul_terminated, records};
use crate::tree::{Entries, Entry};
use crate::{Error, Repo, Result, repo};

/// An index of wf's own, removed when dropped.
///
/// It lives in the first numbered slot that no live process has locked. Taking a slot empties it,
/// so what a crash leaves does not pile up. The folder inside has a fresh name, so that a hook that
/// outlived the crash cannot write to the next attempt's index.
pub(crate) struct TempIndex<'a> {
    repo: &'a Repo,
    folder: TempDir,
    _slot: Lock,
}

impl<'a> TempIndex<'a> {
    pub fn empty(repo: &'a Repo) -> Result<Self> {
        repo::make_ignored_folder(&repo.scratch)?;
        let mut number = 0;
        let (slot, lock) = loop {
            let slot = repo.scratch.join(format!("slot-{number}"));
            match Lock::try_for(&slot.with_extension("held"), Duration::ZERO)? {
                Some(lock) => break (slot, lock),
                None => number += 1,
            }
        };
        let _ = fs::remove_dir_all(&slot);
        let folder = fs::create_dir_all(&slot).and_then(|()| tempfile::tempdir_in(&slot));
        Ok(Self { repo, folder: folder.map_err(FileError::io("write", &slot))?, _slot: lock })
    }

    /// A copy of the person's index, which knows the files that need not be read again.
    pub fn copy(repo: &'a Repo) -> Result<Self> {
        let index = Self::empty(repo)?;
        let source = repo.git_dir.join("index");
        let copy = || {
            let mut original = match File::open(&source) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
                opened => opened?,
            };
            let mut copy = File::create(index.path())?;
            io::copy(&mut original, &mut copy)?;
            // Git distrusts entries that are as new as the index. With a later time on the copy,
            // it would miss an edit made in the same instant as the last `git add`.
            copy.set_modified(original.metadata()?.modified()?)
        };
        copy().map_err(FileError::io("copy", &source))?;
        Ok(index)
    }

    /// A place for other files that are to go when this does.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub fn git(&self, args: &[&str]) -> Git<'a> {
        self.repo
            .git(args)
            .env("GIT_INDEX_FILE", self.path())
            .config(FULL_INDEX)
            .config("core.splitIndex=false")
            .config("core.ignoreStat=false")
            .config("core.safecrlf=false")
            .config("index.skipHash=true")
    }

    pub fn write_tree(&self) -> Result<TreeId> {
        self.git(&["write-tree"]).line().map(TreeId::new)
    }

    /// Has git look at these files again, which are marked assume-unchanged.
    pub fn distrust(&self, paths: &[RepoPath]) -> Result<()> {
        update(self.git(&["update-index", "--no-assume-unchanged"]), paths)
    }

    /// Makes this a private repository's index, so that the next snapshot need not read every
    /// file again. Failing costs only that time.
    pub fn keep_as_cache(&self) {
        // Git replaces an index and never edits one, so a link is as good as a copy.
        let link = self.folder.path().join("link");
        if fs::hard_link(self.path(), &link).is_ok() {
            let _ = fs::rename(&link, self.repo.git_dir.join("index"));
        }
    }

    pub fn set(&self, entries: &Entries) -> Result<()> {
        self.repo.set_entries(self.git(&SET_ENTRIES), entries)
    }

    /// Makes this hold exactly `tree`, keeping what it knows of the files that already agree.
    pub fn reset_to(&self, tree: &TreeId) -> Result<()> {
        let compare = ["diff-index", "--cached", "--raw", "-z", "--no-renames"];
        let rest = ["--ignore-submodules=none", "--ita-invisible-in-index", tree, "--"];
        let output = self.git(&[&compare[..], &rest].concat()).bytes()?;
        let records: Vec<_> = records(&output).collect();
        let entries: Option<_> = records.chunks(2).map(old_side).collect();
        self.set(&entries.ok_or(Error::unreadable("diff"))?)
    }
}

/// Reads a header and a path of `--raw -z`, and gives what the older side has at that path.
fn old_side(records: &[&[u8]]) -> Option<(RepoPath, Option<Entry>)> {
    let [header, path] = records else { return None };
    let fields: Vec<_> = str::from_utf8(header).ok()?.strip_prefix(':')?.split(' ').collect();
    let [mode, _, id, _, _] = fields[..] else { return None };
    let entry = Entry { mode: u32::from_str_radix(mode, 8).ok()?, id: id.to_owned() };
    // A side that has nothing at the path has the mode 0.
    Some((RepoPath::from_bytes(path), Some(entry).filter(|entry| entry.mode != 0)))
}

/// If git has to expand a sparse index halfway through changing an entry, it keeps the folder's old
/// tree id, and the next commit has the old content. Git's next write makes it sparse again.
const FULL_INDEX: &str = "index.sparse=false";

/// Git matches every entry against every path, so with more it is quicker to look at all files.
const FEW_PATHS: usize = 50;

const SET_ENTRIES: [&str; 3] = ["update-index", "-z", "--index-info"];

/// An entry of an index.
pub(crate) struct Listed {
    pub path: RepoPath,
    pub entry: Entry,
    /// 0 if it is merged, and otherwise 1 for the ancestor, 2 for ours and 3 for theirs.
    pub stage: u8,
    pub is_skipped: bool,
    pub is_assumed: bool,
}

/// The entries for `paths`, and perhaps others; with no paths, all. `git` says of which index.
pub(crate) fn list<'a>(
    git: impl FnOnce(&[&str]) -> Git<'a>,
    paths: &[RepoPath],
) -> Result<Vec<Listed>> {
    let mut git = git(&["ls-files", "-z", "-v", "--stage", "--"]);
    if paths.len() <= FEW_PATHS {
        for path in paths {
            git = git.arg(to_path(&format!(":(literal){path}")));
        }
    }
    let parse = |record: String| {
        let (fields, path) = record.split_once('\t')?;
        let [tag, mode, id, stage] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Listed {
            path: RepoPath::new(path),
            entry: Entry { mode: u32::from_str_radix(mode, 8).ok()?, id: id.to_owned() },
            stage: stage.parse().ok()?,
            is_skipped: matches!(tag, "S" | "s"),
            is_assumed: matches!(tag, "h" | "s"),
        })
    };
    let listed: Option<_> = records(&git.bytes()?).map(decode).map(parse).collect();
    listed.ok_or(Error::unreadable("ls-files"))
}

/// Runs `git`, which is an `update-index` with its options, on `paths` if there are any.
pub(crate) fn update(git: Git<'_>, paths: &[impl AsRef<str>]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    git.arg("-z").arg("--stdin").stdin(&nul_terminated(paths)).run()
}

impl Repo {
    /// Makes the person's index agree with HEAD for `paths`, and for no others.
    pub(crate) fn unstage(&self, paths: &[RepoPath]) -> Result<()> {
        if paths.is_empty() || self.private {
            return Ok(());
        }
        self.stage_from(&self.head_tree()?, paths)
    }

    /// Makes the person's index agree with `tree` for `paths`, and for no others.
    pub(crate) fn stage_from(&self, tree: &TreeId, paths: &[RepoPath]) -> Result<()> {
        let mut entries = self.look_up(tree, paths)?;
        for entry in entries.values_mut() {
            entry.take_if(|entry| !entry.is_file() && !entry.is_submodule());
        }
        // A new entry has no marks. Without skip-worktree, an absent file would count as deleted.
        let mut skipped = Vec::new();
        let mut assumed = Vec::new();
        for Listed { path, entry, stage, is_skipped, is_assumed } in
            list(|args| self.git(args), paths)?
        {
            let Some(Some(wanted)) = entries.get(&path) else { continue };
            if (is_skipped || is_assumed) && stage == 0 && entry == *wanted {
                entries.remove(&path);
                continue;
            }
            if is_skipped {
                skipped.push(path.clone());
            }
            if is_assumed {
                assumed.push(path);
            }
        }
        self.set_entries(self.git(&SET_ENTRIES).config(FULL_INDEX), &entries)?;
        update(self.git(&["update-index", "--skip-worktree"]), &skipped)?;
        update(self.git(&["update-index", "--assume-unchanged"]), &assumed)
    }

    /// Until it has seen the files of new entries, git takes them for changed. Failing is harmless:
    /// the entries are right either way, and the next `git status` does the same.
    pub(crate) fn refresh_index(&self, paths: &[RepoPath]) {
        // Nobody runs `git status` in a private repository, and a crash would leave its index locked.
        if self.private {
            return;
        }
        let only_these = || {
            let entries = self.look_up(&self.head_tree()?, paths)?.into_iter();
            let files = entries.filter(|(_, entry)| entry.as_ref().is_some_and(Entry::is_file));
            let files = nul_terminated(files.map(|(path, _)| format!(":(literal){path}")));
            let refresh = ["add", "--refresh", "--pathspec-from-file=-", "--pathspec-file-nul"];
            self.git(&refresh).stdin(&files).run()
        };
        if paths.len() > FEW_PATHS || only_these().is_err() {
            let refresh = ["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"];
            let _ = self.git(&refresh).run();
        }
    }

    /// Fails now, while nothing has changed, if the person's index could not be written later.
    pub(crate) fn require_index_unlocked(&self) -> Result<()> {
        if self.git_dir.join("index.lock").exists() {
            self.git(&["update-index", "--force-write-index"]).run()?;
        }
        Ok(())
    }

    fn set_entries(&self, git: Git<'_>, entries: &Entries) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut removals = Vec::new();
        let mut additions = Vec::new();
        for (path, entry) in entries {
            match entry {
                Some(Entry { mode, id }) => additions.push(format!("{mode:o} {id}\t{path}")),
                None => removals.push(format!("0 {}\t{path}", self.empty_tree)),
            }
        }
        git.stdin(&nul_terminated(removals.iter().chain(&additions))).run()
    }
}
