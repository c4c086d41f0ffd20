//! Remembered passes and long output. Any of it may be missing: the command then runs again.

use std::fs;
use std::path::{Path, PathBuf};

use wf_state::{CheckOutcome, CheckResult, Proof};

const KEPT_FILES: usize = 100;
const PREFIX: &str = "preflight-";
/// Part of every key. It changes when a pass comes to mean more, so that older ones are not used.
const MEANING_OF_A_PASS: u32 = 2;

pub(crate) struct Cache<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
}

impl Cache<'_> {
    pub fn pass(&self, tree: &str, script: &str) -> Option<CheckResult> {
        let stored = fs::read(self.path(tree, script, "json")).ok()?;
        let result: CheckResult = serde_json::from_slice(&stored).ok()?;
        if result.outcome != CheckOutcome::Passed || result.ran != script {
            return None;
        }
        Some(CheckResult { cached: true, ..result })
    }

    pub fn keep_pass(&self, tree: &str, result: &CheckResult) {
        let bytes = serde_json::to_vec(result).expect("a result has only text and numbers");
        self.keep(self.path(tree, &result.ran, "json"), &bytes);
    }

    pub fn proof(&self, tree: &str, script: &str) -> Option<Proof> {
        serde_json::from_slice(&fs::read(self.path(tree, script, "proof")).ok()?).ok()
    }

    pub fn keep_proof(&self, tree: &str, script: &str, proof: &Proof) {
        let bytes = serde_json::to_vec(proof).expect("a proof has only text");
        self.keep(self.path(tree, script, "proof"), &bytes);
    }

    /// Logs are named by their content, so that a later run does not replace one that was quoted.
    pub fn keep_log(&self, script: &str, printed: &str) -> Option<PathBuf> {
        let content = wf_base::digest(printed.as_bytes());
        self.keep(self.path(&content, script, "log"), printed.as_bytes())
    }

    fn path(&self, version: &str, script: &str, extension: &str) -> PathBuf {
        let key = format!("{MEANING_OF_A_PASS}\0{}\0{version}\0{script}", self.root.display());
        self.folder.join(format!("{PREFIX}{}.{extension}", wf_base::digest(key.as_bytes())))
    }

    fn keep(&self, path: PathBuf, bytes: &[u8]) -> Option<PathBuf> {
        self.forget_oldest();
        wf_base::file::write_atomic(&path, bytes).ok()?;
        Some(path)
    }

    fn forget_oldest(&self) {
        let mut files = Vec::new();
        for entry in fs::read_dir(self.folder).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified())
            {
                files.push((modified, entry.path()));
            }
        }
        files.sort();
        for (_, path) in files.iter().rev().skip(KEPT_FILES) {
            let _ = fs::remove_file(path);
        }
    }
}
