//! Turns a command of CI into one for this machine, which fetches nothing and writes no report.

use wf_base::role::{is_set_aside, may_hold_tests};

use super::job::{Job, Shell, plain_words, unquote};
use super::{hooks, machine};
use crate::detect::python;
use crate::node::{Manager, workspace};
use crate::script::{Step, Trace};
use crate::tree::Folder;

/// The statement without the end that only sends its output somewhere, or passes its failure on.
pub(super) fn without_logging(statement: &str) -> String {
    let logging = pattern!(
        r#"( +2>&1| *\| *cs2pr.*| *\|&? *tee( -a)? +[^\s|;&]+| +>>? *[^\s|;&()]+| *\|\| *exit( [1-9$]\S*)?)+$"#
    );
    logging.replace(statement, "").into_owned()
}

/// Takes off what fetches a Python tool or picks its environment, and says if there was any.
pub(super) fn without_launcher(mut words: Vec<String>) -> (Vec<String>, bool) {
    let launcher = pattern!(
        r"^(uvx|(python3? -m )?(uv( tool)?|pipx|poetry|pdm|pipenv|rye) run|xvfb-run|time) "
    );
    let taking_value = pattern!(concat!(
        r"^(-[pws]|--(with(-\w+)?|(no-)?extra|(only-|no-)?group|python|package|from|spec",
        r"|resolution|env-file|prerelease|exclude-newer|index))$",
    ));
    let mut is_launched = false;
    while let Some(length) =
        launcher.find(&words.join(" ")).map(|it| it.as_str().matches(' ').count())
    {
        is_launched = true;
        words.drain(..length);
        while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
            let length = if taking_value.is_match(option) { 2 } else { 1 };
            words.drain(..length.min(words.len()));
        }
        if let Some(program) = words.first_mut() {
            *program = pattern!(r"(@|==).*").replace(&unquote(program), "").into_owned();
        }
    }
    (words, is_launched)
}

