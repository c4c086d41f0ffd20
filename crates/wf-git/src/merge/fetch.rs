//! Getting the latest commit of what is to be merged.

use crate::{Repo, Result, branch, naming};

impl Repo {
    /// The commit that `revision` names. A remote's branch is fetched first, and nothing else is.
    pub(super) fn fetch_commit(&self, revision: &str) -> Result<String> {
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
        self.peel(revision, "commit")
    }
}
