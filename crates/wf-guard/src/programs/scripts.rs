//! Small languages whose scripts show whether they write: sed, awk and SQL.

use super::{Args, CHANGES_REMOTE, RUNS_CODE, lists};
use crate::act::{Deed, HOLE, Reach};
use crate::shell::{Input, Shell};

/// The text up to the next unescaped `delimiter`, and what follows that.
fn delimited(text: &str, delimiter: char, has_classes: bool) -> Option<(&str, &str)> {
    let mut characters = text.char_indices();
    let mut class_start = None;
    while let Some((at, character)) = characters.next() {
        match (character, class_start) {
            (']', Some(start)) if ends_class(&text[start..at]) => class_start = None,
            (_, Some(_)) => {}
            ('\\', _) => _ = characters.next(),
            _ if character == delimiter => {
                return Some((&text[..at], &text[at + delimiter.len_utf8()..]));
            }
            ('[', _) if has_classes && text[at..].contains(']') => class_start = Some(at),
            _ => {}
        }
    }
    None
}

/// Whether a `]` after `class` closes it, which it does not in `[]a]` or `[[:alpha:]a]`.
fn ends_class(class: &str) -> bool {
    let closes_name = class.ends_with(':') && class[1..].contains("[:");
    !closes_name && !matches!(class, "[" | "[^")
}

fn first_char(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    Some((characters.next()?, characters.as_str()))
}

fn line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

pub fn sed(shell: &mut Shell, words: &[String]) {
    // The suffix in `-i.bak` is not more flags, and BSD's `-i ''` is not the script.
    let words: Vec<String> = (words.iter().filter(|word| !word.is_empty()))
        .map(|word| match word.split_once('i') {
            Some((flags, _)) if flags.starts_with('-') && !flags[1..].contains(['-', 'e', 'f']) => {
                format!("{flags}i")
            }
            _ => word.clone(),
        })
        .collect();
    let args = Args::parse(&words, "-e --expression -f --file -l --line-length");
    let mut scripts: Vec<_> = args.values("-e --expression").collect();
    let mut files = &args.operands[..];
    if args.has("-f --file") {
        shell.opaque(RUNS_CODE);
    } else if let ([script, rest @ ..], true) = (files, scripts.is_empty()) {
        scripts.push(script);
        files = rest;
    }
    if args.has("-i -I --i*") {
        let files = if files.is_empty() { &[HOLE] } else { files };
        files.iter().for_each(|file| shell.changes(file, Reach::Entry));
    }
    let script = scripts.join("\n");
    if script == HOLE || sed_script(shell, &script).is_none() {
        shell.opaque("has a sed script that the guard cannot follow");
    }
}

fn sed_script(shell: &mut Shell, mut script: &str) -> Option<()> {
    while let Some((command, mut rest)) = first_char(script) {
        match command {
            '/' => rest = delimited(rest, '/', true)?.1,
            '\\' => rest = first_char(rest).and_then(|(end, rest)| delimited(rest, end, true))?.1,
            's' | 'y' => {
                let (end, pattern) = first_char(rest)?;
                rest = delimited(delimited(pattern, end, command == 's')?.1, end, false)?.1;
                // The flags `w` and `e` read like the commands of those names.
                rest = rest.trim_start_matches(|c: char| "gpiImM".contains(c) || c.is_numeric());
            }
            'w' | 'W' | 'e' => {
                let argument;
                (argument, rest) = line(rest);
                if command == 'e' {
                    shell.opaque(RUNS_CODE);
                    shell.subshell(|shell| shell.script(argument));
                } else {
                    shell.changes(argument.trim(), Reach::Entry);
                }
            }
            'a' | 'i' | 'c' => rest = delimited(rest, '\n', false).map_or("", |text| text.1),
            'r' | 'R' | '#' => rest = line(rest).1,
            ':' | 'b' | 't' | 'T' => rest = rest.trim_start_matches(|c| c != ';' && c != '\n'),
            '0'..='9' => {}
            _ if " \t\n;{}!,$~+=IMdDgGhHlnNpPqQxzF".contains(command) || HOLE.contains(command) => {
            }
            _ => return None,
        }
        script = rest;
    }
    Some(())
}

