//! JavaScript and TypeScript: relative paths, `tsconfig` aliases and workspace packages.

use serde_json::Value;
use wf_base::json::Object;

use super::Resolver;
use crate::path;

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "d.ts"];
/// A manifest names built files, whose sources are at the same place under `src`.
const BUILD_FOLDERS: [&str; 4] = ["dist/", "build/", "lib/", "out/"];

impl Resolver<'_> {
    pub(super) fn script(&self, from: &str, specifier: &str) -> Option<usize> {
        let specifier = specifier.split('?').next()?;
        if specifier.starts_with('.') {
            return self.module(path::folder(from), specifier);
        }
        if specifier.starts_with('#') {
            let (folder, package) = path::ancestors(from)
                .find_map(|folder| Some((folder, self.manifests.package_file(folder)?)))?;
            let targets = mapped(package.get("imports").and_then(Value::as_object), specifier);
            let found = targets.iter().find_map(|target| self.source_of(folder, target));
            return found.or_else(|| self.aliased(from, specifier));
        }
        self.aliased(from, specifier).or_else(|| self.in_workspace(from, specifier))
    }

    fn module(&self, folder: &str, relative: &str) -> Option<usize> {
        let target = path::join(folder, relative)?;
        let with_extension = |bare: &str| {
            EXTENSIONS.iter().find_map(|extension| self.file(&format!("{bare}.{extension}")))
        };
        let compiled = [".js", ".jsx", ".mjs", ".cjs", ".d.ts"];
        (self.file(&target))
            .or_else(|| with_extension(compiled.iter().find_map(|end| target.strip_suffix(end))?))
            .or_else(|| with_extension(&target))
            .or_else(|| with_extension(&path::join(&target, "index")?))
    }

    fn aliased(&self, from: &str, specifier: &str) -> Option<usize> {
        let aliases = self.manifests.aliases(from)?;
        let by_paths = aliases.paths.as_ref().and_then(|(folder, paths)| {
            let base = aliases.base.as_ref().unwrap_or(folder);
            mapped(Some(paths), specifier).iter().find_map(|target| self.module(base, target))
        });
        by_paths.or_else(|| self.module(aliases.base.as_ref()?, specifier))
    }

    fn in_workspace(&self, from: &str, specifier: &str) -> Option<usize> {
        let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
        let (name, inner) = specifier.split_at(slash.map_or(specifier.len(), |(at, _)| at));
        let folder = self.manifests.package(from, name)?;
        let package = self.manifests.package_file(folder)?;
        let inner = format!(".{inner}");
        let mut targets = mapped(package.get("exports").and_then(Value::as_object), &inner);
        if inner == "." {
            let fields = ["source", "exports", "module", "main", "types"];
            let values = fields.iter().filter_map(|field| package.get(*field));
            targets.extend(values.flat_map(strings).map(str::to_owned));
        }
        targets.extend([format!("src/{inner}"), inner]);
        targets.iter().find_map(|target| self.source_of(folder, target))
    }

    fn source_of(&self, folder: &str, target: &str) -> Option<usize> {
        let target = target.trim_start_matches("./");
        let built = BUILD_FOLDERS.iter().find_map(|build| target.strip_prefix(build));
        let source = built.and_then(|built| self.module(folder, &format!("src/{built}")));
        source.or_else(|| self.module(folder, target))
    }
}

/// What the most specific key of `table` maps `specifier` to. A key may have one `*`.
fn mapped(table: Option<&Object>, specifier: &str) -> Vec<String> {
    let matches = table.into_iter().flatten().filter_map(|(key, targets)| {
        let Some((before, after)) = key.split_once('*') else {
            return (key == specifier).then_some((usize::MAX, "", targets));
        };
        Some((before.len(), specifier.strip_prefix(before)?.strip_suffix(after)?, targets))
    });
    let Some((_, star, targets)) = matches.max_by_key(|(length, ..)| *length) else {
        return Vec::new();
    };
    strings(targets).iter().map(|target| target.replace('*', star)).collect()
}

/// The targets under all conditions, such as `import` and `types`.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(target) => vec![target],
        Value::Array(values) => values.iter().flat_map(strings).collect(),
        Value::Object(values) => values.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
