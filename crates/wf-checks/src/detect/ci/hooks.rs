//! The hooks of `.pre-commit-config.yaml`, as commands that only check. pre-commit itself would
//! fetch each hook's environment, and let formatters rewrite files.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde_json::Value;
use wf_base::path;

use super::expression::text_of;
use super::job::{Inner, Shell, quote};
use crate::script::{Step, quote_path};
use crate::tree::{Folder, strings};

pub(super) const SETTINGS: &str = ".pre-commit-config.yaml";

/// A longer list would be out of date with the next file that is added or removed.
const MOST_PLACES: usize = 24;

const PYTHON: &str = "py pyi";
const WEB: &str = "js jsx mjs cjs ts tsx css scss json md yaml yml html vue";

/// A hook's id, its command, and the extensions of the files that it is given. With `*` that is
/// every file, and with nothing the hook finds its own. All of these can be given a folder.
const KNOWN: [(&str, &str, &str); 37] = [
    ("ruff", "ruff check --force-exclude", PYTHON),
    ("ruff-check", "ruff check --force-exclude", PYTHON),
    ("ruff-format", "ruff format --check --force-exclude", PYTHON),
    ("black", "black --check", PYTHON),
    ("black-jupyter", "black --check", PYTHON),
    ("isort", "isort --check-only", PYTHON),
    ("flake8", "flake8", "py"),
    ("pylint", "pylint --recursive=y", "py"),
    ("pydocstyle", "pydocstyle", "py"),
    ("bandit", "bandit -r", "py"),
    ("mypy", "mypy", PYTHON),
    ("pyright", "pyright", PYTHON),
    ("codespell", "codespell", "*"),
    ("typos", "typos --force-exclude", "*"),
    ("yamllint", "yamllint", "yaml yml"),
    ("prettier", "npx --no-install prettier --check", WEB),
    ("eslint", "npx --no-install eslint", "js jsx"),
    ("stylua", "stylua --check", "lua"),
    ("stylua-github", "stylua --check", "lua"),
    ("actionlint", "actionlint", ""),
    ("golangci-lint", "golangci-lint run --new-from-rev=HEAD", ""),
    ("golangci-lint-full", "golangci-lint run", ""),
    ("go-vet", "go vet ./...", ""),
    ("fmt", "cargo fmt --check", ""),
    ("cargo-check", "cargo check", ""),
    ("clippy", "cargo clippy", ""),
    ("interrogate", "interrogate", "py"),
    ("autoflake", "autoflake --check -r", "py"),
    ("yamlfmt", "yamlfmt -lint", ""),
    ("ty", "ty check", ""),
    ("sphinx-lint", "sphinx-lint", "rst"),
    ("doc8", "doc8", "rst"),
    ("mdformat", "mdformat --check", "md"),
    ("markdownlint", "markdownlint", "md"),
    ("zizmor", "zizmor --offline .", ""),
    ("validate-pyproject", "validate-pyproject pyproject.toml", ""),
    ("pyproject-fmt", "pyproject-fmt --check pyproject.toml", ""),
];

/// As [`KNOWN`], for the tools that take only files.
const KNOWN_FOR_FILES: [(&str, &str, &str); 6] = [
    ("shellcheck", "shellcheck", "sh"),
    ("shfmt", "shfmt -d", "sh"),
    ("clang-format", "clang-format --dry-run -Werror", "c h cc cpp hpp"),
    ("taplo-format", "taplo format --check", "toml"),
    ("rstcheck", "rstcheck", "rst"),
    ("markdownlint-cli2", "markdownlint-cli2", "md"),
];

/// The commands of the hooks that `pre-commit run` would run.
pub(super) fn scripts<'t>(step: &Step<'t>, shell: &Shell<'t>) -> Vec<Inner<'t>> {
    let operands = step.operands(&["--hook-stage", "--color", "--from-ref", "--to-ref"]);
    if operands.first() != Some(&"run") || step.has_argument(&["-c", "--config"]) {
        return Vec::new();
    }
    let only = operands.get(1).copied().filter(|_| !step.has_argument(&["--files"]));
    of_stage(step.value_of(&["--hook-stage"]).unwrap_or("commit"), only, shell)
}

