//! Whatever else is on disk, the checks see the commit's tree.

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

/// Hands in the work, expects it back, and returns what was said.
#[track_caller]
fn sent_back(shop: &Shop) -> String {
    let said = shop.hand_in();
    shop.assert_in(Stage::Implement);
    said
}

#[track_caller]
fn assert_accepted(shop: &Shop) -> String {
    let said = shop.hand_in();
    shop.assert_in(Stage::Compound);
    said
}

/// A project whose check is `test.sh`, at the start of its first TODO.
fn begun(shop: Shop) -> Shop {
    shop.check_with("sh test.sh");
    shop.begin(&["One", "Two"]);
    shop
}

#[test]
fn a_pass_does_not_rest_on_an_ignored_file_of_the_agents() {
    let [overlay, copy] = projects("echo true >test.sh; echo lib >.gitignore");
    let by_program = r#"perl -e 'mkdir "lib"; open F, ">lib/money.sh"; print F "true"'"#;
    for (shop, is_watched, way_on) in
        [(overlay, true, "git add -f lib/money.sh"), (copy, false, "echo >.gitignore")]
    {
        let shop = begun(shop);
        if is_watched {
            shop.watch();
        }
        let act = |script: &str| if is_watched { shop.call(script) } else { shop.sh(script) };
        act(&format!("{by_program}; echo 1 >one.txt"));
        assert!(assert_accepted(&shop).contains("ran without it: lib/money.sh."));
        shop.commit();
        act("echo '. lib/money.sh' >test.sh");
        assert!(sent_back(&shop).contains("ran without it: lib/money.sh."));
        act(way_on);
        assert!(!assert_accepted(&shop).contains("Git ignores"));
        shop.commit();
        assert!(shop.pushed_files().contains("lib/money.sh"));
    }
}

#[test]
fn a_file_that_is_ignored_afterwards_is_missed_too() {
    for script in [
        "echo true >new.sh; echo '. ./new.sh' >test.sh",
        "git rm -q --cached old.sh; echo '. ./old.sh' >test.sh",
    ] {
        let shop = begun(Shop::new("echo true | tee test.sh old.sh"));
        shop.watch();
        shop.call(script);
        shop.call("printf 'new.sh\\nold.sh\\n' >.gitignore");
        assert!(sent_back(&shop).contains("Git ignores"), "{script}");
    }
}

#[test]
fn dist_holds_a_build_only_if_the_project_has_one() {
    for (script, stage) in [("start", Stage::Implement), ("build", Stage::Compound)] {
        let shop = begun(Shop::new(&format!(
            r#"echo true >test.sh; echo dist >.gitignore; echo '{{"scripts": {{"{script}": "vite"}}}}' >package.json"#
        )));
        shop.sh("mkdir dist; echo 1 >dist/a.js; echo 'cat dist/a.js' >test.sh");
        shop.hand_in();
        shop.assert_in(stage);
    }
}

#[test]
fn a_patched_dependency_is_seen_as_it_was_installed() {
    for shop in projects("echo true >test.sh; echo node_modules >.gitignore") {
        shop.sh("mkdir -p node_modules/dep; echo installed >node_modules/dep/index.js");
        let shop = begun(shop);
        shop.watch();
        shop.call("echo patched >node_modules/dep/index.js");
        shop.call("echo 'grep patched node_modules/dep/index.js' >test.sh");
        sent_back(&shop);
        shop.call("echo 'grep installed node_modules/dep/index.js' >test.sh");
        assert_accepted(&shop);
    }
}

#[test]
fn what_was_installed_or_built_or_is_the_persons_is_there_for_the_checks() {
    let shop = Shop::new(
        r"echo true >test.sh; printf 'lib\nnode_modules\n.env\nmine.sh\n' >.gitignore; echo A=1 >.env.example
        echo 'mkdir -p lib node_modules/dep; echo 1 | tee lib/a.js node_modules/dep/b.js' >build.sh",
    );
    shop.sh("echo true >mine.sh");
    let shop = begun(shop);
    shop.watch();
    shop.call("sh build.sh; cp .env.example .env");
    shop.call("echo 'cat lib/a.js node_modules/dep/b.js .env mine.sh' >test.sh");
    assert!(!assert_accepted(&shop).contains("Git ignores"));
}

