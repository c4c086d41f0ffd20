//! Which branch a pull request is for, and where it goes.

use anyhow::{Context, Result, bail};
use wf_base::CommitId;
use wf_forge::Forge;
use wf_git::Repo;
use wf_state::{Mode, Stage, Workflow};

use super::forge_options;
use crate::{Rejection, Watch, Workspace};

/// A branch, with what is known of where it came from.
pub(crate) struct Branch {
    repo: Repo,
    /// None if HEAD is detached.
    name: Option<String>,
    /// The latest that committed to it.
    pub(super) workflow: Option<Workflow>,
    /// Those that finished on the branch before it, oldest first.
    pub(super) earlier: Vec<Workflow>,
}

pub(super) struct Remotes {
    pub base_url: String,
    /// Differs from `base_url` for a fork.
    pub head_url: String,
    pub base_branch: Option<String>,
}

impl Branch {
    pub fn current(workspace: &Workspace, watch: &Watch<'_>) -> Result<Self> {
        if workspace.project.repository.is_none() {
            bail!("there is no git repository here, so there is no forge to ask");
        }
        let name = workspace.repo(Mode::Observes, &watch.cancel)?.head()?.branch;
        Self::named(workspace, watch, name)
    }

    pub(super) fn named(
        workspace: &Workspace,
        watch: &Watch<'_>,
        name: Option<String>,
    ) -> Result<Self> {
        let has_committed_here =
            |it: &Workflow| name.as_ref().is_some_and(|name| it.describes(name));
        let store = workspace.store();
        let mut on_branch = store.newest_first()?.filter(has_committed_here);
        let workflow = on_branch.next();
        let mut earlier: Vec<_> = on_branch.filter(|it| it.stage == Stage::Done).collect();
        earlier.reverse();
        Ok(Self { repo: workspace.repo(Mode::Observes, &watch.cancel)?, name, workflow, earlier })
    }

    pub fn name(&self) -> Result<&str> {
        let refusal = || Rejection::refused("HEAD is on no branch. Switch to the pull request's.");
        Ok(self.name.as_deref().ok_or_else(refusal)?)
    }

    /// What the forge calls it.
    pub fn remote_name(&self) -> Result<String> {
        Ok(self.repo.remote_name(self.name()?)?)
    }

    pub fn forge(&self, watch: &Watch<'_>) -> Result<Forge> {
        let Remotes { base_url, head_url, .. } = self.remotes()?;
        Ok(Forge::connect(&base_url, &head_url, forge_options(watch))?)
    }

    pub fn has_commit(&self, commit: &CommitId) -> Result<bool> {
        Ok(self.repo.has_object(commit)?
            && self.repo.commits_since(commit, Some(&self.tip()?))?.is_empty())
    }

    pub(super) fn tip(&self) -> Result<CommitId> {
        self.repo.branch_tip(self.name()?)?.context("the branch has no commit yet")
    }

    pub(super) fn remotes(&self) -> Result<Remotes> {
        let name = self.name.as_deref();
        let Some(pushed_to) = self.repo.push_target(name)? else {
            bail!(Rejection::refused(
                "There is no remote. Add one with `git remote add origin URL`."
            ));
        };
        let started_from = self.workflow.as_ref().and_then(Workflow::base_branch);
        let head = name.map(|it| self.repo.remote_name(it)).transpose()?.unwrap_or_default();
        let target = self.repo.pull_request_target(started_from, &head)?;
        Ok(Remotes {
            base_url: target.as_ref().map_or(&pushed_to.url, |it| &it.remote.url).clone(),
            head_url: pushed_to.url,
            base_branch: target.map(|it| it.branch),
        })
    }
}
