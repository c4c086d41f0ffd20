//! Opening a branch's pull request, or bringing it up to date.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, json};
use wf_base::{CommitId, text};

use crate::body::Part;
use crate::{Error, Forge, PullRequest, PullState, Result, section, template};

/// GitHub refuses a longer title.
const MAX_TITLE_CHARS: usize = 256;

/// What a workflow has to say in the pull request of its branch.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// The branch's name on the remote.
    pub branch: String,
    /// The commit that the text describes. The branch on the forge has to hold it.
    pub commit: CommitId,
    /// Names this workflow's part of the body. Another key gets a part of its own.
    pub key: String,
    /// Whether that part has been there before. If it is gone, a person has put other text there.
    pub was_published: bool,
    /// Later, only the workflow that opened the pull request changes it, and only if nobody else has.
    pub title: String,
    /// This workflow's part of the body, in Markdown.
    pub text: String,
    /// The branch to merge into, if not the default one. An open pull request keeps its own.
    pub base_branch: Option<String>,
    /// Opens it as a draft. An open pull request stays as it is.
    pub is_draft: bool,
}

impl Proposal {
    fn fitted_title(&self) -> String {
        let title = text::one_line(&self.title);
        let title = if title.is_empty() { &self.branch } else { &title };
        text::shorten(title, MAX_TITLE_CHARS)
    }
}

/// The outcome of [`Forge::publish`]. It displays as a sentence for a person.
#[derive(Clone, Debug)]
pub struct Published {
    /// What was done.
    pub action: Action,
    /// The branch's pull request.
    pub pull_request: PullRequest,
    /// What the person still has to do about its text.
    note: Option<String>,
}

impl Published {
    fn new(action: Action, pull_request: PullRequest) -> Self {
        Self { action, pull_request, note: None }
    }
}

/// What [`Forge::publish`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// It opened the pull request.
    Opened,
    /// It changed wf's part of the body, or the title.
    Updated,
    /// It posted nothing, because there was nothing new to say.
    Unchanged,
    /// It posted nothing, because the pull request is closed.
    Closed,
    /// It posted nothing, because the pull request is merged.
    Merged,
}

impl fmt::Display for Published {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let PullRequest { number, url, is_draft, .. } = &self.pull_request;
        match self.action {
            Action::Opened if *is_draft => {
                write!(out, "Opened draft pull request #{number}: {url}")
            }
            Action::Opened => write!(out, "Opened pull request #{number}: {url}"),
            Action::Updated => write!(out, "Updated pull request #{number}: {url}"),
            Action::Unchanged if self.note.is_some() => {
                write!(out, "Pull request #{number} is as it was: {url}")
            }
            Action::Unchanged => write!(out, "Pull request #{number} is up to date: {url}"),
            Action::Closed => write!(
                out,
                "Pull request #{number} was closed, so nothing was posted. Reopen it, or use a \
                 new branch: {url}"
            ),
            Action::Merged => write!(
                out,
                "Pull request #{number} is already merged, so nothing was posted. Put further \
                 work on a new branch: {url}"
            ),
        }?;
        self.note.iter().try_for_each(|note| write!(out, "\n{note}"))
    }
}

impl Forge {
    /// Opens the pull request of a branch that has been pushed, or updates wf's part of it. After
    /// any failure it is safe to call again.
    pub fn publish(&self, proposal: &Proposal) -> Result<Published> {
        let Some(pull_request) = self.pull_request(&proposal.branch)? else {
            self.require_pushed(&proposal.branch, &proposal.commit)?;
            return self.open(proposal);
        };
        match pull_request.state {
            PullState::Open => {
                self.require_pushed(&proposal.branch, &proposal.commit)?;
                self.update(pull_request, proposal)
            }
            PullState::Closed => Ok(Published::new(Action::Closed, pull_request)),
            PullState::Merged => Ok(Published::new(Action::Merged, pull_request)),
        }
    }

    fn open(&self, proposal: &Proposal) -> Result<Published> {
        let title = proposal.fitted_title();
        let template = template::fetch(&self.base)?.unwrap_or_default();
        let part = Part::new(&proposal.key, &proposal.text);
        let body = part.put_in_template(&template, &title);
        let blank = section::unanswered(&template, &body, &proposal.text);
        let note = (!blank.is_empty()).then(|| {
            format!("These parts of its template are still blank: {}.", text::list(blank, 20))
        });
        let mut request = json!({
            "title": title,
            "body": body,
            "head": format!("{}:{}", self.head.owner(), proposal.branch),
            "base": self.base_branch(proposal.base_branch.as_deref())?,
            "draft": proposal.is_draft,
        });
        if self.head.owner() == self.base.owner() && self.head.repository != self.base.repository {
            request["head_repo"] = self.head.repository.as_str().into();
        }

        let error = match self.base.send("POST", "/pulls", &request) {
            Ok(pull_request) => {
                return Ok(Published { action: Action::Opened, pull_request, note });
            }
            Err(error @ (Error::Unreachable { .. } | Error::Other { .. })) => error,
            Err(error) => return Err(error),
        };
        // The reply may have been lost, or another run may have been faster. The request is never
        // repeated; the forge is asked what it has.
        match self.pull_request(&proposal.branch) {
            Ok(Some(pull)) if pull.state == PullState::Open => {
                let mut outcome = self.update(pull, proposal)?;
                if outcome.action == Action::Unchanged {
                    outcome = Published { action: Action::Opened, note, ..outcome };
                }
                Ok(outcome)
            }
            _ => Err(error),
        }
    }

    fn update(&self, pull: PullRequest, proposal: &Proposal) -> Result<Published> {
        let old_body = pull.body.as_str();
        let title = proposal.fitted_title();
        let part = Part::new(&proposal.key, &proposal.text).titled_if_follow_up(old_body, &title);
        let owns_title = part.gave_title(old_body, &pull.title);
        let was_replaced =
            proposal.was_published && !old_body.contains("<!-- wf:") && !old_body.trim().is_empty();
        if was_replaced {
            let note = "Its text was replaced on GitHub, so wf leaves it. To get wf's again, empty it and run `wf pr`.";
            return Ok(Published {
                action: Action::Unchanged,
                note: Some(note.to_owned()),
                pull_request: pull,
            });
        }
        let body = part.put_in_body(old_body, owns_title.then_some(&title));

        let note = part.is_held_back(old_body).then(|| {
            "Its text was edited on GitHub, so wf has not put its newer one there. To get that, \
             delete the text between wf's markers and run `wf pr`."
                .to_owned()
        });

        let mut changes = Map::new();
        if owns_title && title != pull.title {
            changes.insert("title".to_owned(), title.into());
        }
        if body != old_body {
            changes.insert("body".to_owned(), body.into());
        }
        if changes.is_empty() {
            return Ok(Published { action: Action::Unchanged, pull_request: pull, note });
        }
        let path = format!("/pulls/{}", pull.number);
        let pull_request = self.base.send("PATCH", &path, &changes.into())?;
        Ok(Published { action: Action::Updated, pull_request, note })
    }
}
