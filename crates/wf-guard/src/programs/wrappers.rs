//! Programs that run other commands.

use super::{Args, RUNS_CODE, lists};
use crate::act::{Deed, HOLE, Reach};
use crate::shell::{Input, Shell};

pub fn shell(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-o -O --rcfile --init-file");
    let owned = |words: &[&str]| words.iter().map(|&word| word.into()).collect();
    match (&args.operands[..], shell.input.clone()) {
        _ if args.has("-n") => {}
        ([script, rest @ ..], _) if args.has("-c") => {
            shell.scope.arguments = Some(owned(rest.get(1..).unwrap_or_default()));
            shell.script(script);
        }
        (operands, Input::Text(script)) if args.has("-s") || matches!(operands, [] | ["-"]) => {
            shell.opaque(RUNS_CODE);
            shell.input = Input::Unknown;
            shell.scope.arguments = Some(owned(operands));
            shell.script(&script);
        }
        _ => shell.opaque(RUNS_CODE),
    }
}

pub fn env(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-u --unset -C --chdir -S --split-string");
    if args.has("-i --ignore-environment") || args.operands.first() == Some(&"-") {
        shell.scope.set("WF_AGENT", "");
    }
    args.values("-u --unset").for_each(|name| shell.assign(name, ""));
    args.values("-C --chdir").for_each(|folder| shell.enter(folder));
    let split = args.values("-S --split-string").filter_map(shlex::split).flatten();
    let words: Vec<_> = split.chain(args.tail(0).iter().cloned()).collect();
    let settings = words.iter().take_while(|word| word.contains('=') || *word == "-").count();
    for (name, value) in words[..settings].iter().filter_map(|word| word.split_once('=')) {
        shell.assign(name, value);
    }
    shell.call(&words[settings..]);
}

pub fn sudo(shell: &mut Shell, words: &[String]) {
    shell.opaque("runs as another user");
    env(shell, Args::parse_leading(words, "-u --user -g --group -p -C -D -h").tail(0));
}

pub fn xargs(shell: &mut Shell, words: &[String]) {
    let valued = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs \
        --max-chars --max-lines";
    let args = Args::parse_leading(words, valued);
    let marker = args.values("-I -J --replace").next().or(args.has("-i --replace").then_some("{}"));
    let items: Vec<String> = match std::mem::take(&mut shell.input) {
        Input::Text(text) if !args.has("-a --arg-file -d --delimiter") => {
            text.split_whitespace().map(Into::into).collect()
        }
        _ => vec![HOLE.into()],
    };
    match marker {
        _ if args.operands.is_empty() => {}
        Some(marker) => {
            items.iter().for_each(|item| shell.call(&replaced(args.tail(0), marker, item)));
        }
        None => shell.call(&[args.tail(0), &items].concat()),
    }
    shell.output = None;
}

fn replaced(words: &[String], marker: &str, item: &str) -> Vec<String> {
    words.iter().map(|word| word.replace(marker, item)).collect()
}

pub fn find(shell: &mut Shell, words: &[String]) {
    const VALUED: &str = "-name -iname -path -ipath -wholename -regex -iregex -lname -printf \
        -newer* -perm -size -type -user -group -mtime -mmin";
    let mut rest = words.iter().skip_while(|word| lists("-H -L -P -E -O*", word)).peekable();
    let mut found = Vec::new();
    while let Some(root) = rest.next_if(|word| !lists("-* ( !", word)) {
        found.push(format!("{root}/{HOLE}"));
    }
    if found.is_empty() {
        found.push(format!("./{HOLE}"));
    }
    let mut prints_paths = true;
    while let Some(word) = rest.next() {
        prints_paths &= !lists("-printf -ls -exec* -ok*", word);
        match word.as_str() {
            "-delete" => found.iter().for_each(|path| shell.changes(path, Reach::Tree)),
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                rest.next().into_iter().for_each(|path| shell.changes(path, Reach::Entry));
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let command = rest.by_ref().take_while(|word| !lists("; +", word));
                let command: Vec<_> = command.cloned().collect();
                for path in &found {
                    shell.subshell(|shell| {
                        let path = shell.path(path).to_string_lossy().into_owned();
                        if word.ends_with("dir") {
                            shell.enter(&path);
                        }
                        shell.call(&replaced(&command, "{}", &path));
                    });
                }
            }
            _ if lists(VALUED, word) => _ = rest.next(),
            _ => {}
        }
    }
    shell.output = prints_paths.then(|| found.join("\n"));
}

