//! A host's events in, answers out, and all that wf says to the person and to the agent.
//!
//! [`drive`] runs the engine and puts its notices in words, once for each of the two. [`report`]
//! shows a workflow to people and programs, [`Failure::of`] explains any error, and [`context`] is
//! what the agent is given. `session` answers a host's events: [`pi`] passes on Pi's, and [`hosts`]
//! those of Claude Code and Codex.
//!
//! ```
//! use wf_engine::{Host, Watch, Workspace};
//! use wf_session::Status;
//! use wf_state::Start;
//!
//! let folder = tempfile::tempdir()?;
//! let host = Host::new("wf".into(), [("HOME".into(), folder.path().into())]);
//! let mut workspace = Workspace::open(folder.path(), host)?;
//! let start = Start { description: "Add CSV export".into(), ..Start::default() };
//! let told = wf_session::drive(&mut workspace, &Watch::unobserved(), |it| it.start(start.into()))?;
//! assert!(told.for_person.ends_with(": Add CSV export"));
//! assert_eq!(told.status, Status::Hold);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod brief;
pub mod context;
pub mod editing;
mod failure;
pub mod guard;
pub mod hosts;
mod map;
mod notify;
mod nudge;
pub mod pi;
pub mod pull_request;
pub mod report;
pub mod run;
mod session;
mod told;
mod words;

pub use failure::{Failure, Status};
pub use told::{Told, drive, leave};
pub use words::{Asking, Choice};
