//! What several crates need to know about git without running it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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
