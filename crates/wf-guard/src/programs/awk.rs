//! awk, which writes with `print > file`, and runs programs with `system` and pipes.

use super::scan::{skip_regex, split_first_char, split_string};
use super::{Args, RUNS_CODE, in_list};
use crate::action::{Reach, UNKNOWN};
use crate::shell::Shell;

/// The operators that would be misread as `|` or `>`.
const TWO_CHARACTER_OPERATORS: [&str; 4] = ["||", ">>", ">=", "|&"];

pub fn awk(shell: &mut Shell, words: &[String]) {
    let valued = "-F -v -f -e -i -l -E --file --source --include --assign --field-separator";
    let args = Args::parse_leading(words, valued);
    let mut programs: Vec<&str> = args.values("-e --source").collect();
    let mut files = &args.operands[..];
    let edits_in_place = args.has("-i=inplace* --include=inplace*");
    let includes_other_code = args.has("-i --include") && !edits_in_place;
    if args.has("-f --file -E -l -o -p -d") || includes_other_code {
        shell.record_opaque(RUNS_CODE);
    } else if programs.is_empty()
        && let [program, rest @ ..] = files
    {
        programs.push(program);
        files = rest;
    }
    if edits_in_place {
        shell.record_changes(files, Reach::Entry);
    }
    for program in programs {
        match tokenize(program) {
            Some(tokens) if program != UNKNOWN => follow_program(shell, &tokens, &args),
            _ => shell.record_opaque("has an awk program that the guard cannot follow"),
        }
    }
    shell.output = None;
}

/// The tokens of `program`, or `None` if a string or a regular expression is not closed.
///
/// A string keeps its opening quote and loses its closing one. Regular expressions and comments
/// are dropped.
fn tokenize(mut program: &str) -> Option<Vec<&str>> {
    let mut tokens: Vec<&str> = Vec::new();
    while let Some((first, rest)) = split_first_char(program) {
        let previous = tokens.last().copied();
        program = match first {
            ' ' | '\t' => rest,
            // A statement goes on in the next line after a backslash or a comma.
            '\\' => rest.trim_start_matches('\n'),
            '\n' if previous == Some(",") => rest,
            '#' => rest.trim_start_matches(|character| character != '\n'),
            // After a value, a slash divides.
            '/' if !previous.is_some_and(ends_value) => skip_regex(rest, '/')?,
            '"' => {
                let (text, after) = split_string(rest, '"')?;
                tokens.push(&program[..1 + text.len()]);
                after
            }
            _ => {
                let (token, after) = program.split_at(token_length(program, first));
                tokens.push(token);
                after
            }
        };
    }
    Some(tokens)
}

/// The length of the word or operator at the start of `text`, whose first character is `first`.
fn token_length(text: &str, first: char) -> usize {
    if is_word_character(first) {
        text.find(|character| !is_word_character(character)).unwrap_or(text.len())
    } else if TWO_CHARACTER_OPERATORS.iter().any(|operator| text.starts_with(operator)) {
        2
    } else {
        first.len_utf8()
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || "_$.".contains(character)
}

/// Whether `token` can be the end of a value. `+` and `-` can, as in `i++`.
fn ends_value(token: &str) -> bool {
    let is_name_or_number =
        token.starts_with(is_word_character) && !in_list("print printf return", token);
    is_name_or_number || token.starts_with([')', ']', '"', '+', '-'])
}

fn follow_program(shell: &mut Shell, tokens: &[&str], args: &Args<'_>) {
    let mut depth = 0;
    // `>` redirects only at the depth of its `print`. Within further brackets it compares.
    let mut depth_of_print = None;
    for (index, token) in tokens.iter().enumerate() {
        let after = &tokens[index + 1..];
        match *token {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            "print" | "printf" => depth_of_print = Some(depth),
            ";" | "}" | "\n" => depth_of_print = None,
            ">" | ">>" if depth_of_print == Some(depth) => {
                shell.record_change(&evaluate_string(after, args), Reach::Entry);
            }
            // In `"date" | getline` the command comes before the pipe.
            "|" | "|&" if after.first() == Some(&"getline") => {
                let previous = &tokens[index.saturating_sub(1)..index];
                follow_shell_command(shell, &evaluate_string(previous, args));
            }
            "|" | "|&" | "system" => follow_shell_command(shell, &evaluate_string(after, args)),
            // `@include`, `@load` and `@f()` bring in code that is not shown.
            "@" => shell.record_opaque(RUNS_CODE),
            _ => {}
        }
    }
}

fn follow_shell_command(shell: &mut Shell, command: &str) {
    shell.record_opaque(RUNS_CODE);
    shell.follow_in_subshell(command);
}

/// The text that the expression at the start of `tokens` gives. Only strings and the variables
/// that `-v` sets are known.
fn evaluate_string(tokens: &[&str], args: &Args<'_>) -> String {
    let mut text = String::new();
    for &token in tokens {
        match token {
            ";" | "}" | ")" | "\n" => break,
            "(" => {}
            _ => {
                let value = token.strip_prefix('"').or_else(|| given_variable(token, args));
                text.push_str(&value.unwrap_or(UNKNOWN).replace("\\\"", "\""));
            }
        }
    }
    text
}

/// The value that `-v name=value` gives.
fn given_variable<'a>(name: &str, args: &Args<'a>) -> Option<&'a str> {
    args.values("-v").find_map(|assignment| assignment.strip_prefix(name)?.strip_prefix('='))
}
