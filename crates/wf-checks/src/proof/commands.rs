//! The commands that run just the changed tests, or else the whole test commands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use cargo_metadata::{Package, TargetKind};
use wf_base::path;
use wf_state::{CheckOutcome, CheckResult};

use super::{ChangedTest, Parts};
use crate::Script;
use crate::coverage::{covered_by, is_runner, named_places, run_by};
use crate::narrow::cargo_packages;
use crate::schedule::is_suite;
use crate::script::{Step, Trace, quote, quote_path};
use crate::tree::Tree;

/// One command to run on the old source.
#[derive(Debug)]
pub struct Trial {
    /// What runs.
    pub script: Script,
    /// The command, as people are shown it.
    pub label: String,
    pub(super) is_narrowed: bool,
    /// Whether the check that it comes from passed on the new source.
    pub(super) check_passed: bool,
    /// Whether it starts a linter or a type checker too.
    pub(super) has_linter: bool,
    pub(super) changed_names: Vec<String>,
    pub(super) has_marked_test: bool,
    /// If the old source may fail to build by itself, the test files that an error has to name.
    pub(super) must_blame: Option<Vec<String>>,
    check_took: Duration,
}

impl Trial {
    fn whole(result: &CheckResult, trace: &Trace<'_>, parts: &Parts<'_>) -> Self {
        let only_tests = parts.tests.iter().filter(|test| !parts.sources.contains(&test.path));
        let file_names = only_tests.map(|test| path::name(test.path).to_owned());
        Self {
            script: Script::literal(result.ran.clone()),
            label: result.ran.clone(),
            is_narrowed: false,
            check_passed: result.outcome == CheckOutcome::Passed,
            has_linter: trace.steps.iter().any(Step::lints),
            changed_names: Vec::new(),
            has_marked_test: parts.tests.iter().any(|test| test.is_marked),
            must_blame: if parts.may_not_fit { Some(file_names.collect()) } else { None },
            check_took: Duration::from_millis(result.millis),
        }
    }

    /// How long to wait. The fault that was fixed may be a loop that never ends.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(120) + self.check_took * 5
    }
}

/// The trials, and the changed test files that none of them runs.
pub(super) fn trials<'c>(
    tree: &Tree,
    parts: &Parts<'c>,
    results: &[CheckResult],
) -> (Vec<Trial>, Vec<&'c str>) {
    let mut left: Vec<_> = parts.tests.iter().collect();
    let mut trials = Vec::new();
    let mut other_suites = Vec::new();
    for result in results {
        let trace = Trace::of(&result.ran, &tree.root());
        let covered: BTreeSet<_> = covered_by(&trace).iter().map(|test| &*test.path).collect();
        let own: Vec<_> = left.extract_if(.., |test| covered.contains(test.path)).collect();
        let whole = || Trial::whole(result, &trace, parts);
        if own.is_empty() {
            // Any suite may read a fixture. One that is not understood may run any test.
            let may_matter = parts.tests.is_empty() || !trace.steps.iter().any(is_runner);
            if may_matter && is_suite(&result.ran, &trace) && whole().check_passed {
                other_suites.push(whole());
            }
            continue;
        }
        let Some(commands) = narrowed(&trace, &own, reaches_further(tree, parts, &own)) else {
            trials.push(whole());
            continue;
        };
        for Narrowed { set_up, command } in commands {
            trials.push(Trial {
                script: Script::literal(format!("{set_up}{command}")),
                label: command,
                is_narrowed: true,
                has_linter: false,
                changed_names: own.iter().flat_map(|test| test.names.clone()).collect(),
                ..whole()
            });
        }
    }
    if (parts.tests.is_empty() || !left.is_empty()) && !other_suites.is_empty() {
        trials.extend(other_suites);
        left.clear();
    }
    (trials, left.iter().map(|test| test.path).collect())
}

/// Whether tests in other files may use what changed, such as a fixture, a table or a base class.
fn reaches_further(tree: &Tree, parts: &Parts<'_>, tests: &[&ChangedTest<'_>]) -> bool {
    let is_shared = |test: &&ChangedTest<'_>| {
        let name = path::name(test.path);
        match name.rsplit_once('.') {
            Some((_, "go")) => pattern!(r"(?m)^(var |func [a-z])").is_match(test.text),
            Some((module, "py")) => {
                let mut others = tree.tests().iter().filter(|other| other.path != test.path);
                others.any(|other| {
                    let text = tree.read_once(&other.path);
                    text.lines().any(|line| line.contains("import") && line.contains(module))
                })
            }
            _ => false,
        }
    };
    !parts.support.is_empty() || tests.iter().any(is_shared)
}

