//! The `project_memory` tool.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use jiff::civil::Date;
use serde::Deserialize;
use wf_base::Project;
use wf_base::file::Lock;
use wf_base::json::Object;
use wf_base::text::one_line;

use super::{Outcome, check_room, index_to_remove, lock, only_the_person_may, quote};
use crate::entry::{Category, Content, Entry};
use crate::json_file::{JsonFile, has_identity};
use crate::{Error, Listed, Notes, memory, mentioned_paths, store};

/// An entry is tied to no more files than this; the ones that it names come first.
const MAX_FILES: usize = 20;

wf_base::words! {
    /// What [`Notes::project_memory`] can do.
    MemoryAction, "an action" {
        /// List a category, or all of them.
        Get = "get",
        /// Add an entry, or count a repeat.
        Add = "add",
        /// Remove one entry.
        Remove = "remove",
        /// Remove every entry of a category.
        Clear = "clear",
    }
}

/// The parameters of [`Notes::project_memory`].
#[derive(Clone, Debug, Deserialize)]
pub struct MemoryCall {
    /// What to do.
    pub action: MemoryAction,
    /// Needed by all actions but `get`.
    pub category: Option<Category>,
    /// What to add, or the text or index of what to remove.
    pub value: Option<String>,
    /// What to remove, from 0.
    pub index: Option<usize>,
}

impl MemoryCall {
    /// Refuses what only the person may do during a workflow: clear a list, or take a convention
    /// or a rule away.
    pub fn check_for_agent(&self) -> Result<(), Error> {
        let is_enforced = matches!(self.category, Some(Category::Conventions | Category::Rules));
        match self.action {
            MemoryAction::Clear => Err(only_the_person_may()),
            MemoryAction::Remove if is_enforced => Err(only_the_person_may()),
            _ => Ok(()),
        }
    }
}

impl Notes {
    /// Lists or changes project memory. A new entry is tied to the files that it names, or else to
    /// `files_in_play`.
    pub fn project_memory(
        &self,
        call: &MemoryCall,
        files_in_play: &[String],
        today: Date,
    ) -> Result<Outcome, Error> {
        match (call.action, call.category) {
            (MemoryAction::Get, category) => get(self, category),
            (action, None) => {
                let names: Vec<_> = Category::ALL.iter().map(|category| category.name()).collect();
                Err(Error::Usage(format!("{action} needs a category: {}", names.join(", "))))
            }
            (MemoryAction::Add, Some(category)) => add(self, category, call, files_in_play, today),
            (MemoryAction::Remove, Some(category)) => remove(self, category, call),
            (MemoryAction::Clear, Some(category)) => clear(self, category),
        }
    }
}

fn get(notes: &Notes, category: Option<Category>) -> Result<Outcome, Error> {
    let mut problems = Vec::new();
    let file = JsonFile::read(notes, &notes.shelf.memory).map_err(Error::Unreadable)?;
    let inherited = memory::inherited_entries(notes, &mut problems);
    let entries = memory::combine(&file, &inherited, &mut problems);
    let mut lines = Vec::new();
    for entry in memory::list(notes, &entries, category) {
        if entry.index == 0 {
            lines.push(format!("{}:", entry.category));
        }
        lines.push(listing_line(&entry, &file.path));
    }
    let if_empty = format!("Nothing in {} yet.", category.map_or("memory", Category::name));
    Ok(Outcome::listing(lines, &if_empty, &problems))
}

fn listing_line(entry: &Listed, usual_source: &str) -> String {
    let mut remarks = Vec::new();
    if entry.count > 1 {
        remarks.push(format!("recorded {} times", entry.count));
    }
    if entry.stale {
        remarks.push("stale: its files are gone".to_owned());
    }
    if entry.source != usual_source {
        remarks.push(format!("from {}", one_line(&entry.source)));
    }
    let mut line = format!("  {}. {}", entry.index, entry.text.replace('\n', "\n   "));
    if !remarks.is_empty() {
        line += &format!(" ({})", remarks.join("; "));
    }
    line
}

fn add(
    notes: &Notes,
    category: Category,
    call: &MemoryCall,
    files_in_play: &[String],
    today: Date,
) -> Result<Outcome, Error> {
    let content = Content::checked(category, call.value.as_deref())?;
    let files = if category.is_on_demand() {
        files_concerned(notes, &content, files_in_play)
    } else {
        Vec::new()
    };
    let new = Entry { category, content, count: 1, files, source: String::new() };

    let mut edit = Edit::begin(notes, category)?;
    edit.add(&new, today)?;
    let key = new.key();
    let text = match edit.listed.iter().find(|entry| entry.key() == key) {
        Some(earlier) => {
            let count = earlier.count.saturating_add(1);
            format!("Already in {category}; now recorded {count} times.")
        }
        None => format!("Added to {category}."),
    };
    edit.finish(notes, text)
}

