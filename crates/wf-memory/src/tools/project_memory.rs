//! The `project_memory` tool.

use std::collections::HashSet;
use std::path::Path;

use jiff::civil::Date;
use serde::Deserialize;
use wf_base::text::one_line;
use wf_state::Project;

use super::{Outcome, check_room, choose, lock, quote};
use crate::entry::{Category, Content, Entry};
use crate::json_file::JsonFile;
use crate::{Error, Listed, legacy, memory, mentioned_paths, store};

/// An entry is tied to no more files than this; the ones that it names come first.
const MAX_FILES: usize = 20;

wf_base::words! {
    /// What [`project_memory`] can do.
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

/// The parameters of [`project_memory`].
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
        let binds = matches!(self.category, Some(Category::Conventions | Category::Rules));
        super::only_adds(
            self.action == MemoryAction::Clear || (self.action == MemoryAction::Remove && binds),
        )
    }
}

/// Lists or changes project memory. A new entry is tied to the files that it names, or else to
/// `files_in_play`.
pub fn project_memory(
    project: &Project,
    call: &MemoryCall,
    files_in_play: &[String],
    today: Date,
) -> Result<Outcome, Error> {
    let value = call.value.as_deref();
    match (call.action, call.category) {
        (MemoryAction::Get, category) => get(project, category),
        (action, None) => {
            let names: Vec<_> = Category::ALL.iter().map(|category| category.name()).collect();
            Err(Error::Usage(format!("{action} needs a category: {}", names.join(", "))))
        }
        (MemoryAction::Add, Some(category)) => {
            let content = Content::checked(category, value)?;
            let mut files = Vec::new();
            if category.is_on_demand() {
                files = files_concerned(project, &content, files_in_play);
            }
            let entry = Entry { category, content, count: 1, files, source: String::new() };
            edit(project, category, |edit| edit.add(&entry, today))
        }
        (MemoryAction::Remove, Some(category)) => edit(project, category, |mut edit| {
            let contents: Vec<_> = edit.listed.iter().map(|entry| &entry.content).collect();
            let index = choose(category, &contents, call.index, value)?;
            let text = quote(&contents[index].to_string());
            edit.remove(index..index + 1)?;
            Ok(format!("Removed {text} from {category}."))
        }),
        (MemoryAction::Clear, Some(category)) => edit(project, category, |mut edit| {
            edit.remove(0..edit.listed.len())?;
            Ok(format!("Cleared {category} ({} removed).", edit.listed.len()))
        }),
    }
}

fn get(project: &Project, category: Option<Category>) -> Result<Outcome, Error> {
    let mut problems = Vec::new();
    let file = JsonFile::read(project, Project::MEMORY).map_err(Error::Unreadable)?;
    let entries = memory::combine(&file, &legacy::entries(project, &mut problems), &mut problems);
    let mut lines = Vec::new();
    for entry in memory::list(project, &entries, category) {
        if entry.index == 0 {
            lines.push(format!("{}:", entry.category));
        }
        lines.push(line(&entry));
    }
    let if_empty = format!("Nothing in {} yet.", category.map_or("memory", Category::name));
    Ok(Outcome::listing(lines, &if_empty, &problems))
}

fn line(entry: &Listed) -> String {
    let remarks = [
        (entry.count > 1).then(|| format!("recorded {} times", entry.count)),
        entry.stale.then(|| "stale: its files are gone".to_owned()),
        (entry.source != Project::MEMORY).then(|| format!("from {}", one_line(&entry.source))),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let remarks = if remarks.is_empty() { remarks } else { format!(" ({remarks})") };
    format!("  {}. {}{remarks}", entry.index, entry.text.replace('\n', "\n   "))
}

fn files_concerned(project: &Project, content: &Content, in_play: &[String]) -> Vec<String> {
    let is_usable = |path: &String| {
        let is_own = Project::OWN.iter().any(|own| Path::new(path).starts_with(own));
        !is_own && Path::new(path).is_relative() && project.root.join(path).exists()
    };
    let mut named = mentioned_paths(project, &content.to_string());
    named.retain(is_usable);
    if named.is_empty() {
        in_play.iter().filter(|path| is_usable(path)).cloned().collect()
    } else {
        named
    }
}

/// One category of the memory file, under the lock.
struct Edit<'a> {
    file: &'a mut JsonFile,
    category: Category,
    listed: Vec<Entry>,
    inherited: Vec<Entry>,
}

fn edit(
    project: &Project,
    category: Category,
    change: impl FnOnce(Edit<'_>) -> Result<String, Error>,
) -> Result<Outcome, Error> {
    let inherited = legacy::entries(project, &mut Vec::new());
    let _lock = lock(project)?;
    let mut file = JsonFile::read(project, Project::MEMORY).map_err(Error::Unreadable)?;
    file.list(category.name()).map_err(Error::Unreadable)?;
    let mut listed = memory::combine(&file, &inherited, &mut Vec::new());
    listed.retain(|entry| entry.category == category);
    let before = file.object().clone();
    let text = change(Edit { file: &mut file, category, listed, inherited })?;
    let written = if *file.object() == before { Vec::new() } else { file.save(project)? };
    Ok(Outcome { text, written })
}

impl Edit<'_> {
    fn add(self, new: &Entry, today: Date) -> Result<String, Error> {
        let Self { file, category, listed, .. } = self;
        let key = new.key();
        let own = memory::combine(file, &[], &mut Vec::new());
        let earlier = own.iter().find(|entry| entry.category == category && entry.key() == key);
        let is_repeat = JsonFile::repeats(category, &new.content);
        let elements = file.list_mut(category.name())?;
        if let Some(element) = elements.iter_mut().find(|element| is_repeat(element)) {
            new.content.put_example(element);
        } else {
            let held = own.iter().filter(|entry| entry.category == category).count();
            check_room(category.name(), held, category.max_entries())?;
            elements.push(new.content.element(category, Some(today)));
        }
        store::update_details(file, &[new], |_, details| {
            details.count = earlier.map(|earlier| earlier.count.saturating_add(1));
            let mut seen = HashSet::new();
            let files = new.files.iter().chain(earlier.iter().flat_map(|earlier| &earlier.files));
            details.files =
                files.filter(|file| seen.insert(*file)).take(MAX_FILES).cloned().collect();
        })?;
        Ok(match listed.iter().find(|entry| entry.key() == key) {
            Some(known) => {
                format!(
                    "Already in {category}; now recorded {} times.",
                    known.count.saturating_add(1)
                )
            }
            None => format!("Added to {category}."),
        })
    }

    fn remove(&mut self, places: std::ops::Range<usize>) -> Result<(), Error> {
        let doomed: Vec<_> = self.listed[places].iter().collect();
        let identities: HashSet<_> = doomed.iter().map(|entry| entry.content.identity()).collect();
        if doomed.iter().any(|entry| entry.source == Project::MEMORY) {
            self.file.list_mut(self.category.name())?.retain(|element| {
                let content = Content::stored(self.category, element);
                !content.is_some_and(|content| identities.contains(&content.identity()))
            });
        }
        let inherited: HashSet<_> = self.inherited.iter().map(Entry::key).collect();
        store::update_details(self.file, &doomed, |entry, details| {
            (details.count, details.files) = (None, Vec::new());
            details.hidden = inherited.contains(&entry.key());
        })
    }
}
