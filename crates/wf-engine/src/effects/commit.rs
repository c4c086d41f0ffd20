//! Committing a TODO, which takes its evidence.

use anyhow::{Result, bail};
use wf_git::{CHANGE_TRAILER, CommitOutcome, Committed, Merge, Parents, Refusal, RefusalKind};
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
        if self.workflow.on_last_todo() && self.has_outcome_to_record() {
            self.rewrite_plan(&checkout)?;
        }
        let mut facts = Vec::new();
        let mut answer = self.commit_if_unchanged(&evidence, &checkout, message, &mut facts)?;
        answer.facts.extend(facts);
        Ok(self.with_outline(&checkout, answer))
    }

    fn commit_if_unchanged(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        message: Option<&str>,
        facts: &mut Vec<Fact>,
    ) -> Result<Answer> {
        let mut work = as_before_hooks(checkout.work()?, evidence, checkout)?;
        if work.tree != *evidence.tree() {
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
        if let Some(why) = self.check_own_files(checkout, &work)? {
            facts.push(self.set_own_files_aside(checkout, &work)?.into_fact(why));
            work.leave_out_own_files();
        }
        let answer = self.try_commit(evidence, checkout, &work, message)?;
        let is_hooks_refusal =
            matches!(answer.outcome, Outcome::Refused(_)) && answer.facts.is_empty();
        if !is_hooks_refusal || work.own.is_empty() {
            return Ok(answer);
        }
        // The hooks may object only to wf's own files, which the agent can do nothing about.
        let aside = self.set_own_files_aside(checkout, &work)?;
        work.leave_out_own_files();
        let second = self.try_commit(evidence, checkout, &work, message);
        if matches!(second, Ok(Answer { outcome: Outcome::Committed { .. }, .. })) {
            facts.push(aside.into_fact("Git's hooks refuse them".to_owned()));
        } else {
            aside.put_back()?;
        }
        second
    }

    fn try_commit(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        work: &Work,
        message: Option<&str>,
    ) -> Result<Answer> {
        let merge = self.merge(checkout)?;
        let words = match self.commit_with(evidence, checkout, work, merge.as_ref(), message) {
            Ok(CommitOutcome::Committed(made)) => {
                return self.keep_unless_changed(evidence, checkout, work, made);
            }
            Ok(CommitOutcome::NothingToCommit) => return Ok(Outcome::NotCommitted.into()),
            Ok(CommitOutcome::Refused(words)) => words,
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => match self.find_commit(checkout)? {
                Some(found) => return Ok(found.into()),
                None => error.to_string(),
            },
        };
        let refusal = Refusal::of_commit(&words);
        let mut facts = Vec::new();
        if matches!(refusal.kind, RefusalKind::Signing | RefusalKind::Identity) {
            facts.push(Fact::NeedsPerson(refusal.fix.to_owned()));
        }
        Ok(Answer { outcome: Outcome::Refused(words), facts })
    }

    #[expect(clippy::disallowed_methods, reason = "this is the commit that evidence allows")]
    fn commit_with(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        work: &Work,
        merge: Option<&Merge>,
        message: Option<&str>,
    ) -> wf_git::Result<CommitOutcome> {
        assert_eq!(work.tree, *evidence.tree(), "the evidence is for another tree");
        let repo = &checkout.repo;
        let mut trailers = Vec::new();
        if self.workflow.pinned.settings.git.trailers {
            trailers = evidence.trailers();
            trailers
                .push((CHANGE_TRAILER, repo.change_digest(&repo.head_tree()?, &work.to_commit)?));
        }
        let title = self.workflow.commit_title();
        let subject = match merge {
            // Tools that lint commit messages know a merge by this beginning.
            Some(merge) => format!("Merge branch '{}'", merge.name),
            None => wf_git::subject_for(&title, &repo.recent_subjects(20)?),
        };
        let reason = self.workflow.commit_reason();
        let body = if reason == title { "" } else { &reason };
        let message = wf_git::message(message, &subject, body, &trailers);
        let left_out: Vec<_> = work.left_out.union(&work.reports).cloned().collect();
        let head = Parents::Plain(checkout.tracking.head.commit.as_ref());
        repo.commit(&work.to_commit, merge.map_or(head, Parents::Merge), &message, &left_out)
    }

    /// Adds which files the work has changed so far, if the person is going to be shown that.
    fn with_outline(&self, checkout: &Checkout<'_>, mut answer: Answer) -> Answer {
        if let Outcome::Committed { tree, .. } = &answer.outcome
            && self.workflow.shows_result()
        {
            // The commit is made, so a failure here must not be taken for its failure.
            let diff =
                checkout.starting_tree().and_then(|start| Ok(checkout.repo.diff(&start, tree)?));
            answer.facts.push(Fact::Outline(wf_verify::outline(&diff.unwrap_or_default())));
        }
        answer
    }

    /// What a hook has changed was neither tested nor reviewed, so such a commit cannot stand.
    fn keep_unless_changed(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        work: &Work,
        mut made: Committed,
    ) -> Result<Answer> {
        let changed = work.changed_paths();
        let mut unreviewed = made.changed_by_hooks.clone();
        unreviewed.retain(|path| !work.own.contains_key(path) || changed.contains(path));
        if unreviewed.is_empty() && !made.changed_by_hooks.is_empty() {
            // Only wf's own files differ, so this is still the change that was reviewed.
            let (before, after) = checkout.repo.trees_around(&made.id)?;
            let digest = checkout.repo.change_digest(&before, &after)?;
            if checkout.repo.head()?.commit.as_ref() == Some(&made.id) {
                made.id = checkout.repo.correct_trailer(&made.id, CHANGE_TRAILER, &digest)?;
            }
        }
        unreviewed.retain(|path| !evidence.left_to_hooks().contains(path));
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

    pub(super) fn recover_commit(&self) -> Result<Answer> {
        let checkout = self.checkout()?;
        let outcome = self.find_commit(&checkout)?.unwrap_or(Outcome::NotCommitted);
        Ok(self.with_outline(&checkout, outcome.into()))
    }

    /// The commit that an earlier try made. One that a hook or the person has changed since is not
    /// taken for it, and so comes to the person as a moved HEAD.
    fn find_commit(&self, checkout: &Checkout<'_>) -> Result<Option<Outcome>> {
        let evidence = match self.workflow.evidence() {
            Some(evidence) if self.workflow.commits_now() => evidence,
            _ => return Ok(None),
        };
        let repo = &checkout.repo;
        let parent = checkout.tracking.head.commit.as_ref();
        let mut found = repo.find_commit(parent, Workflow::TREE_TRAILER, evidence.tree())?;
        if found.is_none() && !self.workflow.pinned.settings.git.trailers {
            found = repo.find_commit_of_tree(parent, &checkout.work()?.to_commit)?;
        }
        let Some(made) = found else { return Ok(None) };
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
    let files = evidence.left_to_hooks();
    if work.tree != *evidence.tree() && !files.is_empty() && repo.has_object(evidence.tree())? {
        work.tree = repo.overlay(&work.tree, evidence.tree(), files)?;
        work.to_commit = repo.overlay(&work.to_commit, evidence.tree(), files)?;
    }
    Ok(work)
}

fn committed(Committed { id, tree, changed_by_hooks }: Committed) -> Outcome {
    Outcome::Committed { id, tree, changed_by_hooks }
}
