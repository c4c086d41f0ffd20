//! The commands that are taken from a project's workflows and hooks.

use super::{JEST, PYTEST_FILE, check};

const WORKFLOW: &str = ".github/workflows/ci.yml";
const PYTHON: [(&str, &str); 3] = [
    (
        "pyproject.toml",
        "[dependency-groups]\ndev = ['pytest', 'ruff', 'mypy>=1']\n[tool.ruff]\n[tool.black]",
    ),
    ("shop/cart.py", ""),
    ("tests/test_cart.py", PYTEST_FILE),
];

/// Checks a project whose one workflow has these jobs, which are written in YAML's flow style.
#[track_caller]
fn check_jobs(files: &[(&str, &str)], jobs: &str, expected: &[&str]) {
    let workflow = format!("on: [pull_request]\njobs: {{{}}}", jobs.replace('\n', "\n "));
    check(&[files, &[(WORKFLOW, &workflow)]].concat(), expected);
}

#[track_caller]
fn check_script(files: &[(&str, &str)], script: &str, expected: &[&str]) {
    check_jobs(files, &format!("a: {{steps: [{{run: {script:?}}}]}}"), expected);
}

#[test]
fn ci_replaces_the_tables_and_keeps_its_arguments() {
    check_script(
        &PYTHON,
        "pip install -e .\n# Lint.\nuv run --group dev ruff check shop/ && \\\n python -m pytest -x --cov shop --junitxml=r.xml | tee log",
        &["ruff check shop/", "python3 -m pytest -x"],
    );
    check_script(&PYTHON, "pytest tests", &["pytest tests"]);
}

#[test]
fn the_tables_test_what_ci_does_not_or_cannot() {
    let web = [("web/package.json", JEST), ("web/a.test.js", "")];
    check_script(&[&PYTHON[..], &web].concat(), "pytest", &["pytest", "cd web && npm test"]);
    check_script(&PYTHON, "pytest -m slow", &["pytest -m slow", "python3 -m pytest"]);
    for needs in ["services: {db: {image: postgres}}", "env: {KEY: '${{ secrets.KEY }}'}"] {
        let job = format!("a: {{{needs}, steps: [{{run: mypy shop}}, {{run: pytest --live}}]}}");
        check_jobs(&PYTHON, &job, &["mypy shop", "python3 -m pytest"]);
    }
}

#[test]
fn only_workflows_that_a_pull_request_starts_count() {
    let tables = &["ruff check", "black --check .", "python3 -m pytest"][..];
    for (triggers, expected) in [
        ("pull_request", &["pytest -x"][..]),
        ("push", &["pytest -x"]),
        ("{push: {branches: [main]}}", tables),
        ("{push: {tags: ['v*']}}", tables),
        ("{pull_request: {types: [closed]}}", tables),
        ("[unclosed", tables),
    ] {
        let workflow = format!("on: {triggers}\njobs: {{a: {{steps: [{{run: pytest -x}}]}}}}");
        check(&[&PYTHON[..], &[(WORKFLOW, &workflow)]].concat(), expected);
    }
}

#[test]
fn steps_that_may_fail_or_do_not_run_here_are_left_out() {
    for job in [
        "steps: [{run: mypy shop, continue-on-error: true}]",
        "continue-on-error: true, steps: [{run: mypy shop}]",
        "steps: [{run: mypy shop || true}]",
        "runs-on: windows-latest, steps: [{run: mypy shop}]",
        "if: \"github.event_name == 'push' && !cancelled()\", steps: [{run: mypy shop}]",
        "steps: [{run: mypy shop, if: \"startsWith(github.ref, 'refs/tags/')\"}]",
        "steps: [{run: mypy shop, env: {KEY: '${{ secrets.KEY }}'}}]",
        "steps: [{run: 'mypy ${{ steps.changed.outputs.files }}'}]",
        "steps: [{run: mypy $FILES}]",
        "steps: [{run: SHOP=$BUILT mypy shop}]",
        "steps: [{run: cd /srv && mypy shop}]",
        "steps: [{run: nobody-has-this-lint shop}]",
        "steps: [{run: cargo +nightly-2001-01-01 clippy}]",
        "steps: [{run: cargo check --target wasm32-wasip1}]",
    ] {
        check_jobs(&PYTHON, &format!("a: {{steps: [{{run: pytest}}]}}, b: {{{job}}}"), &["pytest"]);
    }
}