/// The command to run here. There is none if it needs another toolchain.
pub(super) fn command(
    words: Vec<String>,
    shell: &Shell<'_>,
    job: &mut Job<'_, '_>,
) -> Option<String> {
    let folder = &shell.folder;
    let needless_quotes = pattern!(r#"^"([\w./=-]+)"$"#);
    let words = words.iter().map(|word| needless_quotes.replace(word, "$1").into_owned());
    let mut text = without_reports(words.collect()).join(" ");
    for (written, local) in [
        (pattern!(r"^(\./)?\.?v?env/bin/"), ""),
        (pattern!(r" --shepherd\b| --install-types| --non-interactive| --depth[= ]\d+"), ""),
        // Each feature alone is a part of every set of them, which could take hours.
        (pattern!(r"--feature-powerset"), "--each-feature"),
        // CI fetches these for itself, and the person has them on the path if at all.
        (
            pattern!(
                r"^(go run \S+/(golangci-lint|staticcheck|gofumpt|goimports|revive|gotestsum)@\S+|(?:\$\(.*?\))?\S*/(golangci-lint|staticcheck|gotestsum|actionlint)) "
            ),
            "$2$3 ",
        ),
        (pattern!(r"^(python[\d.]* (-\w+ )*-I?m )?coverage run (\S+ )*?-m "), "python3 -m "),
        (pattern!(r"^python[\d.]* -Im "), "python3 -m "),
        (pattern!(r"^python[\d.]* "), "python3 "),
        (pattern!(r"^py\.test\b"), "pytest"),
        (
            pattern!(r"^(npx( --yes| -y| --no-install| --no)?( --)?|pnpm dlx|pnpx|bunx) "),
            "npx --no-install ",
        ),
        (pattern!(r"^((\./)?mvnw?( .*)?) install\b"), "$1 verify"),
    ] {
        text = written.replace_all(&text, local).into_owned();
    }
    if text.starts_with("go test ") && !text.contains("-run") {
        text = pattern!(r" -bench(mem\b|(time)?[= ]\S+)").replace_all(&text, "").into_owned();
    }
    if text.contains(" --exit-non-zero-on-f") {
        text = hooks::only_checking(&text);
    }
    let step = Trace::first_step(&text, folder)?;
    if !machine::is_node_program(folder, step.program()) && machine::is_on_path(step.program()) {
        text = text.trim_start_matches("npx --no-install ").to_owned();
    }
    if step.program() == "pyright" && !text.contains("--pythonpath") {
        text += &python::pyright_option(folder);
    }
    let first = text.split(' ').next().unwrap_or_default();
    if first == "cargo" {
        return cargo(&text, &step, job);
    }
    let runs_cargo = || Trace::of(&text, folder).steps.iter().any(|it| it.program() == "cargo");
    if !is_usual(toolchain_of(job, folder)) && runs_cargo() {
        return None;
    }
    if ["GOOS", "GOARCH", "CARGO_BUILD_TARGET"].iter().any(|name| is_foreign(shell.get(name))) {
        return None;
    }
    let is_runtime = matches!(first, "node" | "npm" | "npx" | "pnpm" | "yarn" | "bun");
    if shell.is_package_script && !is_runtime && machine::is_node_program(folder, first) {
        return Some(Manager::of(folder).exec(&text));
    }
    // uv keeps the environment in `.venv`, where it is found without uv, which would change it.
    let launcher = python::launcher(folder);
    let is_elsewhere = !machine::is_in_virtual_environment(folder, "python")
        && launcher.split(' ').next().is_some_and(|it| it != "uv" && machine::is_on_path(it));
    Some(if is_python_tool(&step) && is_elsewhere { format!("{launcher}{text}") } else { text })
}

fn is_foreign(target: Option<&str>) -> bool {
    let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let os = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    target.is_some_and(|it| !["", os, arch].contains(&it) && !machine::is_own_target(it))
}

pub(super) fn is_python_tool(step: &Step<'_>) -> bool {
    pattern!(concat!(
        r"^(python|py\.?test|unittest|coverage|ruff|black|isort|flake8|mypy|(based)?pyright|ty",
        r"|pylint|pyrefly|codespell|pycodestyle|pydocstyle|pyflakes|bandit|stubtest|tox|nox)$",
    ))
    .is_match(step.program())
}

/// Leaves out the options for reports, which wf reads in its own way, and for one share of a suite.
fn without_reports(words: Vec<String>) -> Vec<String> {
    let has = |pattern: &regex::Regex| words.iter().any(|word| pattern.is_match(word));
    let is_pytest = has(pattern!(r"^py\.?test$"));
    let measures = is_pytest && !has(pattern!("^--cov-fail-under"));
    let with_value = pattern!(
        r"^(--(junit-?xml|cov-report|shard|partition|basetemp)|junitfile|--?coverprofile)(=|$)"
    );
    let mut kept = Vec::new();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let is_share = is_pytest && pattern!(r"^--(splits|group)(=|$)").is_match(word);
        let is_coverage = measures && pattern!(r"^--(cov(-\w+)?(=|$)|no-cov)").is_match(word);
        if with_value.is_match(word) || is_share || is_coverage {
            let is_switch =
                word.contains('=') || pattern!("^--(cov-(branch|append)|no-cov)").is_match(word);
            words.next_if(|value| !is_switch && !value.starts_with('-'));
        } else if !unquote(word).is_empty()
            || kept.last().is_some_and(|it: &String| it.starts_with('-'))
        {
            kept.push(word.clone());
        }
    }
    kept.pop_if(|last| last == "--");
    kept
}

fn cargo(text: &str, step: &Step<'_>, job: &mut Job<'_, '_>) -> Option<String> {
    let text = pattern!(r"^cargo (\+\S+ )?").replace(text, "");
    let own_target = step.value_of(&["--target"]).filter(|it| machine::is_own_target(it));
    let text = match own_target {
        Some(_) => pattern!(r" --target[= ]\S+").replace(&text, ""),
        None => text,
    };
    let named = step.arguments.first().and_then(|word| word.strip_prefix('+'));
    let toolchain = named.unwrap_or(toolchain_of(job, &step.folder)).to_owned();
    if is_usual(&toolchain) {
        return Some(format!("cargo {text}"));
    }
    job.is_variant = true;
    if machine::has_rust_toolchain(&toolchain) {
        return Some(format!("cargo +{toolchain} {text}"));
    }
    // Tests and formatting come out the same with a later release, but lints do not.
    let is_steady =
        toolchain.starts_with(['1', '$']) && matches!(step.subcommand(), "test" | "fmt");
    is_steady.then(|| format!("cargo {text}"))
}

/// A toolchain that the project pins outranks the job's.
fn toolchain_of<'j>(job: &'j Job<'_, '_>, folder: &Folder<'_>) -> &'j str {
    let pins = |it: Folder<'_>| {
        it.has("rust-toolchain") || it.read("rust-toolchain.toml").contains("channel")
    };
    if folder.ancestors().any(pins) { "" } else { &job.rust_toolchain }
}

fn is_usual(toolchain: &str) -> bool {
    toolchain.is_empty() || toolchain.starts_with("stable")
}

