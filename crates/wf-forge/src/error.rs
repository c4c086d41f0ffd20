//! What can go wrong, worded for a person: the cause, then the way on.

use std::time::Duration;

use wf_base::text;

/// The result of anything that talks to the forge.
pub type Result<T> = std::result::Result<T, Error>;

/// Why the forge could not do what was asked. Every message is safe to show in a terminal.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The remote is a local path, or on a host that is not known to run GitHub.
    #[error("{}", not_github(host.as_deref()))]
    NotGitHub {
        /// `None` if the remote's URL names no host.
        host: Option<String>,
    },
    /// `gh` is not on the `PATH`.
    #[error(
        "GitHub's `gh` program is not installed. Get it from https://cli.github.com, then run \
         `gh auth login`."
    )]
    GhMissing,
    /// `gh` has no token for the host, or the host refused it.
    #[error(
        "`gh` is not logged in to {host}, or its login has expired. Run \
         `gh auth login --hostname {host}`, then try again."
    )]
    NotLoggedIn {
        /// The host to log in to.
        host: String,
    },
    /// GitHub takes no more requests for now.
    #[error("GitHub's rate limit has been reached. Try again in {}.", minutes(*wait))]
    RateLimited {
        /// How long GitHub asks for.
        wait: Duration,
    },
    /// GitHub does not tell a missing repository from one that is hidden from this login.
    #[error(
        "{repository} does not exist, or your login lacks a permission there (GitHub said: \
         {words}). Check the remote with `git remote -v` and the login with `gh auth status`."
    )]
    NoAccess {
        /// As `owner/name`.
        repository: String,
        /// GitHub's own reason.
        words: String,
    },
    /// The branch is not on the forge, or lacks the commit there.
    #[error("The latest commit of the branch {branch} is not on GitHub. Push it, then try again.")]
    NotPushed {
        /// The branch's name.
        branch: String,
    },
    /// The branch never had a pull request.
    #[error("The branch {branch} has no pull request. Open one with `wf pr`.")]
    NoPullRequest {
        /// The branch's name.
        branch: String,
    },
    /// No issue has this number.
    #[error("{repository} has no issue #{number}. Check the number with `gh issue list`.")]
    NoSuchIssue {
        /// As `owner/name`.
        repository: String,
        /// The number asked for.
        number: u64,
    },
    /// The number is a pull request's.
    #[error(
        "#{number} is a pull request, not an issue. To work on its checks and reviews, switch to \
         its branch and start with `--from-pr`."
    )]
    NotAnIssue {
        /// The number asked for.
        number: u64,
    },
    /// Nobody is present to read an issue that a stranger wrote.
    #[error(
        "Issue #{number} was written by {author}, who is not known to have write access, and \
         nobody is here to read it first. Start it in an interactive session, or give the task in \
         your own words."
    )]
    UntrustedIssue {
        /// The issue's number.
        number: u64,
        /// Who wrote it.
        author: String,
    },
    /// No answer came, or the server failed. The request may still have been carried out.
    #[error(
        "GitHub did not answer ({words}). Check your connection and try again; nothing will be \
         posted twice."
    )]
    Unreachable {
        /// What `gh` or the server said.
        words: String,
    },
    /// [`Options::cancel`](crate::Options::cancel) stopped it.
    #[error("Stopped before GitHub had answered. It is safe to try again.")]
    Cancelled,
    /// GitHub or `gh` refused for another reason.
    #[error(
        "The request to GitHub failed ({words}). Put that right and try again, or use GitHub's \
         website."
    )]
    Other {
        /// The reason given.
        words: String,
    },
}

fn not_github(host: Option<&str>) -> String {
    match host {
        Some(host) => format!(
            "The remote is on {host}, which `gh` does not know as a GitHub host. Use its website, \
             or if it runs GitHub Enterprise, run `gh auth login --hostname {host}`."
        ),
        None => "The remote is not a repository on GitHub. Check it with `git remote -v`.".into(),
    }
}

fn minutes(wait: Duration) -> String {
    let minutes = wait.as_secs().div_ceil(60).max(1);
    text::count(minutes as usize, "minute")
}
