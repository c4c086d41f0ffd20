//! Taking what wf wrote in the work tree into the notes of this clone.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wf_base::file::{self, FileError};
use wf_base::json::Document;

use super::{Notes, Shelf};

impl Notes {
    /// Where the note at `path`, from the root, belongs among the notes of this clone. `None` if
    /// it is no note.
    pub fn local_place_of(&self, path: &str) -> Option<PathBuf> {
        let local = Shelf::in_folder(&self.clone_dir());
        let mut places =
            self.shelves().flat_map(|shelf| shelf.paths().into_iter().zip(local.paths()));
        places.find_map(|(here, there)| {
            let rest = Path::new(path).strip_prefix(here).ok()?;
            Some(Path::new(there).join(rest).components().collect())
        })
    }

    /// Saves at `place` what wf has added to a note: all of a document, or a list's new entries.
    pub fn save_addition(place: &Path, before: &str, after: &str) -> Result<(), FileError> {
        if place.extension().is_none_or(|extension| extension != "json") {
            return file::write_atomic(place, after.as_bytes());
        }
        let before =
            Document::parse(before.to_owned(), place).map(|it| it.object).unwrap_or_default();
        let mut local = Document::read(place)?;
        for (key, value) in Document::parse(after.to_owned(), place)?.object {
            let Value::Array(mut added) = value else {
                local.object.entry(key).or_insert(value);
                continue;
            };
            let earlier = before.get(&key).and_then(Value::as_array);
            added.retain(|element| !earlier.is_some_and(|list| list.contains(element)));
            if let Value::Array(list) = local.object.entry(key).or_insert(Value::Array(Vec::new()))
            {
                added.retain(|element| !list.contains(element));
                list.extend(added);
            }
        }
        local.save(place)
    }
}
