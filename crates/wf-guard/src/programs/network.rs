//! HTTP clients. No sandbox can undo a request, so the text is all there is to go by.

use super::{Args, CHANGES_REMOTE, RUNS_CODE, lists};
use crate::act::{Deed, Reach};
use crate::shell::{Input, Shell};

/// Records a change unless the request's method is a safe one.
fn request(shell: &mut Shell, method: Option<&str>, has_body: bool) {
    let method = method.unwrap_or(if has_body { "POST" } else { "GET" });
    if !lists("GET HEAD OPTIONS", &method.to_uppercase()) {
        shell.record(Deed::Change(CHANGES_REMOTE));
    }
}

fn saves<'a>(shell: &mut Shell, files: impl Iterator<Item = &'a str>) {
    files.filter(|file| *file != "-").for_each(|file| shell.changes(file, Reach::Entry));
}

pub fn curl(shell: &mut Shell, words: &[String]) {
    const OUTPUTS: &str = "-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii \
        --stderr --etag-save --libcurl";
    const BODIES: &str = "-d --data* --json -F --form* -T --upload-file -Q --quote";
    let others = "-X --request -H --header -u --user -A --user-agent -e -b --cookie -m -w \
        --write-out -x -r -K --config -E -C -y -Y -z --output-dir";
    let args = Args::parse(words, &[OUTPUTS, BODIES, others].join(" "));
    let has_body = args.values(BODIES).next().is_some() && !args.has("-G --get");
    request(shell, args.values("-X --request").last(), has_body);
    args.values("--output-dir").for_each(|folder| shell.enter(folder));
    saves(shell, args.values(OUTPUTS));
    if args.has("-O --remote-name --remote-name-all") {
        shell.changes_inside(".");
    }
    if args.has("-K --config") {
        shell.opaque(RUNS_CODE);
    }
}

pub fn wget(shell: &mut Shell, words: &[String]) {
    const OUTPUTS: &str = "-O --output-document -o --output-file -a --append-output --save-cookies";
    let args = Args::parse(words, &format!("{OUTPUTS} -P --directory-prefix --method -U -T -t -e"));
    request(shell, args.values("--method").last(), args.has("--post-* --body-*"));
    saves(shell, args.values(OUTPUTS));
    if !args.has("-O --output-document --spider") {
        shell.changes_inside(args.values("-P --directory-prefix").last().unwrap_or("."));
    }
}

pub fn httpie(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-o --output -a --auth -p --print");
    let method = args.operands.first().filter(|word| word.chars().all(|c| c.is_ascii_alphabetic()));
    let is_field = |item: &&str| item.contains(['=', '@']) && !item.contains("==");
    let has_body = args.operands.iter().skip(1).any(is_field)
        || args.has("--raw")
        || !matches!(shell.input, Input::Nothing);
    request(shell, method.copied().filter(|_| args.operands.len() > 1), has_body);
    saves(shell, args.values("-o --output"));
    if args.has("-d --download") && !args.has("-o --output") {
        shell.changes_inside(".");
    }
}

/// `gh api` and `glab api`.
pub fn forge_api(shell: &mut Shell, words: &[String]) {
    const FIELDS: &str = "-f -F --field --raw-field --input";
    let args = Args::parse(words, &format!("{FIELDS} -X --method -H --header -q --jq -t"));
    // GraphQL sends its queries by POST too.
    let is_query = args.operands.contains(&"graphql")
        && args
            .values(FIELDS)
            .filter_map(|field| field.strip_prefix("query="))
            .any(|query| query.trim_start().starts_with(['{', 'q']) && !query.contains("mutation"));
    if !is_query {
        request(shell, args.values("-X --method").last(), args.has(FIELDS));
    }
}

/// The command runs on another machine, where no sandbox reaches.
pub fn ssh(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-i -p -o -l -F -J -L -R -D -b -c -E -S -W");
    let command = args.tail(1).join(" ");
    shell.opaque(RUNS_CODE);
    let is_probe =
        command.is_empty() && args.has("-V -G -T") && matches!(shell.input, Input::Nothing);
    if !is_probe && !shell.only_reads(&command) {
        shell.record(Deed::Change("may change another machine"));
    }
}

/// `docker exec` and `kubectl exec`, likewise.
pub fn exec_elsewhere(shell: &mut Shell, words: &[String]) {
    let valued = "-e --env -u --user -w --workdir -n --namespace -c --container -f --context";
    let after_exec = words.splitn(2, |word| word == "exec").nth(1).unwrap_or_default();
    let command = match after_exec.iter().position(|word| word == "--") {
        Some(separator) => &after_exec[separator + 1..],
        None => Args::parse_leading(after_exec, valued).tail(1),
    };
    let quoted: Vec<_> = command.iter().map(|word| crate::shell::quote(word)).collect();
    shell.opaque(RUNS_CODE);
    if !shell.only_reads(&quoted.join(" ")) {
        shell.record(Deed::Change("may change a container, where the sandbox does not reach"));
    }
}