pub(super) fn of_stage<'t>(stage: &str, only: Option<&str>, shell: &Shell<'t>) -> Vec<Inner<'t>> {
    let mut shell = shell.clone();
    shell.folder = shell.folder.tree.root();
    let settings = shell.folder.document(SETTINGS);
    let skipped: Vec<_> = shell.get("SKIP").unwrap_or_default().split(',').collect();
    let mut scripts = Vec::new();
    for source in settings["repos"].as_array().into_iter().flatten() {
        for hook in source["hooks"].as_array().into_iter().flatten() {
            let id = hook["id"].as_str().unwrap_or_default();
            let stages = strings(hook.get("stages").unwrap_or(&settings["default_stages"]));
            let is_due = stages.is_empty()
                || stages
                    .iter()
                    .any(|it| it.trim_start_matches("pre-") == stage.trim_start_matches("pre-"));
            if is_due && !skipped.contains(&id) && only.is_none_or(|it| it == id) {
                let command = command(hook, source["repo"] == "local", &settings, &shell.folder);
                scripts.extend(command.map(|it| Inner::new(it, &shell)));
            }
        }
    }
    scripts
}

fn command(hook: &Value, is_local: bool, settings: &Value, root: &Folder<'_>) -> Option<String> {
    let known = KNOWN
        .iter()
        .chain(&KNOWN_FOR_FILES)
        .find(|(id, ..)| hook["id"] == *id)
        .filter(|_| !is_local);
    let entry = hook["entry"].as_str().map(str::trim).or(known.map(|it| it.1))?;
    if matches!(hook["language"].as_str(), Some("pygrep" | "fail" | "docker" | "docker_image")) {
        return None;
    }
    let mut arguments: Vec<_> =
        hook["args"].as_array().into_iter().flatten().map(|it| quote(&text_of(it))).collect();
    arguments.retain(|word| !word.starts_with("--") || !entry.split(' ').any(|it| it == word));
    if hook["id"] == "mypy" && !is_local && hook["args"].is_null() {
        arguments = vec!["--ignore-missing-imports --scripts-are-modules".to_owned()];
    }
    let command = only_checking(&format!("{entry} {}", arguments.join(" ")));
    let usual = known.map_or("*", |it| it.2);
    if hook["pass_filenames"] == false || usual.is_empty() {
        return Some(command);
    }
    let types = [strings(&hook["types"]), strings(&hook["types_or"])].concat();
    let mut extensions: Vec<_> = types.into_iter().flat_map(extensions_of).collect();
    let is_folder_tool = |(_, known, files): &&(&str, &str, &str)| {
        let program = known.trim_start_matches("npx --no-install ").split(' ').next();
        !files.is_empty() && command.split(' ').any(|word| Some(word) == program)
    };
    // A folder stands for all the files in it that the tool reads, whatever types the hook names.
    let reads = KNOWN.iter().find(is_folder_tool).map(|it| Vec::from_iter(it.2.split(' ')));
    if extensions.is_empty() {
        extensions = reads.clone().unwrap_or(usual.split(' ').collect());
    }
    let filter = |key: &str, default: &str| {
        let sources = [settings, hook].map(|it| it[key].as_str().filter(|it| !it.is_empty()));
        sources
            .map(|it| Regex::new(it.unwrap_or(default)).ok())
            .into_iter()
            .collect::<Option<Vec<_>>>()
    };
    let (wanted, unwanted) = (filter("files", "")?, filter("exclude", "^$")?);
    let is_given = |file: &str| {
        has_extension(file, &extensions)
            && wanted.iter().all(|it| it.is_match(file))
            && !unwanted.iter().any(|it| it.is_match(file))
    };
    let is_for_all =
        || [settings, hook].iter().all(|it| it["files"].is_null() && it["exclude"].is_null());
    let places = match reads {
        // Such files are commonly all hidden, and so not listed.
        Some(reads) if reads.contains(&"yml") && reads == extensions && is_for_all() => {
            vec![".".to_owned()]
        }
        Some(reads) => folders(root, &|file| has_extension(file, &reads), &is_given),
        None => patterns(root, &is_given),
    };
    (1..=MOST_PLACES).contains(&places.len()).then(|| format!("{command} {}", places.join(" ")))
}

