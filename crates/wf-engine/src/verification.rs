//! What a pull request says was tested and reviewed. Each line is worded from a record, and only
//! while the commit that the record is about is on the branch.

use wf_base::text::{self, code};
use wf_state::{CheckOutcome, Clearance, Fate, Omission, Proof, ProofResult, Todo, Workflow};
use wf_verify::evidence;

/// Each line is Markdown.
pub fn lines(workflow: &Workflow) -> Vec<String> {
    let rewritten =
        "Amended, rebased or dropped since wf committed it, so what was reviewed may differ";
    let mut lines = Vec::from_iter(about_todos(workflow, rewritten, |todo| todo.is_rewritten));
    lines.extend(checks(last_to_check(workflow)));
    if workflow.was_changed_between {
        lines.push("The branch was also changed outside wf, with no review of wf's.".to_owned());
    }
    let is_alone = todos(workflow).count() == 1;
    for (number, todo) in todos(workflow) {
        let said = tests(workflow, number, todo);
        if is_alone || said.is_empty() {
            lines.extend(said);
            continue;
        }
        // Lines and tests are as they were in that commit, which a later one may change.
        let is_as_tested = !todo.is_rewritten && workflow.rebased_by.is_empty();
        let commit = todo.commit.as_deref().filter(|_| is_as_tested).map(text::short_id);
        let name = commit.map_or_else(|| format!("the step {}", title(todo)), str::to_owned);
        // A reader would take the old source for the base's.
        let is_later = todos(workflow).any(|(earlier, _)| earlier < number);
        let is_idle = todo.proof.as_ref().is_some_and(|it| it.result == ProofResult::PassesWithout);
        let against = if is_later && is_idle { ", compared with the step before" } else { "" };
        let heading = format!("In {name}{against}:");
        let items = said.iter().map(|line| format!("\n- {}", line.replace('\n', "\n  ")));
        lines.push(heading + &String::from_iter(items));
    }
    for (is_waived, words) in [(false, "Reviewed by models"), (true, "Review was waived")] {
        let was_so = |todo: &Todo| {
            todo.pass.as_ref().is_some_and(|it| it.by.is_waiver() == is_waived)
                && (is_waived || !todo.is_rewritten)
        };
        lines.extend(about_todos(workflow, words, was_so));
    }
    lines.extend(rebases(workflow));
    if workflow.plan.as_ref().and_then(|it| it.cleared.as_ref()).is_some_and(Clearance::is_waiver) {
        lines.push("The plan's review was waived.".to_owned());
    }
    let custody = &workflow.custody;
    for (words, paths) in [
        ("Excluded from the commits", text::list(custody.excluded.iter().map(|it| code(it)), 5)),
        (
            "Changed by git's hooks after the checks and the review",
            text::list(custody.left_to_hooks.iter().map(|it| code(it)), 5),
        ),
    ] {
        lines.extend((!paths.is_empty()).then(|| format!("{words}: {paths}.")));
    }
    lines
}

/// Changes with the [`lines`] and with the code, but not when a commit is reworded.
pub fn digest(workflow: &Workflow) -> String {
    let mut facts = lines(workflow).concat();
    let todos = || workflow.todos.iter().chain(&last_to_check(workflow).todos);
    for commit in todos().flat_map(|todo| &todo.commit) {
        facts = facts.replace(text::short_id(commit), "");
    }
    facts.extend(todos().flat_map(|todo| &todo.pass).map(|pass| pass.tree.to_string()));
    wf_base::digest(facts.as_bytes())
}

fn last_to_check(workflow: &Workflow) -> &Workflow {
    let later_rebase = workflow.rebased_by.last().filter(|it| it.started_at > workflow.started_at);
    later_rebase.unwrap_or(workflow)
}

/// What wf's own rebases have done to the commits since their review.
fn rebases(workflow: &Workflow) -> Option<String> {
    let (last, _) = workflow.rebased_by.last()?.rebased()?;
    let todos = workflow.rebased_by.iter().flat_map(|it| &it.todos);
    let passes = Vec::from_iter(todos.filter_map(|todo| todo.pass.as_ref()));
    let how = if passes.iter().any(|pass| pass.by.is_waiver()) {
        ", with changes whose review was waived"
    } else if passes.iter().any(|pass| pass.by != Clearance::Replay) {
        ", with changes that a model has reviewed"
    } else if workflow.todos.iter().any(|todo| todo.has_merged) {
        // The merge has met any conflict first.
        ""
    } else {
        ", with no conflict"
    };
    let mut made = workflow.rebased_by.iter().filter_map(Workflow::rebased);
    let more = match made.any(|(_, made)| made.unreviewed > 0) {
        true => " The branch also has changes with no review on record.",
        false => "",
    };
    Some(format!("Rebased on {}{how}.{more}", text::short_id(&last.onto)))
}

