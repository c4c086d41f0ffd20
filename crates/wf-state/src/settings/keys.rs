//! Every setting: its name, what it accepts, its default and what it does.

use serde_json::{Value, json};

/// The thinking levels that Pi knows.
pub const THINKING_LEVELS: &[&str] = &["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/// One setting.
#[derive(Debug)]
pub struct Key {
    /// Its dotted path in the file.
    pub name: &'static str,
    /// What it accepts.
    pub kind: Kind,
    /// What it does.
    pub about: &'static str,
    default: &'static str,
}

/// What a setting accepts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// `true` or `false`.
    Flag,
    /// A whole number from the first to the second, of this unit.
    Whole(u64, u64, &'static str),
    /// A positive amount.
    Dollars,
    /// `provider/id`.
    Model,
    /// A list of `provider/id`, `claude[:MODEL]` or `codex[:MODEL]`.
    Models,
    /// One of these words.
    OneOf(&'static [&'static str]),
    /// A list of texts.
    Texts,
    /// `repository`, `local`, or a folder.
    Place,
    /// A branch's name, with `{name}` and perhaps `{issue}` in it.
    Pattern,
}

/// A key or a value that is not accepted. Its text says what is.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

const fn key(name: &'static str, kind: Kind, default: &'static str, about: &'static str) -> Key {
    Key { name, kind, about, default }
}

/// A program other than Pi that can review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
}

/// The program in a reviewer's name such as `claude:opus`, with the model unless it is the default.
pub fn vendor_of(name: &str) -> Option<(Vendor, Option<&str>)> {
    let (program, model) =
        name.split_once(':').map_or((name, None), |(it, model)| (it, Some(model)));
    let vendor = match program {
        "claude" => Vendor::Claude,
        "codex" => Vendor::Codex,
        _ => return None,
    };
    let is_word = |model: &str| !model.is_empty() && !model.contains(char::is_whitespace);
    model.is_none_or(is_word).then_some((vendor, model))
}

const THINKING: Kind = Kind::OneOf(THINKING_LEVELS);

