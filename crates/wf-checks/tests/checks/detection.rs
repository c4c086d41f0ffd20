//! The commands that are detected for a project's files.

mod ci;

use wf_state::CheckOutcome;

use crate::Project;

const PYTEST_FILE: &str = "def test_total(): pass";
const JEST: &str = r#"{"scripts": {"test": "jest"}}"#;

#[track_caller]
fn check(files: &[(&str, &str)], expected: &[&str]) {
    let found = Project::of(files).detected();
    assert_eq!(found.iter().map(|it| &it.command).collect::<Vec<_>>(), expected);
}

/// Checks a package that has these scripts and these empty files.
#[track_caller]
fn check_scripts(scripts: &str, files: &[&str], expected: &[&str]) {
    let manifest = format!(r#"{{"scripts": {{{scripts}}}}}"#);
    let mut files: Vec<_> = files.iter().map(|name| (*name, "")).collect();
    files.push(("package.json", &manifest));
    check(&files, expected);
}

#[test]
fn every_ecosystem_in_a_folder_is_taken() {
    check(
        &[("package.json", JEST), ("mix.exs", ""), (".formatter.exs", ""), ("Cargo.toml", "")],
        &["mix format --check-formatted", "cargo test", "npm test", "mix test"],
    );
    check(
        &[("pyproject.toml", "[tool.ruff]"), ("Makefile", "test:\n\tpython manage.py test")],
        &["ruff check", "make test"],
    );
}

#[test]
fn ruby_php_and_dotnet() {
    check(&[("Gemfile", ""), ("Rakefile", "task :test")], &["bundle exec rake test"]);
    check(
        &[("Gemfile", "gem 'rubocop'\ngem 'rspec'"), (".rubocop.yml", ""), ("spec/a_spec.rb", "")],
        &["bundle exec rubocop", "bundle exec rspec"],
    );
    check(&[("Gemfile", ""), ("bin/rails", ""), ("test/a_test.rb", "")], &["bin/rails test"]);
    check(
        &[("composer.json", r#"{"scripts": {"test": "phpunit"}}"#), ("phpunit.xml", "")],
        &["composer run test"],
    );
    let pest = r#"{"require-dev": {"pestphp/pest": "3", "laravel/pint": "1"}}"#;
    check(
        &[("composer.json", pest), ("phpunit.xml.dist", ""), ("pint.json", "")],
        &["vendor/bin/pint --test", "vendor/bin/pest"],
    );
    check(&[("Shop.sln", ""), ("test/A.Tests/A.csproj", "")], &["dotnet test Shop.sln"]);
    check(
        &[("test/A.Tests/A.csproj", ""), ("test/A.Tests/CartTests.cs", "")],
        &["dotnet test test/A.Tests/A.csproj"],
    );
    check(&[("msvc/Shop.sln", r#""shop.vcxproj""#)], &[]);
}

#[test]
fn deno_bun_swift_and_just() {
    let deno = "{\n// Tasks.\n\"tasks\": {\"test\": \"deno test -R\",}, \"fmt\": {}}";
    check(&[("deno.jsonc", deno)], &["deno fmt --check", "deno task test"]);
    check(&[("deno.json", "{}"), ("a_test.ts", "")], &["deno test --allow-all"]);
    check_scripts("", &["bun.lock", "a.test.ts"], &["bun test"]);
    check(&[("Package.swift", ".testTarget(name: \"A\")")], &["swift test"]);
    check(&[("Package.swift", ".target(name: \"A\")")], &[]);
    check(
        &[("justfile", "lint:\n  shellcheck a\ntest *args:\n  ./t")],
        &["just lint", "just test"],
    );
    check(&[("test/a.bats", "")], &["bats test"]);
    check(&[("justfile", "test name:\n  ./t {{name}}")], &[]);
}

#[test]
fn cmake_builds_in_a_folder_that_ignores_itself() {
    let lists = r#"
        cmake_dependent_option(SHOP_BUILD_TESTS "Build tests" OFF "BUILD_TESTING" OFF)
        option(SHOP_CUDA_TESTS "Test on a GPU" OFF)
        enable_testing()"#;
    check(
        &[("CMakeLists.txt", lists), ("support/build.gradle", "")],
        &["mkdir -p build/wf && echo '*' > build/wf/.gitignore \
           && cmake -S . -B build/wf -DSHOP_BUILD_TESTS=ON && cmake --build build/wf -j 4 \
           && ctest --test-dir build/wf --output-on-failure --no-tests=error"],
    );
    check(&[("CMakeLists.txt", "project(shop)")], &[]);
}

#[test]
fn a_makefile_that_tests_less_does_not_hide_cmake() {
    let project = Project::of(&[
        ("Makefile", "test: demo\n\t./demo"),
        ("CMakeLists.txt", "enable_testing()"),
        ("tests/parse.c", ""),
    ]);
    let found = project.detected();
    assert!(found.iter().any(|check| check.command.contains("ctest")), "{found:?}");
}

#[test]
fn python_runners() {
    let django = [("manage.py", "import django"), ("shop/cart/tests.py", "")];
    check(&django, &["python3 manage.py test"]);
    check(&[django[0], django[1], ("requirements.txt", "pytest-django")], &["python3 -m pytest"]);
    check(&[("pyproject.toml", ""), ("tests/unit/test_a.py", PYTEST_FILE)], &["python3 -m pytest"]);
    check(
        &[("pytest.ini", ""), ("tests/test_a.py", ""), ("examples/test_b.py", "")],
        &["python3 -m pytest tests"],
    );
    let tox = "[testenv]\ncommands = python -m shop.tests {posargs}";
    check(&[("tox.ini", tox), ("setup.py", ""), ("shop/tests/a_test.py", "")], &["tox -e py"]);
    check(&[("test/googletest-1.16.0/test/a_test.py", PYTEST_FILE)], &[]);
    check(&[("api/tests/test_a.py", PYTEST_FILE)], &["cd api && python3 -m pytest"]);
}

#[test]
fn type_and_format_checks_are_taken_where_configured() {
    check(
        &[("pyproject.toml", "[tool.mypy]\n[tool.black]"), ("shop/__init__.py", "")],
        &["black --check .", "mypy shop"],
    );
    check(
        &[("ruff.toml", "fix = true\n[format]")],
        &["ruff format --check", "ruff check --no-fix"],
    );
    check(&[("pyproject.toml", "# [tool.ruff]\n# pytest")], &[]);
    check(
        &[("Cargo.toml", ""), ("rustfmt.toml", "max_width = 80")],
        &["cargo fmt --all --check", "cargo test"],
    );
    check(&[("Cargo.toml", ""), ("rustfmt.toml", "wrap_comments = true")], &["cargo test"]);
    check(
        &[("package.json", r#"{"devDependencies": {"typescript": "5"}}"#), ("tsconfig.json", "{}")],
        &["npx --no-install tsc --noEmit"],
    );
    check_scripts(r#""format": "prettier --check .""#, &[], &["npm run format"]);
    check_scripts(r#""format": "some-formatter .""#, &[], &[]);
    check_scripts(r#""format:check": "prettier -c .""#, &[], &["npm run format:check"]);
}

#[test]
fn further_test_scripts_are_taken_unless_they_repeat_or_need_services() {
    check_scripts(
        r#""lint": "eslint .", "test:unit": "vitest", "test:coverage": "vitest --coverage""#,
        &[],
        &["npm run lint", "npm run test:unit"],
    );
    let files = ["unit/a.test.js", "api/b.test.js"];
    check_scripts(
        r#""test": "jest unit", "test:api": "jest api", "test:app": "playwright test""#,
        &files,
        &["npm test", "npm run test:api"],
    );
    check_scripts(
        r#""test": "pnpm run '/^test:/'", "test:types": "tsc", "test:spec": "jest""#,
        &["pnpm-lock.yaml"],
        &["pnpm test"],
    );
    check_scripts(r#""test": "jest", "test:unit": "jest unit""#, &files, &["npm test"]);
    check_scripts(
        r#""test": "run-s lint test:*", "lint": "eslint .", "test:api": "jest api""#,
        &files,
        &["npm test"],
    );
}

#[test]
fn watch_modes_are_switched_off() {
    for (script, expected) in [
        ("jest --watchAll", "npm run test -- --watchAll=false"),
        ("ng test", "npm run test -- --watch=false"),
        ("TZ=UTC vitest watch", "TZ=UTC npx --no-install vitest"),
        ("mocha -w 'test/*.js'", "npx --no-install mocha 'test/*.js'"),
        ("node --test --watch", "node --test"),
        ("jest --watchAll=false", "npm test"),
    ] {
        check_scripts(&format!(r#""test": "{script}""#), &[], &[expected]);
    }
    check_scripts(
        r#""test": "jest --watch""#,
        &["pnpm-lock.yaml"],
        &["pnpm run test --watch=false"],
    );
}

#[test]
fn nothing_that_rewrites_files_is_taken() {
    check_scripts(r#""lint": "eslint --fix .", "lint:ci": "eslint .""#, &[], &["npm run lint:ci"]);
    check_scripts(
        r#""pretest": "npm run format", "format": "prettier -w .", "test": "jest""#,
        &[],
        &["npx --no-install jest"],
    );
    check(&[("Makefile", "BLACK = black\nlint: format\nformat:\n\t@$(BLACK) .")], &[]);
    check(&[("Makefile", "lint:\n\tbundle exec standardrb --fix-unsafely")], &[]);
    check(&[("Makefile", "lint:\n\tblack --check .")], &["make lint"]);
    check(&[("Makefile", "lint:\n\t./tidy.sh"), ("tidy.sh", "cargo fmt")], &[]);
}

#[test]
fn scripts_that_call_one_another_in_a_circle_end_the_search() {
    check_scripts(r#""test": "npm run a -- x", "a": "npm test -- y""#, &[], &["npm test"]);
    check(&[("Makefile", "A = $(A) $(A)\ntest: test\n\t$(MAKE) test $(A)")], &["make test"]);
}

#[test]
fn packages_further_down_are_taken_but_not_fixtures_or_examples() {
    check(
        &[
            ("package.json", r#"{"scripts": {"lint": "eslint ."}}"#),
            ("backend/pyproject.toml", "[tool.pytest.ini_options]"),
            ("services/mail/go.mod", ""),
            ("examples/a/package.json", JEST),
            ("tests/projects/b/package.json", JEST),
            ("cli/templates/c/package.json", JEST),
            ("vendor/d/go.mod", ""),
            ("submodule/.git", ""),
            ("submodule/Cargo.toml", ""),
        ],
        &[
            "npm run lint",
            "cd services/mail && go vet ./...",
            "cd backend && python3 -m pytest",
            "cd services/mail && go test ./...",
        ],
    );
}

#[test]
fn a_suite_runs_once() {
    check(
        &[
            ("Makefile", "test:\n\tcd web && npm test"),
            ("web/package.json", JEST),
            ("web/a.test.js", ""),
        ],
        &["make test"],
    );
    check(
        &[("go.mod", ""), ("a_test.go", ""), ("Makefile", "test:\n\tgo test -race ./...")],
        &["go vet ./...", "go test ./..."],
    );
    for root_script in ["vitest", "turbo run test"] {
        let root = format!(r#"{{"workspaces": ["p/*"], "scripts": {{"test": "{root_script}"}}}}"#);
        check(
            &[("package.json", &root), ("p/a/package.json", JEST), ("p/a/a.test.js", "")],
            &["npm test"],
        );
    }
    check(
        &[
            ("pom.xml", "<project><modules><module> ./a </module></modules></project>"),
            ("a/pom.xml", ""),
            ("a/src/test/AIT.java", ""),
        ],
        &["mvn -B test"],
    );
}

#[test]
fn healthy_unittest_projects_pass_however_they_import_their_helpers() {
    for (folder, is_package, import) in [
        ("tests", true, "from .helpers import ONE"),
        ("tests", true, "from tests.helpers import ONE"),
        ("tests", true, "from helpers import ONE"),
        ("tests", false, "from .helpers import ONE"),
        ("tests", false, "from helpers import ONE"),
        ("tests/unit", false, "from helpers import ONE"),
    ] {
        let test = format!(
            "import unittest\n{import}\nclass A(unittest.TestCase):\n    def test_a(self): assert ONE"
        );
        let names =
            ["test_a.py", "helpers.py", if is_package { "__init__.py" } else { "other.py" }];
        let paths = names.map(|name| format!("{folder}/{name}"));
        let project = Project::of(&[(&paths[0], &test), (&paths[1], "ONE = 1"), (&paths[2], "")]);
        let results = project.run(&project.detected());
        assert_eq!(results.len(), 1);
        assert_eq!(results[0].outcome, CheckOutcome::Passed, "{results:?}");
        assert!(results[0].output.contains("Ran 1 test"), "{results:?}");
    }
}

#[test]
fn a_task_or_tool_that_is_not_there_is_not_guessed() {
    for (rakefile, expected) in [
        ("Rake::TestTask.new do |t|\nend", &["rake test"][..]),
        ("Rake::TestTask.new(:spec) do |t|\nend", &["rake spec"]),
        ("namespace :test do\n  Rake::TestTask.new('unit')\nend", &["rake test:unit"]),
        ("namespace :db do\nend\nMinitest::TestTask.create", &["rake test"]),
        ("# Rake::TestTask.new\n# task :test", &[]),
    ] {
        check(&[("Rakefile", rakefile), ("spec/a_spec.rb", "")], expected);
    }
    check(&[("Gemfile", ""), ("sorbet/config", ""), ("shard.yml", "")], &[]);
}

#[test]
fn r_julia_and_meson() {
    check(
        &[("DESCRIPTION", "Package: shop"), ("tests/testthat/test-cart.R", "")],
        &["Rscript -e 'testthat::test_local()'"],
    );
    check(
        &[("Project.toml", "name = 'Shop'"), ("test/runtests.jl", "")],
        &["julia --project=. -e 'using Pkg; Pkg.test()'"],
    );
    check(
        &[("meson.build", "subdir('t')"), ("t/meson.build", "test('cart', cart)")],
        &["meson setup --wrap-mode=nodownload build/wf-meson \
           && meson test -C build/wf-meson --print-errorlogs"],
    );
    check(&[("DESCRIPTION", "A shop"), ("Project.toml", "name = 'A'"), ("meson.build", "")], &[]);
}

#[test]
fn tests_that_use_ignored_output_come_after_its_build() {
    let manifest = r#"{"name": "shop", "main": "dist/index.js",
        "scripts": {"build": "tsc", "test": "node --test"}}"#;
    let built = &["npm run build", "npm test"][..];
    for (ignored, test, expected) in [
        ("dist", "require('../dist/cart')", built),
        ("/dist/", "import shop from '..'", built),
        ("dist", "import { cart } from 'shop/cart'", built),
        ("dist", "spawn('node', ['dist/cli.js'])", built),
        ("dist", "import shop from '../src'", &["npm test"]),
        ("dist\n/shop.js", "import shop from '../shop'", built),
        ("", "require('../dist/cart')", &["npm test"]),
    ] {
        check(
            &[("package.json", manifest), (".gitignore", ignored), ("test/a.test.js", test)],
            expected,
        );
    }
    let app = r#"{"dependencies": {"shop": "*"}, "scripts": {"test": "node --test"}}"#;
    check(
        &[
            ("package.json", r#"{"workspaces": ["p/*"]}"#),
            (".gitignore", "dist"),
            ("p/app/package.json", app),
            ("p/shop/package.json", manifest),
        ],
        &["npm run build --workspace ./p/shop", "npm run test --workspaces --if-present"],
    );
}
