//! Copies of the person's uncommitted files, made before the agent can destroy them.
//!
//! They are plain files, so that ignored ones never get into git, and `cp` brings any of them back.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wf_base::{Project, RepoPath};
use wf_git::{Difference, MAX_FILE_BYTES};
use wf_state::Rescue;

use super::Witness;
use super::judge::{Author, Change};
use super::record::{self, Sighting};

/// A larger file gets a second name instead, which saves it from removal but not from a rewrite.
const MAX_COPIED_BYTES: u64 = 64 << 20;
/// A shorter file can be the same as another by chance.
const MIN_TELLING_BYTES: u64 = 8;

impl Witness<'_> {
    /// Keeps the file as it is `now` as the person's version.
    pub(super) fn protect(&mut self, path: &RepoPath, now: &Sighting) -> Result<()> {
        if now.is_a_file() && now.size >= MIN_TELLING_BYTES {
            self.record.persons.insert(now.digest.clone());
        }
        self.keep_copy(path, now)
    }

    /// The same for a file that only may be the person's.
    pub(super) fn keep_copy(&mut self, path: &RepoPath, now: &Sighting) -> Result<()> {
        if self.record.safe.get(path) == Some(&now.digest) {
            return Ok(());
        }
        self.unprotect(path);
        let (file, copy) = self.places_of(path);
        if !now.is_a_file() || !file.symlink_metadata().is_ok_and(|it| it.is_file()) {
            return Ok(());
        }
        fs::create_dir_all(record::folder_in(&self.checkout.workspace.project))?;
        let saved = if now.size > MAX_COPIED_BYTES {
            fs::hard_link(&file, &copy)
        } else {
            fs::copy(&file, &copy).map(drop)
        };
        match saved.as_ref().map_err(io::Error::kind) {
            Err(ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::CrossesDevices) => {}
            _ => {
                saved.with_context(|| format!("cannot save a copy of {path}"))?;
                self.record.safe.insert(path.clone(), now.digest.clone());
            }
        }
        Ok(())
    }

    pub(super) fn unprotect(&mut self, path: &RepoPath) {
        self.record.safe.remove(path);
        // A copy must never be written over, since it may be a second name of the file itself.
        let _ = fs::remove_file(self.places_of(path).1);
    }

    /// Moves each copy that has lines which are no longer on disk to where it stays for good.
    pub(super) fn rescue_files(&mut self, changes: &[Change]) -> Result<()> {
        let mut lost = Vec::new();
        for change in changes {
            let Change { path, now, author, .. } = change;
            let may_have_destroyed = *author != Author::Person || self.is_in_unbounded_call();
            let was_ignored = self.record.files.get(path).is_some_and(|before| before.is_ignored);
            let is_theirs = was_ignored || self.is_left_out(path);
            // A file that is likely the agent's own is saved without a word.
            let is_in_doubt = !is_theirs && self.workflow.is_unnamed(path);
            if may_have_destroyed
                && self.record.safe.get(path).is_some_and(|theirs| *theirs != now.digest)
                && (is_theirs || is_in_doubt)
                && self.has_lost_lines(change)?
            {
                lost.push((path, is_in_doubt));
            }
        }
        if lost.is_empty() {
            return Ok(());
        }
        let project = &self.checkout.workspace.project;
        let folder = new_folder_for_rescues(project, &self.workflow.id);
        for (path, _) in &lost {
            move_file(&self.places_of(path).1, &folder.join(path.to_path()))?;
            self.record.safe.remove(*path);
        }
        let files =
            lost.into_iter().filter(|(_, is_in_doubt)| !is_in_doubt).map(|(path, _)| path.clone());
        self.found.rescues.push(Rescue::Files {
            files: files.collect(),
            folder,
            top: project.top().to_owned(),
        });
        Ok(())
    }

    fn has_lost_lines(&self, change: &Change) -> Result<bool> {
        let (file, copy) = self.places_of(&change.path);
        let Ok(saved) = copy.metadata() else { return Ok(false) };
        if saved.len().max(change.now.size) > MAX_FILE_BYTES {
            return Ok(!file.metadata().is_ok_and(|now| now.ino() == saved.ino()));
        }
        let [base, _] = change.persons_edit().unwrap_or([change.now.committed.clone(), None]);
        let base = self.checkout.repo.content(base.as_deref())?.unwrap_or_default();
        let (theirs, now) = (fs::read(copy)?, fs::read(file).unwrap_or_default());
        Ok(!Difference::between(&base, &theirs).is_within(&Difference::between(&base, &now)))
    }

    /// Where the file is, and where its copy is.
    pub(super) fn places_of(&self, path: &RepoPath) -> (PathBuf, PathBuf) {
        let project = &self.checkout.workspace.project;
        let name = wf_base::digest(path.as_bytes());
        (project.top().join(path.to_path()), record::folder_in(project).join(name))
    }
}

/// A folder that does not exist yet, and that outlasts the workflow and its checkout.
pub fn new_folder_for_rescues(project: &Project, workflow: &str) -> PathBuf {
    let folders =
        (1..).map(|number| project.clone_dir().join(format!("saved/{workflow}-{number}")));
    folders.into_iter().find(|folder| !folder.exists()).expect("some number is free")
}

/// Makes `to` the same file as `from`, or a copy of it if they are on different file systems.
pub fn duplicate(from: &Path, to: &Path) -> Result<()> {
    let link_or_copy = || {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop))
    };
    link_or_copy().with_context(|| format!("cannot save {}", to.display()))
}

fn move_file(from: &Path, to: &Path) -> Result<()> {
    duplicate(from, to)?;
    Ok(fs::remove_file(from)?)
}
