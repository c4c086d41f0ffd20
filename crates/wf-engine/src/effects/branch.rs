//! Choosing and making the workflow's branch.

use anyhow::Result;
use wf_base::git::Head;
use wf_base::text;
use wf_git::Repo;
use wf_state::{Branching, Fact, Tracking};

use super::Job;

impl Job<'_> {
    /// Finds out whether HEAD is on an earlier workflow's branch, and names the new one.
    pub(super) fn look_at_branches(&self, repo: &Repo) -> Result<Vec<Fact>> {
        let workflow = self.workflow;
        let outset = &workflow.outset;
        let branch = repo.head()?.branch;
        let is_made_already = branch.is_some() && branch == outset.branch_name;
        if is_made_already || !workflow.commits() {
            return Ok(Vec::new());
        }
        let mut facts = Vec::new();
        if outset.branching == Branching::NewFromBase {
            if let Some(base) =
                outset.merges_into.as_ref().filter(|it| Some(*it) != branch.as_ref())
            {
                repo.switch_to(base).or_else(|_| repo.switch_to_tip_of(base))?;
            }
        } else if let Some(branch) = &branch {
            let earlier = self.workspace.store().latest_on(branch)?;
            let base = earlier.as_ref().and_then(|earlier| earlier.base_branch());
            if base.is_some() || branch.starts_with("wf/") {
                let base = outset.merges_into.as_deref().or(base);
                facts.push(Fact::OnEarlierBranch(base.map(str::to_owned)));
            }
        }
        if workflow.makes_branch() && !outset.is_named_by_person {
            facts.push(Fact::BranchName(repo.new_branch_name(&workflow.closing_title())?));
        }
        Ok(facts)
    }

    pub(super) fn branch_off(
        &self,
        repo: &Repo,
        tracking: &mut Tracking,
        notices: &mut Vec<String>,
    ) -> Result<()> {
        let workflow = self.workflow;
        let git = &workflow.pinned.settings.git;
        // A workflow that the first release began has no name stored.
        let name = workflow.outset.branch_name.clone().unwrap_or_else(|| {
            let slug = text::slug(&workflow.title(), 24);
            format!(
                "wf/{}-{}",
                text::slug(&workflow.id, 64),
                if slug.is_empty() { "workflow" } else { &slug }
            )
        });
        tracking.base = repo.head()?;
        // An earlier try may have been cut short after making the branch.
        if tracking.base.branch.as_ref() == Some(&name) {
            tracking.base.branch = workflow.origin().and_then(|head| head.branch.clone());
        }
        if let Some(remote) = repo.push_target(
            tracking.base.branch.as_deref().or(workflow.outset.merges_into.as_deref()),
        )? {
            tracking.remote = Some(remote);
            if git.push_on_complete || git.push_per_todo {
                notices.extend(unpublished_base(repo, &tracking.base)?);
            }
        }
        if workflow.makes_branch() && workflow.outset.is_named_by_person {
            repo.start_branch(&name)?;
        } else if workflow.makes_branch() {
            repo.start_branch_or_rename(&name, &workflow.closing_title())?;
        }
        if workflow.outset.branching == Branching::Here
            && let Some(branch) = &tracking.base.branch
            && let Some(upstream) = repo.upstream_with_news(branch)?
        {
            notices.push(format!(
                "Warning: {upstream} has commits that this branch lacks, so the push would fail. \
                 Run `git pull` before the work begins."
            ));
        }
        if git.use_workflow_worktree
            && let Some(commit) = &tracking.base.commit
        {
            notices.push(match repo.ensure_worktree("base", commit) {
                Ok(path) => format!("The starting commit is checked out in {}.", path.display()),
                Err(error) => format!("Warning: there is no auxiliary worktree: {error}"),
            });
        }
        tracking.head = repo.head()?;
        Ok(())
    }
}

/// A push sends the commits that the work builds on too, so the person is told which those are.
fn unpublished_base(repo: &Repo, base: &Head) -> Result<Option<String>> {
    let Some(tip) = &base.commit else { return Ok(None) };
    let commits = repo.unpublished_commits(tip, None)?;
    if commits.is_empty() {
        return Ok(None);
    }
    let named = commits.iter().map(|commit| {
        format!("{} {}", text::short_id(&commit.id), text::shorten(&commit.subject(), 40))
    });
    Ok(Some(format!(
        "The work builds on {} that no remote has yet, and a push will include {}: {}.",
        text::count(commits.len(), "commit"),
        if commits.len() == 1 { "it" } else { "them" },
        text::list(named, 5)
    )))
}
