//! Environment variables that let tools work while the project is read-only.

use std::fs;
use std::path::{Path, PathBuf};

use wf_base::disk;

use super::Layout;
use crate::tools;

/// Each of these names a file or folder that its tool would otherwise put in the project.
const OUTPUT_VARIABLES: [&str; 4] =
    ["RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "COVERAGE_FILE", "HYPOTHESIS_STORAGE_DIRECTORY"];

/// Sends elsewhere what tools would write into read-only parts of the project. A place that the
/// person has chosen is left alone.
pub fn send_output_elsewhere(layout: &mut Layout<'_>, cargo_roots: &[&Path]) {
    let site = layout.site;
    let folder = folder_for_output(layout);
    // Each project has places of its own, which are the same in every run.
    let project_id = wf_base::digest(site.top().as_os_str().as_encoded_bytes());
    let place_for =
        |tool: &str| folder.join(format!("wf-{}-{}", &project_id[..12], tool.to_lowercase()));

    for name in OUTPUT_VARIABLES {
        if site.variable(name).is_none() {
            layout.set(name, place_for(name));
        }
    }
    if let Ok(setting) = shlex::try_quote(&format!("cache_dir={}", place_for("pytest").display())) {
        layout.variables.push(tools::with_option(site, "PYTEST_ADDOPTS", &format!("-o {setting}")));
    }

    match site.variable("CARGO_TARGET_DIR") {
        None if !cargo_roots.iter().all(|root| layout.is_writable(&root.join("target"))) => {
            layout.set("CARGO_TARGET_DIR", place_for("cargo"));
            layout.build_folders.push(place_for("cargo"));
        }
        Some(chosen) if !cargo_roots.is_empty() => {
            layout.build_folders.push(layout.command.cwd.join(chosen));
        }
        _ => {}
    }
}

/// The person's cache folder if the command may write there, or else the temp folder.
fn folder_for_output(layout: &Layout<'_>) -> PathBuf {
    let moved = layout.site.variable("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = moved.or_else(|| Some(layout.site.home?.join(".cache")));
    match cache.as_deref().map(disk::resolve) {
        Some(cache) if layout.is_writable(&cache) && cache.is_dir() => cache,
        _ => layout.temp_dir().to_owned(),
    }
}

/// Changes the habits of build tools that do not suit a read-only project.
pub fn adjust_build_tools(layout: &mut Layout<'_>) {
    layout.variables.extend(tools::without_daemons(layout.site));
    // The daemon of sccache cannot be done without, so it is made to end soon.
    layout.set("SCCACHE_IDLE_TIMEOUT", "5");
    // Maven's `clean` can empty `target`, but not remove it.
    let lenient_clean = "-Dmaven.clean.failOnError=false";
    layout.variables.push(tools::with_option(layout.site, "MAVEN_OPTS", lenient_clean));
}

/// Where cargo, run in `start`, keeps `target` and `Cargo.lock`: the nearest workspace at or above
/// it, or else the nearest package.
pub fn cargo_root<'a>(start: &'a Path, top: &Path) -> Option<&'a Path> {
    let mut nearest_package = None;
    for folder in start.ancestors().take_while(|folder| folder.starts_with(top)) {
        let Ok(manifest) = fs::read_to_string(folder.join("Cargo.toml")) else { continue };
        if manifest.lines().any(|line| line.starts_with("[workspace")) {
            return Some(folder);
        }
        nearest_package.get_or_insert(folder);
    }
    nearest_package
}
