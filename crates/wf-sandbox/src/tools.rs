//! What build tools need so that they work on the view, and leave nothing of it behind.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use wf_base::process::{self, Options};

use crate::Site;

pub type Variables = Vec<(OsString, OsString)>;

/// Prints each folder that Python imports from, those of editable installs included.
const PYTHON_PLACES: &str = "
import os, sys
places = list(sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith('__editable__'):
        places += [os.path.dirname(path) for path in getattr(module, 'MAPPING', {}).values()]
for finder in sys.meta_path:
    for path in getattr(finder, '_redirections', {}).values():
        places.append(os.path.dirname(path[:-len('/__init__.py')] if path.endswith('/__init__.py') else path))
print('\\n'.join(os.path.realpath(place) for place in places if place))
";

/// A daemon that is already running would build from the disk, and one that a view starts would
/// go on seeing the view.
pub fn without_daemons(site: &Site<'_>) -> Variables {
    let gradle = "-Dorg.gradle.daemon=false -Dkotlin.compiler.execution.strategy=in-process";
    let mut variables = vec![with_option(site, "GRADLE_OPTS", gradle)];
    for (name, value) in [
        ("MSBUILDDISABLENODEREUSE", "1"),
        ("UseSharedCompilation", "false"),
        ("NX_DAEMON", "false"),
        ("TURBO_DAEMON", "false"),
        ("DISABLE_SPRING", "1"),
    ] {
        variables.push((name.into(), value.into()));
    }
    variables
}

/// What any view of a tree needs. A compiler's cache has a daemon too, which reads the disk.
pub fn for_a_tree(site: &Site<'_>) -> Variables {
    let mut variables = without_daemons(site);
    variables.push(("RUSTC_WRAPPER".into(), "".into()));
    variables
}

/// The variable `name`, with `option` after whatever options it holds already.
pub fn with_option(site: &Site<'_>, name: &str, option: &str) -> (OsString, OsString) {
    let earlier = site.variable(name).unwrap_or_default();
    (name.into(), [earlier, option.as_ref()].join(OsStr::new(" ")))
}

/// Whether the scripts have a service read the project, which an overlay is not visible to.
#[cfg(target_os = "linux")]
pub fn hands_work_to_a_service(scripts: &[&str], root: &Path) -> bool {
    const SERVICES: [&str; 7] =
        ["docker", "docker-compose", "podman", "bazel", "bazelisk", "buck2", "mvnd"];
    let mut texts: Vec<_> = scripts.iter().map(|script| script.to_string()).collect();
    // A task runner hides the program, so its file is read too.
    for (runner, file) in [("make", "Makefile"), ("just", "justfile"), ("task", "Taskfile.yml")] {
        if runs_any(scripts, &[runner]) {
            texts.extend(std::fs::read_to_string(root.join(file)));
        }
    }
    runs_any(&texts, &SERVICES)
}

/// Why the scripts would not test a copy as they test the project, if there is a reason.
pub fn cannot_follow_a_copy(site: &Site<'_>, scripts: &[&str]) -> Option<String> {
    let has_own_environment =
        site.project.root.join(".venv").exists() || site.variable("VIRTUAL_ENV").is_some();
    if has_own_environment {
        return None;
    }
    let tool = ["poetry", "pipenv"].into_iter().find(|tool| runs_any(scripts, &[tool]))?;
    Some(format!(
        "{tool} finds its environment by the project's path, so it would miss it in a copy; \
         activate the environment, or keep it in .venv"
    ))
}

/// The variables that name the project's folders, naming the copy's instead.
pub fn pointing_at_copy(site: &Site<'_>, scripts: &[&str], copy: &Path) -> Variables {
    let top = site.top();
    // uv would install the project again from its new path, which needs the network.
    let mut variables: Variables = Vec::new();
    if site.project.root.join(".venv").exists() {
        variables.push(("UV_NO_SYNC".into(), "1".into()));
    }
    for (name, value) in site.variables {
        let Some(value) = value.to_str() else { continue };
        let relocated = relocate(value, top, copy);
        if relocated != value {
            variables.push((name.clone(), relocated.into()));
        }
    }
    let mut python_path: Vec<_> = editable_installs(site, scripts)
        .iter()
        .map(|folder| copy.join(folder).to_string_lossy().into_owned())
        .collect();
    if !python_path.is_empty() {
        let inherited = site.variable("PYTHONPATH").map(OsStr::to_string_lossy);
        python_path.extend(inherited.map(|value| relocate(&value, top, copy)));
        variables.push(("PYTHONPATH".into(), python_path.join(":").into()));
    }
    variables
}

/// The project's folders that a Python outside the project imports from, given from the top.
fn editable_installs(site: &Site<'_>, scripts: &[&str]) -> BTreeSet<PathBuf> {
    let top = site.top();
    let mut folders = BTreeSet::new();
    let manifests = ["pyproject.toml", "setup.py", "setup.cfg"];
    let is_python = manifests.iter().any(|name| site.project.root.join(name).exists())
        || runs_any(scripts, &["python", "python3", "pytest"]);
    if !is_python {
        return folders;
    }
    let mut pythons = BTreeSet::from([PathBuf::from("python3")]);
    for program in words(scripts).map(Path::new).filter(|word| word.is_absolute()) {
        pythons.insert(program.with_file_name("python"));
    }
    for python in pythons {
        let mut probe = Command::new(python);
        probe.args(["-c", PYTHON_PLACES]).current_dir("/");
        for place in String::from_utf8_lossy(&ask(&mut probe).unwrap_or_default()).lines() {
            // An environment inside the project is copied, and relocated file by file.
            if let Ok(folder) = Path::new(place).strip_prefix(top)
                && !folder.ends_with("site-packages")
            {
                folders.insert(folder.to_owned());
            }
        }
    }
    folders
}

/// Where Cargo builds this project. If a view built there, Cargo would take that for a fresh
/// build of the disk's source.
pub fn cargo_target(site: &Site<'_>) -> Option<PathBuf> {
    let root = &site.project.root;
    let configured = || {
        if !root.join("Cargo.toml").exists() {
            return None;
        }
        let mut metadata = Command::new("cargo");
        metadata
            .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
            .current_dir(root);
        let answer: serde_json::Value = serde_json::from_slice(&ask(&mut metadata)?).ok()?;
        Some(PathBuf::from(answer["target_directory"].as_str()?))
    };
    let from_variable = site.variable("CARGO_TARGET_DIR").map(|dir| root.join(dir));
    let target = from_variable.or_else(configured)?;
    Some(target.canonicalize().unwrap_or(target))
}

pub fn building_in(target: &Path) -> Variables {
    ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name.into(), target.into())).into()
}

