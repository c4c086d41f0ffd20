//! Remembered passes and long output. Any of it may be missing: the command then runs again.

use std::fs;
use std::path::PathBuf;

use wf_state::{Check, CheckOutcome, CheckResult};

use super::Request;

const KEPT_FILES: usize = 100;
const PREFIX: &str = "preflight-";

pub(super) struct Cache<'a>(&'a Request<'a>);

impl<'a> Cache<'a> {
    pub fn of(request: &'a Request<'a>) -> Self {
        Self(request)
    }

    pub fn pass(&self, check: &Check, ran: &str) -> Option<CheckResult> {
        let stored = fs::read(self.path(self.0.tree, ran, "json")).ok()?;
        let result: CheckResult = serde_json::from_slice(&stored).ok()?;
        (result.outcome == CheckOutcome::Passed && result.ran == ran).then(|| CheckResult {
            command: check.command.clone(),
            cached: true,
            ..result
        })
    }

    pub fn keep_pass(&self, result: &CheckResult) {
        if let Some(bytes) = serde_json::to_vec(result).ok().filter(|_| !self.0.tree.is_empty()) {
            self.keep(self.path(self.0.tree, &result.ran, "json"), &bytes);
        }
    }

    /// Each command has one log, of its latest long failure.
    pub fn keep_log(&self, ran: &str, printed: &str) -> Option<PathBuf> {
        self.keep(self.path("", ran, "log"), printed.as_bytes())
    }

    fn path(&self, tree: &str, ran: &str, extension: &str) -> PathBuf {
        let key = wf_base::digest(format!("{}\0{tree}\0{ran}", self.0.root.display()).as_bytes());
        self.0.cache_dir.join(format!("{PREFIX}{key}.{extension}"))
    }

    fn keep(&self, path: PathBuf, bytes: &[u8]) -> Option<PathBuf> {
        let mut own: Vec<_> = (fs::read_dir(self.0.cache_dir).into_iter().flatten().flatten())
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        own.sort();
        for (_, oldest) in own.iter().rev().skip(KEPT_FILES) {
            let _ = fs::remove_file(oldest);
        }
        wf_base::file::write_atomic(&path, bytes).ok().map(|()| path)
    }
}
