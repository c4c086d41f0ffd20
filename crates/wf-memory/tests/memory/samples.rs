//! Projects as each generation of `workflow-extension` left them.

use serde_json::{Value, json};
use wf_base::Project;
use wf_memory::unfinished_legacy_workflow;

use crate::{Fixture, files_in};

const SAMPLES: [&str; 4] = ["early", "spec", "late", "odd"];

/// All that wf makes of a project.
fn everything(fixture: &Fixture) -> String {
    let project = &fixture.project;
    let (memory, _) = fixture.notes().memory();
    let (mut hits, _) = fixture.notes().search("export 로그인 clock", 20);
    hits.sort_by(|a, b| a.path.cmp(&b.path));
    let paths = ["src/api/a.ts", "db/1.sql", "scripts/a.sh", "src/web-server/routes/a.ts"];
    let sections = [
        ("memory", fixture.memory(json!({ "action": "get" })).unwrap().text),
        ("modules", fixture.module(json!({ "action": "list" })).unwrap().text),
        ("conventions", memory.conventions().join("\n")),
        ("rules", memory.rules().matching(&paths).join("\n")),
        ("search", hits.iter().map(|hit| hit.to_string()).collect::<Vec<_>>().join("\n")),
        ("checks", format!("{:?}", wf_memory::checks(project).unwrap())),
        ("notice", unfinished_legacy_workflow(project).unwrap_or_default()),
    ];
    sections.map(|(name, text)| format!("== {name}\n{text}\n")).concat()
}

#[test]
fn every_sample_opens_whole_and_reading_changes_nothing() {
    for name in SAMPLES {
        let fixture = Fixture::sample(name);
        let before = files_in(&fixture.project.root);
        insta::assert_snapshot!(name, everything(&fixture));
        assert_eq!(fixture.problems(), [""; 0]);
        assert_eq!(files_in(&fixture.project.root), before);
    }
}

#[test]
fn files_as_people_save_them_read_the_same() {
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
    }
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{FEFF}{text}").into(),
        |text| text.replace("\r\n", "\n").replace('\n', "\r\n").into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| text.replace("\"\n\t]", "\", // why\n\t]").replace("]\n}", "], /* end */\n}").into(),
    ];
    for name in SAMPLES {
        let clean = everything(&Fixture::sample(name));
        for (number, resave) in ways.iter().enumerate() {
            let fixture = Fixture::sample(name);
            for (path, bytes) in files_in(&fixture.project.root) {
                fixture.write(&path, resave(str::from_utf8(&bytes).unwrap()));
            }
            assert_eq!(everything(&fixture), clean, "{name}, way {number}");
        }
    }
}

#[test]
fn a_write_keeps_what_was_there_and_touches_one_file() {
    for name in SAMPLES {
        let fixture = Fixture::sample(name);
        let others = || {
            let mut files = files_in(&fixture.project.root);
            files.retain(|(path, _)| path != Project::MEMORY && !path.starts_with(".pi/wf/"));
            files
        };
        let stored = || serde_json::from_str::<Value>(&fixture.read(Project::MEMORY)).unwrap();
        let mut expected = stored();
        let others_before = others();
        assert_eq!(fixture.add("conventions", "New", &[]).written, [Project::MEMORY]);
        expected["conventions"].as_array_mut().unwrap().push(json!("New"));
        assert_eq!((stored(), others()), (expected, others_before));
    }
}

#[test]
fn an_inherited_entry_is_counted_removed_and_added_again_without_touching_its_file() {
    let fixture = Fixture::sample("late");
    let source = ".pi/workflows/wf-20260227-093012-memory.json";
    let before = fixture.read(source);
    let lazy = "Lazy relations run one query per row";
    let count =
        || fixture.list("gotchas").iter().find(|entry| entry.text == lazy).map(|entry| entry.count);

    assert_eq!(fixture.add("gotchas", lazy, &[]).text, "Already in gotchas; now recorded 2 times.");
    assert_eq!(count(), Some(2));
    fixture.memory(json!({ "action": "remove", "category": "gotchas", "value": lazy })).unwrap();
    assert_eq!(count(), None);
    fixture.add("gotchas", lazy, &[]);
    assert_eq!(count(), Some(1));

    fixture.memory(json!({ "action": "clear", "category": "patterns" })).unwrap();
    assert_eq!(fixture.list("patterns"), []);
    assert_eq!(fixture.recall("await the transaction", &[]), []);
    assert_eq!(fixture.read(source), before);
}

#[test]
fn a_finished_or_cancelled_workflow_gives_no_notice() {
    let fixture = Fixture::sample("late");
    fixture.write(".pi/workflows/active", "wf-20260227-093012\n");
    assert_eq!(unfinished_legacy_workflow(&fixture.project), None);
    fixture.delete(".pi/workflows/active");
    assert_eq!(unfinished_legacy_workflow(&fixture.project), None);
    fixture.write(".pi/workflow-session.json", "{");
    assert!(unfinished_legacy_workflow(&fixture.project).unwrap().contains("cannot be read"));
}

#[test]
fn each_bad_file_is_named_and_the_rest_still_load() {
    let fixture = Fixture::sample("spec");
    fixture.write(".pi/conventions/broken.json", "{\n\t\"path\": \"a\"\n\t\"rules\": []\n}");
    fixture.write(".pi/conventions/pathless.json", r#"{"conventions": ["A"]}"#);
    fixture.write(
        ".pi/workflows/wf-1-memory.json",
        "{\"gotchas\": [\n\"Good\",\n7, {}],\n\"decisions\": 1}",
    );
    fixture.write("docs/solutions/latin1.md", b"# Title\ncaf\xE9");
    fixture.write("docs/checks/latin1.md", b"caf\xE9");
    fixture.write("docs/checks/more/lost.md", "Never read");
    insta::assert_snapshot!(fixture.problems().join("\n"));
    let (memory, _) = fixture.notes().memory();
    assert_eq!(
        memory.rules().matching(&["src/web-server/a"]),
        ["src/web-server: One route per file"]
    );
    assert_eq!(fixture.list("gotchas").len(), 2);
}
