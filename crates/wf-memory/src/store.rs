//! The project's memory file.
//!
//! Its lists keep the shapes that `workflow-extension` reads, which have no room for a count or
//! for files. Those go in one more list, [`DETAILS`], whose elements name an entry by its text.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wf_base::json::Object;

use crate::entry::{Category, Content, Entry, Key};
use crate::json_file::JsonFile;
use crate::{Error, Problem};

const DETAILS: &str = "wfDetails";

/// What is known about an entry besides its text.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Details {
    category: Category,
    text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The entry was removed, but is still in a file of the old tool, which wf never writes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(flatten)]
    unknown: Object,
}

impl Details {
    fn key(&self) -> Key {
        (self.category, Content::typed(self.category, &self.text).identity())
    }
}

/// The details in `file`, by entry.
pub fn details(file: &JsonFile, problems: &mut Vec<Problem>) -> HashMap<Key, Details> {
    let elements = file.list(DETAILS).map_err(|problem| problems.push(problem)).unwrap_or_default();
    let mut found = HashMap::new();
    let mut first_fault = None;
    for (at, element) in elements.iter().enumerate() {
        match Details::deserialize(element) {
            Ok(details) => drop(found.entry(details.key()).or_insert(details)),
            Err(error) => drop(first_fault.get_or_insert((at, error))),
        }
    }
    problems.extend(first_fault.map(|(at, error)| {
        file.problem(DETAILS, Some(at), format!("these details are not used: {error}"))
    }));
    found
}

/// Changes the details of each of `entries`. Details that then say nothing are not kept.
pub fn update_details(
    file: &mut JsonFile,
    entries: &[&Entry],
    change: impl Fn(&Entry, &mut Details),
) -> Result<(), Error> {
    let mut list = file.list(DETAILS).map_err(Error::Unreadable)?.to_vec();
    let mut known = HashMap::new();
    for (at, element) in list.iter().enumerate() {
        if let Ok(details) = Details::deserialize(element) {
            known.entry(details.key()).or_insert((Some(at), details));
        }
    }
    let mut emptied = Vec::new();
    for entry in entries {
        let (at, mut details) = known.remove(&entry.key()).unwrap_or_else(|| {
            let (category, text) = (entry.category, entry.content.value());
            let (files, unknown) = Default::default();
            (None, Details { category, text, count: None, files, hidden: false, unknown })
        });
        change(entry, &mut details);
        let says_nothing = details.count.is_none()
            && details.files.is_empty()
            && !details.hidden
            && details.unknown.is_empty();
        match at {
            _ if says_nothing => emptied.extend(at),
            Some(at) => list[at] = json!(details),
            None => list.push(json!(details)),
        }
    }
    emptied.sort_unstable();
    emptied.into_iter().rev().for_each(|at| drop(list.remove(at)));
    if list.is_empty() {
        file.object().shift_remove(DETAILS);
    } else {
        file.object().insert(DETAILS.to_owned(), Value::Array(list));
    }
    Ok(())
}