/// The last run of the checks, and what it does not cover.
fn checks(workflow: &Workflow) -> Vec<String> {
    let mut lines = Vec::new();
    let last = workflow.todos.iter().rfind(|todo| todo.pass.is_some());
    if last.is_some_and(|todo| todo.is_rewritten) {
        return lines;
    }
    let commit = last.and_then(|todo| todo.commit.as_ref());
    let on = commit.map(|id| format!(" on {}", text::short_id(id))).unwrap_or_default();
    let runs = last.iter().flat_map(|todo| &todo.pass).flat_map(|pass| &pass.checks);
    let (passed, failed): (Vec<_>, Vec<_>) =
        runs.clone().partition(|run| run.outcome == CheckOutcome::Passed);
    if passed.is_empty() && failed.is_empty() {
        lines.push("No test or linter is recorded as run.".to_owned());
    }
    lines.extend(evidence::passes(&format!("Passed{on}"), passed));
    let is_waived = last.iter().flat_map(|todo| &todo.pass).any(|pass| pass.by.is_waiver());
    for run in failed {
        let how = if is_waived { "excused or waived" } else { "excused" };
        lines.push(format!("Failing, and {how}: {}.", evidence::failure(run)));
    }
    let mut unavailable = workflow.unavailable_linters().to_vec();
    unavailable.retain(|command| runs.clone().all(|run| run.command != *command));
    if !unavailable.is_empty() {
        let commands = text::list(unavailable.iter().map(|it| code(&text::gist(it, 100))), 3);
        lines.push(format!("Left to CI, as a tool was not installed: {commands}."));
    }
    let tip =
        workflow.tip_since.as_ref().or_else(|| workflow.tracking.as_ref()?.head.commit.as_ref());
    if let Some(commit) = commit.filter(|_| commit != tip) {
        lines.push(format!(
            "The commits after {} were not tested or reviewed.",
            text::short_id(commit)
        ));
    }
    lines
}

/// What a TODO's tests show. What counts against them stands even if its commit was amended.
fn tests(workflow: &Workflow, number: usize, todo: &Todo) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(proof) = &todo.proof {
        let squashed = squashed_with(workflow, todo);
        let is_as_tested = !todo.is_rewritten && squashed.len() < 2;
        let finding =
            workflow.findings.iter().rfind(|it| it.is_measured() && it.todo == Some(number));
        match finding.map(|finding| finding.fate) {
            Some(Fate::Accepted) => {
                lines.push(format!("{} A reviewing model accepted that.", proof.summary))
            }
            Some(Fate::Waived) => lines.push(format!("{} That was waived.", proof.summary)),
            _ if proof.is_empty() || (proof.result == ProofResult::Proved && is_as_tested) => {
                lines.push(proof.summary.clone());
            }
            _ => {}
        }
        let later =
            workflow.todos[number..].iter().flat_map(|it| &it.proof).flat_map(|it| &it.tests);
        let mut proof = proof.clone();
        // No commit has an earlier version of a test that was added and then changed in one squash.
        let is_new = |name: &String| {
            let earlier = squashed.iter().take_while(|(other, _)| *other < number);
            earlier.flat_map(|(_, it)| &it.proof).any(|it| it.added.contains(name))
        };
        proof
            .lost
            .retain(|test| !is_new(&test.name) && later.clone().all(|it| it.name != test.name));
        proof.rewritten.retain(|test| !is_new(&test.name));
        lines.extend(evidence::warnings(&proof));
    }
    let omissions = todo.pass.iter().flat_map(|pass| &pass.omissions);
    lines.extend(omissions.filter_map(|omission| match omission {
        Omission::Leftovers(files) => Some(format!(
            "Added, though it looks like scratch: {}.",
            files.map(|it| code(it)).list(5)
        )),
        Omission::Pages(pages) => {
            let is_changed = |page| workflow.todos.iter().any(|todo| todo.files.contains(page));
            let pages = text::list(pages.iter().filter(|it| !is_changed(it)).map(|it| code(it)), 5);
            (!pages.is_empty()).then(|| format!("Named in the task, and not changed: {pages}."))
        }
        Omission::LineEndings(files) => {
            Some(format!("Line endings are rewritten in {}.", files.map(|it| code(it)).list(5)))
        }
        _ => None,
    }));
    if !todo.unsteady.is_empty() {
        lines.push(evidence::unsteady(&todo.unsteady.iter().cloned().collect()));
    }
    lines
}

/// The TODOs whose commits a rebase has made into that of `todo`, with their numbers. There are none
/// if one's tests showed nothing: that has to be told, and would mislead without the other steps.
fn squashed_with<'w>(workflow: &'w Workflow, todo: &Todo) -> Vec<(usize, &'w Todo)> {
    let is_rebased = todo.commit.is_some() && !workflow.rebased_by.is_empty();
    let is_part = |other: &Todo| is_rebased && other.commit == todo.commit && !other.has_merged;
    let parts = Vec::from_iter(todos(workflow).filter(|(_, other)| is_part(other)));
    let has_idle_step = parts.iter().flat_map(|(_, it)| &it.proof).any(Proof::is_empty);
    if has_idle_step { Vec::new() } else { parts }
}

fn todos(workflow: &Workflow) -> impl Iterator<Item = (usize, &Todo)> {
    let is_only_a_check =
        |todo: &Todo| todo.pass.as_ref().is_some_and(|it| it.by == Clearance::Checks);
    (1..).zip(&workflow.todos).filter(move |(_, todo)| !todo.locked && !is_only_a_check(todo))
}

fn title(todo: &Todo) -> String {
    format!("\"{}\"", text::gist(&todo.title, 50))
}

/// `words`, with the TODOs that they are true of unless that is all; `None` if it is none.
fn about_todos(
    workflow: &Workflow,
    words: &str,
    is_true_of: impl Fn(&Todo) -> bool,
) -> Option<String> {
    let titles: Vec<_> =
        todos(workflow).map(|it| it.1).filter(|todo| is_true_of(todo)).map(title).collect();
    match titles.len() {
        0 => None,
        count if count == todos(workflow).count() => Some(format!("{words}.")),
        _ => Some(format!("{words}: {}.", text::list(titles, 3))),
    }
}
