//! What can go wrong, each with its way on.

use std::path::PathBuf;

use wf_base::file::FileError;

/// The result of anything that touches a repository.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done. The text is safe to print and holds no credentials from URLs.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The git program could not be started.
    #[error("cannot run git: {0}; wf needs git 2.34 or later on PATH")]
    NoGit(std::io::Error),
    /// Git failed.
    #[error("git {command} failed: {words}")]
    Git {
        /// The subcommand, such as "push".
        command: String,
        /// What git and its hooks said.
        words: String,
    },
    /// One of git's lock files is in the way.
    #[error("git is locked. If no other git is running, remove {} and try again", .0.display())]
    Locked(PathBuf),
    /// [`Options::cancel`](crate::Options::cancel) stopped git.
    #[error("git was interrupted; try again")]
    Cancelled,
    /// HEAD is not at the commit that was given as the parent.
    #[error("HEAD has moved since the work was checked, so nothing was committed; try again")]
    HeadMoved,
    /// The request makes no sense here, or would put someone's work at risk.
    #[error("{0}")]
    Declined(String),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
}

impl Error {
    pub(crate) fn unreadable(command: &str) -> Self {
        let words = "its answer could not be read; `git fsck` checks the repository".to_owned();
        Self::Git { command: command.to_owned(), words }
    }
}
