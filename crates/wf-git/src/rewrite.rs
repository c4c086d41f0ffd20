//! Putting other commits in the place of a branch's own, while the files stay as they are.

use std::collections::BTreeMap;

use wf_base::git::encode;
use wf_base::{CommitId, TreeId, file};

use crate::hooks::is_executable;
use crate::{Error, Repo, Result};

/// Each old commit, with the one that takes its place.
pub type Successors = BTreeMap<CommitId, CommitId>;

impl Repo {
    /// Whether there is a ref with this full name.
    pub fn has_ref(&self, name: &str) -> Result<bool> {
        Ok(self.resolve(name)?.is_some())
    }

    /// Keeps `commit` under the ref with this full name.
    pub fn save_as(&self, name: &str, commit: &CommitId) -> Result<()> {
        self.git(&["update-ref", name, self.check_id(commit)?]).run()
    }

    /// Who wrote `commit`, as `Name <address>`.
    pub fn author_of(&self, commit: &CommitId) -> Result<String> {
        self.show(commit, "%an <%ae>")
    }

    /// Makes a commit with the author of `original`, on no branch. It is signed if the person signs
    /// theirs, and no hook runs. If nothing would differ, `original` itself is returned.
    pub fn commit_like(
        &self,
        original: &CommitId,
        parents: &[CommitId],
        tree: &TreeId,
        message: &str,
    ) -> Result<CommitId> {
        let old = self.read_commit(original)?;
        let has_same_parents = old.parent.iter().chain(&old.merged).eq(parents);
        if has_same_parents && old.tree == *tree && old.message.trim_end() == message.trim_end() {
            return Ok(old.id);
        }
        let signing = if self.signs_commits()? { "--gpg-sign" } else { "--no-gpg-sign" };
        let mut git = self.git(&["commit-tree", signing, tree]).config("i18n.commitEncoding=UTF-8");
        for parent in parents {
            git = git.arg("-p").arg(parent.as_str());
        }
        let author = self.show(original, "%an%n%ae%n@%ad")?;
        for (part, value) in ["NAME", "EMAIL", "DATE"].into_iter().zip(author.lines()) {
            git = git.env(&format!("GIT_AUTHOR_{part}"), value);
        }
        git.stdin(&encode(&format!("{}\n", message.trim_end()))).line().map(CommitId::new)
    }

    /// `message` as the commit-msg hook leaves it, or what that has against it.
    pub fn hooked(&self, message: &str) -> Result<std::result::Result<String, String>> {
        let hook = self.hooks_folder()?.join("commit-msg");
        if !is_executable(&hook) {
            return Ok(Ok(message.to_owned()));
        }
        let draft = self.scratch.join("message");
        file::write_atomic(&draft, message.as_bytes())?;
        // `git hook run` came only with git 2.36.
        let run = self.git(&["wf-hook"]).config("alias.wf-hook=!\"$WF_HOOK\"").env("WF_HOOK", hook);
        match run.arg(&draft).with_hooks().run() {
            Err(Error::Git { words, .. }) => Ok(Err(words)),
            ran => ran.and_then(|()| Ok(Ok(file::read_text(&draft)?.unwrap_or_default()))),
        }
    }

    /// Moves HEAD from `old` to `new`, whose tree the files have already.
    /// [`finish_rewrite`](Self::finish_rewrite) has to follow.
    pub fn rewrite_head(
        &self,
        (old, new): (&CommitId, &CommitId),
        successors: &Successors,
    ) -> Result<()> {
        self.require_no_operation()?;
        self.require_index_unlocked()?;
        let pairs = [(old, new)].into_iter().chain(successors);
        let note = String::from_iter(pairs.map(|(old, new)| format!("{old} {new}\n")));
        file::write_atomic(&self.scratch.join("last-rewrite"), note.as_bytes())?;
        self.git(&["update-ref", "-m", "wf: rewrite the branch", "HEAD", new, old]).run()
    }

    /// The commit that HEAD was moved to from `old`, if it was and is still there. The index then
    /// agrees with it. This can be repeated.
    pub fn finish_rewrite(&self, old: &CommitId) -> Result<Option<(CommitId, Successors)>> {
        let note = file::read_text(&self.scratch.join("last-rewrite"))?.unwrap_or_default();
        let pairs = note.lines().filter_map(|line| line.split_once(' '));
        let mut pairs = pairs.map(|(old, new)| (CommitId::new(old), CommitId::new(new)));
        let head = self.head()?.commit;
        let Some((_, new)) = pairs.next().filter(|it| it.0 == *old && Some(&it.1) == head.as_ref())
        else {
            return Ok(None);
        };
        let mut paths = self.differing_paths(&self.tree_of(old)?, &self.tree_of(&new)?)?;
        paths.extend(self.paths_staged_by_merge_into(old)?);
        self.unstage(&paths)?;
        self.refresh_index(&paths);
        Ok(Some((new, pairs.collect())))
    }

    fn show(&self, commit: &CommitId, format: &str) -> Result<String> {
        let log = ["log", "-1", "--no-show-signature", "--encoding=UTF-8", "--date=raw"];
        self.git(&log)
            .arg(format!("--format={format}"))
            .arg(self.check_id(commit)?)
            .arg("--")
            .line()
    }
}
