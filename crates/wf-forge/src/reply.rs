//! Answering a thread, a review or a comment, once.

use std::fmt;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use wf_base::text;

use crate::api::read_at;
use crate::discussion::{self, Post, Thread};
use crate::receipt::{self, Receipt};
use crate::{Error, Forge, Result, clean};

/// Leaves room for the receipt and the link below GitHub's limit.
const MAX_REPLY_CHARS: usize = 60_000;

const REPLY: &str = "
mutation Reply($thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: $thread, body: $body }) {
    comment { state }
  }
}";

const RESOLVE: &str = "
mutation Resolve($thread: ID!) {
  resolveReviewThread(input: { threadId: $thread }) { thread { isResolved } }
}";

/// What an item's handle stands for. Callers store it, so a new field needs a default.
#[derive(Deserialize, Serialize)]
pub(crate) struct Handle {
    pub repository: String,
    pub number: u64,
    pub thread: Option<String>,
    pub url: String,
    /// The digests of the remarks that the item had.
    pub read: Vec<String>,
}

/// How a reply stands, by this call or an earlier one. It displays as a sentence for a person.
#[derive(Clone, Debug)]
pub struct Replied {
    /// The page of what was answered.
    pub url: String,
    /// What came of it.
    pub outcome: ReplyOutcome,
}

/// What came of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyOutcome {
    /// It is posted.
    Posted,
    /// It is posted, and the thread is resolved.
    Resolved,
    /// It is posted, but this login may not resolve the thread.
    MayNotResolve,
    /// It is posted, but the thread stays open for words that the item lacked.
    HasMore,
    /// GitHub has put it in a review that the person has begun and not submitted.
    Draft,
    /// The thread has been deleted, so nothing was posted.
    Gone,
}

impl fmt::Display for Replied {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let news = match self.outcome {
            ReplyOutcome::Posted => "Replied",
            ReplyOutcome::Resolved => "Replied and resolved",
            ReplyOutcome::MayNotResolve => "Replied, but your login may not resolve the thread",
            ReplyOutcome::HasMore => "Replied, and left open for words that wf has not worked on",
            ReplyOutcome::Draft => "The reply is in your pending review; submit that to post it",
            ReplyOutcome::Gone => "No reply, because the thread was deleted",
        };
        write!(out, "{news}: {}", self.url)
    }
}

impl Forge {
    /// Posts `text` in the thread of an [item](crate::Item)'s `handle`, and resolves that if asked.
    /// A review or a general comment gets a comment that links to it.
    ///
    /// For one `key` and one handle only one reply is posted, so after any failure it is safe to
    /// call again.
    pub fn reply(&self, handle: &str, key: &str, text: &str, resolve: bool) -> Result<Replied> {
        let handle = serde_json::from_str::<Handle>(handle)
            .ok()
            .filter(|it| it.repository == self.base.repository)
            .ok_or_else(|| Error::Other {
                words: format!("the comment to answer is not one of {}", self.base.repository),
            })?;
        let receipt = Receipt {
            key: receipt::digest(key, &handle.read.concat()),
            answers: handle.read,
            resolves: resolve && handle.thread.is_some(),
        };
        let text = text::shorten(text::printable(text).trim(), MAX_REPLY_CHARS);
        let outcome = match &handle.thread {
            Some(thread) => self.reply_in_thread(thread, receipt, &text)?,
            None => {
                let comments = discussion::general_comments(&self.base, handle.number)?;
                if posted(&comments, &receipt).is_none() {
                    let body = format!("{receipt}\n\nIn reply to {}\n\n{text}", handle.url);
                    let path = format!("/issues/{}/comments", handle.number);
                    self.base.send::<IgnoredAny>("POST", &path, &json!({ "body": body }))?;
                }
                ReplyOutcome::Posted
            }
        };
        Ok(Replied { url: clean::line(&handle.url), outcome })
    }

    fn reply_in_thread(&self, id: &str, receipt: Receipt, text: &str) -> Result<ReplyOutcome> {
        let Some(thread) = Thread::find(&self.base, id)? else { return Ok(ReplyOutcome::Gone) };
        let is_draft = match posted(&thread.comments.nodes, &receipt) {
            Some(earlier) => earlier.is_draft(),
            None => {
                let variables = json!({ "thread": id, "body": format!("{receipt}\n\n{text}") });
                let answer = self.base.query(REPLY, variables)?;
                read_at::<Post>(&answer, "/addPullRequestReviewThreadReply/comment")?.is_draft()
            }
        };
        Ok(if is_draft {
            ReplyOutcome::Draft
        } else if !receipt.resolves {
            ReplyOutcome::Posted
        } else if thread.is_resolved {
            ReplyOutcome::Resolved
        } else if thread.remarks(&[receipt]).iter().any(|it| !it.is_answered) {
            ReplyOutcome::HasMore
        } else if thread.viewer_can_resolve && self.resolve(id)? {
            ReplyOutcome::Resolved
        } else {
            ReplyOutcome::MayNotResolve
        })
    }

    /// A token can lack the right that its owner has.
    fn resolve(&self, thread: &str) -> Result<bool> {
        match self.base.query(RESOLVE, json!({ "thread": thread })) {
            Err(Error::NoAccess { .. }) => Ok(false),
            answer => read_at(&answer?, "/resolveReviewThread/thread/isResolved"),
        }
    }
}

fn posted<'a>(comments: &'a [Post], receipt: &Receipt) -> Option<&'a Post> {
    comments.iter().find(|comment| comment.receipt().is_some_and(|it| it.key == receipt.key))
}
