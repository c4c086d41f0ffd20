//! sed, which writes with `-i` and its `w` command, and runs programs with its `e` command.

use super::scan::{skip_regex, split_first_char, split_line, split_string};
use super::{Args, RUNS_CODE};
use crate::action::{Reach, UNKNOWN};
use crate::shell::Shell;

/// Separators, parts of addresses, and the commands that neither write nor take text.
const HARMLESS_CHARACTERS: &str = " \t\n;{}!,$~+=0123456789IMdDgGhHlnNpPqQxzF";

pub fn sed(shell: &mut Shell, words: &[String]) {
    let words = without_backup_suffix(words);
    let args = Args::parse(&words, "-e --expression -f --file -l --line-length");
    let mut scripts: Vec<&str> = args.values("-e --expression").collect();
    let mut files = &args.operands[..];
    if args.has("-f --file") {
        shell.record_opaque(RUNS_CODE);
    } else if scripts.is_empty()
        && let [script, rest @ ..] = files
    {
        scripts.push(script);
        files = rest;
    }
    if args.has("-i -I --i*") {
        let files = if files.is_empty() { &[UNKNOWN] } else { files };
        shell.record_changes(files, Reach::Entry);
    }
    let script = scripts.join("\n");
    if script == UNKNOWN || follow_script(shell, &script).is_none() {
        shell.record_opaque("has a sed script that the guard cannot follow");
    }
}

/// Drops the suffix of `-i.bak`, which would be taken for more flags, and the empty word of BSD's
/// `-i ''`, which would be taken for the script.
fn without_backup_suffix(words: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    for word in words {
        // After `-e` or `-f` an `i` is part of the flag's value.
        if let Some(letters) = word.strip_prefix('-')
            && let Some((earlier_flags, _suffix)) = letters.split_once('i')
            && !earlier_flags.contains(['-', 'e', 'f'])
        {
            kept.push(format!("-{earlier_flags}i"));
        } else if !word.is_empty() {
            kept.push(word.clone());
        }
    }
    kept
}

/// Returns `None` if some of `script` is not understood.
fn follow_script(shell: &mut Shell, mut script: &str) -> Option<()> {
    while let Some((command, rest)) = split_first_char(script) {
        script = follow_command(shell, command, rest)?;
    }
    Some(())
}

/// Follows the command or address that starts with `command` and goes on in `rest`. Returns the
/// text after it, or `None` if it is not understood.
fn follow_command<'a>(shell: &mut Shell, command: char, rest: &'a str) -> Option<&'a str> {
    match command {
        // An address is `/regex/`, or `\%regex%` with any other delimiter.
        '/' => skip_regex(rest, '/'),
        '\\' => {
            let (delimiter, regex) = split_first_char(rest)?;
            skip_regex(regex, delimiter)
        }
        's' | 'y' => skip_substitution(command, rest),
        'w' | 'W' => {
            let (file, after) = split_line(rest);
            shell.record_change(file.trim(), Reach::Entry);
            Some(after)
        }
        'e' => {
            let (shell_script, after) = split_line(rest);
            shell.record_opaque(RUNS_CODE);
            shell.follow_in_subshell(shell_script);
            Some(after)
        }
        // These take text, which a backslash continues on the next line.
        'a' | 'i' | 'c' => Some(split_string(rest, '\n').map_or("", |(_text, after)| after)),
        // A file to read, or a comment, takes the rest of the line.
        'r' | 'R' | '#' => Some(split_line(rest).1),
        // These take a label.
        ':' | 'b' | 't' | 'T' => Some(rest.trim_start_matches(|c| c != ';' && c != '\n')),
        // Unknown text is most often a line number, as in `sed -n "${line}p"`.
        _ if HARMLESS_CHARACTERS.contains(command) || UNKNOWN.contains(command) => Some(rest),
        _ => None,
    }
}

/// Skips the `/from/to/flags` of an `s` or `y` command.
fn skip_substitution(command: char, text: &str) -> Option<&str> {
    let (delimiter, from) = split_first_char(text)?;
    let to = match command {
        's' => skip_regex(from, delimiter)?,
        _ => split_string(from, delimiter)?.1,
    };
    let (_replacement, flags) = split_string(to, delimiter)?;
    // The flags `w` and `e` are left, because they read like the commands of those names.
    Some(flags.trim_start_matches(|flag: char| "gpiImM".contains(flag) || flag.is_numeric()))
}
