//! Choosing and running commands.

use std::fs;
use std::time::Duration;

use wf_checks::Error;
use wf_state::{Check, CheckOutcome};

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
fn having_no_tests_is_not_a_failure() {
    let project =
        Project::of(&[("package.json", PLACEHOLDER), ("pytest", "echo no tests ran; exit $1")]);
    assert_eq!(project.shell("npm test").outcome, CheckOutcome::Passed);
    assert_eq!(project.shell("sh pytest 5").outcome, CheckOutcome::Passed);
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
