//! wf killed at chosen points, and many at once.

use std::thread;

use crate::shop::{Answer, COMMIT, Shop, WORK, assert_has};

/// Kills wf as soon as a git command whose arguments match the shell `pattern` has ended.
#[track_caller]
fn kill_after(shop: &Shop, pattern: &str, arguments: &str) {
    let git = format!(
        r#"PATH=${{PATH#*:}}; git "$@"; code=$?
        case "$*" in {pattern}) kill -9 $PPID;; esac
        exit $code"#
    );
    shop.script("../bin/git", &git);
    let status = shop.sh(&format!("PATH=$PWD/../bin:$PATH wf {arguments} >&2 || echo $?"));
    assert_eq!(status, "137", "git was never run with {pattern}");
}

#[test]
fn a_stash_that_is_killed_halfway_is_finished_on_request_as_one_entry() {
    let shop = Shop::new();
    let before = shop.make_changes();
    kill_after(&shop, "*checkout-index*", "start 'Stock up' --dirty stash");
    let held = shop.wf("transition approvePlan").holds("dirtyTree");
    let question = held["hold"]["question"].as_str().unwrap();
    assert_has(question, &[&shop.sh("git rev-parse stash")], &[]);
    let stashed = shop.wf("decide stash");
    assert_eq!(shop.status(), "");
    shop.follow(&stashed, "");
    assert_eq!(shop.theirs(), before);
}

#[test]
fn cancelling_after_a_stash_is_killed_says_where_the_changes_are() {
    for halfway_or_at_its_end in ["*checkout-index*", "*--refresh*"] {
        let shop = Shop::new();
        shop.make_changes();
        kill_after(&shop, halfway_or_at_its_end, "start 'Stock up' --dirty stash");
        shop.wf("cancel").says("git stash list");
        assert_eq!(shop.sh("git show stash^3:notes/idea.txt"), "my idea");
    }
}

#[test]
fn after_a_kill_the_persons_commit_is_made_once_and_their_index_follows_it() {
    let shop = Shop::new();
    shop.make_changes();
    shop.start("").holds("dirtyTree");
    kill_after(&shop, "*' commit '*", "decide commit");
    shop.plan(&["Do it"]);
    assert_eq!((shop.commits("origin/main..").len(), &*shop.status()), (1, ""));
}

#[test]
fn after_an_undo_is_killed_the_next_one_names_what_the_first_saved() {
    let shop = Shop::new();
    shop.begin("");
    shop.write("scrap.txt", "scrap\n");
    kill_after(&shop, "*checkout-index*", "undo");
    assert!(!shop.has("scrap.txt"));
    shop.follow(&shop.wf("undo"), "scrap.txt");
    assert_eq!(shop.sh("cat scrap.txt"), "scrap");
}

#[test]
fn after_a_kill_a_commit_is_recognised_and_other_words_replace_the_draft() {
    let shop = Shop::new();
    shop.sh("wf settings set --local notes repository");
    shop.begin_in_full("Do it");
    shop.pass(WORK);
    kill_after(&shop, "*update-index*", "transition compoundDone --content 'First words.'");
    shop.wf("pause");
    assert_eq!(shop.sh("git grep --untracked -h words"), "First words.");
    assert_eq!(shop.commits("main.."), [""; 0]);
    shop.wf("resume");
    kill_after(&shop, "*' commit '*", "transition compoundDone --content 'Other words.'");
    shop.finish().reaches("done");
    assert_eq!(shop.commits("main.."), [COMMIT]);
    assert_eq!(shop.sh("git grep -h words @"), "Other words.");
    assert_eq!(shop.status(), "");
}

