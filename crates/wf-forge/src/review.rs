//! Reading what reviewers still want: change requests, and threads that are not resolved.
//!
//! Write access is taken from each review's `authorCanPushToRepository`. Unlike the list of
//! collaborators, it can be read by a contributor who works from a fork.

use serde::Deserialize;
use serde_json::json;

use crate::Result;
use crate::access::{Account, Author};
use crate::api::{Api, Page};

const REVIEWS: &str = "
query Reviews($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      latestOpinionatedReviews(first: 100, after: $after) {
        nodes { state body authorCanPushToRepository author { __typename login } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}";

const THREADS: &str = "
query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 50, after: $after) {
        nodes { id isResolved isOutdated path line originalLine comments(first: 50) { ...Comments } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}";

const MORE_COMMENTS: &str = "
query ThreadComments($owner: String!, $name: String!, $thread: ID!, $after: String) {
  repository(owner: $owner, name: $name) { id }
  node(id: $thread) {
    ... on PullRequestReviewThread { comments(first: 100, after: $after) { ...Comments } }
  }
}";

const COMMENTS_FRAGMENT: &str = "
fragment Comments on PullRequestReviewCommentConnection {
  nodes {
    body state isMinimized author { __typename login }
    pullRequestReview { authorCanPushToRepository author { __typename login } }
  }
  pageInfo { hasNextPage endCursor }
}";

/// Something that a reviewer wrote, not yet cleaned.
pub(crate) struct Remark {
    pub author: Author,
    pub body: String,
}

pub(crate) struct Thread {
    /// The file and the line.
    pub place: String,
    pub remarks: Vec<Remark>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    #[serde(default)]
    state: String,
    #[serde(default)]
    body: String,
    author: Option<Account>,
    author_can_push_to_repository: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReviewThread {
    id: String,
    is_resolved: bool,
    is_outdated: bool,
    path: String,
    line: Option<u64>,
    original_line: Option<u64>,
    comments: Page<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Comment {
    body: String,
    state: String,
    is_minimized: bool,
    author: Option<Account>,
    pull_request_review: Option<Review>,
}

/// The texts of the change requests that were neither dismissed nor followed by an approval.
pub(crate) fn change_requests(repository: &Api, number: u64) -> Result<Vec<Remark>> {
    let pointer = "/repository/pullRequest/latestOpinionatedReviews";
    let reviews: Vec<Review> =
        repository.query_list(REVIEWS, json!({ "number": number }), pointer)?;
    let mut remarks = Vec::new();
    for review in reviews {
        if review.state == "CHANGES_REQUESTED" && !review.body.trim().is_empty() {
            let author = Author::new(review.author.as_ref(), review.author_can_push_to_repository);
            remarks.push(Remark { author, body: review.body });
        }
    }
    Ok(remarks)
}

pub(crate) fn unresolved_threads(repository: &Api, number: u64) -> Result<Vec<Thread>> {
    let query = format!("{THREADS}{COMMENTS_FRAGMENT}");
    let pointer = "/repository/pullRequest/reviewThreads";
    let all: Vec<ReviewThread> =
        repository.query_list(&query, json!({ "number": number }), pointer)?;

    let mut threads = Vec::new();
    for thread in all.into_iter().filter(|thread| !thread.is_resolved) {
        let place = thread.place();
        let next_cursor = thread.comments.next_cursor();
        let mut comments = thread.comments.nodes;
        if let Some(cursor) = next_cursor {
            let query = format!("{MORE_COMMENTS}{COMMENTS_FRAGMENT}");
            let variables = json!({ "thread": thread.id, "after": cursor });
            comments.extend(repository.query_list(&query, variables, "/node/comments")?);
        }
        // The person's own unsent drafts are listed too, and so is what a moderator has hidden.
        comments.retain(|comment| comment.state != "PENDING" && !comment.is_minimized);
        let remarks = comments.into_iter().map(Comment::into_remark).collect();
        threads.push(Thread { place, remarks });
    }
    Ok(threads)
}

impl ReviewThread {
    fn place(&self) -> String {
        let mut place = self.path.clone();
        if let Some(line) = self.line.or(self.original_line) {
            place += &format!(":{line}");
        }
        if self.is_outdated {
            place += " (the code there has changed since)";
        }
        place
    }
}

impl Comment {
    fn into_remark(self) -> Remark {
        let can_write = self.pull_request_review.is_some_and(|review| {
            review.author == self.author && review.author_can_push_to_repository
        });
        Remark { author: Author::new(self.author.as_ref(), can_write), body: self.body }
    }
}
