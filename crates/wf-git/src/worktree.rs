//! Linked work trees: making them, also after a kill, and removing them.

use std::fs;
use std::path::{Path, PathBuf};

use wf_base::file::{self, FileError, Lock};
use wf_base::git::to_path;
use wf_base::{CommitId, text};

use crate::branch::numbered;
use crate::run::Git;
use crate::{Error, Repo, Result};

const SLUG_LENGTH: usize = 24;

fn slug(text: &str) -> String {
    let slug = text::slug(text, SLUG_LENGTH);
    if slug.is_empty() { "workflow".to_owned() } else { slug }
}

/// A work tree that has just been made. If the process dies while it holds this, the next
/// [`Repo::add_worktree`] removes the work tree, unless it has come into use.
pub struct NewWorktree {
    /// Its top.
    pub folder: PathBuf,
    /// A file that is named after the folder, and holds the commit.
    claim: PathBuf,
    _alive: Lock,
}

impl Drop for NewWorktree {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.claim);
    }
}

impl Repo {
    /// A second work tree, detached at `commit`, at `../.pi-worktrees/<repository>/<name>`. One
    /// that is there is reused. If moving it could lose something, or the folder is someone else's,
    /// it is left alone and `-2`, `-3` and so on is added to the name.
    pub fn ensure_worktree(&self, name: &str, commit: &CommitId) -> Result<PathBuf> {
        let commit = self.check_id(commit)?;
        for folder in self.worktree_folders(&slug(name)) {
            let is_empty = fs::read_dir(&folder).is_ok_and(|mut inside| inside.next().is_none());
            if is_empty || folder.symlink_metadata().is_err() {
                // Twice forced, it takes the place of one whose folder was deleted.
                let add = ["worktree", "add", "--quiet", "--force", "--force", "--detach"];
                return self.git(&add).arg(&folder).arg(commit).run().map(|()| folder);
            }
            match self.reuse_worktree(&folder, commit) {
                Ok(true) => return Ok(folder),
                Ok(false) | Err(Error::Git { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        unreachable!("some number is free")
    }

    /// A new work tree, detached at `commit`, in a folder that nothing else has. `is_in_use` is
    /// asked about the git directory of each work tree whose maker was killed.
    pub fn add_worktree(
        &self,
        name: &str,
        commit: &CommitId,
        is_in_use: &dyn Fn(&Path) -> bool,
    ) -> Result<NewWorktree> {
        let commit = self.check_id(commit)?;
        self.clear_up_after_kills(is_in_use)?;
        let new = self.claim_folder(&slug(name), commit)?;
        let add = self.git(&["worktree", "add", "--quiet", "--force", "--detach"]);
        if let Err(error) = add.arg(&new.folder).arg(commit).with_hooks().tracked_by(self).run() {
            // Git keeps the work tree if only its hook fails.
            self.erase_worktree(&new.folder);
            return Err(error);
        }
        Ok(new)
    }

    fn claim_folder(&self, name: &str, commit: &str) -> Result<NewWorktree> {
        let _alone = self.take_turn()?;
        let claim_of = |folder: &Path| self.claims().join(folder.file_name().unwrap_or_default());
        let is_free = |it: &PathBuf| it.symlink_metadata().is_err() && !claim_of(it).exists();
        let folder = self.worktree_folders(name).find(is_free).expect("some number is free");
        let claim = claim_of(&folder);
        let new = NewWorktree { _alive: Lock::acquire(&claim)?, folder, claim };
        fs::write(&new.claim, commit).map_err(FileError::io("write", &new.claim))?;
        Ok(new)
    }

    fn claims(&self) -> PathBuf {
        self.common_dir.join("wf-starting")
    }

    fn clear_up_after_kills(&self, is_in_use: &dyn Fn(&Path) -> bool) -> Result<()> {
        let _alone = self.take_turn()?;
        let claims = fs::read_dir(self.claims()).into_iter().flatten().flatten();
        for claim in claims.filter(|claim| !Lock::is_held(&claim.path())) {
            // A claim that has just been given up is gone by now.
            let Ok(commit) = fs::read_to_string(claim.path()) else { continue };
            self.end_orphans()?;
            let folder = self.worktree_home().join(claim.file_name());
            let git_dirs = self.git_dirs_of(&folder);
            if git_dirs.is_empty() {
                let _ = fs::remove_dir(&folder);
            } else if git_dirs.iter().all(|it| !is_in_use(it))
                && self.is_unused(&folder, &commit).unwrap_or(false)
            {
                self.erase_worktree(&folder);
            }
            let _ = fs::remove_file(claim.path());
        }
        Ok(())
    }

    /// Whether the work tree was never finished, or is still as it was made.
    fn is_unused(&self, folder: &Path, commit: &str) -> Result<bool> {
        if !wf_base::git::git_dir(folder).is_some_and(|it| it.join("index").exists()) {
            return Ok(true);
        }
        let there = Self::open(folder, &self.scratch, self.options.clone())?;
        let head = there.head()?;
        Ok(head.branch.is_none()
            && head.commit.is_some_and(|it| it == commit)
            && there.listing_with_submodules()?.dirty.is_empty())
    }

    /// What git keeps for the work tree at `folder`. This is found without git, which cannot list
    /// the work trees while one is half made.
    fn git_dirs_of(&self, folder: &Path) -> Vec<PathBuf> {
        let dot_git = wf_base::disk::resolve(&folder.join(".git"));
        let all = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let is_its = |git_dir: &PathBuf| {
            let link = fs::read_to_string(git_dir.join("gitdir")).unwrap_or_default();
            wf_base::disk::resolve(&git_dir.join(link.trim_end())) == dot_git
        };
        all.map(|entry| entry.path()).filter(is_its).collect()
    }

    fn erase_worktree(&self, folder: &Path) {
        for git_dir in self.git_dirs_of(folder) {
            file::remove_folder_by_force(folder);
            file::remove_folder_by_force(&git_dir);
        }
    }

    /// Removes a work tree with its ignored files and its submodules' repositories. It is refused if
    /// there is an uncommitted change, in a submodule too.
    pub fn remove_worktree(&self, folder: &Path) -> Result<()> {
        let there = Self::open(folder, &self.scratch, self.options.clone())?;
        let dirty = there.listing_with_submodules()?.dirty;
        if !dirty.is_empty() {
            let paths = text::list(dirty, 10);
            return Err(Error::Declined(format!(
                "commit, stash or delete your changes to {paths} first."
            )));
        }
        // Unforced, git refuses any work tree that has a submodule.
        self.git(&["worktree", "remove", "--force", "--"]).arg(folder).run()
    }

    /// The top of each work tree of the repository that still exists, the main one first.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>> {
        let listing = self.git(&["worktree", "list", "--porcelain"]).line()?;
        let folders = listing.lines().filter_map(|line| line.strip_prefix("worktree "));
        Ok(folders.map(to_path).filter(|folder| folder.join(".git").exists()).collect())
    }

    /// Where a work tree called `name` may go.
    fn worktree_folders(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let home = self.worktree_home();
        numbered(name).map(move |name| home.join(name))
    }

    /// It is beside the main work tree, whichever one this is.
    fn worktree_home(&self) -> PathBuf {
        let main = match self.common_dir.parent() {
            Some(parent) if self.common_dir.ends_with(".git") => parent,
            _ => &self.work_tree,
        };
        let repository = slug(&main.file_name().unwrap_or_default().to_string_lossy());
        main.parent().unwrap_or(main).join(".pi-worktrees").join(repository)
    }

    fn reuse_worktree(&self, folder: &Path, commit: &str) -> Result<bool> {
        let git = |args: &[&str]| Git::new(folder, &self.options, args);
        let git_dir = to_path(&git(&["rev-parse", "--absolute-git-dir"]).line()?);
        let is_ours =
            git_dir != self.git_dir && wf_base::git::common_dir(&git_dir) == self.common_dir;
        // Git keeps a worktree locked until it is complete.
        if !is_ours
            || git_dir.join("locked").exists()
            || git(&["symbolic-ref", "--quiet", "HEAD"]).optional_line()?.is_some()
        {
            return Ok(false);
        }
        if git(&["rev-parse", "HEAD"]).line()? == commit {
            return Ok(true);
        }
        let edits = git(&["status", "--porcelain", "--untracked-files=normal"]).bytes()?;
        let own_commits =
            git(&["rev-list", "-1", "HEAD", "--not", "--glob=refs/*", commit, "--"]).bytes()?;
        if !edits.is_empty() || !own_commits.is_empty() {
            return Ok(false);
        }
        git(&["checkout", "--quiet", "--no-overwrite-ignore", "--detach", commit]).run()?;
        Ok(true)
    }
}
