//! Reading and changing the settings files.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wf_base::Project;
use wf_base::file::{FileError, Lock};
use wf_base::json::{Document, Object};
use wf_state::settings::{self, KEYS, Key, Resolved};

use crate::settings::SIGN_OFF;
use crate::trust;

/// Which settings file, each outranking those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// The person's defaults.
    Personal,
    /// The project's, which is committed.
    Project,
    /// This clone's.
    Local,
}

/// The settings files that apply to a project.
pub struct SettingsFiles<'a> {
    pub project: &'a Project,
    /// The folder of the person's own settings.
    pub agent_dir: &'a Path,
}

impl SettingsFiles<'_> {
    /// Where the file is, whether or not it exists.
    pub fn path(&self, layer: Layer) -> PathBuf {
        match layer {
            Layer::Personal => self.agent_dir.join("workflow-settings.json"),
            Layer::Project => self.project.root.join(Project::SETTINGS),
            Layer::Local => self.project.clone_dir().join("settings.json"),
        }
    }

    /// What the file is called in [`Resolved::sources`] and in warnings.
    pub fn name(&self, layer: Layer) -> String {
        match layer {
            Layer::Project => Project::SETTINGS.to_owned(),
            _ => self.path(layer).display().to_string(),
        }
    }

    /// Reads all three. One that does not parse is an error, never the defaults.
    pub fn read(&self) -> Result<Resolved, FileError> {
        let mut layers = Vec::new();
        for layer in [Layer::Personal, Layer::Project, Layer::Local] {
            layers.push((self.name(layer), Document::read(&self.path(layer))?.object));
        }
        let (_, projects) = &mut layers[1];
        let as_written = projects.clone();
        for key in KEYS.iter().filter(|key| key.name == SIGN_OFF) {
            settings::set(projects, key, None);
        }
        let signs_for_person = *projects != as_written;
        let mut resolved = self.resolve_trusted(layers);
        if signs_for_person {
            resolved.warnings.push(format!(
                "{}: {SIGN_OFF} is ignored, as a sign-off is your own statement",
                Project::SETTINGS
            ));
        }
        Ok(resolved)
    }

    fn resolve_trusted(&self, mut layers: Vec<(String, Object)>) -> Resolved {
        let resolved = settings::resolve(&layers);
        let untrusted = trust::untrusted(self.project, &resolved);
        if untrusted.is_empty() {
            return resolved;
        }
        let (_, projects) = &mut layers[1];
        for key in KEYS.iter().filter(|key| untrusted.contains_key(key.name)) {
            settings::set(projects, key, None);
        }
        let mut resolved = settings::resolve(&layers);
        resolved.warnings.push(format!(
            "{}: not applied until you read it and run `wf trust`: {}",
            Project::SETTINGS,
            wf_base::text::list(untrusted.keys(), usize::MAX)
        ));
        Resolved { untrusted, ..resolved }
    }

    /// Sets `key` to a value from [`Key::parse`], or removes it. The rest of the file is kept.
    pub fn write(&self, layer: Layer, key: &Key, value: Option<Value>) -> Result<(), FileError> {
        let path = self.path(layer);
        if layer == Layer::Local && self.project.repository.is_none() {
            self.project.make_state_dir()?;
        }
        let _lock = Lock::acquire(&match layer {
            Layer::Project => self.project.make_state_dir()?.join("settings.lock"),
            _ => path.with_extension("lock"),
        })?;
        let mut document = Document::read(&path)?;
        let before = document.object.clone();
        settings::set(&mut document.object, key, value);
        if document.object == before { Ok(()) } else { document.save(&path) }
    }
}
