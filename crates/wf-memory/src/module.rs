//! Conventions and rules for one part of a project.

use wf_base::path;

use crate::entry::{Category, Content};
use crate::error::OrReport;
use crate::json_file::JsonFile;
use crate::{Notes, Problem, folder};

#[derive(Clone, Debug)]
pub struct Module {
    pub name: String,
    /// How the paths of its files begin.
    pub path: String,
    pub conventions: Vec<Content>,
    pub rules: Vec<Content>,
    /// Its own file, and those that workflows have added to it.
    pub files: Vec<String>,
}

impl Module {
    /// The files that may hold a module, sorted.
    pub fn files(notes: &Notes) -> Result<Vec<String>, Problem> {
        let mut paths = Vec::new();
        for folder in notes.all(|shelf| &shelf.conventions) {
            paths.extend(folder::json_paths(notes, &folder)?);
        }
        Ok(paths)
    }

    pub fn load_all(notes: &Notes, problems: &mut Vec<Problem>) -> Vec<Self> {
        let mut modules = Vec::new();
        for path in Self::files(notes).or_report(problems) {
            let read = JsonFile::read(notes, &path).map(|file| Self::of(&file, problems));
            modules.extend(read.or_report(problems));
        }
        Self::joined(modules)
    }

    /// The name of the module that the file at `path` belongs to, without any workflow's id.
    pub fn name_in(path: &str) -> &str {
        let stem = path::stem(path);
        stem.split_once(".wf-").map_or(stem, |(name, _)| name)
    }

    /// Makes one module of the `parts` that have the same name and path.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut modules = Vec::<Self>::new();
        for part in parts {
            let Some(whole) =
                modules.iter_mut().find(|it| it.name == part.name && it.path == part.path)
            else {
                modules.push(part);
                continue;
            };
            whole.files.extend(part.files);
            for (list, mut added) in
                [(&mut whole.conventions, part.conventions), (&mut whole.rules, part.rules)]
            {
                added.retain(|new| list.iter().all(|it| it.identity() != new.identity()));
                list.extend(added);
            }
        }
        modules
    }

    pub fn list(&self, category: Category) -> &[Content] {
        if category == Category::Rules { &self.rules } else { &self.conventions }
    }

    /// `None` if the file has no path, which is how `workflow-extension` leaves a deleted module.
    pub fn of(file: &JsonFile, problems: &mut Vec<Problem>) -> Option<Self> {
        let conventions = contents(file, Category::Conventions, problems);
        let rules = contents(file, Category::Rules, problems);
        let path = file.get("path").as_str().unwrap_or_default().trim().to_owned();
        if !path.is_empty() {
            let name = Self::name_in(&file.path).to_owned();
            return Some(Self { name, path, conventions, rules, files: vec![file.path.clone()] });
        }
        if !conventions.is_empty() || !rules.is_empty() {
            let cause = "this module is not used: it needs a \"path\", such as \"src/api/\"";
            problems.push(file.problem("path", None, cause.to_owned()));
        }
        None
    }
}

fn contents(file: &JsonFile, category: Category, problems: &mut Vec<Problem>) -> Vec<Content> {
    file.entries(category, problems).into_iter().map(|entry| entry.content).collect()
}
