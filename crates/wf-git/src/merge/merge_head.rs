//! The files that tell `git commit` and its hooks about a second parent.
//!
//! They exist only while git commits. If a crash leaves them, the first line of `MERGE_MSG` shows
//! that they are wf's, so that file is written first and removed last.

use std::fs;

use wf_base::file::{self, Lock};
use wf_base::text;

use super::Merge;
use super::record::remove_if_present;
use crate::{Repo, Result};

const SIGNATURE: &str = "# wf is committing this merge.\n";

impl Repo {
    pub(crate) fn write_merge_head(&self, merge: &Merge) -> Result<()> {
        // The pre-commit framework reads this list, and checks these files and not all of theirs.
        let mut message = format!("{SIGNATURE}# Conflicts:\n");
        for conflict in &merge.conflicts {
            message += &format!("#\t{}\n", text::printable(&conflict.path));
        }
        file::write_atomic(&self.git_dir.join("MERGE_MSG"), message.as_bytes())?;
        // Without this, git drops a first parent that the second one already has.
        file::write_atomic(&self.git_dir.join("MERGE_MODE"), b"no-ff")?;
        let head = format!("{}\n", merge.theirs);
        Ok(file::write_atomic(&self.git_dir.join("MERGE_HEAD"), head.as_bytes())?)
    }

    pub(crate) fn has_own_merge_head(&self) -> bool {
        let message = fs::read(self.git_dir.join("MERGE_MSG")).unwrap_or_default();
        message.starts_with(SIGNATURE.as_bytes())
    }

    /// The caller holds the lock on committing. A merge of the person's is left alone.
    pub(crate) fn remove_own_merge_head(&self) -> Result<()> {
        if self.has_own_merge_head() {
            for name in ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG"] {
                remove_if_present(self.git_dir.join(name))?;
            }
        }
        Ok(())
    }

    /// Removes what a crash has left, once no other wf is committing.
    pub(crate) fn remove_stale_merge_head(&self) -> Result<()> {
        if self.has_own_merge_head() {
            let _alone = Lock::acquire(&self.commit_lock())?;
            self.remove_own_merge_head()?;
        }
        Ok(())
    }
}