pub fn fd(shell: &mut Shell, words: &[String]) {
    let starts_command = |word: &String| {
        lists("--exec --exec-batch", word)
            || word.strip_prefix('-').is_some_and(|flags| {
                flags.ends_with(['x', 'X']) && flags.chars().all(|c| "HIuaLpgFisxX".contains(c))
            })
    };
    for command in words.split(starts_command).skip(1) {
        let command = command.split(|word| word == ";").next().unwrap_or_default();
        shell.call(&with_placeholders(command));
    }
}

/// The command that `fd` or `parallel` runs for an unknown path.
fn with_placeholders(command: &[String]) -> Vec<String> {
    let markers = ["{}", "{/}", "{//}", "{.}", "{/.}"];
    let filled = markers.iter().fold(command.to_vec(), |words, it| replaced(&words, it, HOLE));
    if filled == command { [command, &[HOLE.into()]].concat() } else { filled }
}

pub fn parallel(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-j --jobs -n -N -a -I --colsep");
    let command = args.tail(0).split(|word| word.starts_with(":::")).next().unwrap_or_default();
    shell.opaque(RUNS_CODE);
    shell.script(&with_placeholders(command).join(" "));
}

pub fn watch(shell: &mut Shell, words: &[String]) {
    shell.script(&Args::parse_leading(words, "-n --interval").tail(0).join(" "));
}

/// A program whose `-c` takes shell text, such as `su`.
pub fn with_script(shell: &mut Shell, words: &[String]) {
    shell.opaque(RUNS_CODE);
    Args::parse(words, "-c --command").values("-c --command").for_each(|text| shell.script(text));
}

/// `script`, which saves a terminal session.
pub fn typescript(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-c --command");
    shell.changes(args.operands.first().unwrap_or(&"typescript"), Reach::Entry);
    with_script(shell, words);
}

/// wf itself, which the agent may only ask questions of.
pub fn wf(shell: &mut Shell, words: &[String]) {
    let valued = "-C --stage --tool --path --writable --content --content-file --message --note";
    let args = Args::parse(words, valued);
    if shell.scope.get("WF_AGENT").is_some_and(|value| value != "1") {
        return shell
            .record(Deed::Usurp("calls wf without WF_AGENT, which marks the agent's shell"));
    }
    match args.operands[..] {
        _ if args.has("-h --help -V --version") => {}
        ["guard", "run" | "confine", ref command @ ..] => shell.script(&command.join(" ")),
        []
        | ["status" | "log" | "guard" | "repomap" | "context" | "doctor" | "completions", ..]
        | ["help", ..]
        | ["verify", "parse", ..]
        | ["memory" | "settings"]
        | ["memory", "list" | "search", ..]
        | ["settings", "list" | "get" | "schema", ..] => {}
        _ => shell.record(Deed::Usurp("is a wf command that only the person may run")),
    }
}

pub fn flock(shell: &mut Shell, words: &[String]) {
    match Args::parse_leading(words, "-w --timeout -E").tail(0) {
        [] | [_] => {}
        [lock, command @ ..] => {
            shell.changes(lock, Reach::Entry);
            match command {
                [flag, script] if lists("-c --command", flag) => shell.script(script),
                _ => shell.call(command),
            }
        }
    }
}
