//! Fits a detected command to the project as it is now. When in doubt, the whole command runs.

mod affected;
mod cargo;
mod go;
mod jvm;
mod node;

use wf_state::Check;

pub(crate) use self::cargo::cargo_packages;
use crate::tree::{Folder, Tree};

/// The shell text to run for `check`, covering at least the packages that hold the `changed` paths,
/// and their dependents. With none, it covers all.
pub(crate) fn command(check: &Check, tree: &Tree, changed: &[String]) -> String {
    if check.detected { fit(&check.command, tree, changed) } else { check.command.clone() }
}

/// As [`command`], for a detected command.
pub(crate) fn fit(whole: &str, tree: &Tree, changed: &[String]) -> String {
    let mut parts: Vec<_> = whole.split(" && ").collect();
    // The operator may be inside quotes or a subshell.
    if whole.contains('(') || parts.iter().any(|part| shlex::split(part).is_none()) {
        parts = whole.splitn(if whole.starts_with("cd ") { 2 } else { 1 }, " && ").collect();
    }
    let mut folder = tree.root();
    let mut fitted = Vec::new();
    for (position, part) in parts.iter().enumerate() {
        if part.starts_with("cd ") {
            let words = shlex::split(part).filter(|words| words.len() == 2);
            let Some(next) = words.and_then(|words| folder.join(&words[1])) else {
                return whole.to_owned();
            };
            folder = next;
            fitted.push(part.to_string());
        } else {
            // What follows a command may need all of its results.
            let is_last = position + 1 == parts.len();
            fitted.push(fit_one(part, &folder, if is_last { changed } else { &[] }));
        }
    }
    fitted.join(" && ")
}

fn fit_one(whole: &str, folder: &Folder<'_>, changed: &[String]) -> String {
    let assignments = pattern!(r#"^(env )?(\w+=("[^"]*"|'[^']*'|[^\s"'`(;&|\\])* +)*"#);
    let (assignments, command) = whole.split_at(assignments.find(whole).map_or(0, |it| it.end()));
    let fitted = match command.split(' ').next().unwrap_or_default() {
        "npm" | "pnpm" | "yarn" | "bun" if assignments.is_empty() => {
            node::narrow(command, folder, changed)
        }
        "cargo" => cargo::narrow(command, folder, changed),
        "go" => go::narrow(command, folder, changed),
        "mvn" | "./mvnw" => jvm::narrow_maven(command, folder, changed),
        "gradle" | "./gradlew" => jvm::narrow_gradle(command, folder, changed),
        program if pattern!(r"^\w[\w.+-]*$").is_match(program) => {
            virtual_environment(folder, program).map(|programs| format!("{programs}/{command}"))
        }
        _ => None,
    };
    format!("{assignments}{}", fitted.as_deref().unwrap_or(command))
}

/// The folder of programs in the closest virtual environment that has `program`. An environment is
/// ignored by git and may be made at any time, so it is looked for on each run.
fn virtual_environment(folder: &Folder<'_>, program: &str) -> Option<String> {
    for (levels_up, above) in folder.ancestors().enumerate() {
        for name in [".venv", "venv"] {
            if above.has(&format!("{name}/bin/{program}")) {
                return Some(format!("{}{name}/bin", "../".repeat(levels_up)));
            }
        }
    }
    None
}