#[test]
fn what_hides_in_a_task_is_never_run() {
    for hidden in [
        "npm publish",
        "pip install .",
        "git push",
        "prettier --write .",
        "sed -i s/a/b/ cart.js",
        "rm -rf ~/shop",
        "rm cart.js",
        "echo > cart.js",
        "echo $$(curl example.invalid)",
        "npx some-lint",
        "node send.js",
        "$(MAKE) missing",
        "some-program",
        "git diff --exit-code",
    ] {
        let makefile = format!("verify: prepare\n\tnode --test\nprepare:\n\t{hidden}");
        let files = [
            ("package.json", r#"{"scripts": {"check": "./verify.sh"}}"#),
            ("verify.sh", "make verify"),
            ("Makefile", &makefile),
            ("send.js", "execSync('npm publish')"),
            ("cart.js", ""),
        ];
        check_script(&files, "npm ci\nnpm run check", &["node --test"]);
    }
    check(&[("Makefile", "test:\n\t./run\n\tnpm publish")], &[]);
}

#[test]
fn a_task_that_is_understood_is_taken_whole_and_builds_come_first() {
    let manifest =
        r#"{"scripts": {"lint": "eslint .", "build": "rm -rf out && tsc", "unit": "jest"}}"#;
    check_script(
        &[("package.json", manifest)],
        "npm run lint; npm run build; npm run unit",
        &["npm run build", "npm run lint", "npm run unit"],
    );
    let format = "files=$(gofmt -l .)\nif [ -n \"$files\" ]; then exit 1; fi";
    check_script(&[], format, &[format]);
}

#[test]
fn a_matrix_of_versions_is_taken_once_and_one_of_packages_whole() {
    let versions = "a: {runs-on: '${{ matrix.os }}',
        strategy: {matrix: {os: [windows-latest, ubuntu-latest], flags: [-race, ''], go: [1, 2]}},
        steps: [{run: 'go test ${{ matrix.flags }} ./...'}, {run: go vet ./..., if: matrix.go == 2}]}";
    check_jobs(&[("go.mod", "")], versions, &["go vet ./...", "go test ./..."]);
    let packages = "a: {strategy: {matrix: {include: [{dir: a}, {dir: b}]}},
        defaults: {run: {working-directory: '${{ matrix.dir }}'}},
        env: {TZ: UTC, FORCE_COLOR: 1, UNUSED: x}, steps: [{run: npm test}]}";
    check_jobs(
        &[("a/package.json", JEST), ("b/package.json", JEST)],
        packages,
        &["cd a && TZ=UTC npm test", "cd b && TZ=UTC npm test"],
    );
}

#[test]
fn local_workflows_and_actions_are_followed() {
    let called = "on: {workflow_call: {inputs: {folder: {default: tests}}}}
jobs: {a: {steps: [{uses: ./.github/check, with: {path: '${{ inputs.folder }}'}}]}}";
    let action = "runs: {steps: [{run: 'pytest ${{ inputs.path }}', shell: bash},
  {uses: astral-sh/ruff-action@v3, with: {src: shop}}, {uses: ./.github/check, if: false}]}";
    let files = [(".github/workflows/called.yml", called), (".github/check/action.yml", action)];
    check_jobs(
        &[&PYTHON[..], &files].concat(),
        "a: {uses: ./.github/workflows/called.yml}",
        &["ruff check shop", "pytest tests"],
    );
}

