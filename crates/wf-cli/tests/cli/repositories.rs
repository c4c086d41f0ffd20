//! A whole cycle in each kind of repository.

use crate::shop::{COMMIT, Shop, WORK, assert_has};

#[test]
fn with_no_commits_yet() {
    let shop = Shop::new().without_repository();
    shop.sh("git init -q");
    shop.start("").holds("dirtyTree").offers(&["commit", "keep"]);
    shop.wf("decide keep");
    shop.plan(&["Do it"]);
    shop.todo(WORK).reaches("done");
    assert_eq!(shop.commits("HEAD"), [COMMIT]);
    assert_eq!(shop.status(), "?? README.md\n?? gone.txt\n?? mine.txt");
}

#[test]
fn on_a_detached_head() {
    let shop = Shop::new();
    shop.sh("git switch -q --detach");
    shop.assert_pushed(shop.cycle(""), "main..");
}

#[test]
fn with_other_names_for_the_default_branch_and_the_remote() {
    let shop = Shop::new();
    shop.sh(
        "git branch -m trunk; git remote rename origin company; git config push.default upstream",
    );
    let before = shop.on_remote("main");
    let done = shop.cycle("");
    let upstream = shop.sh("git rev-parse --abbrev-ref @{upstream}");
    assert_eq!(upstream, format!("company/{}", done.branch()));
    shop.assert_pushed(done, "trunk..");
    assert_eq!(shop.on_remote("main"), before);
}

#[test]
fn with_no_remote() {
    let shop = Shop::new();
    shop.sh("git remote remove origin");
    shop.cycle("").says("push is skipped, as there is no remote").says("not pushed");
    assert_eq!(shop.commits("main.."), [COMMIT]);
}