/// The files that `content` names, or else those `in_play`. Only files that exist count, and none
/// of wf's own.
fn files_concerned(notes: &Notes, content: &Content, in_play: &[String]) -> Vec<String> {
    let is_usable = |path: &String| {
        let is_own =
            Project::OWN.iter().any(|own| Path::new(path).starts_with(own)) || notes.holds(path);
        !is_own && Path::new(path).is_relative() && notes.root.join(path).exists()
    };
    let mut named = mentioned_paths(notes, &content.to_string());
    named.retain(is_usable);
    if named.is_empty() {
        in_play.iter().filter(|path| is_usable(path)).cloned().collect()
    } else {
        named
    }
}

fn remove(notes: &Notes, category: Category, call: &MemoryCall) -> Result<Outcome, Error> {
    let mut edit = Edit::begin(notes, category)?;
    let contents: Vec<_> = edit.listed.iter().map(|entry| &entry.content).collect();
    let index = index_to_remove(category, &contents, call.index, call.value.as_deref())?;
    let text = format!("Removed {} from {category}.", quote(&contents[index].to_string()));
    edit.remove(index..index + 1)?;
    edit.finish(notes, text)
}

fn clear(notes: &Notes, category: Category) -> Result<Outcome, Error> {
    let mut edit = Edit::begin(notes, category)?;
    let count = edit.listed.len();
    edit.remove(0..count)?;
    edit.finish(notes, format!("Cleared {category} ({count} removed)."))
}

/// A change to one category of the memory file. It holds the lock for as long as it lasts.
struct Edit {
    file: JsonFile,
    /// What the file held before the change.
    original: Object,
    category: Category,
    /// The category's entries before the change, as a listing shows them.
    listed: Vec<Entry>,
    /// The entries in the files that wf only reads.
    inherited: Vec<Entry>,
    _lock: Lock,
}

impl Edit {
    fn begin(notes: &Notes, category: Category) -> Result<Self, Error> {
        let inherited = memory::inherited_entries(notes, &mut Vec::new());
        let lock = lock(notes)?;
        let mut file = JsonFile::read(notes, &notes.shelf.memory).map_err(Error::Unreadable)?;
        file.list(category.name()).map_err(Error::Unreadable)?;
        let mut listed = memory::combine(&file, &inherited, &mut Vec::new());
        listed.retain(|entry| entry.category == category);
        let original = file.object().clone();
        Ok(Self { file, original, category, listed, inherited, _lock: lock })
    }

    /// Stores `new`, or counts it if the file has it already.
    fn add(&mut self, new: &Entry, today: Date) -> Result<(), Error> {
        let category = self.category;
        let identity = new.content.identity();
        // Inherited entries keep their own counts and take no room, so they are left out here.
        let mut own = memory::combine(&self.file, &[], &mut Vec::new());
        own.retain(|entry| entry.category == category);

        let elements = self.file.list_mut(category.name())?;
        match elements.iter_mut().find(|element| has_identity(category, element, &identity)) {
            Some(element) => new.content.put_example(element),
            None => {
                check_room(category.name(), own.len(), category.max_entries())?;
                elements.push(new.content.element(category, Some(today)));
            }
        }

        let mut count = None;
        let mut files = new.files.clone();
        if let Some(earlier) = own.iter().find(|entry| entry.content.identity() == identity) {
            count = Some(earlier.count.saturating_add(1));
            files.extend_from_slice(&earlier.files);
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.clone()));
        files.truncate(MAX_FILES);
        store::update_details(&mut self.file, &[new], |_, details| {
            details.count = count;
            details.files.clone_from(&files);
        })
    }

    /// Removes the entries at these `indexes` of [`Self::listed`]. An inherited one is only hidden.
    fn remove(&mut self, indexes: Range<usize>) -> Result<(), Error> {
        let removed: Vec<&Entry> = self.listed[indexes].iter().collect();
        let identities: HashSet<_> = removed.iter().map(|entry| entry.content.identity()).collect();
        if removed.iter().any(|entry| entry.source == self.file.path) {
            self.file.list_mut(self.category.name())?.retain(|element| {
                // An element that was not understood always stays.
                let Some(content) = Content::stored(self.category, element) else { return true };
                !identities.contains(&content.identity())
            });
        }
        let inherited_keys: HashSet<_> = self.inherited.iter().map(Entry::key).collect();
        store::update_details(&mut self.file, &removed, |entry, details| {
            details.count = None;
            details.files.clear();
            details.hidden = inherited_keys.contains(&entry.key());
        })
    }

    /// Saves the file if it has changed, and answers with `text`.
    fn finish(mut self, project: &Project, text: String) -> Result<Outcome, Error> {
        if *self.file.object() == self.original {
            return Ok(Outcome { text, written: Vec::new() });
        }
        Ok(Outcome { text, written: self.file.save(project)? })
    }
}
