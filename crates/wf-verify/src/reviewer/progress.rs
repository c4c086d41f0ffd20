//! News of a reviewer at work.

use serde::Serialize;
use wf_state::Verdict;

/// News of one reviewer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// Its role and model, unique within the round.
    pub reviewer: String,
    /// What it is doing. In JSON this is the key `state`, with its fields beside it.
    #[serde(flatten)]
    pub state: Activity,
    /// What it has cost so far, in dollars.
    pub cost: f64,
}

/// What a reviewer is doing. It displays as a few words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Activity {
    /// Pi is starting.
    Starting,
    /// The model has been asked.
    Thinking,
    /// It is using a tool.
    Tool {
        /// The tool's name.
        tool: String,
        /// The command, pattern or path, shortened.
        detail: String,
    },
    /// It will be asked again.
    Retrying {
        /// What went wrong.
        reason: String,
        /// How long until then.
        wait_millis: u64,
    },
    /// It has finished.
    Done {
        /// What it decided.
        verdict: Verdict,
    },
}

impl std::fmt::Display for Activity {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Starting => write!(out, "starting"),
            Self::Thinking => write!(out, "thinking"),
            Self::Tool { tool, detail } => write!(out, "{tool} {detail}"),
            Self::Retrying { reason, wait_millis: ..1000 } => write!(out, "retrying: {reason}"),
            Self::Retrying { reason, wait_millis } => {
                write!(out, "retrying in {} s: {reason}", wait_millis / 1000)
            }
            Self::Done { verdict: Verdict::Pass } => write!(out, "pass"),
            Self::Done { verdict: Verdict::Fail } => write!(out, "fail"),
            Self::Done { verdict: Verdict::Unavailable } => write!(out, "no usable answer"),
        }
    }
}
