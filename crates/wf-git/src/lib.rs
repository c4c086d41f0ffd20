//! Repository facts, tree ids, diffs, branches, commits and pushes for wf.
//!
//! Every review and every commit is of a tree id. A [`Repo`] takes a
//! [`survey`](Repo::survey) of the work tree, puts back what is to be left out with
//! [`overlay`](Repo::overlay), gives reviewers the [`diff`](Repo::diff) once
//! [`screen`](Repo::screen) has looked for secrets, and makes a [`commit`](Repo::commit) of exactly
//! that tree. [`stash`](Survey::stash) and [`undo`](Survey::undo) save before they discard, and whatever
//! changes a repository can be run again after a crash.
//!
//! A [`change_digest`](Repo::change_digest) lets any clone [`audit`](Repo::audit_range) such a
//! commit, and [`start_merge`](Repo::start_merge) brings in another branch as an ordinary edit.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let (root, git_dir) = (project.path(), state.path());
//! # let env = vec![("GIT_CONFIG_GLOBAL".into(), "/dev/null".into())];
//! # let options = wf_git::Options { env, ..Default::default() };
//! let repo = wf_git::Repo::private(root, git_dir, options)?;
//! let snapshot = || repo.survey()?.tree_without(&Default::default());
//! let base = snapshot()?;
//! std::fs::write(root.join("work.txt"), "reviewed\n")?;
//! std::fs::write(root.join("notes.txt"), "the person's own\n")?;
//! let tree = repo.overlay(&snapshot()?, &base, [&wf_base::RepoPath::new("notes.txt")])?;
//! assert_eq!(repo.changes(&base, &tree)?.len(), 1);
//! assert!(repo.diff(&base, &tree)?.contains("+reviewed"));
//! # Ok(()) }
//! ```
//!
//! Trees, commits and paths have the types of [`wf_base`]. A string is the id of a file's content,
//! the name of a branch, or a revision in any spelling that git accepts.
//!
//! The git program, 2.34 or later, does everything that involves the index, the work tree, hooks
//! or a remote. libgit2 only reads refs and objects, and git is asked whenever it cannot.

mod audit;
mod branch;
mod commit;
mod diff;
mod digest;
mod error;
mod export;
mod facts;
mod generated;
mod history;
mod hook_setting;
mod hooks;
mod hunks;
mod index;
mod lfs;
mod line_endings;
mod lines;
mod lookout;
mod merge;
mod message;
mod naming;
mod object;
mod push;
mod refusal;
mod rehearsal;
mod replay;
mod repo;
mod restore;
mod rewrite;
mod run;
mod screen;
mod seal;
mod secrets;
mod snapshot;
mod stash;
mod subject;
mod submodule;
mod submodule_copy;
mod target;
mod tips;
mod trailer;
mod tree;
mod undo;
mod unrecorded;
mod url;
mod worktree;
mod wrap;

pub use audit::AuditRange;
pub use commit::{CommitOutcome, Committed, Parents};
pub use diff::{Change, ChangeKind};
pub use digest::CHANGE_TRAILER;
pub use error::{Error, Result};
pub use export::Export;
pub use generated::GeneratedFolder;
pub use history::Logged;
pub use hunks::Difference;
pub use lookout::{Fate, Lookout};
pub use merge::{Conflict, Merge};
pub use message::{message, squashed};
pub use naming::short_name_for;
pub use push::PushTo;
pub use refusal::{Refusal, RefusalKind};
pub use replay::{Fork, Replayed, has_fixes};
pub use repo::{Options, Repo, init};
pub use rewrite::Successors;
pub use screen::MAX_FILE_BYTES;
pub use seal::{Part, Seal, Waived, unsealed, without_sign_offs};
pub use secrets::Censor;
pub use snapshot::{Listing, Survey};
pub use subject::subject_for;
pub use target::PullRequestTarget;
pub use tips::Tip;
pub use worktree::NewWorktree;