#[test]
fn cancelling_takes_back_a_merge_that_was_killed_and_does_not_fetch_again() {
    let shop = Shop::new();
    shop.start("");
    shop.sh("touch theirs; git add theirs; git commit -qm Theirs; git push -q origin @:main");
    shop.sh("git reset -q --hard @~");
    let plan = "transition approvePlan --content '## TODO #1: Merge origin/main'";
    kill_after(&shop, "*checkout-index*--all*", plan);
    assert!(shop.has("theirs"));
    shop.sh("git config remote.origin.uploadpack 'touch ../fetched; git-upload-pack'");
    shop.wf("cancel").says("is taken back");
    assert_eq!((&*shop.status(), shop.has("../fetched")), ("", false));
}

#[test]
fn the_person_is_called_when_a_refused_command_has_finished_the_workflow() {
    let shop = Shop::new();
    shop.sh(r#"wf settings set --local notify '["echo $WF_EVENT >../notified"]'"#);
    shop.begin("");
    shop.pass(WORK);
    kill_after(&shop, "*' commit '*", "transition compoundDone");
    shop.wf("resume").exits(1);
    assert_eq!(shop.sh("cat ../notified"), "done");
}

#[test]
fn a_checkout_that_could_not_be_set_up_or_removed_holds_no_workflow() {
    let shop = Shop::new();
    shop.sh(r#"wf settings set --local worktreeSetup '["touch junk; false"]'"#);
    shop.start("--worktree").says("Nothing was started").says("is left in");
    assert!(!shop.sh("wf list").contains("Improve the shop"));
}

#[test]
fn a_checkout_whose_start_was_killed_is_removed_unless_it_has_been_used() {
    let shop = Shop::new();
    let kill = r#"kill -9 $(cat "$KILL"); exec sleep 30"#;
    shop.sh(&format!(
        r#"git config filter.stop.smudge 'test -z "$KILL" || {{ {kill}; }}; cat'
        mkdir -p .git/info .git/hooks; echo '* filter=stop' >.git/info/attributes; export KILL=$PWD/../pid
        killed() {{ sh -c 'echo $$ >$KILL; exec wf start --worktree Same' || true; }}
        killed; rm .git/info/attributes; git config core.hooksPath $PWD/.git/hooks
        echo 'test -z "$KILL" || {{ {kill}; }}' >.git/hooks/post-checkout; chmod +x .git/hooks/post-checkout
        killed; touch ../.pi-worktrees/shop/same/mine; killed"#
    ));
    shop.wf("start --worktree Same").reaches("plan");
    assert_eq!(
        shop.sh(
            "ls ../.pi-worktrees/shop | xargs; ls ../.pi-worktrees/shop/*/mine | wc -l | xargs"
        ),
        "same same-2\n1"
    );
}

/// Runs 20 of the same command at once, and returns the answer of the only one that acted.
#[track_caller]
fn race(shop: &Shop, arguments: &str) -> Answer {
    let answers = thread::scope(|scope| {
        let racers = [(); 20].map(|()| scope.spawn(|| shop.wf(arguments)));
        racers.map(|racer| racer.join().unwrap())
    });
    let (mut acted, refused): (Vec<_>, Vec<_>) =
        answers.into_iter().partition(|answer| answer["error"].is_null());
    assert_eq!(acted.len(), 1, "{arguments}");
    for answer in refused {
        answer.exits(1);
    }
    acted.remove(0)
}

#[test]
fn of_twenty_processes_at_once_one_acts_and_the_others_are_refused() {
    let shop = Shop::new();
    let before = shop.make_changes();
    race(&shop, "start 'Stock up'").exits(4);
    race(&shop, "decide stash").exits(0);
    shop.plan(&["Do it"]);
    shop.sh(WORK);
    assert_eq!(race(&shop, "transition implDone").exits(0)["round"], 2);
    let lesson = "Stock goes on the shelf in the order of its dates.";
    let done =
        race(&shop, &format!("transition compoundDone --content '{lesson}'")).reaches("done");
    shop.assert_pushed(shop.wf("status"), "main..");
    assert_eq!(shop.sh("ls .git/wf-local/solutions").lines().count(), 1);
    assert_eq!(shop.sh("git rev-list --walk-reflogs --count stash"), "1");
    shop.follow(&done, "");
    assert_eq!(shop.theirs(), before);
}
