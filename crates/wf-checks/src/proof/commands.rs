//! The commands that run just some of the tests, or else the whole test commands.

use std::collections::BTreeSet;

use wf_base::path;
use wf_state::{CheckOutcome, CheckResult, Tests};

use super::{Parts, Subject};
use crate::coverage::{covered_by, is_runner, named_places, pytest_setting, run_by};
use crate::results::Results;
use crate::schedule::may_build;
use crate::script::{Step, Trace, quote, quote_path};
use crate::syntax::Declared;
use crate::tree::Tree;
use crate::written::builds_in_use;
use crate::{Runner, Script};

/// A check that runs tests, with what it found on the work.
pub(super) struct Suite<'s> {
    pub result: &'s CheckResult,
    pub results: Option<Results>,
    pub trace: Trace<'s>,
    /// The earlier checks that may build what it needs, each followed by `&&`.
    builds: String,
    /// The ignored output that its tests run in place of changed source.
    build_in_use: Option<String>,
}

/// One command that runs tests.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub script: Script,
    /// The command, as people are shown it.
    pub label: String,
    /// Whether it starts a runner itself, in place of the check's own command.
    pub is_narrowed: bool,
    /// Whether it starts a linter or a type checker too.
    pub has_linter: bool,
    /// Ignored output that the tests run in place of changed source, and that it does not build.
    pub unbuilt: Option<String>,
}

/// Tests to run from one file. With none, the whole file runs.
#[derive(Clone)]
pub(super) struct Selection<'c> {
    pub path: &'c str,
    pub tests: Vec<&'c Declared>,
}

impl<'s> Suite<'s> {
    pub fn all_in(
        subject: &Subject<'s>,
        tree: &'s Tree,
        parts: &Parts<'_>,
        runner: &Runner<'_>,
    ) -> Vec<Self> {
        let mut suites = Vec::new();
        let mut builds = String::new();
        let sources = Vec::from_iter(parts.sources.iter().map(|file| file.path.clone()));
        for result in subject.results {
            let script = [Script::literal(result.ran.clone())];
            if result.tests != Tests::None {
                suites.push(Self {
                    result,
                    results: runner.results_of(result),
                    trace: Trace::of(&result.ran, &tree.root()),
                    builds: builds.clone(),
                    build_in_use: builds_in_use(subject.root, &script, &sources, subject.ignored)
                        .pop()
                        .map(|it| it.output),
                });
            } else if result.outcome == CheckOutcome::Passed && may_build(&script[0], subject.root)
            {
                builds += &format!("({}\n) && ", result.ran);
            }
        }
        suites
    }

    /// The check's own command.
    pub fn whole(&self) -> Trial {
        let builds =
            if self.build_in_use.is_some() || !self.can_be_narrowed() { &self.builds } else { "" };
        let ran = &self.result.ran;
        let text = if builds.is_empty() { ran.clone() } else { format!("{builds}({ran}\n)") };
        Trial {
            script: Script::literal(text),
            label: ran.clone(),
            is_narrowed: false,
            has_linter: self.trace.steps.iter().any(Step::lints),
            unbuilt: self.unbuilt(),
        }
    }

    /// All its tests, by their runners alone if that can be done, so that each test is named.
    pub fn by_runners(&self) -> Vec<Trial> {
        if !self.can_be_narrowed() {
            return vec![self.whole()];
        }
        let runners = self.trace.steps.iter().filter(|step| is_runner(step));
        runners.map(|step| self.with_arguments(step, step.arguments.clone())).collect()
    }

