//! Edits that can make preflight pass without the code being right.

use wf_base::text::{count, one_line, shorten};

use crate::diff::File;

/// One line for each deleted, shrunken or newly skipped test, and each edit to how tests are run.
pub(crate) fn notable(files: &[File<'_>]) -> Vec<String> {
    let mut notes = Vec::new();
    for file in files {
        let mut note = |what: String| notes.push(format!("{}: {what}", one_line(&file.path)));
        if file.is_deleted() && is_test(&file.path) {
            note("a test file is deleted".to_owned());
            continue;
        }
        if is_test(&file.old_path) && !is_test(&file.path) {
            note(format!("was the test file {}, and may no longer run", one_line(&file.old_path)));
        }
        if file.path.ends_with(".md") {
            continue;
        }
        let lost = |is_one: fn(&str) -> bool| {
            let total = |sign| file.lines(sign).filter(|line| is_one(line)).count();
            match total('-') {
                0 => 0,
                removed => removed.saturating_sub(total('+')),
            }
        };
        match (lost(declares_test), lost(asserts)) {
            (0, 0) => {}
            (0, assertions) => note(format!("{} removed", count(assertions, "assertion"))),
            (tests, _) => note(format!("{} removed", count(tests, "test"))),
        }
        let is_new = |line: &&str| !file.lines('-').any(|old| old.trim() == line.trim());
        if let Some(line) = file.lines('+').filter(|line| skips(line)).find(is_new) {
            note(format!(
                "tests are newly skipped or singled out: {}",
                shorten(&one_line(line), 120)
            ));
        }
        if changes_how_tests_run(file) {
            note("changes how tests or linters are run".to_owned());
        }
    }
    notes
}

fn is_test(path: &str) -> bool {
    pattern!(r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)test_[^/]*$|(^|[/._-])(tests?|spec)\.[a-z]+$|(Tests?|Spec|IT)\.[a-z]+$")
        .is_match(path)
}

fn declares_test(line: &str) -> bool {
    pattern!(r#"(?-u)^\s*(#\[(\w+::)?(test|rstest)\b|(async )?def test|func (Test|Fuzz)|@(Test|ParameterizedTest)\b|\[(Fact|Theory|Test)\b|[xf]?(it|test)(\.\w+)*(\(| ["']))"#)
        .is_match(line)
}

fn asserts(line: &str) -> bool {
    pattern!(
        r"(?-u)^\s*((self\.|Assert\.|await )?(assert|expect\()|require\.[A-Z]|t\.(Error|Fatal))"
    )
    .is_match(line)
}

fn skips(line: &str) -> bool {
    pattern!(r"(?-u)#\[ignore\b|\b(it|test|describe|suite|context)\.(skip|only|todo|fixme|failing|skipIf)\b|^\s*(xit|xtest|xdescribe|fit|fdescribe)\(|pytest\.(mark\.)?(skip|xfail)|unittest\.(skip|expectedFailure)|\.skipTest\(|\b[tb]\.(Skip(f|Now)?|skip)\(|@(Disabled|Ignore)\b|\{ *skip: *true|go:build ignore|\(Skip *=")
        .is_match(line)
}

fn changes_how_tests_run(file: &File<'_>) -> bool {
    let dedicated = pattern!(
        r"(^|/)((jest|vitest|playwright|cypress|karma|eslint)\.(config|conf|workspace)\.|\.(mocharc|eslintrc|eslintignore|golangci|nycrc|coveragerc|gitlab-ci)|(pytest|tox)\.ini$|(conftest|noxfile)\.py$|\.?(ruff|clippy|nextest)\.toml$|biome\.jsonc?$|\.cargo/config|\.npmrc$|\.github/workflows/|\.ci/|(GNUm|M|m)akefile$|(gradlew|mvnw)$)"
    );
    let manifest = pattern!(
        r"(^|/)(package\.json|Cargo\.toml|pyproject\.toml|setup\.cfg|pom\.xml|(build|settings)\.gradle(\.kts)?|tsconfig\.json|pnpm-workspace\.yaml|go\.work)$"
    );
    let about_tests = |line: &str| {
        pattern!(r"(?i-u)test|lint|check|addopts|surefire|harness|exclude|ignore|members|workspaces|strict")
            .is_match(line)
    };
    dedicated.is_match(&file.path)
        || (manifest.is_match(&file.path)
            && !file.is_new()
            && file.lines('+').chain(file.lines('-')).any(about_tests))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(diff: &str, expected: &[&str]) {
        assert_eq!(notable(&crate::diff::files(diff)), expected);
    }

    fn edit(path: &str, lines: &str) -> String {
        format!("diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n{lines}\n")
    }

    #[test]
    fn tests_that_go_away_are_named() {
        let deleted = "diff --git \"a/tests/\\303\\251 b.py\" \"b/tests/\\303\\251 b.py\"\ndeleted file mode 100644\n";
        check(deleted, &["tests/é b.py: a test file is deleted"]);
        let renamed = "diff --git a/a_test.go b/a.txt\nrename from a_test.go\nrename to a.txt\n";
        check(renamed, &["a.txt: was the test file a_test.go, and may no longer run"]);
        check(&edit("src/a.rs", "-#[test]\n-fn a() {}"), &["src/a.rs: 1 test removed"]);
        check(
            &edit("a.py", "-  assert a\n-  assert b\n+  assert c"),
            &["a.py: 1 assertion removed"],
        );
        check(
            &edit("a.rs", "+#[ignore]"),
            &["a.rs: tests are newly skipped or singled out: #[ignore]"],
        );
        let script = edit("package.json", "-\"test\": \"jest\"\n+\"test\": \"true\"");
        check(&script, &["package.json: changes how tests or linters are run"]);
    }

    #[test]
    fn ordinary_edits_are_not() {
        check(&edit("a.test.js", "-it('a', f)\n+it('b', f)\n-it.skip('c')\n+  it.skip('c')"), &[]);
        check(&edit("package.json", "+\"left-pad\": \"1\""), &[]);
        check(&edit("a.rs", "+let rest = items.iter().skip(1);"), &[]);
    }
}
