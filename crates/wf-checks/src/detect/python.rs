//! The commands of a Python project.

use std::collections::{BTreeMap, BTreeSet};

use wf_base::path;
use wf_base::role::{is_named_as_test, is_set_aside, may_hold_tests};

use super::Proposal;
use crate::coverage::pytest_setting;
use crate::script::{ini_value, quote, quote_path};
use crate::test_files::{Language, TestFile};
use crate::tree::Folder;

/// The files that make a folder a project of its own.
const MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.py", "pytest.ini", "manage.py"];

/// The tools that the project's settings name.
pub(super) fn configured(folder: &Folder<'_>) -> Vec<Proposal> {
    let project = Project::at(folder);
    let mut proposals = project.checkers();
    // An inner project with no tests is not tested just because it depends on pytest.
    let is_idle = folder.enclosing(&MANIFESTS).is_some() && !folder.has_tests(Language::Python);
    if project.uses_pytest() && !is_idle {
        proposals.push(project.pytest());
    } else if folder.read("manage.py").contains("django") {
        proposals.push(project.python("manage.py test"));
    }
    proposals
}

/// The runner that the test files themselves call for, where no setting names one.
pub(super) fn inferred(folder: &Folder<'_>) -> Vec<Proposal> {
    let project = Project::at(folder);
    let tests = project.own_tests();
    if tests.is_empty() || project.uses_pytest() || folder.read("manage.py").contains("django") {
        return Vec::new();
    }
    let scripts = ["runtests.py", "run_tests.py", "tests/runtests.py"];
    if let Some(script) = scripts.into_iter().find(|name| folder.has(name)) {
        return vec![project.python(script)];
    }
    // Tests with a runner of their own, as Django's have, need settings that only tox knows.
    let tox = ini_value(&folder.read("tox.ini"), "testenv", "commands");
    if tox.is_some_and(|commands| !commands.contains("unittest")) {
        return vec![Proposal::test(format!("{}tox -e py", project.launcher))];
    }
    let texts: Vec<_> = tests.iter().map(|test| folder.tree.read_once(&test.path)).collect();
    let needs_pytest = pattern!(r"(?m)^\s*(import|from) pytest\b|^(async )?def test_");
    if texts.iter().any(|text| needs_pytest.is_match(text))
        || !texts.iter().any(|text| text.contains("TestCase"))
    {
        return vec![project.pytest()];
    }
    let mut runs = BTreeMap::<_, Vec<&str>>::new();
    for (test, text) in tests.iter().zip(&texts) {
        if let Some(names) = unittest_pattern(path::name(&test.path)) {
            runs.entry((discovery_start(folder, test).path, names)).or_default().push(text);
        }
    }
    let mut proposals = Vec::new();
    for ((start, names), texts) in runs {
        let arguments = unittest_arguments(folder, &folder.tree.folder(&start), names, &texts);
        proposals.push(project.python(&format!("-m unittest {arguments}")));
    }
    proposals
}

