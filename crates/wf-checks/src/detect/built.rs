//! The build that a JavaScript package needs before its tests, because they use its ignored output.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Proposal, Purpose};
use crate::listing::is_ignored;
use crate::node::{Manager, depends_on, script, workspace};
use crate::script::Trace;
use crate::test_files::Language;
use crate::tree::Folder;

const USUAL_OUTPUTS: [&str; 4] = ["dist", "build", "lib", "out"];

/// The build that the tests of the package or workspace at `root` need.
pub(super) fn propose(root: &Folder<'_>) -> Option<Proposal> {
    let members = workspace::members(root);
    let mut needed = Vec::new();
    let mut purpose = Purpose::SpareBuild;
    for package in members.iter().chain([root]).filter(|it| build_script(it).is_some()) {
        if tests_use_output(package) {
            purpose = Purpose::Build;
        } else if !starts_in_output(package) || !members.iter().any(|it| uses(it, package)) {
            continue;
        }
        add_after_dependencies(package, &members, &mut needed, &mut BTreeSet::new());
    }
    let name = build_script(needed.last()?)?;
    let command = match build_script(root) {
        Some(name) => Manager::of(root).run(name),
        None => {
            needed.retain(|it| script(it, name).is_some());
            workspace::in_members(root, name, &needed)
        }
    };
    Some(Proposal::new(purpose, command))
}

fn build_script(package: &Folder<'_>) -> Option<&'static str> {
    ["build", "compile"].into_iter().find(|name| script(package, name).is_some())
}

fn uses(package: &Folder<'_>, other: &Folder<'_>) -> bool {
    other.document("package.json")["name"].as_str().is_some_and(|name| depends_on(package, name))
}

fn add_after_dependencies<'t>(
    package: &Folder<'t>,
    members: &[Folder<'t>],
    order: &mut Vec<Folder<'t>>,
    seen: &mut BTreeSet<String>,
) {
    if order.contains(package) || !seen.insert(package.path.clone()) {
        return;
    }
    for member in members.iter().filter(|it| uses(package, it)) {
        add_after_dependencies(member, members, order, seen);
    }
    order.push(package.clone());
}

/// The files that the manifest offers to those who import or run the package.
fn entry_points(package: &Folder<'_>) -> Vec<String> {
    let manifest = package.document("package.json");
    let mut left: Vec<_> = ["main", "module", "exports", "bin"].map(|key| &manifest[key]).into();
    let mut paths = Vec::new();
    while let Some(value) = left.pop() {
        match value {
            Value::String(path) => paths.push(path.trim_start_matches("./").to_owned()),
            Value::Object(table) => left.extend(table.values()),
            Value::Array(items) => left.extend(items),
            _ => {}
        }
    }
    paths
}

fn starts_in_output(package: &Folder<'_>) -> bool {
    entry_points(package).iter().any(|path| is_ignored(package, path))
}

/// Whether a test or a test script names ignored output, or imports the package that starts there.
fn tests_use_output(package: &Folder<'_>) -> bool {
    let entry_points = entry_points(package);
    let named = entry_points.iter().filter_map(|path| Some(path.split_once('/')?.0));
    let mut outputs: BTreeSet<_> = named.chain(USUAL_OUTPUTS).collect();
    outputs.retain(|name| is_ignored(package, &format!("{name}/index.js")));
    let starts_there = starts_in_output(package);
    if outputs.is_empty() && !starts_there {
        return false;
    }
    let is_output = |path: &str| outputs.contains(path.split('/').next().unwrap_or(path));
    let steps = Trace::of("npm run test", package).steps;
    let mut places = steps.iter().flat_map(crate::coverage::named_places);
    let manifest = package.document("package.json");
    let name = manifest["name"].as_str().unwrap_or_default();
    let mention = pattern!(r#"(\bfrom |\bimport |\b(?:require|import)\()?["'`]([\w@./-]+)["'`]"#);
    let mut asked = BTreeSet::new();
    let mut files =
        package.possible_tests().iter().filter(|it| it.language == Language::JavaScript);
    places.any(|place| is_output(place.trim_start_matches("./")))
        || files.any(|file| {
            let folder = package.tree.folder_of(&file.path);
            mention.captures_iter(&package.tree.read_once(&file.path)).any(|found| {
                let (is_import, path) = (found.get(1).is_some(), &found[2]);
                let target =
                    folder.join(path).filter(|it| path.starts_with('.') && package.holds(&it.path));
                let is_package = target.as_ref() == Some(package)
                    || wf_base::path::is_within(path, name) && !name.is_empty();
                let is_built_file = |it: &Folder<'_>| {
                    asked.insert(it.path.clone())
                        && is_ignored(
                            &it.tree.root(),
                            &format!("{}.js", it.path.trim_end_matches(".js")),
                        )
                };
                (is_import
                    && starts_there
                    && (is_package || target.as_ref().is_some_and(is_built_file)))
                    || target.is_some_and(|it| is_output(package.relative(&it.path)))
                    || (!is_import
                        && path.contains('/')
                        && is_output(path.trim_start_matches("./")))
            })
        })
}
