//! Pushing, which takes a shipment.

use anyhow::{Context, Result};
use wf_base::CommitId;
use wf_base::git::{Head, Remote};
use wf_git::{Refusal, RefusalKind};
use wf_state::{GitRefusal, Push, PushRefusal};

use super::Job;
use crate::door::{Door, Reader};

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
        let door = Door::of(self.workspace);
        match door.ship(&checkout, self.workflow, &shipment) {
            Ok(refusal) => Ok(refusal.map_or(Push::Pushed, Push::Refused)),
            Err(error) if self.watch.cancel.is_cancelled() => Err(error),
            Err(error) => {
                let words = door.pass(&error.to_string(), Reader::Model);
                Ok(Push::Refused(refused(words, shipment.lease)))
            }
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

fn refused(words: String, lease: Option<&CommitId>) -> PushRefusal {
    let Refusal { kind, fix } = Refusal::of_push(&words);
    let refusal = GitRefusal { fix: (kind != RefusalKind::Other).then(|| fix.to_owned()), words };
    match (kind, lease) {
        (RefusalKind::PrePushHook, _) => PushRefusal::Hook(refusal),
        (RefusalKind::Moved, Some(lease)) => PushRefusal::Moved(lease.clone()),
        _ => PushRefusal::Git(refusal),
    }
}
