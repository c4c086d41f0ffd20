//! `wf settings`.

use anyhow::Result;
use serde_json::{Value, json};
use wf_base::text;
use wf_state::settings::{KEYS, Key, Scope, schema};
use wf_state::{Project, Workflow};

use crate::args::SettingsCommand;
use crate::env::{self, Env};
use crate::failure::Failure;
use crate::output::Answer;
use crate::pin;

pub fn run(env: &mut Env, command: Option<SettingsCommand>) -> Result<Answer> {
    let workflow = pin::under_way(env);
    let scope = |global| if global { Scope::Personal } else { Scope::Project };
    match command.unwrap_or(SettingsCommand::List) {
        SettingsCommand::List => {
            Ok(list(env)?.warn(workflow.and_then(|workflow| unpinned_warning(env, &workflow))))
        }
        SettingsCommand::Get { key } => {
            let (key, resolved) = (Key::named(&key)?, env.settings()?);
            let value = resolved.settings.get(key);
            Ok(Answer::new(shown(&value), value).warn(resolved.warnings))
        }
        SettingsCommand::Set { key, value, global } => {
            change(env, scope(global), &key, Some(&value))
        }
        SettingsCommand::Unset { key, global } => change(env, scope(global), &key, None),
        SettingsCommand::Pin => pin_all(env),
        SettingsCommand::Schema => Ok(Answer::new(format!("{:#}", schema()), schema())),
    }
}

pub fn shown(value: &Value) -> String {
    match value {
        Value::Null => "(unset)".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn list(env: &Env) -> Result<Answer> {
    let resolved = env.settings()?;
    let width = KEYS.iter().map(|key| key.name.len()).max().unwrap_or(0);
    let lines = KEYS.iter().map(|key| {
        let source = resolved.sources.get(key.name).map(|file| format!("  (from {file})"));
        let value = shown(&resolved.settings.get(key));
        format!("{:width$}  {value}{}\n", key.name, source.unwrap_or_default())
    });
    Ok(Answer::new(lines.collect::<String>(), &resolved.settings).warn(&resolved.warnings))
}

/// Sets a key to a value as typed, or unsets it.
pub fn change(env: &mut Env, scope: Scope, key: &str, typed: Option<&str>) -> Result<Answer> {
    env::require_person()?;
    let key = Key::named(key)?;
    let wanted = typed.map(|typed| key.parse(typed)).transpose()?;
    env.settings()?;
    env.settings_files().write(scope, key, wanted.clone())?;
    if scope == Scope::Project {
        pin::note_written(env, &[Project::SETTINGS.to_owned()])?;
    }
    let settings = env.settings()?.settings;
    // Only this key is pinned anew: the rest of the file may not be the person's doing.
    pin::update(env, |env, pinned| {
        pinned.settings = pinned.settings.with(key, &settings);
        if key.name.starts_with("preflight.") {
            pinned.preflight = pin::preflight(&env.project, &pinned.settings);
        }
        Ok(())
    })?;
    let value = settings.get(key);
    let overridden = (scope == Scope::Personal && wanted.is_some_and(|wanted| wanted != value))
        .then(|| format!("saved, but here {} overrides it", Project::SETTINGS));
    let text = format!("{} = {}", key.name, shown(&value));
    Ok(Answer::new(text, json!({"key": key.name, "value": value})).warn(overridden))
}

fn pin_all(env: &mut Env) -> Result<Answer> {
    env::require_person()?;
    let (fresh, warnings) = pin::read(env)?;
    let settings = fresh.settings.clone();
    let pinned = pin::update(env, |_, pinned| {
        *pinned = fresh;
        Ok(())
    })?;
    if !pinned {
        return Err(
            Failure::Refused("No workflow is under way; the next reads the files.".into()).into()
        );
    }
    let text = "The workflow now uses the settings, checks and rules as they are on disk.";
    Ok(Answer::new(text, settings).warn(warnings))
}

/// Editing the file has no effect on a workflow under way, which would otherwise be a puzzle.
pub fn unpinned_warning(env: &Env, workflow: &Workflow) -> Option<String> {
    let on_disk = env.settings().ok().filter(|_| !workflow.is_over())?.settings;
    let pinned = &workflow.pinned.settings;
    let changed = KEYS.iter().filter(|key| on_disk.get(key) != pinned.get(key));
    (on_disk != *pinned).then(|| {
        format!(
            "{} changed on disk since this workflow began; `wf settings pin` makes it use that",
            text::list(changed.map(|key| key.name), 5)
        )
    })
}
