//! What reviewers are told: instructions from `prompts/`, and the material, fenced as data.

mod fit;
mod material;

use std::time::Duration;

use wf_state::{ReviewKind, ReviewerRole};

pub(crate) use self::fit::{Material, Prompt, needed_window, was_cut_to};
use crate::Request;

/// The system prompt.
pub(crate) fn instructions(
    role: ReviewerRole,
    request: &Request<'_>,
    time_limit: Duration,
) -> String {
    let role = match role {
        ReviewerRole::Plan => include_str!("../../prompts/plan.md"),
        ReviewerRole::Adversarial => include_str!("../../prompts/adversarial.md"),
        ReviewerRole::SelfCritique => include_str!("../../prompts/self-critique.md"),
        ReviewerRole::Compliance => include_str!("../../prompts/compliance.md"),
        ReviewerRole::Trial => return include_str!("../../prompts/trial.md").to_owned(),
    };
    let minutes = (time_limit.as_secs() / 60).to_string();
    let conduct = include_str!("../../prompts/conduct.md").replace("{minutes}", &minutes);
    let severities = match request.kind {
        ReviewKind::Plan => include_str!("../../prompts/severity-plan.md"),
        ReviewKind::Impl => include_str!("../../prompts/severity-impl.md"),
    };
    let mut parts = vec![role, &conduct, severities];
    if request.open_findings().next().is_some() {
        parts.push(include_str!("../../prompts/rulings.md"));
    }
    if request.diff_since_last_round.is_some() {
        parts.push(include_str!("../../prompts/re-review.md"));
    }
    parts.push(include_str!("../../prompts/reply.md"));
    parts.join("\n")
}
