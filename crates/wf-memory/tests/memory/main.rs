//! The crate's public API on real files.

mod documents;
mod index;
mod modules;
mod paths;
mod project_memory;
mod recall;
mod samples;

use std::fs;
use std::path::Path;

use jiff::civil::{Date, date};
use serde_json::{Value, json};
use tempfile::TempDir;
use wf_base::Project;
use wf_memory::{Error, Hit, Listed, Notes, Outcome, Query};

const TODAY: Date = date(2026, 3, 2);

struct Fixture {
    project: Project,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        Self { project: project_at(&root), _folder: folder }
    }

    /// A copy of a project as `workflow-extension` left it.
    fn sample(name: &str) -> Self {
        let fixture = Self::new();
        for (path, bytes) in
            files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name))
        {
            fixture.write(&path, bytes);
        }
        fixture
    }

    fn notes(&self) -> Notes {
        Notes::new(&self.project, Some(Notes::REPOSITORY), None, &[])
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.project.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.project.root.join(path)).unwrap()
    }

    fn delete(&self, path: &str) {
        fs::remove_file(self.project.root.join(path)).unwrap();
    }

    fn memory(&self, call: Value) -> Result<Outcome, Error> {
        self.notes().project_memory(&serde_json::from_value(call).unwrap(), &[], TODAY)
    }

    fn module(&self, call: Value) -> Result<Outcome, Error> {
        self.notes().module_conventions(&serde_json::from_value(call).unwrap())
    }

    fn add(&self, category: &str, value: &str, files: &[&str]) -> Outcome {
        add(&self.project, category, value, files).unwrap()
    }

    fn list(&self, category: &str) -> Vec<Listed> {
        self.notes().memory().0.list(&self.project, Some(category.parse().unwrap()))
    }

    fn recall(&self, text: &str, files: &[&str]) -> Vec<Hit> {
        let query = Query { text, files: &owned(files), budget_tokens: 1000, limit: 5 };
        let (hits, problems) = self.notes().recall(&query);
        assert_eq!(problems, []);
        hits
    }

    fn problems(&self) -> Vec<String> {
        self.notes().problems().iter().map(ToString::to_string).collect()
    }
}

fn project_at(root: &Path) -> Project {
    Project { root: root.to_owned(), repository: None, state_dir: root.join(Project::LOOSE_STATE) }
}

fn add(project: &Project, category: &str, value: &str, files: &[&str]) -> Result<Outcome, Error> {
    let call = json!({ "action": "add", "category": category, "value": value });
    Notes::new(project, Some(Notes::REPOSITORY), None, &[]).project_memory(
        &serde_json::from_value(call).unwrap(),
        &owned(files),
        TODAY,
    )
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

/// Every file below `folder` with its content, sorted.
fn files_in(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inner = files_in(&entry.path()).into_iter();
            files.extend(inner.map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
        } else {
            files.push((name, fs::read(entry.path()).unwrap()));
        }
    }
    files.sort();
    files
}
