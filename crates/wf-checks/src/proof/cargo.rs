//! Running some of a Cargo workspace's tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cargo_metadata::{Package, TargetKind};

use super::commands::Selection;
use crate::narrow::cargo_packages;
use crate::script::Step;

/// The arguments of one run for each target that holds `wanted` tests, and for their doc tests.
pub(super) fn runs(step: &Step<'_>, wanted: &[&Selection<'_>]) -> Option<Vec<Vec<String>>> {
    let root = step.folder.tree.root().on_disk().canonicalize().ok()?;
    let packages = cargo_packages(&step.folder.on_disk())?;
    let runs_docs = !step.has_argument(&["--lib", "--bins", "--tests", "--test", "--all-targets"]);
    let mut filters = BTreeMap::<(bool, Vec<String>), BTreeSet<String>>::new();
    for Selection { path, tests } in wanted {
        let (target, module) = cargo_target(&packages, &root.join(path))?;
        if tests.is_empty() {
            filters.entry((false, target.clone())).or_default().insert(module);
        }
        for test in tests.iter().filter(|test| !test.is_doc || (runs_docs && target[2] == "--lib"))
        {
            let docs = || [&target[..2], &["--doc".to_owned()]].concat();
            let target = if test.is_doc { docs() } else { target.clone() };
            filters.entry((test.is_doc, target)).or_default().insert(test.name().to_owned());
        }
    }
    let mut runs = Vec::new();
    for ((_, target), names) in filters {
        let mut arguments = [cargo_options(step), target, vec!["--".to_owned()]].concat();
        if !names.contains("") {
            arguments.extend(names);
        }
        // These may have tests run that are marked to be ignored, or one at a time.
        let for_tests = step.arguments.iter().skip_while(|word| *word != "--");
        let kept = pattern!("^--((include-)?ignored|test-threads=.*)$");
        arguments.extend(for_tests.filter(|word| kept.is_match(word)).cloned());
        runs.push(arguments);
    }
    Some(runs)
}

/// The step's arguments, without those that choose packages or targets.
fn cargo_options(step: &Step<'_>) -> Vec<String> {
    let mut options = Vec::new();
    let mut given = step.arguments.iter().take_while(|word| *word != "--");
    while let Some(word) = given.next() {
        if pattern!(r"^(-p|--(package|exclude|test|bin))$").is_match(word) {
            given.next();
        } else if !pattern!(r"^--(workspace|all|all-targets|lib|bins|tests|doc|examples|benches|(package|exclude)=.*)$").is_match(word) {
            options.push(word.clone());
        }
    }
    options
}

/// The options that choose the target that `file` is in, and the file's module there.
fn cargo_target(packages: &[Package], file: &Path) -> Option<(Vec<String>, String)> {
    let mut as_a_module = None;
    for package in packages {
        for target in package.targets.iter().filter(|target| target.test) {
            let start = target.src_path.as_std_path();
            let Ok(inside) = file.strip_prefix(start.parent()?) else { continue };
            let mut selection = vec!["-p".to_owned(), package.name.to_string()];
            match target.kind.first()? {
                kind @ (TargetKind::Test
                | TargetKind::Bin
                | TargetKind::Example
                | TargetKind::Bench) => {
                    selection.extend([format!("--{kind}"), target.name.clone()]);
                }
                _ => selection.push("--lib".to_owned()),
            }
            if start == file {
                return Some((selection, String::new()));
            }
            let inside = inside.to_str()?.trim_end_matches(".rs").trim_end_matches("/mod");
            let outermost = inside.split('/').next()?;
            let start_text = std::fs::read_to_string(start).ok()?;
            let declared = pattern!(r"\bmod (\w+)").captures_iter(&start_text);
            if declared.into_iter().any(|module| module[1] == *outermost) {
                as_a_module.get_or_insert((selection, format!("{}::", inside.replace('/', "::"))));
            }
        }
    }
    as_a_module
}
