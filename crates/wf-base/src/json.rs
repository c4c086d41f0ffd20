//! JSON as people edit it: comments and trailing commas are read, and survive a rewrite.

use std::collections::HashSet;
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Map, Serializer, Value};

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
        if matches!(self.source.trim(), "" | "{}") {
            return render_fresh(&self.object);
        }
        let root =
            CstRootNode::parse(&self.source, &OPTIONS).expect("the source was parsed before");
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

/// A key that appears twice in one object, at any depth. Such a file is refused, because nobody
/// can tell which value was meant and a rewrite would lose the other.
fn repeated_key(node: &CstNode) -> Option<String> {
    let children = node.children_exclude_trivia_and_tokens();
    let mut seen = HashSet::new();
    for child in &children {
        if let Some(property) = child.as_object_prop()
            && let Some(key) = key_of(&property)
            && !seen.insert(key.clone())
        {
            return Some(key);
        }
    }
    children.iter().find_map(repeated_key)
}

fn key_of(property: &CstObjectProp) -> Option<String> {
    property.name()?.decoded_value().ok()
}

/// The text of a new file, which is indented with tabs.
fn render_fresh(object: &Object) -> String {
    let mut bytes = Vec::new();
    let mut serializer =
        Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(b"\t"));
    object.serialize(&mut serializer).expect("a JSON value can be written to memory");
    bytes.push(b'\n');
    String::from_utf8(bytes).expect("JSON is written as UTF-8")
}

/// Makes `node` hold `wanted`, and leaves the text of unchanged values as it is.
fn patch_object(node: &CstObject, wanted: &Object) {
    for property in node.properties() {
        let key = key_of(&property).unwrap_or_default();
        match wanted.get(&key) {
            Some(value) => patch_property(&property, value),
            None => property.remove(),
        }
    }
    for (key, value) in wanted {
        if node.get(key).is_none() {
            node.append(key, to_cst_value(value));
        }
    }
}

fn patch_property(property: &CstObjectProp, wanted: &Value) {
    if property.value().and_then(|current| current.to_serde_value()).as_ref() == Some(wanted) {
        return;
    }
    match (wanted, property.object_value(), property.array_value()) {
        (Value::Object(wanted), Some(object), _) => patch_object(&object, wanted),
        (Value::Array(wanted), _, Some(array)) => patch_array(&array, wanted),
        _ => property.set_value(to_cst_value(wanted)),
    }
}

/// Keeps the elements that are still wanted, with their comments, and inserts the rest around them.
fn patch_array(node: &CstArray, wanted: &[Value]) {
    // This many of the wanted values are already in their place.
    let mut placed = 0;
    for element in node.elements() {
        let current = element.to_serde_value();
        let is_current = |value| current.as_ref() == Some(value);
        let Some(missing_before) = wanted[placed..].iter().position(is_current) else {
            element.remove();
            continue;
        };
        for _ in 0..missing_before {
            node.insert(placed, to_cst_value(&wanted[placed]));
            placed += 1;
        }
        placed += 1;
    }
    for value in &wanted[placed..] {
        node.ensure_multiline();
        node.append(to_cst_value(value));
    }
}

fn to_cst_value(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_cst_value).collect()),
        Value::Object(object) => CstInputValue::Object(
            object.iter().map(|(key, value)| (key.clone(), to_cst_value(value))).collect(),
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
