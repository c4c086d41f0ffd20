//! With kept files on disk, the checks see the commit's tree. Each case runs in both kinds of view.

#[path = "../engine/shop.rs"]
#[expect(dead_code, reason = "these tests need only part of the fixture")]
mod shop;

use std::process::ExitCode;

use wf_state::{Choice, HoldReason, Stage};
use wf_testing::{Skip, Test, require, require_program};

use crate::shop::Shop;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Overlay,
    Copy,
}

type Case = fn(Way) -> Result<(), Skip>;

fn main() -> ExitCode {
    let cases: [(&str, Case); 6] = [
        ("the_tree_is_seen_with_ignored_files_and_no_write_is_kept", sees_the_tree),
        ("an_excluded_fix_fails_its_test", excluded_fix),
        ("links_into_the_project_lead_into_the_view", links),
        ("an_editable_python_install_loads_the_view", editable_python),
        ("a_shared_cargo_target_keeps_no_build_of_the_view", shared_target),
        ("a_folder_can_be_renamed", renaming),
    ];
    let mut tests = vec![Test::new("an_untrusted_copy_is_not_run", untrusted_copy)];
    for (name, case) in cases {
        tests.push(Test::new(format!("overlay::{name}"), move || case(Way::Overlay)));
        tests.push(Test::new(format!("copy::{name}"), move || case(Way::Copy)));
    }
    wf_testing::run(tests)
}

fn project(way: Way, files: &str) -> Result<Shop, Skip> {
    let shop = Shop::new(files);
    if way == Way::Copy {
        return Ok(shop.without_mounts());
    }
    let mount = "mkdir $T/tmp/u $T/tmp/w
        unshare -rm mount -t overlay -o userxattr,lowerdir=$T/home,upperdir=$T/tmp/u,workdir=$T/tmp/w overlay $T/home
        chmod -R u+rwx $T/tmp/w; rm -r $T/tmp/u $T/tmp/w";
    require(shop.try_sh(mount).is_some(), "an overlay mount in a user namespace")?;
    Ok(shop)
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

fn sees_the_tree(way: Way) -> Result<(), Skip> {
    let shop = project(
        way,
        "mkdir dir; echo a | tee edited gone dir/file now-a-folder; echo build >.gitignore",
    )?;
    shop.sh(
        "echo mine >>edited; rm -r gone dir now-a-folder; echo file >dir; mkdir -p now-a-folder new/deep build
        echo x >now-a-folder/x; echo x >new/deep/x; echo built >build/output",
    );
    let before = shop.sh("grep -r '' --exclude-dir=.git . | sort");
    assert_passes(
        &shop,
        "pwd >$T/where; test \"$(cat edited gone dir/file now-a-folder build/output one.txt | xargs)\" = 'a a a a built 1' \
         && test ! -e new && git log -1 && echo x | tee edited build/output build/more",
    );
    assert_eq!(shop.sh("rm one.txt; grep -r '' --exclude-dir=.git . | sort"), before);
    assert_eq!(shop.sh("cat $T/where") == shop.root.to_str().unwrap(), way == Way::Overlay);
    assert_eq!(shop.sh("ls $T/tmp"), "");
    Ok(())
}

fn excluded_fix(way: Way) -> Result<(), Skip> {
    let shop = project(way, "echo a >a.txt; echo true >test.sh")?;
    shop.check_with("sh test.sh");
    shop.sh("echo mine >>a.txt");
    shop.begin(&["One"]);
    shop.sh("echo fixed >>a.txt; echo 'grep -q fixed a.txt' >test.sh");
    shop.hand_in();
    assert!(shop.decide(Choice::Exclude).contains("lacks the changes on disk to: a.txt"));
    shop.assert_in(Stage::Implement);
    Ok(())
}

fn links(way: Way) -> Result<(), Skip> {
    let shop = project(
        way,
        "mkdir -p packages/a; echo committed >packages/a/code; echo node_modules >.gitignore",
    )?;
    shop.sh(
        "echo mine >packages/a/code; mkdir node_modules ../neighbour; echo committed >../neighbour/code
        ln -s ../packages/a node_modules/relative; ln -s $PWD/packages/a node_modules/absolute",
    );
    let files = "node_modules/relative/code node_modules/absolute/code ../neighbour/code $T/shop/packages/a/code";
    assert_passes(&shop, &format!("test \"$(sort -u {files})\" = committed"));
    Ok(())
}

fn editable_python(way: Way) -> Result<(), Skip> {
    require_program("python3")?;
    for environment in ["$T/shop/.venv", "$T/outside"] {
        let files = "mkdir src; echo 'WHO = 1' >src/cart.py; touch pyproject.toml; printf '.venv\\n__pycache__\\n' >.gitignore";
        let shop = project(way, files)?;
        shop.sh(&format!(
            "python3 -m venv --without-pip {environment}; echo $PWD/src >$(echo {environment}/lib/*/site-packages)/cart.pth
            echo 'WHO = 2' >src/cart.py; {environment}/bin/python -c 'import cart'"
        ));
        assert_passes(
            &shop,
            &format!("{environment}/bin/python -c 'import cart; assert cart.WHO == 1'"),
        );
    }
    Ok(())
}

fn shared_target(way: Way) -> Result<(), Skip> {
    require_program("cargo")?;
    let mut shop = project(
        way,
        r#"mkdir src .cargo; echo 'fn main() { println!("committed") }' >src/main.rs
        printf '[package]\nname = "shop"\nedition = "2021"\n' >Cargo.toml
        printf '[build]\ntarget-dir = "%s"\n' $T/target >.cargo/config.toml; cargo generate-lockfile -q --offline"#,
    )?;
    shop.variables.push(("CARGO_TARGET_DIR".into(), shop.dir.join("target").into()));
    let run = "CARGO_TARGET_DIR=$T/target cargo run -q --offline";
    shop.sh(&format!(r#"echo 'fn main() {{ println!("mine") }}' >src/main.rs; {run}"#));
    let inherited = if way == Way::Overlay { run } else { "cargo run -q --offline" };
    assert_passes(&shop, &format!("test $({inherited}) = committed"));
    assert_eq!(shop.sh(run), "mine");
    Ok(())
}

fn renaming(way: Way) -> Result<(), Skip> {
    let shop = project(way, "echo cache >.gitignore")?;
    shop.sh("mkdir -p cache/old; touch cache/old/file mine.txt");
    assert_passes(&shop, r#"perl -e 'rename "cache/old", "cache/new" or die $!'"#);
    shop.sh("test -e cache/old/file");
    Ok(())
}

fn untrusted_copy() -> Result<(), Skip> {
    let shop = project(Way::Copy, "echo a >a.txt")?;
    shop.check_with("true poetry run pytest");
    shop.sh("echo mine >>a.txt");
    shop.begin(&["One"]);
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    assert!(shop.assert_held(HoldReason::PreflightWasRed).starts_with("The tests were not run."));
    shop.sh("git stash -q");
    shop.decide(Choice::Retry);
    shop.decide(Choice::Exclude);
    shop.assert_in(Stage::Compound);
    Ok(())
}
