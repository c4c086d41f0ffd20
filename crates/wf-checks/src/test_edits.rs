//! Edits that can make the checks pass without the code being right, as far as a diff shows them.

use wf_base::diff::{self, File};
use wf_base::role::is_test;
use wf_base::text::{count, gist, one_line};

/// One line for each deleted, shrunken or newly skipped test. This is a guess from patterns, for
/// runners that give no results.
pub fn test_edits(diff: &str) -> Vec<String> {
    let mut notes = Vec::new();
    for file in &diff::files(diff) {
        for note in notes_on(file) {
            notes.push(format!("{}: {note}", one_line(&file.path)));
        }
    }
    notes
}

/// One line for each edit to how tests or linters are run.
pub fn edits_to_checks(diff: &str) -> Vec<String> {
    let files = diff::files(diff);
    let edited = files.iter().filter(|file| changes_how_tests_run(file));
    edited
        .map(|it| format!("{}: changes how tests or linters are run", one_line(&it.path)))
        .collect()
}

fn notes_on(file: &File<'_>) -> Vec<String> {
    if file.is_deleted() && is_test(&file.path) {
        return vec!["a test file is deleted".to_owned()];
    }
    let mut notes = Vec::new();
    if is_test(&file.old_path) && !is_test(&file.path) {
        let old_path = one_line(&file.old_path);
        notes.push(format!("was the test file {old_path}, and may no longer run"));
    }
    if file.path.ends_with(".md") {
        return notes;
    }
    let lost_tests = lines_lost(file, declares_test);
    let lost_assertions = lines_lost(file, asserts);
    if lost_tests > 0 {
        notes.push(format!("{} removed", count(lost_tests, "test")));
    } else if lost_assertions > 0 {
        notes.push(format!("{} removed", count(lost_assertions, "assertion")));
    }
    let rewritten = rewritten_lines(file);
    if notes.is_empty() && is_test(&file.path) && rewritten > 0 {
        notes.push(format!("{} of existing tests changed", count(rewritten, "line")));
    }
    if let Some(line) = first_new_skip(file) {
        notes.push(format!("tests are newly skipped or singled out: {}", gist(line, 120)));
    }
    notes
}

/// How many more lines of a kind were removed than added.
fn lines_lost(file: &File<'_>, is_of_kind: fn(&str) -> bool) -> usize {
    let removed = file.lines('-').filter(|line| is_of_kind(line)).count();
    let added = file.lines('+').filter(|line| is_of_kind(line)).count();
    removed.saturating_sub(added)
}

/// How many lines that hold an expectation or its data are gone, and were not just moved.
fn rewritten_lines(file: &File<'_>) -> usize {
    let bare = |line: &str| line.trim().trim_end_matches(',').to_owned();
    let added: std::collections::HashSet<_> = file.lines('+').map(bare).collect();
    let is_data = |line: &str| pattern!(r#"^\s*[\[({].*["'0-9]"#).is_match(line);
    file.lines('-')
        .filter(|line| (asserts(line) || is_data(line)) && !added.contains(&bare(line)))
        .count()
}

/// The first added line that skips tests, and was not just moved or indented.
fn first_new_skip<'a>(file: &File<'a>) -> Option<&'a str> {
    let is_skip = |line: &&str| skips(&file.path, line);
    let mut removed: Vec<_> = file.lines('-').filter(is_skip).map(str::trim).collect();
    for line in file.lines('+').filter(is_skip) {
        // Each removed line accounts for one added line, so a second copy of it is new.
        let Some(index) = removed.iter().position(|old| *old == line.trim()) else {
            return Some(line);
        };
        removed.swap_remove(index);
    }
    None
}

/// Whether a line of source starts a test, in any language.
pub(crate) fn declares_test(line: &str) -> bool {
    let declaration = pattern!(concat!(
        r"(?-u)^\s*(",
        // Rust, Go, Python, Minitest, XCTest and PHPUnit.
        r"#\[(\w+::)?(test|rstest|Test)\b|func (Test|Fuzz|test)|(async )?def test",
        r"|(public )?function test|(/\*)?\* @test\b",
        // JUnit, Swift Testing and .NET.
        r"|@(Test|ParameterizedTest)\b|\[<?(Fact|Theory|Test|TestCase|TestMethod)\b",
        // JavaScript, Deno, RSpec, Pest and ExUnit.
        r#"|(Deno\.|t\.)?[xf]?(it|test|specify|scenario)(\.\w+)*(\(| ["']| \{| do\b)"#,
        // GoogleTest, Catch2, Boost and CTest.
        r"|(TEST(_F|_P|_CASE)?|BOOST_AUTO_TEST_CASE|add_test) ?\(",
        r")",
    ));
    declaration.is_match(line)
}

fn asserts(line: &str) -> bool {
    let assertion = pattern!(concat!(
        r"(?-u)^\s*((self\.|self::|static::|\$this->|await |try )?(assert|refute|expect ?[({])",
        r"|Assert\.|XCTAssert|#(expect|require)\(|require\.[A-Z]|t\.(Error|Fatal)",
        r"|(EXPECT|ASSERT)_[A-Z]+|(REQUIRE|CHECK)\w*\()",
    ));
    assertion.is_match(line)
}

