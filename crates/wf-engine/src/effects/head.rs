//! Working out what the person would be accepting when HEAD has moved.

use anyhow::Result;
use wf_base::CommitId;
use wf_base::git::Head;
use wf_git::Logged;
use wf_state::Move;

use super::Job;
use crate::checkout::Checkout;
use crate::door::Door;
use crate::history::{is_of, replaced_commits};
use crate::message::TREE_TRAILER;

/// Screening a commit takes a few runs of git, and the question lists no more than these.
const SCREENED_COMMITS: usize = 30;

impl Job<'_> {
    /// How history differs, if HEAD is not where wf left it.
    pub(super) fn head_moved(&self, checkout: &Checkout<'_>) -> Result<Option<Move>> {
        let head = checkout.repo.head()?;
        if !checkout.tracking.has_moved(&head) {
            return Ok(None);
        }
        self.moved_to(checkout, head).map(Some)
    }

    pub(super) fn moved_to(&self, checkout: &Checkout<'_>, head: Head) -> Result<Move> {
        let repo = &checkout.repo;
        let base = checkout.tracking.base.commit.as_ref();
        let (from, on_own_branch) =
            (checkout.tracking.head.clone(), self.is_own_branch(checkout, &head)?);
        let mut found = Move { from, to: head.clone(), on_own_branch, ..Move::default() };
        found.is_in_rebase =
            self.workflow.start.rebase.is_some() && checkout.tracking.pushed.is_none();
        if let Some(branch) = &head.branch
            && on_own_branch
            && Some(&**branch) != self.workflow.own_branch()
        {
            // The name that was shown is the only other one that it can go by.
            let name = repo.remote_name(branch)?;
            found.remote_branch = (self.workflow.remote_branch() == Some(&name)).then_some(name);
        }
        let mut history = Vec::new();
        let mut unpublished = Vec::new();
        if let Some(tip) = &head.commit {
            history = repo.commits_since(tip, base)?;
            unpublished = repo.unpublished_commits(tip, base)?;
        }
        let door = Door::of(self.workspace);
        for commit in unpublished.iter().filter(|commit| !self.workflow.vouches_for(&commit.id)) {
            let is_listed = found.commits.len() < SCREENED_COMMITS;
            found.commits.push(if is_listed {
                door.inspect(checkout, commit)?
            } else {
                door.name(commit)
            });
        }
        found.replaced = replaced_commits(self.workflow, &history);
        found.reviewed_from = self.start_of_review(head.commit.clone(), &unpublished);
        // Finished TODOs that wait for one commit may build on a commit that is now gone.
        let old_tip = checkout.tracking.head.commit.as_ref();
        let has_lost_commits = old_tip != base && !history.iter().any(|it| Some(&it.id) == old_tip);
        let is_merging = self.workflow.merging.is_some();
        if has_lost_commits
            || is_merging
            || found.reviewed_from.as_ref() != self.workflow.reviewed_from()
        {
            found.base_tree = Some(repo.tree_or_empty(found.reviewed_from.as_ref())?);
        }
        Ok(found)
    }

    /// The workflow's branch stays its own when it is renamed, but no other branch becomes so.
    fn is_own_branch(&self, checkout: &Checkout<'_>, head: &Head) -> Result<bool> {
        let (Some(branch), Some(own)) = (&head.branch, self.workflow.own_branch()) else {
            return Ok(false);
        };
        Ok(branch == own || checkout.repo.was_renamed(own, branch)?)
    }

    /// The commit under the person's latest own ones, which are reviewed with the TODO. What a
    /// rebase or a merge has brought in from elsewhere is not this TODO's to answer for.
    fn start_of_review(&self, tip: Option<CommitId>, unpublished: &[Logged]) -> Option<CommitId> {
        let start_so_far = self.workflow.reviewed_from();
        let mut id = tip?;
        while Some(&id) != start_so_far {
            let Some(commit) = unpublished.iter().find(|commit| commit.id == id) else { break };
            if commit.parents.len() > 1 || self.is_finished_work(commit) {
                break;
            }
            id = commit.parents.first()?.clone();
        }
        Some(id)
    }

    /// A commit that has the current TODO's trailers is one that wf could not vouch for.
    fn is_finished_work(&self, commit: &Logged) -> bool {
        let current_tree = self.workflow.evidence().map(|evidence| evidence.tree().to_owned());
        let trees = commit.trailers(TREE_TRAILER);
        is_of(self.workflow, commit) && !current_tree.is_some_and(|it| trees.contains(&&*it))
    }
}
