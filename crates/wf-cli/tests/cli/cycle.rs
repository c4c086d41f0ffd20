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
        wf decide include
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
        wf include footer.txt
        echo mine > idea.txt
        wf keep idea.txt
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
