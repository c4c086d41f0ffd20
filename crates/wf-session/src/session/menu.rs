//! What `/workflow-settings` shows.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use wf_base::text;
use wf_state::Settings;
use wf_state::settings::{KEYS, Key, Kind};

use super::Session;
use super::protocol::{Editor, MenuGroup, MenuItem};
use crate::report::settings as report;
use wf_engine::settings::{self, Layer};

/// The menu's rows, each with the beginnings of its keys' names.
const GROUPS: [(&str, &[&str]); 11] = [
    ("Plan", &["stages.plan."]),
    ("Implement", &["stages.implement."]),
    ("Compound", &["stages.compound."]),
    ("Verify", &["stages.verify."]),
    ("Verify time-out", &["verifyTimeout"]),
    ("Repo map", &["repoMap."]),
    ("Git automation", &["git."]),
    ("Notes and pull requests", &["notes", "pullRequest."]),
    ("Your own commands", &["worktreeSetup", "notify"]),
    ("Checks", &["preflight."]),
    ("Plan approval and limits", &["planApproval", "max"]),
];

/// These are left out of their group's row until they are set.
const RARELY_SET: [&str; 8] = [
    "branchPattern",
    "autoFix",
    "fallbackModels",
    "concurrency",
    "maxTotalCost",
    "maxTokens",
    "maxWait",
    "maxSilence",
];

#[derive(Deserialize)]
struct Change {
    key: String,
    /// As typed; none unsets.
    value: Option<String>,
}

impl Session<'_> {
    pub(super) fn settings(&mut self) -> Result<()> {
        let workspace = &*self.workspace;
        if let Some(Change { key, value }) = self.parameters()? {
            let changed = settings::change(workspace, Layer::Local, &key, value.as_deref())?;
            self.reply.warnings = changed.caveats.iter().map(report::warning).collect();
        } else {
            self.reply.warnings = workspace.settings()?.warnings;
            self.reply.warnings.extend(report::unpinned_warning(workspace));
        }
        let settings = workspace.settings()?.settings;
        let groups = GROUPS.iter().map(|(title, beginnings)| group(title, beginnings, &settings));
        self.reply.menu = Some(groups.collect());
        Ok(())
    }
}

fn group(title: &'static str, beginnings: &[&str], settings: &Settings) -> MenuGroup {
    let belongs = |key: &&Key| beginnings.iter().any(|beginning| key.name.starts_with(beginning));
    let keys: Vec<_> = KEYS.iter().filter(belongs).collect();
    let summary = text::list(keys.iter().filter_map(|key| in_summary(key, settings)), 5);
    MenuGroup {
        label: text::shorten(
            &format!("{title}: {}", if summary.is_empty() { "(none)" } else { &summary }),
            76,
        ),
        title,
        items: keys.iter().map(|key| item(key, settings)).collect(),
    }
}

/// How a setting appears in its group's row; `None` if it says nothing there.
fn in_summary(key: &Key, settings: &Settings) -> Option<String> {
    let name = short_name(key);
    let value = shown(key, settings);
    let is_default = settings.get(key) == key.default_value();
    match key.kind {
        Kind::Flag if name == "enabled" => Some(value),
        Kind::Flag | Kind::Texts if is_default => None,
        _ if is_default && RARELY_SET.contains(&name) => None,
        Kind::Flag | Kind::Dollars => Some(format!("{name} {value}")),
        _ if name == "thinking" => Some(format!("{name} {value}")),
        _ => Some(value),
    }
}

fn item(key: &Key, settings: &Settings) -> MenuItem {
    let mut options = Vec::new();
    let editor = match key.kind {
        Kind::Flag => Editor::Toggle,
        Kind::Model => Editor::Model,
        Kind::Models => Editor::Models,
        Kind::Texts => Editor::Lines,
        Kind::OneOf(words) => {
            options.extend(words);
            Editor::Choice
        }
        _ => Editor::Text,
    };
    MenuItem {
        key: key.name,
        label: format!("{}: {}", short_name(key), shown(key, settings)),
        about: key.about,
        accepts: key.accepts(),
        value: settings.get(key),
        editor,
        options,
        unset: if key.default_value().is_null() { Some(when_unset(key)) } else { None },
    }
}

fn short_name(key: &Key) -> &'static str {
    key.name.rsplit('.').next().unwrap_or(key.name)
}

fn when_unset(key: &Key) -> &'static str {
    match (key.kind, key.name) {
        (_, "preflight.commands") => "(detected)",
        (Kind::Place, _) => "(by the project's layout)",
        (Kind::Pattern, _) => "(like the project's)",
        (_, "git.signOff") => "(asked where wanted)",
        (_, "stages.verify.concurrency") => "(all at once)",
        (Kind::Texts | Kind::Dollars | Kind::Whole(..), _)
        | (_, "stages.verify.fallbackModels") => "(none)",
        _ => "(current)",
    }
}

fn shown(key: &Key, settings: &Settings) -> String {
    match (settings.get(key), key.kind) {
        (Value::Array(items), _) if !items.is_empty() => {
            text::list(items.iter().map(report::shown), 4)
        }
        (Value::Null | Value::Array(_), _) => when_unset(key).to_owned(),
        (Value::Bool(true), _) => "on".to_owned(),
        (Value::Bool(false), _) => "off".to_owned(),
        (value, Kind::Whole(_, _, unit)) => format!("{value} {unit}"),
        (value, Kind::Dollars) => format!("${value}"),
        (value, _) => report::shown(&value),
    }
}
