//! Decides which tool calls a stage permits.
//!
//! - [`classify()`] parses shell text and says whether it reads, writes or is [opaque](Effect).
//!   What it knows of programs is the table under `programs/table`.
//! - [`decide`] applies a [`Policy`] to a [`Call`]. It runs nothing, and looks at the disk only
//!   to see where a path leads.
//! - A decision may say that a command has to be confined, which covers what text cannot show.
//!   [`outline()`] and [`guarded_paths`] tell whoever does that what the guard knows.
//! - [`writes()`] says which files a call changes, in any stage.
//!
//! Inside, `shell` turns a command line into a list of actions, such as "changes this path" or
//! "calls git", and every rule is applied to that list.
//!
//! ```
//! use wf_guard::{Context, Effect, classify};
//!
//! let context = Context {
//!     cwd: "/home/me/shop".into(),
//!     project: "/home/me/shop".into(),
//!     home: Some("/home/me".into()),
//!     temp_dir: "/tmp".into(),
//! };
//! assert_eq!(classify("git diff > /tmp/review.diff", &context).effect, Effect::Read);
//! assert_eq!(classify("cargo test", &context).effect, Effect::Opaque);
//! assert_eq!(classify("ls | xargs sed -i s/a/b/", &context).effect, Effect::Write);
//! ```

mod action;
mod call;
mod classify;
mod git_setup;
mod guard;
mod implement;
mod outline;
mod paths;
mod policy;
mod programs;
mod shell;
mod wildcard;
mod wording;
mod writes;

pub use call::{Call, Clue, NamedFile};
pub use classify::{Context, Effect, Judgement, classify};
pub use guard::decide;
pub use implement::guarded_paths;
pub use outline::{Outline, outline};
pub use policy::{Decision, Policy, Ruling};
pub use wording::permits;
pub use writes::{Writes, writes};
