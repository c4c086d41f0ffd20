//! From the text of an import to the files that it means.

mod go;
mod include;
mod manifest;
mod python;
mod qualified;
mod rust;
mod script;

use rustc_hash::FxHashMap;
use wf_base::path;

pub use self::manifest::{Manifests, is_manifest};

/// How a language's imports name files.
#[derive(Clone, Copy)]
pub enum Style {
    /// JavaScript's and TypeScript's specifiers.
    Script,
    Python,
    Go,
    Rust,
    /// A dotted name that mirrors the end of a path, as in Java.
    Qualified,
    /// A path from the importing file or from some include folder, as in C.
    Path,
}

/// Files are known by their index in the sorted list of paths.
pub struct Resolver<'a> {
    paths: &'a [&'a str],
    manifests: &'a Manifests,
    by_path: FxHashMap<&'a str, usize>,
    by_folder: FxHashMap<&'a str, Vec<usize>>,
    /// The file `a/b.py` is listed under `a/b` and `b`, in their [`loose`] form. The first file of
    /// a folder also stands for that folder, under endings such as `a/`.
    by_ending: FxHashMap<String, Vec<usize>>,
}

impl<'a> Resolver<'a> {
    pub fn new(paths: &'a [&'a str], manifests: &'a Manifests) -> Self {
        let mut resolver = Self {
            paths,
            manifests,
            by_path: FxHashMap::default(),
            by_folder: FxHashMap::default(),
            by_ending: FxHashMap::default(),
        };
        for (file, path) in paths.iter().enumerate() {
            resolver.by_path.insert(path, file);
            let folder = path::folder(path);
            let siblings = resolver.by_folder.entry(folder).or_default();
            siblings.push(file);
            if siblings.len() == 1 {
                resolver.add_endings(&format!("{folder}/"), file);
            }
            // The main file of a Python or Lua package is imported by the name of its folder.
            let module = path::without_extension(path);
            let package = module.strip_suffix("/__init__").or(path.strip_suffix("/init.lua"));
            resolver.add_endings(package.unwrap_or(module), file);
        }
        resolver
    }

    fn add_endings(&mut self, path: &str, file: usize) {
        for ending in path::suffixes(&loose(path)) {
            if !ending.is_empty() {
                self.by_ending.entry(ending.to_owned()).or_default().push(file);
            }
        }
    }

    /// The files that `import` means in the file `from`. There are none for what is not in the
    /// project, such as the standard library.
    pub fn resolve(&self, style: Style, from: &str, import: &str) -> Vec<usize> {
        let unquoted = inside_quotes(import).unwrap_or(import);
        match style {
            Style::Script => Vec::from_iter(self.script(from, unquoted)),
            Style::Python => Vec::from_iter(self.python(from, import)),
            Style::Go => self.go(from, import.trim_matches(['"', '`'])),
            Style::Rust => {
                expand_groups(import).iter().filter_map(|name| self.rust(from, name)).collect()
            }
            Style::Qualified => self.qualified(from, import),
            Style::Path => Vec::from_iter(self.included(from, unquoted)),
        }
    }

    fn file(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// The files directly in `folder`.
    fn files_in(&self, folder: &str) -> &[usize] {
        self.by_folder.get(folder).map(Vec::as_slice).unwrap_or_default()
    }

    /// Of the files that have this `ending` and whose path `accept` takes, the nearest to `from`.
    fn nearest(&self, from: &str, ending: &str, accept: impl Fn(&str) -> bool) -> Option<usize> {
        let files = self.by_ending.get(&loose(ending))?;
        let is_candidate = |&file: &usize| self.paths[file] != from && accept(self.paths[file]);
        // In sorted order, the paths that share most with `from` are on either side of it.
        let middle = files.partition_point(|&file| self.paths[file] < from);
        let before = files[..middle].iter().copied().rfind(is_candidate);
        let after = files[middle..].iter().copied().find(is_candidate);
        let nearness = |file: usize| path::shared_depth(self.paths[file], from);
        match (before, after) {
            (Some(before), Some(after)) if nearness(after) > nearness(before) => Some(after),
            _ => before.or(after),
        }
    }
}

/// Makes `MyApp/UserStore` and `my_app/user_store` the same.
fn loose(path: &str) -> String {
    path.chars().filter(|&c| c != '_').map(|c| c.to_ascii_lowercase()).collect()
}

/// What is between the last two quotes or angle brackets in `import`.
fn inside_quotes(import: &str) -> Option<&str> {
    import.rsplit(['"', '\'', '<', '>']).nth(1)
}

/// The full names in a grouped import: `a::{b, c::d as e}` gives `a::b` and `a::c::d`.
fn expand_groups(import: &str) -> Vec<String> {
    let is_keyword =
        |word: &str| matches!(word, "import" | "use" | "static" | "function" | "const");
    let mut names = Vec::new();
    // Each group that is open has its full prefix here.
    let mut prefixes: Vec<String> = Vec::new();
    for piece in import.split_inclusive(['{', '}', ',']) {
        let mut words = piece.trim_end_matches(['{', '}', ',', ';']).split_whitespace();
        let word = words.find(|word| !is_keyword(word)).unwrap_or_default();
        let prefix = prefixes.last().map_or("", String::as_str);
        let name = format!("{prefix}{word}");
        if piece.ends_with('{') {
            prefixes.push(name);
        } else if !word.is_empty() {
            names.push(name);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    names
}

#[cfg(test)]
mod tests;
