//! The workflow's branch.

use wf_base::file::Lock;
use wf_base::{CommitId, text};

use crate::{Error, Repo, Result};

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
        let _alone = self.take_turn()?;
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
        let _alone = self.take_turn()?;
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

    /// Git has one configuration and one scratch file for renaming, and fails if either is in use.
    pub(crate) fn take_turn(&self) -> Result<Lock> {
        Ok(Lock::acquire(&self.common_dir.join("wf-naming"))?)
    }
}

/// `name`, then `name-2`, `name-3` and so on.
pub(crate) fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..).map(move |number| format!("{name}-{number}")))
}
