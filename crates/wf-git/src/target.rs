//! The branch that work is meant to be merged into. Nothing here asks a remote.

use wf_base::git::Remote;

use crate::naming::KnownBranch;
use crate::{Error, Repo, Result, url};

const USUAL_DEFAULT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];
/// The order in which `gh` prefers remotes.
const USUAL_REMOTES: [&str; 3] = ["upstream", "github", "origin"];

/// What a pull request would be opened against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequestTarget {
    /// The remote, with the address that it is fetched from. A repository that is no remote of this
    /// clone is named `OWNER/REPO`.
    pub remote: Remote,
    /// The branch there, such as "main".
    pub branch: String,
}

/// A remote, as `gh` sees it.
struct Candidate {
    remote: Remote,
    /// What `gh repo set-default` wrote: "base" for this remote, or another repository's name.
    default: Option<String>,
}

impl Repo {
    /// Where a pull request from `head_branch` would go. The repository is the one that `gh` takes:
    /// `GH_REPO`, then its default repository, then its first remote. The branch is the one that the
    /// work started from if that remote has it, and otherwise the remote's default branch.
    pub fn pull_request_target(
        &self,
        started_from_branch: Option<&str>,
        head_branch: &str,
    ) -> Result<Option<PullRequestTarget>> {
        let candidates = self.candidates(started_from_branch)?;
        let Some(first) = candidates.first() else { return Ok(None) };
        let default = first.default.clone().filter(|name| name != "base");
        let mut repository = first.remote.clone();
        if let Some(name) = self.variable("GH_REPO").or(default) {
            repository = repository_named(&name, &first.remote)?;
        }
        let mut remotes = candidates.iter().map(|it| &it.remote);
        let fetched = remotes.find(|it| is_same_repository(&it.url, &repository.url));
        // Of a repository that is no remote, only the default branch can be guessed: its fork's.
        let remote = &fetched.unwrap_or(&first.remote).name;
        let known = self.known_branches()?;
        let tracked = self.branch_setting(started_from_branch, "merge")?.unwrap_or_default();
        let mut wishes = tracked.strip_prefix("refs/heads/").into_iter().chain(started_from_branch);
        let is_fit = |wish: &&str| {
            *wish != head_branch && fetched.is_some() && has(&known, Some(remote), wish)
        };
        let mut branch = self.branch_setting(Some(head_branch), "gh-merge-base")?;
        branch = branch.or_else(|| wishes.find(is_fit).map(str::to_owned));
        if branch.is_none() {
            branch = self.default_branch(remote, &known)?;
        }
        // A remote that was never fetched most likely calls its default branch as this clone does.
        let Some(branch) = branch.or_else(|| usual_default(&known, None)) else { return Ok(None) };
        Ok(Some(PullRequestTarget { remote: fetched.cloned().unwrap_or(repository), branch }))
    }

    /// The full name of the default branch: a remote's if one is known, and otherwise a local one.
    pub(crate) fn default_branch_ref(&self) -> Result<Option<String>> {
        let known = self.known_branches()?;
        let candidates = self.candidates(self.head()?.branch.as_deref())?;
        for remote in candidates.iter().map(|it| it.remote.name.as_str()).take(1).chain(["origin"])
        {
            if let Some(branch) = self.default_branch(remote, &known)? {
                return Ok(Some(format!("refs/remotes/{remote}/{branch}")));
            }
        }
        Ok(usual_default(&known, None).map(|branch| format!("refs/heads/{branch}")))
    }

    /// The remotes, with the one that takes pull requests for work from `branch` first.
    fn candidates(&self, branch: Option<&str>) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for name in self.remotes()? {
            let address = self.git(&["remote", "get-url", "--", &name]).line()?;
            let default = self.config_value(&format!("remote.{name}.gh-resolved"))?;
            let default = default.filter(|name| !name.is_empty());
            candidates.push(Candidate { remote: url::remote(name, &address), default });
        }
        let pushed_to = self.push_target(branch)?.map(|remote| remote.name);
        let pushed_to = candidates.iter().find(|it| Some(&it.remote.name) == pushed_to.as_ref());
        let pushed_to = pushed_to.map(|it| it.remote.url.clone());
        let tracked = self.branch_setting(branch, "remote")?;
        candidates.sort_by_cached_key(|Candidate { remote, default }| {
            // `gh` passes over a mirror or a deployment, which could not take the pull request.
            let is_elsewhere =
                pushed_to.as_ref().is_some_and(|it| !may_share_host(it, &remote.url));
            let rank = USUAL_REMOTES.iter().position(|it| it.eq_ignore_ascii_case(&remote.name));
            let is_tracked = tracked.as_ref() == Some(&remote.name);
            (default.is_none(), is_elsewhere, rank.unwrap_or(USUAL_REMOTES.len()), !is_tracked)
        });
        Ok(candidates)
    }

    /// The value that git, and so `gh`, would see; `None` if it is empty.
    fn variable(&self, name: &str) -> Option<String> {
        let given = self.options.env.iter().rfind(|(key, _)| key == name);
        let value = given.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))?;
        value.into_string().ok().filter(|value| !value.is_empty())
    }

    fn default_branch(&self, remote: &str, known: &[KnownBranch]) -> Result<Option<String>> {
        let prefix = format!("refs/remotes/{remote}/");
        let head = self.git(&["symbolic-ref", "--quiet", &format!("{prefix}HEAD")]);
        let head = head.optional_line()?.unwrap_or_default();
        Ok(match head.strip_prefix(&prefix) {
            Some(branch) if has(known, Some(remote), branch) => Some(branch.to_owned()),
            _ => usual_default(known, Some(remote)),
        })
    }

    /// A detached HEAD has no branch, and so no setting.
    pub(crate) fn branch_setting(&self, branch: Option<&str>, key: &str) -> Result<Option<String>> {
        branch.map_or(Ok(None), |branch| self.config_value(&format!("branch.{branch}.{key}")))
    }

    pub(crate) fn config_value(&self, key: &str) -> Result<Option<String>> {
        self.git(&["config", "--get", key]).optional_line()
    }
}

