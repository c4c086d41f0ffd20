//! Lists of commits.

use wf_base::{CommitId, TreeId, text};

use crate::object::Commit;
use crate::{Error, Repo, Result, branch, trailer};

/// A commit in a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Logged {
    /// Its id.
    pub id: CommitId,
    /// Its parents; more than one for a merge.
    pub parents: Vec<CommitId>,
    /// Its whole message.
    pub message: String,
}

impl Logged {
    /// The first line of its message, safe to show.
    pub fn subject(&self) -> String {
        text::one_line(self.message.lines().next().unwrap_or_default())
    }

    /// The value of each trailer with this key. A squashed commit has trailers in mid-message.
    /// A folded value keeps its line breaks.
    pub fn trailers(&self, key: &str) -> Vec<&str> {
        let found = trailer::all_in(&self.message).into_iter();
        found.filter(|trailer| trailer.key == key).map(|trailer| trailer.value).collect()
    }
}

impl Repo {
    /// The commit that a local branch is at; `None` if there is no such branch.
    pub fn branch_tip(&self, name: &str) -> Result<Option<CommitId>> {
        Ok(self.resolve(&branch::ref_name("refs/heads/", name)?)?.map(CommitId::new))
    }

    /// Whether the branch `new` is the branch `old` under another name, going by its reflog.
    pub fn was_renamed(&self, old: &str, new: &str) -> Result<bool> {
        if self.branch_tip(old)?.is_some() || self.branch_tip(new)?.is_none() {
            return Ok(false);
        }
        let reflog = ["log", "--walk-reflogs", "--format=%gs", &format!("refs/heads/{new}"), "--"];
        let renaming = format!("renamed refs/heads/{old} to ");
        Ok(self.git(&reflog).line()?.lines().any(|entry| entry.contains(&renaming)))
    }

    /// One commit.
    pub fn logged(&self, commit: &CommitId) -> Result<Logged> {
        let Commit { id, parent, merged, message, .. } = self.read_commit(commit)?;
        Ok(Logged { id, parents: parent.into_iter().chain(merged).collect(), message })
    }

    /// The commits that lead to `tip` but not to `since`, newest first.
    pub fn commits_since(&self, tip: &CommitId, since: Option<&CommitId>) -> Result<Vec<Logged>> {
        self.log(tip, since, &[])
    }

    /// Those of [`commits_since`](Self::commits_since) that no remote is known to have.
    pub fn unpublished_commits(
        &self,
        tip: &CommitId,
        since: Option<&CommitId>,
    ) -> Result<Vec<Logged>> {
        self.log(tip, since, &["--remotes"])
    }

    /// All that a push of `tip` to `remote` would publish. What a fork's `upstream` has is public
    /// already, but any other remote may be a private one.
    pub fn commits_to_send(&self, tip: &CommitId, remote: &str) -> Result<Vec<Logged>> {
        self.log(tip, None, &[&format!("--remotes={remote}/*"), "--remotes=upstream/*"])
    }

    /// A revision among `more_args` is left out, with all that leads to it.
    pub(crate) fn log(
        &self,
        tip: &CommitId,
        since: Option<&CommitId>,
        more_args: &[&str],
    ) -> Result<Vec<Logged>> {
        let mut args = vec!["rev-list", "--topo-order", "--no-commit-header", "--encoding=UTF-8"];
        args.extend(["--format=%H %P%n%B%x00", self.check_id(tip)?, "--not"]);
        // After a rebase, git may have pruned the commit that the work began at.
        if let Some(since) = since
            && self.has_object(since)?
        {
            args.push(since);
        }
        args.extend(more_args);
        args.push("--");
        let output = self.git(&args).bytes()?;
        let mut commits = Vec::new();
        for record in String::from_utf8_lossy(&output).split_terminator("\0\n") {
            let (ids, message) = record.split_once('\n').unwrap_or((record, ""));
            let mut ids = ids.split_whitespace().map(CommitId::new);
            let id = ids.next().ok_or(Error::unreadable("rev-list"))?;
            commits.push(Logged { id, parents: ids.collect(), message: message.to_owned() });
        }
        Ok(commits)
    }

    /// The trees before and after `commit`, going by its first parent.
    pub fn trees_around(&self, commit: &CommitId) -> Result<(TreeId, TreeId)> {
        let commit = self.read_commit(commit)?;
        Ok((self.tree_or_empty(commit.parent.as_ref())?, commit.tree))
    }

    /// Takes back `commit`, which must be HEAD. The files stay as they are, and are not staged
    /// unless it is a merge.
    pub fn take_back(&self, commit: &CommitId) -> Result<()> {
        let commit = self.read_commit(commit)?;
        let change = match &commit.parent {
            Some(parent) => ["HEAD", parent, &commit.id],
            None => ["-d", "HEAD", &commit.id],
        };
        let update = ["update-ref", "-m", "wf: take back a commit"];
        self.git(&[update, change].concat()).run()?;
        // A merge stays staged, as it was before the commit.
        if commit.merged.is_empty() { self.settle_index(&commit.id) } else { Ok(()) }
    }
}
