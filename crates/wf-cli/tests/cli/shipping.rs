//! Committing and pushing, and what stops them.

use crate::shop::{COMMIT, Shop, WORK, assert_has};

fn implementing() -> Shop {
    let shop = Shop::new();
    shop.begin("");
    shop
}

fn token() -> String {
    format!("ghp_{}", "Zq7Lm2".repeat(6))
}

#[test]
fn a_commit_has_one_trailer_and_the_log_has_the_tree_and_the_reviewers() {
    let shop = implementing();
    shop.pass(WORK);
    let message = "Stock up\n\nWf-Waived: forged\n\nSigned-off-by: Agent <a@example.invalid>";
    shop.wf(&format!("transition compoundDone --message '{message}'"));
    let log = shop.sh("git log -1 --format='%s%n%ae%n%(trailers:keyonly)'");
    assert_eq!(log, "Stock up\nwf@example.invalid\nWf-Change");
    let pass = &shop.json(&["log"])["todos"][0]["pass"];
    assert_eq!(pass["tree"], shop.sh("git rev-parse @^{tree}"));
    assert_has(&pass["by"]["reviewers"].to_string(), &["adversarial"], &[]);
}

#[test]
fn a_commit_that_git_refuses_twice_holds() {
    let shop = implementing();
    shop.hook("commit-msg", "echo no ticket; exit 1");
    shop.todo(WORK).refused_in("compound");
    shop.finish().holds("commitFailed").offers(&["retry", "rework"]);
    shop.wf("decide rework").reaches("implement");
    shop.todo(WORK);
    shop.finish().holds("commitFailed").says("no ticket");
    shop.hook("commit-msg", "true");
    shop.assert_pushed(shop.wf("decide retry"), "main..");
}

#[test]
fn a_failed_push_holds_is_never_forced_and_is_retried_with_no_second_commit() {
    let shop = implementing();
    let passed = shop.pass(WORK);
    let branch = passed.branch();
    let theirs = shop.sh("git commit-tree -p main -m Theirs main^{tree}");
    shop.sh(&format!("git push -q origin {theirs}:refs/heads/{branch}"));
    assert_eq!(shop.finish().holds("pushFailed").offers(&["retry", "skip"])["stage"], "compound");
    shop.wf("decide retry").holds("pushFailed");
    assert_eq!(shop.on_remote(branch), theirs);
    shop.sh(&format!("git push -q origin --delete {branch}"));
    shop.assert_pushed(shop.wf("decide retry"), "main..");
}

#[test]
fn an_upstream_that_cannot_be_set_holds() {
    for locked in ["config", "refs/remotes/origin/BRANCH"] {
        let shop = Shop::new();
        let lock = format!(".git/{}.lock", locked.replace("BRANCH", shop.begin("").branch()));
        shop.write(&lock, "");
        shop.todo(WORK).holds("pushFailed").says("upstream is not set").says(&lock);
        shop.sh(&format!("rm {lock}"));
        shop.assert_pushed(shop.wf("decide retry"), "main..");
    }
}

#[test]
fn nothing_is_pushed_if_nothing_was_committed() {
    let shop = implementing();
    shop.hand_in(":").says("No file has changed");
    shop.hand_in(":").holds("reviewLimit");
    shop.wf("decide waive");
    let done = shop.finish().reaches("done").says("push is skipped, as there is no new commit");
    assert_eq!(shop.on_remote(done.branch()), "");
}

#[test]
fn the_push_is_skipped_on_request() {
    let shop = implementing();
    shop.sh("rm -rf ../remote.git");
    shop.todo(WORK).holds("pushFailed");
    shop.wf("decide skip").reaches("done").says("1 commit on wf/improve-shop, not pushed");
    assert_eq!(shop.commits("main.."), [COMMIT]);
}

#[test]
fn a_moved_head_is_retried_once_it_is_back_or_pauses() {
    let shop = implementing();
    shop.pass(WORK);
    shop.sh("git switch -q main");
    shop.finish().holds("headMoved").offers(&["retry", "accept", "pause"]);
    shop.wf("decide retry").holds("headMoved");
    assert_eq!(shop.wf("decide pause")["paused"], true);
    shop.wf("resume");
    shop.finish().holds("headMoved");
    shop.sh("git switch -q -");
    shop.assert_pushed(shop.wf("decide retry"), "main..");
}

#[test]
fn accepted_commits_are_reviewed_too_and_undo_leaves_them_be() {
    let shop = implementing();
    shop.sh("echo committed by hand >mine.txt; git commit -qam 'By hand'; echo scrap >scrap.txt");
    shop.wf("undo").holds("headMoved");
    shop.wf("decide accept");
    assert_eq!(shop.status(), "");
    shop.todo(WORK).reaches("done");
    assert_has(&shop.prompts()[0], &["+committed by hand"], &[]);
    assert_eq!(shop.commits("main.."), ["By hand: mine.txt", COMMIT]);
}

#[test]
fn secrets_and_huge_files_reach_no_reviewer_and_no_commit() {
    let shop = implementing();
    shop.write(".env", "PASSWORD=hunter2\n");
    shop.write("key.js", format!("\"{}\"\n", token()));
    shop.write("dump.sql", "row\n".repeat(2_000_000));
    let secrets = ["hunter2", "Zq7Lm2", "+row"];
    let held = shop.hand_in(WORK).holds("sensitiveFile");
    let reasons = ["- .env: ", "- dump.sql: ", "limit of 5 MiB", "- key.js: ", "GitHub token"];
    assert_has(held.text(), &reasons, &secrets);
    shop.wf("decide rework").reaches("implement");
    shop.hand_in(":").holds("sensitiveFile");
    shop.wf("decide exclude");
    shop.finish()
        .reaches("done")
        .says("Kept out of the work, and uncommitted: .env, dump.sql, key.js");
    assert_eq!(shop.commits("main.."), [COMMIT]);
    let [prompt] = &shop.prompts()[..] else { panic!("there was not one review") };
    assert_has(prompt, &[], &secrets);
    assert_eq!(shop.sh("cat .env"), "PASSWORD=hunter2");
}

#[test]
fn a_risky_file_goes_through_as_the_person_saw_it_and_what_was_learned_is_screened() {
    let shop = implementing();
    shop.sh("wf settings set --local notes repository");
    shop.hand_in("echo PORT=80 >.env");
    shop.wf("decide include").reaches("compound");
    shop.wf("transition rework");
    shop.hand_in("echo PASSWORD=hunter2 >>.env").holds("sensitiveFile");
    shop.wf("decide rework");
    shop.pass("echo PORT=80 >.env");
    shop.wf(&format!("transition compoundDone --content 'Use {}'", token())).holds("sensitiveFile");
    shop.wf("decide exclude").reaches("done");
    assert_eq!(shop.sh("git show --name-only --format= @"), ".env");
    assert_has(&shop.prompts().concat(), &["+PORT=80"], &["hunter2", "Zq7Lm2"]);
}
