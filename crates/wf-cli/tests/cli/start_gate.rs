//! What a workflow does with the person's changes, and with a repository that is not ready.

use serde_json::json;

use crate::shop::{COMMIT, Shop, WORK, assert_has};

#[test]
fn the_persons_changes_are_stashed_and_never_wfs_own_files() {
    let shop = Shop::new();
    let before = shop.make_changes();
    shop.write(".pi/workflow-settings.json", "{}");
    let only_settings = || {
        assert_eq!(shop.sh("git status --porcelain -uall"), "?? .pi/workflow-settings.json");
    };
    let held = shop.start("").holds("dirtyTree").offers(&["stash", "commit", "keep"]);
    let first = &held.says("in 3 files")["todos"][0];
    assert_eq!(json!([first["locked"], first["status"]]), json!([true, "active"]));
    // Git would take a short id that is all digits for a place in the stash list.
    let stashed = shop.wf("decide stash").says(&shop.sh("git rev-parse stash"));
    assert_eq!(stashed["todos"][0]["status"], "done");
    only_settings();
    shop.plan(&["Do it"]);
    let done = shop.todo(WORK);
    only_settings();
    shop.sh("git clean -fdq .pi");
    shop.assert_pushed(done, "main..");
    shop.follow(&stashed, "");
    assert_eq!(shop.theirs(), before);
}

#[test]
fn the_persons_changes_are_committed_where_they_are_but_not_a_secret() {
    let shop = Shop::new();
    shop.make_changes();
    shop.write(".env", "PASSWORD=hunter2\n");
    shop.start("--dirty commit").says("Did not commit .env");
    let theirs = "Save work in progress: gone.txt, mine.txt, notes/idea.txt";
    assert_eq!(shop.commits("origin/main..main"), [theirs]);
    assert_eq!(shop.status(), "?? .env");
}

#[test]
fn a_choice_that_cannot_be_carried_out_is_asked_again() {
    let shop = Shop::new();
    let before = shop.make_changes();
    shop.hook("pre-commit", "echo not today; exit 1");
    shop.start("--dirty commit").holds("dirtyTree").says("not today");
    assert_eq!((shop.theirs(), &*shop.sh("git branch")), (before, "* main"));
}

#[test]
fn kept_changes_stay_out_of_reviews_and_commits_even_with_a_sweeping_hook() {
    let shop = Shop::new();
    let before = shop.make_changes();
    shop.hook("pre-commit", "git add --all");
    shop.cycle("--dirty keep");
    assert_eq!(shop.commits("main.."), [COMMIT]);
    assert_eq!(shop.theirs(), before);
    assert_has(&shop.prompts()[0], &[], &["staged line", "my idea", "to be deleted"]);
}

#[test]
fn a_kept_file_that_the_agent_edits_is_asked_about() {
    for (choice, commit, staged) in
        [("exclude", COMMIT, "mine.txt"), ("include", "Do it: mine.txt, work.txt", "")]
    {
        let shop = Shop::new();
        shop.make_changes();
        shop.begin("--dirty keep");
        let held = shop.hand_in(&format!("echo a line of the agent >>mine.txt; {WORK}"));
        held.holds("sensitiveFile").offers(&["keep", "exclude", "include", "rework"]);
        let edited = shop.sh("cat mine.txt");
        assert_has(&edited, &["my unstaged line\na line of the agent"], &[]);
        assert_eq!(shop.prompts().len(), 0);
        shop.wf(&format!("decide {choice}"));
        shop.finish().reaches("done");
        assert_eq!(shop.commits("main.."), [commit]);
        assert_eq!(shop.prompts()[0].contains("+my unstaged line"), choice == "include");
        assert_eq!(shop.sh("cat mine.txt"), edited);
        assert_eq!(shop.sh("git diff --cached --name-only"), staged);
    }
}

#[test]
fn a_repository_is_made_on_request_and_the_state_moves_there() {
    let shop = Shop::new().without_repository();
    shop.start("");
    shop.wf("decide init").holds("dirtyTree").offers(&["commit", "keep"]);
    shop.wf("decide commit");
    shop.plan(&["Do it"]);
    shop.todo(WORK).reaches("done");
    let theirs = "Save work in progress: README.md, gone.txt, mine.txt";
    assert_eq!(shop.commits("HEAD"), [theirs, COMMIT]);
    assert!(!shop.has(".pi"));
}

#[test]
fn gits_words_are_shown_when_it_fails_and_the_start_goes_on_once_it_is_mended() {
    let shop = Shop::new();
    shop.sh("cp .git/config ../config; echo '[broken' >.git/config");
    shop.start("").holds("gitUnavailable").says("bad config line");
    shop.sh("cp ../config .git/config");
    assert!(shop.wf("decide retry").branch().starts_with("wf/"));
}

#[test]
fn the_start_waits_for_a_merge_to_end() {
    let shop = Shop::new();
    shop.sh("git switch -qc side; git commit -q --allow-empty -m Aside
        git switch -q main; git merge --no-ff --no-commit side");
    shop.start("--dirty stash").holds("gitUnavailable").offers(&["retry"]);
    shop.wf("decide keep").exits(1);
    shop.sh("git commit -q --no-edit");
    assert!(shop.wf("decide retry").branch().starts_with("wf/"));
}
