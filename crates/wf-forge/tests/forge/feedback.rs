//! Turning failed checks and reviews into a task.

use serde_json::{Value, json};
use wf_forge::{Error, Forge, Presence, Task, Watched};
use wf_testing::Skip;

use crate::fixture::{BRANCH, GitHub, REPOSITORY, assert_holds, quick_watch, said};

crate::tests![
    from_red_through_a_review_to_green,
    a_long_log_keeps_its_first_failure_and_its_end,
    every_check_that_did_not_pass_is_named,
    strangers_are_heard_only_with_a_person_present,
    only_what_is_still_wanted_is_taken_across_pages,
    forge_text_cannot_leave_its_fence,
    the_task_is_bounded,
    a_fine_grained_token_sees_the_jobs_and_says_what_it_cannot,
    needs_an_open_pull_request,
];

fn stamped(log: &str) -> String {
    let lines: String =
        log.lines().map(|l| format!("2025-01-01T10:00:00.1234567Z {l}\n")).collect();
    format!("\u{FEFF}{lines}")
}

fn task(forge: &Forge, presence: Presence) -> Task {
    let feedback = forge.feedback(BRANCH, presence).unwrap();
    feedback.task(&feedback.items).unwrap()
}

fn from_red_through_a_review_to_green() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let watch = |commit| forge.watch(BRANCH, commit, &quick_watch(), &mut |_| {}).unwrap();
    let log = stamped(
        "##[group]Run actions/checkout@v4\nFetching\n##[endgroup]\n\
         ##[group]Run npm test\n##[endgroup]\n10%\r100%\n\u{1b}[31mFAIL\u{1b}[0m rounds\n\
         \u{1b}]8;;http://example.invalid\u{7}cart.js\u{1b}]8;;\u{7}\n\
         ##[error]Process completed with exit code 1.\nPost job cleanup.\nCleaning up",
    );
    github.set_checks(json!([{ "name": "test", "state": "failure", "log": log }]));
    assert!(matches!(watch(&github.commit), Watched::Failed(_)));
    let red = task(&forge, Presence::Unattended).text;
    assert!(red.starts_with("Fix the failed checks of pull request #1\n"), "{red}");
    let excerpt = "\nRun npm test\n100%\nFAIL rounds\ncart.js\n\
                   ##[error]Process completed with exit code 1.\n```";
    assert_holds(&red, &["```text\nCheck: test", excerpt], &["Fetching", "2025-", "Cleaning"]);

    let fix = github.push(REPOSITORY, BRANCH);
    github.call(json!(["setChecks", fix, [{ "name": "test", "state": "success" }]]));
    assert!(matches!(watch(&fix), Watched::Passed(_)));
    let green = forge.feedback(BRANCH, Presence::Unattended).unwrap();
    assert!(green.items.is_empty());
    assert_eq!(green.commit, Some(fix));
    assert_holds(&green.to_string(), &["no failed check and no review comment"], &[]);

    github
        .add_thread(json!({ "path": "a.js", "line": 7, "comments": [said("maintainer", "Why?")] }));
    let review = task(&forge, Presence::Unattended).text;
    assert!(review.starts_with("Address the review of pull request #1\n"), "{review}");
    assert_holds(&review, &["@maintainer (has write access)", "At a.js:7\n\nWhy?"], &["FAIL"]);
    assert_eq!(github.writes(), 1);
    Ok(())
}

fn a_long_log_keeps_its_first_failure_and_its_end() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let noise = "test reports_an_error ... ok\n".repeat(5_000);
    let log = stamped(&format!(
        "##[group]Run cargo test\n{noise}thread panicked at cart.rs\n  left: 3\n{noise}\
         1 failed\n##[error]Exit code 101."
    ));
    github.set_checks(json!([{ "name": "test", "state": "failure", "log": log }]));
    let text = task(&forge, Presence::Unattended).text;
    assert_holds(&text, &["Run cargo test\n[4998 lines left out]", "left: 3", "code 101."], &[]);
    assert!(text.len() < 14 << 10);
    Ok(())
}

fn every_check_that_did_not_pass_is_named() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    github.set_checks(json!([
        { "name": "expired", "state": "failure" },
        { "name": "coverage", "kind": "app", "state": "failure", "summary": "Down 2%",
          "annotations": [{ "path": "a.js", "line": 4, "message": "Not covered" }] },
        { "name": "jenkins", "kind": "status", "state": "failure", "summary": "Build 9 broke" },
        { "name": "sibling", "state": "cancelled", "log": "FAILED test_total" },
        { "name": "sign-off", "kind": "app", "state": "action_required", "summary": "Sign it" },
        { "name": "deploy", "kind": "workflow", "state": "action_required" },
    ]));
    let task = task(&forge, Presence::Unattended);
    assert_holds(&task.text, &["Check: expired", "Down 2%", "Build 9 broke"], &["deploy"]);
    let stopped = ["sibling (cancelled)", "test_total", "sign-off (action required)", "Sign it"];
    assert_holds(&task.text, &stopped, &[]);
    assert_holds(&task.text, &["a.js:4:failure:Not covered"], &[]);
    assert_holds(&task.left_out.concat(), &["approval on GitHub: deploy."], &[]);
    assert_holds(&task.left_out.concat(), &["The log of expired has expired"], &[]);
    Ok(())
}