/// What comes before a command to run it in the project's environment, such as `uv run `.
pub(super) fn launcher(folder: &Folder<'_>) -> &'static str {
    let launchers = [
        ("uv.lock", "uv run "),
        ("poetry.lock", "poetry run "),
        ("pdm.lock", "pdm run "),
        ("Pipfile.lock", "pipenv run "),
    ];
    let found = folder
        .ancestors()
        .find_map(|above| launchers.into_iter().find(|(lock, _)| above.has(lock)));
    found.map_or("", |(_, launcher)| launcher)
}

/// Pyright looks for packages with the Python on the path, wherever it is itself installed.
pub(super) fn pyright_option(folder: &Folder<'_>) -> String {
    let mut places = folder.ancestors().enumerate().flat_map(|(levels_up, _)| {
        [".venv", "venv"].map(|name| format!("{}{name}/bin/python", "../".repeat(levels_up)))
    });
    places.find(|it| folder.has(it)).map(|it| format!(" --pythonpath {it}")).unwrap_or_default()
}

struct Project<'a, 't> {
    folder: &'a Folder<'t>,
    launcher: &'static str,
}

impl<'a, 't> Project<'a, 't> {
    fn at(folder: &'a Folder<'t>) -> Self {
        Self { folder, launcher: launcher(folder) }
    }

    fn python(&self, arguments: &str) -> Proposal {
        let python = if self.launcher.is_empty() { "python3" } else { "python" };
        Proposal::test(format!("{}{python} {arguments}", self.launcher))
    }

    fn checkers(&self) -> Vec<Proposal> {
        let folder = self.folder;
        let manifest = folder.document("pyproject.toml");
        let tools = &manifest["tool"];
        let mut commands = Vec::new();
        let ruff = ruff_settings(folder);
        let formats_with_ruff = ruff.as_ref().is_some_and(|it| it["format"].is_object())
            || folder.read(".pre-commit-config.yaml").contains("ruff-format");
        // Ruff, run further up, already reads this folder with these settings.
        let is_linted_from_above =
            folder.ancestors().skip(1).any(|it| ruff_settings(&it).is_some());
        if let Some(ruff) = &ruff
            && !is_linted_from_above
        {
            if formats_with_ruff {
                commands.push("ruff format --check".to_owned());
            }
            let against_fixing = if ruff["fix"] == true { " --no-fix" } else { "" };
            commands.push(format!("ruff check{against_fixing}"));
        }
        if tools["black"].is_object() && !formats_with_ruff {
            commands.push("black --check .".to_owned());
        }
        let mypy = folder.read_all(&["mypy.ini", ".mypy.ini", "setup.cfg"]);
        if tools["mypy"].is_object() || mypy.contains("[mypy]") {
            let names_its_files = pattern!(r"(?m)^(files|packages|modules)\s*=").is_match(&mypy)
                || ["files", "packages", "modules"].iter().any(|key| !tools["mypy"][key].is_null());
            if names_its_files {
                commands.push("mypy".to_owned());
            } else {
                commands.push(format!("mypy {}", self.sources()));
            }
        } else if tools["pyright"].is_object() || folder.has("pyrightconfig.json") {
            commands.push(format!("pyright{}", pyright_option(folder)));
        }
        commands.iter().map(|it| Proposal::lint(format!("{}{it}", self.launcher))).collect()
    }

    /// The project's own packages, since its tests and scripts are often not typed.
    fn sources(&self) -> String {
        let mut packages = BTreeSet::new();
        for path in self.folder.files().iter().map(|path| self.folder.relative(path)) {
            if path.starts_with("src/") && path.ends_with(".py") {
                return "src".to_owned();
            }
            if let Some((top, "__init__.py")) = path.split_once('/')
                && !may_hold_tests(top)
                && !is_set_aside(top)
            {
                packages.insert(quote_path(top));
            }
        }
        if packages.is_empty() { ".".to_owned() } else { Vec::from_iter(packages).join(" ") }
    }

    fn uses_pytest(&self) -> bool {
        let mut settings = self.folder.file_names();
        settings.retain(|name| {
            pattern!(
                r"^(pyproject\.toml|setup\.(cfg|py)|tox\.ini|Pipfile|.*requirements.*\.(txt|in))$"
            )
            .is_match(name)
        });
        let mention = pattern!(r"(?m)^[^#\n]*\bpytest\b");
        mention.is_match(&self.folder.read_all(&settings))
            || self.folder.has_any(&["pytest.ini", "conftest.py", "tests/conftest.py"])
    }

    /// pytest is given a folder where it would otherwise collect examples or other projects.
    fn pytest(&self) -> Proposal {
        let own: BTreeSet<_> = self.own_tests().iter().map(|it| self.top_of(&it.path)).collect();
        let collects_more = self.folder.files().iter().any(|path| {
            path.ends_with(".py") && is_named_as_test(path) && !own.contains(self.top_of(path))
        });
        if own.is_empty() || !collects_more || !pytest_setting(self.folder, "testpaths").is_empty()
        {
            return self.python("-m pytest");
        }
        let places: Vec<_> = own.into_iter().map(quote_path).collect();
        self.python(&format!("-m pytest {}", places.join(" ")))
    }

    /// The entry of the project's folder that is or holds `path`.
    fn top_of<'p>(&self, path: &'p str) -> &'p str {
        self.folder.relative(path).split('/').next().unwrap_or_default()
    }

    /// The tests that are not those of a project further down. Without a manifest, only the tests
    /// in the usual places count, since the rest may belong to a stray script.
    fn own_tests(&self) -> Vec<&'t TestFile> {
        let folder = self.folder;
        let has_manifest =
            folder.has_any(&MANIFESTS) || folder.has_any(&["setup.cfg", "requirements.txt"]);
        let is_own = |test: &&TestFile| {
            let place = folder.tree.folder_of(&test.path);
            let is_usual = place == *folder || may_hold_tests(self.top_of(&test.path));
            let is_inner_project = place.nearest(&MANIFESTS).is_some_and(|project| {
                project != *folder && folder.holds(&project.path) && !may_hold_tests(&project.path)
            });
            (has_manifest || is_usual) && !is_inner_project
        };
        folder.tests(Language::Python).filter(is_own).collect()
    }
}

