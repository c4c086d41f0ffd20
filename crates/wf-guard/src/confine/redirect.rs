//! Environment variables that let tools work while the project is read-only.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Confinement, Layout};
use crate::{Context, paths, shell};

/// Each of these names a file or folder that its tool would otherwise put in the project.
const OUTPUT_VARIABLES: [&str; 4] =
    ["RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "COVERAGE_FILE", "HYPOTHESIS_STORAGE_DIRECTORY"];

/// Sends elsewhere what tools would write into read-only parts of the project. A place that the
/// person has chosen is left alone.
pub fn send_output_elsewhere(
    layout: &mut Layout,
    confinement: &Confinement<'_>,
    context: &Context,
    cargo_roots: &[&Path],
) {
    let is_set = |name: &str| (confinement.variable)(name).is_some();
    let folder = folder_for_output(layout, confinement, context);
    // Each project has places of its own, which are the same in every run.
    let project_id = blake3::hash(context.project.as_os_str().as_encoded_bytes()).to_hex();
    let place_for =
        |tool: &str| folder.join(format!("wf-{}-{}", &project_id[..12], tool.to_lowercase()));

    for name in OUTPUT_VARIABLES {
        if !is_set(name) {
            layout.variables.push((name, place_for(name).into()));
        }
    }
    let pytest_setting = format!("cache_dir={}", place_for("pytest").display());
    let pytest_option = format!("-o {}", shell::quote(&pytest_setting));
    add_option(layout, confinement, "PYTEST_ADDOPTS", &pytest_option);

    let every_target_is_writable =
        cargo_roots.iter().all(|root| layout.writable.contains(&root.join("target")));
    if !every_target_is_writable && !is_set("CARGO_TARGET_DIR") {
        layout.variables.push(("CARGO_TARGET_DIR", place_for("cargo").into()));
        layout.build_folders.push(place_for("cargo"));
    }
    if !cargo_roots.is_empty() {
        let chosen = (confinement.variable)("CARGO_TARGET_DIR");
        layout.build_folders.extend(chosen.map(|folder| context.cwd.join(folder)));
    }
}

/// The person's cache folder if the command may write there, or else the temp folder.
fn folder_for_output(layout: &Layout, confinement: &Confinement<'_>, context: &Context) -> PathBuf {
    let cache = match (confinement.variable)("XDG_CACHE_HOME") {
        Some(moved) => Some(PathBuf::from(moved)),
        None => context.home.as_ref().map(|home| home.join(".cache")),
    };
    if let Some(cache) = cache {
        let cache = paths::resolve(&cache);
        if layout.writable.contains(&cache) && cache.is_dir() {
            return cache;
        }
    }
    layout.temp_dir(context).to_owned()
}

/// Changes the habits of build tools that do not suit confinement.
pub fn adjust_build_tools(layout: &mut Layout, confinement: &Confinement<'_>) {
    // A daemon would stay confined after this stage, and fail the builds of the next.
    add_option(layout, confinement, "GRADLE_OPTS", "-Dorg.gradle.daemon=false");
    for (name, value) in [
        ("MSBUILDDISABLENODEREUSE", "1"),
        ("UseSharedCompilation", "false"),
        ("NX_DAEMON", "false"),
        ("SCCACHE_IDLE_TIMEOUT", "5"),
    ] {
        layout.variables.push((name, value.into()));
    }
    // Maven's `clean` can empty `target`, but not remove it.
    add_option(layout, confinement, "MAVEN_OPTS", "-Dmaven.clean.failOnError=false");
}

/// Adds `option` to whatever options the variable `name` holds already.
fn add_option(
    layout: &mut Layout,
    confinement: &Confinement<'_>,
    name: &'static str,
    option: &str,
) {
    let mut options: OsString = (confinement.variable)(name).unwrap_or_default();
    options.push(" ");
    options.push(option);
    layout.variables.push((name, options));
}

/// The folders in which cargo, run in `working_folders`, keeps `target` and `Cargo.lock`.
pub fn cargo_roots<'a>(working_folders: &'a BTreeSet<PathBuf>, top: &Path) -> Vec<&'a Path> {
    working_folders.iter().filter_map(|folder| cargo_root(folder, top)).collect()
}

/// The nearest workspace at or above `start`, or else the nearest package.
fn cargo_root<'a>(start: &'a Path, top: &Path) -> Option<&'a Path> {
    let mut nearest_package = None;
    for folder in start.ancestors().take_while(|folder| folder.starts_with(top)) {
        let Ok(manifest) = fs::read_to_string(folder.join("Cargo.toml")) else { continue };
        if manifest.lines().any(|line| line.starts_with("[workspace")) {
            return Some(folder);
        }
        if nearest_package.is_none() {
            nearest_package = Some(folder);
        }
    }
    nearest_package
}
