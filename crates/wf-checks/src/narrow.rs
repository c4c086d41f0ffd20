//! Fits a detected command to the project as it is now. When in doubt, the whole command runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use cargo_metadata::{Metadata, MetadataCommand, Package};
use wf_base::Project;
use wf_base::path;
use wf_base::process::{self, Options};
use wf_state::Check;

use crate::node::workspace;
use crate::script::quote;
use crate::tree::{Folder, Tree};

/// The shell text to run for `check`, covering at least the packages that hold the `changed` paths.
/// With none, it covers all.
pub(crate) fn command(check: &Check, tree: &Tree, changed: &[String]) -> String {
    if check.detected { fit(&check.command, tree, changed) } else { check.command.clone() }
}

/// As [`command`], for a detected command.
pub(crate) fn fit(whole: &str, tree: &Tree, changed: &[String]) -> String {
    let change_folder = pattern!(r"^cd .*? && ").find(whole).map_or("", |found| found.as_str());
    let command = &whole[change_folder.len()..];
    let words = shlex::split(change_folder).unwrap_or_default();
    let Some(folder) = tree.root().join(words.get(1).map_or("", String::as_str)) else {
        return whole.to_owned();
    };
    let fitted = match command.split(' ').next().unwrap_or_default() {
        "npm" | "pnpm" | "yarn" | "bun" => node(command, &folder, changed),
        "cargo" => cargo(command, &folder, changed),
        "go" => go(command, &folder, changed),
        "mvn" | "./mvnw" => maven(command, &folder, changed),
        "gradle" | "./gradlew" => gradle(command, &folder, changed),
        program @ ("python3" | "ruff" | "black" | "mypy" | "pyright" | "tox") => {
            virtual_environment(&folder, program).map(|programs| format!("{programs}/{command}"))
        }
        _ => None,
    };
    format!("{change_folder}{}", fitted.as_deref().unwrap_or(command))
}

/// The `packages` that hold the changed paths, which like the result are relative to `workspace`.
/// There is no result if nothing that matters changed, or if something outside the packages did.
fn changed_packages(
    workspace: &Folder<'_>,
    packages: &[String],
    changed: &[String],
) -> Option<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for path in changed {
        let holds_path = |package: &&String| {
            !package.is_empty() && Path::new(path).starts_with(workspace.path_of(package))
        };
        match packages.iter().filter(holds_path).max_by_key(|package| package.len()) {
            Some(package) => {
                found.insert(package.clone());
            }
            None if affects_no_test(path) => {}
            None => return None,
        }
    }
    if found.is_empty() { None } else { Some(found) }
}

fn affects_no_test(path: &str) -> bool {
    path.ends_with(".md") || Project::OWN.iter().any(|own| Path::new(path).starts_with(own))
}

/// Members are named even for a whole run, which leaves out examples and placeholder scripts.
fn node(command: &str, root: &Folder<'_>, changed: &[String]) -> Option<String> {
    let script = workspace::shared_script(root, command)?;
    let mut chosen = workspace::members_with(root, script);
    if chosen.is_empty() {
        return None;
    }
    let all: Vec<_> =
        workspace::members(root).iter().map(|it| root.relative(&it.path).to_owned()).collect();
    if let Some(touched) = changed_packages(root, &all, changed) {
        let is_touched = |member: &Folder<'_>| touched.contains(root.relative(&member.path));
        if chosen.iter().any(is_touched) {
            chosen.retain(is_touched);
        }
    }
    Some(workspace::in_members(root, script, &chosen))
}

fn cargo(command: &str, workspace: &Folder<'_>, changed: &[String]) -> Option<String> {
    let (before, after) = command.split_once(" --workspace")?;
    if changed.is_empty() {
        return None;
    }
    let root = workspace.on_disk().canonicalize().ok()?;
    let mut names = BTreeMap::new();
    for package in cargo_packages(&root)? {
        if let Ok(manifest) = package.manifest_path.strip_prefix(&root) {
            names.insert(path::folder(manifest.as_str()).to_owned(), package.name);
        }
    }
    let folders: Vec<_> = names.keys().cloned().collect();
    let mut options = String::new();
    for folder in changed_packages(workspace, &folders, changed)? {
        options += &format!(" -p {}", quote(&names[&folder]));
    }
    Some(format!("{before}{options}{after}"))
}

