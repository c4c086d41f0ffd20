//! The JSON that Jest and Vitest write. `hook.cjs` has them do so, and writes it for other runners.

use std::path::Path;

use serde::Deserialize;
use wf_base::role::is_test;

use super::{Cause, Failure, Results, Spot, Status};
use crate::script::Step;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<File>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct File {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Case {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

/// What Node needs in order to load `hook`, if any of `steps` is a runner that it knows.
pub(super) fn node_options(steps: &[Step<'_>], hook: &Path) -> Option<String> {
    let hook = format!("{:?}", hook.to_string_lossy());
    let is_nodes_own = |step: &&Step<'_>| {
        matches!(step.program(), "node" | "tsx") && step.has_argument(&["--test"])
    };
    let counts = |step: &Step<'_>| {
        ["--test-reporter", "--test-reporter-destination"].map(|it| step.values_of(&[it]).len())
    };
    let mut given: Vec<_> = steps.iter().filter(is_nodes_own).map(counts).collect();
    given.dedup();
    // Node wants a destination for each reporter, once there is more than one.
    let usual = match given[..] {
        [[0, 0]] if steps.iter().any(|it| it.program().starts_with("tap")) => "--test-reporter=tap",
        [[0, 0]] => "--test-reporter=spec",
        [_] => "",
        _ => {
            let is_hooked =
                |it: &Step<'_>| pattern!("^(jest|vitest|_?mocha)$").is_match(it.program());
            return steps.iter().any(is_hooked).then(|| format!("--require {hook}"));
        }
    };
    let destinations =
        " --test-reporter-destination=stdout".repeat(1 + usize::from(given[0][1] == 0));
    Some(format!("--require {hook} --test-reporter={hook} {usual}{destinations}"))
}

/// Files are named from `root`.
pub(super) fn read(json: &str, root: &Path) -> Option<Results> {
    let mut results = Results::default();
    for file in serde_json::from_str::<Report>(json).ok()?.test_results {
        let path = Path::new(&file.name);
        let path = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
        let has_failed_case = file.assertion_results.iter().any(|case| case.status == "failed");
        if file.status == "failed" && !has_failed_case {
            results.push(
                &*path,
                Status::Failed(Failure { cause: Cause::Load, ..failure(&file.message, root) }),
            );
        }
        for Case { ancestor_titles, title, status, failure_messages } in file.assertion_results {
            let message = failure_messages.unwrap_or_default().join("\n");
            let status = match status.as_str() {
                "passed" => Status::Passed,
                "failed" if title.is_empty() => {
                    Status::Failed(Failure { cause: Cause::Load, ..failure(&message, root) })
                }
                "failed" => Status::Failed(failure(&message, root)),
                _ => Status::Skipped,
            };
            let parts =
                [&*path].into_iter().chain(ancestor_titles.iter().chain([&title]).map(|it| &**it));
            results.push(Vec::from_iter(parts.filter(|part| !part.is_empty())).join(" > "), status);
        }
    }
    Some(results)
}

fn failure(stack: &str, root: &Path) -> Failure {
    let stack = wf_base::text::printable(stack);
    let message = stack.split("\n    at ").next().unwrap_or_default().trim().to_owned();
    let assertion =
        pattern!(r"^(\w*Assert\w*|Error: (expect[(.]|Snapshot |promise (resolved|rejected)))");
    let frame = pattern!(r"(?m)^ +at (.*\()?(file://)?(?<path>/[^:]+):(?<line>\d+):\d+\)?$");
    let spot = frame.captures_iter(&stack).find(|it| !it["path"].contains("/node_modules/"));
    // Libraries such as Testing Library throw plain errors at the test that calls them.
    let is_in_test = |path: &str| {
        Path::new(path).strip_prefix(root).is_ok_and(|it| is_test(&it.to_string_lossy()))
    };
    let is_thrown_at_test = spot.as_ref().is_some_and(|it| is_in_test(&it["path"]))
        && !pattern!(r"^(Type|Reference|Range|Syntax)Error|(?i:timed? ?out)|\bE[A-Z]{4,}\b")
            .is_match(&message);
    let is_assertion = assertion.is_match(&message) || is_thrown_at_test;
    let cause = if is_assertion { Cause::Assertion } else { Cause::Crash };
    Failure { cause, message, spot: spot.as_ref().map(Spot::of) }
}
