//! What the remotes have now: their branches, a base's latest commit, and whether a branch is over.

use std::collections::BTreeMap;
use std::time::Duration;

use wf_base::file::Lock;
use wf_base::{CommitId, text};

use crate::run::Git;
use crate::{Error, Options, Repo, Result};

/// The person is waiting, and the work can go on without an answer.
const DEADLINE: Duration = Duration::from_secs(10);

type Branches = BTreeMap<String, CommitId>;

/// Asks each remote once, briefly, and never prompts. Where there is no answer, what was last
/// fetched counts.
pub struct Lookout<'a> {
    repo: &'a Repo,
    options: Options,
    listed: BTreeMap<String, Option<Branches>>,
    /// The remotes that gave no answer, each with git's first words.
    pub unreached: BTreeMap<String, String>,
}

/// What has become of a branch on its remote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Its base has its commits, or their changes.
    Merged,
    /// The remote had it, and no longer does.
    Deleted,
}

impl Repo {
    /// Nothing is asked until it is needed.
    pub fn lookout(&self) -> Lookout<'_> {
        let deadline = Some(self.options.deadline.map_or(DEADLINE, |it| it.min(DEADLINE)));
        let options = Options { deadline, ..self.options.clone() };
        Lookout { repo: self, options, listed: BTreeMap::new(), unreached: BTreeMap::new() }
    }

    /// Whether `base` has the work of `tip`: by a merge, a rebase or a squash. A commit that `base`
    /// was simply once at counts only if it is known to `be_work`.
    fn has_merged(&self, base: &CommitId, tip: &CommitId, be_work: bool) -> Result<bool> {
        let Some(fork) = self.git(&["merge-base", base, tip]).optional_line()? else {
            return Ok(false);
        };
        if fork == **tip {
            let line = ["rev-list", "--first-parent", base, "--not", &format!("{tip}^@"), "--"];
            return Ok(be_work || !self.git(&line).line()?.lines().any(|id| id == fork));
        }
        let has_all = |tip: &str| -> Result<bool> {
            let marks = self.git(&["cherry", base, tip]).line()?;
            Ok(!marks.is_empty() && marks.lines().all(|line| line.starts_with('-')))
        };
        if fork == **base {
            return Ok(false);
        }
        let tree = self.tree_of(tip)?;
        let mut squash = self.git(&["commit-tree", "--no-gpg-sign", "-p", &fork, "-m", "-", &tree]);
        for part in ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"] {
            squash = squash.env(&format!("GIT_{part}"), "wf");
        }
        Ok(has_all(tip)? || has_all(&squash.line()?)?)
    }
}

