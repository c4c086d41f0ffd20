//! Narrowing a command for a Cargo workspace.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use cargo_metadata::{Metadata, MetadataCommand, Package};
use wf_base::path;
use wf_base::process::{self, Options};

use super::affected::Packages;
use crate::script::quote;
use crate::tree::Folder;

pub(super) fn narrow(command: &str, workspace: &Folder<'_>, changed: &[String]) -> Option<String> {
    // Other options name features, targets or packages that the chosen packages may lack.
    let suits_any_package = pattern!(concat!(
        r"^cargo (\+[\w.-]+ )?(test|clippy|check|build)",
        r"( (-q|-v+|--(workspace|all-(features|targets)|no-default-features|locked|frozen|offline",
        r"|release|no-fail-fast|quiet|verbose|tests|no-deps)))+( -- [\w =:-]+)?$",
    ));
    let (before, after) = command.split_once(" --workspace")?;
    if changed.is_empty() || !suits_any_package.is_match(command) {
        return None;
    }
    let root = workspace.on_disk().canonicalize().ok()?;
    let mut members = BTreeMap::new();
    for package in cargo_packages(&root)? {
        let manifest = package.manifest_path.strip_prefix(&root).ok()?;
        members.insert(path::folder(manifest.as_str()).to_owned(), package);
    }
    let mut packages = Packages::new(workspace, members.keys().cloned());
    let touched = packages.changed(changed)?;
    // A patch can put a member beneath any package from a registry.
    let manifest = workspace.document("Cargo.toml");
    if !manifest["patch"].is_null() || !manifest["replace"].is_null() {
        return None;
    }
    for (user, package) in &members {
        for used in package.dependencies.iter().filter_map(|it| it.path.as_ref()) {
            // What a package outside the workspace uses in turn is not known.
            packages.note_use(user, used.strip_prefix(&root).ok()?.as_str());
        }
    }
    packages.note_uses_in_code(|file| file.ends_with(".rs"), |_| None);
    let affected = packages.with_dependents(touched);
    let chosen = Vec::from_iter(affected.iter().filter_map(|folder| members.get(folder)));
    let options = String::from_iter(chosen.iter().map(|it| format!(" -p {}", quote(&it.name))));
    (chosen.len() < members.len()).then(|| format!("{before}{options}{after}"))
}

/// The packages of a Cargo workspace. `MetadataCommand::exec` would wait without a limit.
pub(crate) fn cargo_packages(workspace: &Path) -> Option<Vec<Package>> {
    let mut command = MetadataCommand::new().cargo_path("cargo").no_deps().cargo_command();
    command.arg("--offline").current_dir(workspace);
    let options = Options { timeout: Some(Duration::from_secs(10)), ..Options::default() };
    let finished = process::run(&mut command, options).ok()?;
    Some(serde_json::from_slice::<Metadata>(&finished.stdout).ok()?.packages)
}