struct Narrowed {
    /// What a package manager would have done before starting the command.
    set_up: String,
    command: String,
}

/// `None` if the runner is not known, or if it may need the rest of its command, such as a build.
/// With `then_all`, the runner's whole suite follows, for when the changed files pass.
fn narrowed(
    trace: &Trace<'_>,
    tests: &[&ChangedTest<'_>],
    then_all: bool,
) -> Option<Vec<Narrowed>> {
    let can_be_left_out = |step: &Step<'_>| {
        is_runner(step) || step.lints() || matches!(step.program(), "echo" | "true")
    };
    if !trace.steps.iter().all(can_be_left_out) {
        return None;
    }
    let mut left = tests.to_vec();
    let mut commands = Vec::new();
    for step in &trace.steps {
        let runs: BTreeSet<_> = run_by(step).iter().flatten().map(|test| &*test.path).collect();
        let own: Vec<_> = left.extract_if(.., |test| runs.contains(test.path)).collect();
        if own.is_empty() {
            continue;
        }
        // Yarn's own loader finds programs that are not in `node_modules`.
        let needs_loader = step.folder.ancestors().any(|folder| folder.has(".pnp.cjs"));
        if step.text.contains(['$', '`', '<', '>']) || needs_loader {
            return None;
        }
        for arguments in arguments_for(step, &own)? {
            commands.push(with_arguments(step, &arguments));
        }
        if then_all {
            commands.push(with_arguments(step, &step.arguments));
        }
    }
    if left.is_empty() { Some(commands) } else { None }
}

/// The runner's arguments, for each time that it has to be started.
fn arguments_for(step: &Step<'_>, tests: &[&ChangedTest<'_>]) -> Option<Vec<Vec<String>>> {
    let files = tests.iter().map(|test| format!("./{}", step.folder.relative(test.path)));
    let mut arguments = match (step.program(), step.subcommand()) {
        ("cargo", "test") => return cargo(step, tests),
        ("go", "test") => return Some(go(step, tests)),
        ("unittest", _) => return Some(unittest(step, tests)),
        ("pytest" | "py.test" | "vitest", _) => without_places(step),
        // Coverage of a few files would miss any threshold.
        ("jest", _) => [without_places(step), words("--coverage=false --runTestsByPath")].concat(),
        ("node" | "tsx", _) if step.has_argument(&["--test"]) => without_places(step),
        _ => return None,
    };
    if step.program() == "vitest" {
        arguments.extend(words("--run --coverage.enabled=false"));
    }
    arguments.extend(files);
    Some(vec![arguments])
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

/// The step's arguments, without those that say which tests to run.
fn without_places(step: &Step<'_>) -> Vec<String> {
    let places = named_places(step);
    // An option's value may have the same text as a place, as in `--cov shop shop`.
    let is_place = |word: &String| places.iter().any(|place| std::ptr::eq(*place, word.as_str()));
    step.arguments.iter().filter(|word| !is_place(word)).cloned().collect()
}

/// Discovery is kept, because it decides from where the tests import.
fn unittest(step: &Step<'_>, tests: &[&ChangedTest<'_>]) -> Vec<Vec<String>> {
    if !step.has_argument(&["discover"]) {
        return vec![tests.iter().map(|test| step.folder.relative(test.path).to_owned()).collect()];
    }
    let only = |test: &&ChangedTest<'_>| {
        let name = path::name(test.path);
        [step.arguments.clone(), vec!["-p".to_owned(), name.to_owned()]].concat()
    };
    tests.iter().map(only).collect()
}

