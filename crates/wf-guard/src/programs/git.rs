//! Git's global options, and the subcommands that the table cannot describe.

use super::{Args, RUNS_CODE, files, lists, table};
use crate::act::{Deed, HOLE, Reach};
use crate::shell::Shell;

/// Settings that only change how git shows things or whom it names.
const PLAIN_SETTINGS: &str = "color.* core.quotepath core.abbrev core.autocrlf core.whitespace \
    core.filemode user.* log.* advice.* safe.* status.* grep.* blame.* format.* column.* \
    diff.renames diff.renamelimit diff.algorithm diff.context diff.noprefix diff.mnemonicprefix \
    diff.colormoved commit.gpgsign init.defaultbranch";

pub fn git(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-C -c --git-dir --work-tree --namespace --config-env");
    args.values("-C").for_each(|folder| shell.enter(folder));
    for (flag, variable) in [("--git-dir", "GIT_DIR"), ("--work-tree", "GIT_WORK_TREE")] {
        // Whichever of the two is not scratch space decides.
        let given = args.values(flag).last().map(String::from).or(shell.scope.get(variable));
        if let Some(folder) = given.filter(|it| flag == "--git-dir" || !shell.is_scratch(it)) {
            shell.enter(folder.strip_suffix("/.git").unwrap_or(&folder));
        }
    }
    let mut command = args.tail(0).to_vec();
    for setting in args.values("-c --config-env") {
        let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
        let key = key.to_lowercase();
        if key.strip_prefix("alias.").is_some_and(|name| Some(&name) == args.operands.first()) {
            if let Some(script) = value.strip_prefix('!') {
                shell.opaque(RUNS_CODE);
                return shell.script(script);
            }
            command.splice(..1, value.split_whitespace().map(Into::into));
        } else if lists("core.pager pager.*", &key) {
            shell.subshell(|shell| shell.script(value));
        } else if !lists(PLAIN_SETTINGS, &key) {
            shell.opaque("gives git a setting that can run a program");
        }
    }
    let Some((name, rest)) = command.split_first() else { return };
    shell.record(Deed::Git(command.clone()));
    match table::GIT.iter().find(|subcommand| lists(subcommand.names, name)) {
        _ if rest == ["-h"] => {}
        Some(subcommand) => super::apply(shell, subcommand, rest),
        None => shell.opaque("is not a git command that the guard knows"),
    }
    let top = &shell.context.project;
    shell.output = match rest {
        _ if name != "rev-parse" || !shell.scope.cwd.starts_with(top) => None,
        [flag] if flag == "--show-toplevel" => Some(top.display().to_string()),
        [flag] if lists("--git-dir --absolute-git-dir", flag) => {
            Some(format!("{}/.git", top.display()))
        }
        _ => None,
    };
}

/// A subcommand that changes the repository and the files that it names.
pub fn changes_paths(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-s --source -b -B");
    let only_index = args.has("--cached --staged -S") && !args.has("-W --worktree");
    // Restoring `.` or a folder only undoes edits, so the reach is the named entry alone.
    for path in args.operands.iter().filter(|_| !only_index) {
        shell.changes(path, Reach::Entry);
    }
    shell.changes_inside(".");
}

pub fn removes_paths(shell: &mut Shell, words: &[String]) {
    shell.changes_inside(".");
    let args = Args::parse(words, "");
    args.operands.iter().for_each(|path| shell.changes(path, Reach::Tree));
}

/// `gh pr checkout`, which is `git switch` by another name.
pub fn forge_checkout(shell: &mut Shell, _: &[String]) {
    shell.record(Deed::Git(vec!["switch".into(), HOLE.into()]));
    shell.changes_inside(".");
}

pub fn apply(shell: &mut Shell, _: &[String]) {
    files::patched_files(shell);
}

pub fn init(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-b --initial-branch --template --object-format");
    shell.changes(&format!("{}/.git", args.operands.first().unwrap_or(&".")), Reach::Entry);
}

pub fn clone(shell: &mut Shell, words: &[String]) {
    let valued = "-b --branch --depth -o --origin -c --config --filter --reference -j --jobs -u";
    let args = Args::parse(words, valued);
    if args.has("-c --config -u --upload-pack --template --separate-git-dir") {
        shell.opaque(RUNS_CODE);
    }
    shell.changes(&format!("{}/.git", args.operands.get(1).unwrap_or(&HOLE)), Reach::Entry);
}

/// `submodule foreach`, `bisect run` and the like: the words after the second name are a command.
pub fn runs_command(shell: &mut Shell, words: &[String]) {
    let after_name = words.splitn(2, |word| lists("foreach run", word)).nth(1).unwrap_or_default();
    shell.opaque(RUNS_CODE);
    shell.script(&Args::parse_leading(after_name, "").tail(0).join(" "));
}

pub fn config(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-f --file --blob --type -t --default");
    let sets = match args.operands[..] {
        _ if args.has("--get* -l --list") => false,
        _ if args.has("--unset* --add --replace-all --re* -e --edit") => true,
        ["get" | "list", ..] | [] => false,
        [only] => only == "edit",
        _ => true,
    };
    match args.values("-f --file").last() {
        _ if !sets => {}
        Some(file) => shell.changes(file, Reach::Entry),
        None if args.has("--global --system") => {
            shell.record(Deed::Change("changes git's configuration"));
        }
        None => shell.changes(".git/config", Reach::Entry),
    }
}
