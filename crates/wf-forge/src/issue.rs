//! An issue and its comments as a task.

use serde::Deserialize;
use serde_json::json;

use crate::access::{Account, Writers};
use crate::api::read_at;
use crate::task::{MAX_COMMENT_BYTES, Quotes};
use crate::{Error, Forge, Presence, Result, Task};

/// Even with the longest fences that it can need, this much fits in a task.
const MAX_ISSUE_BYTES: usize = 60 << 10;

const ISSUE: &str = "
query Issue($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issueOrPullRequest(number: $number) {
      __typename
      ... on Issue { title body closed authorAssociation author { __typename login } }
    }
  }
}";

const COMMENTS: &str = "
query IssueComments($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      comments(first: 100, after: $after) {
        nodes { body isMinimized authorAssociation author { __typename login } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issue {
    title: String,
    body: String,
    closed: bool,
    author: Option<Account>,
    author_association: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Comment {
    body: String,
    is_minimized: bool,
    author: Option<Account>,
    author_association: String,
}

impl Forge {
    /// The issue with this number in the base repository, as a task.
    pub fn issue(&self, number: u64, presence: Presence) -> Result<Task> {
        let issue = self.fetch_issue(number)?;
        let mut writers = Writers::of(&self.base);
        let author = writers.author(issue.author.as_ref(), &issue.author_association)?;
        if !author.is_heard(presence) {
            return Err(Error::UntrustedIssue { number, author: author.name });
        }

        let mut quotes = Quotes::new(presence);
        let words = format!("{}\n\n{}", issue.title, issue.body);
        quotes.add(&format!("Issue by {}", author.label()), &words, MAX_ISSUE_BYTES);
        let pointer = "/repository/issue/comments";
        let comments: Vec<Comment> =
            self.base.query_list(COMMENTS, json!({ "number": number }), pointer)?;
        for comment in comments.iter().filter(|comment| !comment.is_minimized) {
            let author = writers.author(comment.author.as_ref(), &comment.author_association)?;
            if quotes.hears(&author) {
                let heading = format!("Comment by {}", author.label());
                quotes.add(&heading, &comment.body, MAX_COMMENT_BYTES);
            } else {
                quotes.hold_back(&author);
            }
        }

        let mut request = "Make the change to this project that the issue calls for.".to_owned();
        if issue.closed {
            request += " The issue is already closed, so see first whether anything is left to do.";
        }
        let first_line = format!("Resolve issue #{number}");
        Ok(quotes.into_task(&first_line, &request, &issue.title))
    }

    fn fetch_issue(&self, number: u64) -> Result<Issue> {
        let no_such_issue = Error::NoSuchIssue { repository: self.base.repository.clone(), number };
        // GraphQL would refuse a larger number in words that do not help.
        if i32::try_from(number).is_err() {
            return Err(no_such_issue);
        }
        let answer = self.base.query(ISSUE, json!({ "number": number }))?;
        let found = &answer["repository"]["issueOrPullRequest"];
        match found["__typename"].as_str() {
            Some("Issue") => read_at(found, ""),
            Some(_) => Err(Error::NotAnIssue { number }),
            None => Err(no_such_issue),
        }
    }
}