fn ruff_settings(folder: &Folder<'_>) -> Option<serde_json::Value> {
    match ["ruff.toml", ".ruff.toml"].into_iter().find(|name| folder.has(name)) {
        Some(file) => Some(serde_json::Value::clone(&folder.document(file))),
        None => folder.document("pyproject.toml")["tool"].get("ruff").cloned(),
    }
}

const UNITTEST_DEFAULT: &str = "test*.py";

fn unittest_pattern(name: &str) -> Option<&'static str> {
    if name.starts_with("test") {
        Some(UNITTEST_DEFAULT)
    } else if name.ends_with("_test.py") {
        Some("*_test.py")
    } else if name.ends_with("_tests.py") {
        Some("*_tests.py")
    } else {
        None
    }
}

/// The outermost package around a test, or its own folder if that is no package.
fn discovery_start<'t>(project: &Folder<'t>, test: &TestFile) -> Folder<'t> {
    let folder = project.tree.folder_of(&test.path);
    let packages = folder.ancestors().take_while(|it| it != project && it.has("__init__.py"));
    packages.last().unwrap_or(folder)
}

/// How the tests import their helpers decides which folder must be the top level.
fn unittest_arguments(
    project: &Folder<'_>,
    start: &Folder<'_>,
    names: &str,
    texts: &[&str],
) -> String {
    let path = quote_path(project.relative(&start.path));
    let is_package = start != project && start.has("__init__.py");
    let imports_relatively = texts.iter().any(|text| pattern!(r"(?m)^from \.").is_match(text));
    if imports_relatively && !is_package {
        // Discovery cannot start in a namespace package, but named files are imported as part of it.
        return format!("{path}/{names}");
    }
    let imports_by_bare_name = texts.iter().any(|text| {
        let mut imports = pattern!(r"(?m)^(?:from|import) (\w+)").captures_iter(text);
        imports.any(|module| {
            let file = format!("{}.py", &module[1]);
            start.has(&file) && &module[1] != start.name()
        })
    });
    let mut arguments = format!("discover -s {path}");
    if is_package && (imports_relatively || !imports_by_bare_name || !may_hold_tests(&start.path)) {
        arguments += &format!(" -t {}", quote_path(project.relative(path::folder(&start.path))));
    }
    if names != UNITTEST_DEFAULT {
        arguments += &format!(" -p {}", quote(names));
    }
    arguments
}
