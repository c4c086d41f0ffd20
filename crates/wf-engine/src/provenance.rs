//! Which uncommitted content came from wf, or from the checks, and so is nobody's work.
//!
//! It is kept for the clone and not for one workflow, since `wf memory add` can come before a
//! start. If it is lost, those files are reviewed or asked about like any others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wf_base::file::{self, Lock};
use wf_base::process::Cancel;
use wf_base::{Project, RepoPath};
use wf_git::Repo;
use wf_state::{Blob, Mode};

use crate::Workspace;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Provenance {
    /// For each file that wf wrote: the content that it found there, then each that it left.
    pub written: BTreeMap<RepoPath, Vec<Blob>>,
    /// Files and folders that the checks make. While untracked, they count as ignored.
    pub reports: BTreeSet<RepoPath>,
    /// The same for files that get a new name in every run, as [`name_pattern`] gives them.
    pub report_patterns: BTreeSet<String>,
    /// Files that the checks change in every run: the content handed in, and the content left.
    pub rewritten: BTreeMap<RepoPath, (Blob, Blob)>,
    /// Files that the checks write again without changing them.
    pub touched: BTreeSet<RepoPath>,
}

/// The stored [`Provenance`], which no other process can change while this is held.
pub struct Ledger {
    pub provenance: Provenance,
    path: PathBuf,
    _lock: Lock,
}

impl Ledger {
    pub fn open(project: &Project) -> Result<Self> {
        let lock = Lock::acquire(&project.make_state_dir()?.join("provenance.lock"))?;
        let path = project.state_dir.join("provenance.json");
        let stored = std::fs::read(&path).unwrap_or_default();
        let provenance = serde_json::from_slice(&stored).unwrap_or_default();
        Ok(Self { provenance, path, _lock: lock })
    }

    pub fn save(&self) -> Result<()> {
        Ok(file::write_atomic(&self.path, &serde_json::to_vec(&self.provenance)?)?)
    }
}

impl Provenance {
    /// Notes that wf changed `path` from `before` to `after`.
    pub fn note_write(&mut self, path: &RepoPath, before: Blob, after: Blob) {
        if before == after {
            return;
        }
        let versions = self.written.entry(path.to_owned()).or_default();
        // Somebody else has changed the file since wf last wrote it, so what is there is theirs.
        if versions.last() != Some(&before) {
            *versions = vec![before];
        }
        versions.push(after);
    }

    /// If `now` is what wf left at `path`: the content that wf's writes are on top of. `committed`
    /// is the content that needs no review.
    pub fn under_own_writes(&self, path: &RepoPath, now: &Blob, committed: &Blob) -> Option<Blob> {
        let versions = self.written.get(path)?;
        if versions.last() != Some(now) || now == committed {
            return None;
        }
        if versions.contains(committed) {
            Some(committed.clone())
        } else {
            versions.first().cloned()
        }
    }

    /// Whether the checks make the untracked file at `path`.
    pub fn is_report(&self, path: &RepoPath) -> bool {
        path.is_within(&self.reports)
            || (!self.report_patterns.is_empty()
                && self.report_patterns.contains(&name_pattern(path)))
    }
}

/// `path` with each number or hash in its name replaced, as in `out/run-*.xml`.
pub fn name_pattern(path: &str) -> String {
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    let mut pattern = path[..name_start].to_owned();
    for piece in path[name_start..].split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let digits = word.chars().filter(char::is_ascii_digit).count();
        if digits * 3 > word.len() {
            pattern.push('*');
            pattern += &piece[word.len()..];
        } else {
            pattern += piece;
        }
    }
    pattern
}

/// Runs `write`, and notes what it did to wf's settings and memory files as wf's own.
///
/// `write` returns the paths that it wrote, from the project's root, beside its result.
pub fn noting_writes<T>(
    workspace: &Workspace,
    write: impl FnOnce() -> Result<(T, Vec<String>)>,
) -> Result<T> {
    // With no git there is nothing to commit the files, and no id to give their content.
    let Some(repo) = repo_for_ids(workspace) else { return Ok(write()?.0) };
    let mut ledger = Ledger::open(&workspace.project)?;
    let before = repo.store_files(&editable_files(workspace));
    let (result, written) = write()?;
    let written: Vec<_> = written.iter().filter_map(|path| workspace.note_from_top(path)).collect();
    match (before, repo.store_files(&written)) {
        (Ok(mut before), Ok(after)) => {
            for (path, after) in after {
                ledger.provenance.note_write(&path, before.remove(&path).flatten(), after);
            }
            ledger.save()?;
        }
        (Err(error), _) | (_, Err(error)) => log::warn!("{written:?} will be reviewed: {error}"),
    }
    Ok(result)
}

fn repo_for_ids(workspace: &Workspace) -> Option<Repo> {
    let mode = match workspace.workflow_under_way().and_then(|workflow| workflow.tracking) {
        Some(tracking) => tracking.mode,
        None if workspace.project.repository.is_some() => Mode::Observes,
        None => return None,
    };
    workspace.repo(mode, &Cancel::default()).ok()
}

/// The files that wf edits in place, from the top of the work tree.
fn editable_files(workspace: &Workspace) -> Vec<RepoPath> {
    let mut files = workspace.notes().memory_files_in_project();
    files.push(Project::SETTINGS.to_owned());
    files.iter().map(|path| workspace.path_from_top(path)).collect()
}