/// Every setting, in the order of the manual.
#[rustfmt::skip]
pub const KEYS: &[Key] = &[
    key("stages.plan.model", Kind::Model, "null", "The agent's model while planning. Unset keeps your own."),
    key("stages.plan.thinking", THINKING, "null", "Its thinking level while planning. Unset keeps your own."),
    key("stages.implement.model", Kind::Model, "null", "The agent's model while implementing."),
    key("stages.implement.thinking", THINKING, "null", "Its thinking level while implementing."),
    key("stages.compound.model", Kind::Model, "null", "The agent's model while recording what it learned."),
    key("stages.compound.thinking", THINKING, "null", "Its thinking level while recording what it learned."),
    key("stages.verify.models", Kind::Models, "[]", "The reviewers' models. With none, the host's own model reviews."),
    key("stages.verify.fallbackModels", Kind::Models, "[]", "Models to ask in turn when a reviewer's own gives no usable answer."),
    key("stages.verify.concurrency", Kind::Whole(1, 32, "reviewers"), "null", "How many reviewers run at once. Unset is all of them."),
    key("stages.verify.thinking", THINKING, "\"high\"", "The reviewers' thinking level."),
    key("stages.verify.extensions", Kind::Texts, "[]", "Pi extensions that reviewers load, for models that one provides."),
    key("verifyTimeout", Kind::Whole(1, 600_000, "milliseconds"), "120000", "How long a reviewer's model may stay silent. Its one retry gets twice as long."),
    key("repoMap.enabled", Kind::Flag, "true", "Give the agent a map of the project."),
    key("repoMap.tokenBudget", Kind::Whole(256, 8192, "tokens"), "2048", "The most that the map may take."),
    key("git.enabled", Kind::Flag, "true", "Let wf branch, commit and push."),
    key("git.commitPerTodo", Kind::Flag, "true", "Commit each TODO. Off makes one commit at the end."),
    key("git.pushPerTodo", Kind::Flag, "false", "Push after every commit."),
    key("git.pushOnComplete", Kind::Flag, "true", "Push after the last commit."),
    key("git.requireCleanStart", Kind::Flag, "true", "Ask about uncommitted changes. Off keeps them without asking."),
    key("git.useWorkflowBranch", Kind::Flag, "true", "Work on a new branch. Off commits to, and pushes, the current one."),
    key("git.useWorkflowWorktree", Kind::Flag, "false", "Keep a second checkout at the starting commit. Implies a new branch."),
    key("git.trailers", Kind::Flag, "true", "Put a digest of the reviewed change in each commit. `wf audit` needs this."),
    key("git.signOff", Kind::Flag, "null", "Sign off each commit in your name. Unset asks once, where the project wants it. The project's file cannot set this."),
    key("git.branchPattern", Kind::Pattern, "null", "How new branches are named, such as `ana/{issue}-{name}`. Unset follows the project's other branches."),
    key("notes", Kind::Place, "null", "Where plans, solutions and memory are saved. Unset is `local`, but for the kinds that the project commits already."),
    key("pullRequest.open", Kind::OneOf(&["never", "draft", "ready"]), "\"never\"", "Open or update the pull request when a workflow has pushed."),
    key("pullRequest.autoFix", Kind::Whole(0, 10, "workflows"), "0", "How many workflows in a row a failed check may start by itself."),
    key("worktreeSetup", Kind::Texts, "[]", "Shell commands that get a new --worktree ready, such as installing dependencies."),
    key("notify", Kind::Texts, "[]", "Shell commands to run at a question and at the end. The project's file cannot set this."),
    key("preflight.enabled", Kind::Flag, "true", "Run tests and linters before each review."),
    key("preflight.commands", Kind::Texts, "[]", "The shell commands to run. Empty detects them."),
    key("preflight.finalCommands", Kind::Texts, "[]", "Slow commands, which run only for the last TODO."),
    key("preflight.proof", Kind::Flag, "true", "Find out what the tests show, by running them on the old source and on mutants."),
    key("preflight.timeout", Kind::Whole(1, 7200, "seconds"), "600", "How long each command may take."),
    key("planApproval", Kind::OneOf(&["ask", "auto"]), "\"ask\"", "Whether you approve a plan that passed review, and the result before it is pushed."),
    key("maxRetries", Kind::Whole(1, 20, "rounds"), "5", "Failed reviews of a plan or a TODO, or failed runs of its checks in a row, before you are asked."),
    key("maxCost", Kind::Dollars, "null", "What a workflow's reviews may cost before you are asked. Unset is no limit."),
    key("maxTotalCost", Kind::Dollars, "25", "What the agent and the reviews may cost together before you are asked."),
    key("maxTokens", Kind::Whole(1, 10_000_000_000, "tokens"), "50000000", "The tokens that they may use together before you are asked, cached ones included."),
    key("maxWait", Kind::Whole(0, 10_080, "minutes"), "480", "With nobody there, how long a provider's limit or outage is waited out."),
    key("maxSilence", Kind::Whole(1, 86_400, "seconds"), "1800", "In `wf run`, how long one request or tool call may take before the agent is started again."),
    key("guard.allowTools", Kind::Texts, "[]", "More tools to allow in read-only stages."),
    key("guard.allowCommands", Kind::Texts, "[]", "More commands to allow in read-only stages."),
    key("guard.writablePaths", Kind::Texts, "[]", "More paths that confined commands may write to."),
];

