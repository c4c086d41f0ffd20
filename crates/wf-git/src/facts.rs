//! Where HEAD is, and what git is in the middle of.

use wf_base::git::Head;
use wf_base::{CommitId, TreeId, text};

use crate::{Error, Repo, Result, Survey};

impl Repo {
    /// The current branch and commit.
    pub fn head(&self) -> Result<Head> {
        let known = self.ask_libgit2(|library| {
            let head = library.head().ok()?;
            let name = head.name().ok()?;
            let branch = if name == "HEAD" { None } else { Some(name.to_owned()) };
            Some((branch, Some(CommitId::new(head.target()?.to_string()))))
        });
        let (name, commit) = match known {
            Some(found) => found,
            None => {
                let name = self.git(&["symbolic-ref", "--quiet", "HEAD"]).optional_line()?;
                (name, self.resolve("HEAD")?.map(CommitId::new))
            }
        };
        let branch = name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned());
        Ok(Head { branch, commit })
    }

    /// The tree of HEAD; the empty tree before the first commit.
    pub fn head_tree(&self) -> Result<TreeId> {
        self.tree_or_empty(self.head()?.commit.as_ref())
    }

    /// The tree of a commit.
    pub fn tree_of(&self, commit: &CommitId) -> Result<TreeId> {
        Ok(self.read_commit(commit)?.tree)
    }

    /// The tree of a commit. With no commit, it is the tree that has no files.
    pub fn tree_or_empty(&self, commit: Option<&CommitId>) -> Result<TreeId> {
        commit.map_or_else(|| Ok(self.empty_tree.clone()), |commit| self.tree_of(commit))
    }

    /// The commit that `revision` names, in any spelling that git accepts.
    pub fn commit_at(&self, revision: &str) -> Result<CommitId> {
        // In two steps, since a suffix would become part of a spelling such as ":/text".
        if let Some(id) = self.resolve(revision)?
            && let Some(commit) = self.resolve(&format!("{id}^{{commit}}"))?
        {
            return Ok(CommitId::new(commit));
        }
        Err(Error::Declined(format!(
            "\"{}\" is not a commit of this repository; `git log --all --oneline` lists commits",
            text::one_line(revision)
        )))
    }

    /// The last commit that `other` and HEAD share; `None` if they share none.
    pub fn merge_base(&self, other: &CommitId) -> Result<Option<CommitId>> {
        let Some(head) = self.head()?.commit else { return Ok(None) };
        let shared = self.git(&["merge-base", self.check_id(other)?, &head]).optional_line()?;
        Ok(shared.map(CommitId::new))
    }

    /// What must be finished before a commit: "merge", "rebase", "am", "cherry-pick", "revert",
    /// "bisect", or "unmerged paths" for conflicts that none of those explains.
    pub fn operation_in_progress(&self) -> Result<Option<&'static str>> {
        self.operation(|| Ok(!self.git(&["ls-files", "--unmerged"]).bytes()?.is_empty()))
    }

    fn operation(
        &self,
        has_conflicts: impl FnOnce() -> Result<bool>,
    ) -> Result<Option<&'static str>> {
        const MARKS: [(&str, &str); 7] = [
            ("rebase-apply/applying", "am"),
            ("rebase-apply", "rebase"),
            ("rebase-merge", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ];
        let reftable = self.common_dir.join("reftable").exists();
        for (mark, operation) in MARKS {
            // What a crash left of wf's own merge commit goes with the next commit.
            if operation == "merge" && self.has_own_merge_head() {
                continue;
            }
            let is_ref = reftable && matches!(operation, "cherry-pick" | "revert");
            if self.git_dir.join(mark).exists() || (is_ref && self.resolve(mark)?.is_some()) {
                return Ok(Some(operation));
            }
        }
        if let Ok(steps) = std::fs::read(self.git_dir.join("sequencer/todo")) {
            return Ok(Some(if steps.starts_with(b"revert") { "revert" } else { "cherry-pick" }));
        }
        Ok(has_conflicts()?.then_some("unmerged paths"))
    }

    /// The subjects of the last `count` commits that are not merges, newest first.
    pub fn recent_subjects(&self, count: usize) -> Result<Vec<String>> {
        let Some(head) = self.head()?.commit else { return Ok(Vec::new()) };
        let limit = format!("--max-count={}", count.min(i32::MAX as usize));
        let format = ["--no-commit-header", "--encoding=UTF-8", "--format=%s"];
        let list = [&["rev-list", "--no-merges", &limit][..], &format, &[&head, "--"]].concat();
        Ok(String::from_utf8_lossy(&self.git(&list).bytes()?).lines().map(text::one_line).collect())
    }

    pub(crate) fn resolve(&self, rev: &str) -> Result<Option<String>> {
        if rev.starts_with("refs/")
            && let Some(known) = self.ask_libgit2(|library| match library.refname_to_id(rev) {
                Ok(id) => Some(Some(id.to_string())),
                Err(error) => (error.code() == git2::ErrorCode::NotFound).then_some(None),
            })
        {
            return Ok(known);
        }
        let found = self.git(&["rev-parse", "--quiet", "--verify", "--end-of-options", rev]);
        // "^main" is answered in kind, and is no object.
        Ok(found.optional_line()?.filter(|id| self.check_id(id).is_ok()))
    }

    /// Ids come back from stored state, and must not reach git as options.
    pub(crate) fn check_id<'a>(&self, id: &'a str) -> Result<&'a str> {
        if id.len() == self.empty_tree.len() && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(id);
        }
        let id = text::one_line(id);
        Err(Error::Declined(format!("\"{id}\" is not a full object id of this repository")))
    }

    pub(crate) fn require_no_operation(&self) -> Result<()> {
        refuse_during(self.operation_in_progress()?)
    }
}

impl Survey<'_> {
    pub(crate) fn require_no_operation(&self) -> Result<()> {
        refuse_during(self.repo.operation(|| Ok(self.has_conflicts))?)
    }
}

fn refuse_during(operation: Option<&str>) -> Result<()> {
    let Some(operation) = operation else { return Ok(()) };
    Err(Error::Declined(format!(
        "git has unfinished business ({operation}); `git status` says how to finish or abort it"
    )))
}
