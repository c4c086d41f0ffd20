//! Requests that the engine turns down, as opposed to those that it could not carry out.

use wf_base::RepoPath;
use wf_state::{Sample, Sensitive};

/// A request that is turned down before it reaches any workflow.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    /// It makes sense, but not here or not now.
    #[error("{0}")]
    Refused(String),
    /// It makes no sense.
    #[error("{0}")]
    Usage(String),
    /// A workflow would ask about this file, and `wf verify` has nobody to ask.
    #[error("{} needs the person's say", .0.path)]
    Sensitive(Sensitive),
    /// These files changed during every run of the checks.
    #[error("{} keep changing", .0.list(20))]
    Unsteady(Sample<RepoPath>),
}

impl Rejection {
    /// [`Refused`](Self::Refused), for this reason.
    pub fn refused(text: impl Into<String>) -> Self {
        Self::Refused(text.into())
    }

    /// [`Usage`](Self::Usage), for this reason.
    pub fn usage(text: impl Into<String>) -> Self {
        Self::Usage(text.into())
    }
}
