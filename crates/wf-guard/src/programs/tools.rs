//! Language tools whose arguments the table cannot describe.

use super::{Args, CHANGES_REMOTE, RUNS_CODE, lists};
use crate::act::{Deed, Reach};
use crate::shell::Shell;

pub fn python(shell: &mut Shell, words: &[String]) {
    let is_flag = |word: &String| lists("-B -E -I -O -OO -q -s -S -u -W* -X*", word);
    let words = &words[words.iter().take_while(|word| is_flag(word)).count()..];
    let command = match words {
        [only] if lists("-V -VV -h", only) => return,
        [flag, command @ ..] if flag == "-m" && !command.is_empty() => command.to_vec(),
        [first, rest @ ..] if first.len() > 2 && first.starts_with("-m") => {
            [&[first[2..].to_owned()], rest].concat()
        }
        [script, rest @ ..] if script.ends_with("manage.py") => {
            [&["manage.py".to_owned()], rest].concat()
        }
        _ => return shell.opaque(RUNS_CODE),
    };
    // Any other module may be the project's own, whatever it is called.
    if !lists("json.tool pip black isort venv tarfile zipfile", &command[0]) {
        shell.opaque(RUNS_CODE);
    }
    super::run(shell, &command);
}

/// Perl and Ruby, whose `-i` edits the files that follow the script.
pub fn line_editor(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-e -E -I -M -m -r -F");
    let is_in_place = |word: &String| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        letters.trim_start_matches(|c: char| "pnlaw".contains(c) || c.is_numeric()).starts_with('i')
    };
    shell.opaque(RUNS_CODE);
    if words[..words.len() - args.tail(0).len()].iter().any(is_in_place) {
        let files = args.operands.iter().skip(usize::from(!args.has("-e -E")));
        files.for_each(|file| shell.changes(file, Reach::Entry));
    }
}

/// `yarn NAME`, `pnpm NAME` and the like run a script of that name, or else the tool.
pub fn package_script(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-w --workspace --filter -F");
    shell.opaque(RUNS_CODE);
    match args.operands[..] {
        // A bare `yarn` installs.
        [] if words.iter().all(|word| word.starts_with("--")) => shell.changes_inside("."),
        [name, ..] if lists("install i add uninstall remove update", name) => {
            shell.changes_inside(".");
        }
        _ if args.operands.iter().any(|word| lists("--fix --write --updateSnapshot -u", word)) => {
            shell.changes_inside(".");
        }
        [name, ..] if lists("prettier eslint biome jest vitest prisma changeset rimraf", name) => {
            shell.call(args.tail(0));
        }
        _ => {}
    }
}

/// The flag that makes it a check may come on either side of `--`.
pub fn cargo_fmt(shell: &mut Shell, words: &[String]) {
    if !words.iter().any(|word| lists("--check --help -h --version --emit=stdout stdout", word)) {
        shell.changes_inside(".");
    }
}

/// Maven, Gradle and sbt, which take any number of tasks in any order.
pub fn build_tasks(shell: &mut Shell, words: &[String]) {
    const REMOTE: &str = "deploy deploy:* release:* publish publishSigned publishAll* publishPlugins \
        flyway:migrate flywayMigrate jib";
    const SYSTEM: &str = "install publishToMavenLocal publishLocal publishM2";
    const HERE: &str = "spotless:apply spotlessApply fmt:format formatter:format ktlintFormat \
        ktfmtFormat scalafmt scalafmtAll scalafmtSbt scalafix scalafixAll versions:set versions:use-* \
        versions:update-* archetype:generate wrapper wrapper:wrapper init rewrite:run rewriteRun \
        --write-locks";
    shell.opaque(RUNS_CODE);
    for word in words {
        // `:app:publish` is a task of a Gradle subproject.
        let task = word.rsplit(':').next().filter(|_| word.starts_with(':')).unwrap_or(word);
        if lists(REMOTE, task) {
            shell.record(Deed::Change(CHANGES_REMOTE));
        } else if lists(SYSTEM, task) {
            shell.record(Deed::Change("installs into the local package repository"));
        } else if lists(HERE, task) {
            shell.changes_inside(".");
        }
    }
}
