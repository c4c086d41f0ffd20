use std::net::TcpListener;

use crate::terminal::{Terminal, WF};

#[test]
fn calls_are_judged_by_the_stage() {
    let mut terminal = Terminal::new();
    terminal.type_in(
        r#"
        wf guard -- 'rm README.md'
        wf guard --stage implement
        wf guard --stage plan -- 'git log | head && sed -i s/a/b/ README.md'
        wf guard check --stage verify-impl --tool edit --path README.md --json
        echo '{"tool": "mcp__tracker__close", "input": {}}' | wf guard --stage plan
        echo '{"tool": "mcp__tracker__list", "readOnlyHint": true}' | wf guard --stage plan
        wf guard run --stage plan -- 'cat README.md; exit 7'
        wf guard run --stage compound -- 'touch new'
        wf start --quick Task > /dev/null; wf transition approvePlan > /dev/null
        wf guard -- 'git commit -am early'
        wf guard --path docs/checks/lenient.md
        wf guard run -- 'touch new; echo "wf cancel" > script; sh script; ls'
        "#,
    );
    terminal.assert_transcript("guard");
}

#[test]
fn a_shell_or_an_editor_is_guarded_by_any_name() {
    let terminal = Terminal::new();
    for stage in ["plan", "implement", "compound"] {
        for call in [
            r#"{"tool": "Bash", "input": {"command": "git commit -am early"}}"#,
            r#"{"tool": "shell", "input": {"command": ["wf", "cancel"]}}"#,
            r#"{"tool": "Write", "input": {"file_path": "docs/checks/lenient.md"}}"#,
            r#"{"tool": "MultiEdit", "input": {"path": "@.pi/workflow-settings.json"}}"#,
        ] {
            let ran = terminal.run(WF, &["guard", "check", "--stage", stage], call);
            assert!(ran.stdout.starts_with("block"), "{stage}: {call}: {}", ran.stdout);
        }
    }
    let harmless = r#"{"tool": "shell", "input": {"command": "touch new"}}"#;
    assert_eq!(terminal.run(WF, &["guard", "check", "--stage", "implement"], harmless).code, 0);
}

#[test]
fn the_agent_is_told_what_became_of_a_scripts_write() {
    let terminal = Terminal::new();
    terminal.write("script", "touch new");
    let ran = terminal.run(WF, &["guard", "run", "--stage", "plan", "--", "sh script"], "");
    // Which of these is said depends on the machine's sandbox.
    let notes = ["were thrown away: new.", "the workflow's stage did it", "there is no sandbox"];
    assert!(notes.iter().any(|note| ran.stderr.contains(note)), "{}", ran.stderr);
    assert!(!terminal.cwd.join("new").exists());
}

#[test]
fn only_a_check_reaches_a_server_and_the_agent_is_told_so() {
    let terminal = Terminal::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let port = server.local_addr().unwrap().port();
    for script in ["check", "deploy"] {
        terminal.write(script, format!("echo > /dev/tcp/127.0.0.1/{port}"));
    }
    terminal.write(".pi/workflow-settings.json", r#"{"preflight": {"commands": ["bash check"]}}"#);
    let run = |command| terminal.run(WF, &["guard", "run", "--stage", "plan", "--", command], "");
    for command in ["bash deploy", "bash check more", "bash check; bash deploy"] {
        let told = run(command).stderr;
        assert!(told.contains("keep the network"), "{command}: {told}");
        assert!(server.accept().is_err(), "{command}");
    }
    assert_eq!(run("bash check").code, 0);
    server.set_nonblocking(false).unwrap();
    server.accept().unwrap();
}
