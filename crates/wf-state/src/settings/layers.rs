//! From the objects in settings files to [`Settings`].

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wf_base::json::Object;

use super::{KEYS, Key, Kind, Settings};

/// The names in `workflow-extension`'s early files, each with the key it stands in for.
const OLDER_NAMES: [(&str, &str); 4] = [
    ("verifyModels", "stages.verify.models"),
    ("thinkingLevel", "stages.verify.thinking"),
    ("git.autoCommit", "git.commitPerTodo"),
    ("git.autoPush", "git.pushPerTodo"),
];

/// Settings, and how they came about.
#[derive(Debug)]
pub struct Resolved {
    /// The values.
    pub settings: Settings,
    /// The layer that gave each key its value. A default has none.
    pub sources: BTreeMap<&'static str, String>,
    /// Values that were ignored or adjusted, and keys that look like slips.
    pub warnings: Vec<String>,
    /// The project's values that are held back until the person trusts them.
    pub untrusted: BTreeMap<&'static str, Value>,
}

/// Combines named layers; a later one wins, key by key.
pub fn resolve(layers: &[(String, Object)]) -> Resolved {
    let mut all = Object::new();
    let mut sources = BTreeMap::new();
    let mut warnings = Vec::new();
    for key in KEYS {
        put(&mut all, key.name, key.default_value());
    }
    for (source, object) in layers {
        let mut object = object.clone();
        adopt_older_names(&mut object);
        let mut warn = |text: String| warnings.push(format!("{source}: {text}"));
        warn_of_slips(&object, "", &mut warn);
        for key in KEYS {
            let Some(given) = find(&object, key.name) else { continue };
            let usable = if key.allows(given) { Some(given.clone()) } else { salvage(key, given) };
            if !key.allows(given) {
                let fate =
                    usable.as_ref().map_or("ignored".into(), |value| format!("read as {value}"));
                warn(format!("{} takes {}, so {given} is {fate}", key.name, key.accepts()));
            }
            if let Some(value) = usable {
                put(&mut all, key.name, value);
                sources.insert(key.name, source.clone());
            }
        }
    }
    let settings = serde_json::from_value(all.into()).expect("every value was validated");
    Resolved { settings, sources, warnings, untrusted: BTreeMap::new() }
}

/// Copies values from older names to today's, where those are absent.
fn adopt_older_names(object: &mut Object) {
    let has_verify = find(object, "stages.verify").is_some();
    for (older, name) in OLDER_NAMES {
        let superseded = find(object, name).is_some() || (has_verify && name.starts_with("stages"));
        if !superseded && let Some(value) = find(object, older).cloned() {
            put(object, name, value);
        }
    }
}

/// Sets `key` in the object of one file, or removes it. The rest is kept.
pub fn set(object: &mut Object, key: &Key, value: Option<Value>) {
    let older = OLDER_NAMES.iter().find(|(_, name)| *name == key.name).map(|(older, _)| *older);
    // Setting one of the reviewers' keys would otherwise hide the other's older name.
    if older.is_some() {
        adopt_older_names(object);
    }
    match value {
        Some(value) => put(object, key.name, value),
        None => older.into_iter().chain([key.name]).for_each(|name| remove(object, name)),
    }
}

/// What a value that is not quite valid plainly means.
fn salvage(key: &Key, given: &Value) -> Option<Value> {
    let value = match (key.kind, given) {
        (_, Value::String(text)) if !text.trim().is_empty() => key.parse(text).ok()?,
        // `workflow-extension` falls back to this one's default, and clamps the others.
        (Kind::Whole(..), _) if key.name == "verifyTimeout" && given.as_u64().is_some() => {
            return None;
        }
        (Kind::Whole(min, max, _), _) => json!((given.as_f64()? as u64).clamp(min, max)),
        (Kind::Models | Kind::Texts, Value::Array(items)) => {
            items.iter().filter(|item| key.allows(&json!([item]))).cloned().collect()
        }
        _ => return None,
    };
    Some(value)
}

