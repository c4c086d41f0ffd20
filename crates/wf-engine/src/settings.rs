//! Changing settings, and what that means for a workflow that has pinned them.

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};
use wf_base::Project;
use wf_base::file::Lock;
use wf_base::text;
use wf_memory::Notes;
use wf_state::settings::{KEYS, Key, Scope};
use wf_state::{Event, Pinned, Settings, Workflow};

use crate::failure::Rejection;
use crate::{Workspace, provenance};

/// A setting after a change.
#[derive(Debug)]
#[non_exhaustive]
pub struct Changed {
    /// The setting.
    pub key: &'static Key,
    /// Its value here.
    pub value: Value,
    /// Why the change has no effect, or none yet.
    pub warnings: Vec<String>,
}

/// Which settings file, each outranking those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layer {
    /// The person's defaults.
    Personal,
    /// The project's, which is committed.
    Project,
    /// This clone's.
    Local,
}

impl From<Scope> for Layer {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Personal => Self::Personal,
            Scope::Project => Self::Project,
        }
    }
}

/// Sets a key to a value as a person types it, or unsets it. A workflow that is under way takes
/// that one key, or says that it cannot.
pub fn change(
    workspace: &Workspace,
    layer: impl Into<Layer>,
    key: &str,
    typed: Option<&str>,
) -> Result<Changed> {
    workspace.host.require_person()?;
    let key = Key::named(key)?;
    let wanted = typed.map(|typed| key.parse(typed)).transpose()?;
    // If either file does not parse, nothing is changed.
    workspace.settings()?;
    let layer = layer.into();
    let files = workspace.settings_files();
    match layer {
        Layer::Personal => files.write(Scope::Personal, key, wanted)?,
        Layer::Project => provenance::noting_writes(workspace, || {
            Ok((files.write(Scope::Project, key, wanted)?, vec![Project::SETTINGS.to_owned()]))
        })?,
        Layer::Local => files.write_local(key, wanted)?,
    }

    let resolved = workspace.settings()?;
    let mut changed = Changed { key, value: resolved.settings.get(key), warnings: Vec::new() };
    if let ("notes", Some(place)) = (key.name, typed)
        && ![Notes::LOCAL, Notes::REPOSITORY].contains(&place)
        && place.chars().all(char::is_alphabetic)
        && !workspace.project.root.join(place).exists()
    {
        let warning =
            format!("\"{place}\" is taken for a folder to commit; `local` commits no notes");
        changed.warnings.push(warning);
    }
    let source = resolved.sources.get(key.name).map_or("", String::as_str);
    if layer != Layer::Local && files.local_path() == std::path::Path::new(source) {
        let way_on = format!("`wf settings unset --local {}` removes that", key.name);
        changed
            .warnings
            .push(format!("saved, but this clone's own setting overrides it; {way_on}"));
        return Ok(changed);
    }
    if layer == Layer::Personal && source == Project::SETTINGS {
        changed.warnings.push(format!("saved, but here {source} overrides it"));
        return Ok(changed);
    }
    // Only this key is pinned anew: the rest of the file may not be the person's doing.
    repin(workspace, |workflow, pinned| {
        changed.warnings.extend(take_keys(workspace, workflow, pinned, [key], &resolved.settings));
    })?;
    Ok(changed)
}

/// Makes the workflow use the settings, checks and rules as they are on disk. Returns the settings
/// that it then has, and warnings.
pub fn pin_all(workspace: &Workspace) -> Result<(Settings, Vec<String>)> {
    workspace.host.require_person()?;
    let (on_disk, mut warnings) = read_pinned(workspace)?;
    let pinned = repin(workspace, |workflow, pinned| {
        warnings.extend(take_keys(workspace, workflow, pinned, KEYS, &on_disk.settings));
        pinned.checks = on_disk.checks;
        pinned.rules = on_disk.rules;
    })?;
    match pinned {
        Some(pinned) => Ok((pinned.settings, warnings)),
        None => bail!(Rejection::refused("No workflow is under way; the next reads the files.")),
    }
}

/// Gives `pinned` the values that `keys` have in `settings`. The result says which have to wait.
fn take_keys<'a>(
    workspace: &Workspace,
    workflow: &Workflow,
    pinned: &mut Pinned,
    keys: impl IntoIterator<Item = &'a Key>,
    settings: &Settings,
) -> Option<String> {
    let before = pinned.settings.preflight.clone();
    let mut waiting = Vec::new();
    for key in keys {
        if !workflow.has_fixed(key) {
            pinned.settings = pinned.settings.with(key, settings);
        } else if settings.get(key) != pinned.settings.get(key) {
            waiting.push(key.name);
        }
    }
    let now = &pinned.settings.preflight;
    if now.enabled != before.enabled
        || now.commands != before.commands
        || now.final_commands != before.final_commands
    {
        let detected = workflow.detected_commands();
        pinned.preflight = wf_checks::commands(now, &detected, &workspace.project.root);
    }
    if waiting.is_empty() {
        return None;
    }
    let mut warning = format!("the change to {} waits for the next workflow.", waiting.join(", "));
    if workflow.tracking.is_some() {
        warning += &format!(" This one stays as it began. {}", workflow.destination());
    }
    Some(warning)
}

/// Says which settings were edited by hand, which has no effect on a workflow under way.
pub fn unpinned_warning(workspace: &Workspace) -> Option<String> {
    let workflow = workspace.workflow_under_way()?;
    let on_disk = workspace.settings().ok()?.settings;
    let differs = |key: &&Key| {
        !workflow.has_fixed(key) && on_disk.get(key) != workflow.pinned.settings.get(key)
    };
    let names: Vec<_> = KEYS.iter().filter(differs).map(|key| key.name).collect();
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "{} changed on disk since this workflow began; `wf settings pin` makes it use that",
        text::list(names, 5)
    ))
}

/// A setting's value as people read it.
pub fn shown(value: &Value) -> String {
    match value {
        Value::Null => "(unset)".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Settings, preflight commands, checks and rules as they are on disk, with warnings.
pub(crate) fn read_pinned(workspace: &Workspace) -> Result<(Pinned, Vec<String>)> {
    let project = &workspace.project;
    let resolved = workspace.settings()?;
    let (memory, problems) = workspace.notes_under(&resolved.settings).memory();
    let mut warnings = resolved.warnings;
    warnings.extend(problems.iter().map(ToString::to_string));
    let pinned = Pinned {
        preflight: wf_checks::commands(&resolved.settings.preflight, &[], &project.root),
        settings: resolved.settings,
        checks: wf_memory::checks(project)?,
        rules: json!(memory.rules()),
    };
    Ok((pinned, warnings))
}

/// Changes what the workflow under way has pinned, and returns that; `None` if there is none.
pub(crate) fn repin(
    workspace: &Workspace,
    change: impl FnOnce(&Workflow, &mut Pinned),
) -> Result<Option<Pinned>> {
    if workspace.workflow_under_way().is_none() {
        return Ok(None);
    }
    // Two changes at once would each start from the old value, and the later would undo the other.
    let _lock = Lock::acquire(&workspace.project.state_dir.join("pin.lock"))?;
    let Some(workflow) = workspace.workflow_under_way() else { return Ok(None) };
    let mut pinned = workflow.pinned.clone();
    change(&workflow, &mut pinned);
    let event = Event::Repin(Box::new(pinned.clone()));
    workspace.store().apply(Some(&workflow.id), event, Timestamp::now())?;
    if pinned.preflight != workflow.pinned.preflight {
        crate::commands::look_for_uncovered_tests(workspace)?;
    }
    Ok(Some(pinned))
}
