//! The processes that the agent has left running, which are still the agent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use wf_base::process;

/// The agent's shell has this, and so has whatever that starts.
const AGENTS_MARK: &str = "WF_AGENT=1";

/// How much each has written so far, by its id, where the system tells.
pub type Counts = BTreeMap<u32, Option<u64>>;

/// Those that work in the work tree at `top`.
pub fn count(top: &Path) -> Counts {
    process::marked_in(AGENTS_MARK, top).into_iter().map(|it| (it.pid, it.written)).collect()
}

/// What they have written since they were counted.
#[derive(Default)]
pub struct Output {
    bytes: u64,
    open_files: BTreeSet<PathBuf>,
}

impl Output {
    pub fn since(mut before: Counts, top: &Path) -> Self {
        let mut output = Self::default();
        if before.is_empty() {
            return output;
        }
        for process in process::marked_in(AGENTS_MARK, top) {
            let earlier = before.remove(&process.pid).flatten().unwrap_or(0);
            let bytes = process.written.map_or(u64::MAX, |now| now.saturating_sub(earlier));
            output.bytes = output.bytes.saturating_add(bytes);
            output.open_files.extend(process.open_files);
        }
        // One that has ended may have written anything.
        if !before.is_empty() {
            output.bytes = u64::MAX;
        }
        output
    }

    /// A server logs a line whenever the person saves a file, which is too little to be that file.
    pub fn may_explain(&self, file: &Path, size: u64) -> bool {
        self.bytes > 0 && (self.bytes >= size || self.open_files.contains(file))
    }
}
