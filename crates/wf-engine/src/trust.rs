//! The project's settings that load code or widen the guard. They apply only to a clone whose owner
//! has accepted those very values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use wf_base::Project;
use wf_base::file::{self, FileError};
use wf_state::settings::{KEYS, Key, Resolved};

use crate::{Workspace, settings};

/// Settings by their names.
pub type Demands = BTreeMap<&'static str, Value>;

/// Those values of the project's file that are in force in `resolved`, and have not been accepted.
pub(crate) fn untrusted(project: &Project, resolved: &Resolved) -> Demands {
    let is_projects =
        |key: &&Key| resolved.sources.get(key.name).is_some_and(|it| it == Project::SETTINGS);
    let values = KEYS.iter().filter(is_projects).map(|key| (key.name, resolved.settings.get(key)));
    let mut demands: Demands = values.filter(|(name, value)| needs_trust(name, value)).collect();
    if !demands.is_empty() {
        let accepted = accepted(project);
        demands.retain(|name, value| !accepted.contains(&entry(name, value)));
    }
    demands
}

fn needs_trust(name: &str, value: &Value) -> bool {
    match (name, value) {
        // A folder outside the project is a place where the repository could have wf write.
        ("notes", Value::String(folder)) => {
            let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            folder.starts_with('~') || !Path::new(folder).components().all(is_inside)
        }
        (_, Value::Array(items)) if !items.is_empty() => {
            name.starts_with("guard.")
                || ["stages.verify.extensions", "worktreeSetup"].contains(&name)
        }
        _ => false,
    }
}

/// Accepts all that the project's file asks for now, and returns what was new in that. A workflow
/// that is under way takes it up at once.
pub fn grant(workspace: &Workspace) -> Result<Demands> {
    workspace.host.require_person()?;
    let demands = workspace.settings()?.untrusted;
    accept(&workspace.project, &demands)?;
    settings::pin_keys(workspace, KEYS.iter().filter(|key| demands.contains_key(key.name)))?;
    Ok(demands)
}

/// The same for a host whose own trust the project has. That covers the settings as they are the
/// first time, and no later change.
pub fn inherit(workspace: &Workspace) -> Result<()> {
    if !path_in(&workspace.project).exists() {
        grant(workspace)?;
    }
    Ok(())
}

pub(crate) fn accept(project: &Project, demands: &Demands) -> Result<(), FileError> {
    let mut entries = accepted(project);
    entries.extend(demands.iter().map(|(name, value)| entry(name, value)));
    project.make_state_dir()?;
    file::write_atomic(&path_in(project), Value::from_iter(entries).to_string().as_bytes())
}

/// A record that cannot be read accepts nothing.
fn accepted(project: &Project) -> BTreeSet<String> {
    serde_json::from_slice(&std::fs::read(path_in(project)).unwrap_or_default()).unwrap_or_default()
}

fn entry(name: &str, value: &Value) -> String {
    format!("{name}={value}")
}

fn path_in(project: &Project) -> PathBuf {
    project.clone_dir().join("trusted.json")
}
