//! Finds a project's tests and linters from its files, without running anything.

use std::fs;
use std::path::Path;

use wf_state::Check;

use super::node;

/// The commands that test and lint the project at `root`: those of Cargo, npm, pnpm, Yarn, Bun, Go,
/// Python, Maven and Gradle, or else Make. If the root has none, those of the folders directly in it.
pub fn detect(root: &Path) -> Vec<Check> {
    let mut commands = in_folder(root);
    if commands.is_empty() {
        const NOT_THE_PROJECT: [&str; 11] = [
            "node_modules",
            "vendor",
            "third_party",
            "examples",
            "docs",
            "target",
            "build",
            "dist",
            "fixtures",
            "tests",
            "test",
        ];
        for name in names(root).iter().filter(|it| !NOT_THE_PROJECT.contains(&it.as_str())) {
            let folder =
                quote(&if name.starts_with('-') { format!("./{name}") } else { name.clone() });
            let found = in_folder(&root.join(name)).into_iter();
            commands.extend(found.map(|command| format!("cd {folder} && {command}")));
        }
    }
    commands.into_iter().map(|command| Check { command, detected: true }).collect()
}

fn in_folder(folder: &Path) -> Vec<String> {
    let found = [cargo, node::commands, go, python, java].map(|tool| tool(folder)).concat();
    // Beside another tool, a Makefile mostly runs that tool again.
    if found.is_empty() { make(folder) } else { found }
}

/// The text of a file; empty if it cannot be read.
pub(super) fn read(folder: &Path, name: &str) -> String {
    wf_base::file::read_text(&folder.join(name)).ok().flatten().unwrap_or_default()
}

pub(super) fn has(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

/// What is in a folder and not hidden, sorted.
pub(super) fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    names
}

pub(super) fn quote(word: &str) -> String {
    // Only a NUL cannot be quoted, and no file name has one.
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

fn cargo(folder: &Path) -> Vec<String> {
    if !has(folder, &["Cargo.toml"]) {
        return Vec::new();
    }
    let manifest = read(folder, "Cargo.toml");
    let is_workspace = manifest.contains("[workspace") && !manifest.contains("default-members");
    let scope = if is_workspace { " --workspace" } else { "" };
    let lints = manifest.contains("lints.clippy") || has(folder, &["clippy.toml", ".clippy.toml"]);
    let clippy = lints.then(|| format!("cargo clippy{scope} --all-targets"));
    clippy.into_iter().chain([format!("cargo test{scope}")]).collect()
}

fn go(folder: &Path) -> Vec<String> {
    let packages = if has(folder, &["go.mod"]) {
        "./...".to_owned()
    } else {
        let work = read(folder, "go.work");
        let used = pattern!(r"(?m)^\s*(?:use\s+)?(\./[^\s)]+)\s*(?://.*)?$").captures_iter(&work);
        used.map(|module| quote(&format!("{}/...", &module[1]))).collect::<Vec<_>>().join(" ")
    };
    let tools = ["vet", "test"].iter().filter(|_| !packages.is_empty());
    tools.map(|tool| format!("go {tool} {packages}")).collect()
}

fn python(folder: &Path) -> Vec<String> {
    let settings =
        ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"]
            .map(|name| read(folder, name))
            .concat();
    let is_test = |name: &String| {
        name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
    };
    let tests = ["tests", "test", "."].into_iter().find_map(|place| {
        Some((
            place,
            read(&folder.join(place), &names(&folder.join(place)).into_iter().find(is_test)?),
        ))
    });
    let runner = [("uv.lock", "uv run "), ("poetry.lock", "poetry run "), ("pdm.lock", "pdm run ")]
        .into_iter()
        .find_map(|(lock, runner)| has(folder, &[lock]).then_some(runner));
    let mut commands = Vec::new();
    if settings.contains("[tool.ruff") || has(folder, &["ruff.toml", ".ruff.toml"]) {
        commands.push(format!("{}ruff check", runner.unwrap_or("")));
    }
    let python = runner.map_or("python3".to_owned(), |runner| format!("{runner}python"));
    let uses_pytest = settings.contains("pytest")
        || has(folder, &["pytest.ini", "conftest.py", "tests/conftest.py"]);
    match tests {
        Some((place, text))
            if !uses_pytest && text.contains("TestCase") && !text.contains("pytest") =>
        {
            commands.push(format!("{python} -m unittest discover -s {place}"));
        }
        None if !uses_pytest => {}
        _ => commands.push(format!("{python} -m pytest")),
    }
    commands
}

fn java(folder: &Path) -> Vec<String> {
    let program = |wrapper: &str, installed: &str| {
        if has(folder, &[wrapper]) { format!("./{wrapper}") } else { installed.to_owned() }
    };
    if has(folder, &["pom.xml"]) {
        vec![format!("{} -B test", program("mvnw", "mvn"))]
    } else if has(
        folder,
        &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    ) {
        vec![format!("{} test", program("gradlew", "gradle"))]
    } else {
        Vec::new()
    }
}

fn make(folder: &Path) -> Vec<String> {
    let makefile =
        ["GNUmakefile", "makefile", "Makefile"].map(|name| read(folder, name)).join("\n");
    let has_target = |target: &&str| {
        let rules = makefile.lines().filter(|line| !line.starts_with(['\t', '#']));
        rules.filter_map(|line| line.split_once(':')).any(|(targets, rest)| {
            !targets.contains('=')
                && !rest.trim_start_matches(':').starts_with('=')
                && targets.split_whitespace().any(|name| name == *target)
        })
    };
    let targets =
        [["lint"].into_iter().find(has_target), ["test", "check"].into_iter().find(has_target)];
    targets.into_iter().flatten().map(|target| format!("make {target}")).collect()
}
