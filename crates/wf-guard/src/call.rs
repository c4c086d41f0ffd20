//! A tool call, by what it does. Each host's adapter makes one from its own tools.

use std::path::PathBuf;

/// A call that the agent wants to make. A `tool` is only quoted, and matched with the settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// Runs this text in bash. The host runs [`Decision::command`](crate::Decision) in its place.
    Shell(String),
    /// Changes these files, and nothing else.
    Write {
        /// The tool's name.
        tool: String,
        /// At least one.
        files: Vec<NamedFile>,
    },
    /// Changes no project file.
    Read,
    /// May do anything.
    Other {
        /// The tool's name.
        tool: String,
        /// What its arguments show.
        clue: Clue,
    },
}

/// A file that a call names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedFile {
    /// As the agent wrote it.
    pub as_given: String,
    /// As the tool reads it. It may be relative, or start with `~` or `$TMPDIR`.
    pub path: PathBuf,
}

/// What a call that may do anything is seen to do. A clue can get it refused, but never allowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clue {
    /// Nothing.
    None,
    /// It runs this shell text, which the host cannot replace.
    Runs(String),
    /// It runs this PowerShell text, which the host can replace.
    RunsPowerShell(String),
    /// It changes these files.
    Writes(Vec<NamedFile>),
    /// It is a shell or a write that cannot be checked, because this argument is not there.
    Lacks(&'static str),
}
