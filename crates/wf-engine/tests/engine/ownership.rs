//! Whose each change is: the agent's, the person's or wf's.

use wf_engine::settings::Layer;
use wf_memory::{Category, MemoryAction, MemoryCall};
use wf_state::{Action, Event, Stage, Start};

use crate::shop::Shop;

const MEMORY: &str = ".pi/workflow-memory.json";

fn remember(shop: &Shop, category: Category, text: &str) {
    let value = Some(text.to_owned());
    let call =
        MemoryCall { action: MemoryAction::Add, category: Some(category), value, index: None };
    wf_engine::memory::for_person(&shop.workspace(), &call).unwrap();
}

#[test]
fn what_wf_writes_rides_along_and_the_agents_edit_under_it_is_reviewed() {
    let shop = Shop::new("echo a >a.txt").committing_notes();
    remember(&shop, Category::Rules, "**|Never log secrets");
    shop.sh("git add -A; git commit -qm Rules; git push -q");
    remember(&shop, Category::Notes, "Written before the start");
    shop.begin(&["One"]);
    assert!(shop.workflow().tracking.unwrap().left_out.is_empty());
    shop.sh(&format!("echo '{{}}' >{MEMORY}; echo 1 >one.txt"));
    remember(&shop, Category::Rules, "*|Written on top");
    shop.hand_in();
    let prompts = shop.prompts();
    assert!(prompts.lines().any(|line| line.starts_with('-') && line.contains("\"Never log")));
    assert!(prompts.contains("- **: Never log secrets"), "the pinned rule stays: {prompts}");
    remember(&shop, Category::Notes, "Written after the pass");
    shop.commit();
    assert!(shop.sh("git show HEAD -- .pi/workflow-memory").contains("after the pass"));
    assert_eq!(shop.sh("git status --porcelain"), "");
}

#[test]
fn an_edit_to_wfs_file_after_the_pass_stays_out() {
    let shop = Shop::new("echo a >a.txt").committing_notes();
    shop.begin(&["One"]);
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    remember(&shop, Category::Notes, "First");
    let file = shop.sh("ls .pi/workflow-memory/*");
    shop.sh(&format!("echo '{{\"notes\": [\"Smuggled\"]}}' >{file}"));
    remember(&shop, Category::Notes, "Honest");
    assert!(shop.commit().contains(&format!("Kept out of the work, and uncommitted: {file}")));
    assert_eq!(shop.pushed_files(), "one.txt");
}

#[test]
fn the_persons_drafts_in_wfs_folders_stay_theirs_even_when_wf_adds_to_them() {
    let shop = Shop::new("echo a >a.txt").committing_notes();
    shop.sh("mkdir -p .pi docs/plans; echo draft >docs/plans/mine.md; echo {} >.pi/workflow-settings.json");
    shop.begin(&["One"]);
    shop.set(Layer::Project, "maxRetries", "3");
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    shop.ask(Action::CompoundDone, "Learned.");
    shop.decide("approve");
    let pushed = shop.pushed_files();
    assert!(pushed.starts_with("docs/solutions/") && pushed.ends_with(".md one.txt"), "{pushed}");
}

#[test]
fn a_commit_of_the_persons_changes_is_finished_when_the_index_could_not_follow_it() {
    let shop = Shop::new("echo a >a.txt");
    shop.sh("echo mine >a.txt; echo new >new.txt");
    shop.script("hooks/post-commit", "touch .git/index.lock");
    let start = Start { description: "Improve it".into(), ..Start::default() };
    shop.drive(|engine| engine.start(start.into())).unwrap();
    shop.decide("commit");
    assert!(shop.assert_held("gitUnavailable").contains("index.lock"));
    shop.sh("rm .git/index.lock");
    shop.decide("retry");
    shop.assert_in(Stage::Plan);
    assert!(shop.workflow().tracking.unwrap().left_out.is_empty());
    assert_eq!(shop.sh("git status --porcelain"), "");
    assert_eq!(shop.sh("git log --format=%s"), "Save work in progress\nStart");
}

#[test]
fn a_new_file_in_a_kept_folder_is_asked_about() {
    let shop = Shop::new("echo a >a.txt");
    shop.sh("mkdir -p notes/old; echo idea >notes/old/idea.txt");
    shop.begin(&["One"]);
    shop.sh("echo wanted >notes/wanted.txt");
    shop.hand_in();
    assert!(shop.assert_held("sensitiveFile").contains("notes/wanted.txt: it is new in"));
    shop.decide("include");
    shop.sh("echo private >notes/later.txt");
    shop.commit();
    assert_eq!(shop.pushed_files(), "notes/wanted.txt");
}

#[test]
fn a_huge_file_is_never_copied_into_the_repository_unless_it_is_included() {
    let shop = Shop::new("echo a >a.txt");
    let is_stored =
        |path: &str| shop.try_sh(&format!("git cat-file -e $(git hash-object {path})")).is_some();
    shop.check_with("test ! -e kept.bin");
    shop.sh("head -c 6000000 /dev/urandom >kept.bin");
    shop.begin(&["One"]);
    shop.sh("echo scrap >one.txt");
    shop.drive(|engine| engine.send(Event::Undo)).unwrap();
    shop.sh("head -c 6000000 /dev/urandom >new.bin");
    shop.hand_in();
    assert!(shop.assert_held("sensitiveFile").contains("new.bin: it is about 6 MiB"));
    assert!(!is_stored("new.bin"));
    shop.decide("include");
    shop.commit();
    assert_eq!(shop.pushed_files(), "new.bin");
    assert!(!is_stored("kept.bin"));
}

#[test]
fn words_said_during_a_review_are_not_covered_by_it() {
    let shop = Shop::new("echo a >a.txt");
    shop.begin(&["One"]);
    shop.sh("echo 1 >one.txt");
    let say = |_, _: &_| drop(shop.drive(|engine| engine.send(Event::Amend("Unicode too".into()))));
    shop.drive_pausing(&["reviewing"], crate::shop::transition(Action::ImplDone, ""), say).unwrap();
    shop.ask(Action::Rework, "");
    shop.hand_in();
    shop.assert_in(Stage::Compound);
    assert!(shop.prompts().contains("Unicode too"));
}

#[test]
fn a_scratch_copy_has_the_work_and_the_history_and_shares_nothing() {
    let shop = Shop::new("echo a >a.txt; echo node_modules >.gitignore");
    shop.sh("echo edited >a.txt; mkdir node_modules; echo package >node_modules/p.js");
    let enter = wf_engine::scratch_copy(&shop.workspace()).unwrap().enter;
    let experiment =
        "cat a.txt; echo debug >>node_modules/p.js; git checkout -qf --detach; cat a.txt";
    assert_eq!(shop.sh(&format!("{enter} && {experiment}")), "edited\na");
    assert_eq!(
        shop.sh("cat a.txt node_modules/p.js; git branch --show-current"),
        "edited\npackage\nmain"
    );
}
