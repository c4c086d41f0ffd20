//! The invisible first line of each of wf's replies: `<!-- wf:reply KEY answers=A,B resolves -->`.
//!
//! It is all that wf knows of what it has posted. It names each remark that was answered, and not a
//! time, because a reviewer can write or edit while wf is at work.

use std::fmt;

const OPENING: &str = "<!-- wf:reply ";

pub(crate) struct Receipt {
    pub key: String,
    /// The [`digest`] of each remark that was read.
    pub answers: Vec<String>,
    /// Whether the thread was to be resolved.
    pub resolves: bool,
}

impl Receipt {
    /// One that is only quoted does not stand first.
    pub fn read(body: &str) -> Option<Self> {
        let (fields, _) = body.strip_prefix(OPENING)?.split_once("-->")?;
        let mut fields = fields.split_whitespace();
        let key = fields.next()?.to_owned();
        let answers = fields.next()?.strip_prefix("answers=")?.split(',').map(str::to_owned);
        Some(Self { key, answers: answers.collect(), resolves: fields.next() == Some("resolves") })
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resolves = if self.resolves { " resolves" } else { "" };
        write!(out, "{OPENING}{} answers={}{resolves} -->", self.key, self.answers.join(","))
    }
}

/// A short name for `text` as it belongs to `owner`.
pub(crate) fn digest(owner: &str, text: &str) -> String {
    wf_base::digest(format!("{owner}\n{text}").as_bytes())[..12].to_owned()
}
