//! Picking feedback, and answering it.

use serde_json::{Value, json};
use wf_forge::{Forge, Item, Presence, ReplyOutcome};
use wf_testing::Skip;

use crate::fixture::{BRANCH, GitHub, REPOSITORY, assert_holds, said};

crate::tests![each_is_answered_once_and_comes_back_only_with_news, what_stays_open_is_told];

fn items(forge: &Forge) -> Vec<Item> {
    forge.feedback(BRANCH, Presence::Unattended).unwrap().items
}

fn lines(items: &[Item]) -> Vec<String> {
    items.iter().map(Item::to_string).collect()
}

fn reply(forge: &Forge, item: &Item) -> wf_forge::Result<ReplyOutcome> {
    Ok(forge.reply(item.handle.as_ref().unwrap(), "first", "Done.", true)?.outcome)
}

fn each_is_answered_once_and_comes_back_only_with_news() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    github.add_comment(&Value::Null, "maintainer", "Add docs.");
    let thread = github.add_thread(json!({ "comments": [said("maintainer", "Why?")] }));
    github.add_review("me", "COMMENTED", "Rename it.");
    let feedback = forge.feedback(BRANCH, Presence::Unattended).unwrap();
    let all = &feedback.items;
    let expected =
        ["C1 @maintainer: Add docs.", "C2 @maintainer: README.md:1: Why?", "C3 @me: Rename it."];
    assert_eq!(lines(all), expected);
    let task = feedback.task(&all[1..2]).unwrap().text;
    assert_holds(&task, &["## C2: Review thread", "set the rest"], &["Add docs", "Rename"]);

    // Each write is carried out, and wf never hears of it.
    for write in ["POST .*/comments", "graphql Reply", "graphql Resolve"] {
        github.call(json!(["fail", "lostReply", { "match": write }]));
    }
    for item in [&all[0], &all[1], &all[1]] {
        reply(&forge, item).unwrap_err();
    }
    assert_eq!(reply(&forge, &all[0]).unwrap(), ReplyOutcome::Posted);
    assert_eq!(reply(&forge, &all[1]).unwrap(), ReplyOutcome::Resolved);
    let posted = github.call(json!(["posted", REPOSITORY, 1]));
    assert_eq!((posted.as_array().unwrap().len(), github.writes()), (2, 4), "{posted}");
    assert_holds(posted[0]["body"].as_str().unwrap(), &["pull/1#issuecomment-", "Done."], &[]);
    assert_eq!((&posted[1]["thread"], &posted[1]["resolved"]), (&thread, &json!(true)));
    assert_eq!(lines(&items(&forge)), expected[2..]);

    // One comment is edited, the resolved thread gets an objection, and wf's reply is copied.
    github.add_comment(&thread, "maintainer", "Not so.");
    github.add_comment(&Value::Null, "stranger", posted[0]["body"].as_str().unwrap());
    let mut comments = github.pull()["comments"].take();
    comments[0]["body"] = "Add more docs.".into();
    github.edit_pull(json!({ "comments": comments }));
    let again = forge.feedback(BRANCH, Presence::Attended).unwrap().items;
    let news = ["C1 @maintainer: Add more docs.", "C2 @maintainer: README.md:1: Not so."];
    assert_eq!(lines(&again)[..2], news);
    assert_eq!(again[3].author, "@stranger");
    Ok(())
}

fn what_stays_open_is_told() -> Result<(), Skip> {
    let (github, forge) = GitHub::with_pull_request()?;
    let threads = [(); 3].map(|()| github.add_thread(json!({ "comments": [said("me", "Why?")] })));
    let all = items(&forge);
    github.add_comment(&threads[0], "maintainer", "While wf was at work.");
    assert_eq!(reply(&forge, &all[0]).unwrap(), ReplyOutcome::HasMore);
    github.call(json!(["deny", "resolve"]));
    assert_eq!(reply(&forge, &all[1]).unwrap(), ReplyOutcome::MayNotResolve);
    github.add_review("me", "PENDING", "");
    assert_eq!(reply(&forge, &all[2]).unwrap(), ReplyOutcome::Draft);
    assert_eq!(lines(&items(&forge)), ["C1 @maintainer: README.md:1: While wf was at work."]);
    github.edit_pull(json!({ "threads": [] }));
    assert_eq!(reply(&forge, &all[0]).unwrap(), ReplyOutcome::Gone);
    Ok(())
}
