use crate::terminal::Terminal;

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
