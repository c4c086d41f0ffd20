//! Carries out a wf workflow, and keeps its promise: what gets committed is what was planned,
//! tested and reviewed.
//!
//! A [`Workspace`] is a project on a [`Host`]. An [`Engine`] applies an event to the workflow there,
//! and carries out the effects that `wf-state` asks for until the workflow comes to rest.
//!
//! ```
//! use wf_engine::{Engine, Host, Watch, Workspace};
//! use wf_state::{HoldReason, Start};
//!
//! let folder = tempfile::tempdir()?;
//! let host = Host::new("wf".into(), [("HOME".into(), folder.path().into())]);
//! let mut workspace = Workspace::open(folder.path(), host)?;
//! let start = Start { description: "Add CSV export".into(), ..Start::default() };
//! let run = Engine::new(&mut workspace, &Watch::unobserved())?.start(start)?;
//! assert_eq!(run.workflow.unwrap().hold.unwrap().reason, HoldReason::GitUnavailable);
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! [`verify`] puts a plan or a change through the same pipeline with no workflow, and [`session`]
//! answers Pi's events. [`order`] reads how a workflow is to start, [`worktrees`] gives it a
//! checkout of its own, [`pull_request`] takes its branch to the forge, and [`audit`] confirms its
//! commits in any clone. [`commands`], [`guard`], [`settings`], [`memory`], [`context`] and
//! [`doctor`] are behind the commands of those names, and [`report`] words a workflow. Any error
//! can be put in words with [`Failure::of`].

pub mod audit;
mod checkout;
pub mod commands;
pub mod context;
pub mod doctor;
mod effects;
mod engine;
mod failure;
pub mod guard;
mod host;
mod map;
pub mod memory;
mod notify;
pub mod order;
mod pipeline;
mod provenance;
pub mod pull_request;
pub mod report;
pub mod session;
pub mod settings;
mod template;
pub mod tool_names;
pub mod verify;
mod view;
mod watch;
mod workspace;
pub mod worktrees;

pub use engine::{Engine, Run};
pub use failure::{Failure, Status};
pub use host::Host;
pub use view::scratch_copy;
pub use watch::{Observer, Watch};
pub use workspace::Workspace;
