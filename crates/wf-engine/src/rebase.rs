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
    let base = match earlier.iter().find_map(Workflow::base_branch) {
        Some(base) => base.to_owned(),
        None => repo.pull_request_target(None, &there)?.map_or(branch.clone(), |it| it.branch),
    };
    if base == *branch || repo.is_long_lived(&there)? {
        bail!(Rejection::refused(format!(
            "wf does not rewrite {branch}, which other work may build on. Switch to a workflow's branch."
        )));
    }

    let mut lookout = repo.lookout();
    let (name, onto) = match lookout.base(&base)? {
        Some(found) => found,
        None => (base.clone(), repo.branch_tip(&base)?.with_context(|| gone(&base))?),
    };
    let mut lease = None;
    if let Some(remote) = repo.push_target(Some(branch))? {
        let was_pushed = earlier.iter().any(|it| last_known_there(it).is_some());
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

    let commits = repo.commits_since(tip, Some(&onto))?;
    if commits.is_empty() {
        bail!(Rejection::refused(format!("{branch} has no commit that {name} lacks.")));
    }
    let squash = wish.squash && commits.len() > 1;
    let would_change = |commit: &Logged| {
        let lacks_sign_off = git.sign_off == Some(true) && !commit.is_signed_off();
        commit.parents.len() > 1 || commit.fixes().is_some() || lacks_sign_off
    };
    let is_settled = repo.contains(tip, &onto)?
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
        squash,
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
    let plan = format!("{task}. Keep what both sides meant, and change nothing else.");
    Ok(Ok(Prepared { plan: Some(plan), ..start.into() }))
}

fn gone(base: &str) -> Rejection {
    Rejection::refused(format!("There is no branch {base} to rebase on, here or on the remote."))
}

/// Where the remote's branch was when `workflow` had all of it.
fn last_known_there(workflow: &Workflow) -> Option<&CommitId> {
    let pushed = workflow.tracking.as_ref()?.pushed.as_ref();
    pushed.or_else(|| workflow.rebased()?.0.lease.as_ref())
}

/// The remote's branch may be replaced only if it is as wf left it, or the person has taken in what
/// has happened to it since.
fn require_nothing_of_theirs(
    repo: &Repo,
    earlier: &[Workflow],
    tip: &CommitId,
    theirs: &CommitId,
) -> Result<()> {
    let known = earlier.iter().find_map(last_known_there);
    if known == Some(theirs) {
        return Ok(());
    }
    let was_cut_back = match known {
        Some(known) => {
            repo.has_object(known)?
                && repo.contains(tip, known)?
                && !repo.contains(theirs, known)?
        }
        None => false,
    };
    if repo.contains(tip, theirs)? && !was_cut_back {
        return Ok(());
    }
    let unpushed = earlier.first().filter(|it| !it.is_pushed()).and_then(Workflow::rebased);
    let way_on = match unpushed {
        Some((_, made)) => format!("git reset --keep {} && git pull", made.saved_as),
        None if was_cut_back => format!("git reset --keep {}", text::short_id(theirs)),
        None => "git pull".to_owned(),
    };
    bail!(Rejection::refused(format!(
        "Someone else has moved the remote's branch, to {}, and wf never overwrites that. Take \
         their change with `{way_on}`, then rebase again.",
        text::short_id(theirs)
    )))
}
