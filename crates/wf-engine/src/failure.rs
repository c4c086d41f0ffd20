//! From an error to its kind, its cause and a hint.

use std::io;

use wf_base::file::FileError;
use wf_state::{Hold, Refusal, StoreError, Workflow};

/// How a command ended. The numbers are the exit statuses of `wf`, and of `pi -p`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Done, allowed or passed.
    Ok = 0,
    /// Blocked, failed review or refused.
    No = 1,
    /// Wrong usage.
    Usage = 2,
    /// wf could not do its job.
    Trouble = 3,
    /// The workflow holds for a person.
    Hold = 4,
}

impl Status {
    /// [`Ok`](Self::Ok) or [`No`](Self::No).
    pub fn yes_if(yes: bool) -> Self {
        if yes { Self::Ok } else { Self::No }
    }

    pub(crate) fn of(workflow: Option<&Workflow>, is_setback: bool) -> Self {
        match workflow.and_then(Workflow::open_hold) {
            Some(_) => Self::Hold,
            None => Self::yes_if(!is_setback),
        }
    }
}

/// A request that the engine turns down, as opposed to one that it could not carry out.
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub(crate) struct Rejection {
    pub status: Status,
    pub text: String,
}

impl Rejection {
    pub fn refused(text: impl Into<String>) -> Self {
        Self { status: Status::No, text: text.into() }
    }

    pub fn usage(text: impl Into<String>) -> Self {
        Self { status: Status::Usage, text: text.into() }
    }
}

/// An error, in words.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// Its kind.
    pub status: Status,
    /// What went wrong.
    pub message: String,
    /// What to do, if the message does not say.
    pub hint: Option<&'static str>,
    /// The question that damaged state puts to the person.
    pub damage: Option<Hold>,
}

impl Failure {
    /// Explains any error that this crate returns.
    pub fn of(error: &anyhow::Error) -> Self {
        let damage = match error.downcast_ref() {
            Some(StoreError::Damaged(hold)) => Some((**hold).clone()),
            _ => None,
        };
        Self { status: status(error), message: format!("{error:#}"), hint: hint(error), damage }
    }

    /// The message, with the hint on a line of its own.
    pub fn text(&self) -> String {
        match self.hint {
            Some(hint) => format!("{}\nhint: {hint}", self.message),
            None => self.message.clone(),
        }
    }
}

fn status(error: &anyhow::Error) -> Status {
    if let Some(rejection) = error.downcast_ref::<Rejection>() {
        return rejection.status;
    }
    match error.downcast_ref() {
        Some(StoreError::Damaged(_)) => return Status::Hold,
        Some(StoreError::Refused(_)) => return Status::No,
        _ => {}
    }
    if let Some(
        wf_forge::Error::NotPushed { .. }
        | wf_forge::Error::NoPullRequest { .. }
        | wf_forge::Error::NoSuchIssue { .. }
        | wf_forge::Error::NotAnIssue { .. }
        | wf_forge::Error::UntrustedIssue { .. },
    ) = error.downcast_ref()
    {
        return Status::No;
    }
    match error.downcast_ref() {
        Some(wf_memory::Error::Refused(_)) => Status::No,
        Some(wf_memory::Error::Usage(_)) => Status::Usage,
        _ if error.is::<Refusal>() => Status::No,
        _ if error.is::<wf_state::settings::Invalid>() => Status::Usage,
        _ => Status::Trouble,
    }
}

fn hint(error: &anyhow::Error) -> Option<&'static str> {
    let file_error = match error.downcast_ref() {
        Some(StoreError::File(error)) => error,
        _ => error.downcast_ref()?,
    };
    Some(match file_error {
        FileError::Malformed { .. } => "Nothing was changed. Fix the file, then try again.",
        FileError::Io { cause, .. } if cause.kind() == io::ErrorKind::StorageFull => {
            "Nothing is lost. Free some space, then try again."
        }
        FileError::Io { .. } => "Nothing is lost. `wf doctor` checks the set-up.",
    })
}
