//! Committing a TODO, which takes its evidence.

use anyhow::{Result, bail};
use wf_git::{CommitOutcome, Merge, Parents, Refusal, RefusalKind, Seal};
use wf_state::{
    Commit, Committed, Custody, Event, Evidence, GitRefusal, KeptLocal, Objector, Screened,
};

use super::Job;
use crate::authors::{Author, Witness};
use crate::checkout::{Checkout, Work, paths_of};
use crate::door::{Door, Reader};
use crate::message::{self, TREE_TRAILER};
use crate::provenance::Ledger;

impl Job<'_> {
    /// Also returns wf's own files, if those had to be left out.
    pub(super) fn commit(&self, message: Option<&str>) -> Result<(Commit, Option<KeptLocal>)> {
        let Some(evidence) = &self.workflow.evidence() else { bail!("the TODO has no evidence") };
        let checkout = &self.checkout()?;
        if let Some(moved) = self.head_moved(checkout)? {
            // A git that outlived an earlier try may have made the commit since.
            let found = self.find_commit(checkout)?;
            return Ok((found.map_or(Commit::HeadMoved(moved), Commit::Made), None));
        }
        let altered = self.altered_hooks(checkout)?;
        if !altered.is_empty() {
            return Ok((Commit::HooksAltered(altered), None));
        }
        if self.workflow.on_last_todo() && self.has_outcome_to_record() {
            self.rewrite_plan(checkout)?;
        }
        let mut work = self.as_before_hooks(checkout.work()?, evidence, checkout)?;
        if let Some(result) = self.reason_not_to_commit(evidence, checkout, &work)? {
            return Ok((result, None));
        }
        if self.workflow.rebasing().is_some() {
            // They would end up in a commit that was reviewed without them.
            work.leave_out_own_files();
        }
        let mut kept_local = None;
        if let Some(objector) = self.check_own_files(checkout, &work)? {
            kept_local = Some(self.set_own_files_aside(checkout, &work)?.because(objector));
            work.leave_out_own_files();
        }
        let first = self.try_commit(evidence, checkout, &work, message)?;
        if work.own.is_empty() || !matches!(first, Commit::Refused(GitRefusal { fix: None, .. })) {
            return Ok((first, kept_local));
        }
        // The hooks may object only to wf's own files, which the agent can do nothing about.
        let aside = self.set_own_files_aside(checkout, &work)?;
        work.leave_out_own_files();
        match self.try_commit(evidence, checkout, &work, message) {
            Ok(made @ Commit::Made(_)) => Ok((made, Some(aside.because(Objector::Hooks)))),
            second => aside.put_back().and(second).map(|second| (second, None)),
        }
    }

    /// The hooks that would not run as they did. If there are none, the present ones are pinned.
    fn altered_hooks(&self, checkout: &Checkout<'_>) -> Result<Vec<String>> {
        let Custody { hooks: pinned, was_refused, .. } = &self.workflow.custody;
        if !self.workflow.commits() {
            return Ok(Vec::new());
        }
        let hooks = checkout.repo.hooks()?;
        let altered = pinned.iter().filter(|(name, digest)| hooks.get(*name) != Some(digest));
        let altered =
            Vec::from_iter(altered.filter(|_| !was_refused).map(|(name, _)| name.clone()));
        if altered.is_empty() && hooks != *pinned {
            self.workspace.note(self.workflow, Event::PinHooks(hooks))?;
        }
        Ok(altered)
    }

    fn reason_not_to_commit(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        work: &Work,
    ) -> Result<Option<Commit>> {
        if !work.contested.files.is_empty() {
            return Ok(Some(Commit::Sensitive(work.contested.clone())));
        }
        if work.tree != *evidence.tree() {
            return Ok(Some(Commit::TreeChanged(checkout.changed_since(evidence.tree(), work)?)));
        }
        if !self.workflow.commits_now() {
            return Ok(Some(Commit::Nothing));
        }
        // Nobody has looked at wf's own files, and they hold the agent's words.
        let own_changes = checkout.repo.changes(&work.tree, &work.to_commit)?;
        let files = checkout.screen(&work.tree, &work.to_commit, &own_changes)?;
        Ok((!files.is_empty())
            .then(|| Commit::Sensitive(Screened { files, ..Screened::default() })))
    }

    fn try_commit(
        &self,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
        work: &Work,
        message: Option<&str>,
    ) -> Result<Commit> {
        if let Some(rebase) = self.workflow.rebasing() {
            return self.replay(evidence, checkout, work, rebase).map(Commit::Made);
        }
        let merge = self.merge(checkout)?;
        let words = match self.commit_with(evidence, checkout, work, merge.as_ref(), message) {
            Ok(CommitOutcome::Committed(made)) => {
                return self.keep_unless_changed(checkout, work, made);
            }
            Ok(CommitOutcome::NothingToCommit) => return Ok(Commit::Nothing),
            Ok(CommitOutcome::Refused(words)) => words,
            Err(error @ wf_git::Error::Cancelled) => bail!(error),
            Err(error) => match self.find_commit(checkout)? {
                Some(found) => return Ok(Commit::Made(found)),
                None => error.to_string(),
            },
        };
        // Many hooks mend the files that they are given, and then refuse the commit.
        let given = work.changed_paths().into_iter().chain(work.own.keys().cloned());
        Witness::new(checkout)?
            .credit(given.filter(|it| !work.left_out.contains(it)), Author::Tool)?;
        let words = Door::of(self.workspace).pass(&words, Reader::Model);
        let refusal = Refusal::of_commit(&words);
        let is_persons = matches!(refusal.kind, RefusalKind::Signing | RefusalKind::Identity);
        Ok(Commit::Refused(GitRefusal { fix: is_persons.then(|| refusal.fix.to_owned()), words }))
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
        let door = Door::of(self.workspace);
        let pass = |text: &str| door.pass(text, Reader::Forge(self.workflow));
        let title = pass(&message::title(self.workflow));
        let subject = match merge {
            // Tools that lint commit messages know a merge by this beginning.
            Some(merge) => format!("Merge branch '{}'", merge.name),
            None => wf_git::subject_for(&title, &repo.recent_subjects(20)?),
        };
        let reason = pass(&message::reason(self.workflow));
        let body = if reason == title { "" } else { &reason };
        let given = message.map(|text| pass(&message::given(text)));
        let words = wf_git::message(given.as_deref(), &subject, body, &[] as &[(&str, &str)]);
        let (git, before) = (&self.workflow.pinned.settings.git, repo.head_tree()?);
        let seal = Seal {
            change: git.trailers.then_some((&before, &work.to_commit)),
            waived: &message::waived(self.workflow),
            part: self.workflow.part(),
            signs_off: git.sign_off == Some(true),
        };
        let message = repo.sealed(&words, seal)?;
        let left_out: Vec<_> = work.left_out.union(&work.reports).cloned().collect();
        let head = Parents::Plain(checkout.tracking.head.commit.as_ref());
        repo.commit(&work.to_commit, merge.map_or(head, Parents::Merge), &message, &left_out)
    }

    pub(super) fn committed(&self, checkout: &Checkout<'_>, made: wf_git::Committed) -> Committed {
        let wf_git::Committed { id, tree, changed_by_hooks } = made;
        let outline = self.workflow.shows_result().then(|| {
            // The commit is made, so a failure here must not be taken for its failure.
            let base = self.workflow.rebasing().map(|rebase| Ok(rebase.tree.clone()));
            let base = base.unwrap_or_else(|| checkout.starting_tree());
            let diff = base.and_then(|it| Ok(checkout.repo.diff(&it, &tree)?));
            wf_verify::outline(&diff.unwrap_or_default())
        });
        let logged = checkout.repo.logged(&id).ok();
        let change = logged.and_then(|it| Some(it.claimed_changes().pop()?.to_owned()));
        let messages = outline.as_ref().and_then(|_| self.editable_messages(checkout, &id).ok());
        let messages = messages.unwrap_or_default();
        Committed { id, tree, change, changed_by_hooks, outline, messages, rebased: None }
    }

    /// What a hook has changed was neither tested nor reviewed, so such a commit cannot stand.
    fn keep_unless_changed(
        &self,
        checkout: &Checkout<'_>,
        work: &Work,
        mut made: wf_git::Committed,
    ) -> Result<Commit> {
        let changed = work.changed_paths();
        let mut unreviewed = made.changed_by_hooks.clone();
        unreviewed.retain(|path| !work.own.contains_key(path) || changed.contains(path));
        if unreviewed.is_empty()
            && !made.changed_by_hooks.is_empty()
            && checkout.repo.head()?.commit.as_ref() == Some(&made.id)
        {
            // Only wf's own files differ, so this is still the change that was reviewed.
            made.id = checkout.repo.reseal(&made.id)?;
        }
        unreviewed.retain(|path| !self.workflow.custody.left_to_hooks.contains(path));
        if unreviewed.is_empty() {
            return Ok(Commit::Made(self.committed(checkout, made)));
        }
        if checkout.repo.head()?.commit.as_ref() != Some(&made.id)
            && let Some(moved) = self.head_moved(checkout)?
        {
            return Ok(Commit::HeadMoved(moved));
        }
        checkout.repo.take_back(&made.id)?;
        let by_hooks = made.changed_by_hooks.into_iter().filter(|it| !work.left_out.contains(it));
        Witness::new(checkout)?.credit(by_hooks, Author::Tool)?;
        Ok(Commit::ChangedByHooks(unreviewed))
    }

    /// The commit that an earlier try made. One that a hook or the person has changed since is not
    /// taken for it, and so comes to the person as a moved HEAD.
    pub(super) fn find_commit(&self, checkout: &Checkout<'_>) -> Result<Option<Committed>> {
        let evidence = match self.workflow.evidence() {
            Some(evidence) if self.workflow.commits_now() => evidence,
            _ => return Ok(None),
        };
        if let Some(rebase) = self.workflow.rebasing() {
            return self.find_replay(checkout, rebase);
        }
        let repo = &checkout.repo;
        let parent = checkout.tracking.head.commit.as_ref();
        let mut found = repo.find_commit(parent, TREE_TRAILER, evidence.tree())?;
        if found.is_none() && self.workflow.pinned.settings.git.trailers {
            found = repo.find_sealed_commit(parent)?;
        } else if found.is_none() {
            found = repo.find_commit_of_tree(parent, &checkout.work()?.to_commit)?;
        }
        let Some(made) = found else { return Ok(None) };
        repo.settle_index(&made.id)?;
        let mut added = paths_of(&repo.changes(evidence.tree(), &made.tree)?);
        added.retain(|path| !self.workflow.custody.left_to_hooks.contains(path));
        let written = Ledger::open(&self.workspace.project)?.provenance.written;
        for (path, content) in repo.entries(&made.tree, &added)? {
            if !written.get(&path).is_some_and(|versions| versions[1..].contains(&content)) {
                return Ok(None);
            }
        }
        Ok(Some(self.committed(checkout, made)))
    }

    /// The hooks may have changed their files in a commit that was taken back. They get them again as
    /// they were reviewed.
    fn as_before_hooks(
        &self,
        mut work: Work,
        evidence: &Evidence<'_>,
        checkout: &Checkout<'_>,
    ) -> Result<Work> {
        let repo = &checkout.repo;
        let files = &self.workflow.custody.left_to_hooks;
        if work.tree != *evidence.tree() && !files.is_empty() && repo.has_object(evidence.tree())? {
            work.tree = repo.overlay(&work.tree, evidence.tree(), files)?;
            work.to_commit = repo.overlay(&work.to_commit, evidence.tree(), files)?;
        }
        Ok(work)
    }
}
