//! Finding out what a rebase would do, and whether it could lose anything.

use anyhow::{Context, Result, bail};
use wf_base::{CommitId, text};
use wf_git::{Fate, Logged, Repo};
use wf_state::{Branching, Mode, Preparation, Rebase, Start, Workflow};

use crate::order::Prepared;
use crate::{Rejection, Watch, Workspace};

/// What the person asks of a rebase.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wish {
    /// Whether all commits become one.
    pub squash: bool,
    /// Whether to stop before the push, so that they can edit the messages.
    pub edit: bool,
}

/// The workflow for a rebase of the current branch, or else the base that it is on already. `start`
/// says who is there.
pub(crate) fn prepare(
    workspace: &Workspace,
    watch: &Watch<'_>,
    wish: Wish,
    start: Start,
) -> Result<Result<Prepared, String>> {
    let git = workspace.settings()?.settings.git;
    if workspace.project.repository.is_none() || !git.enabled {
        bail!(Rejection::refused("wf makes no commits here, so it has no branch to rebase."));
    }
    let repo = &workspace.repo(Mode::Commits, &watch.cancel)?;
    let head = repo.head()?;
    let (Some(branch), Some(tip)) = (&head.branch, &head.commit) else {
        bail!(Rejection::refused("HEAD is on no branch. Switch to the one to rebase."));
    };
    let is_here = |it: &Workflow| it.branch_to_push() == Some(branch);
    let earlier = Vec::from_iter(workspace.store().newest_first()?.filter(is_here));
    let there = repo.remote_name(branch)?;
    let mut base = match earlier.iter().find_map(Workflow::base_branch) {
        Some(base) => base.to_owned(),
        None => repo.pull_request_target(None, &there)?.map_or(branch.clone(), |it| it.branch),
    };
    if base == *branch || repo.is_long_lived(&there)? {
        bail!(Rejection::refused(format!(
            "wf does not rewrite {branch}, which other work may build on. Switch to a workflow's branch."
        )));
    }

    let mut lookout = repo.lookout();
    let remote = repo.push_target(Some(branch))?;
    if wish.edit && (remote.is_none() || !(git.push_on_complete || git.push_per_todo)) {
        bail!(Rejection::usage("--edit stops before the push, and wf pushes nothing here"));
    }
    // A branch that was stacked on one which is now over goes on that one's base.
    if let Some(remote) = remote.as_ref().filter(|_| repo.is_long_lived(&base).is_ok_and(|it| !it))
    {
        let under = workspace.store().latest_on(&base)?;
        let next = match under.as_ref().and_then(Workflow::base_branch) {
            Some(next) => Some(next.to_owned()),
            None => repo.pull_request_target(None, &base)?.map(|target| target.branch),
        };
        let was_pushed = under.is_some_and(|it| it.is_pushed());
        if lookout.fate(&base, (&remote.name, &base), next.as_deref(), was_pushed)?.is_some() {
            base = next.unwrap_or(base);
        }
    }
    let (name, onto) = match lookout.base(&base)? {
        Some(found) => found,
        None => (base.clone(), repo.branch_tip(&base)?.with_context(|| gone(&base))?),
    };
    let mut lease = None;
    if let Some(remote) = remote {
        let was_pushed = earlier.iter().any(|it| pushed_by(it).is_some());
        if let Some(fate) = lookout.fate(branch, (&remote.name, &there), Some(&base), was_pushed)? {
            let fate = if fate == Fate::Merged { "merged" } else { "deleted" };
            bail!(Rejection::refused(format!(
                "{}/{there} was {fate}, so there is nothing to rebase. Start new work with `wf start`.",
                remote.name
            )));
        }
        if there != *branch && !was_pushed {
            bail!(Rejection::refused(format!(
                "{branch} tracks {}/{there}, which wf has never pushed to and so will not replace. \
                 `git branch --unset-upstream` makes it a branch of its own.",
                remote.name
            )));
        }
        lease = lookout.fetch(&remote.name, &there)?;
        if let Some(theirs) = &lease {
            require_nothing_of_theirs(repo, &earlier, tip, theirs)?;
        }
    }
    if let Some((remote, why)) = lookout.unreached.first_key_value() {
        bail!("Nothing was rebased, because wf could not fetch from {remote}: {why}");
    }

    let fork = repo.fork(tip, &name, &onto)?;
    let commits = repo.own_commits(tip, &fork.commit, &onto)?;
    if commits.is_empty() {
        bail!(Rejection::refused(format!("{branch} has no commit that {name} lacks.")));
    }
    let squash = wish.squash && commits.len() > 1;
    let would_change = |commit: &Logged| {
        let lacks_sign_off = git.sign_off == Some(true) && !commit.is_signed_off();
        commit.parents.len() > 1 || lacks_sign_off
    };
    let is_settled = fork.commit == onto
        && !wf_git::has_fixes(&commits)
        && !commits.iter().any(would_change)
        && lease.as_ref().map_or(Ok(true), |theirs| repo.contains(tip, theirs))?;
    if is_settled && !squash && !wish.edit {
        return Ok(Err(name));
    }

    let first = earlier.iter().rfind(|it| it.start.rebase.is_none() && it.commit_count() > 0);
    let task = format!("{} {name}", if squash { "Squash and rebase on" } else { "Rebase on" });
    let rebase = Rebase {
        tree: repo.tree_of(&onto)?,
        title: first.filter(|it| it.commit_count() > 1).map(Workflow::closing_title),
        is_shown: wish.edit || (squash && start.has_person),
        name,
        onto,
        fork: fork.commit,
        common_tree: fork.tree,
        squash: wish.squash,
        lease,
        made: None,
    };
    let start = Start {
        description: task.clone(),
        quick: true,
        on_dirty: Some(Preparation::Keep),
        branching: Branching::Here,
        merges_into: Some(base),
        rebase: Some(rebase),
        ..start
    };
    let plan = format!(
        "{task}. wf does that itself, once the files are right. The work is only to resolve \
         what conflicts or fails: keep what both sides meant, and change nothing else."
    );
    Ok(Ok(Prepared { plan: Some(plan), ..start.into() }))
}

