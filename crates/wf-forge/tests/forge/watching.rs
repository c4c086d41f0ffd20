//! Following checks. The mock is changed from the progress callback, between two looks.

use std::time::Duration;

use serde_json::{Value, json};
use wf_base::CommitId;
use wf_forge::{Error, Watch, Watched};
use wf_testing::Skip;

use crate::fixture::{BRANCH, GitHub, REPOSITORY, quick_watch};

crate::tests![
    waits_for_checks_to_appear_and_end,
    a_late_check_is_not_missed,
    every_ending_has_its_outcome,
    an_older_commit_is_never_green,
    an_unpushed_commit_is_not_waited_for,
    sits_out_a_rate_limit_and_a_server_error,
    lasting_trouble_ends_it,
    can_be_cancelled,
    a_long_wait_takes_few_requests,
];

/// Each look finds the next list of checks. Returns the progress lines and then the outcome.
fn transcript(github: &GitHub, watch: &Watch, looks: &[Value]) -> Vec<String> {
    let mut looks = looks.iter().cloned();
    github.set_checks(looks.next().unwrap());
    let mut lines = Vec::new();
    let outcome = github.connect().watch(BRANCH, &github.commit, watch, &mut |progress| {
        lines.push(progress.to_string());
        if let Some(checks) = looks.next() {
            github.set_checks(checks);
        }
    });
    lines.push(outcome.unwrap().to_string());
    lines
}

fn job(name: &str, state: &str) -> Value {
    json!({ "name": name, "state": state })
}

fn of_kind(kind: &str, name: &str, state: &str) -> Value {
    json!({ "kind": kind, "name": name, "state": state })
}

fn waits_for_checks_to_appear_and_end() -> Result<(), Skip> {
    let github = GitHub::start()?;
    github.call(json!(["setPageSize", 1]));
    let looks = [
        json!([]),
        json!([job("lint", "success"), of_kind("workflow", "tests", "pending")]),
        json!([job("lint", "success"), job("test", "failure"), of_kind("status", "ci", "pending")]),
        json!([job("lint", "success"), job("test", "failure"), of_kind("status", "ci", "error")]),
    ];
    assert_eq!(
        transcript(&github, &quick_watch(), &looks),
        [
            "Waiting for checks to start",
            "Checks: 1 running, 1 passed",
            "Checks: 1 running, 1 passed, 1 failed",
            "Checks: 1 passed, 2 failed",
            "2 checks failed: ci, test.",
        ]
    );
    Ok(())
}

fn a_late_check_is_not_missed() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let mut watch = quick_watch();
    watch.wait_for_late_checks = Duration::from_millis(1);
    let quick = job("lint", "success");
    let looks = [json!([quick]), json!([quick, of_kind("app", "slow", "failure")])];
    assert_eq!(transcript(&github, &watch, &looks).last().unwrap(), "1 check failed: slow.");
    let lines = transcript(&github, &watch, &looks[..1]);
    assert_eq!(lines, ["Checks: 1 passed", "Checks: 1 passed", "1 check passed, and none failed."]);
    Ok(())
}

fn every_ending_has_its_outcome() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let mut watch = quick_watch();
    watch.wait_for_first_check = Duration::from_millis(1);
    watch.give_up_after = Duration::from_millis(1);
    let run = |state| json!({ "name": "title", "state": state, "workflow": 1 });
    for (checks, start) in [
        (json!([]), "No checks ran"),
        (json!([job("a", "skipped")]), "No checks ran"),
        (json!([job("a", "skipped"), job("b", "success")]), "1 check passed"),
        (json!([job("a", "pending"), job("b", "success")]), "Still running: a."),
        (json!([job("a", "cancelled"), job("b", "success")]), "Cancelled or waiting"),
        (json!([of_kind("workflow", "CI", "action_required")]), "Cancelled or waiting"),
        (json!([of_kind("workflow", "CI", "startup_failure")]), "1 check failed: CI."),
        (json!([job("\u{1b}[31ma\u{1b}[0m", "timed_out")]), "1 check failed: a."),
        (json!([run("failure"), run("success")]), "1 check passed"),
        (json!([run("failure"), run("skipped")]), "1 check failed"),
    ] {
        let outcome = transcript(&github, &watch, &[checks]).pop().unwrap();
        assert!(outcome.starts_with(start), "{outcome} should start with {start}");
    }
    Ok(())
}

fn an_older_commit_is_never_green() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let forge = github.connect();
    github.set_checks(json!([job("test", "success")]));
    let newer = github.push(REPOSITORY, BRANCH);
    let watch = |commit| forge.watch(BRANCH, commit, &quick_watch(), &mut |_| {}).unwrap();
    assert_eq!(watch(&github.commit), Watched::Superseded(newer.clone()));
    assert_eq!(watch(&newer), Watched::NoChecks);
    Ok(())
}

fn an_unpushed_commit_is_not_waited_for() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let outcome =
        github.connect().watch(BRANCH, &CommitId::new("1".repeat(40)), &quick_watch(), &mut |_| {});
    assert!(matches!(outcome, Err(Error::NotPushed { .. })), "{outcome:?}");
    Ok(())
}

fn sits_out_a_rate_limit_and_a_server_error() -> Result<(), Skip> {
    let github = GitHub::start()?;
    github.call(json!(["fail", "rateLimit", { "match": "check-runs" }]));
    github.call(json!(["fail", "serverError", { "match": "/status" }]));
    assert_eq!(
        transcript(&github, &quick_watch(), &[json!([job("test", "success")])]),
        [
            "Waiting 0 s for GitHub's rate limit to pass",
            "GitHub did not answer; trying again",
            "Checks: 1 passed",
            "1 check passed, and none failed.",
        ]
    );
    Ok(())
}

fn lasting_trouble_ends_it() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let forge = github.connect();
    let watch = || forge.watch(BRANCH, &github.commit, &quick_watch(), &mut |_| {});
    github.call(json!(["fail", "rateLimit", { "seconds": 3600 }]));
    assert!(matches!(watch(), Err(Error::RateLimited { .. })));
    github.call(json!(["fail", "serverError", { "times": 100 }]));
    assert!(matches!(watch(), Err(Error::Unreachable { .. })));
    Ok(())
}

fn can_be_cancelled() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let watch = Watch::every(Duration::from_secs(3600));
    let mut cancel = |_: wf_forge::Progress<'_>| github.options.cancel.cancel();
    let outcome = github.connect().watch(BRANCH, &github.commit, &watch, &mut cancel);
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
    Ok(())
}

fn a_long_wait_takes_few_requests() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let forge = github.connect();
    github.set_checks(json!([job("test", "pending")]));
    let requests = || github.call(json!(["requests"])).as_array().unwrap().clone();
    let before = requests().len();
    let mut watch = quick_watch();
    watch.give_up_after = watch.interval * 25;
    let mut looks = 0;
    let watched = forge.watch(BRANCH, &github.commit, &watch, &mut |_| looks += 1).unwrap();
    assert!(matches!(watched, Watched::Unfinished(_)), "{watched}");
    let made = requests().split_off(before);
    let counted = made.iter().filter(|it| it["status"] != 304).count();
    assert_eq!((looks, made.len(), counted), (21, 36, 4));
    Ok(())
}
