//! The crate as its callers meet it.

mod coverage;
mod detection;
mod failures;
mod narrowing;
mod proof;
mod running;

use std::path::Path;
use std::time::Duration;

use wf_base::TreeId;
use wf_base::process::Cancel;
use wf_checks::{Error, Runner, Script};
use wf_state::{Check, CheckResult, Settings};

struct Project {
    dir: tempfile::TempDir,
    timeout: Duration,
    cancel: Cancel,
}

impl Project {
    fn of(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in files {
            wf_base::file::write_atomic(&dir.path().join(name), text.as_bytes()).unwrap();
        }
        Self { dir, timeout: Duration::from_secs(300), cancel: Cancel::default() }
    }

    fn root(&self) -> &Path {
        self.dir.path()
    }

    fn detected(&self) -> Vec<Check> {
        wf_checks::commands(&Settings::default().preflight, &[], self.root())
    }

    /// Runs `checks` as if the files were the tree with that id, and remembers the passes.
    fn run_on(&self, tree: &str, checks: &[Check]) -> Result<Vec<CheckResult>, Error> {
        let tree = &TreeId::new(tree);
        let root = self.root();
        let cache_dir = root.join(".cache");
        let runner = Runner::new(root, &cache_dir, self.timeout, &self.cancel);
        let scripts: Vec<_> = checks.iter().map(|check| Script::new(check, root, None)).collect();
        let results = runner.run_all(&scripts, tree, &root, &|_| (), &|_, _| ())?;
        for result in &results {
            runner.remember(tree, result);
        }
        Ok(results)
    }

    fn run(&self, checks: &[Check]) -> Vec<CheckResult> {
        self.run_on("one", checks).unwrap()
    }

    fn shell(&self, command: &str) -> CheckResult {
        self.run(&[configured(command)]).remove(0)
    }

    /// What the last detected command becomes.
    fn narrowed(&self, changed: &[&str]) -> String {
        let changed: Vec<_> = changed.iter().map(|it| it.to_string()).collect();
        let check = self.detected().pop().unwrap();
        Script::new(&check, self.root(), Some(&changed)).text().replace(" --no-fail-fast", "")
    }
}

fn configured(command: &str) -> Check {
    Check { command: command.to_owned(), detected: false }
}
