//! With kept files on disk, the checks see the commit's tree.

use wf_state::Stage;

use crate::shop::Shop;

/// One project that gets the machine's best view, and one that gets a copy.
fn projects(files: &str) -> [Shop; 2] {
    [Shop::new(files), Shop::new(files).without_mounts()]
}

/// Hands in a new file, with `check` as the test, and expects a pass.
#[track_caller]
fn assert_passes(shop: &Shop, check: &str) {
    shop.check_with(check);
    shop.begin(&["One"]);
    shop.sh("echo 1 >one.txt");
    let said = shop.hand_in();
    assert!(said.contains("Checks passed"), "{said}{:?}", shop.workflow().hold);
}

#[test]
fn the_tree_is_seen_with_ignored_files_and_no_write_is_kept() {
    for shop in projects(
        "mkdir dir; echo a | tee edited gone dir/file now-a-folder; echo build >.gitignore",
    ) {
        shop.sh(
        "echo mine >>edited; rm -r gone dir now-a-folder; echo file >dir; mkdir -p now-a-folder new/deep build
        echo x >now-a-folder/x; echo x >new/deep/x; echo built >build/output",
    );
        let before = shop.sh("grep -r '' --exclude-dir=.git . | sort");
        assert_passes(
            &shop,
            "test \"$(cat edited gone dir/file now-a-folder build/output one.txt | xargs)\" = 'a a a a built 1' \
         && test ! -e new && git log -1 && echo x | tee edited build/output build/more",
        );
        assert_eq!(shop.sh("rm one.txt; grep -r '' --exclude-dir=.git . | sort"), before);
        assert_eq!(shop.sh("ls $T/tmp"), "");
    }
}

#[test]
fn an_excluded_fix_fails_its_test() {
    for shop in projects("echo a >a.txt; echo true >test.sh") {
        shop.check_with("sh test.sh");
        shop.sh("echo mine >>a.txt");
        shop.begin(&["One"]);
        shop.sh("echo fixed >>a.txt; echo 'grep -q fixed a.txt' >test.sh");
        shop.hand_in();
        assert!(shop.decide("exclude").contains("lacks the changes on disk to: a.txt"));
        shop.assert_in(Stage::Implement);
    }
}

#[test]
fn a_folder_can_be_renamed() {
    for shop in projects("echo cache >.gitignore") {
        shop.sh("mkdir -p cache/old; touch cache/old/file mine.txt");
        assert_passes(&shop, r#"perl -e 'rename "cache/old", "cache/new" or die $!'"#);
        shop.sh("test -e cache/old/file");
    }
}

#[test]
fn an_untrusted_copy_is_not_run() {
    let shop = Shop::new("echo a >a.txt").without_mounts();
    shop.check_with("true poetry run pytest");
    shop.sh("echo mine >>a.txt");
    shop.begin(&["One"]);
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    assert!(shop.assert_held("preflightWasRed").starts_with("The tests were not run."));
    shop.sh("git stash -q");
    shop.decide("retry");
    shop.assert_in(Stage::Compound);
}
