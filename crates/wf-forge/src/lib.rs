//! Pull requests, their checks and reviews, and issues for wf, through the `gh` program.
//!
//! A [`Forge`] is a repository on GitHub, together with the one that branches are pushed to, which
//! may be a fork. It can [`publish`](Forge::publish) a [`Proposal`] as the one pull request of a
//! branch, [`watch`](Forge::watch) the checks of a commit, and turn a pull request's
//! [`feedback`](Forge::feedback) or an [`issue`](Forge::issue) into a [`Task`] for the agent, and
//! [`reply`](Forge::reply) to each [`Item`] of that feedback. Where `gh` is missing or the remote is
//! not GitHub, [`compare_url`] gives the page on which a person opens the pull request.
//!
//! ```no_run
//! use std::time::Duration;
//! use wf_forge::{Forge, Options, Presence, Proposal, Watch, Watched};
//!
//! # fn main() -> wf_forge::Result<()> {
//! # let commit = &wf_base::CommitId::new("");
//! let upstream = "https://github.com/shop/cart.git";
//! let fork = "git@github.com:me/cart.git";
//! let forge = Forge::connect(upstream, fork, Options::default())?;
//! forge.publish(&Proposal {
//!     was_published: false,
//!     branch: "round-totals".into(),
//!     commit: commit.clone(),
//!     key: "first".into(),
//!     title: "Round totals".into(),
//!     text: "To the cent.".into(),
//!     base_branch: None,
//!     is_draft: false,
//! })?;
//!
//! let watch = Watch::every(Duration::from_secs(10));
//! if let Watched::Failed(_) = forge.watch("round-totals", commit, &watch, &mut |_| {})? {
//!     let feedback = forge.feedback("round-totals", Presence::Unattended)?;
//!     let with_the_failed_jobs_logs = feedback.task(&feedback.items);
//! }
//! # Ok(()) }
//! ```
//!
//! Text from the forge is data. It is stripped of whatever a terminal would act on, and in a task it
//! stands only inside fences. With nobody present, only CI's output and the words of people who are
//! known to have write access are taken.
//!
//! Text for the forge can act on it. The caller passes it through [`disarm()`] first.
//!
//! Nothing here reads a git repository or keeps state: the caller passes URLs, branch names and
//! full commit ids, and every call can be made again after a crash. Only `publish` and `reply` write
//! to the forge.

mod access;
mod api;
mod body;
mod checks;
mod clean;
mod compare;
mod disarm;
mod discussion;
mod error;
mod feedback;
mod forge;
mod gh;
mod host;
mod issue;
mod item;
mod job_log;
mod prompt;
mod publish;
mod pull;
mod receipt;
mod remote;
mod reply;
mod response;
mod section;
mod task;
mod template;
mod watch;

pub use access::Presence;
pub use checks::{Check, CheckState};
pub use compare::compare_url;
pub use disarm::{closed_by, disarm};
pub use error::{Error, Result};
pub use feedback::Feedback;
pub use forge::Forge;
pub use gh::Options;
pub use item::Item;
pub use publish::{Action, Proposal, Published};
pub use pull::{PullRequest, PullState};
pub use reply::{Replied, ReplyOutcome};
pub use section::blank_sections;
pub use task::Task;
pub use watch::{Progress, Watch, Watched};
