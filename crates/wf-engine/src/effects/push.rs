//! Pushing, which takes a shipment.

use anyhow::{Context, Result, bail};
use wf_base::RepoPath;
use wf_base::git::{Head, Remote};
use wf_git::{Logged, Refusal, RefusalKind, Repo};
use wf_state::{GitRefusal, LeftOut, Push, PushRefusal, Shipment};

use super::Job;
use crate::checkout::Checkout;

impl Job<'_> {
    /// What is checked out does not matter, as long as the workflow's branch is where wf left it.
    pub(super) fn push(&self) -> Result<Push> {
        let checkout = self.checkout()?;
        let repo = &checkout.repo;
        let branch =
            self.workflow.branch_to_push().context("HEAD is not on the workflow's branch")?;
        let Some(tip) = repo.branch_tip(branch)? else {
            return self.moved_to(&checkout, repo.head()?).map(Push::HeadMoved);
        };
        let commits = repo.unpublished_commits(&tip, checkout.tracking.base.commit.as_ref())?;
        let ids: Vec<_> = commits.iter().map(|commit| &commit.id).collect();
        let Some(shipment) = self.workflow.shipment(&ids).filter(|it| *it.commit == tip) else {
            let head = Head { branch: Some(branch.to_owned()), commit: Some(tip) };
            return self.moved_to(&checkout, head).map(Push::HeadMoved);
        };
        if let Some(obstacle) = obstacle_among(&checkout, &commits)? {
            return Ok(Push::Refused(obstacle));
        }
        match send(repo, &shipment) {
            Ok(()) => Ok(Push::Pushed),
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => Ok(Push::Refused(refused(error.to_string()))),
        }
    }

    pub(super) fn find_remote(&self) -> Result<Option<Remote>> {
        let checkout = self.checkout()?;
        let mut target = checkout.repo.push_target(checkout.tracking.base.branch.as_deref())?;
        if checkout.repo.has_push_remote(self.workflow.own_branch())? {
            target = checkout.repo.push_target(self.workflow.own_branch())?;
        }
        Ok(target)
    }
}

fn refused(words: String) -> PushRefusal {
    let Refusal { kind, fix } = Refusal::of_push(&words);
    let refusal = GitRefusal { fix: (kind != RefusalKind::Other).then(|| fix.to_owned()), words };
    match kind {
        RefusalKind::PrePushHook => PushRefusal::Hook(refusal),
        _ => PushRefusal::Git(refusal),
    }
}

#[expect(clippy::disallowed_methods, reason = "this is the push that a shipment allows")]
fn send(repo: &Repo, shipment: &Shipment<'_>) -> wf_git::Result<()> {
    repo.push(shipment.remote, shipment.commit, shipment.branch)
}

/// Why `commits` must not be pushed yet.
fn obstacle_among(checkout: &Checkout<'_>, commits: &[Logged]) -> Result<Option<PushRefusal>> {
    for commit in commits {
        let excluded = excluded_content_in(checkout, commit)?;
        if !excluded.is_empty() {
            return Ok(Some(PushRefusal::Excluded(commit.id.clone(), excluded)));
        }
        if let Some(submodule) = checkout.repo.unpublished_submodules(&commit.id)?.first() {
            return Ok(Some(PushRefusal::Submodule(commit.id.clone(), submodule.clone())));
        }
    }
    Ok(None)
}

/// The excluded files that `commit` brings in with a likely secret or a huge content. An earlier,
/// harmless version of such a file is no obstacle.
fn excluded_content_in(checkout: &Checkout<'_>, commit: &Logged) -> Result<Vec<RepoPath>> {
    let left_out = &checkout.tracking.left_out;
    if !left_out.values().any(|why| *why == LeftOut::Excluded) {
        return Ok(Vec::new());
    }
    let (before, after) = checkout.repo.trees_around(&commit.id)?;
    let mut changes = checkout.repo.changes(&before, &after)?;
    changes.retain(|change| left_out.get(&change.path) == Some(&LeftOut::Excluded));
    Ok(checkout.screen(&before, &after, &changes)?.into_iter().map(|file| file.path).collect())
}
