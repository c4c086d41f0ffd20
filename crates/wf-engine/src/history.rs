//! What has become of a workflow's commits.

use std::collections::BTreeMap;

use anyhow::Result;
use wf_base::CommitId;
use wf_base::process::Cancel;
use wf_git::Logged;
use wf_state::{EarlierWork, Mode, Piece, Summary, TodoStatus, Workflow};

use crate::door::Door;
use crate::message::{TODO_TRAILER, WORKFLOW_TRAILER};
use crate::{Workspace, description};

/// `workflow` as its branch is now. Commits can be amended or added after it has ended, and what is
/// said of it then has to be true of those.
pub fn as_of_now(workspace: &Workspace, workflow: &Workflow) -> Result<Workflow> {
    let mut now = workflow.clone();
    let (Some(tracking), Some(branch)) = (&workflow.tracking, workflow.branch()) else {
        return Ok(now);
    };
    if workflow.todos.iter().all(|todo| todo.commit.is_none()) {
        return Ok(now);
    }
    let store = workspace.store();
    let later = store.newest_first()?.take_while(|it| it.id != workflow.id);
    let mut later = Vec::from_iter(later.filter(|it| it.branch() == Some(branch)));
    let (mut left_at, mut had_more) = (Some(tracking.head.clone()), false);
    while let Some(mut rebase) = later.pop() {
        // With no digests, only this shows that the branch had commits of someone else's.
        had_more |= rebase.origin != left_at;
        left_at = rebase.tracking.as_ref().map(|it| it.head.clone());
        if rebase.rebased().is_none() {
            continue;
        }
        if had_more && !rebase.pinned.settings.git.trailers {
            let made = rebase.start.rebase.iter_mut().flat_map(|it| &mut it.made);
            made.for_each(|made| made.unreviewed = 1);
        }
        now.follow_successors(&rebase.rebased().expect("these have rebased").1.successors);
        now.rebased_by.push(if later.iter().all(|it| it.rebased().is_none()) {
            as_of_now(workspace, &rebase)?
        } else {
            rebase
        });
    }
    let repo = workspace.repo(Mode::Observes, &Cancel::default())?;
    let Some(tip) = repo.branch_tip(branch)? else { return Ok(now) };
    let history = repo.commits_since(&tip, tracking.base.commit.as_ref())?;
    now.follow_history(replaced_commits(&now, &history));
    // The commits of a later workflow have a description of their own.
    let is_wfs = |commit: &&Logged| !commit.claimed_changes().is_empty() || is_of(&now, commit);
    let is_elsewhere = history.iter().find(is_wfs).is_some_and(|it| !is_of(&now, it));
    let left_at = now.tracking.as_ref().and_then(|it| it.head.commit.as_ref());
    now.tip_since = Some(tip).filter(|tip| !is_elsewhere && Some(tip) != left_at);
    Ok(now)
}

/// The same with the records of the earlier workflows whose description it has taken over.
pub fn with_earlier_work(workspace: &Workspace, workflow: &Workflow) -> Result<Workflow> {
    let mut whole = as_of_now(workspace, workflow)?;
    let Some(EarlierWork { key, .. }) = &workflow.start.earlier_work else { return Ok(whole) };
    let mut began_at = workflow.origin.clone();
    let store = workspace.store();
    for earlier in store.newest_first()?.skip_while(|it| it.id != workflow.id).skip(1) {
        if earlier.branch() != workflow.branch() || earlier.commit_count() == 0 {
            continue;
        }
        whole.was_changed_between |=
            began_at.as_ref() != earlier.tracking.as_ref().map(|it| &it.head);
        began_at.clone_from(&earlier.origin);
        if earlier.start.rebase.is_none() {
            let mut now = as_of_now(workspace, &earlier)?;
            for todo in whole.findings.iter_mut().flat_map(|finding| &mut finding.todo) {
                *todo += now.todos.len();
            }
            // What it left undone is in no commit.
            now.todos.iter_mut().for_each(|todo| todo.locked |= !todo.is_done());
            now.todos.iter_mut().for_each(|todo| todo.status = TodoStatus::Done);
            now.findings.retain(|finding| !finding.is_open());
            whole.earlier_todos += now.todos.len();
            whole.todos.splice(..0, now.todos);
            whole.findings.splice(..0, now.findings);
            whole.custody.excluded.extend(now.custody.excluded);
            whole.custody.left_to_hooks.extend(now.custody.left_to_hooks);
            whole.rebased_by = now.rebased_by;
        }
        if earlier.id == *key {
            break;
        }
    }
    Ok(whole)
}

