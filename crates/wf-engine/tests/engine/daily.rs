//! Several tasks in one clone, and the person's say on single things.

use std::path::PathBuf;

use wf_engine::settings::{self, Layer};
use wf_engine::{Watch, worktrees};
use wf_state::{Action, Caller, Event, Stage, Transition};

use crate::delivery::{finish, start};
use crate::shop::Shop;

fn send(shop: &Shop, action: Action, content: &str) {
    let transition = Transition::new(action, content, Caller::Person);
    shop.drive(|engine| engine.transition(transition, Default::default())).unwrap();
}

fn tell(shop: &Shop, event: Event) -> String {
    shop.drive(|engine| engine.send(event)).unwrap().for_person
}

fn leave(shop: &Shop) -> anyhow::Result<worktrees::Left> {
    worktrees::leave(&shop.workspace(), &Watch::unobserved()).map(|(_, left)| left)
}

/// Starts a full workflow in a new checkout, moves `shop` there, and returns where it was.
fn start_beside(shop: &mut Shop, task: &str) -> PathBuf {
    start(shop, task, |order| (order.worktree, order.quick) = (true, false));
    let folder = shop.sh("git worktree list --porcelain | sed -n 's/^worktree //p' | tail -1");
    std::mem::replace(&mut shop.root, folder.into())
}

#[test]
fn a_cancelled_plan_is_kept_in_the_clone_and_in_no_later_commit() {
    let shop = Shop::new("touch a");
    start(&shop, "An abandoned idea", |order| order.quick = false);
    send(&shop, Action::ApprovePlan, "Rewrite everything.");
    tell(&shop, Event::Cancel);
    assert!(shop.sh("cat .git/wf-local/plans/*").contains("Rewrite everything."));
    leave(&shop).unwrap();
    start(&shop, "Add one", |_| {});
    finish(&shop, "touch one");
    assert_eq!(shop.pushed_files(), "one");
}

#[test]
fn cancelling_takes_back_an_unfinished_merge_and_saves_it() {
    let shop = Shop::new("echo 1 >a.txt");
    shop.sh("echo theirs >a.txt; touch b; git add -A; git commit -qm Theirs; git push -q
        git reset -q --hard @~; git switch -qc mine; echo ours >a.txt; git commit -qam Ours");
    shop.begin(&["Merge origin/main"]);
    shop.sh("echo half resolved >a.txt");
    assert!(tell(&shop, Event::Cancel).contains("is taken back"));
    assert_eq!(shop.sh("git status --porcelain; cat a.txt"), "ours");
    let saved = shop.sh("git show $(git for-each-ref --format='%(refname)' refs/wf/undo):a.txt");
    assert_eq!(saved, "half resolved");
}

#[test]
fn a_worktree_has_the_settings_it_came_from_and_shares_what_it_learns() {
    let mut shop = Shop::new("echo .pi/ >.gitignore").committing_notes();
    let command = Some("test -e one");
    settings::change(&shop.workspace(), Layer::Project, "preflight.commands", command).unwrap();
    let main = start_beside(&mut shop, "Add one");
    assert!(wf_session::report::status::text(&shop.workflow()).contains("from main at"));
    send(&shop, Action::ApprovePlan, "Do it.");
    shop.sh("touch one");
    assert!(shop.hand_in().contains("Checks passed: `test -e one`"));
    send(&shop, Action::CompoundDone, "Totals are integer cents.");
    let id = shop.workflow().id;

    start(&shop, "Add two", |_| {});
    shop.decide("init");
    finish(&shop, "touch two");
    assert_eq!(shop.sh("git diff --name-only main"), "two");
    shop.sh("touch mine");
    assert!(leave(&shop).unwrap_err().to_string().contains("your changes to mine"));
    shop.sh("rm mine");
    leave(&shop).unwrap();

    shop.root = main;
    shop.sh(&format!("ls .git/wf/replies/{id}/todo-1-round-1.md"));
    shop.workspace().find_workflow(Some(&id)).unwrap();
    let found = || shop.workspace().notes().search("integer cents", 5).0.len();
    assert_eq!(found(), 1);
    shop.sh("git merge -q wf/add-one");
    assert_eq!(found(), 1);
}

#[test]
fn a_cancelled_worktree_is_listed_until_it_is_removed() {
    let mut shop = Shop::new("touch a");
    settings::change(&shop.workspace(), Layer::Local, "notes", Some("../notes")).unwrap();
    let main = start_beside(&mut shop, "Add one");
    send(&shop, Action::ApprovePlan, "Do it.");
    shop.sh("ls $T/notes/plans/*");
    tell(&shop, Event::Cancel);
    let listed = |shop: &Shop| wf_session::report::list::of(&shop.workspace()).unwrap().0;
    assert!(listed(&shop).contains("Add one"));
    leave(&shop).unwrap();
    shop.root = main;
    assert!(!listed(&shop).contains("Add one"));
}

#[test]
fn a_required_finding_blocks_until_it_is_gone() {
    let shop = Shop::new("touch a");
    let reviewer_says = |reply: &str| std::fs::write(shop.dir.join("reply"), reply).unwrap();
    reviewer_says(r"INFO: one.txt:1 the name says nothing.\nVERDICT: PASS");
    shop.begin(&["One"]);
    shop.sh("echo x >one.txt");
    shop.hand_in();
    tell(&shop, Event::RequireFinding("F1".into()));
    assert!(shop.hand_in().contains("F1 has to be fixed"));
    shop.sh("echo y >one.txt");
    shop.hand_in();
    shop.assert_in(Stage::Implement);
    reviewer_says(r"F1: WITHDRAWN - it is only a name.\nVERDICT: PASS");
    shop.sh("echo z >one.txt");
    shop.hand_in();
    shop.assert_in(Stage::Implement);
    reviewer_says(r"F1: FIXED - it says it now.\nVERDICT: PASS");
    shop.sh("echo total >one.txt");
    shop.hand_in();
    shop.assert_in(Stage::Compound);
}

#[test]
fn going_on_with_a_branch_that_is_behind_is_warned_of_at_the_start() {
    let shop = Shop::new("touch a");
    start(&shop, "Add one", |_| {});
    finish(&shop, "touch one");
    shop.sh("git commit -q --allow-empty -m Suggestion; git push -q; git reset -q --hard @~
        git update-ref refs/remotes/origin/wf/add-one @");
    start(&shop, "Add two", |order| order.here = true);
    assert!(wf_session::report::story::text(&shop.workflow()).contains("Run `git pull`"));
}

#[test]
fn the_file_of_a_given_plan_is_no_change_to_ask_about_or_to_commit() {
    let shop = Shop::new("touch a");
    shop.sh("echo 'Add one' >plan.md");
    start(&shop, "", |order| {
        order.plan = Some("Add one".into());
        order.plan_file = Some("plan.md".into());
    });
    shop.sh("touch one");
    shop.hand_in();
    shop.commit();
    assert_eq!(shop.pushed_files(), "one");
}
