//! `wf settings`.

use anyhow::Result;
use serde_json::json;
use wf_engine::settings::{self, Layer};
use wf_engine::{Workspace, trust};
use wf_session::report::settings::{shown, trusted, unpinned_warning, warning};
use wf_state::settings::{KEYS, Key, schema};

use crate::args::{FileArgs, SettingsCommand};
use crate::output::Answer;

pub fn run(workspace: &Workspace, command: Option<SettingsCommand>) -> Result<Answer> {
    match command.unwrap_or(SettingsCommand::List) {
        SettingsCommand::List => list(workspace),
        SettingsCommand::Get { key } => {
            let key = Key::named(&key)?;
            let resolved = workspace.settings()?;
            let value = resolved.settings.get(key);
            Ok(Answer::new(shown(&value), value).warn(resolved.warnings))
        }
        SettingsCommand::Set { key, value, file } => change(workspace, &file, &key, Some(&value)),
        SettingsCommand::Unset { key, file } => change(workspace, &file, &key, None),
        SettingsCommand::Pin => {
            let (settings, warnings, caveat) = settings::pin_all(workspace)?;
            let text = "The workflow now uses the settings, checks and rules as they are on disk.";
            Ok(Answer::new(text, settings).warn(warnings).warn(caveat.iter().map(warning)))
        }
        SettingsCommand::Schema => Ok(Answer::new(format!("{:#}", schema()), schema())),
    }
}

pub fn trust(workspace: &Workspace) -> Result<Answer> {
    let granted = trust::grant(workspace)?;
    Ok(Answer::new(trusted(&granted), json!({"trusted": granted})))
}

fn list(workspace: &Workspace) -> Result<Answer> {
    let resolved = workspace.settings()?;
    let width = KEYS.iter().map(|key| key.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for key in KEYS {
        text += &format!("{:width$}  {}", key.name, shown(&resolved.settings.get(key)));
        if let Some(file) = resolved.sources.get(key.name) {
            text += &format!("  (from {file})");
        }
        text.push('\n');
    }
    let answer = Answer::new(text, &resolved.settings).warn(&resolved.warnings);
    Ok(answer.warn(unpinned_warning(workspace)))
}

fn change(
    workspace: &Workspace,
    file: &FileArgs,
    key: &str,
    typed: Option<&str>,
) -> Result<Answer> {
    let layer = match (file.global, file.local) {
        (true, _) => Layer::Personal,
        (_, true) => Layer::Local,
        _ => Layer::Project,
    };
    let changed = settings::change(workspace, layer, key, typed)?;
    let name = changed.key.name;
    let text = format!("{name} = {}", shown(&changed.value));
    Ok(Answer::new(text, json!({"key": name, "value": changed.value}))
        .warn(changed.caveats.iter().map(warning)))
}