/// What is said of the work that earlier workflows have committed to `branch` for a pull request.
pub(crate) fn earlier_work(
    workspace: &Workspace,
    workflow: &Workflow,
    branch: &str,
) -> Result<Option<EarlierWork>> {
    let is_earlier = |it: &Workflow| it.describes(branch) && it.commit_count() > 0;
    let found = workspace.store().newest_first()?.find(is_earlier);
    // A branch that is pushed again after its merge gets another pull request.
    let Some(last) =
        found.filter(|it| it.base_branch().is_some() && !workflow.start.may_push_again)
    else {
        return Ok(None);
    };
    let door = Door::of(workspace);
    let [title, behaviour, limits, assumptions] =
        [Piece::Title, Piece::Description, Piece::Limits, Piece::Assumptions]
            .map(|it| description::piece(&last, &door, &it));
    let before = last
        .start
        .earlier_work
        .clone()
        .unwrap_or(EarlierWork { key: last.id.clone(), ..EarlierWork::default() });
    let is_edited =
        [Piece::Description, Piece::Limits].iter().any(|it| last.own_text(it).is_some());
    Ok(Some(EarlierWork {
        key: before.key,
        summary: Summary { title, behaviour, limits },
        assumptions,
        issue: last.issue(),
        is_persons: before.is_persons || is_edited,
    }))
}

/// [`as_of_now`] for a workflow that is over. One that is under way asks the person about such commits.
pub fn once_over(workspace: &Workspace, workflow: Workflow) -> Result<Workflow> {
    if workflow.is_over() { as_of_now(workspace, &workflow) } else { Ok(workflow) }
}

/// wf's commits that are not in `history`, each with the one there that has the same TODO.
pub(crate) fn replaced_commits(
    workflow: &Workflow,
    history: &[Logged],
) -> BTreeMap<CommitId, Option<CommitId>> {
    let mut replaced = BTreeMap::new();
    for (number, todo) in (1..).zip(&workflow.todos) {
        let Some(commit) = &todo.commit else { continue };
        if history.iter().any(|logged| logged.id == *commit) {
            continue;
        }
        // Two TODOs can make the same change.
        let is_taken = |id| workflow.todos.iter().any(|it| it.commit.as_ref() == Some(id));
        let mut successors = history.iter().filter(|logged| has_todo(workflow, number, logged));
        let successor = successors.clone().find(|it| !is_taken(&it.id)).or(successors.next());
        let successor = successor.map(|logged| logged.id.clone());
        replaced.insert(commit.clone(), successor);
    }
    replaced
}

/// Whether `commit` was made for one of the workflow's TODOs, whatever has become of it since.
pub(crate) fn is_of(workflow: &Workflow, commit: &Logged) -> bool {
    (1..=workflow.todos.len()).any(|number| has_todo(workflow, number, commit))
}

fn has_todo(workflow: &Workflow, number: usize, commit: &Logged) -> bool {
    let todo = &workflow.todos[number - 1];
    let names_todo = |value: &&str| value.split(' ').next() == Some(&number.to_string());
    todo.commit.as_ref() == Some(&commit.id)
        || commit.claimed_changes().iter().any(|digest| todo.changes.contains(*digest))
        || (commit.trailers(WORKFLOW_TRAILER).contains(&workflow.id.as_str())
            && commit.trailers(TODO_TRAILER).iter().any(names_todo))
}
