//! Which commands are worth running for which work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use wf_state::Check;
use wf_state::settings::PreflightSettings;

use crate::Script;
use crate::coverage::is_runner;
use crate::script::{Step, Trace};
use crate::tree::Tree;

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

pub(crate) fn is_suite(command: &str, trace: &Trace<'_>) -> bool {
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
        command.replace_range(written.range(), &crate::script::quote_path(folder));
    }
    let command = command.strip_prefix("cd . && ").unwrap_or(&command).to_owned();
    Check { command, detected: check.detected }
}

/// What the work did to the folder of a command.
pub enum Whereabouts {
    /// Most of its files are in this folder.
    Moved(String),
    /// Its files are gone, or scattered.
    Removed,
    /// It was not there before the work either.
    Unknown,
}

/// Where the files of `folder` have gone. Every path is from the project's root.
pub fn whereabouts(folder: &str, deleted: &[&Path], added: &[&Path]) -> Whereabouts {
    let gone: BTreeSet<_> =
        deleted.iter().filter_map(|path| path.strip_prefix(folder).ok()).collect();
    if gone.is_empty() {
        return Whereabouts::Unknown;
    }
    let mut arrivals = BTreeMap::<&Path, usize>::new();
    for path in added {
        for above in path.ancestors().skip(1) {
            if path.strip_prefix(above).is_ok_and(|rest| gone.contains(rest)) {
                *arrivals.entry(above).or_default() += 1;
            }
        }
    }
    match arrivals.into_iter().max_by_key(|(_, count)| *count) {
        Some((new_folder, count)) if count * 2 > gone.len() => {
            Whereabouts::Moved(new_folder.to_string_lossy().into_owned())
        }
        _ => Whereabouts::Removed,
    }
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