/// The repository that `gh` means by `OWNER/REPO` on the host of `beside`, `HOST/OWNER/REPO` or a URL.
fn repository_named(name: &str, beside: &Remote) -> Result<Remote> {
    let parts: Vec<_> = name.split('/').collect();
    let address = match (host_and_path(name), host_and_path(&beside.url), parts.len()) {
        (Some(_), ..) => name.to_owned(),
        (None, Some((_, path)), 2) => {
            let start = beside.url.rfind(path).expect("the path is a part of the address");
            format!("{}{name}", &beside.url[..start])
        }
        (None, None, 2) => format!("https://github.com/{name}"),
        (None, _, 3) => format!("https://{name}"),
        _ => String::new(),
    };
    match host_and_path(&address) {
        Some((_, path)) if path.contains('/') => Ok(url::remote(path.to_owned(), &address)),
        _ => Err(Error::Declined(format!(
            "gh's repository is set to \"{}\", which is not OWNER/REPO; correct GH_REPO, or run \
             `gh repo set-default`",
            wf_base::text::one_line(&url::without_credentials(name))
        ))),
    }
}

/// The host in lower case, and the path without `.git`. `None` for a folder on this machine.
fn host_and_path(address: &str) -> Option<(String, &str)> {
    let (authority, path) = match address.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => address.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
    let path = path.trim_matches('/');
    Some((host.to_ascii_lowercase(), path.strip_suffix(".git").unwrap_or(path)))
}

/// Only SSH knows what a nickname such as `work` or `github.com-work` stands for.
fn may_share_host(one: &str, other: &str) -> bool {
    match [one, other].map(host_and_path) {
        [Some((one, _)), Some((other, _))] => {
            let hosts = [&one, &other];
            one == other
                || hosts.iter().any(|host| !host.contains('.'))
                || hosts.iter().all(|host| host.contains("github"))
        }
        [one, other] => one.is_none() && other.is_none(),
    }
}

fn is_same_repository(one: &str, other: &str) -> bool {
    match [one, other].map(host_and_path) {
        [Some((one_host, one_path)), Some((other_host, other_path))] => {
            one_path.eq_ignore_ascii_case(other_path)
                && (one_host == other_host || !one_host.contains('.'))
        }
        _ => one == other,
    }
}

fn has(known: &[KnownBranch], remote: Option<&str>, name: &str) -> bool {
    known.iter().any(|branch| branch.remote.as_deref() == remote && branch.name == name)
}

fn usual_default(known: &[KnownBranch], remote: Option<&str>) -> Option<String> {
    USUAL_DEFAULT_BRANCHES.into_iter().find(|name| has(known, remote, name)).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_as_gh_reads_it() {
        let beside = |url: &str| Remote { name: "origin".into(), url: url.into() };
        for (name, origin, address) in [
            ("them/shop", "git@work:me/shop.git", "git@work:them/shop"),
            ("them/shop", "https://hub.test/me/shop/", "https://hub.test/them/shop"),
            ("hub.test/them/shop", "work:me/shop", "https://hub.test/them/shop"),
            ("https://t0ken@hub.test/them/shop", "../fork", "https://hub.test/them/shop"),
        ] {
            let found = repository_named(name, &beside(origin)).unwrap();
            assert_eq!((&*found.name, &*found.url), ("them/shop", address));
        }
        for name in ["shop", "them/", "a/b/c/d"] {
            assert!(repository_named(name, &beside("work:me/shop")).is_err(), "{name}");
        }
    }
}
