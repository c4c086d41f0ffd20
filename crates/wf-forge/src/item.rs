//! One piece of feedback, which a person can pick and wf can answer.

use std::fmt;

use wf_base::text;

use crate::discussion::{Remark, Topic};
use crate::reply::Handle;
use crate::task::{MAX_COMMENT_BYTES, Quotes};
use crate::{Check, clean};

const MAX_CHECK_BYTES: usize = 14 << 10;
const MAX_GIST_CHARS: usize = 100;

/// A check that did not pass, a review thread, a review or a comment. It displays as one line.
#[derive(Clone, Debug)]
pub struct Item {
    /// `C1`, `C2` and so on for what was written, and `K1` and so on for checks. Those that need no
    /// more work are counted too, so that a label stays as others come and go.
    pub label: String,
    /// Who wrote its first unanswered words, such as `@maria`, or `CI`.
    pub author: String,
    /// Its place and its first words, on one line.
    pub gist: String,
    /// All of it, for a person. It is the forge's text, and has no fence.
    pub text: String,
    /// What [`Forge::reply`](crate::Forge::reply) takes. A check has none.
    pub handle: Option<String>,
    /// Each is a heading in wf's words, and the forge's text to fence below it.
    parts: Vec<(String, String)>,
}

impl Item {
    pub(crate) fn of_check(position: usize, check: &Check, details: String) -> Self {
        let gist = format!("{} {}", check.name, check.ending);
        let name = format!("Check: {gist}\n{}", check.url).trim_end().to_owned();
        let text = text::paragraphs([name, details]);
        Self {
            label: format!("K{}", position + 1),
            author: "CI".to_owned(),
            gist: text::gist(&gist, MAX_GIST_CHARS),
            parts: vec![("Check that did not pass".to_owned(), text.clone())],
            text,
            handle: None,
        }
    }

    /// `heard` has those of the topic's remarks that may be taken. `None` if all are answered.
    pub(crate) fn of_topic(
        position: usize,
        topic: &Topic,
        heard: &[&Remark],
        (repository, number): (&str, u64),
    ) -> Option<Self> {
        let news = heard.iter().find(|it| !it.is_answered)?;
        let (thread, place) = topic.thread.clone().unzip();
        let at = place.as_ref().map(|it| format!("At {it}")).unwrap_or_default();
        let mut parts = Vec::new();
        let mut whole = vec![at.clone()];
        for remark in heard {
            let answered = if remark.is_answered { ", already answered" } else { "" };
            let kind = if parts.is_empty() { topic.kind } else { "Reply" };
            let heading = format!("{kind} by {}{answered}", remark.author.label());
            parts.push((heading, text::paragraphs([at.clone(), remark.body.clone()])));
            whole.push(format!("{}: {}", remark.author.name, remark.body));
        }
        let handle = Handle {
            repository: repository.to_owned(),
            number,
            thread,
            url: topic.url.clone(),
            read: heard.iter().map(|it| it.digest.clone()).collect(),
        };
        let gist = place.map(|it| it + ": ").unwrap_or_default() + &news.body;
        Some(Self {
            label: format!("C{}", position + 1),
            author: news.author.name.clone(),
            gist: text::gist(&clean::block(&gist), MAX_GIST_CHARS),
            text: clean::block(&text::paragraphs(whole)),
            handle: Some(serde_json::to_string(&handle).expect("it is plain data")),
            parts,
        })
    }

    pub(crate) fn is_check(&self) -> bool {
        self.handle.is_none()
    }

    pub(crate) fn quote(&self, quotes: &mut Quotes) {
        let limit = if self.is_check() { MAX_CHECK_BYTES } else { MAX_COMMENT_BYTES };
        for (heading, data) in &self.parts {
            quotes.add(&format!("{}: {heading}", self.label), data, limit);
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}: {}", self.label, self.author, self.gist)
    }
}
