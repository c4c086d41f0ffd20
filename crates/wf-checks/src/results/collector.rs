//! Asking test runners for reports, and gathering them.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use tempfile::TempDir;
use wf_base::process::{self, Options};

use super::{Results, cargo, go, javascript, junit, sum, unittest};
use crate::Place;
use crate::script::{Step, quote};

/// pytest expands variables in this path. The variable is set only inside a test, so a run of
/// pytest that a test starts reports somewhere else.
const PYTEST_REPORT: &str = "${PYTEST_CURRENT_TEST}/pytest.xml";
const NODE_HOOK: &str = "hook.cjs";

/// Gathers the results of one run. Its folder is outside the project, where every view reaches it.
pub(crate) struct Collector {
    folder: TempDir,
    pytest_runs: Cell<usize>,
}

impl Collector {
    pub fn new(temp_dir: &Path) -> io::Result<Self> {
        let folder = TempDir::with_prefix_in("wf-results-", temp_dir)?;
        fs::write(folder.path().join(NODE_HOOK), include_str!("hook.cjs"))?;
        Ok(Self { folder, pytest_runs: Cell::new(0) })
    }

    /// Has the runners that `shell` starts report to this collector. `steps` are what it is known
    /// to start.
    pub fn ask(&self, shell: &mut Command, steps: &[Step<'_>]) {
        let mut add = |variable: &str, earlier: Option<String>, options: &str| {
            let earlier = env::var(variable).ok().or(earlier).unwrap_or_default();
            shell.env(variable, format!("{earlier} {options}").trim_start());
        };
        let report = quote(&self.path(PYTEST_REPORT).to_string_lossy());
        // With the newer format, a test that records a property gets a warning.
        let options = format!("--junitxml={report} -o junit_family=xunit1 --maxfail=0");
        add("PYTEST_ADDOPTS", None, &options);
        add("TOX_OVERRIDE", None, ";testenv.pass_env+=PYTEST_ADDOPTS");
        if steps.iter().any(|step| ["go", "gotestsum"].contains(&step.program())) {
            // Unlike `-json` and `-v`, this means nothing to Go's other commands.
            add("GOFLAGS", stored_go_flags(), "-test.v");
        }
        if let Some(options) = javascript::node_options(steps, &self.path(NODE_HOOK)) {
            add("NODE_OPTIONS", None, &options);
            shell.env("WF_NODE_OPTIONS", options);
        }
        shell.env("NEXTEST_STATUS_LEVEL", "skip");
        shell.env_remove("PYTEST_CURRENT_TEST");
    }

    /// Keeps pytest's report from the next run of pytest in the same command. Call it whenever
    /// there is output, since pytest prints its totals after it has written the report.
    pub fn set_aside(&self) {
        let number = self.pytest_runs.get();
        if fs::rename(self.path(PYTEST_REPORT), self.path(&format!("{number:04}.xml"))).is_ok() {
            self.pytest_runs.set(number + 1);
        }
    }

    /// Whether a runner has written a report here.
    pub fn has_reports(&self) -> bool {
        let mut entries = fs::read_dir(self.folder.path()).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name() != NODE_HOOK)
    }

    /// Whether `output` names the collector's files, as a runner that refuses them does.
    pub fn is_named_in(&self, output: &str) -> bool {
        output.contains(&*self.folder.path().to_string_lossy())
    }

    /// The results, if any runner is known, and the output without what the collector added to it.
    pub fn read(&self, printed: &str, root: &Path, place: &dyn Place) -> (Option<Results>, String) {
        self.set_aside();
        let entries = fs::read_dir(self.folder.path()).into_iter().flatten().flatten();
        let mut reports: Vec<_> = entries.map(|entry| entry.path()).collect();
        reports.sort();
        let mut parts = Vec::new();
        for path in reports {
            let text = place.translate(fs::read_to_string(&path).unwrap_or_default());
            parts.extend(junit::read(&text).or_else(|| javascript::read(&text, root)));
        }
        let is_own = |line: &&str| !parts.is_empty() && self.is_named_in(line);
        let printed = Vec::from_iter(printed.lines().filter(|line| !is_own(line))).join("\n");
        parts.extend([cargo::read, unittest::read].iter().filter_map(|read| read(&printed)));
        let (of_go, printed) = go::read(&printed);
        (sum(parts.into_iter().chain(of_go)), printed)
    }

    /// The results in the JUnit reports that were written below `folder` since the run began.
    pub fn read_reports_in(&self, folder: &Path) -> Option<Results> {
        let began = self.path(NODE_HOOK).metadata().ok()?.modified().ok()?;
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false).sort_by_file_name(Ord::cmp).filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            !matches!(&*name, ".git" | "node_modules" | ".venv" | "venv" | "vendor")
        });
        let is_new_report = |path: &PathBuf| {
            path.extension().is_some_and(|it| it == "xml")
                && path.metadata().and_then(|it| it.modified()).is_ok_and(|time| time >= began)
        };
        let reports = walk.build().flatten().map(|entry| entry.into_path()).filter(is_new_report);
        sum(reports.filter_map(|path| junit::read(&wf_base::file::read_text(&path).ok()??)))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// The flags from `go env -w`, which the variable would replace.
fn stored_go_flags() -> Option<String> {
    let options = Options { timeout: Some(Duration::from_secs(10)), ..Options::default() };
    let finished = process::run(Command::new("go").args(["env", "GOFLAGS"]), options).ok()?;
    Some(String::from_utf8_lossy(&finished.stdout).trim().to_owned())
}
