//! The test files that a runner's arguments select.

use crate::script::Step;
use crate::test_files::{Language, TestFile};
use crate::tree::{Folder, glob};

/// Options of test runners whose value may look like a path to tests and is not one.
const TAKING_VALUES: [&str; 27] = [
    "-C",
    "-c",
    "-k",
    "-m",
    "-p",
    "-r",
    "-R",
    "-I",
    "--config",
    "--configuration",
    "--cov",
    "--env",
    "--file",
    "--import",
    "--import-map",
    "--loader",
    "--opts",
    "--preload",
    "--project",
    "--reporter",
    "--require",
    "--rootDir",
    "--test-dir",
    "--deselect",
    "--exclude",
    "--ignore",
    "--testPathIgnorePatterns",
];
const EXCLUDING: [&str; 3] = ["--exclude", "--ignore", "--testPathIgnorePatterns"];

pub(super) fn in_language<'t>(folder: &Folder<'t>, language: Language) -> Vec<&'t TestFile> {
    folder.possible_tests().iter().filter(|test| test.language == language).collect()
}

/// The `tests` that the step names, or those in the `usual` places if it names none. With
/// no usual places, that is all of them.
pub(super) fn selected<'t>(
    step: &Step<'t>,
    tests: Vec<&'t TestFile>,
    usual: &[String],
) -> Vec<&'t TestFile> {
    let mut places = named_places(step);
    if places.is_empty() {
        places =
            if usual.is_empty() { vec![""] } else { usual.iter().map(String::as_str).collect() };
    }
    let excluded = at_places(&step.folder, &tests, &step.values_of(&EXCLUDING));
    let mut chosen = at_places(&step.folder, &tests, &places);
    chosen.retain(|test| excluded.binary_search_by_key(&&test.path, |it| &it.path).is_err());
    chosen
}

/// The arguments that are paths or patterns for paths.
pub(crate) fn named_places<'s>(step: &'s Step<'_>) -> Vec<&'s str> {
    let mut operands = step.operands(&TAKING_VALUES);
    let takes_subcommand =
        pattern!(r"^(bun|deno|rails|rake|artisan|swift|dart|flutter|.*-scripts|ng|playwright)$");
    if takes_subcommand.is_match(step.program()) && !operands.is_empty() {
        operands.remove(0);
    }
    operands.retain(|word| {
        let is_path = word.contains(['/', '*']) || step.folder.has(word);
        is_path && !word.is_empty() && !word.contains(['$', '='])
    });
    operands.extend(step.values_of(&["--dir", "--testPathPattern", "--testPathPatterns"]));
    operands
}

/// The `tests` that are at or below any of the places, each of which is a path or a pattern.
pub(super) fn at_places<'t>(
    folder: &Folder<'t>,
    tests: &[&'t TestFile],
    places: &[&str],
) -> Vec<&'t TestFile> {
    let mut paths = Vec::new();
    let mut patterns = Vec::new();
    for place in places {
        if place.contains(['*', '{']) {
            patterns.extend(glob(place));
        } else {
            paths.extend(folder.join(place));
        }
    }
    let is_there = |test: &&TestFile| {
        let relative = std::path::Path::new(folder.relative(&test.path));
        paths.iter().any(|path| path.holds(&test.path))
            || patterns.iter().any(|glob| relative.ancestors().any(|path| glob.is_match(path)))
    };
    tests.iter().copied().filter(is_there).collect()
}
