//! The branch that work is meant to be merged into. Nothing here asks a remote.

use wf_base::git::Remote;

use crate::naming::KnownBranch;
use crate::{Repo, Result, url};

const USUAL_DEFAULT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];

/// What a pull request would be opened against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequestTarget {
    /// The remote, with the address that it is fetched from.
    pub remote: Remote,
    /// The branch there, such as "main".
    pub branch: String,
}

impl Repo {
    /// Where a pull request from `head_branch` would go. The remote is `upstream`, the one that
    /// `started_from_branch` tracks, `origin`, or the only one. The branch is the one that the work
    /// started from if that remote has it, and otherwise the remote's default branch.
    pub fn pull_request_target(
        &self,
        started_from_branch: Option<&str>,
        head_branch: &str,
    ) -> Result<Option<PullRequestTarget>> {
        let Some(remote) = self.base_remote(started_from_branch)? else { return Ok(None) };
        let known = self.known_branches()?;
        let tracked = self.branch_setting(started_from_branch, "merge")?.unwrap_or_default();
        let mut wishes = tracked.strip_prefix("refs/heads/").into_iter().chain(started_from_branch);
        let is_fit = |wish: &&str| *wish != head_branch && has(&known, Some(&remote), wish);
        let mut branch = wishes.find(is_fit).map(str::to_owned);
        if branch.is_none() {
            branch = self.default_branch(&remote, &known)?;
        }
        // A remote that was never fetched most likely calls its default branch as this clone does.
        let Some(branch) = branch.or_else(|| usual_default(&known, None)) else { return Ok(None) };
        let address = self.git(&["remote", "get-url", "--", &remote]).line()?;
        Ok(Some(PullRequestTarget { remote: url::remote(remote, &address), branch }))
    }

    /// The full name of the default branch: a remote's if one is known, and otherwise a local one.
    pub(crate) fn default_branch_ref(&self) -> Result<Option<String>> {
        let known = self.known_branches()?;
        let base_remote = self.base_remote(self.head()?.branch.as_deref())?;
        for remote in base_remote.as_deref().into_iter().chain(["origin"]) {
            if let Some(branch) = self.default_branch(remote, &known)? {
                return Ok(Some(format!("refs/remotes/{remote}/{branch}")));
            }
        }
        Ok(usual_default(&known, None).map(|branch| format!("refs/heads/{branch}")))
    }

    fn base_remote(&self, branch: Option<&str>) -> Result<Option<String>> {
        self.choose_remote(|| {
            let tracked = self.branch_setting(branch, "remote")?;
            Ok(["upstream".to_owned()].into_iter().chain(tracked).collect())
        })
    }

    fn default_branch(&self, remote: &str, known: &[KnownBranch]) -> Result<Option<String>> {
        let prefix = format!("refs/remotes/{remote}/");
        let head = self.git(&["symbolic-ref", "--quiet", &format!("{prefix}HEAD")]);
        let head = head.optional_line()?.unwrap_or_default();
        Ok(match head.strip_prefix(&prefix) {
            Some(branch) if has(known, Some(remote), branch) => Some(branch.to_owned()),
            _ => usual_default(known, Some(remote)),
        })
    }

    /// A detached HEAD has no branch, and so no setting.
    pub(crate) fn branch_setting(&self, branch: Option<&str>, key: &str) -> Result<Option<String>> {
        branch.map_or(Ok(None), |branch| self.config_value(&format!("branch.{branch}.{key}")))
    }

    pub(crate) fn config_value(&self, key: &str) -> Result<Option<String>> {
        self.git(&["config", "--get", key]).optional_line()
    }
}

fn has(known: &[KnownBranch], remote: Option<&str>, name: &str) -> bool {
    known.iter().any(|branch| branch.remote.as_deref() == remote && branch.name == name)
}

fn usual_default(known: &[KnownBranch], remote: Option<&str>) -> Option<String> {
    USUAL_DEFAULT_BRANCHES.into_iter().find(|name| has(known, remote, name)).map(str::to_owned)
}