pub fn awk(shell: &mut Shell, words: &[String]) {
    let valued = "-F -v -f -e -i -l -E --file --source --include --assign --field-separator";
    let args = Args::parse_leading(words, valued);
    let mut programs: Vec<_> = args.values("-e --source").collect();
    let mut files = &args.operands[..];
    let in_place = args.has("-i=inplace* --include=inplace*");
    if args.has("-f --file -E -l -o -p -d") || (args.has("-i --include") && !in_place) {
        shell.opaque(RUNS_CODE);
    } else if let ([program, rest @ ..], true) = (files, programs.is_empty()) {
        programs.push(program);
        files = rest;
    }
    if in_place {
        files.iter().for_each(|file| shell.changes(file, Reach::Entry));
    }
    for program in programs {
        match awk_tokens(program).filter(|_| program != HOLE) {
            Some(tokens) => awk_program(shell, &tokens, &args),
            None => shell.opaque("has an awk program that the guard cannot follow"),
        }
    }
    shell.output = None;
}

/// Strings keep their opening quote; regular expressions and comments are dropped.
fn awk_tokens(mut program: &str) -> Option<Vec<&str>> {
    let is_word = |c: char| c.is_alphanumeric() || "_$.".contains(c);
    let mut tokens: Vec<&str> = Vec::new();
    while let Some((first, mut rest)) = first_char(program) {
        let follows_value = tokens.last().is_some_and(|last| {
            (last.starts_with(is_word) && !lists("print printf return", last))
                || last.starts_with([')', ']', '"', '+', '-'])
        });
        match first {
            ' ' | '\t' => {}
            '\\' => rest = rest.trim_start_matches('\n'),
            '\n' if tokens.last() == Some(&",") => {}
            '#' => rest = rest.trim_start_matches(|c| c != '\n'),
            '/' if !follows_value => rest = delimited(rest, '/', true)?.1,
            '"' => {
                let text;
                (text, rest) = delimited(rest, '"', false)?;
                tokens.push(&program[..=text.len()]);
            }
            _ => {
                if is_word(first) {
                    rest = rest.trim_start_matches(is_word);
                } else if ["||", ">>", ">=", "|&"].iter().any(|pair| program.starts_with(pair)) {
                    rest = &rest[1..];
                }
                tokens.push(&program[..program.len() - rest.len()]);
            }
        }
        program = rest;
    }
    Some(tokens)
}

fn awk_program(shell: &mut Shell, tokens: &[&str], args: &Args<'_>) {
    // The string that the expression at the start of `tokens` gives.
    let string = |tokens: &[&str]| -> String {
        let pieces = tokens.iter().take_while(|token| !lists("; } ) \n", token));
        let value = |token: &&str| {
            let given = args.values("-v").find_map(|it| it.strip_prefix(*token)?.strip_prefix('='));
            token.strip_prefix('"').or(given).unwrap_or(HOLE).replace("\\\"", "\"")
        };
        pieces.filter(|token| **token != "(").map(value).collect()
    };
    let run = |shell: &mut Shell, command: String| {
        shell.opaque(RUNS_CODE);
        shell.subshell(|shell| shell.script(&command));
    };
    let (mut depth, mut printing_at) = (0, None);
    for (index, token) in tokens.iter().enumerate() {
        let after = &tokens[index + 1..];
        match *token {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            "print" | "printf" => printing_at = Some(depth),
            ";" | "}" | "\n" => printing_at = None,
            ">" | ">>" if printing_at == Some(depth) => shell.changes(&string(after), Reach::Entry),
            "|" | "|&" if after.first() == Some(&"getline") => {
                run(shell, string(&tokens[index.saturating_sub(1)..index]));
            }
            "|" | "|&" | "system" => run(shell, string(after)),
            "@" => shell.opaque(RUNS_CODE),
            _ => {}
        }
    }
}

