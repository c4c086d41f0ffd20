//! Running the checks: `run` runs one and judges it, and `remembered` spares running it again.
//! `reproduce` runs a reviewer's script.

mod remembered;
mod reproduce;
mod run;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wf_base::TreeId;
use wf_base::process::Cancel;
use wf_state::{Check, CheckOutcome, CheckResult, Tests};

use crate::cache::Cache;
use crate::results::Results;
use crate::schedule::may_build;
use crate::tree::Tree;
use crate::{Error, narrow, strict};

/// The shell text that a command comes to, for the project as it is now.
#[derive(Clone, Debug)]
pub struct Script {
    command: String,
    text: String,
    for_whole_project: String,
}

impl Script {
    /// With `changed`, given from `root`, a detected command covers only those files' packages.
    pub fn new(check: &Check, root: &Path, changed: Option<&[String]>) -> Self {
        let tree = Tree::new(root);
        let fitted = |changed| strict::past_failures(&narrow::command(check, &tree, changed));
        let for_whole_project = fitted(&[]);
        let text = match changed {
            Some(changed) => fitted(changed),
            None => for_whole_project.clone(),
        };
        Self { command: check.command.clone(), text, for_whole_project }
    }

    pub(crate) fn literal(text: String) -> Self {
        Self { command: text.clone(), for_whole_project: text.clone(), text }
    }

    /// What runs.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether `result`, which is of this command, shows that every package passes it.
    pub fn passed_in_full(&self, result: &CheckResult) -> bool {
        result.outcome == CheckOutcome::Passed && result.ran == self.for_whole_project
    }
}

/// `check` as a person would type it. A detected command is run from the project's virtual
/// environment, and would fail as listed.
pub fn spelled(check: &Check, root: &Path) -> String {
    let fitted = narrow::command(check, &Tree::new(root), &[]);
    if fitted.contains("venv/bin/") { fitted } else { check.command.clone() }
}

/// News of one command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// The shell text that runs.
    pub command: String,
    /// How it ended; none when it starts.
    pub outcome: Option<CheckOutcome>,
}

/// One run of a script, with more than a workflow keeps of it.
#[derive(Serialize, Deserialize)]
pub struct Run {
    /// What the workflow keeps.
    pub result: CheckResult,
    #[serde(skip)]
    pub(crate) printed: String,
    pub(crate) results: Option<Results>,
}

/// Where a command runs. A path is the project's root on disk.
pub trait Place {
    /// Makes `shell` run `script` here. The script has to be its last argument.
    fn enter(&self, shell: &mut Command, script: &str);

    /// `output`, with any paths of this place written as the project's.
    fn translate(&self, output: String) -> String {
        output
    }

    /// A folder outside the project that commands here can write in, if it is not the usual one.
    fn temp_dir(&self) -> Option<&Path> {
        None
    }

    /// The folder in which to look for what a command has written here, if it is not the project's.
    fn writes(&self) -> Option<&Path> {
        None
    }
}

impl Place for &Path {
    fn enter(&self, shell: &mut Command, script: &str) {
        shell.arg(script).current_dir(self);
    }
}

/// Runs commands one at a time, and remembers passes when it is told to.
pub struct Runner<'a> {
    root: &'a Path,
    cache: Cache<'a>,
    timeout: Duration,
    cancel: &'a Cancel,
    screen: Box<dyn Fn(String) -> String + 'a>,
}

impl<'a> Runner<'a> {
    /// `cache_dir` is for remembered passes and long output, and is made if missing.
    pub fn new(root: &'a Path, cache_dir: &'a Path, timeout: Duration, cancel: &'a Cancel) -> Self {
        Self {
            root,
            cache: Cache { root, folder: cache_dir },
            timeout,
            cancel,
            screen: Box::new(|it| it),
        }
    }

    /// This runner, with all that a command prints put through `screen` before it is kept or shown.
    pub fn screened_by(self, screen: impl Fn(String) -> String + 'a) -> Self {
        Self { screen: Box::new(screen), ..self }
    }

    /// This runner with a time-out no longer than `patience`.
    pub fn waiting_at_most(self, patience: Duration) -> Self {
        Self { timeout: self.timeout.min(patience), ..self }
    }

    /// `text` from a test or from the source, fit to be kept and shown.
    pub(crate) fn quote(&self, text: &str, limit: usize) -> String {
        wf_base::text::gist(&(self.screen)(text.to_owned()), limit)
    }

    /// Runs every script on `tree` in turn, also after one fails. `on_line` gets a script and its
    /// latest line of output.
    pub fn run_all(
        &self,
        scripts: &[Script],
        tree: &TreeId,
        place: &dyn Place,
        on_news: &dyn Fn(Progress),
        on_line: &dyn Fn(&Script, &str),
    ) -> Result<Vec<CheckResult>, Error> {
        let mut results = Vec::new();
        for script in scripts {
            on_news(Progress { command: script.text.clone(), outcome: None });
            // A later command may need what this one builds, which may be gone or of another tree.
            let is_last = results.len() + 1 == scripts.len();
            let result = match self.remembered(tree, script) {
                Some(result) if is_last || !may_build(script, self.root) => result,
                _ => {
                    let Run { mut result, results, .. } =
                        self.run(script, place, &|line| on_line(script, line))?;
                    if let (Tests::Read(tally), Some(results)) = (&mut result.tests, &results) {
                        tally.record = self.cache.keep_by_content("tests", results);
                    }
                    result
                }
            };
            on_news(Progress { command: script.text.clone(), outcome: Some(result.outcome) });
            results.push(result);
        }
        Ok(results)
    }
}