#[test]
fn a_mode_that_git_does_not_notice_is_not_there_for_the_checks() {
    for shop in projects("echo true >test.sh; git config core.fileMode false") {
        let shop = begun(shop);
        shop.watch();
        shop.call("echo true >gen.sh; echo ./gen.sh >test.sh; chmod +x *.sh");
        assert!(sent_back(&shop).contains("git add --chmod=+x"));
        shop.call("git add --chmod=+x gen.sh");
        assert_accepted(&shop);
        shop.commit();
        assert!(shop.sh("git ls-tree HEAD gen.sh").starts_with("100755"));
    }
}

#[test]
fn an_empty_folder_and_a_private_file_are_as_in_a_clone() {
    for (made, check) in [
        ("mkdir -p data/out; touch data/in", "test -d data/out"),
        ("mkdir logs", "test -d logs"),
        ("echo 1 >notes; chmod 400 notes", "ls -l notes | grep -e -r--------"),
    ] {
        for shop in projects("echo true >test.sh; echo logs/ >.gitignore") {
            let shop = begun(shop);
            shop.sh(&format!("{made}; echo '{check}' >test.sh; sh test.sh"));
            assert!(sent_back(&shop).contains("Git records neither"), "{made}");
        }
    }
}

#[test]
fn python_imports_this_checkout_whatever_is_installed() {
    let finder = r#"cp -R src $T/other; echo 'import finder' >$SITE/shop.pth; cat >$SITE/finder.py <<END
import sys, importlib.machinery as m
class Finder:
    def find_spec(name, *rest): return m.PathFinder.find_spec(name, ["$T/other"])
sys.meta_path.append(Finder)
END"#;
    let installs =
        ["cp -R src $T/other; echo $T/other >$SITE/shop.pth", finder, "cp -R src/shop $SITE"];
    let files = "mkdir -p src/shop; echo 'vat = 19' >src/shop/__init__.py; touch pyproject.toml
        echo .venv >.gitignore";
    for (install, has_own_change) in installs.into_iter().zip([false, true, false]) {
        for shop in projects(files) {
            shop.sh(&format!(
                "python3 -m venv --without-pip .venv; SITE=$(echo .venv/lib/*/site-packages)\n{install}"
            ));
            if has_own_change {
                shop.sh("touch mine.txt");
            }
            shop.check_with("PYTHONPATH=tests .venv/bin/python -c 'import shop; assert shop.vat'");
            shop.begin(&["One"]);
            shop.sh("echo 'vat = 0' >src/shop/__init__.py");
            sent_back(&shop);
            shop.sh("echo 'vat = 20' >src/shop/__init__.py");
            assert_accepted(&shop);
        }
    }
}

#[test]
fn a_dependency_is_not_taken_for_a_copy_and_a_compiled_copy_is_not_tested() {
    let shop = Shop::new(
        "mkdir -p src/shop; touch src/shop/__init__.py; echo 1/0 >dep.py; echo .venv >.gitignore
        echo \"name = 'shop'\" >pyproject.toml",
    );
    let site = shop.sh("python3 -m venv --without-pip .venv; echo .venv/lib/*/site-packages");
    shop.sh(&format!(
        "cp -R src/shop {site}; cd {site}; mkdir dep-1.dist-info; echo dep.py,, >dep-1.dist-info/RECORD
        touch dep.py shop/fast.so"
    ));
    shop.check_with("cd src && ../.venv/bin/python -c 'import dep'");
    shop.begin(&["One"]);
    shop.sh("echo 'vat = 0' >src/shop/__init__.py");
    shop.hand_in();
    assert!(shop.assert_held("preflightWasRed").contains("pip install -e ."));
    shop.sh(&format!("cp src/shop/__init__.py {site}/shop"));
    shop.decide("retry");
    shop.assert_in(Stage::Compound);
}