#[test]
fn tox_and_nox_give_their_commands_without_their_installs() {
    let tox = "[tox]\nenvlist = py{311,312},lint\n[testenv]\ncommands =\n  !lint: pytest {posargs:tests}\n  \
               lint: mypy shop\n  - ruff check\n[testenv:other]\ncommands = ruff check";
    let nox = "@nox.session\ndef tests(session):\n    session.install('.')\n    \
               options = ['-x']\n    session.run('pytest', *options, *session.posargs)\n";
    let files = [&PYTHON[..], &[("tox.ini", tox), ("noxfile.py", nox)]].concat();
    check_script(&files, "tox", &["mypy shop", "pytest tests"]);
    check_script(&files, "uvx tox -e py -- -x", &["pytest -x"]);
    check_script(&files, "pipx run nox -s tests", &["pytest -x"]);
}

#[test]
fn hooks_only_check_and_keep_to_their_files() {
    let hooks = "exclude: ^old/\nrepos:\n- repo: elsewhere\n  hooks:\n  - {id: ruff, args: [--fix]}\n  \
                 - {id: ruff-format, files: ^shop/}\n  - id: trailing-whitespace\n  \
                 - {id: mypy, stages: [manual]}";
    let files = [&PYTHON[..], &[(".pre-commit-config.yaml", hooks), ("old/a.py", "")]].concat();
    let expected = [
        "ruff check --force-exclude shop tests",
        "ruff format --check --force-exclude shop",
        "python3 -m pytest",
    ];
    check(&files, &expected);
    check_jobs(&files, "a: {steps: [{uses: pre-commit/action@v3}]}", &expected);
    check_script(&files, "mypy shop", &["mypy shop", "python3 -m pytest"]);
}

#[test]
fn the_tasks_of_other_runners_are_opened() {
    let manifest = "[project]\ndependencies = ['ruff', 'mypy']\n\
                    [tool.poe.tasks]\nall.sequence = [{cmd = 'ruff check a'}, {ref = 'unit'}]\nunit = 'pytest'\n\
                    [tool.hatch.envs.types.scripts]\ncheck = 'mypy {args:a}'";
    let taskfile = "tasks: {test: {deps: [get], cmds: ['go test {{.ALL}}']}, get: {cmds: [go get x]}}\nvars: {ALL: ./...}";
    check_script(
        &[("pyproject.toml", manifest), ("Taskfile.yml", taskfile)],
        "uv run poe all\nhatch run types:check\ntask test",
        &["ruff check a", "mypy a", "pytest", "go test ./..."],
    );
}

#[test]
fn benchmarks_and_other_targets_stay_out_of_the_checks() {
    let makefile = "DIRS = . a\nwasi:\n\tcargo test --target=wasm32-wasip1\nbench:\n\tgo test ./a\n\
                    vet:\n\t$(foreach it,$(DIRS),(cd $(it) && go vet) &&) true";
    check_script(
        &[("Makefile", makefile), ("a/a.go", "")],
        "make wasi\nmake bench\nmake vet\ngo test -bench . -benchmem ./...",
        &["make vet", "go test ./..."],
    );
}

#[test]
fn a_matrix_of_scripts_is_taken_whole() {
    let manifest = r#"{"scripts": {"unit": "jest", "edge": "jest --env edge"}}"#;
    let job = "a: {strategy: {matrix: {node: [20, 22], task: [unit, edge]}},
        steps: [{run: 'npm run ${{ matrix.task }}'}]}";
    check_jobs(&[("package.json", manifest)], job, &["npm run unit", "npm run edge"]);
}

#[test]
fn a_dependency_is_trusted_in_a_check_and_not_in_a_build() {
    let manifest = r#"{"devDependencies": {"kit": "1"},
        "scripts": {"lint:all": "kit look", "lint:sync": "kit sync", "build": "kit", "other": "kit x",
        "lint:docs": "kit --output=README.md"}}"#;
    let script =
        "npm run lint:all; npm run lint:sync; npm run build; npm run other; npm run lint:docs";
    let job = format!("lint: {{steps: [{{run: {script:?}}}]}}");
    check_jobs(&[("package.json", manifest), ("README.md", "")], &job, &["npm run lint:all"]);
}

#[test]
fn pyright_is_shown_the_virtual_environment() {
    let files = [(".venv/bin/python", ""), (".venv/bin/pyright", "")];
    check_script(&files, "pyright shop", &["pyright shop --pythonpath .venv/bin/python"]);
}
