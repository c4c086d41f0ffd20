//! What a call of a program does.
//!
//! Most programs are described in `table`. The other modules follow those that a table cannot
//! describe, because they take commands, scripts or several kinds of file as arguments.

mod args;
mod awk;
mod files;
mod find;
mod git;
mod network;
mod scan;
mod sed;
mod sql;
mod table;
mod tools;
mod wrappers;

use args::Syntax;
pub use args::{Args, in_list};
pub use git::config_args;
use table::{Does, Program};

use crate::action::{ActionKind, Reach, UNKNOWN};
use crate::shell::Shell;

const SYSTEM_FOLDERS: &str = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin";
const RUNS_CODE: &str = "runs code that the command does not show";
const CHANGES_REMOTE: &str = "changes a remote service";

/// Follows a call of the program `words[0]`.
pub fn follow(shell: &mut Shell, words: &[String]) {
    let path = words[0].as_str();
    // A bare name is taken to be the system's own program.
    let (folder, name) = path.rsplit_once('/').unwrap_or(("/bin", path));
    shell.record(ActionKind::StartsProgram);
    if path.contains(UNKNOWN) {
        shell.record_opaque("names its program only at run time");
    } else if !in_list(SYSTEM_FOLDERS, folder) {
        shell.record_opaque(RUNS_CODE);
        // The table applies to an installed copy of a tool, but not to a script of the same name.
        let is_installed_tool = folder.ends_with("bin") || in_list("wf gradlew mvnw", name);
        // In a virtual environment in the temp folder, `pip install` changes only that folder.
        let is_scratch_python = in_list("pip* python*", name) && shell.is_scratch(path);
        if !is_installed_tool || is_scratch_python {
            return;
        }
    }
    match table::find(name) {
        Some(program) => follow_table_entry(shell, program, &words[1..]),
        None => shell.record_opaque("is not a program that the guard knows"),
    }
}

/// `words` are those after the program's name.
fn follow_table_entry(shell: &mut Shell, program: &Program, words: &[String]) {
    // `+nightly` may come before the subcommand of one of Rust's tools.
    let words = match words {
        [first, rest @ ..] if first.starts_with('+') && in_list("cargo rust*", program.names) => {
            rest
        }
        _ => words,
    };
    if only_asks_for_help_or_version(words) {
        return;
    }
    let syntax = Syntax {
        valued: &[program.valued, program.outputs, program.folder],
        single_dash: program.single_dash,
        flags_end_at_operand: program.is_wrapper(),
    };
    let args = Args::parse_with(words, syntax);
    let (does, operands_matched) = program.first_matching_rule(&args);
    // After a wrapper, the flag may belong to another command among the arguments.
    if args.has("--help") && !matches!(does, Does::Wraps | Does::Launches | Does::Custom(_)) {
        // The project's own code need not honour the flag.
        if matches!(does, Does::Run) {
            shell.record_opaque(RUNS_CODE);
        }
        return;
    }
    shell.enter_each(args.values(program.folder));
    if !matches!(does, Does::Launches) {
        record_outputs(shell, args.values(program.outputs), Reach::Entry);
    }

    let operands = args.operands[operands_matched..].iter().copied();
    let has_operands = operands.len() > 0;
    match does {
        Does::Read => {}
        // Alone, these flags ask for help or the version. Other programs give them other meanings.
        Does::Here | Does::FilesOrHere | Does::Remote if words == ["-h"] || words == ["-V"] => {}
        Does::Files => record_outputs(shell, operands, Reach::Entry),
        Does::FilesOrHere if has_operands => record_outputs(shell, operands, Reach::Entry),
        Does::Removes => record_outputs(shell, operands, Reach::Tree),
        Does::First => record_outputs(shell, operands.take(1), Reach::Entry),
        Does::Last => record_outputs(shell, operands.rev().take(1), Reach::Entry),
        Does::Here | Does::FilesOrHere => {
            shell.record_change_inside(".");
            shell.record_opaque(RUNS_CODE);
        }
        Does::Run => shell.record_opaque(RUNS_CODE),
        Does::System => shell.record(ActionKind::ChangesOther("changes this machine")),
        Does::Remote => shell.record(ActionKind::ChangesOther(CHANGES_REMOTE)),
        Does::Wraps => shell.follow_call(args.words_from_operand(operands_matched)),
        Does::Launches => follow_launched(shell, args.words_from_operand(operands_matched)),
        Does::Custom(follow) => follow(shell, words),
    }
}

fn only_asks_for_help_or_version(words: &[String]) -> bool {
    let words: Vec<&String> = words.iter().filter(|word| *word != "--verbose").collect();
    matches!(words[..], [only] if in_list("--help --version -version", only))
}

/// Records a change to each of `names` but `-`, which stands for the standard output.
fn record_outputs<'a>(shell: &mut Shell, names: impl Iterator<Item = &'a str>, reach: Reach) {
    for name in names.filter(|name| *name != "-") {
        shell.record_change(name, reach);
    }
}

/// Follows the command that `npx`, `uv run` or the like starts.
fn follow_launched(shell: &mut Shell, command: &[String]) {
    shell.record_opaque(RUNS_CODE);
    let mut command = command.to_vec();
    // In `npm exec tool -- --flag` the separator is npm's.
    if command.get(1).is_some_and(|word| word == "--") {
        command.remove(1);
    }
    // `prettier@3` is a package and its version, but the `@` of `@scope/tool` is part of the name.
    if let Some(name) = command.first_mut()
        && let Some(version_start @ 1..) = name.rfind('@')
    {
        name.truncate(version_start);
    }
    shell.follow_call(&command);
}
