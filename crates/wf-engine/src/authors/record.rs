//! What the last look found, and who has had the turn since.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wf_base::{CommitId, Project, RepoPath, TreeId, file};
use wf_git::{MAX_FILE_BYTES, Tip};
use wf_state::{Blob, Edit, Notice, Share};

use super::processes;
use super::uncommitted::Written;

/// If it is lost, the person's share is still in the workflow, and the rest is taken for the work.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    workflow: String,
    /// HEAD's tree; none before the first look.
    pub head: Option<TreeId>,
    /// Whether HEAD was not where wf had left it, so that its way back is somebody else's move too.
    pub had_moved: bool,
    /// The files that are not as committed, and the ignored ones that may be worth saving.
    pub files: BTreeMap<RepoPath, Sighting>,
    /// The ignored files and folders, as git lists them.
    pub ignored: BTreeSet<RepoPath>,
    /// The branches and stash entries, each with its commit and whether it is the person's.
    pub tips: Vec<(Tip, CommitId, bool)>,

    /// Whether every change since is the work.
    pub takes_every_change: bool,
    /// The agent's calls that have not ended, by their ids.
    pub calls: BTreeMap<String, Reach>,
    /// The processes that the agent has left running, and how much each had written.
    pub left_running: processes::Counts,

    /// What the agent's calls have named so far.
    pub named: BTreeSet<RepoPath>,
    /// The person's share in each earlier content of a file. It is the same when that comes back.
    pub known: BTreeMap<RepoPath, BTreeMap<String, Option<Share>>>,
    /// The person's changes that are stashed or destroyed, and may come back among others.
    pub away: Vec<(RepoPath, Edit)>,
    /// The digest of each file of the person's, under whatever name it turns up.
    pub persons: BTreeSet<String>,
    /// The digest of each file that the safe has.
    pub safe: BTreeMap<RepoPath, String>,
    /// When the first look was taken.
    #[serde(default)]
    pub since: Option<SystemTime>,
    /// The ignored files that the agent has written.
    #[serde(default)]
    pub written: BTreeMap<RepoPath, Written>,
    /// What the looks have found, and nobody has been told.
    pub untold: Vec<Notice>,

    /// As it is stored, so that it is not written for nothing.
    #[serde(skip)]
    stored: Vec<u8>,
}

/// What one call may change.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    /// The files and folders that it plainly writes.
    pub named: BTreeSet<RepoPath>,
    /// Whether it may write any other.
    pub is_unbounded: bool,
}

/// A file at one look.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sighting {
    /// Its inode and times, if it is old enough for a later write to change them.
    pub stamp: Option<[i64; 4]>,
    /// It tells contents apart without git, and is empty if there is no file.
    pub digest: String,
    pub size: u64,
    pub is_ignored: bool,
    /// Git's id for it. An ignored file has none.
    pub blob: Blob,
    /// The same without what wf has added to it.
    pub judged: Blob,
    /// What HEAD had there.
    pub committed: Blob,
}

impl Record {
    pub fn load(project: &Project, workflow: &str) -> Self {
        let stored = fs::read(path_in(project)).unwrap_or_default();
        match serde_json::from_slice::<Self>(&stored) {
            Ok(record) if record.workflow == workflow => Self { stored, ..record },
            _ => Self { workflow: workflow.to_owned(), ..Self::default() },
        }
    }

    pub fn save(&mut self, project: &Project) -> Result<()> {
        let text = serde_json::to_vec(self)?;
        if text != self.stored {
            file::write_atomic(&path_in(project), &text)?;
            self.stored = text;
        }
        Ok(())
    }

    /// Removes it with the safe.
    pub fn remove(project: &Project) {
        file::remove_folder_by_force(&folder_in(project));
    }
}

pub fn folder_in(project: &Project) -> PathBuf {
    project.state_dir.join("authors")
}

fn path_in(project: &Project) -> PathBuf {
    folder_in(project).join("record.json")
}

impl Sighting {
    /// The digest of a folder, such as a submodule, whose content only git can tell.
    pub const FOLDER: &str = "folder";

    /// What the disk alone tells of `file`. It is not read again if it is as it was `before`.
    pub fn of(file: &Path, before: Option<&Self>) -> Self {
        let Ok(metadata) = file.symlink_metadata() else { return Self::default() };
        let stamp = stamp_of(&metadata);
        let digest = match before {
            Some(before) if stamp.is_some() && stamp == before.stamp => before.digest.clone(),
            _ => digest_of(file, &metadata),
        };
        Self { stamp, digest, size: metadata.len(), ..Self::default() }
    }

    pub fn is_a_file(&self) -> bool {
        !self.digest.is_empty() && self.digest != Self::FOLDER
    }
}

pub fn modified(file: &Path) -> Option<SystemTime> {
    file.symlink_metadata().and_then(|it| it.modified()).ok()
}

fn stamp_of(metadata: &Metadata) -> Option<[i64; 4]> {
    /// Some file systems keep times no finer than this.
    const TICK: Duration = Duration::from_secs(2);
    let is_settled = metadata.modified().ok()?.elapsed().is_ok_and(|age| age > TICK);
    let inode = metadata.ino().cast_signed();
    is_settled.then(|| [inode, metadata.mtime(), metadata.ctime(), metadata.ctime_nsec()])
}

fn digest_of(file: &Path, metadata: &Metadata) -> String {
    if metadata.is_dir() {
        return Sighting::FOLDER.to_owned();
    }
    if let Ok(target) = file.read_link() {
        return format!("link {}", target.display());
    }
    let mut content = None;
    if metadata.is_file() && metadata.len() <= MAX_FILE_BYTES {
        content = File::open(file).and_then(wf_base::digest_of).ok();
    }
    let outside = || format!("{} {}.{}", metadata.len(), metadata.mtime(), metadata.mtime_nsec());
    format!("{} {:o}", content.unwrap_or_else(outside), metadata.mode() & 0o100)
}
