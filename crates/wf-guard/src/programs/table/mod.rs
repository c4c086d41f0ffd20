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

use super::{Args, in_list};
use crate::shell::Shell;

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

/// An entry of the table. The methods of the same names describe the other fields.
pub struct Program {
    pub names: &'static str,
    /// Each rule is a pattern and what a call that fits it does.
    rules: &'static [(&'static str, Does)],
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

    /// Whether the program's operands are, by default, another command.
    pub fn is_wrapper(&self) -> bool {
        let Some((pattern, Does::Wraps | Does::Launches)) = self.rules.last() else { return false };
        // One subcommand that starts programs, such as `go tool`, does not make the others do so.
        !pattern.starts_with(char::is_alphabetic)
    }

    /// What the first rule that fits a call says, and how many operands its pattern took, such as
    /// one for the subcommand in `fmt --check`.
    pub fn first_matching_rule(&self, args: &Args<'_>) -> (Does, usize) {
        let fits = |&(pattern, does)| Some((does, match_pattern(pattern, args)?));
        self.rules.iter().find_map(fits).unwrap_or((Does::Run, 0))
    }
}

/// How many operands `pattern` takes, or `None` if it does not fit.
fn match_pattern(pattern: &str, args: &Args<'_>) -> Option<usize> {
    let mut operands_matched = 0;
    for term in pattern.split_whitespace() {
        let fits = if term == "$" {
            operands_matched == args.operands.len()
        } else if term.starts_with('-') {
            args.has(term)
        } else {
            let index = operands_matched;
            operands_matched += 1;
            operand_fits(term, args, index)
        };
        if !fits {
            return None;
        }
    }
    Some(operands_matched)
}

fn operand_fits(term: &str, args: &Args<'_>, index: usize) -> bool {
    let Some(operand) = args.operands.get(index) else { return false };
    // What follows `--` is a file and not a subcommand, even if it is called `list`.
    let follows_separator = args.separator.is_some_and(|separator| separator <= index);
    term == "*" || (!follows_separator && in_list(term, operand))
}

const TABLES: [&[Program]; 4] =
    [unix::PROGRAMS, scripting::PROGRAMS, languages::PROGRAMS, services::PROGRAMS];

/// The entry for `name`, which may end in a version, as `python3.12` and `clang-format-18` do.
pub fn find(name: &str) -> Option<&'static Program> {
    let without_version = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    let find_exactly = |name| TABLES.into_iter().flatten().find(|entry| in_list(entry.names, name));
    find_exactly(name).or_else(|| find_exactly(without_version))
}

pub fn find_git_subcommand(name: &str) -> Option<&'static Program> {
    git::SUBCOMMANDS.iter().find(|subcommand| in_list(subcommand.names, name))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_entry_or_rule_is_hidden_by_an_earlier_one() {
        assert_nothing_is_hidden(TABLES.into_iter().flatten());
        assert_nothing_is_hidden(git::SUBCOMMANDS.iter());
    }

    fn assert_nothing_is_hidden(programs: impl Iterator<Item = &'static Program>) {
        let mut seen = BTreeSet::new();
        for program in programs {
            for name in program.names.split_whitespace() {
                assert!(seen.insert(name), "{name} is listed twice");
            }
            let Some((_last, earlier_rules)) = program.rules.split_last() else { continue };
            for (pattern, _) in earlier_rules {
                assert!(!pattern.is_empty(), "{}: an early rule fits every call", program.names);
            }
        }
    }
}
