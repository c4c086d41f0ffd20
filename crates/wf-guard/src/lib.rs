//! Decides which tool calls a stage permits, and confines shell commands.
//!
//! - [`classify`] parses shell text and says whether it reads, writes or is [opaque](Effect). What
//!   it knows of programs is the table under `programs/table`.
//! - [`decide`] applies a [`Policy`] to a [`ToolCall`]. It runs nothing, and looks at the disk only
//!   to see where a path leads.
//! - [`confine`] runs a command with the project read-only, which covers what text cannot show.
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

mod act;
mod classify;
pub mod confine;
mod implement;
mod paths;
mod policy;
mod programs;
mod shell;
mod wording;

pub use classify::{Context, Effect, Judgement, classify};
pub use policy::{Decision, Policy, Ruling, ToolCall, decide};
pub use wording::permits;
