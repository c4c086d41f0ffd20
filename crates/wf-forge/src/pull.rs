//! Finding the pull request of a branch.

use serde::Deserialize;

use crate::remote::encode;
use crate::{Forge, Result, clean};

/// A pull request, as the forge last described it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequest {
    /// Its number.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// Its title.
    pub title: String,
    /// Whether it is open.
    pub state: PullState,
    /// Whether it is a draft.
    pub is_draft: bool,
    /// The branch that it would be merged into.
    pub base_branch: String,
}

/// Whether a pull request is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullState {
    /// It is open, perhaps as a draft.
    Open,
    /// It was closed without being merged.
    Closed,
    /// It was merged.
    Merged,
}

/// A pull request as GitHub sends it. The body is not cleaned, because it is sent back.
#[derive(Deserialize)]
pub(crate) struct Pull {
    pub number: u64,
    html_url: String,
    pub title: String,
    pub body: Option<String>,
    state: String,
    merged_at: Option<String>,
    #[serde(default)]
    draft: bool,
    head: Side,
    base: Side,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    /// Null once a fork has been deleted.
    repo: Option<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

impl Pull {
    pub fn state(&self) -> PullState {
        if self.state == "open" {
            PullState::Open
        } else if self.merged_at.is_some() {
            PullState::Merged
        } else {
            PullState::Closed
        }
    }

    pub fn describe(&self) -> PullRequest {
        PullRequest {
            number: self.number,
            url: clean::line(&self.html_url),
            title: clean::line(&self.title),
            state: self.state(),
            is_draft: self.draft,
            base_branch: clean::line(&self.base.branch),
        }
    }

    fn comes_from(&self, repository: &str, branch: &str) -> bool {
        let source = self.head.repo.as_ref();
        self.head.branch == branch && source.is_some_and(|source| source.full_name == repository)
    }
}

impl Forge {
    /// The open pull request of `branch`, or else its latest one.
    pub fn pull_request(&self, branch: &str) -> Result<Option<PullRequest>> {
        Ok(self.find_pull(branch)?.map(|pull| pull.describe()))
    }

    pub(crate) fn find_pull(&self, branch: &str) -> Result<Option<Pull>> {
        let head = encode(&format!("{}:{branch}", self.head.owner()));
        let mut pulls: Vec<Pull> = self.base.list(&format!("/pulls?state=all&head={head}"), "")?;
        // The filter goes by owner, and an owner can have both a repository and its fork.
        pulls.retain(|pull| pull.comes_from(&self.head.repository, branch));
        Ok(pulls.into_iter().max_by_key(|pull| (pull.state() == PullState::Open, pull.number)))
    }
}
