//! A JSON file of lists, which people also edit by hand.

use jsonc_parser::common::Ranged;
use serde_json::Value;
use wf_base::file::{self, FileError, MAX_TEXT_BYTES};
use wf_base::json::{Document, Object};
use wf_state::Project;

use crate::entry::{Category, Content, Entry};
use crate::{Error, Problem, folder};

pub struct JsonFile {
    /// From the root.
    pub path: String,
    source: String,
    document: Document,
}

impl JsonFile {
    /// A missing file is an empty object.
    pub fn read(project: &Project, path: &str) -> Result<Self, Problem> {
        let source = folder::read_optional(project, path)?.unwrap_or_default();
        let document = Document::parse(source.clone(), path.as_ref())
            .map_err(|error| Problem::of(path, error))?;
        Ok(Self { path: path.to_owned(), source, document })
    }

    pub fn object(&mut self) -> &mut Object {
        &mut self.document.object
    }

    pub fn get(&self, key: &str) -> &Value {
        self.document.object.get(key).unwrap_or(&Value::Null)
    }

    /// The list under `key`. Absent and null are empty.
    pub fn list(&self, key: &str) -> Result<&[Value], Problem> {
        match self.get(key) {
            Value::Null => Ok(&[]),
            Value::Array(elements) => Ok(elements),
            _ => Err(self.problem(key, None, format!("\"{key}\" must be a list: [ ... ]"))),
        }
    }

    /// Like [`Self::list`], making the list if there is none.
    pub fn list_mut(&mut self, key: &str) -> Result<&mut Vec<Value>, Error> {
        if self.list(key).map_err(Error::Unreadable)?.is_empty() {
            self.object().insert(key.to_owned(), Value::Array(Vec::new()));
        }
        Ok(self.object()[key].as_array_mut().expect("it was found or made to be a list"))
    }

    /// The entries of `category` that are understood.
    pub fn entries(&self, category: Category, problems: &mut Vec<Problem>) -> Vec<Entry> {
        let key = category.name();
        let elements = self.list(key).map_err(|problem| problems.push(problem)).unwrap_or_default();
        let mut entries = Vec::new();
        let mut unknown = Vec::new();
        for (at, element) in elements.iter().enumerate() {
            match Content::stored(category, element) {
                Some(content) => entries.push(Entry {
                    category,
                    content,
                    count: element["count"].as_u64().unwrap_or(1).max(1),
                    files: Vec::new(),
                    source: self.path.clone(),
                }),
                None if element.as_str().is_some_and(|text| text.trim().is_empty()) => {}
                None => unknown.push(at),
            }
        }
        if let Some((&first, others)) = unknown.split_first() {
            let shape = category.shape();
            let mut cause = format!("this entry of \"{key}\" is not used: it should be {shape}");
            if !others.is_empty() {
                cause += &format!(" (and {} more like it)", others.len());
            }
            problems.push(self.problem(key, Some(first), cause));
        }
        entries
    }

    /// Whether an element of `category` is a repeat of `content`.
    pub fn repeats(category: Category, content: &Content) -> impl Fn(&Value) -> bool + use<> {
        let identity = content.identity();
        move |element| Content::stored(category, element).is_some_and(|c| c.identity() == identity)
    }

    /// A problem placed at the value of `key`, or at one of its elements.
    pub fn problem(&self, key: &str, element: Option<usize>, cause: String) -> Problem {
        let start = || {
            let parsed =
                jsonc_parser::parse_to_ast(&self.source, &Default::default(), &Default::default());
            let root = parsed.ok()?.value?;
            let value = &root.as_object()?.get(key)?.value;
            match element {
                Some(at) => Some(value.as_array()?.elements.get(at)?.start()),
                None => Some(value.start()),
            }
        };
        let before = start().and_then(|start| self.source.get(..start)).unwrap_or_default();
        Problem::of(&self.path, FileError::malformed(self.path.as_ref(), before, cause))
    }

    /// Stores the changes, and returns the path if there were any.
    pub fn save(self, project: &Project) -> Result<Vec<String>, Error> {
        let text = self.document.render();
        if text == self.source {
            return Ok(Vec::new());
        }
        check_size(&self.path, &text)?;
        file::write_atomic(&project.root.join(&self.path), text.as_bytes())?;
        Ok(vec![self.path])
    }
}

/// Refuses to write what could not be read back.
pub fn check_size(what: &str, text: &str) -> Result<(), Error> {
    if text.len() as u64 <= MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "{what} would be larger than the limit of {} MiB, so nothing was saved; make it shorter",
        MAX_TEXT_BYTES >> 20
    )))
}
