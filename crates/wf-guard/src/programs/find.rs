//! Programs that run a command for each of many paths: `find`, `fd`, `xargs` and `parallel`.

use std::mem;

use super::{Args, RUNS_CODE, in_list};
use crate::action::{Reach, UNKNOWN};
use crate::shell::{Input, Shell};

pub fn find(shell: &mut Shell, words: &[String]) {
    const VALUED_FLAGS: &str = "-name -iname -path -ipath -wholename -regex -iregex -lname -printf \
        -newer* -perm -size -type -user -group -mtime -mmin";
    let mut rest = words.iter().skip_while(|word| in_list("-H -L -P -E -O*", word)).peekable();
    // Each starting point gives one path, which stands for whatever is found beneath it.
    let mut found = Vec::new();
    while let Some(start) = rest.next_if(|word| !in_list("-* ( !", word)) {
        found.push(format!("{start}/{UNKNOWN}"));
    }
    if found.is_empty() {
        found.push(format!("./{UNKNOWN}"));
    }

    let mut prints_paths = true;
    while let Some(word) = rest.next() {
        if in_list("-printf -ls -exec* -ok*", word) {
            prints_paths = false;
        }
        match word.as_str() {
            "-delete" => {
                for path in &found {
                    shell.record_change(path, Reach::Tree);
                }
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                if let Some(file) = rest.next() {
                    shell.record_change(file, Reach::Entry);
                }
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let command: Vec<String> =
                    rest.by_ref().take_while(|word| !in_list("; +", word)).cloned().collect();
                for path in &found {
                    follow_exec(shell, word, &command, path);
                }
            }
            // The value is skipped, so that `-name -delete` is not taken for a removal.
            _ if in_list(VALUED_FLAGS, word) => {
                rest.next();
            }
            _ => {}
        }
    }
    shell.output = if prints_paths { Some(found.join("\n")) } else { None };
}

/// Follows the `command` that `flag`, which is `-exec` or one like it, runs for the path `found`.
fn follow_exec(shell: &mut Shell, flag: &str, command: &[String], found: &str) {
    shell.subshell(|shell| {
        let path = shell.path_of(found).to_string_lossy().into_owned();
        if flag.ends_with("dir") {
            shell.enter(&path);
        }
        shell.follow_call(&replace_in_words(command, "{}", &path));
    });
}

pub fn fd(shell: &mut Shell, words: &[String]) {
    for after_flag in words.split(|word| is_fd_exec_flag(word)).skip(1) {
        let command = after_flag.split(|word| word == ";").next().unwrap_or_default();
        shell.follow_call(&with_unknown_path(command));
    }
}

/// Whether `word` is `--exec` or `-x`, which may follow other short flags as in `-HIx`.
fn is_fd_exec_flag(word: &str) -> bool {
    if in_list("--exec --exec-batch", word) {
        return true;
    }
    let Some(letters) = word.strip_prefix('-') else { return false };
    letters.ends_with(['x', 'X']) && letters.chars().all(|letter| "HIuaLpgFisxX".contains(letter))
}

pub fn xargs(shell: &mut Shell, words: &[String]) {
    let valued = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs \
        --max-chars --max-lines";
    let args = Args::parse_leading(words, valued);
    let default_placeholder = args.has("-i --replace").then_some("{}");
    let placeholder = args.values("-I -J --replace").next().or(default_placeholder);
    // xargs uses the input up, so the command gets none.
    let items: Vec<String> = match mem::take(&mut shell.input) {
        Input::Text(text) if !args.has("-a --arg-file -d --delimiter") => {
            text.split_whitespace().map(String::from).collect()
        }
        _ => vec![UNKNOWN.into()],
    };
    let command = args.words_from_operand(0);
    if command.is_empty() {
        // With no command, xargs only prints.
    } else if let Some(placeholder) = placeholder {
        for item in &items {
            shell.follow_call(&replace_in_words(command, placeholder, item));
        }
    } else {
        shell.follow_call(&[command, &items].concat());
    }
    shell.output = None;
}

pub fn parallel(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-j --jobs -n -N -a -I --colsep");
    // The items follow `:::`.
    let operands = args.words_from_operand(0);
    let command = operands.split(|word| word.starts_with(":::")).next().unwrap_or_default();
    shell.record_opaque(RUNS_CODE);
    shell.follow_script(&with_unknown_path(command).join(" "));
}

/// The command that `fd` or `parallel` runs for an unknown path. With no placeholder, the path
/// comes last.
fn with_unknown_path(command: &[String]) -> Vec<String> {
    let mut filled = command.to_vec();
    for placeholder in ["{}", "{/}", "{//}", "{.}", "{/.}"] {
        filled = replace_in_words(&filled, placeholder, UNKNOWN);
    }
    if filled == command {
        filled.push(UNKNOWN.into());
    }
    filled
}

fn replace_in_words(words: &[String], placeholder: &str, item: &str) -> Vec<String> {
    words.iter().map(|word| word.replace(placeholder, item)).collect()
}
