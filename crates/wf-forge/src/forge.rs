//! A repository on GitHub, the one that is pushed to, and where a branch stands there.

use serde::Deserialize;
use serde::de::IgnoredAny;
use wf_base::CommitId;

use crate::api::{Api, read_at};
use crate::remote::encode;
use crate::{Error, Options, Result, clean, host};

/// A repository on GitHub that `gh` can reach.
#[derive(Clone, Debug)]
pub struct Forge {
    /// Where pull requests and issues are.
    pub(crate) base: Api,
    /// Where branches are pushed.
    pub(crate) head: Api,
    default_branch: String,
    /// None without a fork.
    forks_default_branch: Option<String>,
}

#[derive(Deserialize)]
struct Repository {
    #[serde(deserialize_with = "clean::line_field")]
    full_name: String,
    default_branch: String,
}

impl Forge {
    /// Finds the repositories behind two remotes' URLs: `base_url` takes the pull requests, and
    /// `head_url` is pushed to. Without a fork, they are the same.
    ///
    /// After [`Error::GhMissing`] or [`Error::NotGitHub`], offer [`compare_url`](crate::compare_url).
    pub fn connect(base_url: &str, head_url: &str, options: Options) -> Result<Self> {
        let base = host::resolve(base_url, &options).ok_or(Error::NotGitHub { host: None })?;
        let head = host::resolve(head_url, &options).ok_or(Error::NotGitHub { host: None })?;
        host::require_github(&base, &options)?;
        if head.host != base.host {
            let words = format!("the branch is pushed to {}, not to {}", head.host, base.host);
            return Err(Error::Other { words });
        }

        // A remote keeps working after its repository is renamed, but a search for the old name
        // finds no pull request. So the names are taken from GitHub.
        let api = Api { host: base.host, repository: base.path, options, memory: None };
        let repository: Repository = api.get("")?;
        let mut head_name = repository.full_name.clone();
        let mut forks_default_branch = None;
        if head.path != api.repository {
            let fork: Repository = api.with_repository(&head.path).get("")?;
            head_name = fork.full_name;
            forks_default_branch = Some(fork.default_branch);
        }
        Ok(Self {
            base: api.with_repository(&repository.full_name),
            head: api.with_repository(&head_name),
            default_branch: repository.default_branch,
            forks_default_branch,
        })
    }

    /// The same, with conditional requests.
    pub(crate) fn remembering(&self) -> Self {
        Self { base: self.base.remembering(), head: self.head.remembering(), ..self.clone() }
    }

    /// The branch to merge into. A fork keeps its default branch's name when its parent renames
    /// that, and a clone of the fork knows no other.
    pub(crate) fn base_branch<'a>(&'a self, wanted: Option<&'a str>) -> Result<&'a str> {
        let Some(wanted) = wanted else { return Ok(&self.default_branch) };
        let path = format!("/git/ref/heads/{}", encode(wanted));
        let is_renamed = wanted != self.default_branch
            && self.forks_default_branch.as_deref() == Some(wanted)
            && self.base.find::<IgnoredAny>(&path)?.is_none();
        Ok(if is_renamed { &self.default_branch } else { wanted })
    }

    /// The branch's latest commit on the forge. A pull request's own record of it lags behind a
    /// push, so the branch is asked.
    pub(crate) fn tip(&self, branch: &str) -> Result<CommitId> {
        let Some(reference) = self.head.find(&format!("/git/ref/heads/{}", encode(branch)))? else {
            return Err(Error::NotPushed { branch: clean::line(branch) });
        };
        Ok(CommitId::new(clean::line(&read_at::<String>(&reference, "/object/sha")?)))
    }

    /// The branch's [`tip`](Self::tip), which has to be `commit` or come after it.
    pub(crate) fn require_pushed(&self, branch: &str, commit: &CommitId) -> Result<CommitId> {
        let tip = self.tip(branch)?;
        if tip == *commit {
            return Ok(tip);
        }
        let path = format!("/compare/{}...{}?per_page=1", encode(commit), encode(&tip));
        match self.head.find(&path)? {
            Some(comparison) if read_at::<String>(&comparison, "/status")? == "ahead" => Ok(tip),
            _ => Err(Error::NotPushed { branch: clean::line(branch) }),
        }
    }
}
