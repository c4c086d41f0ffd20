//! What a reviewer handed in, as it is kept on disk until its round is decided.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wf_state::{Severity, Verdict};

use super::Problem;
use crate::submission::{self, Expected};
use crate::{Opinion, parse};

/// A model that has failed to call the tool this often will not learn it.
const MAX_REJECTED_CALLS: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Answer {
    /// The arguments of the calls of the review tool that were accepted.
    pub accepted: Vec<Value>,
    /// Those of the calls that were not.
    pub rejected: Vec<Value>,
    /// The text of the last message.
    pub text: String,
}

impl Answer {
    pub fn load(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    /// Failing to keep it only means that it may be paid for again.
    pub fn save(&self, path: &Path) {
        let json = serde_json::json!(self).to_string();
        if let Err(error) = wf_base::file::write_atomic(path, json.as_bytes()) {
            log::warn!("a finished review was not kept: {error}");
        }
    }

    /// Why the reviewer gets no more tries at the tool.
    pub fn hopeless(&self) -> Option<Problem> {
        (self.rejected.len() >= MAX_REJECTED_CALLS).then(|| {
            Problem::Other(format!("the model keeps calling {} wrongly", submission::TOOL))
        })
    }

    /// The review. Nothing that was labelled as blocking is dropped, in whichever form it came.
    pub fn read(&self, expected: &Expected) -> Result<Opinion, Problem> {
        let mut in_text = parse(&self.text);
        let Some((first, others)) = self.accepted.split_first() else {
            if in_text.findings.iter().all(|finding| finding.severity == Severity::Info)
                && let Some(last_call) = self.rejected.last()
            {
                in_text.findings.extend(submission::salvage(last_call, expected.kind));
            }
            if in_text.is_void() {
                return Err(Problem::Other("the reply has neither a verdict nor a finding".into()));
            }
            return Ok(in_text);
        };
        let read = |call| expected.read(call).map_err(|faults| Problem::Other(faults.join(" ")));
        let mut reply = read(first)?;
        for call in others {
            reply.join(read(call)?);
        }
        if reply.passes(expected.kind) {
            in_text.findings.retain(|finding| finding.severity.blocks(expected.kind));
            reply.findings.extend(in_text.findings);
            if in_text.verdict == Some(Verdict::Fail) {
                reply.verdict = in_text.verdict;
                reply.answer = in_text.answer;
            }
        }
        Ok(reply)
    }

    /// Its words, for the replies file.
    pub fn record(&self) -> String {
        let mut record = String::new();
        if !self.text.trim().is_empty() {
            record += &format!("{}\n\n", self.text.trim());
        }
        for (title, calls) in [("Refused", &self.rejected), ("Handed in", &self.accepted)] {
            for call in calls {
                record += &format!("{title}:\n\n```json\n{call:#}\n```\n\n");
            }
        }
        record
    }
}
