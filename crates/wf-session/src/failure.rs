//! From an error to its kind, its cause and a hint.

use std::io;

use wf_base::file::FileError;
use wf_engine::{Refused, Rejection, StoreError};
use wf_state::{Refusal, Workflow};

use crate::words::{self, Asking, Refusing};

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

/// An error, in words.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.message())]
pub struct Failure {
    /// Its kind.
    pub status: Status,
    /// What went wrong.
    cause: String,
    /// The way on for a person at a terminal, which would mislead the agent.
    way_on: Option<String>,
    /// What to do, if the message does not say.
    pub hint: Option<&'static str>,
    /// The question that damaged state puts to the person.
    pub damage: Option<Asking>,
}

impl Failure {
    pub(crate) fn new(status: Status, cause: String) -> Self {
        Self { status, cause, way_on: None, hint: None, damage: None }
    }

    /// Explains any error that this crate or the engine returns.
    pub fn of(error: &anyhow::Error) -> Self {
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        if let Some(refusal) = error.downcast_ref() {
            return Self::new(Status::No, Refusing::of(refusal, None).cause);
        }
        match (error.downcast_ref(), error.downcast_ref()) {
            (Some(StoreError::Refused(refused)), _) => Self::refused(refused),
            (Some(StoreError::Damaged(damage)), _) => {
                let asking = Asking::about_damage(damage);
                Self { damage: Some(asking.clone()), ..Self::new(Status::Hold, asking.text) }
            }
            (_, Some(Rejection::Sensitive(file))) => {
                let (path, about) = (&file.path, words::sensitive(file));
                let way_on = format!("Remove it, or pass --include {path}.");
                Self::new(
                    Status::No,
                    format!("No reviewer was asked, because of {about}. {way_on}"),
                )
            }
            (_, Some(Rejection::Unsteady(files))) => {
                let why = "these changed each time that the tests ran";
                let files = words::unsteady(files);
                Self::new(Status::No, format!("No reviewer was asked, because {why}: {files}"))
            }
            _ => Self { hint: hint(error), ..Self::new(status(error), format!("{error:#}")) },
        }
    }

    fn refused(Refused { refusal, workflow, earlier }: &Refused) -> Self {
        let Refusing { cause, way_on } = Refusing::of(refusal, workflow.as_ref());
        let earlier = workflow.as_ref().map(|workflow| words::for_person(earlier, workflow));
        let cause = words::joined(earlier.into_iter().chain([cause]));
        let status = if *refusal == Refusal::Held { Status::Hold } else { Status::No };
        Self { way_on, ..Self::new(status, cause) }
    }

    /// What went wrong, and the way on.
    pub fn message(&self) -> String {
        match &self.way_on {
            Some(way_on) => format!("{} {way_on}", self.cause),
            None => self.cause.clone(),
        }
    }

    /// The message, with the hint on a line of its own.
    pub fn text(&self) -> String {
        match self.hint {
            Some(hint) => format!("{}\nhint: {hint}", self.message()),
            None => self.message(),
        }
    }

    /// The same for an agent, which is told its own way on.
    pub(crate) fn for_agent(self) -> String {
        Self { way_on: None, ..self }.text()
    }
}

fn status(error: &anyhow::Error) -> Status {
    use wf_forge::Error as Forge;
    match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(Rejection::Usage(_)), ..) | (_, Some(wf_memory::Error::Usage(_)), _) => Status::Usage,
        (Some(_), ..) | (_, Some(wf_memory::Error::Refused(_)), _) => Status::No,
        (
            ..,
            Some(
                Forge::NotPushed { .. }
                | Forge::NoPullRequest { .. }
                | Forge::NoSuchIssue { .. }
                | Forge::NotAnIssue { .. }
                | Forge::UntrustedIssue { .. },
            ),
        ) => Status::No,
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
