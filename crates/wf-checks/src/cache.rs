//! Remembered passes and long output. Any of it may be missing: the command then runs again.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

const KEPT_FILES: usize = 200;
const PREFIX: &str = "preflight-";
/// Part of every key. It changes when a pass comes to mean more, so that older ones are not used.
const MEANING_OF_A_PASS: u32 = 3;

pub(crate) struct Cache<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
}

impl Cache<'_> {
    /// What [`Self::keep_value`] kept of this `kind`, for `script` on `tree`.
    pub fn value<T: DeserializeOwned>(&self, tree: &str, script: &str, kind: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(tree, script, kind)).ok()?).ok()
    }

    pub fn keep_value(&self, tree: &str, script: &str, kind: &str, value: &impl Serialize) {
        let bytes = serde_json::to_vec(value).expect("a result has only text and numbers");
        self.keep(self.path(tree, script, kind), &bytes);
    }

    /// Returns what [`Self::value`] finds it by in place of a tree, with an empty script.
    pub fn keep_by_content(&self, kind: &str, value: &impl Serialize) -> String {
        let bytes = serde_json::to_vec(value).expect("a result has only text and numbers");
        let content = wf_base::digest(&bytes);
        self.keep(self.path(&content, "", kind), &bytes);
        content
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
