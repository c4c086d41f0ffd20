//! Opening and updating pull requests.

use serde_json::json;
use wf_base::CommitId;
use wf_forge::{Action, Error, Forge};
use wf_testing::Skip;

use crate::fixture::{self, BRANCH, GitHub, REPOSITORY, URL, assert_holds, outline};

crate::tests![
    opens_once_and_posts_nothing_more,
    an_update_keeps_what_people_wrote,
    the_persons_own_text_outlasts_later_updates,
    a_follow_up_adds_its_own_part,
    a_deleted_marker_costs_nobody_their_text,
    text_stays_text,
    a_long_text_is_shortened_to_fit,
    a_lost_reply_opens_one_pull_request,
    a_lost_request_can_be_tried_again,
    the_loser_of_a_race_updates,
    a_closed_or_merged_one_is_left_alone,
    a_fork_proposes_to_upstream,
    a_forks_default_branch_stands_for_one_that_its_parent_renamed,
    a_renamed_repository_keeps_its_pull_request,
    an_unpushed_commit_is_refused,
];

fn opens_once_and_posts_nothing_more() -> Result<(), Skip> {
    let github = GitHub::start()?;
    github.push(REPOSITORY, "release");
    let forge = github.connect();
    let mut proposal = github.proposal();
    proposal.is_draft = true;
    proposal.base_branch = Some("release".to_owned());
    assert_eq!(
        forge.publish(&proposal).unwrap().to_string(),
        "Opened draft pull request #1: http://github.localhost/shop/cart/pull/1"
    );
    assert_eq!(github.pull()["base"], "release");
    assert_eq!(outline(&github.body()), "<first>|Totals are rounded.|</first>");

    // GitHub itself would allow a second pull request for another base.
    assert_eq!(forge.publish(&github.proposal()).unwrap().action, Action::Unchanged);
    assert_eq!(github.writes(), 1);
    Ok(())
}

fn an_update_keeps_what_people_wrote() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let edited = format!("Fixes #3\n\n{}\n\n- [x] I signed", github.body()).replace('\n', "\r\n");
    github.edit_pull(json!({ "body": edited }));
    let mut proposal = github.proposal();
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Unchanged);

    proposal.title = "Round to the cent".to_owned();
    proposal.text = "To the cent.".to_owned();
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Updated);
    assert_eq!(outline(&github.body()), "Fixes #3|<first>|To the cent.|</first>|- [x] I signed");
    assert_eq!(github.pull()["title"], "Round to the cent");

    github.edit_pull(json!({ "title": "fix: rounding" }));
    proposal.title = "Round again".to_owned();
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Unchanged);
    assert_eq!(github.pull()["title"], "fix: rounding");
    Ok(())
}

fn the_persons_own_text_outlasts_later_updates() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let mut own = fixture::proposal(BRANCH, &github.commit, "first", "My title", "My\r\nwords.");
    forge.publish(&own).unwrap();
    forge.publish(&fixture::proposal(BRANCH, &github.commit, "next", "Fix", "Fixed.")).unwrap();
    assert_eq!(github.pull()["title"], "My title");
    assert_holds(&github.body(), &["My\nwords.", "Fixed."], &["rounded"]);

    github.edit_pull(json!({ "body": github.body().replace("My\nwords.", "On the website.") }));
    (own.title, own.text) = ("Rebased".to_owned(), "Newer.".to_owned());
    assert_holds(&forge.publish(&own).unwrap().to_string(), &["edited on GitHub"], &[]);
    assert_holds(&github.body(), &["On the website."], &["Newer."]);
    assert_eq!(github.pull()["title"], "Rebased");

    github.edit_pull(json!({ "body": github.body().replace("On the website.", "") }));
    forge.publish(&own).unwrap();
    assert_holds(&github.body(), &["Newer."], &[]);
    Ok(())
}

fn a_follow_up_adds_its_own_part() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    github.edit_pull(json!({ "body": format!("{}\n\n## Checklist", github.body()) }));
    let follow_up =
        fixture::proposal(BRANCH, &github.commit, "first-2", "Fix CI", "Fixed.\n## How");
    assert_eq!(forge.publish(&follow_up).unwrap().action, Action::Updated);
    assert_eq!(forge.publish(&follow_up).unwrap().action, Action::Unchanged);
    assert_eq!(
        outline(&github.body()),
        "<first>|Totals are rounded.|</first>|<first-2>|## Follow-up: Fix CI|Fixed.|### How|\
         </first-2>|## Checklist"
    );
    assert_eq!(github.pull()["title"], "Round totals");
    Ok(())
}

fn a_deleted_marker_costs_nobody_their_text() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    github.edit_pull(json!({ "body": github.body().replace("<!-- wf:end first -->", "Mine.") }));
    let mut proposal = github.proposal();
    for text in ["Second.", "Third."] {
        proposal.text = text.to_owned();
        forge.publish(&proposal).unwrap();
    }
    assert_eq!(
        outline(&github.body()),
        "<first>|Totals are rounded.|Mine.|<first>|Third.|</first>"
    );
    Ok(())
}

fn text_stays_text() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let forge = github.connect();
    let branch = "repo/a#1&b+{owner}%é";
    let commit = github.push(REPOSITORY, branch);
    let text = "@notes.txt $(true) `x` {repo}\n<!-- wf:end first -->\nstill mine";
    let mut proposal = fixture::proposal(branch, &commit, "first", "--web", text);
    forge.publish(&proposal).unwrap();
    assert_eq!(github.pull()["title"], "--web");
    assert_eq!(github.pull()["head"], branch);
    assert_holds(&github.body(), &["@notes.txt $(true) `x` {repo}"], &[]);

    proposal.title = "@notes.txt".to_owned();
    proposal.text = "true".to_owned();
    forge.publish(&proposal).unwrap();
    assert_eq!(github.pull()["title"], "@notes.txt");
    assert_eq!(outline(&github.body()), "<first>|true|</first>");
    Ok(())
}

