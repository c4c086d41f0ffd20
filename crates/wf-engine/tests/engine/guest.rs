//! wf leaves nothing in a project that its maintainers would have to take out.

use wf_engine::settings::{self, Layer};
use wf_memory::MemoryCall;
use wf_state::{Action, Caller, Stage, Start, Transition};

use crate::shop::Shop;

fn send(shop: &Shop, action: Action, content: &str) -> String {
    let transition = Transition::new(action, content, Caller::Person);
    shop.drive(|engine| engine.transition(transition, Default::default())).unwrap().for_person
}

fn plan(shop: &Shop, plan: &str) {
    let start = Start { description: "Add a feature".into(), ..Start::default() };
    shop.drive(|engine| engine.start(start.into())).unwrap();
    send(shop, Action::ApprovePlan, plan);
}

fn change_memory(shop: &Shop, action: &str, category: &str, value: &str) {
    let call = serde_json::json!({"action": action, "category": category, "value": value});
    let call: MemoryCall = serde_json::from_value(call).unwrap();
    wf_engine::memory::for_person(&shop.workspace(), &call).unwrap();
}

fn remembered(shop: &Shop) -> Vec<String> {
    let workspace = shop.workspace();
    let listed = workspace.notes().memory().0.list(&workspace.project, None);
    listed.into_iter().map(|entry| entry.text).collect()
}

/// A whole workflow that saves a plan, a gotcha and a solution. Returns what wf said.
fn cycle(shop: &Shop) -> String {
    plan(shop, "Write the file.");
    shop.sh("echo 1 >one.txt");
    let said = shop.hand_in();
    change_memory(shop, "add", "gotchas", "Refunds are negative");
    let said = said + &send(shop, Action::CompoundDone, "Totals are integer cents.");
    shop.assert_in(Stage::Done);
    assert_eq!(shop.workflow().rounds.len(), 2);
    assert_eq!(shop.sh("git status --porcelain"), "");
    said
}

/// Each is found once, from another work tree too.
fn assert_remembered(shop: &Shop) {
    shop.sh("git worktree add -q --detach ../other");
    let host = wf_engine::Host::new("wf".into(), shop.variables.clone());
    let other = wf_engine::Workspace::open(&shop.dir.join("other"), host).unwrap();
    for notes in [shop.workspace().notes(), other.notes()] {
        for words in ["integer cents", "refunds"] {
            assert_eq!(notes.search(words, 5).0.len(), 1, "{words}");
        }
    }
}

/// The folders in which the workflow has pushed notes.
fn pushed_notes(shop: &Shop) -> String {
    shop.sh("git diff --name-only main @{upstream} -- docs .pi | cut -d/ -f1,2")
}

const A_PLAN: &str =
    r"mkdir -p docs/plans; printf -- '---\nworkflow: true\n---\n' >docs/plans/a.md";
const A_SOLUTION: &str = r"mkdir -p docs/solutions/speed
    printf -- '---\r\nworkflowId: wf-1\r\ntype: solution\r\n---\r\n' >docs/solutions/speed/a.md";
const A_MEMORY: &str =
    r#"mkdir -p .pi; echo '{"notes": ["Old", "Kept"]}' >.pi/workflow-memory.json"#;

#[test]
fn only_the_kinds_of_notes_that_a_project_commits_are_committed() {
    let own_pages = r"mkdir -p docs/plans docs/solutions; echo 'workflow: true' >docs/plans/2026-01-02-a.md
        printf -- '---\ntype: solution\n---\n' >docs/solutions/retail.md";
    let taken_out = format!("{A_PLAN}; git add -A; git commit -qm Plan; rm -r docs; touch a");
    for (files, pushed) in [
        ("touch a", ""),
        (own_pages, ""),
        (&taken_out, ""),
        (A_PLAN, "docs/plans"),
        (A_SOLUTION, "docs/solutions"),
        (A_MEMORY, ".pi/workflow-memory"),
    ] {
        let shop = Shop::new(files);
        cycle(&shop);
        assert_eq!(pushed_notes(&shop), pushed, "{files}");
        assert_remembered(&shop);
    }
}

#[test]
fn uncommitted_notes_are_used_and_stay_uncommitted() {
    let shop = Shop::new("touch a");
    shop.sh(&format!("{A_MEMORY}; {A_PLAN}"));
    change_memory(&shop, "remove", "notes", "Old");
    change_memory(&shop, "add", "notes", "New");
    plan(&shop, "Write the file.");
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    send(&shop, Action::CompoundDone, "Totals are integer cents.");
    assert_eq!(shop.pushed_files(), "one.txt");
    assert_eq!(remembered(&shop), ["New", "Kept"]);
}

#[test]
fn a_note_that_was_saved_for_the_repository_follows_a_change_of_mind() {
    let shop = Shop::new("touch a").committing_notes();
    change_memory(&shop, "add", "notes", "Old");
    settings::change(&shop.workspace(), Layer::Local, "notes", None).unwrap();
    plan(&shop, "Write the file.");
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    send(&shop, Action::CompoundDone, "None.");
    assert_eq!(shop.pushed_files(), "one.txt");
    assert_eq!(remembered(&shop), ["Old"]);
}

#[test]
fn the_work_cannot_move_the_notes() {
    let shop = Shop::new("touch a");
    plan(&shop, "## TODO #1: One\n## TODO #2: Two");
    shop.sh(&format!("{A_MEMORY}; {A_SOLUTION}; echo 1 >one.txt"));
    shop.hand_in();
    send(&shop, Action::CompoundDone, "None.");
    shop.sh("echo 2 >two.txt");
    shop.hand_in();
    change_memory(&shop, "add", "gotchas", "Refunds are negative");
    send(&shop, Action::CompoundDone, "Totals are integer cents.");
    shop.assert_in(Stage::Done);
    assert_eq!(shop.sh("git diff --name-only @~"), "two.txt");
}

