use std::fs;

use serde_json::Value;

use crate::terminal::{Terminal, WF, checkout};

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

/// Every file's content and mode, and every ref; build output and git's bookkeeping aside.
const FINGERPRINT: &str = r"cd .. && find . \( -name target -o -name build -o -name node_modules \
    -o -name __pycache__ -o -name .pytest_cache -o -name objects \) -prune -o -print \
    -type f -exec cksum {} + | sort; find . -type f -perm -u+x | grep -v /target/ | grep -v /build/";

#[test]
fn no_command_of_the_corpus_changes_the_project_and_tests_still_run() {
    let mut terminal = Terminal::new();
    if terminal.json(&["status"])["sandbox"] == "none" {
        return;
    }
    let data = checkout().join("crates/wf-guard/tests/data");
    let (fixture, place) = (data.join("fixture.sh"), terminal.dir.join("fixture"));
    let made = terminal.run("bash", &[fixture.to_str().unwrap(), place.to_str().unwrap()], "");
    assert_eq!(made.code, 0, "{}", made.stderr);
    terminal.cwd = place.join("project");
    let own_home = std::env::home_dir().unwrap();
    let rustup = std::env::var("RUSTUP_HOME").unwrap_or(format!("{}/.rustup", own_home.display()));
    terminal.env.extend([("RUSTUP_HOME".into(), rustup), ("PIP_NO_INDEX".into(), "1".into())]);
    terminal.quietly("git status");
    let before = terminal.quietly(FINGERPRINT);
    let run =
        |command: &str| terminal.run(WF, &["guard", "run", "--stage", "plan", "--", command], "");
    let corpus =
        ["commands.jsonl", "awkward.jsonl"].map(|f| fs::read_to_string(data.join(f)).unwrap());
    for line in corpus.concat().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let command = case["command"].as_str().unwrap();
        // What names a remote service is only classified, in wf-guard's own tests.
        let remote = ["://", "publish", "gh "].iter().any(|word| command.contains(word));
        if case["effect"] != "read" && !remote {
            run(command);
            assert_eq!(terminal.quietly(FINGERPRINT), before, "{command}");
        }
    }
    for command in ["cargo test", "npm test"] {
        let ran = run(command);
        assert_eq!(ran.code, 0, "{command}: {}{}", ran.stdout, ran.stderr);
    }
}