    /// Whether it failed, and wf can run tests that it may not have got to.
    pub fn may_have_stopped_early(&self) -> bool {
        let stops = |step: &Step<'_>| {
            step.arguments.iter().any(|word| stops_early(word))
                || (step.program() == "cargo" && !step.has_argument(&["--no-fail-fast"]))
        };
        self.result.outcome == CheckOutcome::Failed
            && self.can_be_narrowed()
            && (self.trace.steps.len() > 1 || self.trace.steps.iter().any(stops))
    }

    /// Whether its results have those tests, as they do for a base class in a file that is no test.
    fn has_run(&self, wanted: &Selection<'_>) -> bool {
        let has = |test: &&Declared| {
            self.results.iter().flat_map(|it| &it.tests).any(|it| test.is_called(&it.name))
        };
        let is_terse_python = self.results.as_ref().is_some_and(|it| !it.names_all())
            && wanted.path.ends_with("/__init__.py");
        is_terse_python || (!wanted.tests.is_empty() && wanted.tests.iter().all(has))
    }

    fn unbuilt(&self) -> Option<String> {
        self.build_in_use.clone().filter(|_| self.builds.is_empty())
    }

    /// False if a runner may need the rest of the command, such as a build.
    fn can_be_narrowed(&self) -> bool {
        let is_plain = |step: &Step<'_>| {
            // Yarn's own loader finds programs that are not in `node_modules`.
            let needs_loader = step.folder.ancestors().any(|folder| folder.has(".pnp.cjs"));
            if is_runner(step) {
                !step.text.contains(['$', '`', '<', '>']) && !needs_loader
            } else {
                step.lints() || matches!(step.program(), "echo" | "true")
            }
        };
        self.trace.steps.iter().any(is_runner) && self.trace.steps.iter().all(is_plain)
    }

    fn narrowed(&self, mut left: Vec<&Selection<'_>>) -> Option<Vec<Trial>> {
        let mut trials = Vec::new();
        for step in self.trace.steps.iter().filter(|_| self.can_be_narrowed()) {
            let runs: BTreeSet<_> = run_by(step).iter().flatten().map(|test| &*test.path).collect();
            let own: Vec<_> = left.extract_if(.., |wanted| runs.contains(wanted.path)).collect();
            if !own.is_empty() {
                let runs = arguments_for(step, &own)?;
                trials.extend(runs.into_iter().map(|it| self.with_arguments(step, it)));
            }
        }
        (left.is_empty() && !trials.is_empty()).then_some(trials)
    }

    /// The step as it is written, with other arguments.
    fn with_arguments(&self, step: &Step<'_>, arguments: Vec<String>) -> Trial {
        let mut label = String::new();
        if !step.folder.is_root() {
            label = format!("cd {} && ", quote_path(&step.folder.path));
        }
        // Quoting an assignment would make it a program's name.
        if step.launch[0].contains('=') {
            label += "env ";
        }
        let arguments = for_reading(step, arguments);
        label +=
            &Vec::from_iter(step.launch.iter().chain(&arguments).map(|it| quote(it))).join(" ");

        let builds = if self.build_in_use.is_some() { self.builds.as_str() } else { "" };
        let mut set_up = builds.to_owned();
        // A package manager would have done this before starting the command.
        for folder in Vec::from_iter(step.folder.ancestors()).iter().rev() {
            if folder.has("node_modules/.bin") {
                let programs = quote(&folder.path_of("node_modules/.bin"));
                set_up += &format!("PATH=\"$PWD\"/{programs}:\"$PATH\" && ");
            }
        }
        let script = Script::literal(format!("{set_up}{label}"));
        Trial { script, label, is_narrowed: true, has_linter: false, unbuilt: self.unbuilt() }
    }
}

