//! Plans, solutions and checks.

use serde_json::{Value, json};
use wf_memory::{Plan, Solution, checks};

use crate::{Fixture, TODAY, owned};

fn solution<'a>(title: &'a str, text: &'a str, files: &'a [String]) -> Solution<'a> {
    Solution { title, workflow_id: "wf-20260302-141507", todo: 2, date: TODAY, text, files }
}

#[test]
fn front_matter_is_valid_yaml_and_names_are_usable_whatever_the_title() {
    let fixture = Fixture::new();
    let files = owned(&["app/[id]/a \"b\".ts", "- x: y"]);
    for (title, name) in [
        (r#"Fix the "Save" button in C:\new"#, "fix-the-save-button-in-c-new"),
        ("a: b # c\n---\nd", "a-b-c-d"),
        ("로그인 수정", "로그인-수정"),
        ("../../x", "x"),
        ("Re\u{301}sume\u{301}", "résumé"),
        ("🎉\u{FFFF}", "solution"),
        (&"𠮷".repeat(300), &"𠮷".repeat(50)),
    ] {
        let path = fixture.notes().save_solution(&solution(title, "---\nBody", &files)).unwrap();
        assert_eq!(path, format!("docs/solutions/2026-03-02-{name}.md"));
        let text = fixture.read(&path);
        let (header, body) = text[4..].split_once("\n---\n").unwrap();
        assert_eq!(
            serde_saphyr::from_str::<Value>(header).unwrap(),
            json!({ "title": title.replace('\n', " "), "date": "2026-03-02", "type": "solution",
                "workflowId": "wf-20260302-141507", "todo": 2, "files": files })
        );
        assert_eq!(body, "\n---\nBody\n");
    }
}

#[test]
fn nothing_is_overwritten_and_a_retry_adds_no_file() {
    let fixture = Fixture::new();
    let save = |text| {
        let plan = Plan { title: "Export", workflow_id: "wf-1", date: TODAY, text };
        fixture.notes().save_plan(&plan).unwrap()
    };
    let paths = ["One", "Two\r\nlines", "One", "Two\r\nlines"].map(save);
    assert_eq!(
        paths,
        ["", "-2", "", "-2"].map(|end| format!("docs/plans/2026-03-02-export{end}.md"))
    );
    assert_eq!(
        fixture.read(&paths[0]),
        "---\ntitle: \"Export\"\ndate: 2026-03-02\nworkflowId: wf-1\nworkflow: true\n---\n\nOne\n"
    );
}

#[test]
fn a_saved_solution_is_recalled_and_goes_stale_with_its_files() {
    let fixture = Fixture::new();
    fixture.write("app/[id]/a, b.ts", "");
    let files = owned(&["app/[id]/a, b.ts"]);
    fixture.notes().save_solution(&solution("The \"CSV\" encoder", "Double it.", &files)).unwrap();
    let hit = || fixture.recall("csv", &[]).remove(0);
    assert_eq!((hit().title.unwrap(), hit().stale), ("The \"CSV\" encoder".to_owned(), false));
    fixture.delete(&files[0]);
    assert!(hit().stale);
}

#[test]
fn checks_are_all_read_or_the_call_fails() {
    let fixture = Fixture::new();
    assert_eq!(checks(&fixture.project).unwrap(), []);
    for (name, text) in [
        ("b.MD", "B\r\n"),
        ("a.md", "\u{1b}[32mA\0"),
        ("blank.md", "\n"),
        ("._a.md", "x"),
        ("a.md~", "x"),
    ] {
        fixture.write(&format!("docs/checks/{name}"), text);
    }
    assert_eq!(json!(checks(&fixture.project).unwrap()), json!([["a", "A"], ["b", "B"]]));

    std::os::unix::fs::symlink("gone.md", fixture.project.root.join("docs/checks/c.md")).unwrap();
    assert!(checks(&fixture.project).unwrap_err().to_string().starts_with("docs/checks/c.md: "));
    fixture.delete("docs/checks/c.md");
    fixture.write("docs/checks/c.md", b"\ncaf\xE9");
    assert!(
        checks(&fixture.project).unwrap_err().to_string().starts_with("docs/checks/c.md:2:4: ")
    );
}
