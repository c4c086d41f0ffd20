//! Language tools whose arguments the table cannot describe.

use super::{Args, CHANGES_REMOTE, RUNS_CODE, in_list};
use crate::action::{ActionKind, Reach};
use crate::shell::Shell;

pub fn python(shell: &mut Shell, words: &[String]) {
    let is_interpreter_flag = |word: &&String| in_list("-B -E -I -O -OO -q -s -S -u -W* -X*", word);
    let flag_count = words.iter().take_while(is_interpreter_flag).count();
    let (module, arguments) = match &words[flag_count..] {
        [only] if in_list("-V -VV -h", only) => return,
        [flag, module, rest @ ..] if flag == "-m" => (module.as_str(), rest),
        [flag, rest @ ..] if flag.len() > 2 && flag.starts_with("-m") => (&flag[2..], rest),
        [script, rest @ ..] if script.ends_with("manage.py") => ("manage.py", rest),
        _ => return shell.record_opaque(RUNS_CODE),
    };
    // Any other module may be the project's own, whatever it is called.
    if !in_list("json.tool pip black isort venv tarfile zipfile", module) {
        shell.record_opaque(RUNS_CODE);
    }
    // A module is looked up in the table as the program of the same name.
    super::follow(shell, &[&[module.to_owned()], arguments].concat());
}

/// Perl and Ruby, whose `-i` edits the files that follow the script.
pub fn perl_or_ruby(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-e -E -I -M -m -r -F");
    shell.record_opaque(RUNS_CODE);
    let flag_count = words.len() - args.words_from_operand(0).len();
    if !words[..flag_count].iter().any(|word| is_in_place_flag(word)) {
        return;
    }
    if args.has("-e -E") {
        shell.record_changes(&args.operands, Reach::Entry);
    } else if let [_script, files @ ..] = &args.operands[..] {
        shell.record_changes(files, Reach::Entry);
    }
}

/// Whether `word` is `-i`, alone or after other flags as in `-0pi.bak`.
fn is_in_place_flag(word: &str) -> bool {
    let Some(letters) = word.strip_prefix('-') else { return false };
    let is_other_flag = |letter: char| "pnlaw".contains(letter) || letter.is_numeric();
    letters.trim_start_matches(is_other_flag).starts_with('i')
}

/// `yarn NAME`, `pnpm NAME` and the like run a script of that name, or else the tool.
pub fn package_script(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-w --workspace --filter -F");
    shell.record_opaque(RUNS_CODE);
    let Some(name) = args.operands.first() else {
        // A bare `yarn` installs.
        if words.iter().all(|word| word.starts_with("--")) {
            shell.record_change_inside(".");
        }
        return;
    };
    // Flags after `--` are the script's, so they are among the operands.
    let rewrites_files =
        args.operands.iter().any(|word| in_list("--fix --write --updateSnapshot -u", word));
    if rewrites_files || in_list("install i add uninstall remove update", name) {
        shell.record_change_inside(".");
    } else if in_list("prettier eslint biome jest vitest prisma changeset rimraf", name) {
        shell.follow_call(args.words_from_operand(0));
    }
}

pub fn cargo_fmt(shell: &mut Shell, words: &[String]) {
    // These may come on either side of `--`, so the words are not sorted into flags and operands.
    const READING_WORDS: &str = "--check --help -h --version --emit=stdout stdout";
    if !words.iter().any(|word| in_list(READING_WORDS, word)) {
        shell.record_change_inside(".");
    }
}

/// Maven, Gradle and sbt, which take any number of tasks in any order.
pub fn build_tasks(shell: &mut Shell, words: &[String]) {
    const PUBLISHING_TASKS: &str = "deploy deploy:* release:* publish publishSigned publishAll* \
        publishPlugins flyway:migrate flywayMigrate jib";
    const INSTALLING_TASKS: &str = "install publishToMavenLocal publishLocal publishM2";
    const REWRITING_TASKS: &str = "spotless:apply spotlessApply fmt:format formatter:format \
        ktlintFormat ktfmtFormat scalafmt scalafmtAll scalafmtSbt scalafix scalafixAll \
        versions:set versions:use-* versions:update-* archetype:generate wrapper wrapper:wrapper \
        init rewrite:run rewriteRun --write-locks";
    shell.record_opaque(RUNS_CODE);
    for word in words {
        // `:app:publish` is the task `publish` of a Gradle subproject.
        let task = match word.rsplit_once(':') {
            Some((_subproject, task)) if word.starts_with(':') => task,
            _ => word,
        };
        if in_list(PUBLISHING_TASKS, task) {
            shell.record(ActionKind::ChangesOther(CHANGES_REMOTE));
        } else if in_list(INSTALLING_TASKS, task) {
            shell.record(ActionKind::ChangesOther("installs into the local package repository"));
        } else if in_list(REWRITING_TASKS, task) {
            shell.record_change_inside(".");
        }
    }
}
