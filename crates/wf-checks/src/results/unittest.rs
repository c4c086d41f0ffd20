//! What Python's unittest prints, with or without `-v`. Django's runner prints the same.

use std::collections::BTreeMap;

use super::{Cause, Failure, Results, Spot, Status, total};

pub(super) fn read(printed: &str) -> Option<Results> {
    let totals = pattern!(r"(?m)^Ran (\d+) tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN).*");
    let mut results = None;
    let mut start = 0;
    for found in totals.captures_iter(printed) {
        let whole = found.get_match();
        let run = read_run(&printed[start..whole.start()], found[1].parse().ok()?, whole.as_str());
        results.get_or_insert_with(Results::default).add(run);
        start = whole.end();
    }
    results
}

fn read_run(printed: &str, ran: usize, totals: &str) -> Results {
    let mut sections = pattern!(r"(?m)^={70}\n").split(printed);
    let progress = sections.next().unwrap_or_default();
    let mut failures = BTreeMap::new();
    for section in sections {
        let heading = pattern!(r"^(FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.]+)\)");
        if let Some(found) = heading.captures(section) {
            let failure = || failure(&found[1], &found[3], section);
            failures.entry(name(&found[2], &found[3])).or_insert_with(failure);
        }
    }

    let mut results = Results::default();
    // A test's own output may come between its name and its result.
    let starts: Vec<_> =
        pattern!(r"(?m)^(\w+) \(([\w.]+)\)( \.\.\.|$)").captures_iter(progress).collect();
    for (position, found) in starts.iter().enumerate() {
        let end = starts.get(position + 1).map_or(progress.len(), |next| next.get_match().start());
        let skip = pattern!(r#"(?m)(^|^\S.* \.\.\. )(skipped \S|expected failure$)"#);
        let status = match skip.captures(&progress[found.get_match().start()..end]) {
            Some(found) if found[2].starts_with("skipped") => Status::Skipped,
            Some(_) => Status::ExpectedToFail,
            None => Status::Passed,
        };
        let name = name(&found[1], &found[2]);
        if !failures.contains_key(&name) {
            results.push(name, status);
        }
    }
    if starts.is_empty() {
        results.unnamed_skips = total(pattern!(r"(?:skipped|expected failures)=(\d+)"), totals);
        // A class that cannot be set up is a failure, and is not among the tests that ran.
        let failed = failures.keys().filter(|name| !pattern!(r"(Class|Module)$").is_match(name));
        results.unnamed_passes = ran.saturating_sub(results.unnamed_skips + failed.count());
    }
    failures.into_iter().for_each(|(name, failure)| results.push(name, Status::Failed(failure)));
    results
}

/// Before Python 3.11, the part in brackets lacks the method.
fn name(method: &str, place: &str) -> String {
    if place.starts_with("unittest.loader.") {
        method.to_owned()
    } else if place.ends_with(&format!(".{method}")) {
        place.to_owned()
    } else {
        format!("{place}.{method}")
    }
}

fn failure(label: &str, place: &str, section: &str) -> Failure {
    let frame = pattern!(r#"(?m)^  File "(?<path>.+)", line (?<line>\d+).*\n(    .*\n)*"#);
    let last_frame = frame.captures_iter(section).last();
    let after_frames = &section[last_frame.as_ref().map_or(0, |it| it.get_match().end())..];
    let cause = match label {
        _ if place.starts_with("unittest.loader.") => Cause::Load,
        "ERROR" => Cause::Crash,
        _ => Cause::Assertion,
    };
    let message = after_frames.trim_end_matches(['-', '\n']).to_owned();
    Failure { cause, message, spot: last_frame.as_ref().map(Spot::of) }
}
