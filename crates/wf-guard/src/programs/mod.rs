//! Looks a command up in the `table`. The other modules read the programs that a table cannot
//! describe: those that take commands, scripts or several kinds of file as arguments.

mod args;
mod files;
mod git;
mod network;
mod scripts;
mod table;
mod tools;
mod wrappers;

use args::Syntax;
pub use args::{Args, lists};
use table::{Does, Program};

use crate::act::{Deed, HOLE, Reach};
use crate::shell::Shell;

const SYSTEM_FOLDERS: &str = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin";
const RUNS_CODE: &str = "runs code that the command does not show";
const CHANGES_REMOTE: &str = "changes a remote service";

/// Follows a call of the program `words[0]`.
pub fn run(shell: &mut Shell, words: &[String]) {
    let (folder, name) = words[0].rsplit_once('/').unwrap_or(("/bin", &words[0]));
    shell.record(Deed::Start);
    if words[0].contains(HOLE) {
        shell.opaque("names its program only at run time");
    } else if !lists(SYSTEM_FOLDERS, folder) {
        shell.opaque(RUNS_CODE);
        // A script may share a tool's name; an installed copy of the tool does what the tool does.
        let is_tool = folder.ends_with("bin") || lists("wf gradlew mvnw", name);
        if !is_tool || (shell.is_scratch(&words[0]) && lists("pip* python*", name)) {
            return;
        }
    }
    match table::find(name) {
        Some(program) => apply(shell, program, &words[1..]),
        None => shell.opaque("is not a program that the guard knows"),
    }
}

fn apply(shell: &mut Shell, program: &Program, words: &[String]) {
    // `+nightly` picks a toolchain, ahead of the subcommand.
    let has_toolchain = lists("cargo rust*", program.names)
        && words.first().is_some_and(|word| word.starts_with('+'));
    let words = &words[usize::from(has_toolchain)..];
    let syntax = Syntax {
        valued: &[program.valued, program.outputs, program.folder],
        single_dash: program.single_dash,
        leading: matches!(program.rules.last(), Some((_, Does::Wraps | Does::Launches))),
    };
    let question = words.iter().filter(|word| *word != "--verbose").collect::<Vec<_>>();
    if matches!(question[..], [only] if lists("--help --version -version", only)) {
        return;
    }
    let args = Args::with(words, syntax);
    let (does, matched) = program.rule_for(&args);
    let operands = &args.operands[matched..];
    if !matches!(does, Does::Wraps | Does::Launches | Does::Custom(_)) && args.has("--help") {
        if matches!(does, Does::Run) {
            shell.opaque(RUNS_CODE);
        }
        return;
    }
    args.values(program.folder).for_each(|folder| shell.enter(folder));
    let mut change = |names: &[&str], reach| {
        names.iter().filter(|name| **name != "-").for_each(|name| shell.changes(name, reach));
    };
    if !matches!(does, Does::Launches) {
        change(&args.values(program.outputs).collect::<Vec<_>>(), Reach::Entry);
    }
    match does {
        Does::Read => {}
        Does::Here | Does::FilesOrHere | Does::Remote if words == ["-h"] || words == ["-V"] => {}
        Does::Files => change(operands, Reach::Entry),
        Does::FilesOrHere if !operands.is_empty() => change(operands, Reach::Entry),
        Does::Removes => change(operands, Reach::Tree),
        Does::First => change(&operands[..operands.len().min(1)], Reach::Entry),
        Does::Last => change(&operands[operands.len().saturating_sub(1)..], Reach::Entry),
        Does::Here | Does::FilesOrHere => {
            shell.changes_inside(".");
            shell.opaque(RUNS_CODE);
        }
        Does::Run => shell.opaque(RUNS_CODE),
        Does::System => shell.record(Deed::Change("changes this machine")),
        Does::Remote => shell.record(Deed::Change(CHANGES_REMOTE)),
        Does::Wraps => shell.call(args.tail(matched)),
        Does::Launches => {
            shell.opaque(RUNS_CODE);
            let mut command = args.tail(matched).to_vec();
            // In `npm exec tool -- --flag` the separator is npm's.
            if command.get(1).is_some_and(|word| word == "--") {
                command.remove(1);
            }
            // `prettier@3` is a package and its version.
            if let Some(name) = command.first_mut() {
                name.truncate(name.rfind('@').filter(|at| *at > 0).unwrap_or(name.len()));
            }
            shell.call(&command);
        }
        Does::Custom(follow) => follow(shell, words),
    }
}
