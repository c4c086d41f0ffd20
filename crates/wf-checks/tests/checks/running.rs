//! Choosing and running commands.

use std::fs;
use std::time::Duration;

use wf_checks::Error;
use wf_state::{Check, CheckOutcome, Tests};

use crate::{Project, configured};

const PLACEHOLDER: &str = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
const TESTED: &str = r#"{"scripts": {"test": "node -e 0"}}"#;

#[test]
fn commands_are_detected_from_a_projects_files() {
    for (files, expected) in [
        (&[("README.md", "")][..], ""),
        (&[("Cargo.toml", "[package]"), ("Makefile", "test:")], "cargo test"),
        (
            &[("Cargo.toml", "[workspace.lints.clippy]")],
            "cargo clippy --workspace --all-targets; cargo test --workspace",
        ),
        (&[("package.json", PLACEHOLDER)], ""),
        (
            &[("package.json", "\u{FEFF}{\"scripts\": {\"test\": \"t\", \"lint\": \"l\"}}")],
            "npm run lint; npm test",
        ),
        (&[("package.json", TESTED), ("pnpm-lock.yaml", "")], "pnpm test"),
        (
            &[(
                "package.json",
                r#"{"packageManager": "yarn@4", "scripts": {"test": "t --watch", "test:ci": "t"}}"#,
            )],
            "yarn run test:ci",
        ),
        (&[("go.mod", "")], "go vet ./...; go test ./..."),
        (
            &[("go.work", "use (\n\t./a\n\t./b\n)")],
            "go vet ./a/... ./b/...; go test ./a/... ./b/...",
        ),
        (&[("tests/test_a.py", "def test_a(): pass")], "python3 -m pytest"),
        (&[("test_a.py", "class A(unittest.TestCase)")], "python3 -m unittest discover -s ."),
        (
            &[("pyproject.toml", "[tool.ruff]\n[tool.pytest]"), ("uv.lock", "")],
            "uv run ruff check; uv run python -m pytest",
        ),
        (&[("pom.xml", ""), ("mvnw", "")], "./mvnw -B test"),
        (&[("build.gradle.kts", "")], "gradle test"),
        (
            &[("Makefile", "test := 1\n.PHONY: test\nlint check: all\n\ttest: x")],
            "make lint; make check",
        ),
        (&[("my web/package.json", TESTED), ("examples/go.mod", "")], "cd 'my web' && npm test"),
    ] {
        let found = Project::of(files).detected();
        assert_eq!(found.iter().map(|it| &*it.command).collect::<Vec<_>>().join("; "), expected);
    }
}

#[test]
fn pinned_commands_stay_and_new_ones_join_unless_the_person_chose() {
    let project = Project::of(&[("package.json", TESTED)]);
    let pinned = [Check { command: "cargo test".to_owned(), detected: true }];
    let mut settings = wf_state::Settings::default().preflight;
    let now = wf_checks::commands(&settings, &pinned, project.root());
    assert_eq!(now.iter().map(|it| &it.command).collect::<Vec<_>>(), ["cargo test", "npm test"]);
    assert_eq!(wf_checks::commands(&settings, &now, project.root()), now);
    settings.commands = vec!["true".to_owned()];
    let configured = Check { command: "true".to_owned(), detected: false };
    assert_eq!(wf_checks::commands(&settings, &now, project.root()), [configured]);
    settings.enabled = false;
    assert_eq!(wf_checks::commands(&settings, &now, project.root()), []);
}

#[test]
fn having_no_tests_is_not_a_failure_and_is_known() {
    let project =
        Project::of(&[("package.json", PLACEHOLDER), ("pytest", "echo no tests ran; exit $1")]);
    for result in ["npm test", "sh pytest 5"].map(|command| project.shell(command)) {
        assert_eq!((result.outcome, result.tests.none_ran()), (CheckOutcome::Passed, true));
    }
    assert_eq!(project.shell("sh pytest 2").outcome, CheckOutcome::Failed);
    assert_eq!(project.shell("sh pytest 5 && false").outcome, CheckOutcome::Failed);
}

#[test]
fn a_pass_is_remembered_for_its_tree_and_a_failure_is_not() {
    let project = Project::of(&[]);
    let command = "echo $WF_AGENT $CI >> runs; test -e installed";
    assert_eq!(project.shell(command).outcome, CheckOutcome::Failed);
    fs::write(project.root().join("installed"), "").unwrap();
    assert_eq!([project.shell(command).cached, project.shell(command).cached], [false, true]);
    assert!(!project.run_on("two", &[configured(command)]).unwrap()[0].cached);
    assert_eq!(fs::read_to_string(project.root().join("runs")).unwrap(), "1 true\n".repeat(3));
}

