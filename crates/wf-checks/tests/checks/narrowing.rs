//! Fitting detected commands to the project and to what changed.

use wf_state::CheckOutcome;

use crate::Project;

const PLACEHOLDER: &str = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
const POM: &str = r#"<project xmlns="http://maven.apache.org/POM/4.0.0">
    <modules><module>a</module><module>b</module><!-- <module>c</module> --></modules>
    <profiles><profile><modules><module>d</module></modules></profile></profiles>
</project>"#;
const TESTED: &str = r#"{"scripts": {"test": "node -e 0"}}"#;

#[test]
fn a_workspace_is_narrowed_to_the_packages_that_changed() {
    let cargo = Project::of(&[
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'b']"),
        ("a/Cargo.toml", "[package]\nname = 'first'"),
        ("a/src/lib.rs", ""),
        ("b/Cargo.toml", "[package]\nname = 'second'"),
        ("b/src/lib.rs", ""),
    ]);
    assert_eq!(cargo.narrowed(&["a/src/gone.rs", "docs/plans/p.md"]), "cargo test -p first");
    assert_eq!(cargo.narrowed(&["a/src/lib.rs", "Cargo.toml"]), "cargo test --workspace");
    assert_eq!(cargo.narrowed(&["README.md"]), "cargo test --workspace");
    let pnpm = Project::of(&[
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", "packages:\n  - 'p/*'\n  - '!p/c'"),
        ("p/a/package.json", TESTED),
        ("p/b/package.json", TESTED),
        ("p/c/package.json", TESTED),
    ]);
    assert_eq!(pnpm.narrowed(&["p/b/x.js"]), "pnpm --filter ./p/b run test");
    assert_eq!(pnpm.narrowed(&["x.js"]), "pnpm --filter ./p/a --filter ./p/b run test");
    let go =
        Project::of(&[("go.mod", ""), ("main.go", ""), ("a/a.go", ""), ("a/testdata/x.go", "")]);
    assert_eq!(go.narrowed(&["a/testdata/x.go"]), "go test ./a/...");
    assert_eq!(go.narrowed(&["a/a.go", "main.go"]), "go test ./...");
    let maven = Project::of(&[("pom.xml", POM), ("mvnw", "")]);
    for in_comment_or_profile in ["c/src/C.java", "d/src/D.java"] {
        assert_eq!(maven.narrowed(&[in_comment_or_profile]), "./mvnw -B test");
    }
    assert_eq!(maven.narrowed(&["b/src/B.java"]), "./mvnw -B test -pl b -am");
    let gradle = Project::of(&[
        ("settings.gradle", "include ':x:a', 'b'"),
        ("gradlew", ""),
        ("x/a/src/test/T", ""),
    ]);
    assert_eq!(gradle.narrowed(&["x/a/src/A.java"]), "./gradlew :x:a:test");
    assert_eq!(gradle.narrowed(&["b/src/B.java"]), "./gradlew test");
    let python = Project::of(&[("api/pytest.ini", ""), ("api/.venv/bin/python3", "")]);
    assert_eq!(python.narrowed(&[]), "cd api && .venv/bin/python3 -m pytest");
}

#[test]
fn a_workspace_further_down_is_narrowed_too_and_leaves_out_its_examples() {
    let project = Project::of(&[
        ("web/package.json", "{}"),
        ("web/pnpm-workspace.yaml", "packages: ['p/*', examples/*] # all of them"),
        ("web/p/a/package.json", TESTED),
        ("web/p/b/package.json", TESTED),
        ("web/examples/c/package.json", TESTED),
    ]);
    assert_eq!(project.narrowed(&["web/p/b/x.js"]), "cd web && pnpm --filter ./p/b run test");
    assert_eq!(
        project.narrowed(&["web/p/b/x.js", "schema.json"]),
        "cd web && pnpm --filter ./p/a --filter ./p/b run test"
    );
}

#[test]
fn an_npm_workspace_runs_for_real_without_its_placeholders() {
    let project = Project::of(&[
        ("package.json", r#"{"workspaces": ["p/*"]}"#),
        ("p/a/package.json", TESTED),
        ("p/b/package.json", PLACEHOLDER),
    ]);
    let [result] = &project.run(&project.detected())[..] else { panic!() };
    assert_eq!(
        (&*result.ran, result.outcome),
        ("npm run test --workspace ./p/a", CheckOutcome::Passed)
    );
}
