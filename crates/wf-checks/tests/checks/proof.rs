//! How an experiment is designed, and how its output is read. `wf-engine` runs real ones.

use wf_checks::proof::{ChangedFile, Experiment, Reading};
use wf_state::{CheckOutcome, CheckResult, Proof, ProofResult};

use crate::Project;

const PYTEST: (&str, &str) = ("tests/test_cart.py", "def test_sum(): pass");
const JEST: (&str, &str) = ("src/cart.test.ts", "test('adds up', () => {})");

/// Every file in `changed` is new, and `cart.ext` is the source that changes with them.
fn design(kept: &[(&str, &str)], changed: &[(&str, &str)], ran: &str) -> Result<Experiment, Proof> {
    let changed = [changed, &[("cart.ext", "")]].concat();
    let project = Project::of(&[kept, &changed].concat());
    let as_new = |(path, text): &(&str, &str)| {
        ChangedFile::new(path.to_string(), None, Some(text.to_string()))
    };
    let result = CheckResult {
        command: ran.to_owned(),
        ran: ran.to_owned(),
        outcome: CheckOutcome::Passed,
        output: String::new(),
        millis: 1,
        cached: false,
    };
    Experiment::design(project.root(), &changed.iter().map(as_new).collect::<Vec<_>>(), &[result])
}

#[track_caller]
fn assert_runs(kept: &[(&str, &str)], test: (&str, &str), ran: &str, expected: &str) {
    let experiment = design(kept, &[test], ran).unwrap();
    let labels: Vec<_> = experiment.trials.iter().map(|trial| trial.label.as_str()).collect();
    assert_eq!(labels, [expected]);
}

#[test]
fn known_runners_are_narrowed_and_keep_their_options() {
    let narrowed = "uv run pytest -x --cov tests ./tests/test_cart.py";
    assert_runs(&[], PYTEST, "uv run pytest -x --cov tests tests", narrowed);
    let narrowed = "python3 -m unittest discover -s tests -p test_cart.py";
    assert_runs(&[], PYTEST, "python3 -m unittest discover -s tests", narrowed);
    let manifest = ("package.json", r#"{"scripts": {"test": "eslint . && TZ=UTC jest src"}}"#);
    let narrowed = "env 'TZ=UTC' jest '--coverage=false' --runTestsByPath ./src/cart.test.ts";
    assert_runs(&[manifest], JEST, "npm test", narrowed);
    let go = ("api/cart/a_test.go", "func TestA(t *T) {}\nfunc TestB(t *T) {}");
    let narrowed = "cd api && go test -race -run '^(TestA|TestB)$' ./cart";
    let experiment = design(&[("api/go.mod", "")], &[go], "cd api && go test -race ./...").unwrap();
    assert_eq!(shlex::split(&experiment.trials[0].label), shlex::split(narrowed));
}

#[test]
fn a_command_that_builds_first_or_is_not_understood_runs_whole() {
    let manifest = ("package.json", r#"{"scripts": {"pretest": "rollup -c", "test": "jest"}}"#);
    assert_runs(&[manifest], JEST, "npm test", "npm test");
    assert_runs(&[], PYTEST, "./run-tests", "./run-tests");
    assert_eq!(design(&[], &[PYTEST], "ruff check").unwrap_err().result, ProofResult::NotRun);
}

#[test]
fn only_source_is_put_back() {
    let others = [
        "tests/data/a.json",
        "conftest.py",
        "pyproject.toml",
        "CHANGES.md",
        "shop/testing/a.py",
        "Makefile",
        "news/a.py",
    ];
    let changed = [&others.map(|path| (path, ""))[..], &[PYTEST]].concat();
    assert_eq!(
        design(&[], &changed, "pytest").unwrap().reverted,
        ["shop/testing/a.py", "news/a.py", "cart.ext"]
    );
}

#[test]
fn output_decides_and_not_the_status_alone() {
    use CheckOutcome::{Failed, Passed, TimedOut};
    let experiment = design(&[], &[PYTEST], "pytest").unwrap();
    let read = |outcome, printed| experiment.trials[0].read(outcome, printed);
    let own_failure = "E   assert 1 == 2\nFAILED tests/test_cart.py::test_sum\n1 failed";
    assert!(matches!(read(Failed, own_failure), Reading::Failed(_)));
    for (outcome, printed) in [
        (Failed, "FAILED tests/test_cart.py::test_other\n1 failed"),
        (Failed, "pytest: error: unrecognized arguments"),
        (TimedOut, ""),
    ] {
        assert!(matches!(read(outcome, printed), Reading::FailedUnlessBroken(_)), "{printed}");
    }
    let threshold = "FAIL Required test coverage of 90% not reached.\n1 passed";
    assert!(matches!(read(Failed, threshold), Reading::Passed));
    assert!(matches!(read(Passed, "1 skipped"), Reading::Unclear(_)));
}

#[test]
fn a_build_that_new_settings_may_have_broken_and_a_test_that_may_be_left_out_show_nothing() {
    let marked = (PYTEST.0, "@pytest.mark.slow\ndef test_sum(): pass");
    let experiment = design(&[], &[marked, ("pyproject.toml", "")], "pytest").unwrap();
    let read = |outcome, printed| experiment.trials[0].read(outcome, printed);
    assert!(matches!(read(CheckOutcome::Passed, "1 passed, 1 deselected"), Reading::Unclear(_)));
    assert!(matches!(read(CheckOutcome::Failed, "ImportError in conftest"), Reading::Unclear(_)));
    let in_the_test = "tests/test_cart.py:1: ImportError\n1 error during collection";
    assert!(matches!(read(CheckOutcome::Failed, in_the_test), Reading::FailedUnlessBroken(_)));
}