/// Unknown keys are kept and left alone, but one that is nearly a setting is likely a slip.
fn warn_of_slips(object: &Object, prefix: &str, warn: &mut impl FnMut(String)) {
    for (part, value) in object {
        let name = format!("{prefix}{part}");
        let inner = format!("{name}.");
        let is_group = KEYS.iter().any(|key| key.name.starts_with(&inner));
        let is_known = KEYS.iter().any(|key| key.name == name)
            || OLDER_NAMES.iter().any(|(older, _)| *older == name)
            || name == "stages.verify.domains";
        match value {
            Value::Null => {}
            Value::Object(group) if is_group => warn_of_slips(group, &inner, warn),
            _ if is_group => warn(format!("{name} takes an object, so {value} is ignored")),
            _ if is_known && part.contains('.') => {
                warn(format!("\"{name}\" is ignored; write it as nested objects, with no dots"));
            }
            _ if is_known => {}
            _ => {
                if let Some(key) = Key::nearest(&name) {
                    warn(format!("{name} is ignored; did you mean {}?", key.name));
                }
            }
        }
    }
}

fn find<'a>(object: &'a Object, name: &str) -> Option<&'a Value> {
    match name.split_once('.') {
        Some((group, rest)) => find(object.get(group)?.as_object()?, rest),
        None => object.get(name).filter(|value| !value.is_null()),
    }
}

fn put(object: &mut Object, name: &str, value: Value) {
    let Some((group, rest)) = name.split_once('.') else {
        object.insert(name.to_owned(), value);
        return;
    };
    let slot = object.entry(group).or_insert(Value::Null);
    let mut inner = slot.as_object_mut().map(std::mem::take).unwrap_or_default();
    put(&mut inner, rest, value);
    *slot = inner.into();
}

fn remove(object: &mut Object, name: &str) {
    match name.split_once('.') {
        Some((group, rest)) => {
            if let Some(inner) = object.get_mut(group).and_then(Value::as_object_mut) {
                remove(inner, rest);
            }
        }
        None => {
            object.shift_remove(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layers(objects: &[Value]) -> Resolved {
        let named = objects.iter().map(|o| ("f".to_owned(), o.as_object().unwrap().clone()));
        resolve(&named.collect::<Vec<_>>())
    }

    #[test]
    fn the_project_wins_key_by_key() {
        let own = json!({"maxRetries": 2, "git": {"pushOnComplete": false, "enabled": false}});
        let settings = layers(&[own, json!({"git": {"enabled": true}})]).settings;
        assert_eq!(settings.max_retries, 2);
        assert!(settings.git.enabled && !settings.git.push_on_complete);
    }

    #[test]
    fn older_names_stand_in_only_for_what_is_absent() {
        let early =
            json!({"verifyModels": ["a/b"], "thinkingLevel": "low", "git": {"autoPush": true}});
        let settings = layers(&[early]).settings;
        assert_eq!(settings.stages.verify.models, ["a/b"]);
        assert_eq!(settings.stages.verify.thinking, "low");
        assert!(settings.git.push_per_todo);
        let both = json!({"verifyModels": ["a/b"], "stages": {"verify": {"thinking": "off"}}});
        assert!(layers(&[both]).settings.stages.verify.models.is_empty());
    }

    #[test]
    fn nothing_is_ignored_in_silence() {
        let resolved = layers(&[json!({
            "verifyTimeout": 900_000, "maxRetrys": 2, "git": {"enabled": "false"}, "preflight": 3,
            "repoMap": {"tokenBudget": 50}, "stages": {"verify": {"models": ["a/b", ""]}},
            "mine": true, "detailLevel": "standard",
        })]);
        assert_eq!(
            resolved.warnings,
            [
                "f: maxRetrys is ignored; did you mean maxRetries?",
                "f: preflight takes an object, so 3 is ignored",
                r#"f: stages.verify.models takes a list of provider/id, claude[:MODEL] or codex[:MODEL], so ["a/b",""] is read as ["a/b"]"#,
                "f: verifyTimeout takes 1 to 600000 milliseconds, so 900000 is ignored",
                "f: repoMap.tokenBudget takes 256 to 8192 tokens, so 50 is read as 256",
                r#"f: git.enabled takes true or false, so "false" is read as false"#,
            ]
        );
        assert!(!resolved.settings.git.enabled);
    }
}
