//! What can go wrong: a [`Problem`] lets the rest go on, an [`Error`] does not.

use std::fmt;

use serde::Serialize;
use wf_base::file::FileError;
use wf_base::text::one_line;

/// A file, or a part of one, that could not be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The file, from the root.
    pub path: String,
    /// Counted from 1, if the fault has a place.
    pub line: Option<usize>,
    /// Counted from 1, if known.
    pub column: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl Problem {
    pub(crate) fn new(path: &str, cause: impl Into<String>) -> Self {
        Self { path: path.to_owned(), line: None, column: None, cause: cause.into() }
    }

    pub(crate) fn from_file_error(path: &str, error: FileError) -> Self {
        match error {
            FileError::Io { verb, cause, .. } => {
                Self::new(path, format!("cannot {verb} it: {cause}"))
            }
            FileError::Malformed { line, column, cause, .. } => {
                Self { line: Some(line), column: Some(column), ..Self::new(path, cause) }
            }
        }
    }
}

/// Lets a reader carry on past something that it could not read.
pub(crate) trait OrReport<T> {
    /// Returns the value. If there is a problem, adds it to `problems` and returns an empty value.
    fn or_report(self, problems: &mut Vec<Problem>) -> T;
}

impl<T: Default> OrReport<T> for Result<T, Problem> {
    fn or_report(self, problems: &mut Vec<Problem>) -> T {
        self.map_err(|problem| problems.push(problem)).unwrap_or_default()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", one_line(&self.path))?;
        if let Some(line) = self.line {
            write!(out, ":{line}")?;
        }
        if let Some(column) = self.column {
            write!(out, ":{column}")?;
        }
        write!(out, ": {}", one_line(&self.cause))
    }
}

/// Why a call did nothing.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument is missing or has the wrong form.
    #[error("{0}")]
    Usage(String),
    /// The call is past a limit, or names something that is not there.
    #[error("{0}")]
    Refused(String),
    /// A file that the call needs was not understood.
    #[error("{0}. Nothing was changed; fix the file and try again")]
    Unreadable(Problem),
    /// A file could not be locked or written.
    #[error(transparent)]
    File(#[from] FileError),
}
