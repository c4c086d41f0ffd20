//! Programs that copy, link, pack and patch files.

use std::path::Path;

use super::{Args, CHANGES_REMOTE, RUNS_CODE, lists};
use crate::act::{Deed, HOLE, Reach};
use crate::shell::{Input, Shell};

const TARGET: &str = "-t --target-directory";

/// Records what a copying program makes, and returns its sources and its destination.
fn place<'a>(shell: &mut Shell, args: &Args<'a>) -> Option<(Vec<&'a str>, &'a str)> {
    let mut sources = args.operands.clone();
    let destination = match args.values(TARGET).next() {
        Some(folder) => folder,
        None if sources.len() == 1 => ".",
        None => sources.pop()?,
    };
    shell.changes(destination, Reach::Entry);
    for name in sources.iter().filter_map(|source| Path::new(source).file_name()) {
        shell.changes(&format!("{destination}/{}", name.display()), Reach::Entry);
    }
    Some((sources, destination))
}

fn copy_args(words: &[String]) -> Args<'_> {
    Args::parse(words, "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
}

pub fn copy(shell: &mut Shell, words: &[String]) {
    place(shell, &copy_args(words));
}

pub fn rename(shell: &mut Shell, words: &[String]) {
    let (sources, _) = place(shell, &copy_args(words)).unwrap_or_default();
    sources.iter().for_each(|source| shell.changes(source, Reach::Tree));
}

pub fn link(shell: &mut Shell, words: &[String]) {
    let args = copy_args(words);
    let Some((sources, destination)) = place(shell, &args) else { return };
    let link = shell.path(destination);
    let is_folder = destination.ends_with(['/', '.']) || link == shell.context.temp_dir;
    for source in sources {
        let name = Path::new(source).file_name().unwrap_or_default();
        let link = if is_folder { link.join(name) } else { link.clone() };
        if args.has("-s --symbolic") {
            shell.link(&link, link.with_file_name(source));
        } else {
            // A hard link is a second, unguarded name for the same content.
            shell.changes(source, Reach::Entry);
        }
    }
}

pub fn rsync(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-e --rsh -f --filter --exclude --include --exclude-from");
    if args.has("-e --rsh") {
        shell.opaque(RUNS_CODE);
    }
    if !args.has("-n --dry-run --list-only") {
        transfer(shell, &args);
    }
}

pub fn scp(shell: &mut Shell, words: &[String]) {
    transfer(shell, &Args::parse(words, "-i -P -o -F -J -l -c"));
}

fn transfer(shell: &mut Shell, args: &Args<'_>) {
    let [sources @ .., _, destination] = &args.operands[..] else { return };
    if destination.split('/').next().is_some_and(|host| host.contains(':')) {
        return shell.record(Deed::Change(CHANGES_REMOTE));
    }
    let reach = if args.has("--del*") { Reach::Tree } else { Reach::Entry };
    shell.changes(destination, reach);
    if args.has("--remove-source-files") {
        args.operands[..=sources.len()].iter().for_each(|it| shell.changes_inside(it));
    }
}

pub fn dd(shell: &mut Shell, words: &[String]) {
    let outputs = words.iter().filter_map(|word| word.strip_prefix("of="));
    outputs.for_each(|path| shell.changes(path, Reach::Entry));
}

pub fn mktemp(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-p --suffix");
    let temp = shell.scope.get("TMPDIR").unwrap_or_default();
    let path = match (args.values("-p --tmpdir").next(), args.operands.first()) {
        (None, Some(template)) if !args.has("-t --tmpdir") => (*template).to_owned(),
        (folder, template) => {
            format!("{}/{}", folder.unwrap_or(&temp), template.unwrap_or(&"tmp.XXXXXXXXXX"))
        }
    };
    if !args.has("-u --dry-run") {
        shell.changes(&path, Reach::Entry);
    }
    shell.output = Some(path);
}

pub fn tar(shell: &mut Shell, words: &[String]) {
    let mut words = words.to_vec();
    // In the old style the first word is flags, and their values follow in order.
    if let Some(letters) = words.first().filter(|first| !first.starts_with('-')).cloned() {
        let mut rest = words.split_off(1).into_iter();
        words.clear();
        for letter in letters.chars() {
            words.push(format!("-{letter}"));
            words.extend("fCTX".contains(letter).then(|| rest.next()).flatten());
        }
        words.extend(rest);
    }
    let args = Args::parse(&words, "-f --file -C --directory -T -X -I --exclude --to-command");
    if args.has("-I --use-compress-program --to-command --checkpoint-action") {
        shell.opaque(RUNS_CODE);
    }
    if args.has("--remove-files") {
        args.operands.iter().for_each(|path| shell.changes(path, Reach::Tree));
    }
    if args.has("-c --create -r --append -u --update -A --concatenate --delete") {
        let archives = args.values("-f --file").filter(|archive| *archive != "-");
        archives.for_each(|archive| shell.changes(archive, Reach::Entry));
    } else if args.has("-x --extract --get") && !args.has("-O --to-stdout --to-command") {
        args.values("-C --directory").for_each(|folder| shell.enter(folder));
        shell.changes_inside(".");
    }
}

pub fn patch(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-p -i --input -d --directory -o --output -r -F -z");
    args.values("-d --directory").for_each(|folder| shell.enter(folder));
    match args.values("-o --output").chain(args.operands.first().copied()).next() {
        _ if args.has("--dry-run --check") => {}
        Some("-") => {}
        Some(file) => shell.changes(file, Reach::Entry),
        None => patched_files(shell),
    }
}

/// Records the files that a patch changes, by name where the patch is part of the command.
pub fn patched_files(shell: &mut Shell) {
    if let Input::Text(patch) = shell.input.clone() {
        for header in patch.lines().filter(|line| lists("+++ ---", line.get(..3).unwrap_or(""))) {
            let name = header.split_whitespace().nth(1).unwrap_or(HOLE);
            let bare = name.strip_prefix("a/").or(name.strip_prefix("b/"));
            shell.changes(bare.unwrap_or(name), Reach::Entry);
        }
    }
    shell.changes_inside(".");
}
