//! What a project's manifests say about imports. One that cannot be understood says nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use toml::de::DeTable;
use wf_base::json::{Document, Object};
use wf_base::path;

/// How many steps of `extends` are followed. This also ends a cycle of them.
const MAX_EXTENDS_DEPTH: usize = 8;
/// How many files in one `extends` list are followed.
const MAX_PARENTS: usize = 4;

pub fn is_manifest(name: &str) -> bool {
    matches!(name, "package.json" | "jsconfig.json" | "go.mod" | "Cargo.toml")
        || (name.starts_with("tsconfig") && name.ends_with(".json"))
}

/// The folders that declare each name. Examples and fixtures often repeat one.
#[derive(Default)]
pub struct Declarations(BTreeMap<String, Vec<String>>);

impl Declarations {
    fn add(&mut self, name: &str, folder: &str) {
        self.0.entry(name.to_owned()).or_default().push(folder.to_owned());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of the folders that declare `name`, the nearest to `from`, and of those the shortest.
    pub fn nearest(&self, from: &str, name: &str) -> Option<&str> {
        let folders = self.0.get(name)?.iter().map(String::as_str);
        folders.max_by_key(|folder| (path::shared_depth(folder, from), Reverse(folder.len())))
    }
}

#[derive(Default)]
pub struct Manifests {
    pub go_modules: Declarations,
    pub crates: Declarations,
    pub packages: Declarations,
    /// Each `package.json`, by its folder.
    pub package_files: BTreeMap<String, Object>,
    /// By the folder of the `tsconfig.json` or `jsconfig.json`.
    aliases: BTreeMap<String, Aliases>,
}

/// What a `tsconfig.json` or `jsconfig.json` says about specifiers that are not relative.
#[derive(Default)]
pub struct Aliases {
    /// `baseUrl`, from the root.
    pub base: Option<String>,
    pub paths: Object,
    /// The folder of the file that has `paths`. They start there if there is no `baseUrl`.
    pub paths_folder: String,
}

impl Manifests {
    /// Takes the path and text of each manifest.
    pub fn new<'a>(files: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        let mut manifests = Self::default();
        let mut configs = BTreeMap::new();
        for (file, text) in files {
            let folder = path::folder(file);
            match path::name(file) {
                "go.mod" => {
                    if let Some(name) = go_module_name(&text) {
                        manifests.go_modules.add(name, folder);
                    }
                }
                "Cargo.toml" => {
                    if let Some(name) = crate_name(&text) {
                        manifests.crates.add(&name, folder);
                    }
                }
                "package.json" => {
                    let package = json_object(file, text);
                    if let Some(Value::String(name)) = package.get("name") {
                        manifests.packages.add(name, folder);
                    }
                    manifests.package_files.insert(folder.to_owned(), package);
                }
                _ => {
                    configs.insert(file, json_object(file, text));
                }
            }
        }
        // `tsconfig.json` sorts after variants such as `tsconfig.app.json`, and so overrides them.
        for file in configs.keys() {
            let aliases = manifests.aliases.entry(path::folder(file).to_owned()).or_default();
            aliases.apply(file, &configs, MAX_EXTENDS_DEPTH);
        }
        manifests
    }

    pub fn aliases(&self, from: &str) -> Option<&Aliases> {
        path::ancestors(from).find_map(|folder| self.aliases.get(folder))
    }
}

impl Aliases {
    /// Takes in the settings of `file`, after those of the files that it extends.
    fn apply(&mut self, file: &str, configs: &BTreeMap<&str, Object>, steps_left: usize) {
        if steps_left == 0 {
            return;
        }
        let Some(config) = configs.get(file) else { return };
        let folder = path::folder(file);
        for parent in extended_files(config) {
            if let Some(parent) = path::join(folder, parent) {
                // The extension may be left out.
                let parent = format!("{}.json", parent.trim_end_matches(".json"));
                self.apply(&parent, configs, steps_left - 1);
            }
        }
        let Some(options) = config.get("compilerOptions") else { return };
        if let Some(base) = options["baseUrl"].as_str() {
            self.base = path::join(folder, base);
        }
        if let Some(paths) = options["paths"].as_object() {
            self.paths = paths.clone();
            self.paths_folder = folder.to_owned();
        }
    }
}

fn extended_files(config: &Object) -> Vec<&str> {
    match config.get("extends") {
        Some(Value::String(parent)) => vec![parent],
        Some(Value::Array(parents)) => {
            parents.iter().take(MAX_PARENTS).filter_map(Value::as_str).collect()
        }
        _ => Vec::new(),
    }
}

fn json_object(file: &str, text: String) -> Object {
    Document::parse(text, Path::new(file)).map(|document| document.object).unwrap_or_default()
}

fn go_module_name(text: &str) -> Option<&str> {
    let line = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    Some(line.split_whitespace().next()?.trim_matches('"'))
}

/// The name in `[lib]`, or else in `[package]`, as code spells it.
fn crate_name(text: &str) -> Option<String> {
    // A mistake elsewhere in the file, such as an unfinished edit, does not hide the name.
    let (manifest, _errors) = DeTable::parse_recoverable(text);
    let name_in = |table: &str| {
        let name = manifest.get_ref().get(table)?.get_ref().get("name")?;
        name.get_ref().as_str()
    };
    let name = name_in("lib").or(name_in("package"))?;
    Some(name.replace('-', "_"))
}
