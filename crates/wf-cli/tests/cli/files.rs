//! Settings and memory files, as people and `workflow-extension` leave them.

use serde_json::json;

use crate::terminal::{Terminal, WF, checkout};

const SETTINGS: &str = ".pi/workflow-settings.json";

fn sample(name: &str) -> Terminal {
    let terminal = Terminal::new();
    let sample = checkout().join("crates/wf-memory/tests/samples").join(name).join(".");
    assert_eq!(terminal.run("cp", &["-R", sample.to_str().unwrap(), "."], "").code, 0);
    terminal
}

#[test]
fn the_settings_of_every_generation_are_read() {
    let both = json!(["acme/large", "router/vendor/small"]);
    for (name, key, expected) in [
        ("early", "stages.verify.models", both.clone()),
        ("early", "stages.verify.thinking", json!("medium")),
        ("spec", "git.useWorkflowWorktree", json!(true)),
        ("late", "preflight.commands", json!(["npm run lint", "npm test"])),
        ("odd", "stages.verify.models", json!(["acme/large"])),
        ("odd", "verifyTimeout", json!(120_000)),
        ("odd", "git.commitPerTodo", json!(false)),
    ] {
        assert_eq!(sample(name).json(&["settings", "get", key]), expected, "{name}: {key}");
    }
    for name in ["early", "spec", "late"] {
        assert_eq!(sample(name).run(WF, &["settings"], "").stderr, "", "{name}");
    }
}

#[test]
fn changing_one_setting_keeps_every_other() {
    for name in ["early", "spec", "late", "odd"] {
        let terminal = sample(name);
        let mut expected = terminal.json(&["settings", "list"]);
        expected["stages"]["verify"]["thinking"] = "low".into();
        terminal.quietly("wf settings set stages.verify.thinking low");
        assert_eq!(terminal.json(&["settings", "list"]), expected, "{name}");
    }
    let terminal = sample("late");
    terminal
        .quietly("wf settings unset maxRetries; grep -q detailLevel .pi/workflow-settings.json");
}

#[test]
fn an_unfinished_workflow_of_the_old_tool_is_pointed_out_and_left_alone() {
    let terminal = sample("spec");
    let before = terminal.quietly("cat .pi/workflow-session.json");
    let ran = terminal.run(WF, &["start", "Next", "--dirty", "keep"], "");
    assert!(ran.stderr.contains("docs/plans/2026-03-02-add-csv-export.md"), "{}", ran.stderr);
    assert_eq!(terminal.quietly("cat .pi/workflow-session.json"), before);
}

#[test]
fn settings_as_people_save_them_just_work_and_broken_ones_are_left_alone() {
    let mut terminal = Terminal::new();
    let saved = "\u{FEFF}{\r\n  // Our reviews are slow.\r\n  \"maxRetries\": 2,\r\n}\r\n";
    terminal.write(SETTINGS, saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    terminal.type_in(
        r#"
        wf settings get maxRetries
        wf settings set git.pushPerTodo true
        cat .pi/workflow-settings.json
        wf settings set --global maxRetries 9
        wf settings unset maxRetries
        printf '{\n  "maxRetries" 3\n}\n' > .pi/workflow-settings.json
        wf settings set maxRetries 4
        wf start Anything
        cat .pi/workflow-settings.json
        "#,
    );
    terminal.assert_transcript("settings_files");
}

#[test]
fn memory_and_what_the_agent_is_given() {
    let mut terminal = Terminal::new();
    terminal.write("src/orders.js", "export function listOrders(customer) {}\n");
    terminal.type_in(
        r#"
        wf memory add conventions 'Money is stored as integer cents'
        wf memory add rules 'src/**|Return 4xx for bad input'
        wf memory add gotchas 'Orders are listed newest first'
        wf memory add gotchas 'orders are listed newest first.'
        wf memory add notes 'Staging is reset on Mondays'
        wf memory list
        wf memory search staging
        wf memory remove notes 0
        wf context
        wf start --dirty commit 'Page through the orders in src/orders.js' > /dev/null
        wf context
        "#,
    );
    terminal.assert_transcript("memory_and_context");
}

#[test]
fn memory_added_after_a_pass_by_twenty_processes_is_all_committed() {
    let terminal = Terminal::new();
    terminal.quietly("wf settings set --local notes repository");
    terminal
        .quietly("wf start --quick Task && wf transition approvePlan && touch work && wf transition implDone");
    terminal.quietly(r#"for n in $(seq 20); do wf memory add notes "Note $n" & done; wait"#);
    terminal.quietly("wf transition compoundDone");
    assert_eq!(
        terminal.quietly("git show --format= @ -- .pi/workflow-memory").matches("Note ").count(),
        20
    );
}
