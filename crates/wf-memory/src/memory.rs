//! Everything that a project remembers, from all the files that hold it.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};

use serde::Serialize;
use wf_state::Project;

use crate::entry::{Category, Entry};
use crate::json_file::JsonFile;
use crate::module::Module;
use crate::{Problem, Rules, folder, legacy, store};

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
    /// Reads what can be read, and reports the rest.
    pub fn load(project: &Project) -> (Self, Vec<Problem>) {
        let mut problems = Vec::new();
        let entries = load_entries(project, &mut problems);
        (Self { entries, modules: Module::load_all(project, &mut problems) }, problems)
    }

    /// The project's conventions, which the agent is always given.
    pub fn conventions(&self) -> Vec<String> {
        self.of(Category::Conventions).map(|entry| entry.content.to_string()).collect()
    }

    /// What applies only to certain files.
    pub fn rules(&self) -> Rules {
        Rules::new(self.of(Category::Rules).map(|entry| &entry.content), &self.modules)
    }

    /// The entries of one category, or of all.
    pub fn list(&self, project: &Project, category: Option<Category>) -> Vec<Listed> {
        list(project, &self.entries, category)
    }

    fn of(&self, category: Category) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.category == category)
    }
}

pub fn list(project: &Project, entries: &[Entry], only: Option<Category>) -> Vec<Listed> {
    let categories = Category::ALL.iter().filter(|&&each| only.is_none_or(|only| only == each));
    categories
        .flat_map(|&each| entries.iter().filter(move |entry| entry.category == each).enumerate())
        .map(|(index, entry)| Listed {
            category: entry.category,
            index,
            text: entry.content.to_string(),
            count: entry.count,
            files: entry.files.clone(),
            stale: folder::all_gone(project, &entry.files),
            source: entry.source.clone(),
        })
        .collect()
}

pub fn load_entries(project: &Project, problems: &mut Vec<Problem>) -> Vec<Entry> {
    let file = JsonFile::read(project, Project::MEMORY).map_err(|bad| problems.push(bad)).ok();
    let inherited = legacy::entries(project, problems);
    match file {
        Some(file) => combine(&file, &inherited, problems),
        None => merge_repeats(inherited),
    }
}

/// The entries of the memory `file` with their details, then those `inherited` from the old tool.
pub fn combine(file: &JsonFile, inherited: &[Entry], problems: &mut Vec<Problem>) -> Vec<Entry> {
    let details = store::details(file, problems);
    let own = Category::ALL.iter().flat_map(|&category| file.entries(category, problems));
    let mut entries = merge_repeats(own);
    for entry in &mut entries {
        if let Some(details) = details.get(&entry.key()) {
            entry.count = entry.count.max(details.count.unwrap_or(1));
            entry.files.clone_from(&details.files);
        }
    }
    if inherited.is_empty() {
        return entries;
    }
    let is_shown = |entry: &&Entry| !details.get(&entry.key()).is_some_and(|known| known.hidden);
    merge_repeats(entries.into_iter().chain(inherited.iter().filter(is_shown).cloned()))
}

fn merge_repeats(entries: impl IntoIterator<Item = Entry>) -> Vec<Entry> {
    let mut merged: Vec<Entry> = Vec::new();
    let mut places = HashMap::new();
    for entry in entries {
        match places.entry(entry.key()) {
            Vacant(place) => {
                place.insert(merged.len());
                merged.push(entry);
            }
            Occupied(place) => {
                let first = &mut merged[*place.get()];
                first.count = first.count.saturating_add(entry.count);
                let parts = first.content.example.iter_mut().zip(entry.content.example);
                parts.filter(|(kept, _)| kept.is_empty()).for_each(|(kept, part)| *kept = part);
            }
        }
    }
    merged
}
