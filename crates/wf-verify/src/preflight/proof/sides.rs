//! Which side of the experiment a changed file is on, and which tests in it changed.

use std::collections::HashSet;

use super::{ChangedFile, Parts};
use crate::preflight::schedule::is_prose;
use crate::preflight::test_files::{Language, TestFile, is_in_test_folder};
use crate::preflight::tree::{Tree, file_name, parent};
use crate::test_edits::declares_test;

pub(super) enum Side {
    /// It is put back as it was.
    Source,
    Test,
    /// Tests need it: a fixture, a snapshot or a helper.
    Support,
    /// It stays as it is now. The dependencies on disk are those that the new manifests name.
    Neither,
}

pub(super) fn of(change: &ChangedFile, tree: &Tree) -> Side {
    let path = change.path.as_str();
    if path.ends_with(".rs") {
        return of_rust(change);
    }
    if let Some(file) = TestFile::at(path) {
        let declares_tests = change.old.iter().flat_map(|text| text.lines()).any(declares_test);
        if declares_tests || file.is_test(tree) {
            return Side::Test;
        }
    }
    if is_support(path) {
        Side::Support
    } else if is_prose(path) || is_setting(path) {
        Side::Neither
    } else {
        Side::Source
    }
}

fn of_rust(change: &ChangedFile) -> Side {
    let is_test_file = pattern!(r"(^|/)tests/|(^|[/_])tests?\.rs$").is_match(&change.path);
    let texts = change.old.iter().chain(&change.new);
    let has_tests = texts.flat_map(|text| text.lines()).any(declares_test);
    // Tests that a macro declares have no attribute in sight.
    let is_target = pattern!(r"(^|/)tests/[^/]+\.rs$").is_match(&change.path);
    if is_test_file && (has_tests || is_target) {
        Side::Test
    } else if pattern!(r"(^|/)tests/|(^|/)test_?(utils?|helpers?|support)\b").is_match(&change.path)
    {
        Side::Support
    } else {
        Side::Source
    }
}

fn is_support(path: &str) -> bool {
    // A package's own `testing` module is source that its users import.
    let folder = pattern!(r"(^|/)testing(/|$)").replace_all(parent(path), "/");
    let is_named_so = pattern!(concat!(
        r"(^|/)(_*([Ff]ixtures?|[Ss]napshots|mocks)_*|test[_-]?data)/",
        r"|(^|/)conftest\.py$|\.snap$|_test\.go$|^testing/",
    ));
    is_named_so.is_match(path) || is_in_test_folder(&folder)
}

/// Manifests, lock files, the settings of test runners, and what only CI or wf reads.
fn is_setting(path: &str) -> bool {
    let by_name = pattern!(concat!(
        r"^(package\.json|Cargo\.toml|go\.(mod|sum|work)|pyproject\.toml|setup\.cfg|Gemfile",
        r"|(tox|pytest)\.ini|requirements.*\.txt|composer\.json|pom\.xml|.*\.lockb?|.*-lock\.\w+",
        r"|(jest|vitest)\.(config|setup)\..*|\.mocharc.*|\.gitignore)$",
    ));
    by_name.is_match(file_name(path))
        || pattern!(r"^(\.github|\.pi|\.changeset|docs?|changelog\.d|changes|news)/").is_match(path)
}

/// Whether `new` has a line that `old` lacks, apart from comments and indentation.
pub(super) fn adds_code(old: &str, new: &str) -> bool {
    let is_code = |line: &&str| !line.is_empty() && !pattern!(r"^(//|#( |$))").is_match(line);
    let mut old_lines = old.lines().map(str::trim).filter(is_code);
    // Lines that were only taken out leave the rest in their old order.
    !new.lines().map(str::trim).filter(is_code).all(|line| old_lines.any(|old| old == line))
}

/// The names of the tests in `new` that `old` does not have word for word.
pub(super) fn changed_test_names(old: &str, new: &str) -> Vec<String> {
    let old_tests: HashSet<_> = tests_in(old).into_iter().collect();
    let name = pattern!(r#"\b(?:fn|def|func|function) (\w+)|["'`]([^"'`\n]{4,})["'`]"#);
    let mut names = Vec::new();
    for test in tests_in(new).iter().filter(|test| !old_tests.contains(*test)) {
        if let Some(found) = name.captures(test) {
            names.extend(found.get(1).or(found.get(2)).map(|name| name.as_str().to_owned()));
        }
    }
    names
}

/// The text from each line that starts a test up to the next such line.
fn tests_in(text: &str) -> Vec<String> {
    let mut tests: Vec<String> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if declares_test(line) {
            tests.push(String::new());
        }
        if let Some(test) = tests.last_mut() {
            *test += line;
            test.push('\n');
        }
    }
    tests
}

/// Why the tests may have run an ignored build of the new source, if they may.
pub(super) fn stale_build(tree: &Tree, parts: &Parts<'_>) -> Option<String> {
    let is_scripted =
        |path: &str| matches!(Language::of(path), Some(Language::Python | Language::JavaScript));
    if !parts.tests.iter().any(|test| is_scripted(test.path)) {
        return None;
    }
    for source in &parts.sources {
        let is_native = pattern!(r"\.(c|cc|cpp|h|hpp|pyx|pxd|rs|zig)$").is_match(source);
        if is_native || is_imported_as_a_build(tree, source, parts) {
            return Some(format!("the tests use a build of {source}, which no test command makes"));
        }
    }
    None
}

fn is_imported_as_a_build(tree: &Tree, source: &str, parts: &Parts<'_>) -> bool {
    let Some(package) = tree.folder(parent(source)).nearest(&["package.json"]) else {
        return false;
    };
    let manifest = package.document("package.json");
    let entry_points = format!("{} {}", manifest["main"], manifest["exports"]);
    let name = manifest["name"].as_str().unwrap_or("\0");
    for output in ["dist", "build", "lib", "out"] {
        // The listing leaves out what git ignores.
        let is_built =
            package.has(output) && package.join(output).is_some_and(|it| it.files().is_empty());
        let imports_it = |text: &str| {
            let by_name = text.contains(&format!("\"{name}")) || text.contains(&format!("'{name}"));
            text.contains(&format!("./{output}")) || (by_name && entry_points.contains(output))
        };
        if is_built && parts.tests.iter().any(|test| imports_it(test.text)) {
            return true;
        }
    }
    false
}