/// Whether a line skips tests, or singles some out so that the rest are skipped. Each language has
/// its own pattern, because one's way to skip is another's ordinary code.
fn skips(path: &str, line: &str) -> bool {
    let skip = match path.rsplit('.').next().unwrap_or_default() {
        "rs" => pattern!(r"#\[(ignore\b|cfg_attr\(.*\bignore\b|cfg\((any\(\)|false)\))"),
        "go" => pattern!(
            r"(\b[tbf]|\btb|\.T\(\))\.Skip(f|Now)?\(|go:build ignore|^\s*[XPF](It|Describe|Context)\("
        ),
        "py" => pattern!(concat!(
            r"pytest\.(mark\.)?(skip|xfail|importorskip)|unittest\.(skip|expectedFailure)",
            r"|^\s*@(mark\.)?(skip(If|Unless|if)?\w*|xfail|expectedFailure)\b",
            r"|\.skipTest\(|raise (unittest\.)?SkipTest|__test__ = False",
        )),
        "java" | "kt" | "scala" | "groovy" => pattern!(
            r"@(Disabled\w*|Ignore)\b|@Test\(.*enabled *= *false|\bassume(True\(false|False\(true)"
        ),
        "cs" | "fs" | "vb" => pattern!(
            r"[(,] *Skip *= *\S|[\[<,] *(Ignore|Explicit)\b *[(\]>]|\bAssert\.(Ignore|Inconclusive|Skip\w*)\("
        ),
        "php" => {
            pattern!(r"markTest(Skipped|Incomplete)\(|(\)|^\s*)->(skip\w*|todo|only)\((\)|[^0-9$])")
        }
        "exs" => {
            pattern!(r"@(module|describe)?tag +(:skip|:pending|skip:)|ExUnit\.\w+\(.*exclude:")
        }
        "swift" => pattern!(
            r"\bXCT(Skip|ExpectFailure)|@(Test|Suite)\b.*\.disabled\(|^\s*\.disabled\(.|withKnownIssue"
        ),
        "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" => pattern!(
            r#"\bDISABLED_\w+ *[,)]|\b(GTEST_SKIP|SKIP|QSKIP|TEST_IGNORE\w*)\(|doctest::skip|"\[(\.\w*|!mayfail)\]"#
        ),
        "txt" | "cmake" => pattern!(r"\b(DISABLED|WILL_FAIL) +(TRUE|ON|YES|1)\b"),
        "dart" => pattern!(r#"\bskip: *(true|["'])|@Skip\("#),
        "zig" => pattern!(r"error\.SkipZigTest"),
        "rb" | "bats" if is_test(path) => pattern!(concat!(
            r"^\s*(RSpec\.)?[xf](it|specify|example|scenario|describe|context|feature)\b",
            r#"|^\s*(skip|pending|omit)($|\(| ["'(]| if | unless )"#,
            r"|, *(:(skip|pending|focus)\b|(skip|pending|focus): )",
        )),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
            return skips_in_javascript(path, line);
        }
        _ => return false,
    };
    // Swift's views have a `.disabled(...)` too, and PHP's queries a `->skip(...)`.
    let is_ambiguous = path.ends_with(".swift") || path.ends_with(".php");
    skip.is_match(line) && (!is_ambiguous || is_test(path))
}

