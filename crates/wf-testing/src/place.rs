//! A throwaway project.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// These keep the person's own git configuration out of a command.
pub const GIT_VARIABLES: [(&str, &str); 6] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_AUTHOR_NAME", "Test"),
    ("GIT_AUTHOR_EMAIL", "test@example.invalid"),
    ("GIT_COMMITTER_NAME", "Test"),
    ("GIT_COMMITTER_EMAIL", "test@example.invalid"),
];

/// A repository with one commit on `main`, a folder for a remote, a home and a temp folder.
pub struct Place {
    _removed_on_drop: tempfile::TempDir,
    /// The folder that holds all the rest.
    pub base: PathBuf,
    /// The repository's work tree.
    pub root: PathBuf,
}

impl Place {
    /// Makes one, in which `docs/checks` and `.pi` hold wf's files.
    pub fn create() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = fs::canonicalize(folder.path()).unwrap();
        let place = Self { root: base.join("shop"), base, _removed_on_drop: folder };
        place.sh(
            &place.base,
            "mkdir home temp && git init -q --bare remote.git && git init -q -b main shop && cd shop
            mkdir -p .pi docs/checks src .git/wf
            echo {} > .pi/workflow-settings.json; echo x > docs/checks/a.md; echo x > .git/wf/state
            echo hello > README.md; echo > src/lib.rs; printf '/target\\nbuild/\\n.env\\n' > .gitignore
            git add -A; git commit -qm first; git remote add origin ../remote.git",
        );
        place
    }

    /// Runs `script`, which has to succeed, and returns what it printed.
    pub fn sh(&self, folder: &Path, script: &str) -> String {
        let mut shell = Command::new("bash");
        shell.args(["-ec", script]).current_dir(folder).envs(GIT_VARIABLES);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
