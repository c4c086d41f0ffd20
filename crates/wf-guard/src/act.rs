//! What a command line does, as the list that every rule is applied to.

use std::path::PathBuf;

/// Stands for text that is only known when the command runs.
pub const HOLE: &str = "\u{FFFC}";

/// One thing that a command line does.
#[derive(Clone, Debug)]
pub struct Act {
    pub deed: Deed,
    /// The command or redirection that does it, for messages.
    pub part: String,
    /// The words of that command and of the wrappers around it, outermost first.
    pub calls: Vec<Vec<String>>,
    /// Where it runs.
    pub cwd: PathBuf,
}

#[derive(Clone, Debug)]
pub enum Deed {
    /// Changes a path, which may hold wildcards and [`HOLE`]s.
    File(PathBuf, Reach),
    /// Changes something that is not a named file, for the reason given.
    Change(&'static str),
    /// Runs code that the text does not show, for the reason given.
    Opaque(&'static str),
    /// Starts a program. What that does is listed separately.
    Start,
    /// Calls git with a subcommand and its arguments. What that changes is listed separately.
    Git(Vec<String>),
    /// Does what only the person may do.
    Usurp(&'static str),
    /// Is past a limit, so that the list is incomplete.
    Excess(&'static str),
}

/// How much of a path is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The file itself.
    Entry,
    /// Everything beneath it too, as in a removal.
    Tree,
}

impl Act {
    /// Whether a command involved starts with the words of one of `prefixes`.
    pub fn starts_with_any(&self, prefixes: &[String]) -> bool {
        prefixes.iter().filter_map(|prefix| shlex::split(prefix)).any(|prefix| {
            !prefix.is_empty() && self.calls.iter().any(|call| call.starts_with(&prefix))
        })
    }
}
