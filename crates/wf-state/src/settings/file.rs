//! Reading and changing the settings files.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wf_base::file::{FileError, Lock};
use wf_base::json::Document;

use super::layers::{adopt_older_names, older_name, put, remove};
use super::{Key, Resolved, resolve};
use wf_base::Project;

/// Which of the two files that can be shared between clones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The person's defaults, in Pi's agent folder.
    Personal,
    /// The project's.
    Project,
}

/// The settings files that apply to a project.
pub struct Files<'a> {
    /// The project.
    pub project: &'a Project,
    /// Pi's agent folder.
    pub agent_dir: &'a Path,
}

impl Files<'_> {
    /// Where the file is, whether or not it exists.
    pub fn path(&self, scope: Scope) -> PathBuf {
        match scope {
            Scope::Personal => self.agent_dir.join("workflow-settings.json"),
            Scope::Project => self.project.root.join(Project::SETTINGS),
        }
    }

    /// Where the file for this clone alone is. It outranks the other two.
    pub fn local_path(&self) -> PathBuf {
        self.project.clone_dir().join("settings.json")
    }

    /// Reads all three. One that does not parse is an error, never the defaults.
    pub fn read(&self) -> Result<Resolved, FileError> {
        let personal = self.path(Scope::Personal);
        let project = self.path(Scope::Project);
        let local = self.local_path();
        Ok(resolve(&[
            (personal.display().to_string(), Document::read(&personal)?.object),
            (Project::SETTINGS.to_owned(), Document::read(&project)?.object),
            (local.display().to_string(), Document::read(&local)?.object),
        ]))
    }

    /// Sets `key` to a value from [`Key::parse`], or removes it. The rest of the file is kept.
    pub fn write(&self, scope: Scope, key: &Key, value: Option<Value>) -> Result<(), FileError> {
        let path = self.path(scope);
        let _lock = Lock::acquire(&match scope {
            Scope::Personal => path.with_extension("lock"),
            Scope::Project => self.project.make_state_dir()?.join("settings.lock"),
        })?;
        Self::change(&path, key, value)
    }

    /// Like [`write`](Self::write), for this clone alone.
    pub fn write_local(&self, key: &Key, value: Option<Value>) -> Result<(), FileError> {
        let path = self.local_path();
        if self.project.repository.is_none() {
            self.project.make_state_dir()?;
        }
        let _lock = Lock::acquire(&path.with_extension("lock"))?;
        Self::change(&path, key, value)
    }

    fn change(path: &Path, key: &Key, value: Option<Value>) -> Result<(), FileError> {
        let mut document = Document::read(path)?;
        let before = document.object.clone();
        // Setting one of the reviewers' keys would otherwise hide the other's older name.
        if older_name(key.name).is_some() {
            adopt_older_names(&mut document.object);
        }
        match value {
            Some(value) => put(&mut document.object, key.name, value),
            None => {
                remove(&mut document.object, key.name);
                if let Some(older) = older_name(key.name) {
                    remove(&mut document.object, older);
                }
            }
        }
        if document.object == before { Ok(()) } else { document.save(path) }
    }
}
