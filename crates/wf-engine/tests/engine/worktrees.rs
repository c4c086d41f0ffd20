//! Checkouts of their own: what they are given, leaving them, and tasks side by side.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::json;
use wf_engine::worktrees::{self, Left};
use wf_engine::{Watch, memory};
use wf_state::{Action, Event, Stage, Start};

use crate::shop::Shop;

const GIT: &str =
    "git() { command git -c protocol.file.allow=always -c user.name=A -c user.email=a@a \"$@\"; }";

fn start(shop: &Shop, has_own_worktree: bool) -> anyhow::Result<()> {
    let start =
        Start { description: "Add it".into(), quick: true, has_own_worktree, ..Start::default() };
    shop.drive(|engine| engine.start(start.into())).map(drop)
}

/// Starts a workflow in a new checkout, and moves there. Returns the main one.
#[track_caller]
fn enter(shop: &mut Shop) -> PathBuf {
    start(shop, true).unwrap();
    let there = shop.dir.join(".pi-worktrees/shop/add");
    std::mem::replace(&mut shop.root, there)
}

fn plan(shop: &Shop) {
    shop.ask(Action::ApprovePlan, "Do it.");
    if shop.workflow().hold.is_some() {
        shop.decide("approve");
    }
}

/// The names of what was saved, and where.
fn leave(shop: &Shop) -> anyhow::Result<(String, PathBuf)> {
    let left = worktrees::leave(&shop.workspace(), &Watch::unobserved())?.1;
    let Left::Checkout { saved, .. } = left else { panic!("{left:?}") };
    let (names, folder) = saved.unwrap_or_default();
    Ok((wf_base::text::list(names, 10), folder))
}

#[test]
fn submodules_come_from_the_main_checkout_and_nothing_in_them_is_lost() {
    let mut shop = Shop::new(&format!(
        "{GIT}; for name in deep lib; do git init -q $T/$name; echo 1 >$T/$name/file
            echo '*.db' >$T/$name/.gitignore; git -C $T/$name add -A; git -C $T/$name commit -qm One; done
        git -C $T/lib submodule add -q $T/deep deep; git -C $T/lib commit -qm Deep
        git submodule add -q --name other $T/lib lib; git submodule update -q --init --recursive"
    ));
    shop.sh(&format!(
        "{GIT}; rm -rf $T/lib $T/deep; echo 2 >lib/file; git -C lib commit -qam Mine"
    ));
    let fingerprint = "cd $T/shop; find lib .git/modules .git/config -type f | sort | xargs cksum";
    let before = shop.sh(fingerprint);
    let main = enter(&mut shop);
    shop.assert_in(Stage::Plan);
    assert_eq!(shop.sh("cat lib/file lib/deep/file; git status -s"), "1\n1");
    assert_eq!(shop.sh("git -C lib remote get-url origin"), shop.sh("echo $T/lib"));
    shop.drive(|engine| engine.send(Event::Cancel)).unwrap();

    shop.sh("echo 3 >lib/deep/file; echo rows >lib/dev.db");
    assert!(leave(&shop).unwrap_err().to_string().contains("lib/deep/file"));
    shop.sh(&format!("{GIT}; git -C lib/deep stash -q"));
    let (saved, folder) = leave(&shop).unwrap();
    shop.root = main;
    assert_eq!(saved, "lib/dev.db, lib/deep.git");
    assert_eq!(shop.sh(&format!("git -C {}/lib/deep.git show stash:file", folder.display())), "3");
    assert_eq!(shop.sh(fingerprint), before);
}

