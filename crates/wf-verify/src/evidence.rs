//! What the checks and the tests showed, in the same words for reviewers, the agent, the person and
//! the pull request. Each sentence is made from a record of something that ran.

use wf_base::text::{self, code, count};
use wf_state::{Checked, Loss, LostTest, Proof, RewrittenTest, Sample, Survivor, Tests};

const NAMED: usize = 8;

/// A command as it ran, with its counts.
pub fn run(run: &Checked) -> String {
    let command = code(if run.ran.is_empty() { &run.command } else { &run.ran });
    match counts(&run.tests) {
        Some(counts) => format!("{command} ({counts})"),
        None => command,
    }
}

/// Such as "12 tests, 1 skipped"; `None` for a command that is not known to run tests.
pub fn counts(tests: &Tests) -> Option<String> {
    let tally = match tests {
        Tests::None => return None,
        Tests::Unread => return Some("exit status only".to_owned()),
        Tests::Read(tally) => tally,
    };
    let mut parts = vec![count(tally.passed + tally.failed.len(), "test")];
    if !tally.failed.is_empty() {
        parts.push(format!("{} failing", tally.failed.len()));
    }
    if tally.skipped > 0 {
        parts.push(format!("{} more skipped or expected to fail", tally.skipped));
    }
    Some(parts.join(", "))
}

/// A sentence that opens with `passed` for the commands that did, and one for those that only
/// ended well because no test ran.
pub fn passes<'a>(passed: &str, runs: impl IntoIterator<Item = &'a Checked>) -> Vec<String> {
    let (empty, real): (Vec<_>, Vec<_>) = runs.into_iter().partition(|it| it.tests.none_ran());
    let groups = [(passed, real), ("No test ran", empty)].into_iter().filter(|it| !it.1.is_empty());
    groups
        .map(|(opening, runs)| format!("{opening}: {}.", text::list(runs.into_iter().map(run), 12)))
        .collect()
}

/// A command that fails, with the tests that do.
pub fn failure(failed: &Checked) -> String {
    match failed.tests.failed() {
        tests if tests.is_empty() => run(failed),
        tests => format!("{}, in {}", run(failed), names(&tests.iter().cloned().collect())),
    }
}

/// The first few of some tests.
pub fn names(tests: &Sample<String>) -> String {
    tests.map(|name| name_of(name)).list(NAMED)
}

fn name_of(test: &str) -> String {
    code(&text::shorten(test, 120))
}

/// The tests that no longer count.
pub fn lost(tests: &Sample<LostTest>) -> String {
    let lost = |test: &LostTest| {
        let how = match test.how {
            Loss::Skipped => "skipped",
            Loss::ExpectedToFail => "now expected to fail",
            Loss::Gone => "gone",
        };
        format!("{} ({how})", name_of(&test.name))
    };
    format!(
        "These tests counted before the change, and no longer do: {}.",
        tests.map(lost).list(NAMED)
    )
}

/// The tests that demand something else than they did, a line each after the first.
pub fn rewritten(tests: &Sample<RewrittenTest>) -> String {
    let mut text = "These tests demand something else than they did:".to_owned();
    for RewrittenTest { name, demanded, demands, failure } in tests.first.iter().take(NAMED) {
        text += &format!("\n- {}", name_of(name));
        text += &match (demanded.as_str(), demands.as_str()) {
            ("", _) => ".".to_owned(),
            (demanded, "") => format!(" no longer demands {}.", code(demanded)),
            (demanded, demands) => {
                format!(" demanded {}, and now {}.", code(demanded), code(demands))
            }
        };
        if !failure.is_empty() {
            text += &format!(" As it was, it fails on the new code: {}.", code(failure));
        }
    }
    match tests.total.saturating_sub(NAMED) {
        0 => text,
        more => format!("{text}\n- And {more} more."),
    }
}

/// The lines that were made wrong unnoticed.
pub fn survivors(survivors: &[Survivor]) -> String {
    let place =
        |it: &Survivor| format!("{} ({})", code(&format!("{}:{}", it.path, it.line)), it.change);
    format!(
        "No test noticed when wf made these lines wrong: {}.",
        text::list(survivors.iter().map(place), NAMED)
    )
}

/// The tests that do not always give the same result.
pub fn unsteady(tests: &Sample<String>) -> String {
    format!("Unsteady: {} failed, and then succeeded on the very same files.", names(tests))
}

/// What counts against the tests, apart from the proof's own result.
pub fn warnings(proof: &Proof) -> Vec<String> {
    let suspected = || {
        let edits = proof.suspected.map(|edit| code(edit)).list(NAMED);
        format!("wf has no results by which to check these edits to tests: {edits}.")
    };
    let lines = [
        (proof.lost.total > 0).then(|| lost(&proof.lost)),
        (proof.rewritten.total > 0).then(|| rewritten(&proof.rewritten)),
        (proof.suspected.total > 0).then(suspected),
        (!proof.mutants.survived.is_empty()).then(|| survivors(&proof.mutants.survived)),
    ];
    lines.into_iter().flatten().collect()
}

/// All of a proof.
pub fn proof(proof: &Proof) -> String {
    let mut lines = vec![proof.summary.clone(), proof.output.clone()];
    lines.extend(warnings(proof));
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}
