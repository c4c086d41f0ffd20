//! The `project_memory` tool.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use jiff::civil::Date;
use serde::Deserialize;
use serde_json::Value;
use wf_base::Project;
use wf_base::file::Lock;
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
    JsonFile::read(notes, &notes.memory_file()).map_err(Error::Unreadable)?;
    let entries = memory::load_entries(notes, &mut problems);
    let mut lines = Vec::new();
    for entry in memory::list(notes, &entries, category) {
        if entry.index == 0 {
            lines.push(format!("{}:", entry.category));
        }
        lines.push(listing_line(notes, &entry));
    }
    let if_empty = format!("Nothing in {} yet.", category.map_or("memory", Category::name));
    Ok(Outcome::listing(lines, &if_empty, &problems))
}

fn listing_line(notes: &Notes, entry: &Listed) -> String {
    let mut remarks = Vec::new();
    if entry.count > 1 {
        remarks.push(format!("recorded {} times", entry.count));
    }
    if entry.stale {
        remarks.push("stale: its files are gone".to_owned());
    }
    if !notes.is_usual_source(&entry.source) {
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
    edit.finish(text)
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
    edit.finish(text)
}

fn clear(notes: &Notes, category: Category) -> Result<Outcome, Error> {
    let mut edit = Edit::begin(notes, category)?;
    let count = edit.listed.len();
    edit.remove(0..count)?;
    edit.finish(format!("Cleared {category} ({count} removed)."))
}

/// A change to one category of memory. It holds the lock for as long as it lasts.
struct Edit<'a> {
    notes: &'a Notes,
    file: JsonFile,
    /// What workflows have added on top of the file. It could hide nothing in these.
    later: Vec<JsonFile>,
    /// The files beneath it, which are only read.
    earlier: Vec<String>,
    category: Category,
    /// The category's entries before the change, as a listing shows them.
    listed: Vec<Entry>,
    _lock: Lock,
}

impl<'a> Edit<'a> {
    fn begin(notes: &'a Notes, category: Category) -> Result<Self, Error> {
        let lock = lock(notes)?;
        let file = JsonFile::read(notes, &notes.memory_file()).map_err(Error::Unreadable)?;
        file.list(category.name()).map_err(Error::Unreadable)?;
        let paths = notes.memory_files(&mut Vec::new());
        let mut listed = memory::entries_of(notes, &paths, &mut Vec::new());
        listed.retain(|entry| entry.category == category);
        let mut paths = paths.into_iter();
        let earlier = paths.by_ref().take_while(|path| *path != file.path).collect();
        let later = paths.filter_map(|path| JsonFile::read(notes, &path).ok()).collect();
        Ok(Self { notes, file, later, earlier, category, listed, _lock: lock })
    }

    /// Stores `new`, or counts it if the file has it already.
    fn add(&mut self, new: &Entry, today: Date) -> Result<(), Error> {
        let category = self.category;
        let (key, identity) = (new.key(), new.content.identity());
        // The entries of other files keep their own counts, and those of other places take no room.
        let own = memory::entries_and_hidden(&self.file, &mut Vec::new()).0;
        let count = own.iter().find(|it| it.key() == key).map(|it| it.count.saturating_add(1));
        let held = self.listed.iter().filter(|it| self.notes.is_usual_source(&it.source));
        let repeated = held.clone().find(|entry| entry.key() == key);
        if repeated.is_none() {
            check_room(category.name(), held.count(), category.max_entries())?;
        }

        let elements = self.file.list_mut(category.name())?;
        match elements.iter_mut().find(|element| has_identity(category, element, &identity)) {
            Some(element) => new.content.put_example(element),
            None => elements.push(new.content.element(category, Some(today))),
        }

        let mut files = new.files.clone();
        files.extend(repeated.iter().flat_map(|entry| &entry.files).cloned());
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.clone()));
        files.truncate(MAX_FILES);
        for later in &mut self.later {
            if memory::entries_and_hidden(later, &mut Vec::new()).1.contains(&key) {
                store::update_details(later, &[new], |_, details| details.hidden = false)?;
            }
        }
        store::update_details(&mut self.file, &[new], |_, details| {
            details.count = count;
            details.files.clone_from(&files);
        })
    }

    /// Removes the entries at these `indexes` of [`Self::listed`]. An earlier file's is only hidden.
    fn remove(&mut self, indexes: Range<usize>) -> Result<(), Error> {
        let removed: Vec<&Entry> = self.listed[indexes].iter().collect();
        let identities: HashSet<_> = removed.iter().map(|entry| entry.content.identity()).collect();
        let name = self.category.name();
        // An element that was not understood always stays.
        let is_removed = |element: &Value| {
            Content::stored(self.category, element)
                .is_some_and(|content| identities.contains(&content.identity()))
        };
        for file in self.later.iter_mut().chain([&mut self.file]) {
            if file.list(name).is_ok_and(|elements| elements.iter().any(is_removed)) {
                file.list_mut(name)?.retain(|element| !is_removed(element));
                store::update_details(file, &removed, |_, details| {
                    details.count = None;
                    details.files.clear();
                })?;
            }
        }
        let inherited = memory::entries_of(self.notes, &self.earlier, &mut Vec::new());
        let inherited: HashSet<_> = inherited.iter().map(Entry::key).collect();
        store::update_details(&mut self.file, &removed, |entry, details| {
            details.hidden = inherited.contains(&entry.key());
        })
    }

    /// Saves the files that have changed, and answers with `text`.
    fn finish(self, text: String) -> Result<Outcome, Error> {
        let mut written = Vec::new();
        for file in [self.file].into_iter().chain(self.later) {
            written.extend(file.save(self.notes)?);
        }
        written.iter().try_for_each(|path| self.notes.share(path))?;
        Ok(Outcome { text, written })
    }
}