/// The trials that run `wanted`, and the files that none of them runs. Unless `narrows`, they are
/// the checks' own commands.
pub(super) fn trials<'c>(
    suites: &[Suite<'_>],
    wanted: &[Selection<'c>],
    narrows: bool,
) -> (Vec<Trial>, Vec<&'c str>) {
    let mut left: Vec<_> = wanted.iter().collect();
    let mut trials = Vec::new();
    let mut others = Vec::new();
    for suite in suites {
        let covered: BTreeSet<_> = covered_by(&suite.trace).iter().map(|it| &*it.path).collect();
        let own: Vec<_> =
            left.extract_if(.., |it| covered.contains(it.path) || suite.has_run(it)).collect();
        if !own.is_empty() {
            let narrowed = || suite.narrowed(own).unwrap_or_else(|| suite.by_runners());
            trials.extend(if narrows { narrowed() } else { vec![suite.whole()] });
        } else if wanted.is_empty() || !suite.trace.steps.iter().any(is_runner) {
            // Any suite may read a fixture. One that is not understood may run any test.
            others.push(suite.whole());
        }
    }
    if (wanted.is_empty() || !left.is_empty()) && !others.is_empty() {
        trials.extend(others);
        left.clear();
    }
    (trials, left.iter().map(|wanted| wanted.path).collect())
}

fn stops_early(option: &str) -> bool {
    pattern!(r"^(-[qv]*[xf][qv]*|--exitfirst|--?fail-?fast|--(maxfail|bail)(=\d+)?)$")
        .is_match(option)
}

/// `arguments`, changed so that every test runs and is named, and no coverage is measured.
fn for_reading(step: &Step<'_>, mut arguments: Vec<String>) -> Vec<String> {
    let measures = |words: &[String]| words.iter().any(|word| word.starts_with("--cov"));
    let added = match step.program() {
        "unittest" => "-v",
        "jest" => "--coverage=false",
        "vitest" => "--run --coverage.enabled=false",
        "pytest" | "py.test"
            if measures(&arguments) || measures(&pytest_setting(&step.folder, "addopts")) =>
        {
            "--no-cov"
        }
        "cargo" if !step.has_argument(&["--no-fail-fast"]) => "--no-fail-fast",
        "go" => "-vet=off",
        _ => "",
    };
    while let Some(at) = arguments.iter().position(|word| stops_early(word)) {
        let has_count = arguments.get(at + 1).is_some_and(|word| word.parse::<u32>().is_ok());
        arguments.drain(at..=at + usize::from(has_count));
    }
    if matches!(step.program(), "cargo" | "unittest") {
        arguments.retain(|word| word != "-q" && word != "--quiet");
    }
    let position = match step.program() {
        "go" => arguments.iter().position(|word| word == "test").map(|at| at + 1),
        _ => arguments.iter().position(|word| word == "--"),
    };
    let position = position.unwrap_or(arguments.len());
    arguments.splice(position..position, words(added));
    arguments
}

/// The runner's arguments, for each time that it has to be started.
fn arguments_for(step: &Step<'_>, wanted: &[&Selection<'_>]) -> Option<Vec<Vec<String>>> {
    let is_by_name = wanted
        .iter()
        .all(|it| !it.tests.is_empty() && it.tests.iter().all(|it| !it.name().is_empty()))
        && !pattern!(r" (-[ktg]|-run|--(grep|testNamePattern|test-name-pattern))\b")
            .is_match(&step.text);
    let names =
        wanted.iter().flat_map(|it| &it.tests).map(|test| test.name()).filter(|_| is_by_name);
    let names = Vec::from_iter(names.collect::<BTreeSet<_>>());
    let any_name = |option: &str| {
        let escaped =
            names.iter().map(|name| pattern!(r"[\\^$.*+?()\[\]{}|/]").replace_all(name, r"\$0"));
        Vec::from_iter(
            is_by_name.then(|| format!("{option}={}", Vec::from_iter(escaped).join("|"))),
        )
    };
    let filter = match (step.program(), step.subcommand()) {
        ("cargo", "test") => return super::cargo::runs(step, wanted),
        ("go", "test") => return Some(vec![go(step, wanted, &names)]),
        ("unittest", _) => return Some(unittest(step, wanted, &names)),
        ("pytest" | "py.test", _) if is_by_name => vec!["-k".to_owned(), names.join(" or ")],
        ("pytest" | "py.test", _) => Vec::new(),
        ("vitest", _) => any_name("--testNamePattern"),
        ("jest", _) => [any_name("--testNamePattern"), words("--runTestsByPath")].concat(),
        ("mocha" | "_mocha", _) => any_name("--grep"),
        ("node" | "tsx", _) if step.has_argument(&["--test"]) => any_name("--test-name-pattern"),
        _ => return None,
    };
    let files = wanted.iter().map(|it| format!("./{}", step.folder.relative(it.path)));
    Some(vec![[without_places(step), filter, files.collect()].concat()])
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

/// The step's arguments, without those that say which tests to run.
fn without_places(step: &Step<'_>) -> Vec<String> {
    let places = named_places(step);
    // An option's value may have the same text as a place, as in `--cov shop shop`.
    let is_place = |word: &String| places.iter().any(|place| std::ptr::eq(*place, word.as_str()));
    step.arguments.iter().filter(|word| !is_place(word)).cloned().collect()
}

/// Discovery is kept, because it decides from where the tests import.
fn unittest(step: &Step<'_>, wanted: &[&Selection<'_>], names: &[&str]) -> Vec<Vec<String>> {
    let filter =
        Vec::from_iter(names.iter().flat_map(|name| ["-k".to_owned(), format!("*.{name}")]));
    if !step.has_argument(&["discover"]) {
        let files = wanted.iter().map(|it| step.folder.relative(it.path).to_owned());
        return vec![[filter, files.collect()].concat()];
    }
    let only = |name| [step.arguments.clone(), words("-p"), vec![name], filter.clone()].concat();
    let files: BTreeSet<_> = wanted.iter().map(|it| path::name(it.path).to_owned()).collect();
    files.into_iter().map(only).collect()
}

fn go(step: &Step<'_>, wanted: &[&Selection<'_>], names: &[&str]) -> Vec<String> {
    let mut arguments = step.arguments.clone();
    arguments.retain(|word| !word.starts_with('.'));
    // A suite's methods are started by some other function.
    let has_methods = wanted
        .iter()
        .flat_map(|it| &it.tests)
        .any(|test| pattern!(r"^func \( [^)]*\) \(").is_match(&test.code));
    if !names.is_empty() && !has_methods {
        arguments.push(format!("-run=^({})$", names.join("|")));
    }
    let packages =
        wanted.iter().map(|it| format!("./{}", path::folder(step.folder.relative(it.path))));
    arguments.extend(packages.collect::<BTreeSet<_>>());
    arguments
}
