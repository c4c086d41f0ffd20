//! What reviewers are told: instructions from `prompts/`, and the material, fenced as data.

mod fit;
mod material;

use std::time::Duration;

use wf_state::ReviewKind;

pub(crate) use self::fit::{Material, Prompt};
use crate::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plan,
    Adversarial,
    SelfCritique,
    Compliance,
    /// Only shows that a reviewer can be started and can answer.
    Trial,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Adversarial => "adversarial",
            Self::SelfCritique => "self-critique",
            Self::Compliance => "compliance",
            Self::Trial => "trial",
        }
    }

    /// The system prompt.
    pub fn instructions(self, request: &Request<'_>, time_limit: Duration) -> String {
        let role = match self {
            Self::Plan => include_str!("../../prompts/plan.md"),
            Self::Adversarial => include_str!("../../prompts/adversarial.md"),
            Self::SelfCritique => include_str!("../../prompts/self-critique.md"),
            Self::Compliance => include_str!("../../prompts/compliance.md"),
            Self::Trial => return include_str!("../../prompts/trial.md").to_owned(),
        };
        let minutes = (time_limit.as_secs() / 60).to_string();
        let conduct = include_str!("../../prompts/conduct.md").replace("{minutes}", &minutes);
        let severities = match request.kind {
            ReviewKind::Plan => include_str!("../../prompts/severity-plan.md"),
            ReviewKind::Impl => include_str!("../../prompts/severity-impl.md"),
        };
        let mut parts = vec![role, &conduct, severities];
        if request.findings.iter().any(|finding| request.must_settle(finding)) {
            parts.push(include_str!("../../prompts/rulings.md"));
        }
        if request.diff_since_last_round.is_some() {
            parts.push(include_str!("../../prompts/re-review.md"));
        }
        parts.push(include_str!("../../prompts/reply.md"));
        parts.join("\n")
    }
}
