//! Making a branch's commits anew: on another base, or in other words.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use wf_base::{CommitId, TreeId};
use wf_git::{Logged, Part, Replayed, Repo, Seal, Successors, Waived};
use wf_state::{Committed, Evidence, Rebase, Rebased, Reworded};

use super::Job;
use crate::audit::{Standing, last_part, standing};
use crate::checkout::{Checkout, Work};
use crate::door::{Door, Reader};
use crate::message;

impl Job<'_> {
    /// Replaces the branch's commits with ones on the base that end in the tree of `work`.
    #[expect(clippy::disallowed_methods, reason = "this is the rebase that evidence allows")]
    pub(super) fn replay(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        work: &Work,
        rebase: &Rebase,
    ) -> Result<Committed> {
        assert_eq!(work.tree, *evidence.tree(), "the evidence is for another tree");
        let repo = &checkout.repo;
        let tip = checkout.tracking.head.commit.as_ref().context("the branch has no commit")?;
        ensure!(self.workflow.merging.is_some(), "the files lack the base; run `wf cancel`");

        // Anything on the branch, or from this TODO, can end up in a commit whose change is new.
        let commits = repo.own_commits(tip, &rebase.fork, &rebase.onto)?;
        let mut of_all = Some(message::waived(self.workflow));
        for commit in &commits {
            if !repo.is_clean_merge_of(commit, &rebase.onto)? {
                of_all = joined(of_all, review_of(repo, commit)?);
            }
        }
        let mut parent = rebase.onto.clone();
        let mut successors = Successors::new();
        let steps = repo.replayed(&commits, &rebase.tree, &work.to_commit, rebase.squash)?;
        for (left, Replayed { sources, tree }) in (0..steps.len()).rev().zip(steps) {
            let before = repo.tree_of(&parent)?;
            let first = &sources[0];
            let (old_before, old_after) = repo.trees_around(&first.id)?;
            let is_same = sources.len() == 1
                && repo.change_digest(&old_before, &old_after)?
                    == repo.change_digest(&before, &tree)?;
            let review = if is_same { review_of(repo, first)? } else { of_all.clone() };
            // The tip says whether the work is finished.
            let part = if left == 0 { last_part(commits.iter().rev()) } else { first.part() };
            let mut message = first.message.clone();
            let loses_trailer = !self.has_trailers() && !first.claimed_changes().is_empty();
            if !is_same || loses_trailer || (review.is_some() && part != first.part()) {
                message = self.sealed(
                    repo,
                    &self.words_for(repo, &sources, rebase)?,
                    (review, part),
                    (&before, &tree),
                )?;
            } else if self.signs_off() && !first.is_signed_off() {
                message = repo.signed_off(&message)?;
            }
            parent = repo.commit_like(&first.id, &[parent], &tree, &message)?;
            successors.extend(sources.into_iter().map(|source| (source.id, parent.clone())));
        }
        // What a merge resolved is in the new commits.
        let merges = commits.iter().filter(|commit| commit.parents.len() > 1);
        for merge in merges.filter(|_| parent != rebase.onto) {
            successors.entry(merge.id.clone()).or_insert_with(|| parent.clone());
        }
        repo.save_as(&self.saved_as(), tip)?;
        if let Some(theirs) = &rebase.lease
            && !repo.contains(tip, theirs)?
        {
            repo.save_as(&format!("{}-remote", self.saved_as()), theirs)?;
        }
        repo.rewrite_head((tip, &parent), &successors)?;
        self.find_replay(checkout, rebase)?.context("HEAD has moved during the rebase")
    }

    /// The rebase, if HEAD is at its result.
    pub(super) fn find_replay(
        &self,
        checkout: &Checkout<'_>,
        rebase: &Rebase,
    ) -> Result<Option<Committed>> {
        let repo = &checkout.repo;
        let Some(old) = &checkout.tracking.head.commit else { return Ok(None) };
        // The note of an earlier rebase that changed nothing would pass for this one's.
        let has_begun = repo.has_ref(&self.saved_as())?;
        let Some((id, successors)) = repo.finish_rewrite(old)?.filter(|_| has_begun) else {
            return Ok(None);
        };
        let commits = repo.commits_since(&id, Some(&rebase.onto))?;
        let mut unreviewed = 0;
        for commit in commits.iter().filter(|_| self.has_trailers()) {
            unreviewed += usize::from(review_of(repo, commit)?.is_none());
        }
        let mut dropped = repo.commits_since(old, Some(&rebase.onto))?;
        dropped.retain(|commit| commit.parents.len() < 2 && !successors.contains_key(&commit.id));
        let dropped = dropped.iter().map(Logged::subject).collect();
        let (commits, saved_as) = (commits.len(), self.saved_as());
        let rebased = Rebased { commits, unreviewed, successors, dropped, saved_as };
        let made = wf_git::Committed { tree: repo.tree_of(&id)?, id, changed_by_hooks: Vec::new() };
        Ok(Some(Committed { rebased: Some(rebased), ..self.committed(checkout, made) }))
    }

    /// Gives commits the person's own messages. No tree changes. It can be repeated after a crash.
    #[expect(clippy::disallowed_methods, reason = "every tree stays as it was")]
    pub(super) fn reword(&self, wanted: &[(CommitId, String)]) -> Result<Result<Reworded, String>> {
        let checkout = &self.checkout()?;
        let repo = &checkout.repo;
        let tip = checkout.tracking.head.commit.as_ref().context("the branch has no commit")?;
        if self.head_moved(checkout)?.is_none() {
            let door = Door::of(self.workspace);
            let mut successors = Successors::new();
            for commit in self.editable_commits(checkout, tip)? {
                let (before, tree) = repo.trees_around(&commit.id)?;
                let is_last = commit.id == *tip && self.workflow.start.rebase.is_none();
                let seal = (review_of(repo, &commit)?, commit.part().filter(|_| !is_last));
                let mut words =
                    (seal.1 != commit.part()).then(|| wf_git::unsealed(&commit.message).0);
                if let Some((_, own)) = wanted.iter().find(|(id, _)| *id == commit.id) {
                    match repo.hooked(&door.pass(own, Reader::Model))? {
                        Ok(hooked) => words = Some(hooked),
                        Err(refusal) => {
                            return Ok(Err(format!("the commit-msg hook says:\n{refusal}")));
                        }
                    }
                }
                let message = match words {
                    Some(words) => self.sealed(repo, &words, seal, (&before, &tree))?,
                    None => commit.message.clone(),
                };
                let parents =
                    commit.parents.iter().map(|it| successors.get(it).unwrap_or(it).clone());
                let new =
                    repo.commit_like(&commit.id, &Vec::from_iter(parents), &tree, &message)?;
                successors.extend((new != commit.id).then_some((commit.id, new)));
            }
            repo.rewrite_head((tip, successors.get(tip).unwrap_or(tip)), &successors)?;
        }
        let Some((tip, successors)) = repo.finish_rewrite(tip)? else {
            return Ok(Err("the checkout is not where wf left it.".to_owned()));
        };
        Ok(Ok(Reworded { successors, messages: self.editable_messages(checkout, &tip)? }))
    }

    pub(super) fn editable_messages(
        &self,
        checkout: &Checkout<'_>,
        tip: &CommitId,
    ) -> Result<Vec<(CommitId, String)>> {
        let commits = self.editable_commits(checkout, tip)?.into_iter();
        Ok(commits.map(|commit| (commit.id, wf_git::unsealed(&commit.message).0)).collect())
    }

    /// Oldest first. Only a rebase can replace what is pushed already.
    fn editable_commits(&self, checkout: &Checkout<'_>, tip: &CommitId) -> Result<Vec<Logged>> {
        let (repo, tracking) = (&checkout.repo, &checkout.tracking);
        let mut commits =
            match self.workflow.start.rebase.as_ref().filter(|_| tracking.pushed.is_none()) {
                Some(rebase) => repo.commits_since(tip, Some(&rebase.onto))?,
                None => repo.unpublished_commits(tip, tracking.base.commit.as_ref())?,
            };
        // The commits that a merge brings in from a local base are not this branch's.
        let mut next = Some(tip.clone());
        commits.retain(|commit| {
            let is_own = next.as_ref() == Some(&commit.id);
            if is_own {
                next = commit.parents.first().cloned();
            }
            is_own
        });
        commits.reverse();
        Ok(commits)
    }

    /// What the one commit for `sources` says.
    fn words_for(&self, repo: &Repo, sources: &[Logged], rebase: &Rebase) -> Result<String> {
        let messages = Vec::from_iter(sources.iter().map(|it| wf_git::unsealed(&it.message).0));
        if let [only] = &messages[..] {
            return Ok(only.clone());
        }
        let mut authors: Vec<_> =
            sources.iter().map(|it| repo.author_of(&it.id)).collect::<Result<_, _>>()?;
        let first_author = authors[0].clone();
        authors.retain(|author| *author != first_author);
        if let Some(title) = rebase.title.as_ref().filter(|_| rebase.squash) {
            let title = Door::of(self.workspace).pass(title, Reader::Forge(self.workflow));
            let subject = wf_git::subject_for(&title, &repo.recent_subjects(20)?);
            if let Ok(words) = repo.hooked(&wf_git::squashed(&subject, &messages, &authors))? {
                return Ok(words);
            }
        }
        Ok(wf_git::squashed(&sources[0].subject(), &messages, &authors))
    }

    /// Only a change that has had its `review` gets a digest.
    fn sealed(
        &self,
        repo: &Repo,
        words: &str,
        (review, part): (Review, Option<Part>),
        change: (&TreeId, &TreeId),
    ) -> Result<String> {
        let change = (review.is_some() && self.has_trailers()).then_some(change);
        let seal =
            Seal { change, part, waived: &review.unwrap_or_default(), signs_off: self.signs_off() };
        Ok(repo.sealed(words, seal)?)
    }

    fn has_trailers(&self) -> bool {
        self.workflow.pinned.settings.git.trailers
    }

    fn signs_off(&self) -> bool {
        self.workflow.pinned.settings.git.sign_off == Some(true)
    }

    fn saved_as(&self) -> String {
        format!("refs/wf/rebase/{}", self.workflow.id)
    }
}

/// What was waived for a change; none if wf knows of no review of it.
type Review = Option<BTreeSet<Waived>>;

fn review_of(repo: &Repo, commit: &Logged) -> Result<Review> {
    let is_known = matches!(standing(repo, commit)?, Standing::Reviewed | Standing::Waived);
    Ok(is_known.then(|| wf_git::unsealed(&commit.message).1))
}

fn joined(one: Review, other: Review) -> Review {
    Some(&one? | &other?)
}
