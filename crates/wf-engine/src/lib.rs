//! Carries out a wf workflow and stores it, and so keeps its promise: what gets committed is what
//! was planned, tested and reviewed.
//!
//! A [`Workspace`] is a project on a [`Host`]. An [`Engine`] applies an event to the workflow there,
//! and carries out the effects that `wf-state` asks for until the workflow comes to rest.
//!
//! ```
//! use wf_engine::{Engine, Host, Watch, Workspace};
//! use wf_state::{GitTrouble, Question, Start};
//!
//! let folder = tempfile::tempdir()?;
//! let host = Host::new("wf".into(), [("HOME".into(), folder.path().into())]);
//! let mut workspace = Workspace::open(folder.path(), host)?;
//! let start = Start { description: "Add CSV export".into(), ..Start::default() };
//! let run = Engine::new(&mut workspace, &Watch::unobserved())?.start(start.into())?;
//! assert_eq!(run.workflow.unwrap().hold.unwrap().question, Question::NoGit(GitTrouble::Missing));
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! [`verify`] puts a plan or a change through the same pipeline with no workflow. [`order`] reads
//! how a workflow is to start, [`worktrees`] gives it a checkout of its own, [`pull_request`] takes
//! its branch and its [`description`] through the [`door`] to the forge, and [`audit`] confirms its commits in any
//! clone. [`commands`], [`guard`], [`settings`] and [`memory`] are behind the commands of those
//! names, and [`probe`] tries what a workflow depends on.

pub mod audit;
mod authors;
mod checkout;
pub mod commands;
pub mod description;
pub mod door;
mod effects;
mod engine;
pub mod guard;
pub mod history;
mod host;
pub mod memory;
mod message;
pub mod order;
mod pipeline;
pub mod probe;
mod provenance;
pub mod pull_request;
pub mod rebase;
mod rejection;
pub mod run;
pub mod settings;
mod store;
mod template;
pub mod trust;
mod verification;
pub mod verify;
mod view;
mod watch;
mod workspace;
pub mod worktrees;

pub use authors::{end_calls, watch as watch_calls};
pub use engine::{Engine, Run};
pub use host::Host;
pub use rejection::Rejection;
pub use store::{Applied, Damage, Refused, Store, StoreError};
pub use view::scratch_copy;
pub use watch::{Observer, Watch};
pub use workspace::Workspace;
