//! The project that is viewed, and the machine that it is on.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use wf_base::Project;

use crate::Cap;

/// A project on a machine. All paths are absolute.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The project.
    pub project: &'a Project,
    /// The person's home folder.
    pub home: Option<&'a Path>,
    /// The temp folder.
    pub temp_dir: &'a Path,
    /// The environment that commands inherit.
    pub variables: &'a BTreeMap<OsString, OsString>,
    /// Which mechanisms may be used.
    pub cap: Cap,
}

impl Site<'_> {
    /// An empty variable counts as unset.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        let value = self.variables.get(OsStr::new(name))?;
        if value.is_empty() { None } else { Some(value) }
    }

    pub(crate) fn top(&self) -> &Path {
        self.project.top()
    }
}
