//! Changing settings, and what that means for a workflow that has pinned them.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use wf_base::Project;
use wf_base::file::Lock;
use wf_memory::Notes;
use wf_state::settings::{KEYS, Key};
use wf_state::{Destination, Event, Pinned, Settings, Workflow};

use crate::Rejection;
pub use crate::store::Layer;
use crate::{Workspace, commands, provenance, trust};

/// The key that only the person's own files can set.
pub(crate) const SIGN_OFF: &str = "git.signOff";

/// A setting after a change.
#[derive(Debug)]
pub struct Changed {
    /// The setting.
    pub key: &'static Key,
    /// Its value here.
    pub value: Value,
    /// Why the change has no effect, or none yet.
    pub caveats: Vec<Caveat>,
}

/// Why a setting does not do what one might think.
#[derive(Debug)]
pub enum Caveat {
    /// This value of `notes` looks like a word, and is taken for a folder.
    TakenForFolder(String),
    /// This clone's own file outranks the one in which this key was set.
    OverriddenHere(&'static str),
    /// This key is the person's own statement, so it went into this clone's file.
    SetForClone(&'static str),
    /// The project's file outranks the person's.
    OverriddenByProject,
    /// These keys are used only at a workflow's start. This one's work still goes there.
    Waiting(Vec<&'static str>, Option<Destination>),
    /// These keys were edited by hand, which has no effect on a workflow under way.
    Unpinned(Vec<&'static str>),
}

/// Sets a key to a value as a person types it, or unsets it. A workflow that is under way takes
/// that one key, or says that it cannot.
pub fn change(
    workspace: &Workspace,
    layer: Layer,
    key: &str,
    typed: Option<&str>,
) -> Result<Changed> {
    workspace.host.require_person()?;
    let key = Key::named(key)?;
    let wanted = typed.map(|typed| key.parse(typed)).transpose()?;
    // If either file does not parse, nothing is changed.
    workspace.settings()?;
    let files = workspace.settings_files();
    let is_misplaced = layer == Layer::Project && key.name == SIGN_OFF;
    let layer = if is_misplaced { Layer::Local } else { layer };
    match layer {
        Layer::Project => provenance::noting_writes(workspace, || {
            Ok((files.write(layer, key, wanted)?, vec![Project::SETTINGS.to_owned()]))
        })?,
        _ => files.write(layer, key, wanted)?,
    }

    // The person has typed this value, so it needs no more of their trust.
    let mut typed_in = workspace.settings()?.untrusted;
    typed_in.retain(|name, _| layer == Layer::Project && *name == key.name);
    if !typed_in.is_empty() {
        trust::accept(&workspace.project, &typed_in)?;
    }

    let resolved = workspace.settings()?;
    let mut changed = Changed { key, value: resolved.settings.get(key), caveats: Vec::new() };
    changed.caveats.extend(is_misplaced.then_some(Caveat::SetForClone(key.name)));
    if let ("notes", Some(place)) = (key.name, typed)
        && ![Notes::LOCAL, Notes::REPOSITORY].contains(&place)
        && place.chars().all(char::is_alphabetic)
        && !workspace.project.root.join(place).exists()
    {
        changed.caveats.push(Caveat::TakenForFolder(place.to_owned()));
    }
    let source = resolved.sources.get(key.name).map_or("", String::as_str);
    if layer != Layer::Local && source == files.name(Layer::Local) {
        changed.caveats.push(Caveat::OverriddenHere(key.name));
        return Ok(changed);
    }
    if layer == Layer::Personal && source == files.name(Layer::Project) {
        changed.caveats.push(Caveat::OverriddenByProject);
        return Ok(changed);
    }
    // Only this key is pinned anew: the rest of the file may not be the person's doing.
    repin(workspace, |workflow, pinned| {
        changed.caveats.extend(take_keys(workspace, workflow, pinned, [key], &resolved.settings));
    })?;
    Ok(changed)
}

/// Makes the workflow use the settings, checks and rules as they are on disk. Returns the settings
/// that it then has, and warnings.
pub fn pin_all(workspace: &Workspace) -> Result<(Settings, Vec<String>, Option<Caveat>)> {
    workspace.host.require_person()?;
    let (on_disk, warnings) = read_pinned(workspace)?;
    let mut caveat = None;
    let pinned = repin(workspace, |workflow, pinned| {
        caveat = take_keys(workspace, workflow, pinned, KEYS, &on_disk.settings);
        pinned.checks = on_disk.checks;
        pinned.rules = on_disk.rules;
    })?;
    match pinned {
        Some(pinned) => Ok((pinned.settings, warnings, caveat)),
        None => bail!(Rejection::refused("No workflow is under way; the next reads the files.")),
    }
}

/// Makes the workflow under way use the values that `keys` have on disk.
pub(crate) fn pin_keys<'a>(
    workspace: &Workspace,
    keys: impl Iterator<Item = &'a Key>,
) -> Result<()> {
    let settings = workspace.settings()?.settings;
    repin(workspace, |workflow, pinned| {
        drop(take_keys(workspace, workflow, pinned, keys, &settings))
    })?;
    Ok(())
}

/// Gives `pinned` the values that `keys` have in `settings`. The result says which have to wait.
fn take_keys<'a>(
    workspace: &Workspace,
    workflow: &Workflow,
    pinned: &mut Pinned,
    keys: impl IntoIterator<Item = &'a Key>,
    settings: &Settings,
) -> Option<Caveat> {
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
    let destination = workflow.tracking.is_some().then(|| workflow.destination());
    (!waiting.is_empty()).then_some(Caveat::Waiting(waiting, destination))
}

/// The settings that were edited by hand since the workflow under way began.
pub fn unpinned(workspace: &Workspace) -> Option<Caveat> {
    let workflow = workspace.workflow_under_way()?;
    let on_disk = workspace.settings().ok()?.settings;
    let differs = |key: &&Key| {
        !workflow.has_fixed(key) && on_disk.get(key) != workflow.pinned.settings.get(key)
    };
    let names: Vec<_> = KEYS.iter().filter(differs).map(|key| key.name).collect();
    (!names.is_empty()).then_some(Caveat::Unpinned(names))
}

/// Settings, preflight commands, checks and rules as they are on disk, with warnings.
pub(crate) fn read_pinned(workspace: &Workspace) -> Result<(Pinned, Vec<String>)> {
    let project = &workspace.project;
    let resolved = workspace.settings()?;
    let (memory, problems) = workspace.notes_under(&resolved.settings).memory();
    let mut warnings = resolved.warnings;
    warnings.extend(problems.iter().map(ToString::to_string));
    let pinned = Pinned {
        preflight: commands::for_new_workflow(project, &resolved.settings),
        remembered: commands::remembered(project),
        settings: resolved.settings,
        checks: wf_memory::checks(project)?,
        rules: json!(memory.rules()),
    };
    Ok((pinned, warnings))
}

/// What `workflow` should pin now that the files have changed under it; none if that cannot be read.
pub(crate) fn read_again(workspace: &Workspace, workflow: &Workflow) -> Option<Pinned> {
    let (mut pinned, _) = read_pinned(workspace).ok()?;
    for key in KEYS.iter().filter(|key| workflow.has_fixed(key)) {
        pinned.settings = pinned.settings.with(key, &workflow.pinned.settings);
    }
    Some(pinned)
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
    workspace.note(&workflow, Event::Repin(Box::new(pinned.clone())))?;
    if pinned.preflight != workflow.pinned.preflight {
        commands::look_for_uncovered_tests(workspace)?;
    }
    Ok(Some(pinned))
}