impl Lookout<'_> {
    /// The names of the branches that `remote` has now; none if it does not answer.
    pub fn branches(&mut self, remote: &str) -> Result<Vec<String>> {
        Ok(self.list(remote)?.into_iter().flat_map(Branches::keys).cloned().collect())
    }

    /// The local branch `base` as a remote has it: its name, such as `origin/main`, and its commit.
    /// In a fork, a branch such as `main` is taken from the repository that gets the pull request.
    pub fn base(&mut self, base: &str) -> Result<Option<(String, CommitId)>> {
        let repo = self.repo;
        let mut remotes = Vec::new();
        if repo.is_long_lived(base)?
            && let Ok(Some(target)) = repo.pull_request_target(Some(base), "")
        {
            remotes.push(target.remote.name);
        }
        remotes.extend(repo.branch_setting(Some(base), "remote")?);
        remotes.extend(repo.push_target(Some(base))?.map(|remote| remote.name));
        let known = repo.remotes()?;
        let tracked = repo.branch_setting(Some(base), "merge")?.unwrap_or_default();
        let mut names = vec![base];
        names.extend(tracked.strip_prefix("refs/heads/"));
        if repo.is_long_lived(base)? {
            names.reverse();
        }
        for remote in remotes.iter().filter(|remote| known.contains(remote)) {
            for name in &names {
                if let Some(commit) = self.fetch(remote, name)? {
                    return Ok(Some((format!("{remote}/{name}"), commit)));
                }
            }
        }
        Ok(None)
    }

    /// The name of the upstream of `branch`, if that has commits which the branch lacks.
    pub fn upstream_with_news(&mut self, branch: &str) -> Result<Option<String>> {
        let repo = self.repo;
        let remote = repo.branch_setting(Some(branch), "remote")?.unwrap_or_default();
        let tracked = repo.branch_setting(Some(branch), "merge")?.unwrap_or_default();
        let name = repo.remote_name(branch)?;
        if tracked != format!("refs/heads/{name}") || !repo.remotes()?.contains(&remote) {
            return Ok(None);
        }
        let Some(theirs) = self.fetch(&remote, &name)? else { return Ok(None) };
        let news = repo.commits_since(&theirs, repo.branch_tip(branch)?.as_ref())?;
        Ok((!news.is_empty()).then(|| format!("{remote}/{name}")))
    }

    /// Whether the local `branch`, which `remote` calls `name`, is over there. `base` is the branch
    /// that it left, if that is known, and `was_pushed` says that wf has pushed work to it.
    pub fn fate(
        &mut self,
        branch: &str,
        (remote, name): (&str, &str),
        base: Option<&str>,
        was_pushed: bool,
    ) -> Result<Option<Fate>> {
        let repo = self.repo;
        let tracks_it = repo.branch_setting(Some(branch), "remote")?.as_deref() == Some(remote)
            && repo.branch_setting(Some(branch), "merge")? == Some(format!("refs/heads/{name}"));
        let last_seen = self.last_fetched(remote, name)?;
        if !(was_pushed || tracks_it || last_seen.is_some()) || repo.is_long_lived(name)? {
            return Ok(None);
        }
        let tip = match self.list(remote)?.map(|branches| branches.get(name).cloned()) {
            Some(None) => return Ok(Some(Fate::Deleted)),
            Some(tip) => tip,
            None => last_seen,
        };
        let (Some(tip), Ok(Some(target))) = (tip, repo.pull_request_target(base, name)) else {
            return Ok(None);
        };
        if target.branch == name
            || !repo.has_object(&tip)?
            || !repo.remotes()?.contains(&target.remote.name)
        {
            return Ok(None);
        }
        let Some(base) = self.fetch(&target.remote.name, &target.branch)? else { return Ok(None) };
        Ok(repo.has_merged(&base, &tip, was_pushed)?.then_some(Fate::Merged))
    }

    /// Brings one remote-tracking branch up to date, and returns its commit.
    pub fn fetch(&mut self, remote: &str, name: &str) -> Result<Option<CommitId>> {
        let last_seen = self.last_fetched(remote, name)?;
        match self.list(remote)?.map(|branches| branches.get(name).cloned()) {
            None => Ok(last_seen),
            Some(now) if now.is_none() || now == last_seen => Ok(now),
            Some(now) => {
                // Of two fetches of one branch git fails the second, which need only wait.
                let _turn = Lock::try_for(&self.repo.common_dir.join("wf-fetching"), DEADLINE);
                if self.last_fetched(remote, name)? == now {
                    return Ok(now);
                }
                let refspec = format!("+refs/heads/{name}:refs/remotes/{remote}/{name}");
                let only_this = ["--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
                let rest = ["--no-auto-gc", "--", remote, &refspec];
                self.ask(remote, &[&["fetch", "--quiet"][..], &only_this, &rest].concat())?;
                self.last_fetched(remote, name)
            }
        }
    }

    fn last_fetched(&self, remote: &str, name: &str) -> Result<Option<CommitId>> {
        Ok(self.repo.resolve(&format!("refs/remotes/{remote}/{name}"))?.map(CommitId::new))
    }

    fn list(&mut self, remote: &str) -> Result<Option<&Branches>> {
        if !self.listed.contains_key(remote) {
            let branches = self.ask(remote, &["ls-remote", "--heads", "--", remote])?.map(|said| {
                let lines = said.lines().filter_map(|line| line.split_once("\trefs/heads/"));
                lines.map(|(id, name)| (name.to_owned(), CommitId::new(id))).collect()
            });
            self.listed.insert(remote.to_owned(), branches);
        }
        Ok(self.listed[remote].as_ref())
    }

    fn ask(&mut self, remote: &str, args: &[&str]) -> Result<Option<String>> {
        // An empty GIT_ASKPASS also keeps git from the other programs that could open a dialog.
        let git = Git::new(&self.repo.work_tree, &self.options, args).env("GIT_ASKPASS", "");
        match git.env("SSH_ASKPASS_REQUIRE", "never").line() {
            Err(Error::Git { words, .. }) => {
                let first = words.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
                self.unreached.insert(remote.to_owned(), text::shorten(first, 160));
                Ok(None)
            }
            said => said.map(Some),
        }
    }
}
