//! Where a branch goes, and sending it there.

use crate::{Error, Repo, Result, branch, url};

/// A remote to push to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    /// Its name, such as "origin".
    pub name: String,
    /// Where pushes go, without credentials. For showing only.
    pub url: String,
}

impl Repo {
    /// The remote for work that started on the given branch: its `pushRemote`, then
    /// `remote.pushDefault`, its `remote`, `origin`, and last the only remote that there is.
    pub fn push_target(&self, started_from_branch: Option<&str>) -> Result<Option<Remote>> {
        let remotes = self.remotes()?;
        if remotes.is_empty() {
            return Ok(None);
        }
        let of_branch = |key| started_from_branch.map(|branch| format!("branch.{branch}.{key}"));
        let keys =
            [of_branch("pushRemote"), Some("remote.pushDefault".into()), of_branch("remote")];
        let mut wishes = Vec::new();
        for key in keys.iter().flatten() {
            wishes.extend(self.git(&["config", "--get", key]).optional_line()?);
        }
        wishes.push("origin".to_owned());
        wishes.extend(remotes.first().filter(|_| remotes.len() == 1).cloned());
        let Some(name) = wishes.into_iter().find(|wish| remotes.contains(wish)) else {
            return Ok(None);
        };
        let url = self.git(&["remote", "get-url", "--push", "--", &name]).line()?;
        Ok(Some(Remote { name, url: wf_base::text::one_line(&url::without_credentials(&url)) }))
    }

    /// Pushes `branch`, and nothing else, to the branch of the same name on the remote called
    /// `remote`, and makes that its upstream. It never forces and never asks for a password.
    pub fn push(&self, remote: &str, branch: &str) -> Result<()> {
        let full = branch::ref_name("refs/heads/", branch)?;
        // Git would take any other word for an address.
        if !self.remotes()?.iter().any(|known| known == remote) {
            let remote = wf_base::text::one_line(&url::without_credentials(remote));
            return Err(Error::Declined(format!(
                "there is no remote called \"{remote}\"; `git remote add` makes one"
            )));
        }
        let refspec = format!("{full}:{full}");
        (self.git(&["push", "--set-upstream", "--no-follow-tags", "--", remote, &refspec]))
            // Unlike `-c`, this copes with a "=" in the remote's name.
            .global(&format!("--config-env=remote.{remote}.mirror=WF_GIT_MIRROR"))
            .env("WF_GIT_MIRROR", "false")
            .with_hooks()
            .run()?;
        // Git exits with 0 even if it could not record the upstream, or where that now is.
        let upstream = self.git(&["config", "--get", &format!("branch.{branch}.merge")]);
        let tracking_lock = self.common_dir.join(format!("refs/remotes/{remote}/{branch}.lock"));
        if upstream.optional_line()?.is_some() && !tracking_lock.exists() {
            return Ok(());
        }
        let locks = [tracking_lock, self.common_dir.join("config.lock")];
        let way_on = match locks.into_iter().find(|lock| lock.exists()) {
            Some(lock) => Error::Locked(lock).to_string(),
            None => "make sure that git can write its configuration, and try again".to_owned(),
        };
        Err(Error::Declined(format!(
            "{branch} reached the remote, but its upstream is not set: {way_on}"
        )))
    }

    fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.git(&["remote"]).line()?.lines().map(str::to_owned).collect())
    }
}
