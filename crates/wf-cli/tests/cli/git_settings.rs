//! What each setting under `git` changes.

use serde_json::{Value, json};

use crate::shop::{COMMIT, Shop, WORK, assert_has};

fn shop(git: Value) -> Shop {
    Shop::with_settings(json!({ "git": git }))
}

#[test]
fn with_git_off_the_repository_stays_as_it_was() {
    let shop = shop(json!({ "enabled": false }));
    shop.make_changes();
    let look = || shop.sh("git for-each-ref; git ls-files --stage");
    let before = look();
    assert_eq!(shop.cycle("")["branch"], Value::Null);
    assert_eq!(look(), before);
    assert_has(&shop.prompts()[0], &["+the work"], &["staged line"]);
}

#[test]
fn without_commit_per_todo_each_is_reviewed_and_all_are_one_commit() {
    let shop = shop(json!({ "commitPerTodo": false }));
    shop.start("");
    shop.plan(&["Do it", "Do more"]);
    shop.todo(WORK);
    assert_eq!((shop.commits("main..").len(), shop.prompts().len()), (0, 1));
    shop.todo("echo more >more.txt").reaches("done");
    assert_has(&shop.prompts()[0], &["+more"], &["+the work"]);
    assert_eq!(shop.commits("main.."), ["Improve the shop: more.txt, work.txt"]);
    let (log, commit) = (shop.json(&["log"]), shop.sh("git rev-parse @"));
    assert_eq!([&log["todos"][0]["commit"], &log["todos"][1]["commit"]], [&json!(commit); 2]);
}

#[test]
fn push_per_todo_only_warns_of_a_failure_before_the_last() {
    let shop = shop(json!({ "pushPerTodo": true }));
    shop.start("");
    shop.plan(&["A", "B", "C"]);
    let first = shop.todo(WORK);
    assert_eq!(shop.on_remote(first.branch()), shop.sh("git rev-parse @"));
    shop.hook("pre-push", "echo offline; exit 1");
    let second = shop.todo("echo more >more.txt").reaches("implement");
    second.says("Warning: the push failed").says("offline");
    assert_eq!(shop.on_remote(first.branch()), shop.sh("git rev-parse @~"));
}

#[test]
fn without_a_clean_start_or_a_last_push_nothing_is_asked() {
    let shop = shop(json!({ "pushOnComplete": false, "requireCleanStart": false }));
    let before = shop.make_changes();
    assert_eq!(shop.on_remote(shop.cycle("").branch()), "");
    assert_eq!(shop.commits("main.."), [COMMIT]);
    assert_eq!(shop.theirs(), before);
}

#[test]
fn without_a_workflow_branch_the_current_one_is_committed_to_and_pushed() {
    let shop = shop(json!({ "useWorkflowBranch": false }));
    shop.assert_pushed(shop.cycle(""), "@~..");
    assert_eq!(shop.sh("git branch"), "* main");
}

#[test]
fn without_a_workflow_branch_a_detached_head_is_not_pushed() {
    let shop = shop(json!({ "useWorkflowBranch": false }));
    shop.sh("git switch -q --detach");
    shop.cycle("").says("push is skipped, as there is no branch");
    assert_eq!(shop.commits("main.."), [COMMIT]);
}

#[test]
fn a_workflow_worktree_stays_at_the_starting_commit() {
    let shop = shop(json!({ "useWorkflowWorktree": true }));
    let started = shop.start("");
    let line = started.text().lines().find_map(|line| line.split_once("checked out in "));
    let path = line.unwrap().1.trim_end_matches('.');
    shop.plan(&["Do it"]);
    shop.assert_pushed(shop.todo(WORK), "main..");
    let head = shop.sh(&format!("git -C '{path}' rev-parse @ --symbolic-full-name @"));
    assert_eq!(head, shop.sh("git rev-parse main; echo HEAD"));
    assert!(!shop.has(&format!("{path}/work.txt")));
}
