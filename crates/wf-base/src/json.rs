//! JSON as people edit it: comments and trailing commas are read, and survive a rewrite.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

use crate::file::{self, FileError};

/// A JSON object that keeps its keys in order.
pub type Object = Map<String, Value>;

/// A file that holds one JSON object.
pub struct Document {
    /// The content. Change it, then [`save`](Self::save).
    pub object: Object,
    source: String,
}

impl Document {
    /// Reads `path`. A missing or blank file is an empty object.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::parse(file::read_text(path)?.unwrap_or_default(), path)
    }

    /// Parses `source`, naming it `path` in errors.
    pub fn parse(source: String, path: &Path) -> Result<Self, FileError> {
        let root = CstRootNode::parse(&source, &OPTIONS).map_err(|error| {
            let before = source.get(..error.range().start).unwrap_or(&source);
            FileError::malformed(path, before, format!("not valid JSON: {}", error.kind()))
        })?;
        if let Some(key) = root.value().and_then(|value| repeated_key(&value)) {
            let quoted = format!("\"{key}\"");
            let before = &source[..source.rfind(&quoted).unwrap_or(0)];
            let cause = format!("the key {quoted} appears twice; keep one");
            return Err(FileError::malformed(path, before, cause));
        }
        match root.to_serde_value() {
            Some(Value::Object(object)) => Ok(Self { object, source }),
            None if root.value().is_none() => Ok(Self { object: Object::new(), source }),
            _ => Err(FileError::malformed(path, "", "expected a JSON object: { ... }")),
        }
    }

    /// The text to store: the source with only the changed values replaced.
    pub fn render(&self) -> String {
        let source = match self.source.trim() {
            "" | "{}" => return render_fresh(&self.object),
            _ => &self.source,
        };
        let root = CstRootNode::parse(source, &OPTIONS).expect("the source was parsed before");
        patch_object(&root.object_value_or_set(), &self.object);
        root.to_string()
    }

    /// Writes [`render`](Self::render) to `path` atomically.
    pub fn save(&self, path: &Path) -> Result<(), FileError> {
        file::write_atomic(path, self.render().as_bytes())
    }
}

const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Which of two values for one key was meant is anyone's guess, and a rewrite would lose one.
fn repeated_key(node: &CstNode) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    let children = node.children_exclude_trivia_and_tokens();
    let mut keys =
        children.iter().filter_map(|child| child.as_object_prop()?.name()?.decoded_value().ok());
    keys.find(|key| !seen.insert(key.clone())).or_else(|| children.iter().find_map(repeated_key))
}

fn render_fresh(object: &Object) -> String {
    // A JSON string cannot hold a line break, so leading spaces are always indentation.
    format!("{:#}", Value::Object(object.clone()))
        .lines()
        .map(|line| {
            let content = line.trim_start_matches(' ');
            format!("{}{content}\n", "\t".repeat((line.len() - content.len()) / 2))
        })
        .collect()
}

fn patch_object(node: &CstObject, wanted: &Object) {
    for property in node.properties() {
        let key = property.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
        match (wanted.get(&key), property.value()) {
            (None, _) => property.remove(),
            (Some(value), Some(current)) if patch_in_place(&current, value) => {}
            (Some(value), _) => property.set_value(input(value)),
        }
    }
    for (key, value) in wanted.iter().filter(|(key, _)| node.get(key).is_none()) {
        node.append(key, input(value));
    }
}

/// False if `node` has to be replaced as a whole.
fn patch_in_place(node: &CstNode, wanted: &Value) -> bool {
    match (node.as_object(), node.as_array(), wanted) {
        _ if node.to_serde_value().as_ref() == Some(wanted) => {}
        (Some(object), _, Value::Object(wanted)) => patch_object(&object, wanted),
        (_, Some(array), Value::Array(wanted)) => patch_array(&array, wanted),
        _ => return false,
    }
    true
}

fn patch_array(node: &CstArray, wanted: &[Value]) {
    let mut next = 0;
    for element in node.elements() {
        let current = element.to_serde_value();
        let Some(skipped) = wanted[next..].iter().position(|value| current.as_ref() == Some(value))
        else {
            element.remove();
            continue;
        };
        for (index, value) in wanted.iter().enumerate().skip(next).take(skipped) {
            node.insert(index, input(value));
        }
        next += skipped + 1;
    }
    for value in &wanted[next..] {
        node.ensure_multiline();
        node.append(input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(object) => CstInputValue::Object(
            object.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(source: &str) -> Result<Document, FileError> {
        Document::parse(source.to_owned(), Path::new("f.json"))
    }

    #[test]
    fn a_rewrite_keeps_comments_and_unknown_keys() {
        let source = "{\n\t// why\n\t\"notes\": [\n\t\t\"a\", // first\n\t\t\"b\",\n\t],\n\t\"mine\": 1\n}\n";
        let mut document = parse(source).unwrap();
        document.object["notes"] = json!(["a", "c"]);
        let text = document.render();
        assert!(text.contains("// why") && text.contains("\"a\", // first"), "{text}");
        assert_eq!(json!(parse(&text).unwrap().object), json!({"notes": ["a", "c"], "mine": 1}));
    }

    #[test]
    fn any_value_survives_a_rewrite() {
        let awkward = "\"quoted\" C:\\new\n\t\u{1b}\u{0} 🔴";
        let wanted = json!({"a": ["x", 2, awkward, 1, {"k": null}], awkward: {"b": 1.5}});
        for source in ["", "// only a comment\n", r#"{"a": [1, 2, 3], "gone": true}"#] {
            let mut document = parse(source).unwrap();
            document.object = wanted.as_object().unwrap().clone();
            let text = document.render();
            assert_eq!(json!(parse(&text).unwrap().object), wanted);
            let strict = text.replace("// only a comment", "");
            assert_eq!(serde_json::from_str::<Value>(&strict).unwrap(), wanted);
        }
    }

    #[test]
    fn what_is_not_understood_is_refused_with_its_place() {
        for (source, expected) in [
            ("{\n  \"a\": oops\n}", "f.json:2:8: not valid JSON"),
            ("[1]", "f.json:1:1: expected a JSON object"),
            ("{\"a\": [],\n\"a\": [1]}", "f.json:2:1: the key \"a\" appears twice"),
        ] {
            let error = parse(source).err().unwrap().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
