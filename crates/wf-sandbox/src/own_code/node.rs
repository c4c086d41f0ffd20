//! `node_modules` folders in which the project's own packages are links into another checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use wf_base::RepoPath;

const INSTALLED: &str = "node_modules";

/// The links that lead to the project's own packages instead, each with its path from the top.
pub fn links(top: &Path, files: &[RepoPath]) -> BTreeMap<PathBuf, PathBuf> {
    let is_manifest = |file: &&RepoPath| file.name() == "package.json" && !file.contains(INSTALLED);
    let folders = Vec::from_iter(files.iter().filter(is_manifest).map(|it| it.folder().to_path()));
    let mut links = BTreeMap::new();
    if folders.is_empty() {
        return links;
    }
    let own =
        BTreeMap::from_iter(folders.iter().filter_map(|it| Some((name_of(&top.join(it))?, it))));
    let holders = BTreeSet::from_iter(folders.iter().map(PathBuf::as_path).chain([Path::new("")]));
    for installed in holders.into_iter().map(|folder| folder.join(INSTALLED)) {
        let mut entries = entries_in(&top.join(&installed));
        if installed == Path::new(INSTALLED) {
            // Node goes on looking above a checkout, which may lie inside another.
            for above in top.ancestors().skip(1) {
                let mut inherited = entries_in(&above.join(INSTALLED));
                inherited.retain(|name, _| own.contains_key(name) && !entries.contains_key(name));
                entries.extend(inherited);
            }
        }
        let mut strays = Vec::new();
        for (name, entry) in &entries {
            let Some(folder) = own.get(name) else { continue };
            let Ok(real) = entry.canonicalize() else { continue };
            // A release from a registry is installed on purpose.
            if !real.starts_with(top) && !real.iter().any(|part| part == INSTALLED) {
                strays.push((real, *folder));
            }
        }
        if strays.is_empty() {
            continue;
        }
        // A folder that is itself a link has to become a real one, with a link for each entry.
        let is_shared = top.join(&installed).canonicalize().is_ok_and(|it| !it.starts_with(top));
        for (name, entry) in entries {
            let Ok(real) = entry.canonicalize() else { continue };
            let link = installed.join(name);
            let in_project = |(stray, folder): &(PathBuf, &PathBuf)| {
                let inside = real.strip_prefix(stray).ok()?;
                let up = link.iter().skip(1).map(|_| Path::new(".."));
                let is_source = !inside.iter().any(|part| part == INSTALLED);
                is_source.then(|| {
                    PathBuf::from_iter(up.chain(folder.iter().chain(inside).map(Path::new)))
                })
            };
            match strays.iter().find_map(in_project) {
                Some(target) => _ = links.insert(link, target),
                None if is_shared || entry.parent().is_some_and(Path::is_symlink) => {
                    _ = links.insert(link, real)
                }
                None => {}
            }
        }
    }
    links
}

fn name_of(package: &Path) -> Option<PathBuf> {
    let manifest = fs::read(package.join("package.json")).ok()?;
    Some(serde_json::from_slice::<serde_json::Value>(&manifest).ok()?["name"].as_str()?.into())
}

/// The packages and programs in a `node_modules` folder, by names such as `@shop/cart` and `.bin/x`.
fn entries_in(installed: &Path) -> BTreeMap<PathBuf, PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut entries = BTreeMap::new();
    for entry in list(installed) {
        let name = PathBuf::from(entry.file_name());
        if name.to_string_lossy().starts_with('@') || name == Path::new(".bin") {
            entries.extend(list(&entry.path()).map(|it| (name.join(it.file_name()), it.path())));
        } else {
            entries.insert(name, entry.path());
        }
    }
    entries
}