/// Whether SQL has a statement that changes data; `None` if it has one that is not understood.
fn sql_writes(sql: &str) -> Option<bool> {
    const CHANGES: &str = "insert update delete create drop alter truncate grant revoke merge \
        vacuum reindex analyze attach copy replace";
    const QUERIES: &str = "select with explain show describe desc values table begin commit \
        rollback end use pragma \\d* \\l* \\x";
    let unquoted: String = sql.to_lowercase().split('\'').step_by(2).collect();
    let lines = unquoted.lines().map(|line| line.split("--").next().unwrap_or_default());
    let mut understood = !sql.contains(HOLE);
    for statement in lines.collect::<Vec<_>>().join(" ").split(';') {
        let mut words = statement.split(|c: char| !c.is_alphanumeric() && !"_\\".contains(c));
        let Some(first) = words.find(|word| !word.is_empty()) else { continue };
        if lists(CHANGES, first)
            || (first == "pragma" && statement.contains('='))
            || (first != "explain" && words.any(|it| lists("insert update delete writefile", it)))
        {
            return Some(true);
        }
        understood &= lists(QUERIES, first);
    }
    understood.then_some(false)
}

/// The scripts given as arguments, or else on standard input.
fn scripts(shell: &Shell, given: Vec<&str>) -> Vec<String> {
    match &shell.input {
        _ if !given.is_empty() => given.into_iter().map(Into::into).collect(),
        Input::Nothing => Vec::new(),
        Input::Text(text) => vec![text.clone()],
        Input::Unknown => vec![HOLE.into()],
    }
}

pub fn sqlite(shell: &mut Shell, words: &[String]) {
    const SHOWING: &str = ".schema .tables .indexes .indices .dump .mode .header* .databases \
        .dbinfo .fullschema .width .show .timer .separator .nullvalue .print .quit .exit";
    let valued = &["-cmd -c -init -separator -nullvalue -newline"];
    let args = Args::with(words, super::Syntax { valued, single_dash: true, leading: false });
    let (database, given) = args.operands.split_first().unwrap_or((&":memory:", &[]));
    if args.has("-init") {
        shell.opaque(RUNS_CODE);
    }
    let mut scripts = scripts(shell, args.values("-c").chain(given.iter().copied()).collect());
    scripts.extend(args.values("-cmd").map(Into::into));
    for script in scripts {
        let (dotted, sql): (Vec<_>, Vec<_>) =
            script.lines().map(str::trim).partition(|line| line.starts_with('.'));
        let mut writes = sql_writes(&sql.join("\n"));
        for command in dotted {
            match command.split_whitespace().collect::<Vec<_>>()[..] {
                [".output" | ".once" | ".backup" | ".save" | ".clone", .., file] => {
                    shell.changes(file.trim_matches(['\'', '"']), Reach::Entry);
                }
                [".import" | ".restore", ..] => writes = Some(true),
                [name, ..] if lists(SHOWING, name) => {}
                _ => shell.opaque(RUNS_CODE),
            }
        }
        match writes {
            Some(false) => {}
            Some(true) if *database != ":memory:" && !args.has("-readonly --readonly") => {
                shell.changes(database, Reach::Entry);
            }
            _ => shell.opaque(RUNS_CODE),
        }
    }
}

/// A client of a database server, which the sandbox does not protect.
pub fn sql_client(shell: &mut Shell, words: &[String]) {
    const SQL: &str = "-c --command -e --execute";
    let args = Args::parse(words, &format!("{SQL} -f --file -h -u -U -d -P -o"));
    shell.opaque(RUNS_CODE);
    args.values("-o").for_each(|file| shell.changes(file, Reach::Entry));
    let scripts = scripts(shell, args.values(SQL).collect());
    if args.has("-f --file") || scripts.iter().any(|sql| sql_writes(sql) != Some(false)) {
        shell.record(Deed::Change(CHANGES_REMOTE));
    }
}