/// A hook fails when it changes a file, so its check is the same tool in the mode that reports.
pub(super) fn only_checking(command: &str) -> String {
    let fixing = pattern!(
        r" (--(fix(-only)?|unsafe-fixes|show-fixes|exit-non-zero-on-\w+|write(-changes)?|in-place)|-[wi])\b(=\S+)?"
    );
    let command = format!("{} ", fixing.replace_all(command, "").trim());
    if pattern!(r"--(check|diff)").is_match(&command) {
        return command.trim().to_owned();
    }
    let formatter =
        pattern!(r"^((?:\S+ )*?(?:ruff format|black|isort|prettier|cargo(?: \+\S+)? fmt)) ");
    formatter.replace(&command, "$1 --check ").trim().to_owned()
}

fn extensions_of(kind: &str) -> Vec<&str> {
    match kind {
        "file" | "text" => Vec::new(),
        "python" => vec!["py", "pyi"],
        "javascript" => vec!["js", "mjs", "cjs"],
        "rust" => vec!["rs"],
        "ruby" => vec!["rb"],
        "shell" | "bash" => vec!["sh"],
        "markdown" => vec!["md"],
        "yaml" => vec!["yaml", "yml"],
        other => vec![other],
    }
}

fn has_extension(file: &str, extensions: &[&str]) -> bool {
    extensions == ["*"] || path::extension(file).is_some_and(|it| extensions.contains(&it))
}

/// The largest folders in which the tool reads only files that the hook is given, and the rest of
/// those files.
fn folders(
    root: &Folder<'_>,
    reads: &dyn Fn(&str) -> bool,
    is_given: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let (given, others): (Vec<_>, Vec<_>) =
        root.files().iter().filter(|file| reads(file)).partition(|file| is_given(file));
    let above = |file: &str| root.tree.folder_of(file).ancestors().map(|it| it.path);
    let mixed: BTreeSet<_> = others.into_iter().flat_map(|file| above(file)).collect();
    let whole = |file: &String| above(file).take_while(|it| !mixed.contains(it)).last();
    let mut places =
        BTreeSet::from_iter(given.iter().filter_map(|it| whole(it)).map(|it| quote_path(&it)));
    let loose =
        BTreeSet::from_iter(given.into_iter().filter(|it| whole(it).is_none()).map(String::as_str));
    places.extend(patterns(root, &|file| loose.contains(file)));
    Vec::from_iter(places)
}

/// The files that the hook is given, by patterns such as `bin/*.sh`, which stay right as files come
/// and go.
fn patterns(root: &Folder<'_>, is_given: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut kinds = BTreeMap::<_, Vec<&str>>::new();
    for file in root.files() {
        kinds.entry((path::folder(file), path::extension(file))).or_default().push(file);
    }
    let mut places = Vec::new();
    for ((folder, extension), files) in kinds {
        let (given, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| is_given(it));
        let folder = quote_path(folder);
        match extension.filter(|it| it.chars().all(char::is_alphanumeric)) {
            Some(extension) if others.is_empty() => places.push(format!("{folder}/*.{extension}")),
            Some(extension) if others.len() < given.len() => {
                let but: String =
                    others.iter().map(|it| format!(" ! -name {}", quote(path::name(it)))).collect();
                places.push(format!("$(find {folder} -maxdepth 1 -name '*.{extension}'{but})"));
            }
            _ => places.extend(given.into_iter().map(quote_path)),
        }
    }
    places
}
