//! What programs do. Each entry names programs and lists rules; the first rule that fits decides,
//! and a call that none fits is opaque.
//!
//! A rule's pattern is terms with spaces between, all of which must fit:
//!
//! | Term | Fits |
//! |---|---|
//! | `-w\|--write` | one of these flags, anywhere; `--emit=files` asks for a value too |
//! | `add\|remove` | the next operand; `get-*` is a prefix and `*` any operand |
//! | `$` | no further operand |
//! | (empty) | every call |

mod git;
mod languages;
mod scripting;
mod services;
mod unix;

use super::{Args, lists};
use crate::shell::Shell;

pub use git::SUBCOMMANDS as GIT;

/// What a call does. "Operands" are those that follow the ones its rule matched.
#[derive(Clone, Copy)]
pub enum Does {
    /// Nothing, besides writing to the values of its [`outputs`](Program::outputs).
    Read,
    /// Runs the project's code, or code that is not in the command.
    Run,
    /// Changes the machine outside the project.
    System,
    /// Changes a remote service.
    Remote,
    /// Changes files in its working directory.
    Here,
    /// Changes its operands.
    Files,
    /// Changes its operands, or the working directory if there are none.
    FilesOrHere,
    /// Removes its operands and whatever is in them.
    Removes,
    /// Changes its last operand.
    Last,
    /// Changes its first operand.
    First,
    /// Runs its operands as a command.
    Wraps,
    /// Like `Wraps`, in an environment that the project sets up.
    Launches,
    /// Needs code to tell. It gets the words after the program's name.
    Custom(fn(&mut Shell, &[String])),
}

pub struct Program {
    pub names: &'static str,
    pub rules: &'static [(&'static str, Does)],
    pub valued: &'static str,
    pub outputs: &'static str,
    pub folder: &'static str,
    pub single_dash: bool,
}

/// An entry for the space-separated `names`.
const fn program(names: &'static str, rules: &'static [(&'static str, Does)]) -> Program {
    Program { names, rules, valued: "", outputs: "", folder: "", single_dash: false }
}

impl Program {
    /// The flags that take a value, which would otherwise be taken for an operand.
    const fn valued(self, valued: &'static str) -> Self {
        Self { valued, ..self }
    }

    /// The flags whose value is a file or folder that gets written.
    const fn outputs(self, outputs: &'static str) -> Self {
        Self { outputs, ..self }
    }

    /// The flags whose value is the directory to work in.
    const fn folder(self, folder: &'static str) -> Self {
        Self { folder, ..self }
    }

    /// Flags are whole words after one dash, as in Go's tools.
    const fn single_dash(self) -> Self {
        Self { single_dash: true, ..self }
    }

    /// What the first fitting rule says, and how many operands it matched.
    pub fn rule_for(&self, args: &Args<'_>) -> (Does, usize) {
        let fit = |&(pattern, does): &(&str, Does)| {
            let mut matched = 0;
            let fits = pattern.split_whitespace().all(|term| match term {
                "$" => matched == args.operands.len(),
                _ if term.starts_with('-') => args.has(term),
                // What follows `--` is a file, even if it is called `list`.
                _ if term != "*" && args.separator.is_some_and(|at| at <= matched) => false,
                _ => {
                    matched += 1;
                    args.operands.get(matched - 1).is_some_and(|operand| lists(term, operand))
                }
            });
            fits.then_some((does, matched))
        };
        self.rules.iter().find_map(fit).unwrap_or((Does::Run, 0))
    }
}

const TABLES: [&[Program]; 4] =
    [unix::PROGRAMS, scripting::PROGRAMS, languages::PROGRAMS, services::PROGRAMS];

/// The entry for `name`, which may end in a version, as `python3.12` and `clang-format-18` do.
pub fn find(name: &str) -> Option<&'static Program> {
    let named = |name| TABLES.into_iter().flatten().find(|program| lists(program.names, name));
    named(name)
        .or_else(|| named(name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_entry_or_rule_is_hidden_by_an_earlier_one() {
        for table in [TABLES.into_iter().flatten().collect(), Vec::from_iter(GIT)] {
            let mut seen = std::collections::BTreeSet::new();
            for program in table {
                for name in program.names.split_whitespace() {
                    assert!(seen.insert(name), "{name} is listed twice");
                }
                let mut early = program.rules.iter().rev().skip(1);
                assert!(early.all(|rule| !rule.0.is_empty()), "{}", program.names);
            }
        }
    }
}
