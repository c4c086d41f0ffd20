//! Prompts, the panel of reviewers, their replies and the findings ledger.
//!
//! [`review`] gives a [`Request`] to a [`Panel`] of reviewers, has the scripts in their replies
//! run, and folds those replies into the ledger of findings.
//! Running the project's checks, counting rounds, holding and
//! deciding what is excused are the caller's.
//!
//! Reviewers hand in their review through a tool, and [`parse`] reads one that comes as text.
//! Severity comes before the reviewer's own verdict:
//!
//! ```
//! use wf_state::ReviewKind;
//!
//! let reply = wf_verify::parse("🟡 WARNING: step 2 has no rollback.\n\nVERDICT: PASS");
//! assert!(reply.passes(ReviewKind::Plan));
//! assert!(!reply.passes(ReviewKind::Impl));
//! ```
//!
//! [`answers`] finds the agent's answers to findings in its notes, and [`render_findings`] lists
//! findings for people and models. A reviewer's program is one trait: `pi` has Pi, and `served` has
//! Claude Code and Codex. Nothing else runs processes, or knows how those work.

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*COMPILED
    }};
}

pub mod about;
mod alike;
mod answers;
mod decision;
mod diff;
pub mod evidence;
mod ledger;
mod omission;
mod opinion;
pub mod outage;
mod panel;
mod pi;
mod place;
mod prompt;
mod reply;
mod report;
mod request;
mod reviewer;
mod scripts;
mod served;
mod submission;
mod summary;
mod wording;

pub use alike::hearsay_behind;
pub use answers::answers;
pub use diff::outline;
pub use opinion::{Opinion, Raised, Ruling, Settlement};
pub use panel::{Listener, Panel, review, try_models};
pub use pi::{ApiKey, Pi, usage_in};
pub use place::read_statement;
pub use reply::parse;
pub use request::Request;
pub use reviewer::{Activity, Progress};
pub use served::{RELAY, relay};
pub use wording::{
    comment_text, cost_unknown, finding_json, finding_text, render_findings, run_text,
    scripts_text, severity_label,
};

/// Why a review came to no result. A reviewer that fails is a result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller asked for a stop. No process is left running.
    #[error("verification was cancelled")]
    Cancelled,
    /// A file that the work needs could not be written.
    #[error(transparent)]
    File(#[from] wf_base::file::FileError),
}
