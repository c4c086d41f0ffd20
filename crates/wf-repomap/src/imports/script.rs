//! JavaScript and TypeScript: relative paths, `tsconfig` aliases and workspace packages.

use serde_json::Value;
use wf_base::json::Object;
use wf_base::path;

use super::Resolver;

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
            let packages = &self.manifests.package_files;
            let (folder, package) =
                path::ancestors(from).find_map(|it| packages.get_key_value(it))?;
            let targets = targets_in_field(package, "imports", specifier);
            let found = targets.iter().find_map(|target| self.source_of(folder, target));
            return found.or_else(|| self.aliased(from, specifier));
        }
        self.aliased(from, specifier).or_else(|| self.in_workspace(from, specifier))
    }

    /// The file at `relative` from `folder`, which may lack its extension or its `index`.
    fn module(&self, folder: &str, relative: &str) -> Option<usize> {
        let target = path::join(folder, relative)?;
        let compiled_from = COMPILED_ENDINGS.iter().find_map(|ending| target.strip_suffix(ending));
        self.file(&target)
            .or_else(|| self.with_any_extension(compiled_from?))
            .or_else(|| self.with_any_extension(&target))
            .or_else(|| self.with_any_extension(&path::join(&target, "index")?))
    }

    fn with_any_extension(&self, stem: &str) -> Option<usize> {
        EXTENSIONS.iter().find_map(|extension| self.file(&format!("{stem}.{extension}")))
    }

    fn aliased(&self, from: &str, specifier: &str) -> Option<usize> {
        let aliases = self.manifests.aliases(from)?;
        let paths_base = aliases.base.as_ref().unwrap_or(&aliases.paths_folder);
        let targets = targets_in(&aliases.paths, specifier);
        let found = targets.iter().find_map(|target| self.module(paths_base, target));
        found.or_else(|| self.module(aliases.base.as_ref()?, specifier))
    }

    fn in_workspace(&self, from: &str, specifier: &str) -> Option<usize> {
        let name = package_name(specifier);
        let folder = self.manifests.packages.nearest(from, name)?;
        let package = self.manifests.package_files.get(folder)?;
        // This is `.` or `./rest`, as the keys of `exports` are.
        let subpath = format!(".{}", &specifier[name.len()..]);
        let mut targets = targets_in_field(package, "exports", &subpath);
        if subpath == "." {
            let fields = MAIN_FIELDS.iter().filter_map(|field| package.get(*field));
            targets.extend(fields.flat_map(all_strings).map(str::to_owned));
        }
        targets.push(format!("src/{subpath}"));
        targets.push(subpath);
        targets.iter().find_map(|target| self.source_of(folder, target))
    }

    /// The source file for a `target` that the package in `folder` names.
    fn source_of(&self, folder: &str, target: &str) -> Option<usize> {
        let target = target.trim_start_matches("./");
        let built = BUILD_FOLDERS.iter().find_map(|build| target.strip_prefix(build));
        let source = built.and_then(|built| self.module(folder, &format!("src/{built}")));
        source.or_else(|| self.module(folder, target))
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
    let exact =
        table.get(specifier).filter(|_| !specifier.contains('*')).map(|targets| (targets, ""));
    let fitting = table.iter().filter_map(|(key, targets)| {
        let (before, after) = key.split_once('*')?;
        let starred = specifier.strip_prefix(before)?.strip_suffix(after)?;
        Some((before.len(), (targets, starred)))
    });
    let best = exact.or_else(|| Some(fitting.max_by_key(|(length, _)| *length)?.1));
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
