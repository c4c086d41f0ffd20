//! Why an attempt gave no usable answer.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    Silent(String),
    /// A limit or an outage, with the wait that the provider has named.
    Passing {
        named: Option<jiff::SignedDuration>,
        text: String,
    },
    /// The model did not get all of the prompt, or would not. It may take one fitted to `window`.
    TooLong {
        window: u64,
        text: String,
    },
    /// The same attempt would end the same way, or has cost too much to be repeated.
    Final(String),
    Other(String),
}

impl Problem {
    pub fn text(&self) -> &str {
        match self {
            Self::Silent(text)
            | Self::Passing { text, .. }
            | Self::TooLong { text, .. }
            | Self::Final(text)
            | Self::Other(text) => text,
        }
    }
}

/// `message` as one line that is short enough for a summary.
pub(crate) fn brief(message: &str) -> String {
    wf_base::text::gist(message, 300)
}
