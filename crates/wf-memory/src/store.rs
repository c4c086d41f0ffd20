//! The project's memory file.
//!
//! Its lists keep the shapes that `workflow-extension` reads, which have no room for a count or
//! for files. Those go in one more list, [`DETAILS`], whose elements name an entry by its text.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wf_base::json::Object;

use crate::entry::{Category, Content, Entry, Key};
use crate::error::OrReport;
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
    /// The entry was removed, but is still in a file that wf only reads.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(flatten)]
    unknown: Object,
}

impl Details {
    fn empty_for(entry: &Entry) -> Self {
        Self {
            category: entry.category,
            text: entry.content.value(),
            count: None,
            files: Vec::new(),
            hidden: false,
            unknown: Object::new(),
        }
    }

    fn key(&self) -> Key {
        (self.category, Content::typed(self.category, &self.text).identity())
    }

    fn is_empty(&self) -> bool {
        self.count.is_none() && self.files.is_empty() && !self.hidden && self.unknown.is_empty()
    }
}

/// The details in `file`, by entry. Only the first element that cannot be read is reported.
pub fn details(file: &JsonFile, problems: &mut Vec<Problem>) -> HashMap<Key, Details> {
    let mut by_entry = HashMap::new();
    let mut has_reported = false;
    for (index, element) in file.list(DETAILS).or_report(problems).iter().enumerate() {
        match Details::deserialize(element) {
            Ok(details) => {
                by_entry.entry(details.key()).or_insert(details);
            }
            Err(error) if !has_reported => {
                let cause = format!("these details are not used: {error}");
                problems.push(file.problem(DETAILS, Some(index), cause));
                has_reported = true;
            }
            Err(_) => {}
        }
    }
    by_entry
}

/// Changes the details of each of `entries`. Details that are then empty are not kept.
pub fn update_details(
    file: &mut JsonFile,
    entries: &[&Entry],
    change: impl Fn(&Entry, &mut Details),
) -> Result<(), Error> {
    let elements = file.list(DETAILS).map_err(Error::Unreadable)?;
    let mut stored = HashMap::new();
    for (index, element) in elements.iter().enumerate() {
        if let Ok(details) = Details::deserialize(element) {
            stored.entry(details.key()).or_insert((index, details));
        }
    }
    // What is not kept leaves a gap, so that the other indexes stay valid.
    let mut slots: Vec<_> = elements.iter().cloned().map(Some).collect();
    for entry in entries {
        let (index, mut details) = stored.remove(&entry.key()).unwrap_or_else(|| {
            slots.push(None);
            (slots.len() - 1, Details::empty_for(entry))
        });
        change(entry, &mut details);
        slots[index] = if details.is_empty() { None } else { Some(json!(details)) };
    }
    let list: Vec<Value> = slots.into_iter().flatten().collect();
    if list.is_empty() {
        file.object().shift_remove(DETAILS);
    } else {
        file.object().insert(DETAILS.to_owned(), Value::Array(list));
    }
    Ok(())
}
