//! Turning an issue into a task.

use serde_json::json;
use wf_forge::{Error, Forge, Presence};
use wf_testing::Skip;

use crate::fixture::{GitHub, REPOSITORY, assert_holds};

crate::tests![
    comments_follow_the_trust_rule,
    a_strangers_issue_needs_a_person,
    access_that_cannot_be_looked_up_is_not_assumed,
    other_numbers_are_refused,
];

fn comments_follow_the_trust_rule() -> Result<(), Skip> {
    let github = GitHub::start()?;
    github.call(json!(["setPageSize", 2]));
    github.call(json!(["addIssue", REPOSITORY, {
        "author": "maintainer", "title": "Totals are off", "body": "By a cent.",
        "comments": [
            { "author": "reader", "body": "READER" },
            { "author": "maintainer[bot]", "body": "NAMESAKE" },
            { "author": "me", "body": "WRITER" },
        ],
    }]));
    let forge = github.connect();
    let task = forge.issue(1, Presence::Unattended).unwrap();
    assert!(task.text.starts_with("Resolve issue #1\n"));
    assert_eq!(task.title, "Totals are off");
    let issue = "```text\nTotals are off\n\nBy a cent.\n```";
    assert_holds(&task.text, &[issue, "WRITER"], &["READER", "NAMESAKE"]);
    assert_holds(&task.left_out.concat(), &["2 comments"], &[]);
    assert_holds(&forge.issue(1, Presence::Attended).unwrap().text, &["READER", "NAMESAKE"], &[]);
    Ok(())
}

fn a_strangers_issue_needs_a_person() -> Result<(), Skip> {
    let github = GitHub::start()?;
    github.call(json!(["addIssue", REPOSITORY, { "author": "stranger", "title": "Please" }]));
    let forge = github.connect();
    let error = forge.issue(1, Presence::Unattended).unwrap_err();
    assert!(matches!(error, Error::UntrustedIssue { .. }), "{error}");
    assert_holds(&error.to_string(), &["@stranger", "interactive session"], &[]);
    assert_holds(&forge.issue(1, Presence::Attended).unwrap().text, &["Please"], &[]);
    Ok(())
}

fn access_that_cannot_be_looked_up_is_not_assumed() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let url = github.call(json!(["addRepository", "ann/till", { "access": { "bob": "write" } }]));
    let url = url.as_str().unwrap();
    for author in ["ann", "bob"] {
        github.call(json!(["addIssue", "ann/till", { "author": author, "title": "Title" }]));
    }
    let forge = Forge::connect(url, url, github.options.clone()).unwrap();
    forge.issue(1, Presence::Unattended).unwrap();
    assert!(matches!(forge.issue(2, Presence::Unattended), Err(Error::UntrustedIssue { .. })));
    Ok(())
}

fn other_numbers_are_refused() -> Result<(), Skip> {
    let (_github, forge) = GitHub::with_pull_request()?;
    assert!(matches!(forge.issue(1, Presence::Attended), Err(Error::NotAnIssue { number: 1 })));
    for number in [2, u64::MAX] {
        assert!(matches!(forge.issue(number, Presence::Attended), Err(Error::NoSuchIssue { .. })));
    }
    Ok(())
}