#[test]
fn named_files_and_dependencies_are_copies_that_lead_to_the_new_checkout() {
    let mut shop = Shop::new(
        r"printf '.env*\nnode_modules/\ndata/\n' >.gitignore; mkdir cart; echo main >cart/i",
    );
    shop.sh(r"printf '.env*\n!.env.prod\n/data/**/*.csv\n*.key\nloose\n' >.worktreeinclude; echo '*.key' >>.gitignore
        mkdir -p data/a node_modules/p env/bin env/lib/site-packages $T/beside
        touch .env .env.local .env.prod data/a/b.csv data/big a.key loose node_modules/p/.env node_modules/p/i $T/beside/i
        ln -s $PWD/cart node_modules/cart; ln -s ../../beside node_modules/beside
        echo '*' >env/.gitignore; touch env/pyvenv.cfg; echo $PWD/src | tee env/bin/tool >env/lib/site-packages/shop.pth");
    enter(&mut shop);
    assert_eq!(
        shop.sh("git status -s; ls -A data . | xargs"),
        ".: .env .env.local .git .gitignore cart data env node_modules data: a"
    );
    shop.sh(r"echo mine | tee cart/i node_modules/p/i .env.local; grep mine node_modules/cart/i; git restore .
        test -e node_modules/beside/i; test ! -s $T/shop/node_modules/p/i
        grep -x $PWD/src env/bin/tool; grep -x $PWD/src env/lib/site-packages/shop.pth; echo new >$T/shop/.env");
    shop.drive(|engine| engine.send(Event::Cancel)).unwrap();
    assert_eq!(leave(&shop).unwrap().0, ".env.local");
}

#[test]
fn what_a_checkout_lacks_is_found_at_the_start_or_else_never_excused() {
    let mut shop = Shop::new(r"printf 'rates\ndist/\n' >.gitignore");
    shop.sh("touch rates");
    shop.check_with("cat rates && touch written");
    let said = start(&shop, true).unwrap_err().to_string();
    assert!(said.contains("also has rates") && said.contains(".worktreeinclude"), "{said}");
    shop.sh("test ! -e written; rmdir $T/.pi-worktrees/shop; mkdir dist; mv rates dist");

    shop.check_with("cat dist/rates");
    enter(&mut shop);
    plan(&shop);
    shop.sh("touch one");
    assert!(shop.hand_in().contains("This checkout lacks dist"));
    shop.assert_in(Stage::Implement);
}

#[test]
fn tasks_on_two_branches_merge_with_all_that_they_noted() {
    let mut shop = Shop::new(
        r#"mkdir -p .pi/conventions; echo '{"notes": ["Old one", "Old two", "Kept"]}' >.pi/workflow-memory.json
        echo '{"path": "api/"}' >.pi/conventions/api.json"#,
    )
    .committing_notes();
    let call = |action: &str, value: &str| {
        serde_json::from_value(json!({ "action": action, "category": "notes", "value": value }))
            .unwrap()
    };
    let remembered = |shop: &Shop| {
        let notes = shop.workspace().notes();
        let listed = notes.memory().0.list(&notes, None);
        Vec::from_iter(listed.iter().map(|it| format!("{} {}", it.text, it.count))).join(", ")
    };
    let work = |shop: &Shop, name: &str| {
        plan(shop);
        shop.sh(&format!("touch {name}"));
        for (action, value) in [("remove", &*format!("Old {name}")), ("add", name), ("add", "Kept")]
        {
            memory::for_agent(&shop.workspace(), &call(action, value)).unwrap();
        }
        for (action, module) in
            [("create", "web"), ("addConvention", "web"), ("addConvention", "api")]
        {
            let call = json!({ "action": action, "module": module, "path": "web/", "value": name });
            memory::conventions_for_agent(
                &shop.workspace(),
                &serde_json::from_value(call).unwrap(),
            )
            .unwrap();
        }
        shop.hand_in();
        shop.ask(Action::CompoundDone, &format!("Totals in file {name} are integer cents."));
        shop.sh("git branch --show-current")
    };
    let main = enter(&mut shop);
    let first = work(&shop, "one");
    shop.root = main;
    assert_eq!(remembered(&shop), "Old one 1, Old two 1, Kept 2, one 1");
    start(&shop, false).unwrap();
    let second = work(&shop, "two");
    shop.drive(|engine| engine.send(Event::Cancel)).unwrap();
    shop.sh(&format!("git switch -q main; git merge -q {first}; git merge -q --no-edit {second}"));
    assert_eq!(
        shop.sh("rm -r .git/wf-local/from-branches; ls docs/solutions | wc -l | xargs"),
        "2"
    );
    assert_eq!(remembered(&shop), "two 1, Kept 3, one 1");
    let rules = shop.workspace().notes().memory().0.rules().matching(&["api/a", "web/a"]);
    assert_eq!(rules, ["api/: one", "api/: two", "web/: one", "web/: two"]);

    for (action, value) in [("remove", "Kept"), ("remove", "one"), ("add", "Old two")] {
        memory::for_person(&shop.workspace(), &call(action, value)).unwrap();
    }
    assert_eq!(remembered(&shop), "two 1, Old two 2");
}

#[test]
fn starts_at_once_share_nothing() {
    let shop = Shop::new("touch a");
    shop.sh("git commit -qm News --allow-empty; git push -q; git reset -q HEAD~; git update-ref refs/remotes/origin/main HEAD");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| start(&shop, true).unwrap());
        }
    });
    let started = worktrees::list(&shop.workspace()).unwrap();
    let ids = BTreeSet::from_iter(started.iter().map(|(_, it)| &it.id));
    let branches = BTreeSet::from_iter(started.iter().filter_map(|(_, it)| it.branch()));
    assert_eq!((ids.len(), branches.len()), (4, 4));
    assert_eq!(shop.sh("git branch --contains origin/main | wc -l | xargs"), "4");
}