fn gone(base: &str) -> Rejection {
    Rejection::refused(format!("There is no branch {base} to rebase on, here or on the remote."))
}

fn pushed_by(workflow: &Workflow) -> Option<&CommitId> {
    workflow.tracking.as_ref()?.pushed.as_ref()
}

/// The remote's branch may be replaced only if it is as wf left it, or the person has taken in what
/// has happened to it since.
fn require_nothing_of_theirs(
    repo: &Repo,
    earlier: &[Workflow],
    tip: &CommitId,
    theirs: &CommitId,
) -> Result<()> {
    let pushed = earlier.iter().find_map(pushed_by);
    if pushed == Some(theirs) {
        return Ok(());
    }
    // Rebases that were never pushed hide what the branch has taken in, so go by the tip before them.
    let mut steps = Vec::new();
    let mut tip = tip;
    for workflow in earlier.iter().take_while(|it| pushed_by(it).is_none()) {
        let head = workflow.tracking.as_ref().and_then(|it| it.head.commit.as_ref());
        let before = workflow.origin.as_ref().and_then(|it| it.commit.as_ref());
        if let (Some(_), Some(after), Some(before)) = (workflow.rebased(), head, before)
            && repo.has_object(after)?
            && repo.contains(tip, after)?
        {
            steps.push(moving_onto(before, after));
            tip = before;
        }
    }
    let mut known = None;
    if let Some(pushed) = pushed
        && repo.has_object(pushed)?
        && repo.contains(tip, pushed)?
    {
        known = Some(pushed);
    }
    if repo.contains(tip, theirs)? && known.map_or(Ok(true), |it| repo.contains(theirs, it))? {
        return Ok(());
    }
    steps.push(known.map_or("git pull --no-rebase".to_owned(), |known| moving_onto(theirs, known)));
    bail!(Rejection::refused(format!(
        "Someone else has moved the remote's branch, to {}, and wf never overwrites that. Take \
         their change with `{}`, then rebase again.",
        text::short_id(theirs),
        steps.join(" && ")
    )))
}

/// The command that puts `new` in the place of `old`, and keeps the commits after it.
fn moving_onto(new: &CommitId, old: &CommitId) -> String {
    format!("git rebase --autostash --onto {} {}", text::short_id(new), text::short_id(old))
}