fn go(step: &Step<'_>, tests: &[&ChangedTest<'_>]) -> Vec<Vec<String>> {
    let mut arguments = step.arguments.clone();
    arguments.retain(|word| !word.starts_with('.'));
    let mut functions = Vec::new();
    for test in tests {
        let found = pattern!(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(").captures_iter(test.text);
        functions.extend(found.map(|function| function[1].to_owned()));
    }
    // A suite's methods are started by a function in some other file.
    let has_methods =
        tests.iter().any(|test| pattern!(r"(?m)^func \(.*\) Test").is_match(test.text));
    if !functions.is_empty() && !has_methods {
        arguments.extend(["-run".to_owned(), format!("^({})$", functions.join("|"))]);
    }
    let packages =
        tests.iter().map(|test| format!("./{}", path::folder(step.folder.relative(test.path))));
    arguments.extend(packages.collect::<BTreeSet<_>>());
    vec![arguments]
}

/// One run for each target that holds changed tests, filtered to their modules.
fn cargo(step: &Step<'_>, tests: &[&ChangedTest<'_>]) -> Option<Vec<Vec<String>>> {
    let root = step.folder.tree.root().on_disk().canonicalize().ok()?;
    let packages = cargo_packages(&step.folder.on_disk())?;
    let mut modules_by_target = BTreeMap::<Vec<String>, BTreeSet<String>>::new();
    for test in tests {
        let (selection, module) = cargo_target(&packages, &root.join(test.path))?;
        modules_by_target.entry(selection).or_default().insert(module);
    }
    let mut runs = Vec::new();
    for (selection, modules) in modules_by_target {
        let mut arguments = [cargo_options(step), selection].concat();
        if !modules.contains("") {
            arguments.push("--".to_owned());
            arguments.extend(modules);
        }
        runs.push(arguments);
    }
    Some(runs)
}

/// The step's arguments, without those that choose packages or targets.
fn cargo_options(step: &Step<'_>) -> Vec<String> {
    let mut options = Vec::new();
    let mut given = step.arguments.iter().take_while(|word| *word != "--");
    while let Some(word) = given.next() {
        if pattern!(r"^(-p|--(package|exclude|test|bin))$").is_match(word) {
            given.next();
        } else if !pattern!(r"^--(workspace|all|all-targets|lib|bins|tests|doc|examples|benches|(package|exclude)=.*)$").is_match(word) {
            options.push(word.clone());
        }
    }
    options
}

/// The options that choose the target that `file` is in, and the file's module there.
fn cargo_target(packages: &[Package], file: &Path) -> Option<(Vec<String>, String)> {
    let mut as_a_module = None;
    for package in packages {
        for target in package.targets.iter().filter(|target| target.test) {
            let start = target.src_path.as_std_path();
            let Ok(inside) = file.strip_prefix(start.parent()?) else { continue };
            let mut selection = vec!["-p".to_owned(), package.name.to_string()];
            match target.kind.first()? {
                kind @ (TargetKind::Test
                | TargetKind::Bin
                | TargetKind::Example
                | TargetKind::Bench) => {
                    selection.extend([format!("--{kind}"), target.name.clone()]);
                }
                _ => selection.push("--lib".to_owned()),
            }
            if start == file {
                return Some((selection, String::new()));
            }
            let inside = inside.to_str()?.trim_end_matches(".rs").trim_end_matches("/mod");
            let outermost = inside.split('/').next()?;
            let start_text = std::fs::read_to_string(start).ok()?;
            let declared = pattern!(r"\bmod (\w+)").captures_iter(&start_text);
            if declared.into_iter().any(|module| module[1] == *outermost) {
                as_a_module.get_or_insert((selection, format!("{}::", inside.replace('/', "::"))));
            }
        }
    }
    as_a_module
}

/// The step as it is written, with other arguments.
fn with_arguments(step: &Step<'_>, arguments: &[String]) -> Narrowed {
    let mut command = String::new();
    if !step.folder.is_root() {
        command = format!("cd {} && ", quote_path(&step.folder.path));
    }
    // Quoting an assignment would make it a program's name.
    if step.launch[0].contains('=') {
        command += "env ";
    }
    let quoted: Vec<_> = step.launch.iter().chain(arguments).map(|word| quote(word)).collect();
    command += &quoted.join(" ");

    let mut set_up = String::new();
    for folder in Vec::from_iter(step.folder.ancestors()).iter().rev() {
        if folder.has("node_modules/.bin") {
            let programs = quote(&folder.path_of("node_modules/.bin"));
            set_up += &format!("PATH=\"$PWD\"/{programs}:\"$PATH\"; ");
        }
    }
    Narrowed { set_up, command }
}
