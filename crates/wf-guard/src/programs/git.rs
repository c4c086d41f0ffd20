//! Git's global options, and the subcommands that the table cannot describe.

use super::args::words_after;
use super::{Args, RUNS_CODE, in_list, table};
use crate::action::{ActionKind, Reach, UNKNOWN};
use crate::shell::Shell;

/// Settings that only change how git shows things or whom it names.
const HARMLESS_SETTINGS: &str = "color.* core.quotepath core.abbrev core.autocrlf core.whitespace \
    core.filemode user.* log.* advice.* safe.* status.* grep.* blame.* format.* column.* \
    diff.renames diff.renamelimit diff.algorithm diff.context diff.noprefix diff.mnemonicprefix \
    diff.colormoved commit.gpgsign init.defaultbranch";

pub fn git(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-C -c --git-dir --work-tree --namespace --config-env");
    enter_repository(shell, &args);

    let written_subcommand = args.operands.first().copied();
    let mut command = args.words_from_operand(0).to_vec();
    for setting in args.values("-c --config-env") {
        let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
        let key = key.to_lowercase();
        if let Some(alias) = key.strip_prefix("alias.")
            && Some(alias) == written_subcommand
        {
            if let Some(script) = value.strip_prefix('!') {
                shell.record_opaque(RUNS_CODE);
                shell.follow_script(script);
                return;
            }
            command.splice(..1, value.split_whitespace().map(String::from));
        } else if in_list("core.pager pager.*", &key) {
            shell.follow_in_subshell(value);
        } else if !in_list(HARMLESS_SETTINGS, &key) {
            shell.record_opaque("gives git a setting that can run a program");
        }
    }

    let Some((subcommand, rest)) = command.split_first() else { return };
    shell.record(ActionKind::CallsGit(command.clone()));
    let only_asks_for_help = rest == ["-h"];
    if !only_asks_for_help {
        match table::find_git_subcommand(subcommand) {
            Some(entry) => super::follow_table_entry(shell, entry, rest),
            None => shell.record_opaque("is not a git command that the guard knows"),
        }
    }
    shell.output = known_output(shell, subcommand, rest);
}

/// Moves to the folder that git's changes count against.
fn enter_repository(shell: &mut Shell, args: &Args<'_>) {
    shell.enter_each(args.values("-C"));
    if let Some(git_dir) = flag_or_variable(shell, args, "--git-dir", "GIT_DIR") {
        shell.enter(without_dot_git(&git_dir));
    }
    // A work tree in the temp folder must not hide a change to the repository itself.
    if let Some(work_tree) = flag_or_variable(shell, args, "--work-tree", "GIT_WORK_TREE")
        && !shell.is_scratch(&work_tree)
    {
        shell.enter(without_dot_git(&work_tree));
    }
}

fn flag_or_variable(shell: &Shell, args: &Args<'_>, flag: &str, variable: &str) -> Option<String> {
    args.values(flag).last().map(String::from).or_else(|| shell.scope.get(variable))
}

fn without_dot_git(folder: &str) -> &str {
    folder.strip_suffix("/.git").unwrap_or(folder)
}

/// What git prints when it is asked where the project is, as in `cd $(git rev-parse …)`.
fn known_output(shell: &Shell, subcommand: &str, words: &[String]) -> Option<String> {
    let top = &shell.context.project;
    if subcommand != "rev-parse" || !shell.scope.cwd.starts_with(top) {
        return None;
    }
    let words = words.iter().map(String::as_str).filter(|word| !word.starts_with("--path-format"));
    match words.collect::<Vec<_>>()[..] {
        ["--show-toplevel"] => Some(top.display().to_string()),
        ["--git-dir" | "--absolute-git-dir" | "--git-common-dir"] => {
            Some(format!("{}/.git", top.display()))
        }
        ["--git-path", path] => Some(format!("{}/.git/{path}", top.display())),
        _ => None,
    }
}

/// `checkout` and `restore`, which change the repository and the files that they name.
pub fn checkout_or_restore(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-s --source -b -B");
    let only_changes_index = args.has("--cached --staged -S") && !args.has("-W --worktree");
    if !only_changes_index {
        // Restoring `.` or a folder only undoes edits, so it does not count as changing all in it.
        shell.record_changes(&args.operands, Reach::Entry);
    }
    shell.record_change_inside(".");
}

pub fn rm(shell: &mut Shell, words: &[String]) {
    shell.record_change_inside(".");
    shell.record_changes(&Args::parse(words, "").operands, Reach::Tree);
}

/// `gh pr checkout`, which is `git switch` by another name.
pub fn forge_checkout(shell: &mut Shell, _words: &[String]) {
    shell.record(ActionKind::CallsGit(vec!["switch".into(), UNKNOWN.into()]));
    shell.record_change_inside(".");
}

/// `gh repo set-default`, which marks a remote as the one that pull requests go to.
pub fn forge_default(shell: &mut Shell, _words: &[String]) {
    shell.record(ActionKind::CallsGit(vec!["remote".into(), "set-default".into()]));
    shell.record_change_inside(".");
}

/// A hook manager's command that installs or removes its hooks.
pub fn manages_hooks(shell: &mut Shell, _words: &[String]) {
    shell.record_change(".git/hooks", Reach::Entry);
    shell.record_opaque(RUNS_CODE);
}

pub fn init(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-b --initial-branch --template --object-format");
    let folder = args.operands.first().unwrap_or(&".");
    shell.record_change(&format!("{folder}/.git"), Reach::Entry);
}

pub fn clone(shell: &mut Shell, words: &[String]) {
    let valued = "-b --branch --depth -o --origin -c --config --filter --reference -j --jobs -u";
    let args = Args::parse(words, valued);
    if args.has("-c --config -u --upload-pack --template --separate-git-dir") {
        shell.record_opaque(RUNS_CODE);
    }
    let folder = args.operands.get(1).unwrap_or(&UNKNOWN);
    shell.record_change(&format!("{folder}/.git"), Reach::Entry);
}

/// `submodule foreach` and the like, whose remaining words are shell text.
pub fn runs_command(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words_after(words, "foreach run"), "");
    shell.record_opaque(RUNS_CODE);
    shell.follow_script(&args.words_from_operand(0).join(" "));
}

pub fn config(shell: &mut Shell, words: &[String]) {
    let args = config_args(words);
    if !changes_config(&args) {
        return;
    }
    if let Some(file) = args.values("-f --file").last() {
        shell.record_change(file, Reach::Entry);
    } else if args.has("--global") {
        let in_home = format!("{}/.gitconfig", shell.scope.get_or_unknown("HOME"));
        shell.record_change(&shell.scope.get("GIT_CONFIG_GLOBAL").unwrap_or(in_home), Reach::Entry);
    } else if args.has("--system") {
        shell.record_change("/etc/gitconfig", Reach::Entry);
    } else {
        shell.record_change(".git/config", Reach::Entry);
    }
}

/// Sorts the words after `git config`.
pub fn config_args(words: &[String]) -> Args<'_> {
    Args::parse(words, "-f --file --blob --type -t --default --comment --value")
}

fn changes_config(args: &Args<'_>) -> bool {
    if args.has("--get* -l --list") {
        return false;
    }
    if args.has("--unset* --add --replace-all --re* -e --edit") {
        return true;
    }
    match args.operands[..] {
        [] | ["get" | "list", ..] => false,
        ["edit"] => true,
        [_key] => false,
        [_key, _value, ..] => true,
    }
}
