//! What only looks like a slip goes back once, and is named if it stays.

use wf_state::{Action, Stage};

use crate::shop::Shop;

fn begun(files: &str, task: &str, todos: &[&str]) -> Shop {
    let shop = Shop::new(files);
    shop.check_with("true");
    shop.begin_task(task, todos);
    shop
}

/// Hands in what `script` makes, and returns what is said.
#[track_caller]
fn hand_in(shop: &Shop, script: &str, then: Stage) -> String {
    shop.sh(script);
    let said = shop.hand_in();
    shop.assert_in(then);
    said
}

#[test]
fn a_scratch_file() {
    let shop = begun("touch old.log", "Improve it", &["One", "Two"]);
    let script = "mkdir examples bin
        echo 1 | tee debug.py bin/debug old.log examples/a.log scratch.txt debug.py.orig";
    let said = hand_in(&shop, script, Stage::Implement);
    assert!(said.contains("looks like scratch: debug.py.orig, scratch.txt."), "{said}");
    hand_in(&shop, "rm debug.py.orig", Stage::Compound);
    assert!(shop.description().contains("it looks like scratch: `scratch.txt`."));
}

#[test]
fn a_page_that_the_task_names_and_no_todo_changes() {
    let task = "Do docs/spec.md, and mend the README and the changelog.";
    let shop = begun("mkdir docs; touch README.md CHANGES.rst docs/spec.md", task, &["One", "Two"]);
    hand_in(&shop, "echo One >README.md", Stage::Compound);
    shop.ask(Action::CompoundDone, "");
    let said = hand_in(&shop, "mkdir exchange; touch exchange/history.rs", Stage::Implement);
    assert!(said.contains("the work does not change them: CHANGES.rst."), "{said}");
    hand_in(&shop, "true", Stage::Compound);
    assert!(shop.description().contains("Named in the task, and not changed: `CHANGES.rst`."));
}

#[test]
fn a_changelog_is_not_missed_if_it_has_a_fragment_or_is_only_cited() {
    for (task, script) in [
        ("Add one, with a changelog entry", "mkdir .changeset; echo One >.changeset/one.md"),
        ("Make these changes:\n\n```\nThe changelog promises one.\n```", "touch one"),
        ("Upgrade it, going by lib/cart/CHANGELOG.md", "touch one"),
    ] {
        hand_in(&begun("touch CHANGES.md", task, &["One"]), script, Stage::Compound);
    }
}
