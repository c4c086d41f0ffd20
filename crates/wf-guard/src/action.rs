//! What a command line does, as the list that every rule is applied to.

use std::path::PathBuf;

/// Stands for text that is only known when the command runs, such as an unset variable's value.
pub const UNKNOWN: &str = "\u{FFFC}";

/// One thing that a command line does.
#[derive(Clone, Debug)]
pub struct Action {
    pub kind: ActionKind,
    /// The command or redirection that does it, for messages.
    pub part: String,
    /// The words of that command and of the wrappers around it, outermost first.
    pub calls: Vec<Vec<String>>,
    /// Where it runs.
    pub cwd: PathBuf,
}

/// Where a variant holds text, that is a phrase to follow the command in a message.
#[derive(Clone, Debug)]
pub enum ActionKind {
    /// Changes a path, which may hold wildcards and [`UNKNOWN`] text.
    ChangesPath(PathBuf, Reach),
    /// Changes something that is not a named file, such as the machine or a remote service.
    ChangesOther(&'static str),
    /// Runs code that the text does not show.
    Opaque(&'static str),
    /// Starts a program. What the program does is listed separately.
    StartsProgram,
    /// Calls git with a subcommand and its arguments. What that changes is listed separately.
    CallsGit(Vec<String>),
    /// Does what only the person may do.
    PersonOnly(&'static str),
    /// Is past a limit of size or nesting, so the list of actions is incomplete.
    PastLimit(&'static str),
}

/// How much of a path is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The file itself.
    Entry,
    /// Everything beneath it too, as in a removal.
    Tree,
}

impl Action {
    /// Whether the command, or a wrapper around it, starts with `words`.
    pub fn has_call_starting_with(&self, words: &[String]) -> bool {
        self.calls.iter().any(|call| call.starts_with(words))
    }

    /// Whether it comes from the same command as `other`, in the same folder, though perhaps in
    /// more wrappers. A further word makes another command, as in `make test release`.
    pub fn repeats(&self, other: &Self) -> bool {
        // An assignment is in no call.
        let is_same_command = if other.calls.is_empty() {
            self.part == other.part
        } else {
            self.calls.ends_with(&other.calls)
        };
        is_same_command && self.cwd == other.cwd
    }
}
