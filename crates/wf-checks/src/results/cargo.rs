//! What `cargo test` and `cargo nextest` print. libtest's JSON needs a nightly compiler.

use super::{Cause, Failure, Results, Spot, Status, sum, total};

/// A command may hold several runs of each, since nextest leaves doc tests to `cargo test`.
pub(super) fn read(printed: &str) -> Option<Results> {
    let nextest = pattern!(r"(?ms)^ *Starting \d+ tests? across.*?^ *Summary \[[^\n]*");
    let runs = nextest.find_iter(printed).map(|run| of_nextest(run.as_str()));
    sum(runs.chain(of_libtest(&nextest.replace_all(printed, ""))))
}

fn of_libtest(printed: &str) -> Option<Results> {
    let starts: Vec<_> = pattern!(r"(?m)^running \d+ tests?$").find_iter(printed).collect();
    let mut results = None;
    for (position, start) in starts.iter().enumerate() {
        let end = starts.get(position + 1).map_or(printed.len(), regex::Match::start);
        let heading = printed[..start.start()].trim_end().lines().next_back().unwrap_or_default();
        let binary = pattern!(r"^ +Running .*/([\w-]+)-[0-9a-f]{16}\)?$").captures(heading);
        let prefix = binary.map(|found| format!("{}::", &found[1])).unwrap_or_default();
        let run = of_binary(&printed[start.end()..end], &prefix);
        results.get_or_insert_with(Results::default).add(run);
    }
    results
}

fn of_binary(printed: &str, prefix: &str) -> Results {
    // A doc test's name has its line, which changes whenever the lines above it do. It keeps
    // the ending ` - compile`, because an example that is no longer run is another test.
    let name = |given: &str| {
        let given = &given.replace(" - (line ", " - the crate's example (line ");
        format!(
            "{prefix}{}",
            pattern!(r" \(line \d+\)| - (should panic|compile fail)$").replace(given, "")
        )
    };
    let mut results = Results::default();
    let (progress, reports) = printed.split_once("\nfailures:\n").unwrap_or((printed, ""));
    for found in pattern!(r"(?m)^test (.+?) \.\.\. (ok|ignored)\b").captures_iter(progress) {
        let status = if &found[2] == "ok" { Status::Passed } else { Status::Skipped };
        results.push(name(&found[1]), status);
    }
    let totals = pattern!(r"(?m)^test result: .*").find(printed).map_or("", |it| it.as_str());
    count_unnamed(&mut results, totals);

    let list = reports.rsplit_once("failures:\n").map_or("", |(_, list)| list);
    for failed in list.lines().map_while(|line| line.strip_prefix("    ")) {
        let report =
            reports.split_once(&format!("---- {failed} stdout ----\n")).map_or("", |it| it.1);
        let report = pattern!(r"\n(---- |failures:\n)").split(report).next().unwrap_or_default();
        results.push(name(failed), Status::Failed(failure(report)));
    }
    // A stack overflow or an abort ends the whole binary before it has its totals.
    if totals.is_empty() && printed.contains("error: test failed") {
        results.push(name("*"), Status::Failed(Failure::default()));
    }
    results
}

fn of_nextest(printed: &str) -> Results {
    let mut results = Results::default();
    let (progress, totals) = printed.rsplit_once("Summary [").unwrap_or_default();
    let line = pattern!(
        r"(?m)^ +(?:TRY \d+ )?(PASS|LEAK|SKIP|FAIL|TIMEOUT|SIG\w+) \[[^\]]*\] (?:\([^)]*\) )?(\S+) (.+)$"
    );
    let found: Vec<_> = line.captures_iter(progress).collect();
    for (position, test) in found.iter().enumerate() {
        let end = found.get(position + 1).map_or(progress.len(), |next| next.get_match().start());
        let status = match &test[1] {
            "PASS" | "LEAK" => Status::Passed,
            "SKIP" => Status::Skipped,
            _ => Status::Failed(failure(&progress[test.get_match().end()..end])),
        };
        let name = format!("{}::{}", &test[2], &test[3]);
        // Only a test's last try counts.
        if test[0].contains(" TRY ") {
            results.tests.retain(|earlier| earlier.name != name);
        }
        results.push(name, status);
    }
    count_unnamed(&mut results, totals);
    results
}

fn count_unnamed(results: &mut Results, totals: &str) {
    results.unnamed_passes =
        total(pattern!(r"(\d+) passed"), totals).saturating_sub(results.passes());
    results.unnamed_skips =
        total(pattern!(r"(\d+) (?:ignored|skipped)"), totals).saturating_sub(results.skips());
}

fn failure(report: &str) -> Failure {
    let panic =
        pattern!(r"panicked at (?<path>[^\n:]+):(?<line>\d+):(?<column>\d+):\n").captures(report);
    let message = &report[panic.as_ref().map_or(0, |it| it.get_match().end())..];
    let message =
        pattern!(r"\n *(stack backtrace:|note: run with)").split(message).next().unwrap_or("");
    let cause = if report.contains("Couldn't compile the test") {
        Cause::Load
    } else if pattern!(r"^ *(snapshot )?assertion|did not (panic|contain)").is_match(message) {
        Cause::Assertion
    } else {
        Cause::Crash
    };
    // Only a doc test has code in the first column, and its lines are not the file's.
    let spot = panic.as_ref().map(Spot::of).filter(|spot| spot.column > 1);
    Failure { cause, message: message.trim().to_owned(), spot }
}
