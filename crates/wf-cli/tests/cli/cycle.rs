use crate::terminal::Terminal;

#[test]
fn the_whole_cycle() {
    let mut terminal = Terminal::new();
    terminal.type_in(
        r#"
        wf settings set stages.verify.models scripted/critic
        wf settings set preflight.commands 'sh -n *.sh || test ! -f csv.sh'
        wf start 'Add CSV export'
        wf guard --tool write --path csv.sh
        wf transition setTodos --content '["Write the encoder", "Export the orders", "Document it"]'
        wf transition implDone
        wf transition approvePlan --content 'Wing it. FLAW: The plan names no files.'
        wf transition approvePlan --content 'csv.sh encodes, export.sh exports, README.md explains.'
        echo 'csv() { # FLAW: `csv.sh:1` does not escape quotes.' > csv.sh
        wf transition implDone
        echo '  echo "$@"; }' >> csv.sh
        wf transition implDone --content 'It parses now.'
        echo 'csv() { echo "$@" | sed s/\"/\"\"/g; }' > csv.sh
        wf transition implDone --content 'Quotes are doubled now.'
        wf transition compoundDone --content 'A quote is doubled.' --message 'Add a CSV encoder'
        wf status
        echo '. ./csv.sh; csv 1 2' > export.sh
        wf transition impl-done
        echo 'rm -r orders' >> export.sh
        wf transition compound-done --content 'Nothing new.'
        echo '. ./csv.sh; csv 1 2' > export.sh
        wf transition impl_done
        wf transition compound_done --content 'Nothing new.'
        echo 'Run export.sh.' >> README.md
        wf transition implDone
        wf transition compoundDone --content 'Usage belongs in the README.'
        wf status --json
        git log --format='%n%B' --name-only main..
        git status --short --branch
        wf log
        wf log --markdown
        "#,
    );
    terminal.assert_transcript("the_whole_cycle");
}

#[test]
fn holds_pausing_and_cancelling() {
    let mut terminal = Terminal::new();
    terminal.type_in(
        r#"
        wf status
        wf transition implDone
        echo mine > notes.txt
        wf start --quick 'Fix the footer'
        wf transition approvePlan
        wf decide approve
        WF_AGENT=1 wf decide keep
        wf decide stash
        wf start 'Something else'
        echo 'an edit while planning' > footer.txt
        wf transition approvePlan
        wf pause
        wf guard -- 'git commit -am mine'
        wf transition implDone
        wf resume
        wf undo
        mkdir .pi; echo '{"maxRetries": 1}' > .pi/workflow-settings.json
        wf status
        echo ' ' >> .git/wf/state
        wf transition implDone
        wf decide restore
        wf cancel
        wf status --json
        "#,
    );
    terminal.assert_transcript("holds_pausing_and_cancelling");
}

/// `stored/format-1` was written by the first release, in the middle of a TODO.
#[test]
fn state_of_format_1_opens_whole() {
    let terminal = Terminal::new();
    let stored = include_str!("stored/format-1");
    terminal.write(".git/wf/state", stored);
    let status = terminal.json(&["status"]);
    assert_eq!(status["stage"], "implement");
    assert_eq!(status["findings"][0]["id"], "F2");
    terminal.quietly("wf pause && wf resume");
    let workflow = |text: &str| -> serde_json::Value {
        serde_json::from_str(text.lines().nth(2).unwrap()).unwrap()
    };
    let (before, after) = (workflow(stored), workflow(&terminal.quietly("cat .git/wf/state")));
    for (key, value) in before.as_object().unwrap() {
        assert!(
            ["log", "interventions"].contains(&key.as_str()) || includes(&after[key], value),
            "{key}"
        );
    }
}

/// Whether `later` has all that `earlier` has. An object may have gained keys.
fn includes(later: &serde_json::Value, earlier: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Object};
    match (later, earlier) {
        (Object(later), Object(earlier)) => earlier
            .iter()
            .all(|(key, value)| later.get(key).is_some_and(|kept| includes(kept, value))),
        (Array(later), Array(earlier)) => {
            later.len() == earlier.len() && later.iter().zip(earlier).all(|(a, b)| includes(a, b))
        }
        _ => later == earlier,
    }
}
