//! Why an attempt gave no usable answer.

use std::time::Duration;

use wf_base::process::{Ending, Output};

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
    /// `program` ended, or was silent for `silence`, without an answer.
    pub fn of_ending(program: &str, output: &Output, silence: Duration) -> Self {
        let how = match output.ending {
            Ending::Exited(status) => format!("ended with status {status}"),
            Ending::Signalled(signal) => format!("was ended by signal {signal}"),
            Ending::TimedOut | Ending::Cancelled => {
                return Self::Silent(format!(
                    "no answer within {} s of silence; `verifyTimeout` sets the limit",
                    silence.as_secs_f32()
                ));
            }
        };
        let stderr = String::from_utf8_lossy(&output.stderr);
        // Codex's warnings come first, and would leave no room for the reason.
        let lines: Vec<_> = stderr.lines().filter(|line| !line.starts_with("WARNING: ")).collect();
        let said = brief(&lines.join("\n"));
        let said = if said.is_empty() { "it printed no reason" } else { &said };
        Self::Other(format!("{program} {how}: {said}"))
    }

    pub fn late(time_limit: Duration) -> Self {
        Self::Final(format!("it was still at work after {} minutes", time_limit.as_secs() / 60))
    }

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
