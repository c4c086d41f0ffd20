//! Choosing and making the workflow's branch.

use std::collections::BTreeSet;

use anyhow::Result;
use wf_base::git::Head;
use wf_git::{Lookout, Repo};
use wf_state::{Branching, Notice, RemoteBase, Sample, StaysLocal, Tracking, Usable};

use super::{Job, base};

impl Job<'_> {
    /// Finds out how HEAD's branch stands, here and on its remote, and names the new one.
    pub(super) fn look_at_branches(&self, repo: &Repo) -> Result<Usable> {
        let workflow = self.workflow;
        let start = &workflow.start;
        let branch = repo.head()?.branch;
        let is_made_already = branch.is_some() && branch == start.branch_name;
        let mut found = Usable::default();
        if is_made_already || !workflow.commits() {
            return Ok(found);
        }
        let mut lookout = repo.lookout();
        if start.branching == Branching::NewFromBase {
            if let Some(base) = start.merges_into.as_ref().filter(|it| Some(*it) != branch.as_ref())
            {
                repo.switch_to(base).or_else(|_| repo.switch_to_tip_of(base))?;
            }
        } else if let Some(branch) = &branch {
            self.look_at_current(repo, &mut lookout, branch, &mut found)?;
        }
        if workflow.makes_branch() {
            let Head { branch, commit } = repo.head()?;
            if let (Some(base), Some(local)) = (branch.or(start.merges_into.clone()), commit) {
                found.remote_base = base::on_remote(repo, &mut lookout, &base, &local)?;
            }
            if !start.is_named_by_person {
                found.branch_name = Some(self.name_from_task(repo, &mut lookout)?);
                found.branch_examples = repo.branch_examples()?;
            }
        }
        let unreached = lookout.unreached.into_iter();
        found.notices.extend(unreached.map(|(remote, why)| Notice::Unreached { remote, why }));
        Ok(found)
    }

    fn look_at_current(
        &self,
        repo: &Repo,
        lookout: &mut Lookout<'_>,
        branch: &str,
        found: &mut Usable,
    ) -> Result<()> {
        let start = &self.workflow.start;
        let earlier = self.workspace.store().latest_on(branch)?;
        let base = earlier.as_ref().and_then(|earlier| earlier.base_branch());
        found.is_on_earlier_branch = base.is_some() || branch.starts_with("wf/");
        found.earlier_base = start.merges_into.as_deref().or(base).map(str::to_owned);
        // A follow-up that nobody is asked about goes on this branch.
        let follows_up = found.is_on_earlier_branch && start.is_follow_up && start.is_unattended;
        if (follows_up || !self.workflow.makes_branch()) && start.rebase.is_none() {
            found.notices.extend(lookout.upstream_with_news(branch)?.map(Notice::BehindUpstream));
        }
        let Some(remote) = repo.push_target(Some(branch))? else { return Ok(()) };
        let name = repo.remote_name(branch)?;
        let there = (&*remote.name, &*name);
        let was_pushed = earlier.and_then(|it| it.tracking).is_some_and(|it| it.pushed.is_some());
        let fate = lookout.fate(branch, there, found.earlier_base.as_deref(), was_pushed)?;
        found.ended = fate.map(|fate| base::ended(there, fate));
        if fate.is_some() && found.earlier_base.is_none() {
            let target = repo.pull_request_target(None, &name).ok().flatten();
            found.earlier_base = target.map(|target| target.branch);
        }
        Ok(())
    }

    /// Makes the branch, and returns whether that has changed the files.
    pub(super) fn branch_off(
        &self,
        repo: &Repo,
        tracking: &mut Tracking,
        notices: &mut Vec<Notice>,
    ) -> Result<bool> {
        let workflow = self.workflow;
        let git = &workflow.pinned.settings.git;
        let name = workflow.start.branch_name.as_ref();
        tracking.base = repo.head()?;
        // An earlier try may have been cut short after making the branch.
        if name.is_some() && tracking.base.branch.as_ref() == name {
            tracking.base.branch = workflow.origin.as_ref().and_then(|head| head.branch.clone());
        }
        let base = tracking.base.branch.as_deref();
        tracking.remote = repo.push_target(base.or(workflow.start.merges_into.as_deref()))?;
        match (name, base) {
            (_, Some(branch)) if !workflow.makes_branch() => {
                tracking.remote_branch = Some(repo.remote_name(branch)?).filter(|it| it != branch);
            }
            _ if !workflow.makes_branch() => {}
            (Some(name), _) if workflow.start.is_named_by_person => repo.start_branch(name)?,
            (Some(name), _) => repo.start_branch_or_rename(name)?,
            (None, _) => repo.start_branch(&self.name_from_task(repo, &mut repo.lookout())?)?,
        }
        let remote_base = workflow.start.remote_base.as_ref().filter(|_| workflow.makes_branch());
        let stays = remote_base.map(|base| self.move_to(repo, base)).transpose()?;
        tracking.head = repo.head()?;
        tracking.base.commit.clone_from(&tracking.head.commit);
        let mut unpublished = Sample::default();
        if let (Some(tip), Some(_)) = (&tracking.base.commit, &tracking.remote)
            && (git.push_on_complete || git.push_per_todo)
            && workflow.start.rebase.is_none()
        {
            unpublished = base::with_subjects(&repo.unpublished_commits(tip, None)?);
        }
        match (remote_base.cloned(), &stays) {
            (Some(base), Some(None)) => notices.push(Notice::FromRemoteBase(base)),
            // The notice of the unpublished commits says it all.
            (Some(base), _)
                if base.news == 0
                    && base.own.total <= unpublished.total
                    && stays == Some(Some(StaysLocal::OwnCommits)) => {}
            (Some(base), Some(Some(why))) => notices.push(Notice::FromLocalBase(base, why.clone())),
            _ => {}
        }
        // A push sends the commits that the work builds on too, so the person is told which those are.
        notices.extend((unpublished.total > 0).then_some(Notice::UnpublishedBase(unpublished)));
        if git.use_workflow_worktree
            && let Some(commit) = &tracking.base.commit
        {
            let made = repo.ensure_worktree("base", commit);
            notices.push(Notice::BaseCheckout(made.map_err(|error| error.to_string())));
        }
        Ok(stays == Some(None))
    }

    /// Moves the new branch to the remote's base, or says why not. The local base stays where it is.
    fn move_to(&self, repo: &Repo, base: &RemoteBase) -> Result<Option<StaysLocal>> {
        let Head { branch, commit } = repo.head()?;
        if commit.as_ref() == Some(&base.commit) {
            return Ok(None);
        }
        // HEAD is elsewhere if the person has just had their changes committed.
        let is_wanted = self.workflow.start.wants_remote_base.unwrap_or(base.own.total == 0);
        let Some(branch) = branch.filter(|_| is_wanted && commit.as_ref() == Some(&base.local))
        else {
            return Ok(Some(StaysLocal::OwnCommits));
        };
        // Git itself would bring back a file that the person has deleted.
        let changes = repo.changes(&repo.head_tree()?, &repo.tree_of(&base.commit)?)?;
        let changed: BTreeSet<_> = changes.into_iter().map(|change| change.path).collect();
        let survey = repo.survey()?;
        let in_the_way: Sample<_> =
            survey.dirty().iter().filter(|it| changed.contains(*it)).cloned().collect();
        if in_the_way.total > 0 {
            return Ok(Some(StaysLocal::InTheWay(in_the_way)));
        }
        let dirty = survey.dirty().clone();
        drop(survey);
        match repo.move_branch(&branch, &base.commit) {
            Err(wf_git::Error::Git { words, .. }) => return Ok(Some(StaysLocal::Git(words))),
            moved => moved?,
        }
        if self.workflow.start.has_own_worktree {
            crate::worktrees::update_submodules(self.workspace, self.watch, &dirty)?;
        }
        Ok(None)
    }
}
