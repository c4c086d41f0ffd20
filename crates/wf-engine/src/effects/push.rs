//! Pushing, which takes a shipment.

use anyhow::{Context, Result, bail};
use wf_base::git::Head;
use wf_base::{RepoPath, text};
use wf_git::{Logged, Refusal, RefusalKind, Repo};
use wf_state::{Fact, LeftOut, Outcome, Shipment};

use super::{Answer, Job};
use crate::checkout::Checkout;

impl Job<'_> {
    /// What is checked out does not matter, as long as the workflow's branch is where wf left it.
    pub(super) fn push(&self) -> Result<Answer> {
        let checkout = self.checkout()?;
        let repo = &checkout.repo;
        let Some(branch) = self.workflow.branch_to_push() else {
            return Ok(Outcome::Refused("HEAD is not on the workflow's branch.".to_owned()).into());
        };
        let Some(tip) = repo.branch_tip(branch)? else {
            return self.moved_to(&checkout, repo.head()?);
        };
        let commits = repo.unpublished_commits(&tip, checkout.tracking.base.commit.as_ref())?;
        let ids: Vec<_> = commits.iter().map(|commit| &commit.id).collect();
        let Some(shipment) = self.workflow.shipment(&ids).filter(|it| *it.commit() == tip) else {
            let head = Head { branch: Some(branch.to_owned()), commit: Some(tip) };
            return self.moved_to(&checkout, head);
        };
        if let Some(obstacle) = obstacle_among(&checkout, &commits)? {
            return Ok(Outcome::Refused(obstacle).into());
        }
        match send(repo, &shipment) {
            Ok(()) => Ok(Outcome::Pushed.into()),
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => Ok(refused(error.to_string())),
        }
    }

    /// Where a push would go now. Only the person's `retry` asks, since the agent can edit remotes.
    pub fn remote_now(&self) -> Result<Fact> {
        let checkout = self.checkout()?;
        let mut target = checkout.repo.push_target(checkout.tracking.base.branch.as_deref())?;
        if checkout.repo.has_push_remote(self.workflow.own_branch())? {
            target = checkout.repo.push_target(self.workflow.own_branch())?;
        }
        Ok(Fact::Remote(target))
    }
}

fn refused(words: String) -> Answer {
    let refusal = Refusal::of_push(&words);
    let mut facts = Vec::new();
    if refusal.kind != RefusalKind::Other {
        facts.push(Fact::NeedsPerson(refusal.fix.to_owned()));
    }
    if refusal.kind == RefusalKind::PrePushHook {
        facts.push(Fact::RefusedByHook);
    }
    Answer { outcome: Outcome::Refused(words), facts }
}

#[expect(clippy::disallowed_methods, reason = "this is the push that a shipment allows")]
fn send(repo: &Repo, shipment: &Shipment<'_>) -> wf_git::Result<()> {
    repo.push(shipment.remote(), shipment.commit(), shipment.branch())
}

/// Why `commits` must not be pushed yet, with the way on.
fn obstacle_among(checkout: &Checkout<'_>, commits: &[Logged]) -> Result<Option<String>> {
    let repo = &checkout.repo;
    for commit in commits {
        let id = text::short_id(&commit.id);
        let excluded = excluded_content_in(checkout, commit)?;
        if !excluded.is_empty() {
            return Ok(Some(format!(
                "The commit {id} has {}, which you excluded. Take that out of the history with \
                 `git rebase -i {id}^`, then retry.",
                text::list(excluded, 10)
            )));
        }
        let submodules = repo.unpublished_submodules(&commit.id)?;
        if let Some(submodule) = submodules.first() {
            let folder = shlex::try_quote(submodule).context("a path has no NUL")?;
            return Ok(Some(format!(
                "The commit {id} needs a commit of the submodule {folder} that its remote is not \
                 known to have, so nobody could clone it. Push that from inside the submodule (or \
                 fetch there, if it is pushed already), then retry."
            )));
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
