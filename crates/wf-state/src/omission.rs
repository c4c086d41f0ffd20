//! How the files on disk differ from the work that was tested.

use serde::{Deserialize, Serialize};
use wf_base::RepoPath;

use crate::Sample;

/// A way in which the work is not what one might take it to be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Omission {
    /// Uncommitted edits inside these submodules.
    Submodules(Sample<RepoPath>),
    /// These files, which the checks write.
    Reports(Sample<RepoPath>),
    /// These links, which lead out of the repository.
    Links(Sample<RepoPath>),
    /// The changes to these files, without which a check has failed.
    Changes(Sample<RepoPath>),
    /// These files, which the agent wrote and git ignores.
    Ignored(Sample<RepoPath>),
    /// That these files are executable, which git is set not to notice.
    Executable(Sample<RepoPath>),
    /// These empty folders and the permissions of these files, without which a check has failed.
    Unrecordable(Sample<RepoPath>),
    /// The line endings that these files had.
    LineEndings(Sample<RepoPath>),
    /// It adds these files, which are named like scratch files or backups.
    Leftovers(Sample<RepoPath>),
    /// Any change to these pages, which the task names.
    Pages(Vec<RepoPath>),
}

impl Omission {
    /// Whether it is likely to be a slip, going by names alone.
    pub(crate) fn is_suspect(&self) -> bool {
        matches!(self, Self::Leftovers(_) | Self::Pages(_))
    }
}
