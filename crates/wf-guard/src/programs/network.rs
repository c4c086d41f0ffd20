//! Programs that reach other machines. No sandbox can undo what they do there, so the text is all
//! there is to go by.

use super::args::words_after;
use super::{Args, CHANGES_REMOTE, RUNS_CODE, in_list, record_outputs};
use crate::action::{ActionKind, Reach};
use crate::shell::{self, Input, Shell};

/// Records a change unless the HTTP request's method is one that only reads.
fn record_request(shell: &mut Shell, method: Option<&str>, has_body: bool) {
    let default_method = if has_body { "POST" } else { "GET" };
    let method = method.unwrap_or(default_method).to_uppercase();
    if !in_list("GET HEAD OPTIONS", &method) {
        shell.record(ActionKind::ChangesOther(CHANGES_REMOTE));
    }
}

pub fn curl(shell: &mut Shell, words: &[String]) {
    const OUTPUT_FLAGS: &str = "-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii \
        --stderr --etag-save --libcurl";
    const BODY_FLAGS: &str = "-d --data* --json -F --form* -T --upload-file -Q --quote";
    const OTHER_VALUED_FLAGS: &str = "-X --request -H --header -u --user -A --user-agent -e -b \
        --cookie -m -w --write-out -x -r -K --config -E -C -y -Y -z --output-dir";
    let args = Args::parse(words, &format!("{OUTPUT_FLAGS} {BODY_FLAGS} {OTHER_VALUED_FLAGS}"));
    // With `--get`, the data goes into the address.
    let has_body = args.values(BODY_FLAGS).next().is_some() && !args.has("-G --get");
    record_request(shell, args.values("-X --request").last(), has_body);
    shell.enter_each(args.values("--output-dir"));
    record_outputs(shell, args.values(OUTPUT_FLAGS), Reach::Entry);
    if args.has("-O --remote-name --remote-name-all") {
        shell.record_change_inside(".");
    }
    if args.has("-K --config") {
        shell.record_opaque(RUNS_CODE);
    }
}

pub fn wget(shell: &mut Shell, words: &[String]) {
    const OUTPUT_FLAGS: &str =
        "-O --output-document -o --output-file -a --append-output --save-cookies";
    let valued = format!("{OUTPUT_FLAGS} -P --directory-prefix --method -U -T -t -e");
    let args = Args::parse(words, &valued);
    record_request(shell, args.values("--method").last(), args.has("--post-* --body-*"));
    record_outputs(shell, args.values(OUTPUT_FLAGS), Reach::Entry);
    if !args.has("-O --output-document --spider") {
        let folder = args.values("-P --directory-prefix").last().unwrap_or(".");
        shell.record_change_inside(folder);
    }
}

/// `http [METHOD] URL [ITEM]...`
pub fn httpie(shell: &mut Shell, words: &[String]) {
    let args = Args::parse(words, "-o --output -a --auth -p --print");
    let method = match args.operands[..] {
        [first, _url, ..] if first.chars().all(|c| c.is_ascii_alphabetic()) => Some(first),
        _ => None,
    };
    // `name=value` and `name@file` go into the body, but `name==value` goes into the address.
    let is_body_item = |item: &&str| item.contains(['=', '@']) && !item.contains("==");
    let has_body = args.operands.iter().skip(1).any(is_body_item)
        || args.has("--raw")
        || !matches!(shell.input, Input::Nothing);
    record_request(shell, method, has_body);
    record_outputs(shell, args.values("-o --output"), Reach::Entry);
    if args.has("-d --download") && !args.has("-o --output") {
        shell.record_change_inside(".");
    }
}

/// `gh api` and `glab api`.
pub fn forge_api(shell: &mut Shell, words: &[String]) {
    const FIELD_FLAGS: &str = "-f -F --field --raw-field --input";
    let args = Args::parse(words, &format!("{FIELD_FLAGS} -X --method -H --header -q --jq -t"));
    // GraphQL sends by POST even the queries that only read.
    if args.operands.contains(&"graphql") && args.values(FIELD_FLAGS).any(is_reading_query) {
        return;
    }
    record_request(shell, args.values("-X --method").last(), args.has(FIELD_FLAGS));
}

/// Whether `field` is `query={ … }` or `query=query { … }`, with no mutation in it.
fn is_reading_query(field: &str) -> bool {
    let Some(query) = field.strip_prefix("query=") else { return false };
    query.trim_start().starts_with(['{', 'q']) && !query.contains("mutation")
}

pub fn ssh(shell: &mut Shell, words: &[String]) {
    let args = Args::parse_leading(words, "-i -p -o -l -F -J -L -R -D -b -c -E -S -W");
    // The first operand is the host.
    let script = args.words_from_operand(1).join(" ");
    shell.record_opaque(RUNS_CODE);
    let only_tries_connection =
        script.is_empty() && args.has("-V -G -T") && matches!(shell.input, Input::Nothing);
    if !only_tries_connection && !shell.only_reads_elsewhere(&script) {
        shell.record(ActionKind::ChangesOther("may change another machine"));
    }
}

/// `docker exec` and `kubectl exec`.
pub fn exec_in_container(shell: &mut Shell, words: &[String]) {
    let valued = "-e --env -u --user -w --workdir -n --namespace -c --container -f --context";
    let after_exec = words_after(words, "exec");
    let command = match after_exec.iter().position(|word| word == "--") {
        Some(separator) => &after_exec[separator + 1..],
        // The first operand is the container.
        None => Args::parse_leading(after_exec, valued).words_from_operand(1),
    };
    let quoted: Vec<String> = command.iter().map(|word| shell::quote(word)).collect();
    shell.record_opaque(RUNS_CODE);
    if !shell.only_reads_elsewhere(&quoted.join(" ")) {
        let why = "may change a container, where the sandbox does not reach";
        shell.record(ActionKind::ChangesOther(why));
    }
}
