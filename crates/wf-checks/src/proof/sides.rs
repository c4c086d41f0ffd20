//! Which side of the experiment a changed file is on, and which tests in it changed.

use std::collections::HashSet;

use regex::Regex;
use wf_base::path;
use wf_base::role::{is_docs, may_hold_tests};

use super::{ChangedFile, Parts};
use crate::test_edits::declares_test;
use crate::test_files::{Language, TestFile};
use crate::tree::{Folder, Tree};

pub(super) enum Side {
    /// It is put back as it was.
    Source,
    Test,
    /// Tests need it: a fixture, a snapshot or a helper.
    Support,
    /// It says how to build or test, and stays as it is now, like the dependencies on disk.
    Setting,
    /// No test reads it.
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
    if is_support(path, tree) {
        Side::Support
    } else if is_setting(path) {
        Side::Setting
    } else if is_docs(path) || is_never_run(path) {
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

fn is_support(path: &str, tree: &Tree) -> bool {
    let is_named_so = pattern!(concat!(
        r"(^|/)(_*([Ff]ixtures?|[Ss]napshots|mocks)_*|test[_-]?(data|utils?|helpers?))/",
        r"|(^|/)(conftest\.py|setupTests\.\w+|test[_-]?setup\.\w+|(run[_-]?)?tests?\.sh)$",
        r"|\.snap$|_test\.go$|^tests?/",
    ));
    // A package of source may be named `spec` or `testing` too, but then it holds no tests.
    let holds_tests = |folder: Folder<'_>| {
        may_hold_tests(&folder.path) && folder.possible_tests().iter().any(|it| it.is_test(tree))
    };
    is_named_so.is_match(path) || tree.folder_of(path).ancestors().any(holds_tests)
}

/// Manifests, lock files, recipes and the settings of test runners.
fn is_setting(path: &str) -> bool {
    let by_name = pattern!(concat!(
        r"^(package\.json|Cargo\.toml|go\.(mod|sum|work)|pyproject\.toml|setup\.cfg|Gemfile",
        r"|(tox|pytest)\.ini|requirements.*\.txt|composer\.json|pom\.xml|.*\.lockb?|.*-lock\.\w+",
        r"|(jest|vitest)\.(config|setup)\..*|\.mocharc.*|[Mm]akefile|[Jj]ustfile|CMakeLists\.txt)$",
    ));
    by_name.is_match(path::name(path))
}

/// What only people, CI or wf read.
fn is_never_run(path: &str) -> bool {
    pattern!(r"^(\.github|\.pi|\.changeset|docs?|changelog\.d)/|(^|/)\.gitignore$").is_match(path)
}

/// Whether a test is new or different. Taking whole tests out changes none.
pub(super) fn changes_tests(old: &str, new: &str) -> bool {
    let old_tests: HashSet<_> = tests_in(old).into_iter().collect();
    adds_code(old, new) || tests_in(new).iter().any(|test| !old_tests.contains(test))
}

/// Whether a line that matches `kind` is in `new` and not in `old`.
pub(super) fn adds_line(old: &str, new: &str, kind: &Regex) -> bool {
    let count = |text: &str, wanted: &str| text.lines().filter(|line| *line == wanted).count();
    new.lines().any(|line| kind.is_match(line) && count(new, line) > count(old, line))
}

/// Whether `new` has a line that `old` lacks, apart from comments and indentation.
fn adds_code(old: &str, new: &str) -> bool {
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
        if let Some(found) = name.captures(declaration_onwards(test)) {
            names.extend(found.get(1).or(found.get(2)).map(|name| name.as_str().to_owned()));
        }
    }
    names
}

/// Leaves out the decorators, whose strings are not the test's name.
fn declaration_onwards(test: &str) -> &str {
    let decorators = test.split_inclusive('\n').take_while(|line| !declares_test(line));
    &test[decorators.map(str::len).sum::<usize>()..]
}

/// The code of each test, from its decorators up to the next test's.
fn tests_in(text: &str) -> Vec<String> {
    let mut blocks = vec![String::new()];
    let mut is_in_decorators = false;
    // Closing brackets are left out, since the last test would get those of its group too.
    for line in
        text.lines().filter(|line| !pattern!(r"^\s*(//.*|# .*|[\])};,]*|end)\s*$").is_match(line))
    {
        let is_decorator = pattern!(r"^\s*@\w").is_match(line);
        let is_declaration = declares_test(line);
        if (is_decorator || is_declaration) && !is_in_decorators {
            blocks.push(String::new());
        }
        is_in_decorators = (is_in_decorators || is_decorator) && !is_declaration;
        let block = blocks.last_mut().expect("it began with one");
        *block += line.trim();
        block.push('\n');
    }
    blocks.retain(|block| block.lines().any(declares_test));
    blocks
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
        if is_installed_as_a_copy(tree, source) {
            return Some(format!("the tests may import an installed copy of {source}"));
        }
    }
    None
}

fn is_installed_as_a_copy(tree: &Tree, source: &str) -> bool {
    let Some((_, module)) = source.split_once("src/").filter(|_| source.ends_with(".py")) else {
        return false;
    };
    let root = tree.root().on_disk();
    let libraries = [".venv/lib", "venv/lib"].map(|folder| std::fs::read_dir(root.join(folder)));
    let mut pythons = libraries.into_iter().flatten().flatten().flatten();
    pythons.any(|python| python.path().join("site-packages").join(module).exists())
}

fn is_imported_as_a_build(tree: &Tree, source: &str, parts: &Parts<'_>) -> bool {
    let Some(package) = tree.folder_of(source).nearest(&["package.json"]) else {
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
