//! Reading what people have written on a pull request: threads, reviews and general comments.
//!
//! Write access is taken from each review's `authorCanPushToRepository`. Unlike the list of
//! collaborators, it can be read by a contributor who works from a fork.

use serde::Deserialize;
use serde_json::json;

use crate::access::{Account, Author, Writers};
use crate::api::{Api, Page, read_at};
use crate::receipt::{self, Receipt};
use crate::{Result, clean};

const REVIEWS: &str = "
query Reviews($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviews(first: 100, after: $after) {
        nodes {
          id url body state publishedAt isMinimized authorCanPushToRepository
          author { __typename login }
        }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}";

const COMMENTS: &str = "
query PullComments($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      comments(first: 100, after: $after) {
        nodes {
          id url body publishedAt isMinimized viewerDidAuthor authorAssociation
          author { __typename login }
        }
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
        nodes { ...Thread comments(first: 50) { ...Comments } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}";

const THREAD: &str = "
query OneThread($owner: String!, $name: String!, $thread: ID!, $after: String) {
  repository(owner: $owner, name: $name) { id }
  node(id: $thread) {
    ... on PullRequestReviewThread { ...Thread comments(first: 100, after: $after) { ...Comments } }
  }
}";

const FRAGMENTS: &str = "
fragment Thread on PullRequestReviewThread {
  id isResolved isOutdated viewerCanResolve path diffSide line startLine originalLine originalStartLine
}
fragment Comments on PullRequestReviewCommentConnection {
  nodes {
    id url body state publishedAt isMinimized viewerDidAuthor author { __typename login }
    pullRequestReview { authorCanPushToRepository author { __typename login } }
  }
  pageInfo { hasNextPage endCursor }
}";

/// A thread, a review or a general comment: something that gets one reply.
pub(crate) struct Topic {
    /// Such as "Review thread".
    pub kind: &'static str,
    /// The thread's id, and its file and lines.
    pub thread: Option<(String, String)>,
    pub url: String,
    /// False once it is resolved, dismissed, withdrawn or hidden.
    pub is_open: bool,
    pub remarks: Vec<Remark>,
    published_at: Option<String>,
}

/// Something that was written, not yet cleaned.
pub(crate) struct Remark {
    pub author: Author,
    pub body: String,
    pub digest: String,
    /// Whether wf has replied to it, in its present wording.
    pub is_answered: bool,
}

/// A review or a comment of either kind. Each query asks only for the fields that its kind has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Post {
    id: String,
    #[serde(deserialize_with = "clean::line_field")]
    url: String,
    body: String,
    state: String,
    published_at: Option<String>,
    is_minimized: bool,
    viewer_did_author: bool,
    author: Option<Account>,
    author_association: String,
    author_can_push_to_repository: bool,
    pull_request_review: Option<Box<Post>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Thread {
    id: String,
    pub is_resolved: bool,
    is_outdated: bool,
    #[serde(default)]
    pub viewer_can_resolve: bool,
    path: String,
    diff_side: String,
    line: Option<u64>,
    start_line: Option<u64>,
    original_line: Option<u64>,
    original_start_line: Option<u64>,
    pub comments: Page<Post>,
}

/// Every topic, open or not, the oldest first. wf's own replies are none.
pub(crate) fn topics(repository: &Api, number: u64) -> Result<Vec<Topic>> {
    let variables = json!({ "number": number });
    let reviews: Vec<Post> =
        repository.query_list(REVIEWS, variables.clone(), "/repository/pullRequest/reviews")?;
    let comments = general_comments(repository, number)?;
    let receipts = Vec::from_iter(comments.iter().filter_map(Post::receipt));
    let mut writers = Writers::of(repository);
    let mut topics = Vec::new();

    for (index, review) in reviews.iter().enumerate() {
        let author = Author::new(review.author.as_ref(), review.author_can_push_to_repository);
        writers.note(review.author.as_ref(), author.can_write);
        let is_approval = |it: &Post| it.state == "APPROVED" && it.author == review.author;
        let (kind, is_open) = match review.state.as_str() {
            "CHANGES_REQUESTED" => ("Change request", !reviews[index..].iter().any(is_approval)),
            "APPROVED" => ("Approval", true),
            state => ("Review", state != "DISMISSED"),
        };
        if !review.is_draft() && !review.body.trim().is_empty() {
            topics.push(review.topic(kind, is_open, vec![review.remark(author, &receipts)]));
        }
    }
    for comment in comments.iter().filter(|it| it.receipt().is_none()) {
        let author = writers.author(comment.author.as_ref(), &comment.author_association)?;
        topics.push(comment.topic("Comment", true, vec![comment.remark(author, &receipts)]));
    }
    let (query, pointer) =
        (format!("{THREADS}{FRAGMENTS}"), "/repository/pullRequest/reviewThreads");
    for thread in repository.query_list::<Thread>(&query, variables, pointer)? {
        topics.extend(thread.completed(repository)?.topic());
    }
    topics.sort_by(|first, second| first.published_at.cmp(&second.published_at));
    Ok(topics)
}

pub(crate) fn general_comments(repository: &Api, number: u64) -> Result<Vec<Post>> {
    repository.query_list(COMMENTS, json!({ "number": number }), "/repository/pullRequest/comments")
}

impl Thread {
    /// `None` if it has been deleted.
    pub fn find(repository: &Api, id: &str) -> Result<Option<Self>> {
        let answer = repository.query(&format!("{THREAD}{FRAGMENTS}"), json!({ "thread": id }))?;
        read_at::<Option<Self>>(&answer, "/node")?.map(|it| it.completed(repository)).transpose()
    }

    /// With the comments after the first page.
    fn completed(mut self, repository: &Api) -> Result<Self> {
        if let Some(cursor) = self.comments.next_cursor() {
            let query = format!("{THREAD}{FRAGMENTS}");
            let variables = json!({ "thread": self.id, "after": cursor });
            self.comments.nodes.extend(repository.query_list(
                &query,
                variables,
                "/node/comments",
            )?);
        }
        Ok(self)
    }

    /// The person's own unsent drafts are listed too, and so is what a moderator has hidden.
    pub fn remarks(&self, receipts: &[Receipt]) -> Vec<Remark> {
        let is_remark = |it: &&Post| !it.is_draft() && !it.is_minimized && it.receipt().is_none();
        let remark = |comment: &Post| {
            let can_write = comment.pull_request_review.as_ref().is_some_and(|review| {
                review.author == comment.author && review.author_can_push_to_repository
            });
            comment.remark(Author::new(comment.author.as_ref(), can_write), receipts)
        };
        self.comments.nodes.iter().filter(is_remark).map(remark).collect()
    }

    fn topic(&self) -> Option<Topic> {
        let first = self.comments.nodes.first().filter(|it| !it.is_draft())?;
        let receipts = Vec::from_iter(self.comments.nodes.iter().filter_map(Post::receipt));
        let topic = first.topic("Review thread", true, self.remarks(&receipts));
        // An objection to wf's reply does not reopen the thread that wf has resolved.
        let is_open = !self.is_resolved || receipts.last().is_some_and(|it| it.resolves);
        Some(Topic { thread: Some((self.id.clone(), self.place())), is_open, ..topic })
    }

    fn place(&self) -> String {
        let lines = match self.line {
            Some(_) => (self.start_line, self.line),
            None => (self.original_start_line, self.original_line),
        };
        let mut place = match lines {
            (Some(start), Some(end)) if start != end => format!("{}:{start}-{end}", self.path),
            (_, Some(line)) => format!("{}:{line}", self.path),
            (_, None) => self.path.clone(),
        };
        if self.diff_side == "LEFT" {
            place += " (as the base has it)";
        }
        if self.is_outdated {
            place += " (the code there has changed since)";
        }
        place
    }
}

impl Post {
    pub fn is_draft(&self) -> bool {
        self.state == "PENDING"
    }

    /// Anyone can copy a receipt, so only those of this login count.
    pub fn receipt(&self) -> Option<Receipt> {
        Receipt::read(&self.body).filter(|_| self.viewer_did_author)
    }

    fn remark(&self, author: Author, receipts: &[Receipt]) -> Remark {
        let digest = receipt::digest(&self.id, &self.body);
        let is_answered = receipts.iter().any(|it| it.answers.contains(&digest));
        Remark { author, body: self.body.clone(), digest, is_answered }
    }

    fn topic(&self, kind: &'static str, is_open: bool, remarks: Vec<Remark>) -> Topic {
        let (url, published_at) = (self.url.clone(), self.published_at.clone());
        let is_open = is_open && !self.is_minimized;
        Topic { kind, thread: None, url, is_open, remarks, published_at }
    }
}
