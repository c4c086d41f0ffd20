//! What a project's manifests say about imports. One that cannot be understood says nothing.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use wf_base::json::{Document, Object};

use crate::path;

/// Also ends a cycle of `extends`.
const MAX_EXTENDS: usize = 8;

pub fn is_manifest(name: &str) -> bool {
    matches!(name, "package.json" | "jsconfig.json" | "go.mod" | "Cargo.toml")
        || name.starts_with("tsconfig") && name.ends_with(".json")
}

/// The folders that declare each name. Examples and fixtures often repeat one.
type Folders = BTreeMap<String, Vec<String>>;

#[derive(Default)]
pub struct Manifests {
    go_modules: Folders,
    crates: Folders,
    packages: Folders,
    /// Each `package.json`, by its folder.
    package_files: BTreeMap<String, Object>,
    /// By the folder of the `tsconfig.json` or `jsconfig.json`.
    aliases: BTreeMap<String, Aliases>,
}

#[derive(Default)]
pub struct Aliases {
    /// `baseUrl`, from the root.
    pub base: Option<String>,
    /// `paths`, and the folder of the file that has them.
    pub paths: Option<(String, Object)>,
}

impl Manifests {
    /// Takes the path and text of each manifest.
    pub fn new<'a>(files: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        let mut manifests = Self::default();
        let mut configs = BTreeMap::new();
        for (file, text) in files {
            let folder = path::folder(file);
            let declare = |folders: &mut Folders, name: Option<&str>| {
                if let Some(name) = name {
                    folders.entry(name.to_owned()).or_default().push(folder.to_owned());
                }
            };
            let json = |text| Document::parse(text, Path::new(file)).map(|json| json.object);
            match path::name(file) {
                "go.mod" => declare(&mut manifests.go_modules, go_module(&text)),
                "Cargo.toml" => declare(&mut manifests.crates, crate_name(&text).as_deref()),
                "package.json" => {
                    let package = json(text).unwrap_or_default();
                    declare(&mut manifests.packages, package.get("name").and_then(Value::as_str));
                    manifests.package_files.insert(folder.to_owned(), package);
                }
                _ => _ = configs.insert(file, json(text).unwrap_or_default()),
            }
        }
        // Sorted, `tsconfig.json` follows variants such as `tsconfig.app.json` and so overrides them.
        for file in configs.keys() {
            let aliases = manifests.aliases.entry(path::folder(file).to_owned()).or_default();
            aliases.apply(file, &configs, MAX_EXTENDS);
        }
        manifests
    }

    pub fn has_go(&self) -> bool {
        !self.go_modules.is_empty()
    }

    pub fn go_module(&self, from: &str, name: &str) -> Option<&str> {
        nearest(&self.go_modules, from, name)
    }

    pub fn rust_crate(&self, from: &str, name: &str) -> Option<&str> {
        nearest(&self.crates, from, name)
    }

    pub fn package(&self, from: &str, name: &str) -> Option<&str> {
        nearest(&self.packages, from, name)
    }

    pub fn package_file(&self, folder: &str) -> Option<&Object> {
        self.package_files.get(folder)
    }

    pub fn aliases(&self, from: &str) -> Option<&Aliases> {
        path::ancestors(from).find_map(|folder| self.aliases.get(folder))
    }
}

impl Aliases {
    fn apply(&mut self, file: &str, configs: &BTreeMap<&str, Object>, depth: usize) {
        let Some(config) = configs.get(file).filter(|_| depth > 0) else { return };
        let folder = path::folder(file);
        let parents = match config.get("extends") {
            Some(Value::Array(parents)) => parents.iter().take(4).collect(),
            parent => Vec::from_iter(parent),
        };
        for parent in parents.iter().filter_map(|parent| path::join(folder, parent.as_str()?)) {
            self.apply(&format!("{}.json", parent.trim_end_matches(".json")), configs, depth - 1);
        }
        let Some(options) = config.get("compilerOptions") else { return };
        if let Some(base) = options["baseUrl"].as_str() {
            self.base = path::join(folder, base);
        }
        if let Some(paths) = options["paths"].as_object() {
            self.paths = Some((folder.to_owned(), paths.clone()));
        }
    }
}

fn nearest<'a>(folders: &'a Folders, from: &str, name: &str) -> Option<&'a str> {
    let shared = |folder: &&String| {
        let shared = folder.split('/').zip(from.split('/')).take_while(|(a, b)| a == b).count();
        (shared, std::cmp::Reverse(folder.len()))
    };
    folders.get(name)?.iter().max_by_key(shared).map(String::as_str)
}

fn go_module(text: &str) -> Option<&str> {
    let line = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    Some(line.split_whitespace().next()?.trim_matches('"'))
}

/// The name in `[lib]`, or else in `[package]`, as code spells it.
fn crate_name(text: &str) -> Option<String> {
    ["[lib]", "[package]"].iter().find_map(|table| {
        let lines = text.lines().map(str::trim).skip_while(|line| !line.starts_with(table)).skip(1);
        lines.take_while(|line| !line.starts_with('[')).find_map(|line| {
            let value = line.strip_prefix("name")?.trim_start().strip_prefix('=')?;
            Some(value.split(['"', '\'']).nth(1)?.replace('-', "_"))
        })
    })
}