impl Key {
    /// The setting called `name`. The error suggests the one that was meant.
    pub fn named(name: &str) -> Result<&'static Self, Invalid> {
        KEYS.iter().find(|key| key.name == name).ok_or_else(|| {
            Invalid(match Self::nearest(name) {
                Some(key) => format!("there is no setting \"{name}\"; did you mean {}?", key.name),
                None => {
                    format!("there is no setting \"{name}\"; `wf settings list` shows them all")
                }
            })
        })
    }

    pub(super) fn nearest(name: &str) -> Option<&'static Self> {
        let name = name.to_lowercase().replace(['-', '_'], "");
        let likeness = |key: &Self| {
            let whole = key.name.to_lowercase();
            let tails = whole.match_indices('.').map(|(at, _)| &whole[at + 1..]);
            let scores =
                tails.map(|tail| strsim::normalized_damerau_levenshtein(tail, &name) - 0.01);
            scores.fold(strsim::normalized_damerau_levenshtein(&whole, &name), f64::max)
        };
        let best = KEYS.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        best.filter(|key| likeness(key) > 0.6)
    }

    /// The value that applies when no file has one; null if there is none.
    pub fn default_value(&self) -> Value {
        serde_json::from_str(self.default).expect("defaults are JSON")
    }

    pub(super) fn pointer(&self) -> String {
        format!("/{}", self.name.replace('.', "/"))
    }

    /// What it accepts, in words.
    pub fn accepts(&self) -> String {
        match self.kind {
            Kind::Flag => "true or false".to_owned(),
            Kind::Whole(min, max, unit) => format!("{min} to {max} {unit}"),
            Kind::Dollars => "dollars, above 0".to_owned(),
            Kind::Model => "provider/id".to_owned(),
            Kind::Models => "a list of provider/id, claude[:MODEL] or codex[:MODEL]".to_owned(),
            Kind::OneOf(words) => format!("one of {}", words.join(", ")),
            Kind::Texts => "a list of texts".to_owned(),
            Kind::Place => "repository, local, or a folder".to_owned(),
            Kind::Pattern => "a branch's name with {name}, and perhaps {issue}".to_owned(),
        }
    }

    /// Whether `value` is valid as it stands.
    pub fn allows(&self, value: &Value) -> bool {
        let is_model = |value: &Value| {
            let parts = value.as_str().and_then(|model| model.split_once('/'));
            parts.is_some_and(|(provider, id)| !provider.is_empty() && !id.is_empty())
        };
        let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.trim().is_empty());
        match self.kind {
            Kind::Flag => value.is_boolean(),
            Kind::Whole(min, max, _) => value.as_u64().is_some_and(|n| (min..=max).contains(&n)),
            Kind::Dollars => value.as_f64().is_some_and(|amount| amount > 0.0),
            Kind::Place => value.as_str().is_some_and(is_place),
            Kind::Pattern => value.as_str().is_some_and(is_pattern),
            Kind::Model => is_model(value),
            Kind::Models => value.as_array().is_some_and(|items| {
                items.iter().all(|it| is_model(it) || it.as_str().and_then(vendor_of).is_some())
            }),
            Kind::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
            Kind::Texts => value.as_array().is_some_and(|items| items.iter().all(is_text)),
        }
    }

    /// Reads a value as a person types it. A list is JSON or one item a line; models may also have
    /// commas between them.
    pub fn parse(&self, typed: &str) -> Result<Value, Invalid> {
        let typed = typed.trim();
        let items = |separators: &[char]| {
            typed.split(separators).map(str::trim).filter(|item| !item.is_empty()).collect()
        };
        let value = match (self.kind, serde_json::from_str::<Value>(typed)) {
            (Kind::Place | Kind::Pattern, _) => typed.into(),
            (_, Ok(value @ Value::Array(_))) => value,
            (Kind::Texts, _) if !typed.starts_with("[\"") => items(&['\n']),
            (Kind::Models, _) if !typed.starts_with('[') => items(&['\n', ',']),
            (_, Ok(value)) => value,
            (Kind::OneOf(_), _) => typed.to_lowercase().into(),
            (Kind::Flag, _) => typed.to_lowercase().parse().unwrap_or_else(|_| typed.into()),
            (_, Err(_)) => typed.into(),
        };
        if !self.allows(&value) {
            return Err(Invalid(format!("{} takes {}, not {value}", self.name, self.accepts())));
        }
        Ok(value)
    }
}

/// The project's root itself, and git's own folder, are no place for notes.
fn is_place(text: &str) -> bool {
    let is_named = |part: &str| !matches!(part.trim(), "" | "." | ".." | "~");
    text.split('/').any(is_named)
        && !text.split('/').any(|part| part.eq_ignore_ascii_case(".git"))
        && !text.contains(char::is_control)
}

