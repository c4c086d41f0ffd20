//! What the test runners of JavaScript run.

use std::collections::BTreeMap;

use super::selection::{in_language, named_places, selected};
use crate::node::{script, workspace};
use crate::script::Step;
use crate::test_files::{Language, TestFile};
use crate::tree::Folder;

pub(super) fn run_by<'t>(step: &Step<'t>) -> Option<Vec<&'t TestFile>> {
    let usual = match (step.program(), step.subcommand()) {
        ("playwright", "test") | ("cypress", "run") => return Some(in_browser(step)),
        ("jest" | "vitest", _) => configured_places(step),
        ("bun" | "deno", "test") => Vec::new(),
        ("node" | "tsx", _) if step.has_argument(&["--test"]) => Vec::new(),
        (
            "mocha" | "_mocha" | "ts-mocha" | "ava" | "tap" | "tape" | "uvu" | "borp" | "jasmine",
            _,
        )
        | ("karma", "start")
        | ("ng" | "react-scripts" | "craco" | "ember", "test") => {
            return Some(selected(step, of_own_package(&step.folder), &[]));
        }
        _ => return None,
    };
    let mut tests = selected(step, in_language(&step.folder, Language::JavaScript), &usual);
    if named_places(step).is_empty() {
        let is_for_end_to_end = step.text.contains("e2e");
        tests.retain(|test| test.is_end_to_end() == is_for_end_to_end);
        leave_out_separate_packages(&mut tests, step);
    }
    Some(tests)
}

/// The tests of this package, without those of packages inside it and without end-to-end tests.
pub(super) fn of_own_package<'t>(package: &Folder<'t>) -> Vec<&'t TestFile> {
    let mut tests = in_language(package, Language::JavaScript);
    tests.retain(|test| {
        let is_tested_apart = |inner: Folder<'_>| {
            inner != *package && package.holds(&inner.path) && script(&inner, "test").is_some()
        };
        !test.is_end_to_end() && !package_of(test, package).is_some_and(is_tested_apart)
    });
    tests
}

fn package_of<'t>(test: &TestFile, any_folder: &Folder<'t>) -> Option<Folder<'t>> {
    any_folder.tree.folder_of(&test.path).nearest(&["package.json"])
}

/// A package that has its own test script and is outside the workspace has its own dependencies.
fn leave_out_separate_packages(tests: &mut Vec<&TestFile>, step: &Step<'_>) {
    let mut is_separate = BTreeMap::new();
    tests.retain(|test| {
        let Some(package) = package_of(test, &step.folder) else {
            return true;
        };
        let separate = is_separate.entry(package.path.clone()).or_insert_with(|| {
            package != step.folder
                && script(&package, "test").is_some()
                && workspace::root_of(&package).is_none()
        });
        !*separate
    });
}

fn in_browser<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    let mut tests = in_language(&step.folder, Language::JavaScript);
    tests.retain(|test| {
        test.is_end_to_end() || step.folder.tree.read_once(&test.path).contains("@playwright/test")
    });
    tests
}

/// The folders to which the settings of Jest or Vitest confine it. The settings are a program, so
/// only lists that are written out in it are understood.
fn configured_places(step: &Step<'_>) -> Vec<String> {
    let settings = match step.value_of(&["-c", "--config"]) {
        Some(file) => step.folder.read(file).to_string(),
        None => {
            let stem = format!("{}.config", step.program());
            let endings = ["js", "cjs", "mjs", "ts", "mts", "json"];
            let files = step.folder.read_all(&endings.map(|ending| format!("{stem}.{ending}")));
            format!("{files}\n{}", step.folder.document("package.json")[step.program()])
        }
    };
    let list = pattern!(
        r#"\b(include|testMatch|roots)["']?\s*:\s*\[((?:\s*(?:'[^']*'|"[^"]*")\s*,?)+)\s*\]"#
    );
    let mut places = Vec::new();
    for found in list.captures_iter(&settings) {
        for item in pattern!(r#"["'](?:<rootDir>/?)?([^"']*)["']"#).captures_iter(&found[2]) {
            // Vitest also has an `include` for the sources whose coverage it measures.
            if &found[1] != "include" || pattern!("test|spec").is_match(&item[1]) {
                let fixed = item[1].split('/').take_while(|it| !it.contains(['*', '{', '(', '[']));
                places.push(fixed.collect::<Vec<_>>().join("/"));
            }
        }
    }
    if pattern!(r"\b(projects|rootDir|root)\b\W?:").is_match(&settings) {
        Vec::new()
    } else {
        places
    }
}