fn a_long_text_is_shortened_to_fit() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let mut proposal = github.proposal();
    proposal.text = "é".repeat(70_000);
    let forge = github.connect();
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Opened);
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Unchanged);
    Ok(())
}

fn a_lost_reply_opens_one_pull_request() -> Result<(), Skip> {
    let github = GitHub::start()?;
    github.call(json!(["fail", "lostReply", { "match": "POST .*/pulls" }]));
    assert_eq!(github.connect().publish(&github.proposal()).unwrap().action, Action::Opened);
    assert_eq!(github.writes(), 1);
    Ok(())
}

fn a_lost_request_can_be_tried_again() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let forge = github.connect();
    github.call(json!(["fail", "lostRequest", { "match": "POST .*/pulls" }]));
    let error = forge.publish(&github.proposal()).unwrap_err();
    assert!(matches!(error, Error::Unreachable { .. }), "{error}");
    assert_eq!(forge.publish(&github.proposal()).unwrap().action, Action::Opened);
    assert_eq!(github.pull()["number"], 1);
    Ok(())
}

fn the_loser_of_a_race_updates() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    github.call(json!(["fail", "emptyList", { "match": "GET .*/pulls" }]));
    let late = fixture::proposal(BRANCH, &github.commit, "late", "Late", "Me too.");
    assert_eq!(forge.publish(&late).unwrap().action, Action::Updated);
    assert_holds(&github.body(), &["Totals are rounded.", "Me too."], &[]);
    Ok(())
}

fn a_closed_or_merged_one_is_left_alone() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let proposal = github.proposal();
    github.edit_pull(json!({ "state": "closed" }));
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Closed);
    github.edit_pull(json!({ "merged": true }));
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Merged);
    assert_eq!(github.writes(), 1);

    // A later one that is open is found, on whichever page it is.
    github.edit_pull(json!({ "head": "elsewhere" }));
    assert_eq!(forge.publish(&proposal).unwrap().pull_request.number, 2);
    github.edit_pull(json!({ "head": BRANCH }));
    github.call(json!(["setPageSize", 1]));
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Unchanged);
    Ok(())
}

fn a_fork_proposes_to_upstream() -> Result<(), Skip> {
    // Upstream has a pull request from its own branch of the same name.
    let (github, _) = GitHub::with_pull_request()?;
    for (index, fork) in ["me/cart", "shop/cart-fork"].into_iter().enumerate() {
        let fork_url = github.call(json!(["addRepository", fork]));
        let commit = github.push(fork, BRANCH);
        let forge =
            Forge::connect(URL, fork_url.as_str().unwrap(), github.options.clone()).unwrap();
        let proposal = fixture::proposal(BRANCH, &commit, "first", "From a fork", "Text.");
        assert_eq!(forge.publish(&proposal).unwrap().action, Action::Opened);
        assert_eq!(forge.publish(&proposal).unwrap().action, Action::Unchanged);
        assert_eq!(github.call(json!(["pulls", REPOSITORY]))[index + 1]["headRepository"], fork);
    }
    Ok(())
}

fn a_forks_default_branch_stands_for_one_that_its_parent_renamed() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let fork = github.call(json!(["addRepository", "me/cart", { "defaultBranch": "master" }]));
    let forge = Forge::connect(URL, fork.as_str().unwrap(), github.options.clone()).unwrap();
    let base_for = |branch: &str| {
        let commit = github.push("me/cart", branch);
        let mut proposal = fixture::proposal(branch, &commit, "first", "From a fork", "Text.");
        proposal.base_branch = Some("master".to_owned());
        forge.publish(&proposal).unwrap().pull_request.base_branch
    };
    assert_eq!(base_for("one"), "main");
    github.push(REPOSITORY, "master");
    assert_eq!(base_for("two"), "master");
    Ok(())
}

fn a_renamed_repository_keeps_its_pull_request() -> Result<(), Skip> {
    let github = GitHub::start()?;
    github.call(json!(["addRepository", "new/till", { "formerName": "old/till" }]));
    github.push("new/till", "main");
    let commit = github.push("new/till", BRANCH);
    let url = "https://github.localhost/old/till";
    let forge = Forge::connect(url, url, github.options.clone()).unwrap();
    let proposal = fixture::proposal(BRANCH, &commit, "first", "Title", "Text.");
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Opened);
    assert_eq!(forge.publish(&proposal).unwrap().action, Action::Unchanged);
    Ok(())
}

fn an_unpushed_commit_is_refused() -> Result<(), Skip> {
    let github = GitHub::start()?;
    let forge = github.connect();
    for (branch, commit) in
        [("elsewhere", github.commit.clone()), (BRANCH, CommitId::new("1".repeat(40)))]
    {
        let error = forge.publish(&fixture::proposal(branch, &commit, "k", "T", "")).unwrap_err();
        assert!(matches!(error, Error::NotPushed { .. }), "{error}");
    }
    assert_eq!(github.writes(), 0);

    // Someone else's commit on top is no obstacle.
    github.push(REPOSITORY, BRANCH);
    assert_eq!(forge.publish(&github.proposal()).unwrap().action, Action::Opened);
    Ok(())
}