/// Git takes every name that such a pattern gives.
fn is_pattern(text: &str) -> bool {
    let name = text.replacen("{name}", "a", 1).replace("{issue}", "1");
    let is_part = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
            && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock"))
    };
    text.contains("{name}") && text.len() <= 100 && name.split('/').all(is_part)
}

/// The JSON Schema of a settings file.
pub fn schema() -> Value {
    let mut schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "wf settings",
    });
    let model = json!({"type": "string", "pattern": "^[^/]+/.+$"});
    let reviewer = json!({"type": "string", "pattern": "^([^/]+/.+|(claude|codex)(:\\S+)?)$"});
    for key in KEYS {
        let mut node = &mut schema;
        for part in key.name.split('.') {
            node["type"] = "object".into();
            node = &mut node["properties"][part];
        }
        *node = match key.kind {
            Kind::Flag => json!({"type": "boolean"}),
            Kind::Whole(min, max, _) => json!({"type": "integer", "minimum": min, "maximum": max}),
            Kind::Dollars => json!({"type": "number", "exclusiveMinimum": 0}),
            Kind::Place => json!({"type": "string", "minLength": 1}),
            Kind::Pattern => json!({"type": "string", "pattern": "\\{name\\}"}),
            Kind::Model => model.clone(),
            Kind::Models => json!({"type": "array", "items": reviewer}),
            Kind::OneOf(words) => json!({"enum": words}),
            Kind::Texts => json!({"type": "array", "items": {"type": "string", "minLength": 1}}),
        };
        node["description"] = format!("{} Takes {}.", key.about, key.accepts()).into();
        if !key.default_value().is_null() {
            node["default"] = key.default_value();
        }
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_key_gets_the_one_that_was_meant() {
        for (typed, meant) in [
            ("maxRetry", "maxRetries"),
            ("tokenBudget", "repoMap.tokenBudget"),
            ("git.push_per_todo", "git.pushPerTodo"),
            ("verify.models", "stages.verify.models"),
        ] {
            let error = Key::named(typed).unwrap_err().to_string();
            assert!(error.ends_with(&format!("did you mean {meant}?")), "{error}");
        }
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        let parse = |key, typed| Key::named(key).unwrap().parse(typed).map_err(|e| e.to_string());
        assert_eq!(parse("stages.verify.models", "a/b, c/d/e"), Ok(json!(["a/b", "c/d/e"])));
        assert_eq!(parse("stages.plan.thinking", "High"), Ok(json!("high")));
        assert_eq!(parse("git.enabled", "False"), Ok(json!(false)));
        assert_eq!(parse("preflight.commands", "true"), Ok(json!(["true"])));
        assert_eq!(parse("preflight.commands", "[ -f a,b ]"), Ok(json!(["[ -f a,b ]"])));
        assert_eq!(parse("preflight.commands", r#"["a", "b"]"#), Ok(json!(["a", "b"])));
        assert!(parse("preflight.commands", r#"["a", "b""#).is_err());
        assert_eq!(parse("git.branchPattern", "a/{issue}-{name}"), Ok(json!("a/{issue}-{name}")));
        for pattern in ["main", "a b/{name}", "{type}/{name}", "-{name}", "a//{name}"] {
            assert!(parse("git.branchPattern", pattern).is_err(), "{pattern}");
        }
        assert_eq!(
            parse("maxRetries", "21"),
            Err("maxRetries takes 1 to 20 rounds, not 21".into())
        );
    }

    #[test]
    fn only_a_reviewer_may_be_another_program() {
        let reviewers = Key::named("stages.verify.models").unwrap();
        assert!(reviewers.parse("claude, codex:gpt-5.5, acme/large:high").is_ok());
        assert_eq!(vendor_of("claude:a/b:0"), Some((Vendor::Claude, Some("a/b:0"))));
        assert_eq!(vendor_of("claude/opus"), None);
        for name in ["claude:", "codex: x", "gemini:pro", "claudette"] {
            assert!(reviewers.parse(name).is_err(), "{name}");
        }
        assert!(Key::named("stages.plan.model").unwrap().parse("claude:opus").is_err());
    }
}
