//! Which test files a command would run.
//!
//! The answer is read from the command and the project's files. A command that is not understood
//! covers nothing, since a needless warning costs less than a missing one.

mod javascript;
mod projects;
mod python;
mod selection;

use std::collections::BTreeSet;
use std::path::Path;

use wf_state::Check;

use crate::narrow;
use crate::script::{Step, TestTask, Trace};
use crate::test_files::{Language, TestFile};
use crate::tree::{Folder, Tree};
pub(super) use projects::{cargo_workspace_of, dotnet_project_of, is_built_by};
pub(super) use python::pytest_setting;
pub(super) use selection::named_places;
use selection::{in_language, selected};
use wf_base::role::may_hold_tests;

/// The project's test files that none of the `checks` is known to run, as sorted paths from `root`.
///
/// Commands are followed through package scripts, recipes and shell files, and nothing is run.
/// Fixtures, examples, templates and vendored code are not the project's tests.
pub fn uncovered_tests(root: &Path, checks: &[Check]) -> Vec<String> {
    let tree = Tree::new(root);
    let mut covered = BTreeSet::new();
    for check in checks {
        let command = narrow::command(check, &tree, &[]);
        let tests = covered_by(&Trace::of(&command, &tree.root()));
        covered.extend(tests.into_iter().map(|test| &test.path));
    }
    let left = tree.tests().iter().filter(|test| !covered.contains(&test.path));
    left.filter(|test| test.is_test(&tree)).map(|test| test.path.clone()).collect()
}

/// The files that the traced command would run, if they are tests.
pub(super) fn covered_by<'t>(trace: &Trace<'t>) -> Vec<&'t TestFile> {
    let by_step: Vec<_> = trace.steps.iter().map(run_by).collect();
    let mut covered: Vec<_> = by_step.iter().flatten().flatten().copied().collect();
    for task in &trace.test_tasks {
        let mut steps = task.steps.clone();
        let has_unknown_step =
            steps.any(|index| by_step[index].is_none() && !trace.steps[index].runs_no_tests());
        // A JavaScript runner that is known says more exactly what is run than the task's name.
        let has_known_runner = task.steps.clone().any(|index| {
            by_step[index].iter().flatten().any(|test| task.languages.contains(&test.language))
        });
        if has_unknown_step && !has_known_runner {
            covered.extend(presumed_for(task));
        }
    }
    covered
}

/// Whether the step is a program that is known to run tests.
pub(super) fn is_runner(step: &Step<'_>) -> bool {
    run_by(step).is_some()
}

/// A task named `test` that starts an unknown program is taken to run its own package's tests.
fn presumed_for<'t>(task: &TestTask<'t>) -> Vec<&'t TestFile> {
    if task.languages == [Language::JavaScript] {
        return javascript::of_own_package(&task.folder);
    }
    let mut tests: Vec<_> =
        task.languages.iter().flat_map(|language| in_language(&task.folder, *language)).collect();
    if task.languages.contains(&Language::C) {
        // A recipe cannot build or run the tests in a folder that its file never mentions.
        let recipes = task.folder.read_all(&["GNUmakefile", "Makefile", "makefile", "justfile"]);
        tests.retain(|test| match task.folder.relative(&test.path).split_once('/') {
            Some((top, _)) => mentions_folder(&recipes, top),
            None => true,
        });
    }
    tests
}

fn mentions_folder(recipes: &str, name: &str) -> bool {
    let uses =
        [format!("{name}/"), format!("cd {name}"), format!("-C {name}"), format!("= {name}")];
    uses.iter().any(|text| recipes.contains(text))
}

/// What a known test runner would run. There is no result for any other program.
pub(super) fn run_by<'t>(step: &Step<'t>) -> Option<Vec<&'t TestFile>> {
    javascript::run_by(step)
        .or_else(|| python::run_by(step))
        .or_else(|| projects::run_by(step))
        .or_else(|| run_by_simple_runner(step))
        .or_else(|| run_as_program(step))
}

/// Runners that take paths, and otherwise run one conventional folder or the whole project.
fn run_by_simple_runner<'t>(step: &Step<'t>) -> Option<Vec<&'t TestFile>> {
    let (language, usual_folder) = match (step.program(), step.subcommand()) {
        ("rspec", _) | ("rake", "spec") => (Language::Ruby, "spec"),
        ("rails" | "rake", "test") => (Language::Ruby, "test"),
        ("rake", "" | "default") => (Language::Ruby, ""),
        ("phpunit" | "simple-phpunit" | "pest" | "paratest" | "codecept" | "phpspec", _)
        | ("artisan", "test") => (Language::Php, ""),
        ("swift", "test") => (Language::Swift, ""),
        ("xcodebuild", _) if step.has_argument(&["test"]) => (Language::Swift, ""),
        ("ctest", _) | ("meson", "test") => (Language::C, ""),
        ("sbt", _) if step.has_argument(&["test", "+test"]) => (Language::Jvm, ""),
        ("dart" | "flutter" | "cabal" | "stack" | "dune" | "lein" | "gleam", "test")
        | ("crystal", "spec")
        | ("rebar3", "eunit" | "ct")
        | ("bats" | "busted" | "prove", _) => (Language::Other, ""),
        ("Rscript" | "R" | "julia", _)
            if pattern!(r"testthat::test_|devtools::test|CMD check|Pkg\.test")
                .is_match(&step.text) =>
        {
            return Some(in_language(&step.folder, Language::Other));
        }
        ("zig", "build") if step.has_argument(&["test"]) => (Language::Other, ""),
        _ => return None,
    };
    let mut tests = selected(step, in_language(&step.folder, language), &[usual_folder.to_owned()]);
    match language {
        // `rails test` leaves out the tests that drive a browser.
        Language::Ruby => tests.retain(|test| !test.path.contains("test/system/")),
        Language::Php => keep_own(&mut tests, &step.folder, "composer.json"),
        Language::Swift if step.program() == "swift" => {
            keep_own(&mut tests, &step.folder, "Package.swift");
        }
        _ => {}
    }
    Some(tests)
}

/// Leaves out the tests of packages that lie inside `package`.
fn keep_own(tests: &mut Vec<&TestFile>, package: &Folder<'_>, manifest: &str) {
    let own = package.nearest(&[manifest]);
    tests.retain(|test| package.tree.folder_of(&test.path).nearest(&[manifest]) == own);
}

/// A file that is run as a program: a test runs itself, and a script such as `tests/run.py` is
/// taken to run the tests beside it.
fn run_as_program<'t>(step: &Step<'t>) -> Option<Vec<&'t TestFile>> {
    let is_interpreter =
        pattern!(r"^(python|node|tsx|ts-node|ruby|perl|lua|sh|bash)$").is_match(step.program());
    let path = if is_interpreter {
        step.operands(&["-r", "--require", "--import", "--loader", "-W"]).first().copied()?
    } else {
        &step.program_path
    };
    let file = step.folder.join(path)?;
    let folder = file.parent()?;
    let beside = folder.possible_tests();
    let program = beside.iter().find(|test| test.path == file.path)?;
    let starts_others = pattern!(r"^(index|all|main|run[\w-]*)\.").is_match(file.name());
    if starts_others && may_hold_tests(&folder.path) {
        return Some(in_language(&folder, program.language));
    }
    // A shell script may start anything, so it is not counted as a known runner.
    if program.language == Language::Other && !program.is_test(folder.tree) {
        return None;
    }
    Some(vec![program])
}