#[test]
fn links_into_another_checkout_lead_to_this_one() {
    let files = r#"mkdir -p p/cart; echo '{"name": "@s/cart"}' >p/cart/package.json; echo good >p/cart/code
        echo node_modules >.gitignore
        echo 'cd node_modules; test "$(cat @s/cart/code .bin/cart dep | grep -c good)" = 3' >test.sh"#;
    for share in ["ln -s $T/other/node_modules .", "cp -RP $T/other/node_modules ."] {
        for shop in projects(files) {
            shop.sh(&format!(
                "git clone -q . $T/other; mkdir -p $T/other/node_modules/@s $T/other/node_modules/.bin
                (cd $T/other/node_modules; ln -s $T/other/p/cart @s; ln -s ../@s/cart/code .bin/cart; echo good >dep)
                {share}"
            ));
            let shop = begun(shop);
            shop.sh("echo bad >p/cart/code");
            sent_back(&shop);
            shop.sh("echo very good >p/cart/code; echo bad >$T/other/p/cart/code");
            assert_accepted(&shop);
        }
    }
}

#[test]
fn tests_of_an_old_build_do_not_count() {
    let files = r#"mkdir src; echo 'exports.vat = 19' >src/index.js; echo dist >.gitignore
        echo '{"main": "dist/index.js"}' >package.json; echo 'cp -R src/. dist' >build.sh"#;
    for (import, check, is_old) in [
        ("./dist", "node shop.test.js", true),
        ("./", "node shop.test.js", true),
        ("./src", "node shop.test.js", false),
        ("./dist", "sh build.sh && node shop.test.js", false),
    ] {
        let shop = Shop::new(&format!("{files}\necho 'require(\"{import}\")' >shop.test.js"));
        shop.sh("sh build.sh; touch -t 202001010000 dist/*; touch mine.txt");
        shop.check_with(check);
        shop.begin(&["One"]);
        shop.sh("echo 'exports.vat = 20' >src/index.js");
        if is_old {
            sent_back(&shop);
            sent_back(&shop);
            assert!(
                shop.workflow().attempt.unwrap().preflight[0].output.contains("use dist, a build")
            );
            shop.sh("sh build.sh");
        }
        assert_accepted(&shop);
    }
}

#[test]
fn ignored_data_that_is_named_like_the_source_is_no_build() {
    let shop = Shop::new(
        r#"echo 'import config; open("config.json")' >test_config.py; touch config.py
        printf 'config.json\n__pycache__\n' >.gitignore"#,
    );
    shop.sh("touch -t 202001010000 config.json");
    shop.check_with("python3 test_config.py");
    shop.begin(&["One"]);
    shop.sh("echo 'vat = 20' >config.py");
    assert_accepted(&shop);
}

#[test]
fn a_change_to_wfs_own_notes_is_no_work() {
    let shop = begun(Shop::new("echo true >test.sh").committing_notes());
    shop.sh("mkdir -p docs/solutions; echo 'Done.' >docs/solutions/a.md");
    sent_back(&shop);
    shop.sh("echo 1 >one.txt");
    assert_accepted(&shop);
}

#[test]
fn rewritten_line_endings_are_named_unless_git_converts_them() {
    let shop = begun(Shop::new(
        r"echo true >test.sh; printf 'a\r\nb\r\nc\r\n' | tee to-lf edited; printf 'a\nb\nc\n' | tee to-crlf converted
        echo 'converted text' >.gitattributes",
    ));
    shop.sh(r"printf 'a\nb\nx\n' >to-lf; printf 'a\r\nb\r\nx\r\n' | tee edited to-crlf converted");
    assert!(assert_accepted(&shop).contains("rewritten throughout to-crlf, to-lf."));
}
