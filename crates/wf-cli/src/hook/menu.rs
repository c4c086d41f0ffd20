//! What `/workflow-settings` shows.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use wf_base::text;
use wf_state::Settings;
use wf_state::settings::{KEYS, Key, Kind, Scope};

use super::Hook;
use crate::commands::settings;
use crate::pin;

/// The menu's rows, each with the beginnings of its keys' names.
const GROUPS: [(&str, &[&str]); 9] = [
    ("Plan", &["stages.plan."]),
    ("Implement", &["stages.implement."]),
    ("Compound", &["stages.compound."]),
    ("Verify", &["stages.verify."]),
    ("Verify time-out", &["verifyTimeout"]),
    ("Repo map", &["repoMap."]),
    ("Git automation", &["git."]),
    ("Preflight", &["preflight."]),
    ("Plan approval and limits", &["planApproval", "max"]),
];

#[derive(Deserialize)]
struct Change {
    key: String,
    /// As typed; none unsets.
    value: Option<String>,
}

impl Hook<'_> {
    pub(super) fn settings(&mut self) -> Result<()> {
        let workflow = pin::under_way(self.env);
        match self.parameters::<Option<Change>>()? {
            Some(Change { key, value }) => {
                settings::change(self.env, Scope::Project, &key, value.as_deref())?;
            }
            None => {
                self.reply.warnings = self.env.settings()?.warnings;
                self.reply
                    .warnings
                    .extend(workflow.and_then(|w| settings::unpinned_warning(self.env, &w)));
            }
        }
        let settings = self.env.settings()?.settings;
        self.reply.menu =
            GROUPS.iter().map(|(title, starts)| group(title, starts, &settings)).collect();
        Ok(())
    }
}

fn group(title: &str, starts: &[&str], settings: &Settings) -> Value {
    let keys: Vec<_> =
        KEYS.iter().filter(|key| starts.iter().any(|s| key.name.starts_with(s))).collect();
    let brief = keys.iter().filter_map(|key| match (settings.get(key), short_name(key)) {
        (Value::Bool(flag), "enabled") => Some(if flag { "on" } else { "off" }.to_owned()),
        (value @ Value::Bool(_), name) => {
            (value != key.default_value()).then(|| format!("{name} {}", shown(key, settings)))
        }
        (Value::Array(items), _) if items.is_empty() && key.kind == Kind::Texts => None,
        (_, name @ ("thinking" | "maxCost")) => Some(format!("{name} {}", shown(key, settings))),
        _ => Some(shown(key, settings)),
    });
    let summary = text::list(brief, 5);
    let items: Vec<_> = keys.iter().map(|key| item(key, settings)).collect();
    json!({"label": text::shorten(&format!("{title}: {summary}"), 76), "title": title, "items": items})
}

fn item(key: &Key, settings: &Settings) -> Value {
    let (editor, options) = match key.kind {
        Kind::Flag => ("toggle", &[][..]),
        Kind::Model => ("model", &[][..]),
        Kind::Models => ("models", &[][..]),
        Kind::OneOf(words) => ("choice", words),
        Kind::Texts => ("lines", &[][..]),
        _ => ("text", &[][..]),
    };
    json!({
        "key": key.name,
        "label": format!("{}: {}", short_name(key), shown(key, settings)),
        "about": key.about,
        "accepts": key.accepts(),
        "value": settings.get(key),
        "editor": editor,
        "options": options,
        "unset": key.default_value().is_null().then(|| unset(key)),
    })
}

fn short_name(key: &Key) -> &'static str {
    key.name.rsplit('.').next().unwrap_or(key.name)
}

fn unset(key: &Key) -> &'static str {
    match (key.kind, key.name) {
        (_, "preflight.commands") => "(detected)",
        (Kind::Texts | Kind::Dollars, _) => "(none)",
        _ => "(current)",
    }
}

fn shown(key: &Key, settings: &Settings) -> String {
    match (settings.get(key), key.kind) {
        (Value::Array(items), _) if !items.is_empty() => {
            text::list(items.iter().map(settings::shown), 4)
        }
        (Value::Null | Value::Array(_), _) => unset(key).to_owned(),
        (Value::Bool(flag), _) => if flag { "on" } else { "off" }.to_owned(),
        (value, Kind::Whole(_, _, unit)) => format!("{value} {unit}"),
        (value, Kind::Dollars) => format!("${value}"),
        (value, _) => settings::shown(&value),
    }
}
