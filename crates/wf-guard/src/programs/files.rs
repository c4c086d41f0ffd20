//! Programs that copy, link, pack and patch files.

use std::path::Path;

use super::{Args, CHANGES_REMOTE, RUNS_CODE, in_list, record_outputs};
use crate::action::{ActionKind, Reach, UNKNOWN};
use crate::shell::{Input, Shell};

/// A call of `cp`, `mv`, `ln` or `install`.
struct CopyCall<'a> {
    args: Args<'a>,
    sources: Vec<&'a str>,
    destination: &'a str,
}

/// Records the change to the call's destination. `None` if `words` name no file.
fn follow_copy<'a>(shell: &mut Shell, words: &'a [String]) -> Option<CopyCall<'a>> {
    let valued = "-t --target-directory -S --suffix -m --mode -o --owner -g --group";
    let args = Args::parse(words, valued);
    let mut sources = args.operands.clone();
    let destination = match args.values("-t --target-directory").next() {
        Some(folder) => folder,
        // `ln -s a/b` makes its link in the working directory.
        None if sources.len() == 1 => ".",
        None => sources.pop()?,
    };
    // The text does not tell whether the destination is a file or a folder, so both are recorded.
    shell.record_change(destination, Reach::Entry);
    for name in sources.iter().filter_map(|source| Path::new(source).file_name()) {
        shell.record_change(&format!("{destination}/{}", name.display()), Reach::Entry);
    }
    Some(CopyCall { args, sources, destination })
}

pub fn copy(shell: &mut Shell, words: &[String]) {
    follow_copy(shell, words);
}

pub fn rename(shell: &mut Shell, words: &[String]) {
    let Some(call) = follow_copy(shell, words) else { return };
    shell.record_changes(&call.sources, Reach::Tree);
}

pub fn link(shell: &mut Shell, words: &[String]) {
    let Some(call) = follow_copy(shell, words) else { return };
    if !call.args.has("-s --symbolic") {
        // A hard link is a second, unguarded name for the same content.
        shell.record_changes(&call.sources, Reach::Entry);
        return;
    }
    let destination = shell.path_of(call.destination);
    let is_folder = call.destination.ends_with(['/', '.']) || destination == shell.context.temp_dir;
    for source in call.sources {
        let name = Path::new(source).file_name().unwrap_or_default();
        let link = if is_folder { destination.join(name) } else { destination.clone() };
        // A relative target starts from the folder that holds the link.
        shell.add_link(&link, link.with_file_name(source));
    }
}

pub fn rsync(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-e --rsh -f --filter --exclude --include --exclude-from");
    if args.has("-e --rsh") {
        shell.record_opaque(RUNS_CODE);
    }
    if !args.has("-n --dry-run --list-only") {
        record_transfer(shell, &args);
    }
}

pub fn scp(shell: &mut Shell, words: &[String]) {
    record_transfer(shell, &Args::parse(words, "-i -P -o -F -J -l -c"));
}

fn record_transfer(shell: &mut Shell, args: &Args<'_>) {
    let Some((destination, sources)) = args.operands.split_last() else { return };
    // With one operand, rsync only lists it.
    if sources.is_empty() {
        return;
    }
    let names_host = destination.split('/').next().is_some_and(|start| start.contains(':'));
    if names_host {
        shell.record(ActionKind::ChangesOther(CHANGES_REMOTE));
        return;
    }
    let reach = if args.has("--del*") { Reach::Tree } else { Reach::Entry };
    shell.record_change(destination, reach);
    if args.has("--remove-source-files") {
        for source in sources {
            shell.record_change_inside(source);
        }
    }
}

pub fn dd(shell: &mut Shell, words: &[String]) {
    for output in words.iter().filter_map(|word| word.strip_prefix("of=")) {
        shell.record_change(output, Reach::Entry);
    }
}

pub fn mktemp(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-p --suffix");
    let template = args.operands.first().copied();
    let name = template.unwrap_or("tmp.XXXXXXXXXX");
    let path = if let Some(folder) = args.values("-p --tmpdir").next() {
        format!("{folder}/{name}")
    } else if template.is_none() || args.has("-t --tmpdir") {
        format!("{}/{name}", shell.scope.get("TMPDIR").unwrap_or_default())
    } else {
        name.to_owned()
    };
    if !args.has("-u --dry-run") {
        shell.record_change(&path, Reach::Entry);
    }
    shell.output = Some(path);
}

pub fn tar(shell: &mut Shell, words: &[String]) {
    let words = with_dashed_tar_flags(words);
    let args = Args::parse(&words, "-f --file -C --directory -T -X -I --exclude --to-command");
    if args.has("-I --use-compress-program --to-command --checkpoint-action") {
        shell.record_opaque(RUNS_CODE);
    }
    if args.has("--remove-files") {
        shell.record_changes(&args.operands, Reach::Tree);
    }
    if args.has("-c --create -r --append -u --update -A --concatenate --delete") {
        record_outputs(shell, args.values("-f --file"), Reach::Entry);
    } else if args.has("-x --extract --get") && !args.has("-O --to-stdout --to-command") {
        shell.enter_each(args.values("-C --directory"));
        shell.record_change_inside(".");
    }
}

/// Rewrites tar's old style, in which the first word is flags and their values follow in order:
/// `cfC a.tar src` becomes `-c -f a.tar -C src`.
fn with_dashed_tar_flags(words: &[String]) -> Vec<String> {
    let Some((letters, rest)) = words.split_first() else { return Vec::new() };
    if letters.starts_with('-') {
        return words.to_vec();
    }
    let mut rest = rest.iter().cloned();
    let mut rewritten = Vec::new();
    for letter in letters.chars() {
        rewritten.push(format!("-{letter}"));
        if "fCTX".contains(letter) {
            rewritten.extend(rest.next());
        }
    }
    rewritten.extend(rest);
    rewritten
}

pub fn patch(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-p -i --input -d --directory -o --output -r -F -z");
    shell.enter_each(args.values("-d --directory"));
    if args.has("--dry-run --check") {
        return;
    }
    let output = args.values("-o --output").next();
    match output.or(args.operands.first().copied()) {
        Some("-") => {}
        Some(file) => shell.record_change(file, Reach::Entry),
        None => record_patched_files(shell, words),
    }
}

/// Records the files that a patch changes, by name where the patch is part of the command.
pub fn record_patched_files(shell: &mut Shell, _words: &[String]) {
    if let Input::Text(patch) = shell.input.clone() {
        for line in patch.lines().filter(|line| in_list("+++* ---*", line)) {
            let name = line.split_whitespace().nth(1).unwrap_or(UNKNOWN);
            let without_prefix = name.strip_prefix("a/").or(name.strip_prefix("b/"));
            shell.record_change(without_prefix.unwrap_or(name), Reach::Entry);
        }
    }
    shell.record_change_inside(".");
}
