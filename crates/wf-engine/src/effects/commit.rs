//! Committing a TODO, which takes its evidence.

use anyhow::{Result, bail};
use wf_git::{CommitOutcome, Committed};
use wf_state::{Evidence, Fact, Outcome, Workflow};

use super::{Answer, Job};
use crate::checkout::{Checkout, Work, paths_of};
use crate::provenance::Ledger;

impl Job<'_> {
    pub(super) fn commit(&self, message: Option<&str>) -> Result<Answer> {
        let Some(evidence) = self.workflow.evidence() else { bail!("the TODO has no evidence") };
        let checkout = self.checkout()?;
        if let Some(moved) = self.head_moved(&checkout)? {
            // A git that outlived an earlier try may have made the commit since.
            return Ok(self.find_commit(&checkout)?.map_or(moved, Answer::from));
        }
        let work = as_before_hooks(checkout.work()?, &evidence, &checkout)?;
        if work.tree != evidence.tree() {
            return Ok(Outcome::TreeChanged(checkout.changed_since(evidence.tree(), &work)?).into());
        }
        if !self.workflow.commits_now() {
            return Ok(Outcome::NotCommitted.into());
        }
        // Nobody has looked at wf's own files, and they hold the agent's words.
        let own_changes = checkout.repo.changes(&work.tree, &work.to_commit)?;
        let sensitive = checkout.screen(&work.tree, &work.to_commit, &own_changes)?;
        if !sensitive.is_empty() {
            return Ok(Outcome::Sensitive(sensitive).into());
        }
        match self.commit_with(&evidence, &checkout, &work, message) {
            Ok(CommitOutcome::Committed(made)) => {
                self.keep_unless_changed(&evidence, &checkout, &work, made)
            }
            Ok(CommitOutcome::NothingToCommit) => Ok(Outcome::NotCommitted.into()),
            Ok(CommitOutcome::Refused(words)) => Ok(Outcome::Refused(words).into()),
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => {
                let found = self.find_commit(&checkout)?;
                Ok(found.unwrap_or(Outcome::Refused(error.to_string())).into())
            }
        }
    }

    #[expect(clippy::disallowed_methods, reason = "this is the commit that evidence allows")]
    fn commit_with(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        work: &Work,
        message: Option<&str>,
    ) -> wf_git::Result<CommitOutcome> {
        assert_eq!(work.tree, evidence.tree(), "the evidence is for another tree");
        let repo = &checkout.repo;
        let subject =
            wf_git::subject_for(&self.workflow.commit_title(), &repo.recent_subjects(20)?);
        let message = wf_git::message(message, &subject, &evidence.trailers());
        let left_out: Vec<_> = work.left_out.union(&work.reports).collect();
        repo.commit(&work.to_commit, checkout.tracking.head.commit.as_deref(), &message, &left_out)
    }

    /// What a hook has changed was neither tested nor reviewed, so such a commit cannot stand.
    fn keep_unless_changed(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        work: &Work,
        made: Committed,
    ) -> Result<Answer> {
        let changed = work.changed_paths();
        let mut unreviewed = made.changed_by_hooks.clone();
        unreviewed.retain(|path| {
            let is_all_wfs = work.own.contains_key(path) && !changed.contains(path);
            !is_all_wfs && !evidence.left_to_hooks().contains(path)
        });
        if unreviewed.is_empty() {
            return Ok(committed(made).into());
        }
        if checkout.repo.head()?.commit.as_ref() != Some(&made.id)
            && let Some(moved) = self.head_moved(checkout)?
        {
            return Ok(moved);
        }
        checkout.repo.take_back(&made.id)?;
        Ok(Answer { outcome: Outcome::TreeChanged(unreviewed), facts: vec![Fact::ChangedByHooks] })
    }

    pub(super) fn recover_commit(&self) -> Result<Outcome> {
        Ok(self.find_commit(&self.checkout()?)?.unwrap_or(Outcome::NotCommitted))
    }

    /// The commit that an earlier try made. One that a hook or the person has changed since is not
    /// taken for it, and so comes to the person as a moved HEAD.
    fn find_commit(&self, checkout: &Checkout<'_>) -> Result<Option<Outcome>> {
        let evidence = match self.workflow.evidence() {
            Some(evidence) if self.workflow.commits_now() => evidence,
            _ => return Ok(None),
        };
        let repo = &checkout.repo;
        let parent = checkout.tracking.head.commit.as_deref();
        let Some(made) = repo.find_commit(parent, Workflow::TREE_TRAILER, evidence.tree())? else {
            return Ok(None);
        };
        repo.settle_index(&made.id)?;
        let mut added = paths_of(&repo.changes(evidence.tree(), &made.tree)?);
        added.retain(|path| !evidence.left_to_hooks().contains(path));
        let written = Ledger::open(&self.workspace.project)?.provenance.written;
        for (path, content) in repo.entries(&made.tree, &added)? {
            if !written.get(&path).is_some_and(|versions| versions[1..].contains(&content)) {
                return Ok(None);
            }
        }
        Ok(Some(committed(made)))
    }
}

/// The hooks may have changed their files in a commit that was taken back. They get them again as
/// they were reviewed.
fn as_before_hooks(
    mut work: Work,
    evidence: &Evidence<'_>,
    checkout: &Checkout<'_>,
) -> Result<Work> {
    let repo = &checkout.repo;
    let files = Vec::from_iter(evidence.left_to_hooks().iter().cloned());
    if work.tree != evidence.tree() && !files.is_empty() && repo.has_object(evidence.tree())? {
        work.tree = repo.overlay(&work.tree, evidence.tree(), &files)?;
        work.to_commit = repo.overlay(&work.to_commit, evidence.tree(), &files)?;
    }
    Ok(work)
}

fn committed(Committed { id, tree, changed_by_hooks }: Committed) -> Outcome {
    Outcome::Committed { id, tree, changed_by_hooks }
}
