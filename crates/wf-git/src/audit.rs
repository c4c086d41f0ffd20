//! The commits of a range that a person names, all of them or none.

use wf_base::{CommitId, file, text};

use crate::{Error, Logged, Repo, Result};

const DEEPEN: &str = "run `git fetch --unshallow`, or in CI check out with `fetch-depth: 0`";

/// The commits of a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditRange {
    /// The range, such as `origin/main..HEAD`, safe to show.
    pub name: String,
    /// Oldest first. There may be none.
    pub commits: Vec<Logged>,
    /// What the commits are to be merged into, if that is known.
    pub base: Option<CommitId>,
}

impl Repo {
    /// The commits of `range`, which is `A..B` or one commit. Without it, they are the commits
    /// of HEAD that the default branch lacks. It fails if a shallow clone hides any of them.
    pub fn audit_range(&self, range: Option<&str>) -> Result<AuditRange> {
        let range = match range {
            Some(range) => range.to_owned(),
            None => format!("{}..HEAD", self.default_base()?),
        };
        let mut commits = self.commits_in(&range)?;
        commits.reverse();
        let name = range.trim_start_matches("refs/remotes/").trim_start_matches("refs/heads/");
        let base = match range.split_once("..") {
            Some((base, _)) => Some(self.commit_at(if base.is_empty() { "HEAD" } else { base })?),
            None => self.default_branch_ref()?.map(|it| self.commit_at(&it)).transpose()?,
        };
        Ok(AuditRange { name: text::one_line(name), commits, base })
    }

    /// Whether `commit` brings in only commits of `base`, and is just what git makes of that.
    pub fn is_clean_merge_of(&self, commit: &Logged, base: &CommitId) -> Result<bool> {
        let [ours, theirs] = &commit.parents[..] else { return Ok(false) };
        let is_in_base = |commit: &CommitId| {
            let asked = self.git(&["merge-base", "--is-ancestor", commit, base]).optional_line();
            asked.map(|answer| answer.is_some())
        };
        // Once a pull request is merged, the base has what that merge brought in.
        Ok(is_in_base(theirs)?
            && !is_in_base(&commit.id)?
            && self.clean_merge(ours, theirs)? == Some(self.tree_of(&commit.id)?))
    }

    fn default_base(&self) -> Result<String> {
        if let Some(branch) = self.default_branch_ref()? {
            return Ok(branch);
        }
        let mut words =
            "there is no default branch to compare with; name a range such as BASE..HEAD"
                .to_owned();
        if !self.shallow_commits()?.is_empty() {
            words += &format!(". This clone is shallow: {DEEPEN}");
        }
        Err(Error::Declined(words))
    }

    fn commits_in(&self, range: &str) -> Result<Vec<Logged>> {
        if range.is_empty() || range.contains("...") || range.matches("..").count() > 1 {
            return Err(Error::Declined(format!(
                "\"{}\" is not a range; give BASE..TIP with two dots, or one commit",
                text::one_line(range)
            )));
        }
        let shallow = self.shallow_commits()?;
        let too_shallow = || {
            let range = text::one_line(range);
            Error::Declined(format!("this clone is too shallow to show all of {range}; {DEEPEN}"))
        };
        let commit_at = |end: &str| match self.commit_at(if end.is_empty() { "HEAD" } else { end })
        {
            Err(Error::Declined(words)) if !shallow.is_empty() => {
                Err(Error::Declined(format!("{words}. This clone is shallow: {DEEPEN}")))
            }
            peeled => peeled,
        };
        let commits = match range.split_once("..") {
            Some((base, tip)) => {
                let base = commit_at(base)?;
                let tip = commit_at(tip)?;
                // Where the base's history is cut off, commits that it has would seem to be new.
                if !shallow.is_empty()
                    && self.git(&["merge-base", &base, &tip]).optional_line()?.is_none()
                {
                    return Err(too_shallow());
                }
                self.commits_since(&tip, Some(&base))?
            }
            None => self.log(&commit_at(range)?, None, &["--max-count=1"])?,
        };
        for commit in commits.iter().filter(|commit| shallow.contains(&commit.id)) {
            if self.read_commit(&commit.id)?.parent.is_some() {
                return Err(too_shallow());
            }
        }
        Ok(commits)
    }

    /// The commits whose parents this clone lacks.
    pub(crate) fn shallow_commits(&self) -> Result<Vec<CommitId>> {
        let listed = file::read_text(&self.common_dir.join("shallow"))?.unwrap_or_default();
        Ok(listed.lines().map(CommitId::new).collect())
    }
}
