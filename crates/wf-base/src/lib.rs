//! The words and mechanisms that several wf crates share. Nothing here knows what a workflow is.
//!
//! - [`Project`], [`TreeId`], [`CommitId`] and [`RepoPath`]: where things are, and their names.
//! - [`cache`]: files of checksummed records, and telling whether a file has changed.
//! - [`diff`]: a git diff, file by file.
//! - [`disk`]: where a path leads, and which folders are temporary.
//! - [`file`](mod@file): text as people save it, atomic writes and locks.
//! - [`git`]: where a git directory is, and the variables that would mislead git.
//! - [`json`]: JSON with comments, edited in place.
//! - [`mcp`]: a server of tools in the Model Context Protocol.
//! - [`path`]: the parts of a path that is held as text.
//! - [`process`]: a child process with a deadline that leaves nothing behind, timed by a [`clock`]
//!   that skips suspensions.
//! - [`role`]: whether a file is source, a test, docs or generated.
//! - [`search`]: search terms and BM25.
//! - [`text`]: making untrusted text safe to show, and small helpers for messages.
//! - [`word`]: enums that are typed in any usual spelling.

#[cfg(windows)]
compile_error!("wf does not run on Windows itself. Build and run it in WSL.");

pub mod cache;
pub mod clock;
pub mod diff;
pub mod disk;
pub mod file;
pub mod git;
mod ids;
pub mod json;
pub mod mcp;
pub mod path;
pub mod process;
mod project;
pub mod role;
pub mod search;
pub mod text;
pub mod word;

pub use ids::{CommitId, RepoPath, TreeId};
pub use project::{Project, Repository};

/// A hex digest that identifies `bytes`.
pub fn digest(bytes: &[u8]) -> String {
    hex(blake3::hash(bytes))
}

/// The [`digest`] of all that `reader` gives, without holding it in memory.
pub fn digest_of(mut reader: impl std::io::Read) -> std::io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    std::io::copy(&mut reader, &mut hasher)?;
    Ok(hex(hasher.finalize()))
}

fn hex(hash: blake3::Hash) -> String {
    hash.to_hex()[..32].to_owned()
}
