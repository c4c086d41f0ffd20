//! From the text of an import to the files that it means.

mod manifest;
mod rust;
mod script;

use rustc_hash::FxHashMap;

pub use self::manifest::{Manifests, is_manifest};
use crate::path;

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

/// Files are known by their place in the sorted list of paths.
pub struct Resolver<'a> {
    paths: &'a [&'a str],
    manifests: &'a Manifests,
    by_path: FxHashMap<&'a str, usize>,
    by_folder: FxHashMap<&'a str, Vec<usize>>,
    /// By the [`loose`] form of each end of a path without its extension. A folder's, which end
    /// in `/`, lead to its first file.
    by_ending: FxHashMap<String, Vec<usize>>,
}

impl<'a> Resolver<'a> {
    pub fn new(paths: &'a [&'a str], manifests: &'a Manifests) -> Self {
        let by_path = paths.iter().copied().zip(0..).collect();
        let (by_folder, by_ending) = Default::default();
        let mut resolver = Self { paths, manifests, by_path, by_folder, by_ending };
        for (file, path) in paths.iter().enumerate() {
            let folder = path::folder(path);
            let siblings = resolver.by_folder.entry(folder).or_default();
            siblings.push(file);
            if siblings.len() == 1 {
                resolver.add_endings(&format!("{folder}/"), file);
            }
            let module = path::without_extension(path);
            let package = module.strip_suffix("/__init__").or(path.strip_suffix("/init.lua"));
            resolver.add_endings(package.unwrap_or(module), file);
        }
        resolver
    }

    fn add_endings(&mut self, path: &str, file: usize) {
        for ending in path::suffixes(&loose(path)).filter(|ending| !ending.is_empty()) {
            self.by_ending.entry(ending.to_owned()).or_default().push(file);
        }
    }

    /// Empty for what is not in the project, such as the standard library.
    pub fn resolve(&self, style: Style, from: &str, import: &str) -> Vec<usize> {
        let quoted = import.rsplit(['"', '\'', '<', '>']).nth(1);
        match (style, quoted) {
            (Style::Script, _) => Vec::from_iter(self.script(from, quoted.unwrap_or(import))),
            (Style::Python, _) => Vec::from_iter(self.python(from, import)),
            (Style::Go, _) => self.go(from, import.trim_matches(['"', '`'])).unwrap_or_default(),
            (Style::Rust, _) => {
                expand(import).iter().filter_map(|name| self.rust(from, name)).collect()
            }
            (Style::Qualified, Some(file)) if file.ends_with(".php") => {
                Vec::from_iter(self.included(from, file))
            }
            (Style::Qualified, _) => {
                let names = expand(quoted.unwrap_or(import));
                let files = names.iter().flat_map(|name| match name.strip_suffix(".*") {
                    Some(package) if let Some(files) = self.package(from, package) => {
                        files.to_vec()
                    }
                    _ => Vec::from_iter(self.qualified(from, name)),
                });
                files.collect()
            }
            (Style::Path, _) => Vec::from_iter(self.included(from, quoted.unwrap_or(import))),
        }
    }

    fn file(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// Of the files whose path ends so and that `suits` accepts, the nearest to `from`.
    fn nearest(&self, from: &str, ending: &str, suits: impl Fn(&str) -> bool) -> Option<usize> {
        let files = self.by_ending.get(&loose(ending))?;
        // In sorted order, the paths that share most with `from` are on either side of it.
        let (before, after) = files.split_at(files.partition_point(|f| self.paths[*f] < from));
        let is_fit = |file: &&usize| self.paths[**file] != from && suits(self.paths[**file]);
        let sides = [after.iter().find(is_fit), before.iter().rfind(is_fit)];
        sides.into_iter().flatten().copied().max_by_key(|file| {
            self.paths[*file].split('/').zip(from.split('/')).take_while(|(a, b)| a == b).count()
        })
    }

    fn python(&self, from: &str, import: &str) -> Option<usize> {
        let name = import.trim_start_matches('.');
        let (dots, name) = (import.len() - name.len(), name.replace('.', "/"));
        // The last part may be a member of the module.
        [&name, path::folder(&name)].into_iter().find_map(|module| {
            let Some(levels) = dots.checked_sub(1) else {
                let found = self.nearest(from, module, |path| self.is_python_module(path, module));
                // If the root is itself a package, its name is out of sight.
                return found.or_else(|| {
                    self.file("__init__.py")?;
                    self.python_file(module.split_once('/')?.1)
                });
            };
            self.python_file(&path::join(path::ancestors(from).nth(levels)?, module)?)
        })
    }

    fn python_file(&self, module: &str) -> Option<usize> {
        let file = |ending| self.file(format!("{module}{ending}").trim_start_matches('/'));
        [".py", "/__init__.py", ".pyi"].into_iter().find_map(file)
    }

    /// `import json` does not mean `app/json.py` if `app` is a package.
    fn is_python_module(&self, path: &str, module: &str) -> bool {
        let bare = path.strip_suffix("/__init__.py").or(path.strip_suffix(".py"));
        bare.and_then(|bare| bare.strip_suffix(module))
            .is_some_and(|top| self.file(&format!("{top}__init__.py")).is_none())
    }

    fn go(&self, from: &str, import: &str) -> Option<Vec<usize>> {
        let in_module = [import].into_iter().chain(path::ancestors(import)).find_map(|module| {
            path::join(self.manifests.go_module(from, module)?, &import[module.len()..])
        });
        // With the root inside a module, its go.mod is out of sight.
        let by_ending = || {
            let is_hosted = import.split('/').next()?.contains('.') && !self.manifests.has_go();
            path::suffixes(import).find(|end| is_hosted && self.by_folder.contains_key(end))
        };
        let files = self.by_folder.get(in_module.as_deref().or_else(by_ending)?)?;
        let is_part = |path: &str| path.ends_with(".go") && !path.ends_with("_test.go");
        Some(files.iter().copied().filter(|file| is_part(self.paths[*file])).collect())
    }

    /// The files in the nearest folder that ends like the dotted `name`.
    fn package(&self, from: &str, name: &str) -> Option<&[usize]> {
        let member = self.nearest(from, &format!("{}/", name.replace('.', "/")), |_| true)?;
        self.by_folder.get(path::folder(self.paths[member])).map(Vec::as_slice)
    }

    fn qualified(&self, from: &str, name: &str) -> Option<usize> {
        let name = name.replace(['.', '\\'], "/");
        let name = name.trim_matches('/');
        // The last part may be a member. A PHP namespace's first parts may stand for a folder.
        let endings = path::suffixes(name).skip(1).filter(|_| from.ends_with(".php"));
        let shorter = [path::folder(name)].into_iter().chain(endings).filter(|s| s.contains('/'));
        [name].into_iter().chain(shorter).find_map(|ending| self.nearest(from, ending, |_| true))
    }

    fn included(&self, from: &str, import: &str) -> Option<usize> {
        let import = match import.strip_prefix("package:").and_then(|rest| rest.split_once('/')) {
            Some((_, in_package)) => &format!("lib/{in_package}"),
            // A script's `$HERE/lib.sh` is most often beside it.
            None if import.starts_with(['$', ')']) => import.split_once('/')?.1,
            None => import,
        };
        let import = match (path::extension(import), path::extension(from)) {
            (None, Some("rb" | "rake")) => &format!("{import}.rb"),
            _ => import,
        };
        let beside = path::join(path::folder(from), import).and_then(|path| self.file(&path));
        beside.filter(|file| self.paths[*file] != from).or_else(|| {
            let ending = import.trim_start_matches(['.', '/']);
            self.nearest(from, path::without_extension(ending), |path| path.ends_with(ending))
        })
    }
}

/// Makes `MyApp/UserStore` and `my_app/user_store` the same.
fn loose(path: &str) -> String {
    path.chars().filter(|c| *c != '_').map(|c| c.to_ascii_lowercase()).collect()
}

/// The full names in a grouped import: `a::{b, c::d as e}` gives `a::b` and `a::c::d`.
fn expand(import: &str) -> Vec<String> {
    let (mut names, mut prefixes) = (Vec::new(), vec![String::new()]);
    for piece in import.split_inclusive(['{', '}', ',']) {
        let mut words = piece.trim_end_matches(['{', '}', ',', ';']).split_whitespace();
        let word =
            words.find(|word| !matches!(*word, "import" | "use" | "static" | "function" | "const"));
        let name = format!("{}{}", prefixes.last().map_or("", |p| p), word.unwrap_or_default());
        if piece.ends_with('{') {
            prefixes.push(name);
            continue;
        }
        names.extend(word.map(|_| name));
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    names
}

#[cfg(test)]
mod tests;