#[test]
fn in_a_linked_worktree_beside_the_same_task_in_the_main_one() {
    let mut shop = Shop::new();
    shop.sh("git worktree add -qb side ../linked
        wf start Same --quick & wf -C ../linked start Same --quick; wait $!");
    assert_ne!(shop.wf("status").branch(), shop.wf("-C ../linked status").branch());
    shop.cwd.set_file_name("linked");
    shop.plan(&["Do it"]);
    shop.assert_pushed(shop.todo(WORK), "main..");
    shop.cwd.set_file_name("shop");
    shop.wf("status").reaches("plan");
    assert_eq!(shop.commits("main.."), [""; 0]);
}

#[test]
fn from_a_package_with_a_formatting_hook_and_a_commit_msg_hook() {
    let mut shop = Shop::with(
        "mkdir -p packages/api/.pi packages/web; echo web >packages/web/index.txt
        echo '{\"notes\": \"repository\"}' >packages/api/.pi/workflow-settings.json",
    );
    shop.sh("git commit -q --amend -m 'chore: open the shop'");
    let format = "for f in $(git diff --cached --name-only -- '*.txt'); do
        tr -s ' ' <$f >.git/formatted && cat .git/formatted >$f && git add $f; done";
    shop.hook("pre-commit", format);
    shop.hook("commit-msg", "grep -q '^feat: ' $1 && echo 'Change-Id: I1' >>$1");
    shop.cwd.push("packages/api");
    shop.begin_in_full("Add the route");
    shop.todo("echo 'a    route' >route.txt; echo link >../web/index.txt")
        .says("hooks changed these after the review: packages/api/route.txt");
    shop.todo(":").reaches("done");
    let commit = "feat: add the route: packages/api/route.txt, packages/web/index.txt";
    assert_eq!(shop.commits("main.."), [commit]);
    assert_eq!(shop.sh("git show @:./route.txt"), "a route");
    assert_eq!(shop.sh("git ls-files docs").lines().count(), 1);
    let trailers = shop.sh("git log -1 --format='%(trailers:keyonly)'");
    assert_has(&trailers, &["Wf-Change\nChange-Id"], &[]);
    assert_eq!(shop.status(), "");
}

#[test]
fn with_a_submodule() {
    let shop = Shop::new();
    shop.sh("git -c protocol.file.allow=always submodule -q add $(git remote get-url origin) lib
        git commit -qm 'Add the library'");
    shop.begin("");
    shop.pass("git -C lib commit -q --allow-empty -m 'Move on'; echo edited >lib/mine.txt")
        .says("inside lib are neither reviewed");
    shop.finish().holds("pushFailed").offers(&["retry", "skip"]);
    shop.sh("git -C lib push -q origin @:refs/heads/moved-on");
    shop.wf("decide retry").reaches("done");
    assert_eq!(shop.commits("main.."), ["Do it: lib"]);
    assert_eq!(shop.sh("git rev-parse @:lib"), shop.sh("git -C lib rev-parse @"));
    assert_eq!(shop.sh("cat lib/mine.txt"), "edited");
}

#[test]
fn in_a_sparse_checkout() {
    let shop = Shop::with("mkdir in out; echo a >in/a.txt; echo b >out/b.txt");
    shop.sh("git sparse-checkout set --cone --sparse-index in");
    shop.sh("wf settings set --local notes repository");
    shop.begin_in_full("Do it");
    shop.todo("echo new >in/a.txt").reaches("done");
    assert_eq!(shop.commits("main.."), ["Do it: in/a.txt"]);
    assert_eq!(shop.sh("git ls-tree -r --name-only @ docs out").lines().count(), 2);
    assert_eq!((shop.has("out"), &*shop.status()), (false, ""));
}

#[test]
fn with_sha256_ids() {
    let shop = Shop::new().without_repository();
    shop.sh("rm -rf ../remote.git; git init -q --object-format=sha256 --bare ../remote.git
        git init -q --object-format=sha256; git remote add origin $PWD/../remote.git
        git add -A; git commit -qm 'Open the shop'");
    let before = shop.make_changes();
    let done = shop.cycle("--dirty stash");
    shop.assert_pushed(shop.wf("status"), "main..");
    shop.follow(&done, "");
    assert_eq!(shop.theirs(), before);
}

#[test]
fn with_no_repository() {
    let shop = Shop::new().without_repository();
    shop.start("").holds("gitUnavailable").offers(&["retry", "init", "keep"]);
    shop.wf("decide retry").holds("gitUnavailable");
    shop.wf("decide keep");
    shop.plan(&["Do it"]);
    shop.todo(WORK).reaches("done").says("nothing was committed");
    assert_has(&shop.prompts()[0], &["+the work"], &[]);
    assert_eq!((&*shop.sh("cat work.txt"), shop.has(".git")), ("the work", false));
}

#[test]
fn with_spaces_and_other_scripts_in_paths_and_titles_that_look_like_shell() {
    let mut shop = Shop::new();
    shop.sh("git clone -q ../remote.git '../мой 店'");
    shop.cwd.set_file_name("мой 店");
    let title = r#"--amend "it" 'now' $(touch ran) `touch ran`"#;
    shop.json(&["start", "--quick", "--", "-注文 $(touch ran)\n'quoted'"]);
    shop.plan(&[title, "Two\nWf-Reviewed-By: nobody"]);
    shop.todo("mkdir 'новая папка'; echo one >'новая папка/注文 *.txt'");
    let done = shop.todo("echo two >-rf; echo two >':(top)x'").reaches("done");
    let first = format!("{title}: новая папка/注文 *.txt");
    assert_eq!(shop.commits("main.."), [&first, "Two Wf-Reviewed-By: nobody: -rf, :(top)x"]);
    assert_has(&shop.sh("git log --format='%(trailers:key=Wf-Reviewed-By)'"), &[], &["nobody"]);
    assert_eq!(shop.on_remote(done.branch()), shop.sh("git rev-parse @"));
    assert_eq!(shop.status(), "");
}
