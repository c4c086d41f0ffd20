//! Which commands are worth running for which work.

use std::path::Path;

use wf_state::Check;
use wf_state::settings::PreflightSettings;

use super::Script;
use super::coverage::is_runner;
use super::script::{Step, Trace};
use super::test_files::{is_in_test_folder, is_set_aside};
use super::tree::{Tree, file_name, parent};

/// Whether `path` is text for people, which no test is likely to read.
pub fn is_prose(path: &str) -> bool {
    let folder = parent(path);
    let is_markup = pattern!(r"\.(md|markdown|rst|adoc)$").is_match(path);
    let is_in_manual =
        folder.is_empty() || pattern!(r"(^|/)(docs?|\.github)(/|$)").is_match(folder);
    let is_well_known = pattern!(
        r"^(README|LICEN[CS]E|CHANGE(S|LOG)|NEWS|AUTHORS|CONTRIBUTING)(\.(txt|md|rst|adoc))?$"
    );
    // Markdown elsewhere may be a program's data, such as a prompt or a template.
    let is_for_people = (is_markup && is_in_manual)
        || (is_well_known.is_match(file_name(path)) && !is_set_aside(folder));
    is_for_people && !is_in_test_folder(folder)
}

/// Whether later commands may need what `script` writes. Linters and test runners leave nothing
/// of use.
pub fn may_build(script: &Script, root: &Path) -> bool {
    let tree = Tree::new(root);
    let steps = Trace::of(script.text(), &tree.root()).steps;
    steps.is_empty()
        || !steps.iter().all(|step| step.lints() || step.program() == "echo" || is_runner(step))
}

/// Whether `check` runs tests, and is not only a linter or a build.
pub fn runs_tests(check: &Check, root: &Path) -> bool {
    let tree = Tree::new(root);
    is_suite(&check.command, &Trace::of(&check.command, &tree.root()))
}

pub(super) fn is_suite(command: &str, trace: &Trace<'_>) -> bool {
    let only_lints = !trace.steps.is_empty() && trace.steps.iter().all(Step::lints);
    let is_named_so = pattern!(r"(?i)(^|[^a-z])(tests?|specs?)([^a-z]|$)").is_match(command)
        && !command.starts_with("test ");
    trace.steps.iter().any(is_runner)
        || (!only_lints && (is_named_so || !trace.test_tasks.is_empty()))
}

/// Whether `check` is too slow for every TODO, so that it waits for the last.
pub fn waits_for_last_todo(check: &Check, settings: &PreflightSettings) -> bool {
    let slow_script = pattern!(r"\btest:(integration|e2e|slow|acceptance|smoke|build|dist)\b");
    settings.final_commands.contains(&check.command)
        || (check.detected && slow_script.is_match(&check.command))
}

/// The folder that `check` works in, as in `cd web && npm test` or `make -C web test`.
pub fn folder_of(check: &Check) -> Option<String> {
    let written = folder_in(&check.command)?.as_str();
    let folder = shlex::split(written)?.pop().filter(|folder| !folder.contains(['$', '~', '*']))?;
    Some(folder.trim_start_matches("./").trim_end_matches('/').to_owned())
}

/// `check`, working in `folder` instead of [its own](folder_of).
pub fn moved_to(check: &Check, folder: &str) -> Check {
    let mut command = check.command.clone();
    if let Some(written) = folder_in(&check.command) {
        command.replace_range(written.range(), &super::script::quote_path(folder));
    }
    let command = command.strip_prefix("cd . && ").unwrap_or(&command).to_owned();
    Check { command, detected: check.detected }
}

fn folder_in(command: &str) -> Option<regex::Match<'_>> {
    let named = pattern!(
        r#"(?:^cd | -C | --(?:prefix|dir|directory|cwd)[ =]|\bpytest )('[^']+'|"[^"]+"|[\w.][^\s;&|]*)"#
    );
    named.captures(command)?.get(1)
}

/// Whether `check` could object to a Markdown or JSON file that no code reads. Test suites and
/// the tools of one programming language do not look at such files.
pub fn may_read_notes(check: &Check, root: &Path) -> bool {
    const ONLY_FOR_CODE: [&str; 18] = [
        "cargo",
        "go",
        "gofmt",
        "golangci-lint",
        "tsc",
        "vue-tsc",
        "mypy",
        "pyright",
        "flake8",
        "pylint",
        "black",
        "isort",
        "rubocop",
        "dotnet",
        "mix",
        "swift",
        "cmake",
        "echo",
    ];
    let tree = Tree::new(root);
    let trace = Trace::of(&check.command, &tree.root());
    let mut others = trace.steps.iter().filter(|step| !ONLY_FOR_CODE.contains(&step.program()));
    if is_suite(&check.command, &trace) {
        return others.any(Step::lints);
    }
    trace.steps.is_empty() || others.next().is_some()
}
