//! The test files that a list of commands leaves out.

use std::process::Command;

use crate::{Project, configured};

#[track_caller]
fn check(files: &[(&str, &str)], command: &str, uncovered: &[&str]) {
    let project = Project::of(files);
    assert_eq!(wf_checks::uncovered_tests(project.root(), &[configured(command)]), uncovered);
}

#[test]
fn only_the_projects_own_tests_are_listed() {
    let files = [
        ("src/lib.rs", "#[test]\nfn a() {}"),
        ("src/main.rs", "fn main() {}"),
        ("src/main/java/OpenApiSpec.java", ""),
        ("src/test/java/com/example/demo/ATest.java", ""),
        ("tests/helpers.py", ""),
        ("tests/test_a.py", ""),
        ("tests/fixtures/test_b.py", ""),
        ("examples/a.test.js", ""),
        ("node_modules/a/a.test.js", ""),
    ];
    let tests = ["src/lib.rs", "src/test/java/com/example/demo/ATest.java", "tests/test_a.py"];
    check(&files, "./unknown-program", &tests);
}

#[test]
fn a_linter_covers_nothing_even_as_the_test_script() {
    let files = [("package.json", r#"{"scripts": {"test": "eslint ."}}"#), ("a.test.js", "")];
    check(&files, "npm test", &["a.test.js"]);
}

#[test]
fn a_runner_covers_its_own_language_in_the_places_that_it_is_given() {
    let files = [("a/test_a.py", "def test_a(): 1"), ("tests/test_b.py", ""), ("c.test.js", "")];
    check(&files, "uv run --group dev pytest --cov a", &["c.test.js"]);
    check(&files, "python3 -m pytest tests", &["a/test_a.py", "c.test.js"]);
    check(&files, "pytest --ignore=tests && npx jest", &["tests/test_b.py"]);
    check(&files, "(cd a && pytest); node --test", &["tests/test_b.py"]);
    check(&files, "python3 -m unittest discover -s tests", &["a/test_a.py", "c.test.js"]);
}

#[test]
fn a_runners_settings_confine_it() {
    let pytest = "[tool.pytest.ini_options]\ntestpaths = ['tests/unit']";
    let files = [("pyproject.toml", pytest), ("tests/unit/test_a.py", ""), ("tests/test_b.py", "")];
    check(&files, "pytest", &["tests/test_b.py"]);
    let vitest = "export default { test: { include: ['src/**/*.test.ts'] } }";
    let files = [("vitest.config.ts", vitest), ("src/a.test.ts", ""), ("api/b.test.ts", "")];
    check(&files, "npx vitest run", &["api/b.test.ts"]);
    check(&[("src/a.test.ts", ""), ("e2e/b.spec.ts", "")], "npx jest", &["e2e/b.spec.ts"]);
}

#[test]
fn commands_are_followed_through_recipes_and_scripts() {
    let files = [
        ("Makefile", "GO ?= go\ntest: web\n\t$(GO) test ./...\nweb:\n\t./scripts/web"),
        ("scripts/web", "#!/bin/sh\n# Don't fail.\npnpm -C web test"),
        ("web/package.json", r#"{"scripts": {"test": "vitest"}}"#),
        ("web/a.test.ts", ""),
        ("go.mod", ""),
        ("a/a_test.go", ""),
    ];
    check(&files, "make test", &[]);
    check(&files, "make web", &["a/a_test.go"]);
}

#[test]
fn packages_that_a_tool_does_not_enter_are_left_out() {
    let go = [("go.mod", ""), ("a_test.go", ""), ("b/go.mod", ""), ("b/b_test.go", "")];
    check(&go, "go test ./...", &["b/b_test.go"]);
    let cargo = [
        ("Cargo.toml", "[package]\n[workspace]\nmembers = ['a']"),
        ("a/Cargo.toml", "[package]\nname = 'a'"),
        ("a/tests/a.rs", "#[test]"),
    ];
    check(&cargo, "cargo test", &["a/tests/a.rs"]);
    check(&cargo, "cargo test --workspace", &[]);
    let dotnet = [
        ("Shop.sln", r#""test\A\A.csproj""#),
        ("test/A/A.csproj", ""),
        ("test/A/ATests.cs", ""),
        ("test/B/B.csproj", ""),
        ("test/B/BTests.cs", ""),
    ];
    check(&dotnet, "dotnet test", &["test/B/BTests.cs"]);
}

#[test]
fn a_member_whose_script_is_not_run_is_not_covered() {
    let project = Project::of(&[
        ("package.json", r#"{"workspaces": ["p/*"]}"#),
        ("p/a/package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("p/a/a.test.js", ""),
        ("p/b/package.json", r#"{"scripts": {"test": "jest --watch"}}"#),
        ("p/b/b.test.js", ""),
    ]);
    let root = project.root();
    let checks = project.detected();
    assert_eq!(checks[1].command, "cd p/b && npm run test -- --watch=false");
    assert_eq!(wf_checks::uncovered_tests(root, &checks[..1]), ["p/b/b.test.js"]);
    assert!(wf_checks::uncovered_tests(root, &checks).is_empty());
}

#[test]
fn files_that_git_ignores_and_other_peoples_are_not_looked_at() {
    let seen =
        ["a-b/c.test.js", "a.test.js", "a/kept.gen.test.js", "a/top.test.js", "b/in.test.js"];
    let unseen = [
        ".hidden/a.test.js",
        "a/b.gen.test.js",
        "a/in.test.js",
        "b/kept.gen.test.js",
        "env/a.test.js",
        "mine.test.js",
        "module/a.test.js",
        "out/a.test.js",
        "top.test.js",
    ];
    let paths = Vec::from_iter(seen.iter().chain(&unseen).map(|path| format!("web/{path}")));
    let mut files = Vec::from_iter(paths.iter().map(|path| (path.as_str(), "")));
    files.extend([
        (".gitignore", "*.gen.*\nout/\n/web/top.test.js"),
        ("web/a/.gitignore", "!kept.*\n/in.test.js"),
        ("web/env/pyvenv.cfg", ""),
        ("web/module/.git", "gitdir: elsewhere"),
    ]);
    let project = Project::of(&files);
    let init = Command::new("git").args(["init", "--quiet"]).current_dir(project.root()).status();
    assert!(init.unwrap().success());
    wf_base::file::write_atomic(&project.root().join(".git/info/exclude"), b"mine.*").unwrap();
    assert_eq!(wf_checks::uncovered_tests(&project.root().join("web"), &[]), seen);
}
