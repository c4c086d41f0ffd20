//! Screening, checks, proof and review. A workflow and `wf verify` both go through here.

mod checks;
mod disturbance;
pub mod instructions;
mod lab;
mod proof;
mod reports;
mod reproduce;
mod review;

use wf_state::Settings;

pub use self::checks::{Commands, Tested, Testing};
pub use self::review::{Round, Subject};
use crate::{Watch, Workspace};

/// What the steps of a round run with.
pub struct Pipeline<'a> {
    pub workspace: &'a Workspace,
    pub watch: &'a Watch<'a>,
    pub settings: &'a Settings,
    /// The model that Pi is running.
    pub model: Option<&'a str>,
    /// Names the folder that keeps the replies.
    pub id: &'a str,
}
