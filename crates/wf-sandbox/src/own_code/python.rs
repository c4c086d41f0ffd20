//! Python environments that have the project installed from somewhere else.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use wf_base::{RepoPath, path, role};

use crate::{Site, Unavailable, tools};

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
/// Many projects have modules of these names, so they tell nothing.
const COMMON_NAMES: [&str; 8] =
    ["tests", "test", "conftest", "setup", "docs", "examples", "scripts", "noxfile"];

/// A module of the project's that Python finds elsewhere, as `python.py` gives it.
#[derive(Deserialize)]
struct Stray {
    name: String,
    found: String,
    /// The project's folder that has it.
    root: String,
    /// Whether putting `root` on the search path is enough.
    follows_path: bool,
    /// The installed copy has compiled parts, without which the source does not work.
    built: Option<Built>,
}

#[derive(Deserialize)]
struct Built {
    at: i64,
    /// Whether its Python files are those on disk.
    is_current: bool,
}

/// The project's folders that have to come first on the search path. `is_disk` says that the
/// commands are to see the files as they are.
pub fn roots(
    site: &Site<'_>,
    files: &[RepoPath],
    scripts: &[&str],
    is_disk: bool,
) -> Result<BTreeSet<String>, Unavailable> {
    let mut roots = BTreeSet::new();
    let manifests = Vec::from_iter(files.iter().filter(|it| MANIFESTS.contains(&it.name())));
    let is_python = !manifests.is_empty()
        || files.iter().any(|file| file.ends_with(".py") && role::is_test(file))
        || tools::runs_any(scripts, &["python", "python3", "pytest"]);
    if !is_python {
        return Ok(roots);
    }
    let question = serde_json::json!({ "top": site.top().to_string_lossy(), "manifests": manifests, "modules": modules(files) });
    let question = question.to_string();
    let installs = tools::runs_any(scripts, &["install", "develop", "tox", "nox", "uv", "hatch"]);
    for python in pythons(site, scripts) {
        for stray in ask(&python, &question).unwrap_or_default() {
            match &stray.built {
                None if stray.follows_path => _ = roots.insert(stray.root),
                _ if installs => {}
                Some(built) if is_disk && built.is_current && !is_outdated(site, files, built) => {}
                _ => {
                    let Stray { name, found, .. } = stray;
                    return Err(Unavailable(format!(
                        "Python would import {name} from {found}, and not from this checkout; \
                         install this checkout, as `pip install -e .` does"
                    )));
                }
            }
        }
    }
    Ok(roots)
}

/// Each name that could be imported, with the folders that it could be imported from.
fn modules(files: &[RepoPath]) -> BTreeMap<&str, BTreeSet<&str>> {
    let packages: BTreeSet<_> =
        files.iter().filter(|it| it.name() == "__init__.py").map(|it| path::folder(it)).collect();
    let mut modules = BTreeMap::<_, BTreeSet<_>>::new();
    for module in files.iter().filter_map(|file| file.strip_suffix(".py")) {
        // Any folder above may be a namespace package.
        for place in [module].into_iter().chain(path::ancestors(module)) {
            let (root, name) = (path::folder(place), path::name(place));
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let is_top_level =
                root.is_empty() || path::name(root) == "src" || !packages.contains(root);
            if is_name && is_top_level && !COMMON_NAMES.contains(&name) && !role::is_set_aside(root)
            {
                modules.entry(name).or_default().insert(root);
            }
        }
    }
    modules
}

/// The Pythons that `scripts` may start: those of the environments that they name, or else that of
/// the path and the project's own, which a recipe or a launcher may use.
fn pythons(site: &Site<'_>, scripts: &[&str]) -> BTreeSet<PathBuf> {
    let root = &site.project.root;
    let mut pythons = BTreeSet::new();
    for script in scripts {
        let folder = script.strip_prefix("cd ").and_then(|rest| shlex::Shlex::new(rest).next());
        let folder = root.join(folder.unwrap_or_default());
        let script = [script];
        let programs = tools::words(&script).filter(|word| word.contains("bin/"));
        let named = programs.map(|program| folder.join(program).with_file_name("python"));
        let mut found = Vec::from_iter(named.filter(|it| it.exists()));
        if found.is_empty() {
            let own = [".venv/bin/python", "venv/bin/python"].map(|it| folder.join(it));
            found.extend(own.into_iter().filter(|it| it.exists()).chain(["python3".into()]));
        }
        pythons.extend(found);
    }
    pythons
}

fn ask(python: &Path, question: &str) -> Option<Vec<Stray>> {
    let mut probe = Command::new(python);
    probe.args(["-B", "-c", include_str!("python.py")]).current_dir("/");
    let printed = tools::ask_with(&mut probe, question.as_bytes())?;
    // A `.pth` file may have printed something first.
    serde_json::from_str(String::from_utf8_lossy(&printed).lines().last()?).ok()
}

fn is_outdated(site: &Site<'_>, files: &[RepoPath], built: &Built) -> bool {
    const COMPILED: [&str; 9] = ["c", "cc", "cpp", "h", "hpp", "pyx", "pxd", "rs", "f90"];
    let is_compiled =
        |file: &&RepoPath| path::extension(file).is_some_and(|it| COMPILED.contains(&it));
    let mut sources = files.iter().filter(is_compiled).map(|it| site.top().join(it.to_path()));
    sources.any(|source| source.metadata().is_ok_and(|it| it.mtime() > built.at))
}
