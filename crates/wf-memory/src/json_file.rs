//! A JSON file of lists, which people also edit by hand.

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;
use wf_base::Project;
use wf_base::file::{self, FileError, MAX_TEXT_BYTES};
use wf_base::json::{Document, Object};

use crate::entry::{Category, Content, Entry};
use crate::error::OrReport;
use crate::{Error, Problem, folder};

pub struct JsonFile {
    /// From the root.
    pub path: String,
    source: String,
    /// What it held when it was read.
    original: Object,
    document: Document,
}

impl JsonFile {
    /// A missing file is an empty object.
    pub fn read(project: &Project, path: &str) -> Result<Self, Problem> {
        let source = folder::read_optional(project, path)?.unwrap_or_default();
        let document = Document::parse(source.clone(), path.as_ref())
            .map_err(|error| Problem::from_file_error(path, error))?;
        Ok(Self { path: path.to_owned(), source, original: document.object.clone(), document })
    }

    pub fn object(&mut self) -> &mut Object {
        &mut self.document.object
    }

    pub fn get(&self, key: &str) -> &Value {
        self.document.object.get(key).unwrap_or(&Value::Null)
    }

    /// The list under `key`. A missing key and `null` both count as an empty list.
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

    /// The entries that are understood, category by category.
    pub fn all_entries(&self, problems: &mut Vec<Problem>) -> Vec<Entry> {
        Category::ALL.iter().flat_map(|&category| self.entries(category, problems)).collect()
    }

    /// The entries of `category` that are understood.
    pub fn entries(&self, category: Category, problems: &mut Vec<Problem>) -> Vec<Entry> {
        let key = category.name();
        let elements = self.list(key).or_report(problems);
        let mut entries = Vec::new();
        let mut unknown = Vec::new();
        for (index, element) in elements.iter().enumerate() {
            match Content::stored(category, element) {
                Some(content) => entries.push(Entry {
                    category,
                    content,
                    count: element["count"].as_u64().unwrap_or(1).max(1),
                    files: Vec::new(),
                    source: self.path.clone(),
                }),
                // A blank string says nothing, so nothing is lost by passing over it.
                None if element.as_str().is_some_and(|text| text.trim().is_empty()) => {}
                None => unknown.push(index),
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

    /// A problem placed at the value of `key`, or at one of its elements.
    pub fn problem(&self, key: &str, element: Option<usize>, cause: String) -> Problem {
        let offset = self.offset_of(key, element).unwrap_or(0);
        let before = self.source.get(..offset).unwrap_or_default();
        let error = FileError::malformed(self.path.as_ref(), before, cause);
        Problem::from_file_error(&self.path, error)
    }

    /// Where the value of `key`, or one of its elements, begins in the source.
    fn offset_of(&self, key: &str, element: Option<usize>) -> Option<usize> {
        let parsed =
            parse_to_ast(&self.source, &CollectOptions::default(), &ParseOptions::default())
                .ok()?;
        let root = parsed.value?;
        let value = &root.as_object()?.get(key)?.value;
        match element {
            Some(index) => Some(value.as_array()?.elements.get(index)?.start()),
            None => Some(value.start()),
        }
    }

    /// Stores the changes, and returns the path if there were any.
    pub fn save(self, project: &Project) -> Result<Vec<String>, Error> {
        if self.document.object == self.original {
            return Ok(Vec::new());
        }
        let text = self.document.render();
        check_size(&self.path, &text)?;
        file::write_atomic(&project.root.join(&self.path), text.as_bytes())?;
        Ok(vec![self.path])
    }
}

/// Whether a stored `element` of `category` has this [identity](Content::identity).
pub fn has_identity(category: Category, element: &Value, identity: &str) -> bool {
    Content::stored(category, element).is_some_and(|content| content.identity() == identity)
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
