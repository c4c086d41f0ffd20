//! The commands of .NET solutions, and of test projects that are in none.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use wf_base::path;
use wf_base::role::is_set_aside;

use super::{Proposal, Purpose};
use crate::coverage::dotnet_project_of;
use crate::script::quote_path;
use crate::test_files::Language;
use crate::tree::Folder;

pub(super) fn propose(folder: &Folder<'_>) -> Vec<Proposal> {
    let mut solutions = folder.file_names();
    solutions.retain(|name| is_solution(name) && !is_for_native_code(&folder.read(name)));
    // The fullest solution comes first, so that partial ones are seen to add nothing.
    solutions.sort_by_key(|name| Reverse(folder.read(name).matches("proj\"").count()));
    let mut proposals = Vec::new();
    for solution in solutions {
        let purpose = if proposals.is_empty() { Purpose::Test } else { Purpose::SpareTest };
        proposals.push(Proposal::new(purpose, command(folder, "--solution", solution)));
    }
    let has_solution = |path: &String| is_solution(path) && !is_set_aside(path::folder(path));
    if folder.is_root() && !folder.files().iter().any(has_solution) {
        let folders: BTreeSet<_> =
            folder.tests(Language::DotNet).map(|it| path::folder(&it.path)).collect();
        let projects: BTreeSet<_> =
            folders.iter().filter_map(|it| dotnet_project_of(&folder.tree.folder(it))).collect();
        for project in projects {
            proposals.push(Proposal::test(command(folder, "--project", project)));
        }
    }
    proposals
}

fn is_solution(name: &str) -> bool {
    name.ends_with(".sln") || name.ends_with(".slnx")
}

/// With Microsoft.Testing.Platform, `dotnet test` takes its target only through an option.
fn command(folder: &Folder<'_>, option: &str, target: &str) -> String {
    let target = quote_path(target);
    if folder.ancestors().any(|it| it.read("global.json").contains("Microsoft.Testing.Platform")) {
        format!("dotnet test {option} {target}")
    } else {
        format!("dotnet test {target}")
    }
}

/// Visual Studio also has solutions for C++, which `dotnet` cannot build.
fn is_for_native_code(solution: &str) -> bool {
    pattern!(r"\.vcx?proj").is_match(solution) && !pattern!(r"\.(cs|fs|vb)proj").is_match(solution)
}
