//! The `project_memory` tool.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use wf_base::Project;
use wf_memory::Error;

use crate::{Fixture, add, project_at};

#[test]
fn entries_are_stored_in_the_shapes_of_the_old_tool() {
    let fixture = Fixture::new();
    fixture.write("src/db.ts", "");
    for (category, value) in [
        ("convention", "Money is in cents"),
        ("rules", "scripts/|Use a | b with pipefail"),
        ("workflows", "release|Tag, build"),
        ("current_work", "Export|Asked for"),
        ("patterns", "Parse first"),
        ("patterns", "Stream rows"),
        ("patterns", "stream rows.|||join()|||pipe()"),
        ("gotchas", "Sequences survive"),
        ("gotchas", "sequences  survive."),
    ] {
        fixture.add(category, value, if category == "gotchas" { &["src/db.ts"] } else { &[] });
    }
    let listing = fixture.memory(json!({ "action": "get" })).unwrap();
    insta::assert_snapshot!(fixture.read(Project::MEMORY) + &listing.text);
    assert_eq!(listing.written, [""; 0]);
}

#[test]
fn comments_unknown_keys_and_unknown_elements_survive() {
    let fixture = Fixture::new();
    let before = "{\n  // ours\n  \"notes\": [\n    {\"link\": 1},\n    \"Old\",\n    \"Kept\" // why\n  ],\n  \"x\": 1.50\n}\n";
    fixture.write(Project::MEMORY, before);
    fixture.add("notes", "New", &[]);
    fixture.add("notes", "New", &[]);
    fixture.memory(json!({ "action": "remove", "category": "notes", "index": 0 })).unwrap();
    fixture.memory(json!({ "action": "remove", "category": "notes", "value": "new" })).unwrap();
    assert_eq!(fixture.read(Project::MEMORY), before.replace("    \"Old\",\n", ""));
    fixture.memory(json!({ "action": "clear", "category": "notes" })).unwrap();
    assert!(fixture.read(Project::MEMORY).contains("{\"link\": 1}"));
}

#[test]
fn a_file_that_was_not_understood_is_never_rewritten() {
    for (content, place) in [
        ("{\n\"notes\": [\"a\"\n", ":2:"),
        ("{\n<<<<<<< HEAD\n}", ":2:"),
        ("[]", ":1:"),
        ("{\n\n\"notes\": \"a\"}", ":3:"),
        ("{\"notes\": [],\n\"notes\": []}", ":2:"),
    ] {
        let fixture = Fixture::new();
        fixture.write(Project::MEMORY, content);
        for action in ["add", "remove", "clear"] {
            let call = json!({ "action": action, "category": "notes", "value": "a" });
            let error = fixture.memory(call).unwrap_err().to_string();
            assert!(error.starts_with(&format!("{}{place}", Project::MEMORY)), "{error}");
        }
        assert_eq!(fixture.read(Project::MEMORY), content);
    }
}

#[test]
fn limits_are_refused_aloud_and_a_repeat_still_counts() {
    let fixture = Fixture::new();
    for (category, limit) in [("conventions", 50), ("gotchas", 2000)] {
        let almost: Vec<_> = (1..limit).map(|number| format!("Entry {number}")).collect();
        fixture.write(Project::MEMORY, json!({ category: almost }).to_string());
        fixture.add(category, "The last", &[]);
        let full = fixture.read(Project::MEMORY);
        let error = add(&fixture.project, category, "One more", &[]).unwrap_err().to_string();
        assert!(error.contains(&format!("the limit is {limit}")), "{error}");
        assert_eq!(fixture.read(Project::MEMORY), full);
        assert!(fixture.add(category, "The last", &[]).text.contains("2 times"));
    }
    fixture.add("notes", &"가".repeat(2000), &[]);
    assert!(matches!(
        add(&fixture.project, "notes", &"가".repeat(2001), &[]),
        Err(Error::Refused(_))
    ));
    assert_eq!(fixture.list("notes")[0].text.chars().count(), 2000);
}

