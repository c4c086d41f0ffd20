//! What several crates need to know about git without running it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::{CommitId, RepoPath};

/// What is checked out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The branch, without `refs/heads/`; `None` when HEAD is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<CommitId>,
}

/// Another repository that this one knows by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remote {
    /// Such as "origin".
    pub name: String,
    /// Its address, without credentials.
    pub url: String,
}

/// A file or folder that a person should look at before it is reviewed or committed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sensitive<Why = String> {
    /// Where it is.
    pub path: RepoPath,
    /// The content that was judged, so that a permission can lapse when it changes. A folder and a
    /// deleted file have none.
    pub blob: Option<String>,
    /// What is wrong with it, by default as a clause. It never quotes the file.
    pub why: Why,
}

/// These are set when wf is started from a hook or an alias. Each would point git at another
/// repository, or change its answers.
const INHERITED: [&str; 15] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];

/// Makes every git that `command` runs go by its working directory alone.
pub fn forget_inherited_repository(command: &mut Command) {
    for name in INHERITED {
        command.env_remove(name);
    }
}

/// The git directory of the work tree whose top is `folder`; `None` if it is not such a top.
pub fn git_dir(folder: &Path) -> Option<PathBuf> {
    let dot_git = folder.join(".git");
    if dot_git.is_dir() {
        return fs::canonicalize(dot_git).ok();
    }
    // In a linked work tree or a submodule, `.git` is a file that names the directory.
    let link = fs::read_to_string(dot_git).ok()?;
    fs::canonicalize(folder.join(link.strip_prefix("gitdir:")?.trim())).ok()
}

/// The directory that linked work trees share. For the main work tree it is `git_dir` itself.
pub fn common_dir(git_dir: &Path) -> PathBuf {
    fs::read_to_string(git_dir.join("commondir"))
        .and_then(|link| fs::canonicalize(git_dir.join(link.trim_end())))
        .unwrap_or_else(|_| git_dir.to_owned())
}

/// A byte that is not UTF-8 is written as the private-use character this far above it.
const ESCAPE_BASE: u32 = 0x10FF00;

fn escape(byte: u8) -> char {
    char::from_u32(ESCAPE_BASE + u32::from(byte)).expect("the last plane ends at U+10FFFF")
}

fn unescape(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPE_BASE)?).ok().filter(|b| !b.is_ascii())
}

/// Git's bytes as text, with nothing lost: a stray byte becomes one of U+10FF80 to U+10FFFF.
pub fn decode(bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes)
        && text.is_ascii()
    {
        return text.to_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match unescape(character) {
                Some(_) => text.extend(character.to_string().bytes().map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(escape));
    }
    text
}

/// The bytes that [`decode`] made `text` from.
pub fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match unescape(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// The file name that [`decode`] made `text` from.
pub fn to_path(text: &str) -> PathBuf {
    OsString::from_vec(encode(text)).into()
}
