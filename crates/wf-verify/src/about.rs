//! What reviewers are told of a workflow's own data. The agent is told some of it in the same words.

use wf_base::{CommitId, RepoPath, text};
use wf_state::{Attempt, Errand, Merging, Todo, Workflow};

pub use crate::omission::omission;

/// A TODO's title, marked if reviewers would look for it in the plan in vain.
pub fn todo(todo: &Todo) -> String {
    match todo.errand {
        _ if todo.locked => format!("{} (done by wf, not part of the plan)", todo.title),
        Some(_) => format!("{} (added by the person, not part of the plan)", todo.title),
        None => todo.title.clone(),
    }
}

/// What a TODO is about, if the plan does not say; otherwise empty.
pub fn errand(todo: &Todo) -> String {
    match &todo.errand {
        None => String::new(),
        Some(Errand::Wish(wish)) if wish.is_empty() => {
            "The person has seen the result and wants a change. Ask them which.".to_owned()
        }
        Some(Errand::Wish(wish)) => format!("The person has seen the result, and asks:\n{wish}"),
        Some(Errand::Hook(words)) => {
            format!("The pre-push hook refused the branch, and said:\n{words}")
        }
    }
}

/// What the agent will have posted about the pull request's comments; empty if nothing.
pub fn replies(workflow: &Workflow) -> String {
    let answers = workflow.start.comments.iter().filter_map(|comment| {
        let answer = comment.answer.as_ref().filter(|it| Some(it.todo) == workflow.subject().1)?;
        let verdict = if answer.is_done { "done" } else { "answered with no change claimed" };
        Some(format!("\n{}: {verdict}: {}", comment.label, answer.words))
    });
    match String::from_iter(answers) {
        answers if answers.is_empty() => answers,
        answers => format!(
            "These answers become public replies, so one that is untrue is a finding. A comment that is declined for a sound reason is dealt with, as is one about the history or the description, which the agent cannot change:{answers}"
        ),
    }
}

/// A merge of `theirs` into `ours`, and what its resolution has `dropped` of either side.
pub fn merge(merging: &Merging, ours: &CommitId, theirs: &CommitId, dropped: String) -> String {
    let opening = format!(
        "This TODO merges {} ({theirs}) into the branch ({ours}). The diff is not the merge: it is \
         what the agent changed in git's own result, conflict markers included. Check that what \
         each side meant still holds, also where git saw no conflict.",
        merging.name
    );
    let conflicts = merging.conflicts.iter();
    let conflicts =
        conflicts.map(|(path, why)| format!("Conflict in {}: {why}", text::one_line(path)));
    text::paragraphs([opening, Vec::from_iter(conflicts).join("\n"), dropped])
}

/// The files that were kept or excluded.
pub fn left_out(workflow: &Workflow) -> Vec<String> {
    let paths = workflow.tracking.iter().flat_map(|tracking| tracking.left_out.keys());
    let describe = |path: &RepoPath| match workflow.custody.split.contains(path) {
        true => format!("{path} (only the part that is in the diff is committed)"),
        false => path.to_string(),
    };
    paths.map(describe).collect()
}

/// What is on disk and not in the work.
pub fn omissions(attempt: &Attempt) -> String {
    text::paragraphs(attempt.omissions.iter().map(omission))
}
