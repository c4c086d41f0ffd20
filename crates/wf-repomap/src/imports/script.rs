//! JavaScript and TypeScript: relative paths, `tsconfig` aliases and workspace packages.

use serde_json::Value;
use wf_base::json::Object;

use super::Resolver;
use crate::path;

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "d.ts"];
/// TypeScript sources are imported by the names of the files that they compile to.
const COMPILED_ENDINGS: [&str; 5] = [".js", ".jsx", ".mjs", ".cjs", ".d.ts"];
/// The fields of a `package.json` that may name its main file, best first.
const MAIN_FIELDS: [&str; 5] = ["source", "exports", "module", "main", "types"];
/// A manifest names built files, whose sources are at the same place under `src`.
const BUILD_FOLDERS: [&str; 4] = ["dist/", "build/", "lib/", "out/"];

impl Resolver<'_> {
    pub(super) fn script(&self, from: &str, specifier: &str) -> Option<usize> {
        // Bundlers take options after the path, as in `./job.js?worker`.
        let specifier = specifier.split('?').next()?;
        if specifier.starts_with('.') {
            return self.module(path::folder(from), specifier);
        }
        if specifier.starts_with('#') {
            let (folder, package) = self.enclosing_package(from)?;
            let targets = targets_in_field(package, "imports", specifier);
            let found = targets.iter().find_map(|target| self.source_of(folder, target));
            return found.or_else(|| self.aliased(from, specifier));
        }
        self.aliased(from, specifier).or_else(|| self.in_workspace(from, specifier))
    }

    /// The folder and the `package.json` of the package that `file` is in.
    fn enclosing_package<'p>(&self, file: &'p str) -> Option<(&'p str, &Object)> {
        for folder in path::ancestors(file) {
            if let Some(package) = self.manifests.package_file(folder) {
                return Some((folder, package));
            }
        }
        None
    }

    /// The file at `relative` from `folder`, which may lack its extension or its `index`.
    fn module(&self, folder: &str, relative: &str) -> Option<usize> {
        let target = path::join(folder, relative)?;
        if let Some(file) = self.file(&target) {
            return Some(file);
        }
        if let Some(stem) = COMPILED_ENDINGS.iter().find_map(|ending| target.strip_suffix(ending))
            && let Some(file) = self.with_any_extension(stem)
        {
            return Some(file);
        }
        if let Some(file) = self.with_any_extension(&target) {
            return Some(file);
        }
        self.with_any_extension(&path::join(&target, "index")?)
    }

    fn with_any_extension(&self, stem: &str) -> Option<usize> {
        EXTENSIONS.iter().find_map(|extension| self.file(&format!("{stem}.{extension}")))
    }

    fn aliased(&self, from: &str, specifier: &str) -> Option<usize> {
        let aliases = self.manifests.aliases(from)?;
        let paths_base = aliases.base.as_ref().unwrap_or(&aliases.paths_folder);
        for target in targets_in(&aliases.paths, specifier) {
            if let Some(file) = self.module(paths_base, &target) {
                return Some(file);
            }
        }
        self.module(aliases.base.as_ref()?, specifier)
    }

    fn in_workspace(&self, from: &str, specifier: &str) -> Option<usize> {
        let name = package_name(specifier);
        let folder = self.manifests.package(from, name)?;
        let package = self.manifests.package_file(folder)?;
        // This is `.` or `./rest`, as the keys of `exports` are.
        let subpath = format!(".{}", &specifier[name.len()..]);
        let mut targets = targets_in_field(package, "exports", &subpath);
        if subpath == "." {
            for field in MAIN_FIELDS {
                if let Some(value) = package.get(field) {
                    targets.extend(all_strings(value).into_iter().map(str::to_owned));
                }
            }
        }
        targets.push(format!("src/{subpath}"));
        targets.push(subpath);
        targets.iter().find_map(|target| self.source_of(folder, target))
    }

    /// The source file for a `target` that the package in `folder` names.
    fn source_of(&self, folder: &str, target: &str) -> Option<usize> {
        let target = target.trim_start_matches("./");
        if let Some(built) = BUILD_FOLDERS.iter().find_map(|build| target.strip_prefix(build))
            && let Some(source) = self.module(folder, &format!("src/{built}"))
        {
            return Some(source);
        }
        self.module(folder, target)
    }
}

/// The `name` or `@scope/name` that `specifier` begins with.
fn package_name(specifier: &str) -> &str {
    let slashes_in_name = if specifier.starts_with('@') { 1 } else { 0 };
    match specifier.match_indices('/').nth(slashes_in_name) {
        Some((end, _)) => &specifier[..end],
        None => specifier,
    }
}

fn targets_in_field(package: &Object, field: &str, specifier: &str) -> Vec<String> {
    match package.get(field) {
        Some(Value::Object(table)) => targets_in(table, specifier),
        _ => Vec::new(),
    }
}

/// What `table` maps `specifier` to. A key may have one `*`. An exact key wins, and otherwise the
/// one with most text before its `*`.
fn targets_in(table: &Object, specifier: &str) -> Vec<String> {
    let mut best_length = 0;
    let mut best = None;
    for (key, targets) in table {
        if let Some((before, after)) = key.split_once('*') {
            if before.len() >= best_length
                && let Some(rest) = specifier.strip_prefix(before)
                && let Some(starred) = rest.strip_suffix(after)
            {
                best_length = before.len();
                best = Some((targets, starred));
            }
        } else if key == specifier {
            best = Some((targets, ""));
            break;
        }
    }
    let Some((targets, starred)) = best else { return Vec::new() };
    all_strings(targets).iter().map(|target| target.replace('*', starred)).collect()
}

/// The targets under all conditions, such as `import` and `types`.
fn all_strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(target) => vec![target],
        Value::Array(values) => values.iter().flat_map(all_strings).collect(),
        Value::Object(values) => values.values().flat_map(all_strings).collect(),
        _ => Vec::new(),
    }
}
