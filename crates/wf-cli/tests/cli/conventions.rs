//! What people expect of any command-line program.

use std::process::Stdio;

use crate::terminal::{Terminal, WF};

#[test]
fn errors_have_a_cause_a_way_on_and_a_status() {
    let mut terminal = Terminal::new();
    terminal.type_in(
        r#"
        wf transition ship
        wf --json decide
        wf -C nowhere status
        wf start ' '
        wf transition approvePlan --content-file missing.md
        wf log
        wf settings set maxRetry 3
        wf settings set maxRetries 50
        wf settings set --json stages.plan.model large
        wf memory add rules 'no pattern here'
        echo 'not a call' | wf guard
        wf repomap --focus /elsewhere
        wf verify impl
        WF_PI=/no/such/pi wf doctor | grep -A1 ' pi '
        printf '🟡 WARNING: no rollback.\n\nVERDICT: PASS' | wf verify parse --kind impl --json
        "#,
    );
    terminal.assert_transcript("errors");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let terminal = Terminal::new();
    let hostile = "a\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}31m\rb";
    terminal.json(&["start", "--quick", hostile]);
    let titles = serde_json::json!([hostile]).to_string();
    terminal.json(&["transition", "setTodos", "--content", &titles]);
    terminal.json(&["memory", "add", "notes", hostile]);
    for args in [
        &["status"][..],
        &["status", "--json"],
        &["log"],
        &["context"],
        &["memory", "list"],
        &[hostile],
    ] {
        let ran = terminal.run(WF, args, "");
        let printed = ran.stdout + &ran.stderr;
        assert!(printed.contains('b'));
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let terminal = Terminal::new();
    for args in [&["settings", "schema"][..], &["completions", "zsh"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = terminal.command(WF);
        let output = command.args(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }
}

#[test]
fn doctor_finds_the_extension_and_names_a_fix_for_each_fault() {
    let terminal = Terminal::new();
    let faults = || -> Vec<String> {
        let report = terminal.json(&["doctor"]);
        let faults = report["checks"].as_array().unwrap().iter().filter(|c| c["status"] == "fault");
        faults.inspect(|c| assert!(c["fix"].is_string())).map(|c| c["name"].to_string()).collect()
    };
    terminal.quietly(
        "wf settings set stages.verify.models scripted/gone; echo '{' > .pi/workflow-memory.json",
    );
    assert_eq!(faults().join(" "), r#""extension" "reviewers" "files""#);
    let extension = crate::terminal::checkout().join("pi-extension");
    terminal.quietly("rm -r .pi; mkdir $PI_CODING_AGENT_DIR/extensions");
    std::os::unix::fs::symlink(extension, terminal.dir.join("home/.pi/agent/extensions/wf"))
        .unwrap();
    assert_eq!(faults(), [""; 0]);
}
