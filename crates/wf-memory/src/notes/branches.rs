//! Notes that are committed on several branches at once.
//!
//! Git cannot merge two additions to the end of one list, nor two new files of one name. So all
//! that a workflow commits goes into files that no other workflow writes.

use std::path::{Path, PathBuf};

use wf_base::file::{self, FileError};
use wf_base::path;
use wf_state::Workflow;

use super::Notes;
use crate::error::OrReport;
use crate::{Problem, folder};

#[derive(Clone, Debug)]
pub(super) struct Writer {
    id: String,
    /// Tells the workflow from those of other clones, which can have the same id.
    mark: String,
    has_own_worktree: bool,
}

impl Notes {
    /// The same notes, with new ones that merge with those of any other workflow.
    pub fn for_branch_of(mut self, workflow: &Workflow) -> Self {
        let Workflow { id, started_at, start, .. } = workflow;
        let mark = wf_base::digest(format!("{id} {started_at}").as_bytes())[..6].to_owned();
        self.writer =
            Some(Writer { id: id.clone(), mark, has_own_worktree: start.has_own_worktree });
        self
    }

    /// The workflow that would commit a note at `place`.
    fn writer_at(&self, place: &str) -> Option<&Writer> {
        let place = self.root.join(place);
        let is_in_work_tree = place.starts_with(self.top()) && !place.starts_with(self.clone_dir());
        self.writer.as_ref().filter(|_| is_in_work_tree)
    }

    /// The path of a new plan or solution, without its ending.
    pub(crate) fn document_stem(&self, folder: &str, name: &str) -> String {
        match self.writer_at(folder) {
            Some(Writer { mark, .. }) => format!("{folder}/{name}-{mark}"),
            None => format!("{folder}/{name}"),
        }
    }

    /// The file that additions to a module go to. It is kept in `existing`, if anywhere.
    pub(crate) fn module_file(&self, name: &str, existing: Option<&str>) -> String {
        let folder = &self.shelf.conventions;
        match (existing.filter(|it| self.writer_at(it).is_none()), self.writer_at(folder)) {
            (Some(existing), _) => existing.to_owned(),
            (None, Some(Writer { id, mark, .. })) => format!("{folder}/{name}.{id}-{mark}.json"),
            (None, None) => format!("{folder}/{name}.json"),
        }
    }

    /// The file that changes to memory go to.
    pub(crate) fn memory_file(&self) -> String {
        match self.writer_at(&self.shelf.additions) {
            Some(Writer { id, mark, .. }) => format!("{}/{id}-{mark}.json", self.shelf.additions),
            None => self.shelf.memory.clone(),
        }
    }

    /// The files that memory is read from. Each can hide the entries of those before it.
    pub(crate) fn memory_files(&self, problems: &mut Vec<Problem>) -> Vec<String> {
        let mut files = Vec::new();
        for (position, shelf) in self.shelves().enumerate() {
            if self.shelves().skip(position + 1).all(|later| later.memory != shelf.memory) {
                files.push(shelf.memory.clone());
                files.extend(folder::json_paths(self, &shelf.additions).or_report(problems));
            }
        }
        let own = self.memory_file();
        if own != self.shelf.memory {
            files.retain(|file| *file != own);
            files.push(own);
        }
        let shared = self.shared_notes();
        let mut copies = folder::json_paths(self, &shared.to_string_lossy()).or_report(problems);
        copies.retain(|copy| files.iter().all(|file| path::name(file) != path::name(copy)));
        [copies, files].concat()
    }

    /// Whether `source` is one of the memory files of the place where new notes go.
    pub(crate) fn is_usual_source(&self, source: &str) -> bool {
        source == self.shelf.memory || Path::new(source).starts_with(&self.shelf.additions)
    }

    /// Lets the clone's other work trees read the note at `path` before its branch is merged.
    pub(crate) fn share(&self, path: &str) -> Result<(), FileError> {
        if !self.writer_at(path).is_some_and(|writer| writer.has_own_worktree) {
            return Ok(());
        }
        let text = file::read_text(&self.root.join(path))?.unwrap_or_default();
        file::write_atomic(&self.shared_notes().join(path::name(path)), text.as_bytes())
    }

    pub(crate) fn shared_notes(&self) -> PathBuf {
        self.clone_dir().join("from-branches")
    }
}
