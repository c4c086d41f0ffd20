//! Making a branch's commits anew: on another base, or in other words.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use wf_base::{CommitId, TreeId};
use wf_git::{Logged, Replayed, Repo, Seal, Successors, Waived};
use wf_state::{Committed, Evidence, Rebase, Rebased, Reworded};

use super::Job;
use crate::audit::{Standing, standing};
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
        let has_base = self.workflow.merging.is_some() || repo.contains(tip, &rebase.onto)?;
        ensure!(has_base, "the files lack the base; run `wf cancel`, and rebase again");

        // What a merge or this TODO has added can end up in any commit whose change is not its old one.
        let mut added = Some(message::waived(self.workflow));
        for merge in repo.commits_since(tip, Some(&rebase.onto))? {
            if merge.parents.len() > 1 && !repo.is_clean_merge_of(&merge, &rebase.onto)? {
                added = joined(added, review_of(repo, &merge)?);
            }
        }
        let mut parent = rebase.onto.clone();
        let mut successors = Successors::new();
        for Replayed { sources, tree } in
            repo.replayed(tip, &rebase.onto, &work.to_commit, rebase.squash)?
        {
            let before = repo.tree_of(&parent)?;
            let (old_before, old_after) = repo.trees_around(&sources[0].id)?;
            let is_same = sources.len() == 1
                && repo.change_digest(&old_before, &old_after)?
                    == repo.change_digest(&before, &tree)?;
            let mut review = if is_same { Some(BTreeSet::new()) } else { added.clone() };
            for source in &sources {
                review = joined(review, review_of(repo, source)?);
            }
            let message = match &sources[..] {
                [only] if is_same && (only.is_signed_off() || !self.signs_off()) => {
                    only.message.clone()
                }
                _ => self.sealed(
                    repo,
                    &self.words_for(repo, &sources, rebase)?,
                    review,
                    (&before, &tree),
                )?,
            };
            parent = repo.commit_like(&sources[0].id, &[parent], &tree, &message)?;
            successors.extend(sources.into_iter().map(|source| (source.id, parent.clone())));
        }
        repo.rewrite_head((tip, &parent), &successors, Some(&self.saved_as()))?;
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
        for commit in commits.iter().filter(|_| self.workflow.pinned.settings.git.trailers) {
            unreviewed += usize::from(review_of(repo, commit)?.is_none());
        }
        let rebased =
            Rebased { commits: commits.len(), unreviewed, successors, saved_as: self.saved_as() };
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
                let mut message = commit.message.clone();
                if let Some((_, words)) = wanted.iter().find(|(id, _)| *id == commit.id) {
                    let words = match repo.hooked(&door.pass(words, Reader::Model))? {
                        Ok(words) => words,
                        Err(refusal) => {
                            return Ok(Err(format!("the commit-msg hook says:\n{refusal}")));
                        }
                    };
                    message =
                        self.sealed(repo, &words, review_of(repo, &commit)?, (&before, &tree))?;
                }
                let parents =
                    commit.parents.iter().map(|it| successors.get(it).unwrap_or(it).clone());
                let new =
                    repo.commit_like(&commit.id, &Vec::from_iter(parents), &tree, &message)?;
                successors.extend((new != commit.id).then_some((commit.id, new)));
            }
            repo.rewrite_head((tip, successors.get(tip).unwrap_or(tip)), &successors, None)?;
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
        review: Review,
        change: (&TreeId, &TreeId),
    ) -> Result<String> {
        let change = review.is_some().then_some(change);
        let seal =
            Seal { change, waived: &review.unwrap_or_default(), signs_off: self.signs_off() };
        Ok(repo.sealed(words, seal)?)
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
