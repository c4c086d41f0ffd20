//! A view of a tree: commands see that tree and the project's ignored files, and none of their
//! writes is kept.
//!
//! Where Linux allows it, the view is an `overlay` over the project's own path. Elsewhere it is a
//! `copy` at another path. `tools` keeps build tools from reaching past either. The person's files
//! are never swapped in place.

mod copy;
mod lasting;
#[cfg(target_os = "linux")]
mod overlay;
mod scratch;
mod tools;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use wf_base::process::Cancel;
use wf_base::{RepoPath, TreeId};
use wf_checks::Place;
use wf_git::Export;
use wf_state::{CheckOutcome, CheckResult};

pub use self::lasting::{ScratchCopy, scratch_copy};
use self::scratch::Scratch;
use crate::checkout::Checkout;

/// Why there is no view that could be trusted, as a clause.
#[derive(Debug)]
pub struct Unavailable(pub String);

pub struct View {
    way: Way,
    /// The top of the real work tree.
    top: PathBuf,
    /// The project's root, as commands see it.
    root: PathBuf,
    /// The folder that takes the commands' writes, laid out like the work tree.
    writes: PathBuf,
    /// Whatever in `writes` has changed after this was written by a command.
    ready_at: (i64, i64),
    variables: Vec<(OsString, OsString)>,
    _scratch: Scratch,
}

enum Way {
    #[cfg(target_os = "linux")]
    Overlay(Vec<wf_base::mount::Overlay>),
    Copy,
}

impl View {
    /// The best view of `tree` that `scripts` can be trusted in.
    pub fn of(
        checkout: &Checkout<'_>,
        tree: &TreeId,
        scripts: &[&str],
        cancel: &Cancel,
    ) -> Result<Result<Self, Unavailable>> {
        #[cfg(target_os = "linux")]
        if !tools::hands_work_to_a_service(scripts, &checkout.workspace.project.root)
            && let Some(view) = overlay::view(checkout, tree)?
        {
            log::debug!("viewing {tree} through an overlay in {}", view.writes.display());
            return Ok(Ok(view));
        }
        Self::copy_of(checkout, tree, scripts, cancel)
    }

    pub fn copy_of(
        checkout: &Checkout<'_>,
        tree: &TreeId,
        scripts: &[&str],
        cancel: &Cancel,
    ) -> Result<Result<Self, Unavailable>> {
        let view = copy::view(checkout, tree, scripts, cancel)?;
        log::debug!("viewing {tree} in a copy: {:?}", view.as_ref().map(|view| &view.writes));
        Ok(view)
    }

    /// Whether a command has written the file at `path`, or written in the folder there.
    pub fn was_written(&self, path: &RepoPath) -> bool {
        let metadata = self.writes.join(path.to_path()).symlink_metadata();
        metadata.is_ok_and(|it| (it.ctime(), it.ctime_nsec()) > self.ready_at)
    }

    /// The paths directly in `folder` that a command has written.
    pub fn written_in(&self, folder: &RepoPath) -> Vec<RepoPath> {
        let entries = fs::read_dir(self.writes.join(folder.to_path())).into_iter().flatten();
        let paths = entries
            .flatten()
            .map(|entry| folder.join(&RepoPath::from_bytes(entry.file_name().as_encoded_bytes())));
        paths.filter(|path| self.was_written(path)).collect()
    }

    pub fn is_copy(&self) -> bool {
        matches!(self.way, Way::Copy)
    }

    /// Whether a failure looks like the overlay's doing: a folder cannot be renamed in one.
    pub fn may_have_caused(&self, result: &CheckResult) -> bool {
        !self.is_copy()
            && result.outcome == CheckOutcome::Failed
            && ["EXDEV", "ross-device link"].iter().any(|sign| result.output.contains(sign))
    }
}

impl Place for View {
    fn enter(&self, shell: &mut Command, script: &str) {
        shell.envs(self.variables.iter().cloned());
        match &self.way {
            #[cfg(target_os = "linux")]
            Way::Overlay(overlays) => {
                wf_base::mount::Overlay::mount_for(shell.arg(script), overlays, &self.root);
            }
            Way::Copy => {
                let script = tools::relocate(script, &self.top, &self.writes);
                shell.arg(script).current_dir(&self.root);
            }
        }
    }

    fn translate(&self, output: String) -> String {
        tools::relocate(&output, &self.writes, &self.top)
    }
}

/// The paths to hide so that the export's absent files are gone. A folder that holds nothing else
/// goes as a whole: an empty one would still be a Python package, or match a workspace's pattern.
fn hidden_paths(top: &Path, export: &Export) -> BTreeSet<PathBuf> {
    let absent: BTreeSet<_> = export.absent.iter().map(RepoPath::to_path).collect();
    let needed: BTreeSet<_> = export.written.iter().flat_map(RepoPath::folders).collect();
    let mut kept_folders = BTreeSet::new();
    let mut hidden = BTreeSet::new();
    'paths: for path in &export.absent {
        for folder in path.folders() {
            if hidden.contains(&folder.to_path()) {
                continue 'paths;
            }
            if needed.contains(&folder) || kept_folders.contains(&folder) {
                continue;
            }
            if holds_only(top, &folder.to_path(), &absent) {
                hidden.insert(folder.to_path());
                continue 'paths;
            }
            kept_folders.insert(folder);
        }
        hidden.insert(path.to_path());
    }
    hidden
}

fn holds_only(top: &Path, folder: &Path, files: &BTreeSet<PathBuf>) -> bool {
    let Ok(entries) = fs::read_dir(top.join(folder)) else { return false };
    entries.flatten().all(|entry| {
        let path = folder.join(entry.file_name());
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        files.contains(&path)
            || entry.file_name() == "__pycache__"
            || (is_folder && holds_only(top, &path, files))
    })
}
