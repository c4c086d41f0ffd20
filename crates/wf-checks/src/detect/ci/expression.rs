//! The expressions of GitHub Actions, evaluated for an ordinary pull request.

use std::iter::Peekable;

use regex::Captures;
use serde_json::{Value, json};

/// Stands for what only a real run knows. It reads as a shell variable that nobody has set, so it
/// spoils just the command that it ends up in.
pub(super) const UNKNOWN: &str = "${WF_UNKNOWN}";
pub(super) const SECRET: &str = "${WF_UNKNOWN_SECRET}";

const MOST_TOKENS: usize = 500;

/// What expressions can refer to.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub event: &'static str,
    pub matrix: Value,
    pub inputs: Value,
    pub env: Value,
}

impl Context {
    /// A setting with its expressions filled in. One that is a single expression keeps its type.
    pub fn resolve(&self, setting: &Value) -> Value {
        let Some(text) = setting.as_str() else { return setting.clone() };
        let expression = pattern!(r"(?s)\$\{\{(.*?)\}\}");
        match expression.captures(text) {
            Some(found) if found[0].len() == text.trim().len() => self.evaluate(&found[1]),
            _ => {
                let fill = |found: &Captures<'_>| text_of(&self.evaluate(&found[1]));
                expression.replace_all(text, fill).into()
            }
        }
    }

    pub fn text(&self, setting: &Value) -> String {
        text_of(&self.resolve(setting))
    }

    /// Whether a job or step with this `if` runs. What is not known is mostly a filter on the
    /// changed paths, so it counts as true.
    pub fn allows(&self, condition: &Value) -> bool {
        match condition {
            Value::Null => true,
            Value::String(text) if !text.contains("${{") => is_true(&self.evaluate(text)),
            other => is_true(&self.resolve(other)),
        }
    }

    fn evaluate(&self, source: &str) -> Value {
        let token = pattern!(r"'(?:[^']|'')*'|[\w*-]+(?:\.\d+)*|[=!<>]=|&&|\|\||\S");
        let tokens: Vec<_> = token.find_iter(source).map(|it| it.as_str()).collect();
        if tokens.len() > MOST_TOKENS {
            return UNKNOWN.into();
        }
        let mut parser = Parser { context: self, tokens: tokens.into_iter().peekable() };
        parser.either().filter(|_| parser.tokens.next().is_none()).unwrap_or(UNKNOWN.into())
    }

    fn named(&self, name: &str) -> Value {
        let os = if cfg!(target_os = "macos") { "macOS" } else { "Linux" };
        match name {
            "matrix" => self.matrix.clone(),
            "inputs" => self.inputs.clone(),
            "env" => self.env.clone(),
            "secrets" => SECRET.into(),
            "runner" => json!({"os": os, "debug": null, "*": UNKNOWN}),
            "github" => json!({
                "event_name": self.event, "workspace": ".", "actor": "someone", "token": SECRET,
                "ref": "refs/heads/work", "ref_name": "work", "head_ref": "work",
                "ref_type": "branch", "*": UNKNOWN,
                "event": {
                    "action": "synchronize", "repository": UNKNOWN, "number": UNKNOWN,
                    "before": UNKNOWN, "after": UNKNOWN,
                    "pull_request": {
                        "draft": false, "merged": false, "labels": [], "title": "", "body": "",
                        "user": {"login": "someone"}, "*": UNKNOWN,
                    },
                },
            }),
            _ => serde_json::from_str(name).unwrap_or(UNKNOWN.into()),
        }
    }
}

struct Parser<'a> {
    context: &'a Context,
    tokens: Peekable<std::vec::IntoIter<&'a str>>,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn either(&mut self) -> Option<Value> {
        let mut value = self.both()?;
        while self.eat("||") {
            let other = self.both()?;
            if !is_true(&value) {
                value = other;
            }
        }
        Some(value)
    }

    fn both(&mut self) -> Option<Value> {
        let mut value = self.comparison()?;
        while self.eat("&&") {
            let other = self.comparison()?;
            if is_true(&value) && !(is_unknown(&value) && is_true(&other)) {
                value = other;
            }
        }
        Some(value)
    }

    fn comparison(&mut self) -> Option<Value> {
        let left = self.operand()?;
        let is_operator = |token: &&str| matches!(*token, "==" | "!=" | "<" | "<=" | ">" | ">=");
        let Some(operator) = self.tokens.next_if(is_operator) else { return Some(left) };
        let right = self.operand()?;
        if is_unknown(&left) || is_unknown(&right) {
            return Some(UNKNOWN.into());
        }
        let order = match (&left, &right) {
            (Value::String(a), Value::String(b)) => Some(a.to_lowercase().cmp(&b.to_lowercase())),
            _ => number_of(&left).partial_cmp(&number_of(&right)),
        };
        let holds = order.map_or(operator == "!=", |order| match operator {
            "==" => order.is_eq(),
            "!=" => order.is_ne(),
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            _ => order.is_ge(),
        });
        Some(holds.into())
    }

    fn operand(&mut self) -> Option<Value> {
        let mut value = match self.tokens.next()? {
            "!" => {
                let value = self.operand()?;
                if is_unknown(&value) { value } else { (!is_true(&value)).into() }
            }
            "(" => self.either().filter(|_| self.eat(")"))?,
            text if text.starts_with('\'') => {
                text.get(1..text.len() - 1)?.replace("''", "'").into()
            }
            name if self.eat("(") => {
                let mut arguments = Vec::new();
                while !self.eat(")") {
                    arguments.push(self.either()?);
                    self.eat(",");
                }
                call(name, &arguments)?
            }
            name => self.context.named(name),
        };
        loop {
            let key = if self.eat(".") {
                self.tokens.next()?.to_owned()
            } else if self.eat("[") {
                text_of(&self.either().filter(|_| self.eat("]"))?)
            } else {
                return Some(value);
            };
            if !is_unknown(&value) {
                let item = key.parse::<usize>().ok().and_then(|index| value.get(index));
                value = item.or(value.get(&key)).unwrap_or(&value["*"]).clone();
            }
        }
    }
}

fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    let lowered = |index: usize| Some(text_of(arguments.get(index)?).to_lowercase());
    Some(match name.to_lowercase().as_str() {
        "always" | "success" => true.into(),
        "failure" | "cancelled" => false.into(),
        "format" => {
            let mut text = text_of(arguments.first()?);
            for (index, argument) in arguments[1..].iter().enumerate() {
                text = text.replace(&format!("{{{index}}}"), &text_of(argument));
            }
            text.into()
        }
        _ if arguments.iter().any(is_unknown) => UNKNOWN.into(),
        "contains" => match arguments.first()?.as_array() {
            Some(items) => items.iter().any(|it| Some(text_of(it).to_lowercase()) == lowered(1)),
            None => lowered(0)?.contains(&lowered(1)?),
        }
        .into(),
        "startswith" => lowered(0)?.starts_with(&lowered(1)?).into(),
        "endswith" => lowered(0)?.ends_with(&lowered(1)?).into(),
        "fromjson" => serde_json::from_str(&text_of(arguments.first()?)).ok()?,
        _ => UNKNOWN.into(),
    })
}

fn is_unknown(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains("${WF_UNKNOWN"))
}

pub(super) fn is_true(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty(),
        other => number_of(other) != 0.0,
    }
}

fn number_of(value: &Value) -> f64 {
    match value {
        Value::Null => 0.0,
        Value::Bool(flag) => f64::from(*flag),
        Value::String(text) if text.is_empty() => 0.0,
        other => text_of(other).parse().unwrap_or(f64::NAN),
    }
}

pub(super) fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
