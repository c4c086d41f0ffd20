//! The workflow's branch and its auxiliary worktree.

use std::fs;
use std::path::{Path, PathBuf};

use wf_base::file::Lock;
use wf_base::git::to_path;
use wf_base::{CommitId, text};

use crate::run::Git;
use crate::{Error, Repo, Result};

const SLUG_LENGTH: usize = 24;

fn slug(text: &str) -> String {
    let slug = text::slug(text, SLUG_LENGTH);
    if slug.is_empty() { "workflow".to_owned() } else { slug }
}

/// `prefix` and `name` as the name of a ref, if git allows it.
pub(crate) fn ref_name(prefix: &str, name: &str) -> Result<String> {
    let full = format!("{prefix}{name}");
    if name.starts_with('-') || full.contains('\0') || !git2::Reference::is_valid_name(&full) {
        let name = text::one_line(name);
        return Err(Error::Declined(format!("git does not allow the name \"{name}\"")));
    }
    Ok(full)
}

impl Repo {
    /// Makes the branch at HEAD and switches to it, leaving the index and the files alone.
    /// It can be repeated. A branch of that name that is at another commit is never moved.
    pub fn start_branch(&self, name: &str) -> Result<()> {
        let full = ref_name("refs/heads/", name)?;
        let head = self.head()?;
        if head.branch.as_deref() == Some(name) {
            return Ok(());
        }
        match (self.branch_tip(name)?, &head.commit) {
            (None, Some(commit)) => self
                .git(&["update-ref", "-m", "branch: Created from HEAD", &full, commit, ""])
                .run()?,
            (existing, commit) if existing == *commit => {}
            _ => {
                return Err(Error::Declined(format!(
                    "the branch {name} already exists at another commit; switch to it or rename it"
                )));
            }
        }
        // `git switch -` finds the way back by these words.
        let from = head.branch.or(head.commit.map(String::from)).unwrap_or_default();
        let reason = format!("checkout: moving from {from} to {name}");
        self.git(&["symbolic-ref", "-m", &reason, "HEAD", &full]).run()
    }

    /// Like [`start_branch`](Self::start_branch), but if `name` has been taken since it was chosen,
    /// as by a workflow in another work tree, the branch gets a number too.
    pub fn start_branch_or_rename(&self, name: &str) -> Result<()> {
        let _alone = Lock::acquire(&self.common_dir.join("wf-naming"))?;
        let full = ref_name("refs/heads/", name)?;
        let head = self.head()?;
        let is_taken = match self.branch_tip(name)? {
            None => false,
            Some(_) if head.branch.as_deref() == Some(name) => false,
            tip if tip != head.commit => true,
            _ => !self.git(&["for-each-ref", "--format=%(worktreepath)", &full]).line()?.is_empty(),
        };
        let other = if is_taken { self.free_branch_name(name, &mut |_| false)? } else { None };
        self.start_branch(other.as_deref().unwrap_or(name))
    }

    /// Moves the current `branch` and the files to `commit`. Git refuses if that would overwrite an
    /// uncommitted file, even an ignored one.
    pub fn move_branch(&self, branch: &str, commit: &CommitId) -> Result<()> {
        ref_name("refs/heads/", branch)?;
        let switch = ["switch", "--quiet", "--no-overwrite-ignore", "-C", branch];
        // Under git's own words in the reflog, `git switch -` would lead back to this branch.
        let git = self.git(&switch).env("GIT_REFLOG_ACTION", "wf: start from the remote's base");
        match git.arg(self.check_id(commit)?).with_hooks().run() {
            // A post-checkout hook that fails does not undo the move.
            Err(Error::Git { .. }) if self.head()?.commit.as_ref() == Some(commit) => Ok(()),
            result => result,
        }
    }

    /// Git refuses if there is a branch called `new`.
    pub fn rename_branch(&self, old: &str, new: &str) -> Result<()> {
        self.git(&["branch", "--move", "--", old, new]).run()
    }

    /// Who has signed off each of the last `count` commits that are not merges; empty for nobody.
    pub fn recent_signers(&self, count: usize) -> Result<Vec<String>> {
        let Some(head) = self.head()?.commit else { return Ok(Vec::new()) };
        let format = "--format=-%(trailers:key=Signed-off-by,valueonly,unfold,separator=%x2C)";
        let limit = format!("--max-count={count}");
        let list = ["rev-list", "--no-merges", "--no-commit-header", format, &limit, &head, "--"];
        Ok(self
            .git(&list)
            .line()?
            .lines()
            .filter_map(|it| it.strip_prefix('-'))
            .map(str::to_owned)
            .collect())
    }

    /// Checks out the local branch `name`. Git refuses if that would lose an uncommitted change.
    pub fn switch_to(&self, name: &str) -> Result<()> {
        ref_name("refs/heads/", name)?;
        self.git(&["switch", "--quiet", "--", name]).with_hooks().run()
    }

    /// Checks out the tip of the local branch `name`, which another work tree may be on.
    pub fn switch_to_tip_of(&self, name: &str) -> Result<()> {
        let full = ref_name("refs/heads/", name)?;
        self.git(&["switch", "--quiet", "--detach", &full]).with_hooks().run()
    }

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

    /// A new work tree, detached at `commit`, in a folder that nothing else has.
    pub fn add_worktree(&self, name: &str, commit: &CommitId) -> Result<PathBuf> {
        let commit = self.check_id(commit)?;
        let is_free = |folder: &PathBuf| folder.symlink_metadata().is_err();
        let folder = self.worktree_folders(&slug(name)).find(is_free).expect("some number is free");
        let add = ["worktree", "add", "--quiet", "--force", "--detach"];
        self.git(&add).arg(&folder).arg(commit).with_hooks().run()?;
        Ok(folder)
    }

    /// Removes a work tree with its ignored files. Git refuses if it has uncommitted changes.
    pub fn remove_worktree(&self, folder: &Path) -> Result<()> {
        self.git(&["worktree", "remove", "--"]).arg(folder).run()
    }

    /// The top of each work tree of the repository that still exists, the main one first.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>> {
        let listing = self.git(&["worktree", "list", "--porcelain"]).line()?;
        let folders = listing.lines().filter_map(|line| line.strip_prefix("worktree "));
        Ok(folders.map(to_path).filter(|folder| folder.join(".git").exists()).collect())
    }

    /// Where a work tree called `name` may go: beside the main one, whichever one this is.
    fn worktree_folders(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let main = match self.common_dir.parent() {
            Some(parent) if self.common_dir.ends_with(".git") => parent,
            _ => &self.work_tree,
        };
        let repository = slug(&main.file_name().unwrap_or_default().to_string_lossy());
        let home = main.parent().unwrap_or(main).join(".pi-worktrees").join(repository);
        numbered(name).map(move |name| home.join(name))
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

/// `name`, then `name-2`, `name-3` and so on.
pub(crate) fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..).map(move |number| format!("{name}-{number}")))
}
