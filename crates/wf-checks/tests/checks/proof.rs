//! Which experiments are asked for. `wf-engine` and `e2e/runners.test.mjs` run real ones.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::bail;
use wf_checks::proof::{ChangedFile, Lab, Obstacle, Subject, Version, examine};
use wf_checks::{Run, Runner, Script};
use wf_state::{CheckOutcome, CheckResult, Tests};

use crate::{Project, configured};

const PYTEST: (&str, &str) = ("tests/test_cart.py", "def test_sum(): pass");
const JEST: (&str, &str) = ("src/cart.test.ts", "test('adds (1)', () => {})");

/// Keeps the commands that it is asked to run, and runs none.
#[derive(Default)]
struct Closed(RefCell<Vec<String>>);

impl Lab for Closed {
    fn run(&self, _: Version<'_>, _: &Script, label: &str, _: Duration) -> anyhow::Result<Run> {
        self.0.borrow_mut().push(label.to_owned());
        bail!(Obstacle("the lab is closed".to_owned()))
    }
}

/// The first trial of `test`, which is new, if the check was `ran`.
fn first_trial(kept: &[(&str, &str)], test: (&str, &str), ran: &str) -> Vec<String> {
    let changed = [test, ("cart.ext", "")];
    let project = Project::of(&[kept, &changed].concat());
    let changes =
        &changed.map(|(path, text)| ChangedFile::new(path.into(), None, Some(text.into())));
    let result = CheckResult::not_run(&configured(ran), "");
    let results = &[CheckResult { outcome: CheckOutcome::Passed, tests: Tests::Unread, ..result }];
    let root = project.root();
    let subject = Subject { root, changes, ignored: &[], results, is_quick: false };
    let lab = Closed::default();
    examine(&subject, &Runner::new(root, root, project.timeout, &project.cancel), &lab).unwrap();
    shlex::split(&lab.0.borrow()[0]).unwrap()
}

#[test]
fn known_runners_run_only_the_changed_tests_and_keep_their_options() {
    let manifest = ("package.json", r#"{"scripts": {"test": "eslint . && TZ=UTC jest src"}}"#);
    let go = ("api/cart/a_test.go", "package cart\nfunc TestA(t *T) {}\nfunc TestB(t *T) {}");
    let method = (go.0, "package cart\nfunc (s *Suite) TestA() {}");
    for (kept, test, ran, expected) in [
        (
            &[][..],
            PYTEST,
            "uv run pytest -x --cov tests tests",
            "uv run pytest --cov tests -k test_sum ./tests/test_cart.py --no-cov",
        ),
        (&[], PYTEST, "pytest -k 'not slow'", "pytest -k 'not slow' ./tests/test_cart.py"),
        (
            &[],
            PYTEST,
            "python3 -m unittest discover -s tests",
            "python3 -m unittest discover -s tests -p test_cart.py -k *.test_sum -v",
        ),
        (
            &[manifest],
            JEST,
            "npm test",
            r"env TZ=UTC jest '--testNamePattern=adds \(1\)' --runTestsByPath ./src/cart.test.ts --coverage=false",
        ),
        (
            &[("api/go.mod", "")],
            go,
            "cd api && go test -race ./...",
            "cd api && go test -vet=off -race -run=^(TestA|TestB)$ ./cart",
        ),
        (
            &[("api/go.mod", "")],
            method,
            "cd api && go test ./...",
            "cd api && go test -vet=off ./cart",
        ),
    ] {
        assert_eq!(first_trial(kept, test, ran), shlex::split(expected).unwrap());
    }
}

#[test]
fn a_command_that_builds_first_or_is_not_understood_runs_whole() {
    let manifest = ("package.json", r#"{"scripts": {"pretest": "rollup -c", "test": "jest"}}"#);
    assert_eq!(first_trial(&[manifest], JEST, "npm test"), ["npm", "test"]);
    assert_eq!(first_trial(&[], PYTEST, "./run-tests"), ["./run-tests"]);
}
