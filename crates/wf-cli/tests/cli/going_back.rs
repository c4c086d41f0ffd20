//! Undoing and cancelling lose nothing.

use serde_json::json;

use crate::shop::{COMMIT, Shop, WORK, assert_has};

#[test]
fn undo_saves_what_it_discards_with_or_without_a_repository() {
    let shop = || Shop::with("mkdir src; echo old >src/old.txt");
    for mut shop in [shop(), shop().without_repository()] {
        shop.write("mine.txt", "my own\n");
        shop.start("");
        shop.wf("decide keep");
        shop.plan(&["Do it", "Do more"]);
        shop.todo(WORK);
        shop.sh("echo spoilt >work.txt; echo scrap >src/scrap.txt; rm gone.txt");
        let undone = shop.wf("undo");
        assert_eq!(shop.sh("cat work.txt mine.txt gone.txt"), "the work\nmy own\nto be deleted");
        assert!(!shop.has("src/scrap.txt"));
        shop.wf("undo").says("changed nothing yet");
        shop.cwd.push("src");
        shop.follow(&undone, "../work.txt scrap.txt");
        assert_eq!(shop.sh("cat ../work.txt scrap.txt"), "spoilt\nscrap");
    }
}

#[test]
fn cancel_keeps_all_work_and_says_where_it_is() {
    let shop = Shop::new();
    let before = shop.make_changes();
    let started = shop.start("--dirty stash");
    shop.plan(&["Do it", "Do more"]);
    shop.todo(WORK);
    shop.write("more.txt", "half done\n");
    let cancelled =
        shop.wf("cancel").says(&format!("1 commit on {}, not pushed", started.branch()));
    assert_eq!(cancelled["active"], false);
    assert_eq!(shop.commits("main.."), [COMMIT]);
    assert_eq!(shop.sh("cat more.txt; rm more.txt"), "half done");
    shop.follow(&cancelled, "");
    assert_eq!(shop.theirs(), before);
}

#[test]
fn git_gc_is_no_dead_end() {
    let shop = Shop::with_settings(json!({ "git": { "commitPerTodo": false } }));
    shop.make_changes();
    shop.start("--dirty keep");
    shop.sh("echo early >early.txt; git gc -q --prune=now");
    shop.plan(&["Do it", "Do more"]).says("out of the work: early.txt.");
    shop.wf("include early.txt").exits(0);
    shop.pass(WORK);
    shop.sh("git gc -q --prune=now");
    shop.finish().exits(0);
    shop.pass("echo more >more.txt");
    shop.wf("transition rework");
    shop.sh("echo slipped in >more.txt; git gc -q --prune=now");
    shop.wf("undo").says("pruned").says("nothing was undone");
    shop.prompts();
    shop.todo(":").reaches("done");
    assert_has(&shop.prompts()[0], &["+slipped in", "+the work"], &[]);
    assert_eq!(shop.commits("main.."), ["Improve the shop: early.txt, more.txt, work.txt"]);
}
