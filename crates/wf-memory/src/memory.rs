//! Everything that a project remembers, from all the files that hold it.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use wf_base::Project;

use crate::entry::{Category, Entry, Key};
use crate::json_file::JsonFile;
use crate::module::Module;
use crate::{Notes, Problem, Rules, folder, legacy, store};

/// Project memory and module conventions.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    entries: Vec<Entry>,
    modules: Vec<Module>,
}

/// An entry as a listing shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Listed {
    /// The list that it is in.
    pub category: Category,
    /// Its place in that list, from 0, as `remove` takes it.
    pub index: usize,
    /// What it says.
    pub text: String,
    /// How often it was recorded.
    pub count: u64,
    /// The files that it is about.
    pub files: Vec<String>,
    /// Whether all of those files are gone.
    pub stale: bool,
    /// The file that holds it.
    pub source: String,
}

impl Memory {
    /// The project's conventions, which the agent is always given.
    pub fn conventions(&self) -> Vec<String> {
        self.entries_in(Category::Conventions).map(|entry| entry.content.to_string()).collect()
    }

    /// What applies only to certain files.
    pub fn rules(&self) -> Rules {
        let rules = self.entries_in(Category::Rules).map(|entry| &entry.content);
        Rules::new(rules, &self.modules, self.conventions())
    }

    /// The entries of one category, or of all.
    pub fn list(&self, project: &Project, category: Option<Category>) -> Vec<Listed> {
        list(project, &self.entries, category)
    }

    fn entries_in(&self, category: Category) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.category == category)
    }
}

pub fn list(project: &Project, entries: &[Entry], only: Option<Category>) -> Vec<Listed> {
    let mut listed = Vec::new();
    for &category in Category::ALL {
        if only.is_some_and(|wanted| wanted != category) {
            continue;
        }
        let in_category = entries.iter().filter(|entry| entry.category == category);
        for (index, entry) in in_category.enumerate() {
            listed.push(Listed {
                category,
                index,
                text: entry.content.to_string(),
                count: entry.count,
                files: entry.files.clone(),
                stale: folder::all_gone(project, &entry.files),
                source: entry.source.clone(),
            });
        }
    }
    listed
}

impl Notes {
    /// Reads what can be read, and reports the rest.
    pub fn memory(&self) -> (Memory, Vec<Problem>) {
        let mut problems = Vec::new();
        let entries = load_entries(self, &mut problems);
        let modules = Module::load_all(self, &mut problems);
        (Memory { entries, modules }, problems)
    }
}

pub fn load_entries(notes: &Notes, problems: &mut Vec<Problem>) -> Vec<Entry> {
    entries_of(notes, &notes.memory_files(problems), problems)
}

/// The entries of `workflow-extension`'s files and of `paths`, less those that a later file hides.
/// The last file's come first.
pub fn entries_of(notes: &Notes, paths: &[String], problems: &mut Vec<Problem>) -> Vec<Entry> {
    let mut layers = vec![(legacy::entries(notes, problems), Vec::new())];
    for path in paths {
        match JsonFile::read(notes, path) {
            Ok(file) => layers.push(entries_and_hidden(&file, problems)),
            Err(problem) => problems.push(problem),
        }
    }
    let mut entries = Vec::new();
    let mut hidden = HashSet::new();
    for (own, hides) in layers.into_iter().rev() {
        entries
            .extend(own.into_iter().filter(|it| hidden.is_empty() || !hidden.contains(&it.key())));
        hidden.extend(hides);
    }
    merge_repeats(entries)
}

/// The entries of the memory `file` with their details, and those of other files that it hides.
pub fn entries_and_hidden(file: &JsonFile, problems: &mut Vec<Problem>) -> (Vec<Entry>, Vec<Key>) {
    let details_by_entry = store::details(file, problems);
    let mut entries = merge_repeats(file.all_entries(problems));
    for entry in &mut entries {
        if let Some(details) = details_by_entry.get(&entry.key()) {
            entry.count = entry.count.max(details.count.unwrap_or(1));
            entry.files.clone_from(&details.files);
        }
    }
    let hidden = details_by_entry.into_iter().filter(|(_, details)| details.hidden);
    (entries, hidden.map(|(key, _)| key).collect())
}

/// Keeps the first of each set of repeats. It gets their counts, and what its example lacks.
fn merge_repeats(entries: Vec<Entry>) -> Vec<Entry> {
    let mut merged: Vec<Entry> = Vec::new();
    let mut index_by_key = HashMap::new();
    for entry in entries {
        let index = *index_by_key.entry(entry.key()).or_insert(merged.len());
        let Some(first) = merged.get_mut(index) else {
            merged.push(entry);
            continue;
        };
        first.count = first.count.saturating_add(entry.count);
        for (kept, part) in first.content.example.iter_mut().zip(entry.content.example) {
            if kept.is_empty() {
                *kept = part;
            }
        }
    }
    merged
}
