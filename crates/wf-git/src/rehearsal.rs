//! Trying what only the end of a workflow needs. No ref changes, here or on the remote.

use std::time::Duration;

use crate::run::Git;
use crate::{Error, Options, Repo, Result};

/// A key that waits for a touch or a passphrase would wait all night.
const PATIENCE: Duration = Duration::from_secs(30);

impl Repo {
    /// Git's words, if it does not know whom to name in a commit.
    pub fn objection_to_identity(&self) -> Result<Option<String>> {
        let author = self.objection_to(&["var", "GIT_AUTHOR_IDENT"])?;
        author.map_or_else(|| self.objection_to(&["var", "GIT_COMMITTER_IDENT"]), |it| Ok(Some(it)))
    }

    /// Git's words, if commits are to be signed and it cannot do that.
    pub fn objection_to_signing(&self) -> Result<Option<String>> {
        if !self.signs_commits()? {
            return Ok(None);
        }
        self.objection_to(&["commit-tree", "--gpg-sign", "-m", "-", &self.head_tree()?])
    }

    /// Git's words, if `remote` would not take a new branch. Its rules and hooks are not asked.
    pub fn objection_to_pushing(&self, remote: &str) -> Result<Option<String>> {
        let options =
            ["push", "--dry-run", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
        self.objection_to(&[&options[..], &["--", remote, "HEAD:refs/heads/wf-rehearsal"]].concat())
    }

    pub(crate) fn signs_commits(&self) -> Result<bool> {
        let signs =
            self.git(&["config", "--type=bool", "--get", "commit.gpgSign"]).optional_line()?;
        Ok(signs.as_deref() == Some("true"))
    }

    fn objection_to(&self, args: &[&str]) -> Result<Option<String>> {
        let options = Options { deadline: Some(PATIENCE), ..self.options.clone() };
        match Git::new(&self.work_tree, &options, args).run() {
            Err(Error::Git { words, .. }) => Ok(Some(words)),
            ran => ran.map(|()| None),
        }
    }
}
