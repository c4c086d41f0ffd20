//! From an error to its cause, a hint and an exit status.

use std::io;
use std::process::ExitCode;

use serde_json::json;
use wf_base::file::FileError;
use wf_state::StoreError;

use crate::output::{Answer, Exit, show};
use crate::view::status;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Usage(String),
    /// Refused because the workflow holds.
    #[error("{0}")]
    Held(String),
}

pub fn explain(error: &anyhow::Error) -> Answer {
    use wf_memory::Error as MemoryError;
    let exit = match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(StoreError::Damaged(hold)), ..) => return status::damaged(hold).exit(Exit::HOLD),
        (Some(StoreError::Refused(_)), ..)
        | (_, Some(Failure::Refused(_)), _)
        | (.., Some(MemoryError::Refused(_))) => Exit::NO,
        (_, Some(Failure::Held(_)), _) => Exit::HOLD,
        (_, Some(Failure::Usage(_)), _) | (.., Some(MemoryError::Usage(_))) => Exit::USAGE,
        _ if error.is::<wf_state::settings::Invalid>() => Exit::USAGE,
        _ => Exit::TROUBLE,
    };
    let (message, hint) = (format!("{error:#}"), hint(error));
    let text =
        format!("error: {message}{}", hint.map_or(String::new(), |h| format!("\nhint: {h}")));
    let answer = Answer::new(text, json!({"error": message, "hint": hint}));
    Answer { is_error: true, ..answer }.exit(exit)
}

fn hint(error: &anyhow::Error) -> Option<&'static str> {
    let in_store = error.downcast_ref().and_then(|error| match error {
        StoreError::File(error) => Some(error),
        _ => None,
    });
    match error.downcast_ref().or(in_store)? {
        FileError::Malformed { .. } => Some("Nothing was changed. Mend the file, then try again."),
        FileError::Io { cause, .. } => match cause.kind() {
            io::ErrorKind::StorageFull => Some("Nothing is lost. Free some space, then try again."),
            _ => Some("Nothing is lost. `wf doctor` checks the set-up."),
        },
    }
}

/// Ends the program after clap found fault with the arguments, or was asked for help.
pub fn usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let message = error.render().to_string();
    if std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json") {
        let json = json!({"error": message.trim_start_matches("error: ").trim(), "hint": null});
        return Answer::new("", json).exit(Exit::USAGE).print(true);
    }
    let _ = show(io::stderr(), &message);
    ExitCode::from(Exit::USAGE.0)
}
