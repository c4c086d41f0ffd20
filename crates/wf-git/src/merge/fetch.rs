//! Getting the latest commit of what is to be merged.

use wf_base::CommitId;

use crate::{Error, Repo, Result, branch, naming};

impl Repo {
    /// The upstream of the local branch `name`, if it has commits that the branch lacks. It is
    /// fetched first; if the remote cannot be reached, what was last fetched counts.
    fn upstream_with_news(&self, name: &str) -> Result<Option<String>> {
        let full = branch::ref_name("refs/heads/", name)?;
        let upstream = self.git(&["for-each-ref", "--format=%(upstream)", &full]).line()?;
        let Some(short) = upstream.strip_prefix("refs/remotes/") else { return Ok(None) };
        if let Err(error @ Error::Cancelled) = self.fetch_commit(&upstream) {
            return Err(error);
        }
        let has_news = self.resolve(&upstream)?.is_some() && !self.contains(&full, &upstream)?;
        Ok(has_news.then(|| short.to_owned()))
    }

    /// What to merge for `revision`. People say "main" when theirs is merely behind its upstream.
    pub(super) fn commit_to_merge(&self, revision: &str) -> Result<CommitId> {
        let commit = self.fetch_commit(revision)?;
        if branch::ref_name("refs/heads/", revision).is_ok()
            && let Some(upstream) = self.upstream_with_news(revision)?
            && self.contains(&upstream, &commit)?
        {
            return self.commit_at(&upstream);
        }
        Ok(commit)
    }

    /// Whether `commit` is `tip` or leads to it.
    pub fn contains(&self, tip: &str, commit: &str) -> Result<bool> {
        Ok(self.git(&["rev-list", "-1", commit, "--not", tip, "--"]).line()?.is_empty())
    }

    /// The commit that `revision` names. A remote's branch is fetched first, and nothing else is.
    fn fetch_commit(&self, revision: &str) -> Result<CommitId> {
        let mut name = revision.to_owned();
        // Git knows best what a name means: "@{upstream}", "origin", or a local "origin/main".
        if !revision.starts_with('-') && self.resolve(revision)?.is_some() {
            name = self.git(&["rev-parse", "--verify", "--symbolic-full-name", revision]).line()?;
        }
        let name = name.strip_prefix("refs/remotes/").unwrap_or(&name);
        if let Some((remote, branch)) = naming::split_remote(name, &self.remotes()?)
            && let Ok(source) = branch::ref_name("refs/heads/", branch)
        {
            let refspec = format!("+{source}:refs/remotes/{name}");
            let only_this = ["--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
            let fetch = [&["fetch", "--quiet"][..], &only_this, &["--", remote, &refspec]].concat();
            self.git(&fetch).run()?;
        }
        self.commit_at(revision)
    }
}
