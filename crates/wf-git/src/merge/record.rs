//! The note of which merge was started, for later processes.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use wf_base::file::{self, FileError};
use wf_base::{CommitId, TreeId};

use crate::{Repo, Result};

pub(super) struct Record {
    pub key: String,
    pub name: String,
    pub ours: CommitId,
    pub theirs: CommitId,
    /// What both sides are compared with, if that is not their common ancestor.
    pub from: Option<TreeId>,
    /// Whether all of the result has reached the work tree.
    pub is_written: bool,
}

impl Record {
    /// A record with another key is from work that was given up.
    pub fn read(repo: &Repo, key: &str) -> Result<Option<Self>> {
        Ok(Self::last(repo)?.filter(|record| record.key == key))
    }

    pub fn last(repo: &Repo) -> Result<Option<Self>> {
        let stored = file::read_text(&place(repo))?.unwrap_or_default();
        let fields: Vec<_> = stored.splitn(5, '\n').collect();
        let [state, name, ours, theirs, key] = fields[..] else { return Ok(None) };
        let (theirs, from) = theirs.split_once(' ').map_or((theirs, None), |it| (it.0, Some(it.1)));
        Ok(Some(Self {
            from: from.map(|tree| repo.check_id(tree)).transpose()?.map(TreeId::new),
            key: key.to_owned(),
            name: name.to_owned(),
            ours: CommitId::new(repo.check_id(ours)?),
            theirs: CommitId::new(repo.check_id(theirs)?),
            is_written: state == "written",
        }))
    }

    pub fn write(&self, repo: &Repo) -> Result<()> {
        let state = if self.is_written { "written" } else { "writing" };
        let from = self.from.as_ref().map(|tree| format!(" {tree}")).unwrap_or_default();
        let theirs = format!("{}{from}", self.theirs);
        let stored = [state, &self.name, &self.ours, &theirs, &self.key].join("\n");
        Ok(file::write_atomic(&place(repo), stored.as_bytes())?)
    }

    pub fn remove(repo: &Repo) -> Result<()> {
        remove_if_present(place(repo))
    }
}

fn place(repo: &Repo) -> PathBuf {
    repo.scratch.join("last-merge")
}

pub(super) fn remove_if_present(file: PathBuf) -> Result<()> {
    match fs::remove_file(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => Ok(removed.map_err(FileError::io("remove", &file))?),
    }
}