/// `text` with each path at or under `from` moved to `to`.
pub fn relocate(text: &str, from: &Path, to: &Path) -> String {
    let from = from.to_string_lossy();
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    let mut moved = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(&*from) {
        moved += before;
        // `/app` is not part of `/apple`, nor of `/usr/app`.
        if after.starts_with(is_in_name) || moved.ends_with(is_in_name) {
            moved += &from;
        } else {
            moved += &to.to_string_lossy();
        }
        rest = after;
    }
    moved + rest
}

pub fn runs_any(scripts: &[impl AsRef<str>], programs: &[&str]) -> bool {
    words(scripts).any(|word| programs.contains(&word.rsplit('/').next().unwrap_or(word)))
}

pub fn words(scripts: &[impl AsRef<str>]) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| c.is_whitespace() || ";&|()@'\"".contains(c);
    scripts.iter().flat_map(move |script| script.as_ref().split(is_separator))
}

fn ask(command: &mut Command) -> Option<Vec<u8>> {
    ask_with(command, b"")
}

/// What `command` prints when it is given `input`, if it succeeds soon.
pub fn ask_with(command: &mut Command, input: &[u8]) -> Option<Vec<u8>> {
    let timeout = Some(Duration::from_secs(20));
    let options = Options { timeout, stdin: input, ..Options::default() };
    let output = process::run(command, options).ok()?;
    if output.success() { Some(output.stdout) } else { None }
}
