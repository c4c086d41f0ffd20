//! Programs that run another command.

use super::{Args, RUNS_CODE, in_list};
use crate::action::{ActionKind, Reach};
use crate::shell::{Input, Shell};

/// `bash`, `sh` and their kin.
pub fn shell(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-o -O --rcfile --init-file");
    let only_checks_syntax = args.has("-n");
    if only_checks_syntax {
        return;
    }
    if args.has("-c")
        && let [script, rest @ ..] = &args.operands[..]
    {
        // The first word after the script is `$0`.
        shell.scope.set_arguments(rest.get(1..).unwrap_or_default());
        shell.follow_script(script);
        return;
    }
    shell.record_opaque(RUNS_CODE);
    let runs_its_input = args.has("-s") || matches!(args.operands[..], [] | ["-"]);
    if runs_its_input && let Input::Text(script) = shell.input.clone() {
        shell.input = Input::Unknown;
        shell.scope.set_arguments(&args.operands);
        shell.follow_script(&script);
    }
}

pub fn env(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-u --unset -C --chdir -S --split-string");
    // An empty environment has ordinary uses, so it is refused only if wf is then called in it.
    if args.has("-i --ignore-environment") || args.operands.first() == Some(&"-") {
        shell.scope.set("WF_AGENT", "");
    }
    for name in args.values("-u --unset") {
        shell.assign(name, "");
    }
    shell.enter_each(args.values("-C --chdir"));
    let mut operands = Vec::new();
    for text in args.values("-S --split-string") {
        operands.extend(shlex::split(text).unwrap_or_default());
    }
    operands.extend_from_slice(args.words_from_operand(0));

    let is_setting = |word: &&String| word.contains('=') || *word == "-";
    let (settings, command) = operands.split_at(operands.iter().take_while(is_setting).count());
    for (name, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
        shell.assign(name, value);
    }
    shell.follow_call(command);
}

pub fn sudo(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-u --user -g --group -p -C -D -h");
    shell.record_opaque("runs as another user");
    // Like `env`, it takes `NAME=value` in front of the command.
    env(shell, args.words_from_operand(0));
}

pub fn watch(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-n --interval");
    shell.follow_script(&args.words_from_operand(0).join(" "));
}

/// A program whose `-c` takes shell text, such as `su`.
pub fn with_command_flag(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-c --command");
    shell.record_opaque(RUNS_CODE);
    for script in args.values("-c --command") {
        shell.follow_script(script);
    }
}

/// `script`, which saves a terminal session to a file.
pub fn script(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-c --command");
    let file = args.operands.first().unwrap_or(&"typescript");
    shell.record_change(file, Reach::Entry);
    with_command_flag(shell, words);
}

pub fn flock(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-w --timeout -E");
    let [lock_file, command @ ..] = args.words_from_operand(0) else { return };
    // With no command, the operand is a descriptor that is open already.
    if command.is_empty() {
        return;
    }
    shell.record_change(lock_file, Reach::Entry);
    match command {
        [flag, script] if in_list("-c --command", flag) => shell.follow_script(script),
        _ => shell.follow_call(command),
    }
}

/// wf itself, which the agent may only ask questions of.
pub fn wf(shell: &mut Shell, words: &[String]) {
    if shell.scope.get("WF_AGENT").is_some_and(|value| value != "1") {
        let why = "calls wf without WF_AGENT, which marks the agent's shell";
        shell.record(ActionKind::PersonOnly(why));
        return;
    }
    let valued = "-C --stage --tool --path --writable --content --content-file --message --note";
    let args = Args::parse(words, valued);
    if args.has("-h --help -V --version") {
        return;
    }
    if let ["guard", "run" | "confine", command @ ..] = &args.operands[..] {
        shell.follow_script(&command.join(" "));
    } else if args.operands == ["scratch"] {
        shell.record_opaque("copies the project to the temp folder");
    } else if !is_reading_wf_command(&args.operands) {
        shell.record(ActionKind::PersonOnly("is a wf command that only the person may run"));
    }
}

/// A command that types into a host's session.
pub fn persons_message(shell: &mut Shell, _words: &[String]) {
    shell.record(ActionKind::PersonOnly("sends a message that would pass for the person's"));
}

fn is_reading_wf_command(operands: &[&str]) -> bool {
    matches!(
        operands,
        [] | ["status" | "log" | "guard" | "repomap" | "context" | "doctor", ..]
            | ["completions" | "help", ..]
            | ["verify", "parse", ..]
            | ["memory" | "settings" | "checks"]
            | ["memory", "list" | "search", ..]
            | ["settings", "list" | "get" | "schema", ..]
    )
}
