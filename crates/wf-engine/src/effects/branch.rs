//! Choosing and making the workflow's branch.

use anyhow::Result;
use wf_base::git::Head;
use wf_base::text;
use wf_git::Repo;
use wf_state::{Branching, Notice, Tracking, Usable};

use super::Job;
use crate::door::{Door, Reader};

impl Job<'_> {
    /// Finds out whether HEAD is on an earlier workflow's branch, and names the new one.
    pub(super) fn look_at_branches(&self, repo: &Repo) -> Result<Usable> {
        let workflow = self.workflow;
        let start = &workflow.start;
        let branch = repo.head()?.branch;
        let is_made_already = branch.is_some() && branch == start.branch_name;
        let mut found = Usable::default();
        if is_made_already || !workflow.commits() {
            return Ok(found);
        }
        if start.branching == Branching::NewFromBase {
            if let Some(base) = start.merges_into.as_ref().filter(|it| Some(*it) != branch.as_ref())
            {
                repo.switch_to(base).or_else(|_| repo.switch_to_tip_of(base))?;
            }
        } else if let Some(branch) = &branch {
            let earlier = self.workspace.store().latest_on(branch)?;
            let base = earlier.as_ref().and_then(|earlier| earlier.base_branch());
            found.is_on_earlier_branch = base.is_some() || branch.starts_with("wf/");
            found.earlier_base = start.merges_into.as_deref().or(base).map(str::to_owned);
        }
        if workflow.makes_branch() && !start.is_named_by_person {
            found.branch_name = Some(repo.new_branch_name(&self.title())?);
        }
        Ok(found)
    }

    /// What the branch is named after.
    fn title(&self) -> String {
        Door::of(self.workspace).pass(&self.workflow.closing_title(), Reader::Model)
    }

    pub(super) fn branch_off(
        &self,
        repo: &Repo,
        tracking: &mut Tracking,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        let workflow = self.workflow;
        let git = &workflow.pinned.settings.git;
        let name = workflow.start.branch_name.as_ref();
        tracking.base = repo.head()?;
        // An earlier try may have been cut short after making the branch.
        if name.is_some() && tracking.base.branch.as_ref() == name {
            tracking.base.branch = workflow.origin.as_ref().and_then(|head| head.branch.clone());
        }
        if let Some(remote) = repo.push_target(
            tracking.base.branch.as_deref().or(workflow.start.merges_into.as_deref()),
        )? {
            tracking.remote = Some(remote);
            if git.push_on_complete || git.push_per_todo {
                notices.extend(unpublished_base(repo, &tracking.base)?);
            }
        }
        let title = self.title();
        match name {
            _ if !workflow.makes_branch() => {}
            Some(name) if workflow.start.is_named_by_person => repo.start_branch(name)?,
            Some(name) => repo.start_branch_or_rename(name, &title)?,
            None => repo.start_branch(&repo.new_branch_name(&title)?)?,
        }
        if workflow.start.branching == Branching::Here
            && let Some(branch) = &tracking.base.branch
            && let Some(upstream) = repo.upstream_with_news(branch)?
        {
            notices.push(Notice::BehindUpstream(upstream));
        }
        if git.use_workflow_worktree
            && let Some(commit) = &tracking.base.commit
        {
            let made = repo.ensure_worktree("base", commit);
            notices.push(Notice::BaseCheckout(made.map_err(|error| error.to_string())));
        }
        tracking.head = repo.head()?;
        Ok(())
    }
}

/// A push sends the commits that the work builds on too, so the person is told which those are.
fn unpublished_base(repo: &Repo, base: &Head) -> Result<Option<Notice>> {
    let Some(tip) = &base.commit else { return Ok(None) };
    let commits = repo.unpublished_commits(tip, None)?;
    let named = commits.iter().map(|it| (it.id.clone(), text::shorten(&it.subject(), 40)));
    Ok((!commits.is_empty()).then(|| Notice::UnpublishedBase(named.collect())))
}
