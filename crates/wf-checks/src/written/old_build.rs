//! Finding ignored output that the tests use, and that is older than the source it is built from.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use wf_base::{path, role};

use super::tools::{Tools, start_of};
use crate::Script;
use crate::coverage::is_runner;
use crate::node::{self, workspace};
use crate::script::{Step, Trace};
use crate::tree::{Folder, Tree};

/// A larger place is judged by this many of its files.
const MAX_FILES: usize = 20_000;

/// Output that a command's tests would use in place of changed source.
#[derive(Debug)]
pub struct Build {
    /// The position of the command.
    pub script: usize,
    /// The ignored file or folder.
    pub output: String,
    /// The files in it.
    pub files: Vec<String>,
    /// A changed file that it is built from.
    pub source: String,
}

/// The old builds among the `ignored` files and folders, at most one for each of `scripts`. What is
/// in `by_hand` was not built. Every path is from `root`.
pub fn old_builds(
    root: &Path,
    scripts: &[Script],
    changed: &[String],
    ignored: &[String],
    by_hand: &[String],
) -> Vec<Build> {
    let built_at = |files: &[String]| {
        let built = files.iter().filter(|file| !by_hand.contains(file));
        built.filter_map(|file| modified(root, file)).max()
    };
    find(root, scripts, changed, ignored, built_at)
}

/// As [`old_builds`], however new they are. With one, another version of the source is not tested.
pub fn builds_in_use(
    root: &Path,
    scripts: &[Script],
    changed: &[String],
    ignored: &[String],
) -> Vec<Build> {
    find(root, scripts, changed, ignored, |_| None)
}

fn find(
    root: &Path,
    scripts: &[Script],
    changed: &[String],
    ignored: &[String],
    built_at: impl Fn(&[String]) -> Option<SystemTime>,
) -> Vec<Build> {
    let is_no_build = pattern!(
        r"(^|/)(\.[^/]*|node_modules|__pycache__|venv|vendor|coverage|htmlcov|[^/]*\.egg-info)(/|$)"
    );
    let mut places = Vec::from_iter(ignored.iter().map(String::as_str));
    places.retain(|place| !is_no_build.is_match(place) && !super::is_report(place));
    let tree = Tree::new(root);
    let tools = Tools::of(root);
    let mut found = Vec::new();
    for (position, script) in scripts.iter().enumerate().filter(|_| !changed.is_empty()) {
        let steps = if places.is_empty() {
            Vec::new()
        } else {
            Trace::of(script.text(), &tree.root()).steps
        };
        // A build leaves output alone that it finds up to date, so times tell nothing after one.
        if steps.iter().any(builds) {
            break;
        }
        if steps.iter().any(|step| step.program() == "cargo" && !step.lints()) {
            places.retain(|place| path::name(place) != "target");
        }
        let steps = Vec::from_iter(steps.iter().filter(|step| may_run_tests(step)));
        let in_use = |output: &&str| {
            let files = files_in(root, output);
            let built_at = built_at(&files);
            let is_run = steps.iter().any(|step| names(step, output));
            // Tests count as source if it is their build that runs.
            let source = changed.iter().find(|source| {
                modified(root, source) > built_at
                    && !role::is_docs(source)
                    && (!role::is_test(source) || (is_run && has_namesake(&files, source)))
                    && is_built_from(&tree, output, &files, source)
            })?;
            let is_named_so =
                pattern!(r"^(dist|_?build|lib|out|bin|target)$|\.(so|pyd|node)$|_pb2\.py$");
            // What nothing builds could never be brought up to date.
            let is_build = is_named_so.is_match(path::name(output))
                || files.iter().any(|file| is_compiled(&tree, file))
                || tools.is_named_by_a_recipe(output);
            let is_used = is_build && (is_run || is_used_by_tests(&tree, output, &files));
            let (output, source) = (output.to_string(), source.clone());
            is_used.then_some(Build { script: position, output, files, source })
        };
        if !steps.is_empty() {
            found.extend(places.iter().find_map(in_use));
        }
    }
    found
}

fn builds(step: &Step<'_>) -> bool {
    let builder = pattern!(concat!(
        r"^(mvnw?|gradlew?|dotnet|swift|zig|mix|cmake|ninja|meson|bazel|g?cc|[gc]\+\+|clang",
        r"|rustc|javac|tsc|tsup|tsdown|babel|swc|rollup|webpack|esbuild|unbuild|node-gyp|maturin",
        r"|pip3?|tox|nox|protoc|buf)$",
    ));
    let is_told_to = matches!(step.subcommand(), "build" | "generate" | "install")
        || step.has_argument(&["build_ext"]);
    let is_utility =
        matches!(step.program(), "rm" | "rimraf" | "mkdir" | "test" | "echo" | "pytest" | "mocha");
    !step.lints() && (builder.is_match(step.program()) || (is_told_to && !is_utility))
}

fn may_run_tests(step: &Step<'_>) -> bool {
    is_runner(step) || !(step.runs_no_tests() || step.lints())
}

fn names(step: &Step<'_>, output: &str) -> bool {
    let mut words =
        step.launch.iter().chain(&step.arguments).map(|it| it.rsplit('=').next().unwrap_or(it));
    let leaves_out =
        step.arguments.iter().any(|it| pattern!(r"(?i)^-.*(ignore|exclude)").is_match(it));
    !leaves_out
        && words
            .any(|word| step.folder.join(word).is_some_and(|it| path::is_within(&it.path, output)))
}

