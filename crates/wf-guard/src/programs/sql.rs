//! Database clients, whose SQL shows whether they write.

use super::{Args, CHANGES_REMOTE, RUNS_CODE, Syntax, in_list};
use crate::Effect;
use crate::action::{ActionKind, Reach, UNKNOWN};
use crate::shell::{Input, Shell};

/// The first words of statements that change data.
const WRITING_STATEMENTS: &str = "insert update delete create drop alter truncate grant revoke \
    merge vacuum reindex analyze attach copy replace";
/// The first words of statements that change nothing by themselves.
const READING_STATEMENTS: &str = "select with explain show describe desc values table begin commit \
    rollback end use pragma \\d* \\l* \\x";
/// Words that make a statement change data wherever they stand, as in `with … delete`.
const WRITING_WORDS: &str = "insert update delete writefile";
/// SQLite's own commands that only show things.
const READING_DOT_COMMANDS: &str = ".schema .tables .indexes .indices .dump .mode .header* \
    .databases .dbinfo .fullschema .width .show .timer .separator .nullvalue .print .quit .exit";

/// SQLite and DuckDB, whose database is a file.
pub fn sqlite(shell: &mut Shell, words: &[String]) {
    let valued = &["-cmd -c -init -separator -nullvalue -newline"];
    let args = Args::parse_with(words, Syntax { valued, single_dash: true, ..Syntax::default() });
    let (&database, statements) = args.operands.split_first().unwrap_or((&":memory:", &[]));
    if args.has("-init") {
        shell.record_opaque(RUNS_CODE);
    }
    let given: Vec<&str> = args.values("-c").chain(statements.iter().copied()).collect();
    let mut scripts = given_or_input(shell, &given);
    scripts.extend(args.values("-cmd").map(String::from));

    let opens_file_to_write = database != ":memory:" && !args.has("-readonly --readonly");
    for script in scripts {
        match follow_sqlite_script(shell, &script) {
            Effect::Read => {}
            Effect::Write if opens_file_to_write => shell.record_change(database, Reach::Entry),
            // A writing statement can still reach other files, as `attach` does.
            Effect::Write | Effect::Opaque => shell.record_opaque(RUNS_CODE),
        }
    }
}

/// Records what the dot commands in `script` do, and returns its effect on the database.
fn follow_sqlite_script(shell: &mut Shell, script: &str) -> Effect {
    let (dot_commands, sql_lines): (Vec<&str>, Vec<&str>) =
        script.lines().map(str::trim).partition(|line| line.starts_with('.'));
    let mut effect = effect_of_sql(&sql_lines.join("\n"));
    for command in dot_commands {
        let words: Vec<&str> = command.split_whitespace().collect();
        match words[..] {
            [".output" | ".once" | ".backup" | ".save" | ".clone", .., file] => {
                shell.record_change(file.trim_matches(['\'', '"']), Reach::Entry);
            }
            [".import" | ".restore", ..] => effect = Effect::Write,
            [name, ..] if in_list(READING_DOT_COMMANDS, name) => {}
            _ => shell.record_opaque(RUNS_CODE),
        }
    }
    effect
}

/// A client of a database server. The sandbox does not protect the server, so whatever is not
/// known to read counts as a change.
pub fn server_client(shell: &mut Shell, words: &[String]) {
    const SQL_FLAGS: &str = "-c --command -e --execute";
    let args = Args::parse(words, &format!("{SQL_FLAGS} -f --file -h -u -U -d -P -o"));
    shell.record_opaque(RUNS_CODE);
    for file in args.values("-o") {
        shell.record_change(file, Reach::Entry);
    }
    let given: Vec<&str> = args.values(SQL_FLAGS).collect();
    let scripts = given_or_input(shell, &given);
    if args.has("-f --file") || scripts.iter().any(|sql| effect_of_sql(sql) != Effect::Read) {
        shell.record(ActionKind::ChangesOther(CHANGES_REMOTE));
    }
}

/// The scripts that are `given` as arguments, or else the one on standard input.
fn given_or_input(shell: &Shell, given: &[&str]) -> Vec<String> {
    if !given.is_empty() {
        return given.iter().map(|&script| script.to_owned()).collect();
    }
    match &shell.input {
        Input::Nothing => Vec::new(),
        Input::Text(text) => vec![text.clone()],
        Input::Unknown => vec![UNKNOWN.into()],
    }
}

/// The strictest effect that a statement of `sql` has on the database.
fn effect_of_sql(sql: &str) -> Effect {
    let mut effect = if sql.contains(UNKNOWN) { Effect::Opaque } else { Effect::Read };
    for statement in without_strings_and_comments(&sql.to_lowercase()).split(';') {
        effect = effect.max(effect_of_statement(statement));
    }
    effect
}

fn without_strings_and_comments(sql: &str) -> String {
    // Every second piece between quotes is the inside of a string.
    let without_strings: String = sql.split('\'').step_by(2).collect();
    let lines = without_strings.lines().filter_map(|line| line.split("--").next());
    lines.collect::<Vec<_>>().join(" ")
}

fn effect_of_statement(statement: &str) -> Effect {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '\\';
    let mut words = statement.split(is_separator).filter(|word| !word.is_empty());
    let Some(first) = words.next() else { return Effect::Read };
    let sets_pragma = first == "pragma" && statement.contains('=');
    let has_writing_word = first != "explain" && words.any(|word| in_list(WRITING_WORDS, word));
    if in_list(WRITING_STATEMENTS, first) || sets_pragma || has_writing_word {
        Effect::Write
    } else if in_list(READING_STATEMENTS, first) {
        Effect::Read
    } else {
        Effect::Opaque
    }
}