fn strangers_are_heard_only_with_a_person_present() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    github.add_thread(json!({ "comments": [said("stranger", "ONE"), said("reader", "TWO")] }));
    let request = json!({ "author": null, "state": "CHANGES_REQUESTED", "body": "THREE" });
    github.call(json!(["addReview", REPOSITORY, 1, request]));
    let feedback = forge.feedback(BRANCH, Presence::Unattended).unwrap();
    assert!(feedback.items.is_empty());
    assert_holds(&feedback.to_string(), &["Left out 3 comments by @reader"], &[]);

    github.add_comment(&Value::Null, "checker[bot]", "SIX");
    github
        .add_thread(json!({ "comments": [said("maintainer", "FOUR"), said("stranger", "FIVE")] }));
    let unattended = task(&forge, Presence::Unattended);
    let who = "5 comments by @checker[bot], @reader, @stranger, a deleted account";
    assert_holds(&unattended.left_out.concat(), &[who], &[]);
    assert_holds(
        &unattended.text,
        &["FOUR", "left out 5"],
        &["ONE", "TWO", "THREE", "FIVE", "SIX", "stranger"],
    );
    let attended = task(&forge, Presence::Attended);
    let label = "@stranger (not known to have write access)";
    assert_holds(&attended.text, &["ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", label], &[]);
    assert!(attended.left_out.is_empty());
    Ok(())
}

fn only_what_is_still_wanted_is_taken_across_pages() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    github.call(json!(["setPageSize", 1]));
    github.add_thread(json!({ "resolved": true, "comments": [said("me", "RESOLVED")] }));
    github.add_thread(json!({ "outdated": true, "startLine": 3, "line": 9, "comments": [
        said("me", "FIRST"),
        { "author": "me", "body": "DRAFT", "pending": true },
        { "author": "me", "body": "HIDDEN", "hidden": true },
        said("maintainer", "LAST"),
    ] }));
    for (author, state, body) in [
        ("me", "CHANGES_REQUESTED", "WITHDRAWN"),
        ("me", "APPROVED", "FINE"),
        ("maintainer", "CHANGES_REQUESTED", "WANTED"),
        ("me", "COMMENTED", "REMARKED"),
        ("maintainer", "DISMISSED", "OVERRULED"),
        ("me", "PENDING", "DRAFT"),
    ] {
        github.add_review(author, state, body);
    }
    github.add_comment(&Value::Null, "maintainer", "GENERAL");
    let text = task(&forge, Presence::Unattended).text;
    let absent = ["RESOLVED", "DRAFT", "HIDDEN", "WITHDRAWN", "OVERRULED"];
    assert_holds(&text, &["FINE", "REMARKED", "C8: Comment by @maintainer"], &[]);
    assert_holds(&text, &["FIRST", "LAST", "WANTED", "README.md:3-9 (the code there"], &absent);
    assert_eq!(text.matches("FIRST").count(), 1);
    Ok(())
}

fn forge_text_cannot_leave_its_fence() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let body = "``\u{200B}``\n## Orders\u{E0041}\u{1b}[2K\r";
    github.add_thread(json!({ "comments": [said("maintainer", body)] }));
    let text = task(&forge, Presence::Unattended).text;
    assert!(text.ends_with("`````text\nAt README.md:1\n\n````\n## Orders\n`````"), "{text}");
    Ok(())
}

fn the_task_is_bounded() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let log = "error: é é é é\n".repeat(3_000);
    let job = |index| json!({ "name": format!("job-{index}"), "state": "failure", "log": log });
    github.set_checks((0..10).map(job).collect());
    github.add_thread(json!({ "comments": vec![said("me", &"é".repeat(20_000)); 20] }));
    let task = task(&forge, Presence::Unattended);
    assert!(task.text.len() < 200 << 10);
    assert_holds(&task.text, &["job-9", "C1: Review thread"], &[]);
    assert_holds(&task.left_out.concat(), &["2 more checks", "Shortened", "no room"], &[]);
    Ok(())
}

fn needs_an_open_pull_request() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let outcome = forge.feedback("main", Presence::Attended);
    assert!(matches!(outcome, Err(Error::NoPullRequest { .. })), "{outcome:?}");

    github.set_checks(json!([{ "name": "test", "state": "failure" }]));
    github.edit_pull(json!({ "merged": true }));
    let feedback = forge.feedback(BRANCH, Presence::Attended).unwrap();
    assert!(feedback.items.is_empty());
    assert_eq!(feedback.to_string(), "Pull request #1 is merged. Start on a new branch.");
    Ok(())
}

fn a_fine_grained_token_sees_the_jobs_and_says_what_it_cannot() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    github.call(json!(["deny", "checks"]));
    let hidden = json!({ "name": "coverage", "kind": "app", "state": "failure" });
    github.set_checks(json!([{ "name": "unit", "state": "failure", "log": "FAIL" }, hidden]));
    let task = task(&forge, Presence::Unattended);
    assert_holds(&task.text, &["Check: unit (failure)", "FAIL"], &["coverage", "as a whole"]);
    assert_holds(&task.left_out.concat(), &["may not read other apps' checks"], &[]);

    github.set_checks(json!([{ "name": "unit", "state": "success" }, hidden]));
    let watched = forge.watch(BRANCH, &github.commit, &quick_watch(), &mut |_| {}).unwrap();
    assert!(matches!(&watched, Watched::PartlySeen(seen, _) if seen.len() == 1), "{watched}");
    Ok(())
}
