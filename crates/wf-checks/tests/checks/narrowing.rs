//! Fitting detected commands to the project and to what changed.

use wf_checks::Script;
use wf_state::{Check, CheckOutcome};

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
    let go = Project::of(&[
        ("go.mod", "module shop"),
        ("main.go", ""),
        ("a/a.go", ""),
        ("a/testdata/x.go", ""),
    ]);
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

/// What `command` becomes if it was detected, and `changed` is all that has changed.
fn fitted(project: &Project, command: &str, changed: &str) -> String {
    let check = Check { command: command.to_owned(), detected: true };
    Script::new(&check, project.root(), Some(&[changed.to_owned()])).text().to_owned()
}

#[test]
fn a_member_is_tested_with_all_that_declare_or_import_it() {
    let member = |name: &str, more: &str| {
        format!(r#"{{"name": "@s/{name}", {more} "scripts": {{"test": "node -e 0"}}}}"#)
    };
    let project = Project::of(&[
        ("package.json", r#"{"workspaces": ["p/*"]}"#),
        ("p/a/package.json", r#"{"name": "@s/a"}"#),
        ("p/b/package.json", &member("b", r#""peerDependencies": {"@s/a": "*"},"#)),
        ("p/c/package.json", &member("c", r#""devDependencies": {"alias": "file:../b"},"#)),
        ("p/d/package.json", &member("d", "")),
        ("p/d/test/d.js", "require('../../c/index.js')"),
        ("p/e/package.json", &member("e", "")),
        ("p/e/e.ts", "import { d } from '@s/d/deep'"),
        ("p/f/package.json", &member("f", "")),
    ]);
    let tested = |changed| {
        let command = fitted(&project, "npm run test --workspaces --if-present", changed);
        command.replace("npm run test", "").replace(" --workspace ./p/", "")
    };
    assert_eq!(["p/a/x.js", "p/d/x.js", "p/f/x.js"].map(tested), ["bcde", "de", "f"]);
    assert_eq!(tested("p/f/package.json"), "bcdef");
}

#[test]
fn a_crate_is_tested_with_its_dependents_if_the_options_suit_any_crate() {
    let project = Project::of(&[
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'b', 'c', 'd']"),
        ("a/Cargo.toml", "[package]\nname = 'a'"),
        (
            "b/Cargo.toml",
            "[package]\nname = 'b'\n[dev-dependencies]\nx = { package = 'a', path = '../a' }",
        ),
        ("c/Cargo.toml", "[package]\nname = 'c'"),
        ("d/Cargo.toml", "[package]\nname = 'd'"),
        ("a/src/lib.rs", ""),
        ("b/src/lib.rs", ""),
        ("c/src/lib.rs", r#"const B: &str = include_str!("../../b/data.txt");"#),
        ("d/src/lib.rs", ""),
    ]);
    assert_eq!(
        fitted(&project, "RUSTFLAGS='-D warnings' cargo test --workspace --all-features", "a/x.rs"),
        "RUSTFLAGS='-D warnings' cargo test --no-fail-fast -p a -p b -p c --all-features"
    );
    for options in ["--exclude d", "--features d/x", "--lib", "--test it", "&& sh after.sh"] {
        let command = format!("cargo test --no-fail-fast --workspace {options}");
        assert_eq!(fitted(&project, &command, "a/x.rs"), command);
    }
}

#[test]
fn a_go_package_is_tested_with_those_that_import_it() {
    let project = Project::of(&[
        ("go.mod", "module example.com/shop\n"),
        ("main.go", "import \"example.com/shop/d\""),
        ("a/a.go", ""),
        ("b/b.go", "import (\n\tx \"example.com/shop/a\"\n)"),
        ("c/c_test.go", "import \"example.com/shop/b\""),
        ("d/d.go", ""),
    ]);
    let race = "go test -race ./...";
    assert_eq!(fitted(&project, race, "a/a.go"), "go test -race ./a/... ./b/... ./c/...");
    assert_eq!(["d/d.go", "a/gone/x.go"].map(|it| fitted(&project, race, it)), [race; 2]);
    for command in ["go build ./...", "go test -coverpkg ./...", "go run ./lint ./..."] {
        assert_eq!(fitted(&project, command, "a/a.go"), command);
    }
}

#[test]
fn a_jvm_module_is_tested_with_its_dependents() {
    let maven = Project::of(&[
        ("pom.xml", POM),
        (
            "a/pom.xml",
            "<p><parent><artifactId>top</artifactId></parent><artifactId>core</artifactId></p>",
        ),
        (
            "b/pom.xml",
            "<p><artifactId>web</artifactId><dependency><artifactId>core</artifactId></dependency></p>",
        ),
    ]);
    assert_eq!(fitted(&maven, "mvn -B test", "a/A.java"), "mvn -B test -pl 'a,b' -am");
    assert_eq!(fitted(&maven, "mvn -B test", "b/B.java"), "mvn -B test -pl b -am");
    assert_eq!(fitted(&maven, "mvn -Pall test", "b/B.java"), "mvn -Pall test");
    let gradle = Project::of(&[
        ("settings.gradle", "include 'my-core', 'b', 'c', 'd'\ninclude(\n'unseen')"),
        ("b/build.gradle.kts", "implementation(projects.myCore)"),
        ("c/build.gradle", "testImplementation project(':b')"),
        ("unseen/build.gradle", "api project(':d')"),
        ("my-core/src/test/T", ""),
        ("b/src/test/T", ""),
        ("c/src/test/T", ""),
        ("d/src/test/T", ""),
    ]);
    assert_eq!(fitted(&gradle, "gradle test", "my-core/A"), "gradle :b:test :c:test :my-core:test");
    assert_eq!(fitted(&gradle, "gradle test", "d/A"), "gradle test");
    assert_eq!(fitted(&gradle, "gradle build -x test", "c/A"), "gradle build -x test");
}

#[test]
fn any_program_of_the_virtual_environment_is_run_from_there() {
    let project = Project::of(&[(".venv/bin/pytest", ""), (".venv/bin/flake8", ""), ("api/x", "")]);
    for (command, expected) in [
        ("TZ=UTC A='b c' pytest -q", "TZ=UTC A='b c' .venv/bin/pytest -q"),
        ("flake8 src && cd api && pytest", ".venv/bin/flake8 src && cd api && ../.venv/bin/pytest"),
        ("echo 'a && pytest b'", "echo 'a && pytest b'"),
        ("mypy src", "mypy src"),
    ] {
        assert_eq!(fitted(&project, command, "a.py"), expected);
    }
}
