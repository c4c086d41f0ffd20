//! The guard through its public API.

#[cfg(target_os = "linux")]
mod confinement;
mod corpus;
mod policy;
mod robustness;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A repository with one commit on `main`, a folder for a remote, a home and a temp folder.
struct Place {
    _guard: tempfile::TempDir,
    base: PathBuf,
    root: PathBuf,
}

impl Place {
    fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let base = fs::canonicalize(guard.path()).unwrap();
        let place = Self { root: base.join("shop"), base, _guard: guard };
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

    /// Keeps the person's own git configuration out of `command`.
    fn isolate<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    fn sh(&self, folder: &Path, script: &str) -> String {
        let mut shell = Command::new("bash");
        let output =
            self.isolate(shell.args(["-ec", script]).current_dir(folder)).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