#[test]
fn a_long_failure_shows_its_cause_and_its_end() {
    let project = Project::of(&[]);
    let output = project
        .shell(
            r"seq 9000; printf '\033[31merror: the cause\n' >&2; seq 9000; echo 1 failed; exit 3",
        )
        .output;
    assert!(
        output.len() < 9000
            && output.starts_with("[8998 lines left out]\n8999\n9000\nerror: the cause\n")
    );
    let (_, log) = output.split_once("1 failed\n[the whole output is in ").unwrap();
    let log = fs::read_to_string(log.strip_suffix("]\n[exit status 3]").unwrap()).unwrap();
    assert_eq!(log.lines().count(), 18_002);
    assert!(project.shell("if").output.contains("yntax error"));
}

#[test]
fn a_hang_times_out_and_cancelling_gives_no_result() {
    let project = Project { timeout: Duration::from_millis(50), ..Project::of(&[]) };
    let checks = [configured("sleep 600"), configured("sleep 601")];
    let results = project.run(&checks);
    assert_eq!(
        results.iter().map(|it| it.outcome).collect::<Vec<_>>(),
        [CheckOutcome::TimedOut; 2]
    );
    project.cancel.cancel();
    assert!(matches!(project.run_on("one", &checks), Err(Error::Cancelled)));
}

#[test]
fn every_part_of_a_command_has_to_pass() {
    let project = Project::of(&[]);
    for command in
        ["false; true", "false && true; true", "! true\ntrue", "(false; true)", "false | cat"]
    {
        assert_eq!(project.shell(command).outcome, CheckOutcome::Failed, "{command}");
    }
    for command in [
        "false || true; true",
        "[ -e .env ] && . ./.env; true",
        "true &&\n true # a; false\necho 'a; false' >/dev/null;",
        "if false; then false; fi; sleep 0 & wait",
    ] {
        assert_eq!(project.shell(command).outcome, CheckOutcome::Passed, "{command}");
    }
}

#[test]
fn a_test_that_fails_fails_its_command_whatever_the_exit_status() {
    let test = "import unittest\nclass A(unittest.TestCase):\n    def test_it(self): self.fail()";
    let project =
        Project::of(&[("test_a.py", test), ("Makefile", "test:\n\tpython3 -m unittest; true")]);
    let result = project.shell("make test");
    assert_eq!(result.outcome, CheckOutcome::Failed);
    assert_eq!(Vec::from_iter(result.tests.failed()), ["test_a.A.test_it"]);
}

#[test]
fn any_runner_that_writes_junit_is_read_and_an_old_report_is_not() {
    let report = r#"<testsuites><testsuite><testcase classname="Cart" name="adds"/>
        <testcase classname="Cart" name="later"><skipped/></testcase>
        <testcase classname="Cart" name="taxes"><failure message="no"/></testcase></testsuite></testsuites>"#;
    let project = Project::of(&[("report.txt", report), ("run-tests", "cp report.txt \"$1\"")]);
    let Tests::Read(tally) = project.shell("sh run-tests TEST-cart.xml").tests else { panic!() };
    assert_eq!(
        (tally.passed, tally.skipped, Vec::from_iter(tally.failed)),
        (1, 1, vec!["Cart.taxes".into()])
    );
    let file = fs::File::open(project.root().join("TEST-cart.xml")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(project.shell("sh run-tests other.txt").tests, Tests::Unread);
}

#[test]
fn the_names_of_tests_are_screened_like_their_output() {
    let report =
        r#"<testsuite><testcase name="logs in[hunter2]"><failure/></testcase></testsuite>"#;
    let project = Project::of(&[("report.txt", report)]);
    let (root, cache) = (project.root(), project.root().join(".cache"));
    let runner = wf_checks::Runner::new(root, &cache, project.timeout, &project.cancel);
    let script = wf_checks::Script::new(&configured("cp report.txt tests.xml"), root, None);
    let run = runner.screened_by(|text| text.replace("hunter2", "*")).run(&script, &root, &|_| ());
    assert_eq!(Vec::from_iter(run.unwrap().result.tests.failed()), ["logs in[*]"]);
}
