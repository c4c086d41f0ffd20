//! What reviewers are told: instructions from `prompts/`, and the material, fenced as data.
//!
//! Providers charge a tenth for a prompt's start that they have just seen. So a request runs from
//! what all reviews share, through what a workflow's share, to the round's and then the reviewer's.

mod fit;
mod material;

use std::time::Duration;

use wf_state::ReviewerRole;

pub(crate) use self::fit::{Material, Prompt, fenced, needed_window, was_cut_to};
use crate::Request;

/// Matches the headings at which a message passes from the workflow to the round, and on to the
/// reviewer.
pub(crate) const SEAM: &str = r"(?=\n# (?:The \w+ to review|Your part)\b)";

/// The system prompt.
pub(crate) fn instructions(role: ReviewerRole, time_limit: Duration) -> String {
    if role == ReviewerRole::Trial {
        return include_str!("../../prompts/trial.md").to_owned();
    }
    let minutes = (time_limit.as_secs() / 60).to_string();
    include_str!("../../prompts/system.md").replace("{minutes}", &minutes)
}

/// What one reviewer is to do with the material, which this follows.
pub(crate) fn part(role: ReviewerRole, request: &Request<'_>, prompt: &Prompt) -> String {
    let mut parts = vec![match role {
        ReviewerRole::Plan => include_str!("../../prompts/plan.md"),
        ReviewerRole::Adversarial => include_str!("../../prompts/adversarial.md"),
        ReviewerRole::SelfCritique => {
            include_str!("../../prompts/self-critique.md")
        }
        ReviewerRole::Trial => return String::new(),
    }];
    if !prompt.expected.open.is_empty() {
        parts.push(include_str!("../../prompts/rulings.md"));
    }
    if request.diff_since_last_round.is_some() {
        parts.push(include_str!("../../prompts/re-review.md"));
    }
    format!("# Your part\n\n{}", parts.join("\n"))
}
