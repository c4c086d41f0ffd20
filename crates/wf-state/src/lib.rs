//! The stages, TODOs, holds and settings of a wf workflow.

mod names;
mod project;
mod review;

pub use names::{Action, Choice, HoldReason, Stage, UnknownName};
pub use project::{Project, Repository};
pub use review::{
    Check, CheckOutcome, CheckResult, Fate, Finding, Report, ReviewKind, ReviewerRun, Severity,
    Verdict,
};