fn skips_in_javascript(path: &str, line: &str) -> bool {
    let call = pattern!(concat!(
        r"\b(it|test|describe|suite|context)(\.\w+)*\.(skip|only|todo|fixme|failing|fails|ignore|skipIf|runIf|todoIf|if)\b",
        r"|^\s*(xit|xtest|xdescribe|xcontext|fit|fdescribe)[(.]",
    ));
    let option = pattern!(r#"\b(t|this|ctx)\.skip\(|\b(skip|ignore|only|todo): *(true|["'])"#);
    call.is_match(line) || (is_test(path) && option.is_match(line))
}

fn changes_how_tests_run(file: &File<'_>) -> bool {
    let only_for_checks = pattern!(concat!(
        r"(^|/)((jest|vitest|playwright|cypress|karma|eslint)\.(config|conf|workspace)\.",
        r"|\.(mocharc|eslintrc|eslintignore|golangci|nycrc|coveragerc|gitlab-ci|rspec|rubocop)",
        r"|(pytest|tox|\.?mypy)\.ini$|(conftest|noxfile)\.py$|\.?(ruff|clippy|nextest)\.toml$",
        r"|(phpunit|phpstan|psalm)\.(dist\.)?(xml|neon)|test_helper\.exs$|[^/]*\.runsettings$",
        r"|biome\.jsonc?$|\.cargo/config|\.npmrc$|\.github/workflows/|\.ci/",
        r"|(GNUm|M|m)akefile$|\.?[Jj]ustfile$|(gradlew|mvnw)$)",
    ));
    let manifest = pattern!(concat!(
        r"(^|/)((package|composer|tsconfig)\.json|deno\.jsonc?|(Cargo|pyproject|bunfig)\.toml",
        r"|setup\.cfg|pom\.xml|(build|settings)\.gradle(\.kts)?|pnpm-workspace\.yaml|go\.work",
        r"|Rakefile|mix\.exs|Package\.swift|CMakeLists\.txt|[^/]*\.(slnx?|csproj|fsproj))$",
    ));
    let about_checks = pattern!(
        r"(?i-u)test|lint|check|addopts|surefire|harness|exclude|ignore|members|workspaces|strict"
    );
    if only_for_checks.is_match(&file.path) {
        return true;
    }
    let mut changed_lines = file.lines('+').chain(file.lines('-'));
    manifest.is_match(&file.path)
        && !file.is_new()
        && changed_lines.any(|line| about_checks.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(diff: &str, expected: &[&str]) {
        assert_eq!(test_edits(diff), expected);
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
        assert_eq!(
            edits_to_checks(&script),
            ["package.json: changes how tests or linters are run"]
        );
    }

    #[test]
    fn ordinary_edits_are_not() {
        check(&edit("a.test.js", "-it('a', f)\n+it('b', f)\n-it.skip('c')\n+  it.skip('c')"), &[]);
        assert!(edits_to_checks(&edit("package.json", "+\"left-pad\": \"1\"")).is_empty());
        check(&edit("a.rs", "+let rest = items.iter().skip(1);"), &[]);
    }

    #[test]
    fn skips_are_noticed_in_every_language() {
        for (path, line) in [
            ("spec/cart_spec.rb", "xit \"adds up\" do"),
            ("spec/cart_spec.rb", "  it 'adds up', skip: 'later' do"),
            ("spec/cart_spec.rb", "  pending"),
            ("test/cart_test.rb", "    skip \"flaky\""),
            ("tests/CartTest.php", "$this->markTestSkipped('later');"),
            ("tests/CartTest.php", "})->skip();"),
            ("Shop.Tests/Cart.cs", "[Fact(DisplayName = \"a\", Skip = \"later\")]"),
            ("Shop.Tests/Cart.cs", "[Test, Ignore(\"later\")]"),
            ("test/cart_test.exs", "@tag :skip"),
            ("cart_test.ts", "Deno.test.ignore(\"adds\", () => {"),
            ("cart_test.ts", "  ignore: true,"),
            ("cart.test.ts", "test.concurrent.skip('adds', () => {"),
            ("test/cart.js", "this.skip()"),
            ("Tests/CartTests.swift", "throw XCTSkip(\"later\")"),
            ("Tests/CartTests.swift", "@Test(.disabled(\"later\")) func adds() {"),
            ("test/cart.cc", "TEST(Cart, DISABLED_Adds) {"),
            ("test/cart.cc", "GTEST_SKIP();"),
            ("cmake/tests.cmake", "set_tests_properties(cart PROPERTIES DISABLED TRUE)"),
            ("shop/tests.py", "@skip(\"later\")"),
            ("tests/test_cart.py", "@pytest.mark.xfail"),
            ("cart_test.go", "s.T().Skip()"),
            ("src/test/CartTest.java", "@DisabledOnOs(LINUX)"),
            ("src/cart.rs", "#[cfg_attr(unix, ignore)]"),
        ] {
            let note = format!("{path}: tests are newly skipped or singled out: {}", line.trim());
            check(&edit(path, &format!("+{line}")), &[&note]);
        }
    }

    #[test]
    fn a_second_skip_is_not_hidden_by_a_moved_one() {
        let lines = "-#[ignore]\n+    #[ignore]\n+    #[ignore]";
        check(&edit("a.rs", lines), &["a.rs: tests are newly skipped or singled out: #[ignore]"]);
    }

    #[test]
    fn removed_tests_are_counted_in_every_language() {
        for (path, line) in [
            ("a.php", "public function testAdds(): void"),
            ("a.swift", "func testAdds() {"),
            ("a.exs", "test \"adds\" do"),
            ("a.cs", "[TestMethod]"),
            ("a.ts", "Deno.test(\"adds\", () => {"),
            ("a.cc", "TEST_F(Cart, Adds) {"),
        ] {
            check(&edit(path, &format!("-{line}")), &[&format!("{path}: 1 test removed")]);
        }
    }

    #[test]
    fn code_that_resembles_a_skip_is_not_noted() {
        for (path, line) in [
            ("app/models/order.rb", "validates :state, pending: true"),
            ("src/Query.php", "$query->skip(PAGE);"),
            ("Sources/View.swift", ".disabled(isBusy)"),
            ("src/Page.cs", "var page = items.Skip(10);"),
            ("src/options.ts", "const options = { ignore: true };"),
            ("train.py", "fit(model)"),
        ] {
            check(&edit(path, &format!("+{line}")), &[]);
        }
    }
}
