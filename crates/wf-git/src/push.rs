//! Where a branch goes, and sending it there.

use wf_base::CommitId;
use wf_base::git::Remote;

use crate::{Error, Repo, Result, branch, url};

/// The branch that a push moves.
#[derive(Clone, Copy, Debug)]
pub struct PushTo<'a> {
    /// The local branch.
    pub branch: &'a str,
    /// What the remote calls it.
    pub remote_branch: &'a str,
    /// With this, the push is forced, but only while the remote's branch is at this commit.
    /// Otherwise it is refused as [`Moved`](crate::RefusalKind::Moved).
    pub lease: Option<&'a CommitId>,
}

impl<'a> From<&'a str> for PushTo<'a> {
    fn from(branch: &'a str) -> Self {
        Self { branch, remote_branch: branch, lease: None }
    }
}

impl Repo {
    /// Whether `branch` names a remote of its own to be pushed to.
    pub fn has_push_remote(&self, branch: Option<&str>) -> Result<bool> {
        Ok(self.branch_setting(branch, "pushRemote")?.is_some())
    }

    /// The remote for work that started on the given branch: its `pushRemote`, then
    /// `remote.pushDefault`, its `remote`, `origin`, and last the only remote that there is.
    /// A branch that tracks `upstream` goes to `origin`, which is then the person's fork.
    pub fn push_target(&self, started_from_branch: Option<&str>) -> Result<Option<Remote>> {
        let Some(name) = self.choose_remote(|| self.wishes_for_push(started_from_branch))? else {
            return Ok(None);
        };
        self.push_address(&name)
    }

    /// Where a push to the remote called `name` goes now; `None` if there is no such remote.
    pub fn push_address(&self, name: &str) -> Result<Option<Remote>> {
        let get = self.git(&["remote", "get-url", "--push", "--all", "--", name]);
        // Git pushes to every one of them.
        let output = get.accepting(&[0, 2])?;
        let addresses = String::from_utf8_lossy(&output.stdout);
        Ok(output.success().then(|| url::remote(name.to_owned(), addresses.trim_end())))
    }

    /// What the local `branch` is called on the remote that it is pushed to: the name of the branch
    /// that it tracks there, or else its own. A branch such as `main` is tracked only to be built on.
    pub fn remote_name(&self, branch: &str) -> Result<String> {
        let tracked = self.branch_setting(Some(branch), "merge")?.unwrap_or_default();
        let Some(other) = tracked.strip_prefix("refs/heads/").filter(|name| *name != branch) else {
            return Ok(branch.to_owned());
        };
        let remote = self.push_target(Some(branch))?.map(|remote| remote.name);
        let is_its_own = match remote {
            Some(remote)
                if self.branch_setting(Some(branch), "remote")?.as_ref() == Some(&remote) =>
            {
                !self.is_long_lived(other)?
                    && self.branch_setting(Some(branch), "gh-merge-base")?.as_deref() != Some(other)
                    && self.config_value("push.default")?.as_deref() != Some("current")
                    && self.resolve(&format!("refs/remotes/{remote}/{branch}"))?.is_none()
            }
            _ => false,
        };
        Ok(if is_its_own { other } else { branch }.to_owned())
    }

    fn wishes_for_push(&self, branch: Option<&str>) -> Result<Vec<String>> {
        let mut wishes = Vec::from_iter(self.branch_setting(branch, "pushRemote")?);
        let tracked = self.branch_setting(branch, "remote")?;
        wishes.extend(self.config_value("remote.pushDefault")?);
        if tracked.as_deref() == Some("upstream") {
            wishes.push("origin".to_owned());
        }
        wishes.extend(tracked);
        Ok(wishes)
    }

    /// The only remote, or else the first of `wishes` that exists, or else `origin`.
    pub(crate) fn choose_remote(
        &self,
        wishes: impl FnOnce() -> Result<Vec<String>>,
    ) -> Result<Option<String>> {
        let mut remotes = self.remotes()?;
        if remotes.len() < 2 {
            return Ok(remotes.pop());
        }
        Ok(wishes()?.into_iter().chain(["origin".to_owned()]).find(|wish| remotes.contains(wish)))
    }

    /// Pushes `commit`, and nothing else, to a branch of the remote called `remote`, and makes that
    /// the upstream of the local one. It forces only with a lease, and never prompts on the terminal.
    pub fn push<'a>(
        &self,
        remote: &str,
        commit: &CommitId,
        to: impl Into<PushTo<'a>>,
    ) -> Result<()> {
        let PushTo { branch, remote_branch, lease } = to.into();
        let source = self.check_id(commit)?;
        let full_name = branch::ref_name("refs/heads/", remote_branch)?;
        // Git would take any other word for an address.
        if !self.remotes()?.iter().any(|known| known == remote) {
            let remote = wf_base::text::one_line(&url::without_credentials(remote));
            return Err(Error::Declined(format!(
                "there is no remote called \"{remote}\"; `git remote add` makes one"
            )));
        }
        let refspec = format!("{source}:{full_name}");
        let mut push = self.git(&["push", "--no-follow-tags", "--recurse-submodules=no"]);
        if let Some(lease) = lease {
            push = push.arg(format!("--force-with-lease={full_name}:{}", self.check_id(lease)?));
        }
        push.arg("--")
            .arg(remote)
            .arg(wf_base::git::to_path(&refspec))
            // Unlike `-c`, this copes with a "=" in the remote's name.
            .global(&format!("--config-env=remote.{remote}.mirror=WF_GIT_MIRROR"))
            .env("WF_GIT_MIRROR", "false")
            .with_hooks()
            .run()?;
        let was_set = self.set_upstream(branch, remote, &full_name);
        // Git exits with 0 even if a lock kept it from recording where the remote's branch now is.
        let tracking_lock =
            self.common_dir.join(format!("refs/remotes/{remote}/{remote_branch}.lock"));
        let locks = [tracking_lock, self.common_dir.join("config.lock")];
        let way_on = match was_set {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Ok(()) if !locks[0].exists() => return Ok(()),
            _ => match locks.into_iter().find(|lock| lock.exists()) {
                Some(lock) => Error::Locked(lock).to_string(),
                None => "make sure that git can write its configuration, and try again".to_owned(),
            },
        };
        Err(Error::Declined(format!(
            "{branch} reached the remote, but its upstream is not set: {way_on}"
        )))
    }

    /// An upstream that the branch already has is the person's choice, and stays.
    fn set_upstream(&self, branch: &str, remote: &str, full_name: &str) -> Result<()> {
        let merge_key = format!("branch.{branch}.merge");
        if self.config_value(&merge_key)?.is_some() {
            return Ok(());
        }
        let _alone = self.take_turn()?;
        self.git(&["config", "--", &format!("branch.{branch}.remote"), remote]).run()?;
        self.git(&["config", &merge_key, full_name]).run()
    }

    pub(crate) fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.git(&["remote"]).line()?.lines().map(str::to_owned).collect())
    }
}