fn is_built_from(tree: &Tree, output: &str, files: &[String], source: &str) -> bool {
    let manifests = ["package.json", "pyproject.toml", "setup.py"];
    let package = tree.folder_of(output).nearest(&manifests).unwrap_or(tree.root());
    if pattern!(r"\.(c|cc|cpp|cxx|h|hpp|pyx|pxd|rs|go|zig|java|kt)$").is_match(source) {
        return package.holds(source) && files.iter().any(|file| is_compiled(tree, file));
    }
    let is_script = |file: &str| pattern!(r"\.([cm]?[jt]sx?|vue|svelte|coffee)$").is_match(file);
    let is_bundled = is_script(source)
        && package.relative(source).starts_with("src/")
        && !path::is_within(output, &package.path_of("src"))
        && files.iter().any(|file| is_script(file));
    package.holds(source) && (is_bundled || has_namesake(files, source))
}

fn is_compiled(tree: &Tree, file: &str) -> bool {
    let is_binary = || start_of(&tree.root().on_disk().join(file)).contains(&0);
    match path::extension(file) {
        Some(extension) => {
            matches!(extension, "so" | "pyd" | "dylib" | "node" | "wasm" | "class" | "jar")
        }
        None => is_binary(),
    }
}

/// Whether one of `files` is code that is named after `source`, as `cart.js` and `cart_pb2.py` can be.
fn has_namesake(files: &[String], source: &str) -> bool {
    let stem = path::stem(source);
    let mut endings = files.iter().filter_map(|file| path::name(file).strip_prefix(stem));
    !matches!(stem, "" | "__init__" | "package")
        && endings.any(|rest| pattern!(r"^(_pb2?)?(\.([cm]?js|py|rb|sh|css))?$").is_match(rest))
}

fn is_used_by_tests(tree: &Tree, output: &str, files: &[String]) -> bool {
    let is_extension = |file: &String| {
        file.ends_with(".node")
            || (file == output && pattern!(r"\.(so|pyd)$|_pb2\.py$").is_match(file))
    };
    if files.iter().any(is_extension) {
        return true;
    }
    let package = tree.folder_of(output).nearest(&["package.json"]);
    let package = package.filter(|package| is_entry_point(package, output));
    let manifest = package.as_ref().map(|package| package.document("package.json"));
    let name = manifest.as_ref().and_then(|it| it["name"].as_str()).filter(|_| !has_aliases(tree));
    if let Some((package, name)) = package.as_ref().zip(name)
        && let Some(root) = workspace::root_of(package)
        && workspace::members(&root).iter().any(|member| node::depends_on(member, name))
    {
        return true;
    }
    let loads =
        pattern!(r"(?i)import|require|from|path|join|resolve|spawn|exec|run|load|open|CDLL");
    let is_code = pattern!(r"\.([cm]?[jt]sx?|py|rb|go|sh|bats)$");
    tree.files().iter().filter(|file| role::is_test(file) && is_code.is_match(file)).any(|test| {
        let text = tree.read_once(test);
        let lines = text.lines().filter(|line| test.ends_with(".bats") || loads.is_match(line));
        let words: BTreeSet<_> = lines.flat_map(paths_in).collect();
        words.into_iter().any(|word| {
            let from_test = path::join(path::folder(test), &word);
            let is_package = package
                .as_ref()
                .is_some_and(|it| word.starts_with('.') && from_test.as_ref() == Some(&it.path));
            let mut targets = path::ancestors(test).filter_map(|folder| path::join(folder, &word));
            let is_output = |target: &str| {
                path::is_within(target, output) || target == path::without_extension(output)
            };
            is_package
                || name.is_some_and(|name| path::is_within(&word, name))
                || if word.starts_with("../") {
                    from_test.is_some_and(|it| is_output(&it))
                } else {
                    targets.any(|it| is_output(&it))
                }
        })
    })
}

/// The quoted texts of a line that may be paths, and the module that Python would import.
fn paths_in(line: &str) -> Vec<String> {
    let quoted = pattern!(r#"["'`]([\w@.][\w@./-]*)["'`]|\s(\./[\w./-]+)"#).captures_iter(line);
    let mut paths =
        Vec::from_iter(quoted.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str().to_owned())));
    let module = pattern!(r"^\s*(?:from ([\w.]+) import|import ([\w.]+)\s*$)").captures(line);
    paths.extend(module.and_then(|it| Some(it.get(1).or(it.get(2))?.as_str().replace('.', "/"))));
    paths
}

fn is_entry_point(package: &Folder<'_>, output: &str) -> bool {
    let manifest = package.document("package.json");
    let entry_points = format!("{} {}", manifest["main"], manifest["exports"]);
    entry_points
        .split('"')
        .any(|it| package.join(it).is_some_and(|it| path::is_within(&it.path, output)))
}

/// Whether the test runner may take a package's name to mean its source.
fn has_aliases(tree: &Tree) -> bool {
    let is_setting = pattern!(r"^(vite(st)?|jest)\.(config|workspace)\.");
    let mut settings = tree.files().iter().filter(|file| is_setting.is_match(path::name(file)));
    settings.any(|file| {
        pattern!(r"alias|moduleNameMapper|[pP]aths|conditions").is_match(&tree.read_once(file))
    })
}

fn files_in(root: &Path, place: &str) -> Vec<String> {
    let mut files = Vec::new();
    let mut places = vec![place.to_owned()];
    while let Some(place) = places.pop().filter(|_| files.len() < MAX_FILES) {
        let Ok(metadata) = root.join(&place).symlink_metadata() else { continue };
        if metadata.is_dir() && !matches!(path::name(&place), "node_modules" | "__pycache__") {
            let entries = fs::read_dir(root.join(&place)).into_iter().flatten().flatten();
            places.extend(entries.map(|it| format!("{place}/{}", it.file_name().display())));
        } else if metadata.is_file() {
            files.push(place);
        }
    }
    files
}

fn modified(root: &Path, file: &str) -> Option<SystemTime> {
    root.join(file).metadata().and_then(|it| it.modified()).ok()
}