/// Whether what the command itself names is here. What a task of the project needs is the
/// project's own business, except for a toolchain or a package that would be fetched.
pub(super) fn can_run(command: &str, trace: &Trace<'_>, folder: &Folder<'_>) -> bool {
    let fetches = |step: &Step<'_>| {
        let toolchain = step.arguments.first().and_then(|word| word.strip_prefix('+'));
        let is_fetched = step.launch.iter().any(|word| word == "npx" || word == "bunx");
        let targets =
            if step.program() == "cargo" { step.values_of(&["--target"]) } else { Vec::new() };
        toolchain.is_some_and(|it| !machine::has_rust_toolchain(it))
            || !targets.into_iter().all(machine::is_own_target)
            || (is_fetched && !machine::is_node_program(&step.folder, step.program()))
            || step.launch.iter().any(|word| word == "uvx")
    };
    let lacks_plugin = |step: &Step<'_>| {
        let own =
            ["test", "run", "build", "check", "clippy", "fmt", "doc", "rustdoc", "metadata", ""];
        step.program() == "cargo"
            && !own.contains(&step.subcommand())
            && !machine::is_on_path(&format!("cargo-{}", step.subcommand()))
    };
    // CI installs an example's packages in a step of its own, which the person has no cause to.
    let is_bare_example = (is_set_aside(&folder.path) || may_hold_tests(&folder.path))
        && folder.has("package.json")
        && !folder.has("node_modules")
        && workspace::root_of(folder).is_none();
    if is_bare_example || trace.steps.iter().any(|step| fetches(step) || lacks_plugin(step)) {
        return false;
    }
    let is_here = |program: &str| program.contains('/') || machine::should_have(folder, program);
    match (plain_words(command), Trace::first_step(command, folder)) {
        (Some(words), Some(step)) => {
            let is_module = words[0] == "python3" && step.lints();
            is_here(&words[0]) && (!is_module || is_here(step.program()))
        }
        _ => trace
            .steps
            .iter()
            .filter(|step| step.lints())
            .all(|step| step.folder.has("package.json") || is_here(step.program())),
    }
}

/// Whether a variable changes what the traced command finds. There is no answer for a variable of
/// the project's own.
pub(super) fn variable_matters(name: &str, value: &str, trace: &Trace<'_>) -> Option<bool> {
    let runs = |is_wanted: &dyn Fn(&Step<'_>) -> bool| Some(trace.steps.iter().any(is_wanted));
    let is_of_the_runner = pattern!(concat!(
        r"^(CI|PATH|HOME|TERM|OS|ENV|SKIP|PYTHON|GO|NODE|RUST|CARGO|CC|CXX|GO(PATH|PROXY|BIN|111MODULE))$",
        r"|^(CARGO|RUST|RUSTUP|RUSTC|PIP|UV|POETRY|TOX|NOX|NPM|YARN|GITHUB|GH|ACTIONS|LD|DYLD|BASH",
        r"|GIT|COVERAGE|CODECOV|COVERALLS|SCCACHE|PRE_COMMIT|TURBO|NX|HUSKY|DOTNET|MAVEN|GRADLE)(_|$)",
        r"|VERSION|MSRV|TOOLCHAIN|COLOR|CACHE|TOXENV|UNBUFFERED|INSTALL|UPDATE|BLESS|OVERWRITE|[a-z]",
    ));
    match name {
        // A value that names a place outside the project is of no use here, or worse.
        _ if value.is_empty() || pattern!(r"[$`]|://|^[/~]").is_match(value) => Some(false),
        "PYTHONPATH" => runs(&|it| !it.lints() || matches!(it.program(), "mypy" | "pylint")),
        "RUSTFLAGS" => runs(&|it| it.program() == "cargo" && it.subcommand() != "fmt"),
        "RUSTDOCFLAGS" => {
            runs(&|it| it.program() == "cargo" && matches!(it.subcommand(), "doc" | "test"))
        }
        "CGO_ENABLED" | "GOFLAGS" | "GOEXPERIMENT" | "GOWORK" => {
            runs(&|it| it.program().starts_with("go") && it.program() != "gofmt")
        }
        "NODE_OPTIONS"
        | "NODE_ENV"
        | "MIX_ENV"
        | "RAILS_ENV"
        | "MYPYPATH"
        | "PYTHONWARNINGS"
        | "DJANGO_SETTINGS_MODULE"
        | "TZ" => Some(true),
        _ if is_of_the_runner.is_match(name) => Some(false),
        _ => None,
    }
}
