//! The cycle of a wf workflow, as data and one pure function.
//!
//! A [`Workflow`] changes only through [`step`], which takes an [`Event`]. When the next move needs
//! the world (git, tests, reviewers), the step leaves an [`Effect`] pending; the caller carries it
//! out and answers with its [`Outcome`]. When it needs the person, it holds on a [`Question`].
//! What happened comes back as [`Notice`]s, and what may not happen as a [`Refusal`]; the caller
//! words those. A commit needs the workflow's [`Evidence`], and a push its [`Shipment`].
//!
//! ```
//! use wf_state::{Action, Caller, Event, Pinned, Refusal, Start, Transition, Workflow, step};
//!
//! let start = Start { description: "Add CSV export".into(), ..Start::default() };
//! let now = jiff::Timestamp::UNIX_EPOCH;
//! let workflow = Workflow::new("wf-1".into(), start, Pinned::default(), now).unwrap();
//! let skip_ahead = Transition::new(Action::ImplDone, "", Caller::Unattended);
//! let refusal = step(&workflow, Event::Transition(skip_ahead), now).unwrap_err();
//! assert!(matches!(refusal, Refusal::WrongStage(Action::ImplDone, _)));
//! ```

mod assumptions;
mod commands;
mod comments;
mod conversation;
mod custody;
mod delivery;
mod effect;
mod event;
mod evidence;
mod excuse;
mod finding;
mod gate;
mod halt;
mod history_steps;
mod list_item;
mod machine;
mod merge;
mod named_pages;
mod names;
mod notice;
mod omission;
mod plan_outline;
mod plan_steps;
mod plan_text;
mod proof;
mod rebase;
mod records;
mod refusal;
mod reproduction;
mod review;
pub mod settings;
mod start;
mod task_list;
mod tracking;
mod usage;
mod workflow;

pub use commands::*;
pub use comments::*;
pub use conversation::Said;
pub use custody::*;
pub use delivery::*;
pub use effect::*;
pub use event::*;
pub use evidence::*;
pub use finding::*;
pub use gate::Gate;
pub use halt::*;
pub use machine::{Answer, Hold, Limit, Question, Step, step};
pub use merge::*;
pub use named_pages::NamedPage;
pub use names::*;
pub use notice::*;
pub use omission::*;
pub use plan_steps::{PlanStep, Split};
pub use plan_text::{Proposal, plan_body, subject_of_plan};
pub use proof::*;
pub use rebase::*;
pub use records::*;
pub use refusal::*;
pub use reproduction::*;
pub use review::*;
pub use settings::Settings;
pub use start::*;
pub use task_list::{UnclearList, task_list};
pub use tracking::*;
pub use usage::Usage;
pub use workflow::*;