#[test]
fn what_was_learned_before_there_was_a_repository_is_kept() {
    let shop = Shop::new("touch a");
    shop.sh("mv .git ../git");
    change_memory(&shop, "add", "notes", "Early");
    shop.sh("mv ../git .git");
    change_memory(&shop, "add", "notes", "Late");
    assert_eq!(remembered(&shop), ["Late", "Early"]);
    assert_eq!(shop.sh("git status --porcelain"), "");
}

#[test]
fn notes_go_where_the_setting_says() {
    for (place, committed) in [("local", 0), ("~/notes", 0), ("meta/wf", 3)] {
        let shop = Shop::new("touch a");
        settings::change(&shop.workspace(), Layer::Local, "notes", Some(place)).unwrap();
        cycle(&shop);
        let files = shop.pushed_files();
        assert_eq!(files.matches("meta/wf/").count(), committed, "{files}");
        assert_eq!(files.split(' ').count(), committed + 1, "{files}");
        assert_remembered(&shop);
    }
}

#[test]
fn notes_that_checks_or_hooks_refuse_stay_in_the_clone_and_cost_no_round() {
    let fixer = r"for file in $(git diff --cached --name-only -- '*.md'); do echo >>$file; failed=1; done; test -z $failed";
    for (check, hook) in [
        ("! grep -r --include=*.md workflowId docs", "true"),
        ("! grep -rqs --include=*.md workflowId docs", "true"),
        ("! grep -rs Refunds .pi", "true"),
        ("true", fixer),
    ] {
        let shop = Shop::new("mkdir docs; touch docs/a").committing_notes();
        shop.check_with(check);
        shop.script("hooks/pre-commit", hook);
        assert!(cycle(&shop).contains("keeps its own files in this clone"), "{check}");
        assert_eq!(shop.pushed_files(), "one.txt", "{check}");
        assert_remembered(&shop);
    }
}

#[test]
fn a_refusal_that_is_not_about_the_notes_leaves_them_in_place() {
    let shop = Shop::new("touch a").committing_notes();
    shop.script("hooks/commit-msg", "test ! -e $T/strict");
    plan(&shop, "Write the file.");
    shop.sh("echo 1 >one.txt; touch $T/strict");
    shop.hand_in();
    assert!(send(&shop, Action::CompoundDone, "Nothing notable.").contains("Git refused"));
    shop.sh("rm $T/strict; test -z \"$(find .git/wf-local -name '*.md' 2>/dev/null)\"");
    send(&shop, Action::CompoundDone, "Nothing notable.");
    assert!(
        shop.pushed_files().starts_with("docs/plans/")
            && !shop.pushed_files().contains("solutions")
    );
}

#[test]
fn a_new_plan_replaces_the_committed_one_and_says_what_it_dropped() {
    let shop = Shop::new("touch a").committing_notes();
    plan(&shop, "## TODO #1: One\n## TODO #2: Two");
    shop.sh("echo 1 >one.txt");
    shop.hand_in();
    send(&shop, Action::CompoundDone, "None.");
    send(&shop, Action::Replan, "");
    send(&shop, Action::SetTodos, r#"["Three"]"#);
    send(&shop, Action::ApprovePlan, "Three will do.");
    shop.sh("echo 3 >three.txt");
    shop.hand_in();
    send(&shop, Action::CompoundDone, "None.");
    let committed = shop.sh("git show @:$(git ls-files docs)");
    assert!(
        committed.ends_with("Three will do.\n\n## Dropped from an earlier plan\n\n- Two"),
        "{committed}"
    );
}

#[test]
fn a_folder_of_dependencies_is_one_question() {
    let shop = Shop::new("touch a");
    shop.begin(&["One"]);
    shop.sh("mkdir -p node_modules/pad; touch node_modules/pad/a.js node_modules/pad/b.js one.txt");
    shop.hand_in();
    assert_eq!(shop.assert_held("sensitiveFile").matches("\n- node_modules: ").count(), 1);
    shop.decide("exclude");
    shop.commit();
    assert_eq!(shop.pushed_files(), "one.txt");
}

#[test]
fn only_the_agents_hunks_of_a_kept_file_are_tested_reviewed_and_committed() {
    let shop = Shop::new("seq 20 >a.txt");
    shop.check_with("! grep mine a.txt");
    let replace = |old: &str, new: &str| shop.sh(&format!("perl -pi -e 's/^{old}$/{new}/' a.txt"));
    replace("2", "mine");
    shop.begin(&["One", "Two"]);
    replace("10", "ten");
    shop.hand_in();
    shop.decide("keep");
    shop.commit();
    replace("18", "eighteen");
    shop.hand_in();
    shop.commit();
    shop.assert_in(Stage::Done);
    assert_eq!(shop.sh("git show @:a.txt | grep '[a-z]' | xargs"), "ten eighteen");
    assert_eq!(shop.sh("git diff -U0 | grep '^[-+][a-z0-9]' | xargs"), "-2 +mine");
    assert!(!shop.prompts().contains("+mine"));
}

#[test]
fn a_setting_for_this_clone_outranks_the_projects_and_is_in_no_commit() {
    let shop = Shop::new("touch a");
    settings::change(&shop.workspace(), Layer::Local, "maxRetries", Some("3")).unwrap();
    assert_eq!(shop.sh("git status --porcelain"), "");
    assert!(shop.set(Layer::Project, "maxRetries", "4")[0].contains("unset --local"));
    assert_eq!(shop.workspace().settings().unwrap().settings.max_retries, 3);
}