#[test]
fn a_wrong_call_says_what_to_do_and_changes_nothing() {
    let fixture = Fixture::new();
    fixture.add("notes", "First", &[]);
    fixture.add("notes", "Second", &[]);
    let before = fixture.read(Project::MEMORY);
    let refusals = [
        json!({ "action": "add", "value": "a" }),
        json!({ "action": "add", "category": "notes", "value": " " }),
        json!({ "action": "add", "category": "rules", "value": "No pattern" }),
        json!({ "action": "add", "category": "rules", "value": "*".repeat(201) + "|a" }),
        json!({ "action": "remove", "category": "notes" }),
        json!({ "action": "remove", "category": "notes", "index": 2 }),
        json!({ "action": "remove", "category": "notes", "value": "Third" }),
        json!({ "action": "remove", "category": "notes", "index": 0, "value": "Second" }),
        json!({ "action": "remove", "category": "notes", "index": 0, "value": "Removed before" }),
    ];
    let refusals = refusals.map(|call| fixture.memory(call).unwrap_err().to_string());
    insta::assert_snapshot!(refusals.join("\n"));
    assert_eq!(
        fixture.memory(json!({ "action": "clear", "category": "rules" })).unwrap().written,
        [""; 0]
    );
    assert_eq!(fixture.read(Project::MEMORY), before);
}

#[test]
fn a_number_removes_by_index_unless_an_entry_says_just_that() {
    let fixture = Fixture::new();
    fixture.write(Project::MEMORY, r#"{"notes": ["A", "B", "0"]}"#);
    for value in ["0", "1"] {
        fixture.memory(json!({ "action": "remove", "category": "notes", "value": value })).unwrap();
    }
    assert_eq!(fixture.list("notes").iter().map(|entry| &entry.text).collect::<Vec<_>>(), ["A"]);
}

#[test]
fn an_entry_is_stale_once_all_of_its_files_are_gone() {
    let fixture = Fixture::new();
    for path in ["a.ts", "b.ts", "c.ts"] {
        fixture.write(path, "");
    }
    fixture.add("gotchas", "About both", &["a.ts", "b.ts", "planned.ts", Project::MEMORY]);
    fixture.add("gotchas", "Only `c.ts` is meant", &["a.ts", Project::MEMORY]);
    fixture.add("gotchas", "About none", &[]);
    let stale = || fixture.list("gotchas").iter().map(|entry| entry.stale).collect::<Vec<_>>();
    fixture.delete("a.ts");
    assert_eq!(stale(), [false, false, false]);
    fixture.delete("c.ts");
    assert_eq!(stale(), [false, true, false]);
    fixture.delete("b.ts");
    assert_eq!(
        json!(fixture.list("gotchas")[0]),
        json!({ "category": "gotchas", "index": 0, "text": "About both", "count": 1,
            "files": ["a.ts", "b.ts"], "stale": true, "source": Project::MEMORY })
    );
}

/// Runs itself in each of the processes, which tell their part by [`CHILD`].
#[test]
fn twenty_processes_adding_at_once_lose_nothing() {
    const CHILD: &str = "WF_MEMORY_TEST_ROOT";
    if let Some(root) = std::env::var_os(CHILD) {
        let project = project_at(root.as_ref());
        // The parent closes every child's input only after all have started.
        std::io::read_to_string(std::io::stdin()).unwrap();
        add(&project, "notes", &format!("From {}", std::process::id()), &[]).unwrap();
        add(&project, "gotchas", "From all", &[]).unwrap();
        return;
    }
    let fixture = Fixture::new();
    let start = |_| {
        Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "project_memory::twenty_processes_adding_at_once_lose_nothing"])
            .env(CHILD, &fixture.project.root)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let mut children: Vec<_> = (0..20).map(start).collect();
    for child in &mut children {
        // Closing its input lets the child go on.
        child.stdin = None;
    }
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    let stored: Value = serde_json::from_str(&fixture.read(Project::MEMORY)).unwrap();
    assert_eq!(stored["notes"].as_array().unwrap().len(), 20);
    assert_eq!(stored["gotchas"], json!(["From all"]));
    assert_eq!(fixture.list("gotchas")[0].count, 20);
}
