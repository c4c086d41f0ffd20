//! What pytest, unittest and Django's runner run.

use wf_base::path;

use super::selection::{at_places, in_language, selected};
use crate::script::{Step, ini_value};
use crate::test_files::{Language, TestFile};
use crate::tree::{Folder, glob, strings};

pub(super) fn run_by<'t>(step: &Step<'t>) -> Option<Vec<&'t TestFile>> {
    let script = if step.program() == "python" { step.subcommand() } else { &step.program_path };
    let everything = || in_language(&step.folder, Language::Python);
    match path::name(script) {
        "pytest" | "py.test" => Some(pytest(step)),
        "unittest" => Some(unittest(step)),
        "manage.py" | "django" | "django-admin" if step.has_argument(&["test"]) => {
            let mut tests = everything();
            tests.retain(|test| path::name(&test.path).starts_with("test"));
            Some(tests)
        }
        "runtests.py" | "run_tests.py" | "nose2" | "nosetests" | "trial" => Some(everything()),
        "hatch" if step.subcommand() == "test" => Some(everything()),
        "tox" | "nox" if step.arguments.is_empty() || step.text.contains("test") => {
            Some(everything())
        }
        // `python -m shop.tests` starts that package's own runner.
        module if pattern!(r"\.tests?$").is_match(module) => {
            let package = step.folder.join(&module.replace('.', "/"))?;
            Some(in_language(&package, Language::Python))
        }
        _ => None,
    }
}

fn pytest<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    let usual = pytest_setting(&step.folder, "testpaths");
    let mut names = pytest_setting(&step.folder, "python_files");
    if names.is_empty() {
        names = vec!["test_*.py".to_owned(), "*_test.py".to_owned()];
    }
    let names: Vec<_> = names.iter().filter_map(|name| glob(path::name(name))).collect();
    let mut tests = selected(step, in_language(&step.folder, Language::Python), &usual);
    let options = pytest_setting(&step.folder, "addopts").join(" ");
    let ignored = pattern!(r"--ignore[= ](\S+)").captures_iter(&options);
    let ignored: Vec<_> = ignored.filter_map(|found| step.folder.join(&found[1])).collect();
    tests.retain(|test| !ignored.iter().any(|place| place.holds(&test.path)));
    tests.retain(|test| {
        let is_named = step.has_argument(&[step.folder.relative(&test.path)]);
        is_named || names.iter().any(|name| name.is_match(path::name(&test.path)))
    });
    tests
}

/// The words of one of pytest's settings, from whichever file has it.
pub(crate) fn pytest_setting(folder: &Folder<'_>, key: &str) -> Vec<String> {
    let mut values = Vec::new();
    for (file, section) in
        [("pytest.ini", "pytest"), ("tox.ini", "pytest"), ("setup.cfg", "tool:pytest")]
    {
        values.extend(ini_value(&folder.read(file), section, key));
    }
    let project = folder.document("pyproject.toml");
    let settings = &project["tool"]["pytest"];
    for value in [&settings[key], &settings["ini_options"][key]] {
        values.extend(strings(value).into_iter().map(str::to_owned));
    }
    values.iter().flat_map(|value| value.split_whitespace()).map(str::to_owned).collect()
}

fn unittest<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    let operands = step.operands(&["-s", "-t", "-p", "-k", "--start-directory", "--pattern"]);
    let mut tests = in_language(&step.folder, Language::Python);
    let given_start = match operands[..] {
        [] | ["discover"] => ".",
        ["discover", start, ..] => start,
        _ => {
            let files: Vec<_> = operands.iter().map(|name| file_of_module(name)).collect();
            let files: Vec<_> = files.iter().map(String::as_str).collect();
            return at_places(&step.folder, &tests, &files);
        }
    };
    let start =
        step.folder.join(step.value_of(&["-s", "--start-directory"]).unwrap_or(given_start));
    let name = glob(step.value_of(&["-p", "--pattern"]).unwrap_or("test*.py"));
    let (Some(start), Some(name)) = (start, name) else {
        return Vec::new();
    };
    tests.retain(|test| {
        // Discovery enters only the folders that are packages.
        let folders = start.tree.folder_of(&test.path).ancestors();
        start.holds(&test.path)
            && name.is_match(path::name(&test.path))
            && folders.take_while(|folder| *folder != start).all(|it| it.has("__init__.py"))
    });
    tests
}

fn file_of_module(name: &str) -> String {
    if name.ends_with(".py") { name.to_owned() } else { format!("{}.py", name.replace('.', "/")) }
}
