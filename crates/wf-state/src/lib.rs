//! The stages, TODOs, holds and settings of a wf workflow.
//!
//! A [`Workflow`] changes only through [`step`], a pure function of an [`Event`]. When the next
//! move needs the world (git, tests, reviewers), the step leaves an [`Effect`] pending; the caller
//! carries it out and answers with an [`Outcome`]. [`Store`] keeps the workflow on disk, and
//! [`wf_base::Project`] says where. A commit needs the workflow's [`Evidence`], and a push its [`Shipment`].
//!
//! ```
//! use wf_state::{Action, Caller, Event, Pinned, Start, Transition, Workflow, step};
//!
//! let start = Start { description: "Add CSV export".into(), ..Start::default() };
//! let now = jiff::Timestamp::UNIX_EPOCH;
//! let workflow = Workflow::new("wf-1".into(), start, Pinned::default(), now).unwrap();
//! let skip_ahead = Transition::new(Action::ImplDone, "", Caller::Unattended);
//! let refusal = step(&workflow, Event::Transition(skip_ahead), now).unwrap_err();
//! assert!(refusal.to_string().contains("not allowed in plan"));
//! ```

mod calls;
mod closing;
mod commands;
mod conversation;
mod custody;
mod driver;
mod event;
mod evidence;
mod fact;
mod gate;
mod headings;
mod hold;
mod machine;
mod merge;
mod names;
mod outset;
mod proof;
mod records;
mod review;
pub mod settings;
mod store;
mod tracking;
mod usage;
mod workflow;

pub use closing::Summary;
pub use commands::Proposal;
pub use custody::{Move, Split};
pub use driver::{become_driver, other_driver};
pub use event::{Caller, Effect, Event, Inspection, Outcome, Preparation, Transition};
pub use evidence::{Evidence, Shipment};
pub use fact::Fact;
pub use gate::Gate;
pub use headings::subject_of_plan;
pub use hold::Hold;
pub use machine::{Refusal, Step, step, within_limit};
pub use merge::Merging;
pub use names::{Action, Choice, HoldReason, Stage};
pub use outset::{Branching, Outset};
pub use proof::{Proof, ProofResult};
pub use records::{Attempt, Clearance, Entry, Note, Pass, Pending, Plan, Round, Todo, TodoStatus};
pub use review::{
    Check, CheckOutcome, CheckResult, Fate, Finding, Report, ReviewKind, ReviewerRun, Severity,
    Verdict,
};
pub use settings::Settings;
pub use store::{Applied, Lease, Store, StoreError};
pub use tracking::{LeftOut, Mode, Tracking, Written};
pub use usage::Usage;
pub use workflow::{Life, Pinned, Start, Workflow};
