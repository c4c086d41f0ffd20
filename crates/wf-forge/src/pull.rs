//! Finding the pull request of a branch.

use serde::Deserialize;

use crate::remote::encode;
use crate::{Forge, Result, clean};

/// A pull request, as the forge last described it.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Pull")]
pub struct PullRequest {
    /// Its number.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// Whether it is open.
    pub state: PullState,
    /// The branch that it would be merged into.
    pub base_branch: String,
    pub(crate) is_draft: bool,
    /// The title and the body are not cleaned, because they are sent back.
    pub(crate) title: String,
    pub(crate) body: String,
    head: Side,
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

/// A pull request as GitHub sends it.
#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    title: String,
    body: Option<String>,
    state: String,
    merged_at: Option<String>,
    #[serde(default)]
    draft: bool,
    head: Side,
    base: Side,
}

#[derive(Clone, Debug, Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    /// Null once a fork has been deleted.
    repo: Option<Repository>,
}

#[derive(Clone, Debug, Deserialize)]
struct Repository {
    full_name: String,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        let state = match (pull.state.as_str(), pull.merged_at) {
            ("open", _) => PullState::Open,
            (_, Some(_)) => PullState::Merged,
            (_, None) => PullState::Closed,
        };
        Self {
            number: pull.number,
            url: clean::line(&pull.html_url),
            state,
            base_branch: clean::line(&pull.base.branch),
            is_draft: pull.draft,
            title: pull.title,
            body: pull.body.unwrap_or_default(),
            head: pull.head,
        }
    }
}

impl Forge {
    /// The open pull request of `branch`, or else its latest one.
    pub fn pull_request(&self, branch: &str) -> Result<Option<PullRequest>> {
        let head = encode(&format!("{}:{branch}", self.head.owner()));
        let mut pulls: Vec<PullRequest> =
            self.base.list(&format!("/pulls?state=all&head={head}"), "")?;
        // The filter goes by owner, and an owner can have both a repository and its fork.
        let is_ours = |source: &Repository| source.full_name == self.head.repository;
        pulls.retain(|it| it.head.branch == branch && it.head.repo.as_ref().is_some_and(is_ours));
        Ok(pulls.into_iter().max_by_key(|pull| (pull.state == PullState::Open, pull.number)))
    }
}
