//! The base that the work starts from, its branch's name, and the sign-off.

use wf_engine::settings::Layer;
use wf_state::{Action, Event, Preparation, Stage, Start};

use crate::delivery::finish;
use crate::shop::Shop;

/// Someone else changes `a`, adds `new` and a Makefile, and pushes.
const THEY_PUSH: &str = "git clone -q $T/remote.git $T/theirs; cd $T/theirs; echo 2 >a; touch new
    echo test: >Makefile; git add -A; git -c user.name=B -c user.email=b@b commit -qm Theirs; git push -q";

fn start(shop: &Shop, adjust: impl FnOnce(&mut Start)) -> String {
    let on_dirty = Some(Preparation::Keep);
    let mut start =
        Start { description: "Add CSV".into(), quick: true, on_dirty, ..Start::default() };
    adjust(&mut start);
    shop.drive(|engine| engine.start(start.into())).unwrap().for_person
}

fn cancel(shop: &Shop) {
    shop.drive(|engine| engine.send(Event::Cancel)).unwrap();
    shop.sh("git switch -q main");
}

#[test]
fn the_work_starts_from_the_remotes_base_unless_the_persons_changes_are_in_the_way() {
    let shop = Shop::new("echo 1 >a; echo 1 >b");
    shop.sh(THEY_PUSH);
    for (mine, said, at) in [
        ("rm a", "in the way: a", "Start"),
        (
            "mkdir -p .git/info; echo new >.git/info/exclude; echo mine >new",
            "git would not leave it",
            "Start",
        ),
        ("rm new; echo mine >b", "starts from origin/main", "Theirs"),
        ("mv $T/remote.git $T/away", "could not fetch from origin", "Theirs"),
    ] {
        let before = shop.sh(&format!("git restore .; {mine}; git status -s; git rev-parse main"));
        let told = start(&shop, |_| {});
        assert!(told.contains(said), "{told}");
        assert_eq!(shop.sh("git status -s; git rev-parse @{-1}"), before);
        assert_eq!(shop.sh("git log -1 --format=%s"), at);
        assert_eq!(shop.workflow().pinned.preflight.is_empty(), at == "Start");
        cancel(&shop);
    }
}

#[test]
fn a_base_with_commits_of_its_own_is_asked_about() {
    let shop = Shop::new("echo 1 >a");
    shop.sh(&format!("git commit -qm Mine --allow-empty; {THEY_PUSH}"));
    for (choice, at) in [(None, "Mine"), (Some("stack"), "Mine"), (Some("new"), "Theirs")] {
        let told = start(&shop, |start| start.has_person = choice.is_some());
        match choice {
            Some(choice) => {
                assert!(shop.assert_held("headMoved").contains("Mine"));
                shop.decide(choice);
            }
            None => assert!(told.contains("1 commit behind origin/main"), "{told}"),
        }
        shop.assert_in(Stage::Plan);
        assert_eq!(
            shop.sh("git log -1 --format=%s; git log -1 --format=%s main"),
            format!("{at}\nMine")
        );
        cancel(&shop);
    }
    shop.sh("git reset -q --hard HEAD~");
    start(&shop, |start| start.has_own_worktree = true);
    shop.sh("test -e $T/.pi-worktrees/shop/*/new; test ! -e new");
}

#[test]
fn the_plan_names_the_branch_if_its_name_is_free() {
    let shop = Shop::new("touch a");
    shop.sh("git push -q origin main:fix/tax; git -C $T/remote.git branch feat/csv main");
    for (pattern, proposed, name) in [
        (None, "develop", "wf/add-csv"),
        (None, "fix/tax/more", "wf/add-csv-2"),
        (None, "$(reboot)", "wf/add-csv-3"),
        (None, "feat/csv", "feat/csv-2"),
        (Some("ana/{name}"), "feat/export", "ana/export"),
    ] {
        if let Some(pattern) = pattern {
            shop.set(Layer::Local, "git.branchPattern", pattern);
        }
        start(&shop, |_| {});
        assert!(shop.workflow().start.branch_examples.contains(&"fix/tax".to_owned()));
        shop.ask(Action::ApprovePlan, &format!("Do it.\n\nBranch: {proposed}"));
        assert_eq!(shop.sh("git branch --show-current"), name);
        assert_eq!(shop.workflow().branch_to_push(), Some(name));
        cancel(&shop);
    }
}

#[test]
fn a_branch_keeps_its_name_on_the_remote_and_is_not_brought_back_unasked() {
    let shop = Shop::new("touch a");
    shop.sh("git push -q origin main:export; git switch -qc pr-1 --track origin/export");
    let here = |start: &mut Start| start.branching = wf_state::Branching::Here;
    assert!(start(&shop, here).contains("as export"));
    finish(&shop, "touch one");
    assert_eq!(shop.sh("git -C $T/remote.git ls-tree --name-only export | xargs"), "a one");

    shop.sh("git -C $T/remote.git branch -qD export");
    assert!(start(&shop, here).contains("export was deleted"));
    finish(&shop, "touch two");
    shop.assert_held("pushFailed");
    assert_eq!(shop.pushed_files(), "");
    shop.decide("continue");
    assert_eq!(shop.pushed_files(), "one two");

    shop.sh("git push -q origin HEAD:main");
    start(&shop, |start| start.has_person = true);
    assert!(shop.assert_held("headMoved").contains("export was merged"));
    shop.decide("new");
    assert_eq!(shop.workflow().base_branch(), Some("main"));
    shop.sh("test -e two");
}

#[test]
fn the_sign_off_is_asked_for_once_and_only_the_person_can_give_it() {
    let shop =
        Shop::new(r#"mkdir .pi; echo '{"git": {"signOff": true}}' >.pi/workflow-settings.json"#);
    shop.sh("for n in $(seq 10); do git commit -qsm $n --allow-empty; done; git push -q");
    assert!(start(&shop, |_| {}).contains("does not sign off"));
    assert_eq!(shop.workflow().pinned.settings.git.sign_off, None);
    cancel(&shop);
    start(&shop, |start| start.has_person = true);
    shop.assert_held("signOff");
    shop.decide("accept");
    cancel(&shop);
    start(&shop, |start| start.has_person = true);
    shop.assert_in(Stage::Plan);
    assert_eq!(shop.workflow().pinned.settings.git.sign_off, Some(true));
}