/// The packages of a Cargo workspace. `MetadataCommand::exec` would wait without a limit.
pub(crate) fn cargo_packages(workspace: &Path) -> Option<Vec<Package>> {
    let mut command = MetadataCommand::new().cargo_path("cargo").no_deps().cargo_command();
    command.arg("--offline").current_dir(workspace);
    let options = Options { timeout: Some(Duration::from_secs(10)), ..Options::default() };
    let finished = process::run(&mut command, options).ok()?;
    Some(serde_json::from_slice::<Metadata>(&finished.stdout).ok()?.packages)
}

fn go(command: &str, module: &Folder<'_>, changed: &[String]) -> Option<String> {
    let tool = command.strip_suffix(" ./...")?;
    let mut packages = Vec::new();
    for path in changed.iter().filter(|path| module.holds(path)) {
        let folders = module.tree.folder_of(path).ancestors();
        let mut in_module = folders.take_while(|folder| folder != module);
        if let Some(package) = in_module.find(|folder| is_go_package(folder, module)) {
            packages.push(module.relative(&package.path).to_owned());
        }
    }
    let touched = changed_packages(module, &packages, changed)?;
    let patterns: Vec<_> = touched.iter().map(|it| quote(&format!("./{it}/..."))).collect();
    Some(format!("{tool} {}", patterns.join(" ")))
}

/// `./...` leaves out nested modules and some names, so naming those would add failures.
fn is_go_package(folder: &Folder<'_>, module: &Folder<'_>) -> bool {
    let is_left_out = |part: Folder<'_>| {
        part.name().starts_with(['_', '.'])
            || matches!(part.name(), "testdata" | "vendor")
            || part.has("go.mod")
    };
    !folder.ancestors().take_while(|part| part != module).any(is_left_out)
        && folder.file_names().iter().any(|name| name.ends_with(".go"))
}

fn maven(command: &str, project: &Folder<'_>, changed: &[String]) -> Option<String> {
    let touched = changed_packages(project, &project.pom().modules, changed)?;
    // Naming a module that only gathers others would test none of them.
    if touched.iter().any(|it| project.join(it).is_none_or(|it| !it.pom().folders.is_empty())) {
        return None;
    }
    let list = Vec::from_iter(touched).join(",");
    Some(format!("{command} -pl {} -am", quote(&list)))
}

fn gradle(command: &str, build: &Folder<'_>, changed: &[String]) -> Option<String> {
    let mut narrowed = command.strip_suffix(" test")?.to_owned();
    let settings = build.read_all(&["settings.gradle", "settings.gradle.kts"]);
    let mut projects = Vec::new();
    for line in settings.lines().filter(|line| pattern!(r"^\s*include[\s(]").is_match(line)) {
        for name in pattern!(r#"["']:?([\w:.-]+)["']"#).captures_iter(line) {
            projects.push(name[1].replace(':', "/"));
        }
    }
    for project in changed_packages(build, &projects, changed)? {
        // A project without tests may have no task of that name.
        if !build.has(&format!("{project}/src/test")) {
            return None;
        }
        narrowed += &format!(" :{}:test", project.replace('/', ":"));
    }
    Some(narrowed)
}

/// The folder of programs in the closest virtual environment that has `program`. An environment is
/// ignored by git and may be made at any time, so it is looked for on each run.
fn virtual_environment(folder: &Folder<'_>, program: &str) -> Option<String> {
    for (levels_up, above) in folder.ancestors().enumerate() {
        for name in [".venv", "venv"] {
            if above.has(&format!("{name}/bin/{program}")) {
                return Some(format!("{}{name}/bin", "../".repeat(levels_up)));
            }
        }
    }
    None
}
