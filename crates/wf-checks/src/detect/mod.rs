//! Finds a project's tests and linters from its files, without running anything.
//!
//! The project's [CI](ci) comes first. Where it says nothing usable, each ecosystem proposes commands
//! for each folder, from the root downwards. [`Chosen`] refuses those that would rewrite files,
//! install or publish something, never end, or only repeat what is already run.

mod built;
mod cargo;
mod chosen;
mod ci;
mod cmake;
mod dotnet;
mod javascript;
mod jvm;
mod python;
mod ruby;
mod scripted;
mod simple;

use std::collections::BTreeSet;
use std::path::Path;

use wf_base::path;
use wf_state::Check;

use crate::script::Trace;
use crate::tree::{Folder, Tree};
use chosen::Chosen;
use ci::Ci;
use wf_base::role::{is_set_aside, may_hold_tests};

/// A command that an ecosystem offers for a folder.
struct Proposal {
    command: String,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// It builds, and other commands may need what it writes.
    Build,
    /// It builds, and is wanted only if CI does not show how the tests are run.
    SpareBuild,
    /// It lints, or checks types or formatting.
    Lint,
    /// It lints, and is wanted only if nothing else lints the folder.
    SpareLint,
    /// It runs tests. It is wanted unless other commands already run all its files.
    Test,
    /// It runs tests that its settings pick, so it is wanted whatever files it seems to run.
    DistinctTest,
    /// It runs tests, and is wanted only if it adds test files or nothing else tests the folder.
    SpareTest,
}

impl Proposal {
    fn new(purpose: Purpose, command: impl Into<String>) -> Self {
        Self { command: command.into(), purpose }
    }

    fn lint(command: impl Into<String>) -> Self {
        Self::new(Purpose::Lint, command)
    }

    fn test(command: impl Into<String>) -> Self {
        Self::new(Purpose::Test, command)
    }
}

/// The first of the commands that comes to an end and rewrites nothing.
fn first_harmless(
    folder: &Folder<'_>,
    commands: impl IntoIterator<Item = String>,
) -> Option<String> {
    commands.into_iter().find(|command| Trace::of(command, folder).is_harmless())
}

/// What a project states comes first, then its own recipes, and last what wf can only infer.
const ECOSYSTEMS: [fn(&Folder<'_>) -> Vec<Proposal>; 18] = [
    cargo::propose,
    javascript::propose,
    scripted::deno,
    simple::go,
    python::configured,
    jvm::propose,
    ruby::propose,
    scripted::php,
    dotnet::propose,
    simple::elixir,
    simple::by_manifest,
    simple::r,
    scripted::just,
    scripted::make,
    python::inferred,
    simple::meson,
    cmake::propose,
    simple::bats,
];

/// The commands that lint and test the project at `root`, for every ecosystem in it and for the
/// packages at any depth. Nothing is run to find them.
pub(crate) fn detect(root: &Path) -> Vec<Check> {
    let tree = Tree::new(root);
    let mut chosen = Chosen::default();
    let ci = Ci::of(&tree);
    for (folder, proposal) in ci.proposals() {
        chosen.consider(folder, proposal);
    }
    choose_in(&mut chosen, &ci, &tree, folders_with_manifests(&tree));
    if !chosen.has_tests() {
        // Python code often has no manifest at all.
        let tops = tree.tests().iter().filter_map(|test| test.path.split_once('/'));
        choose_in(&mut chosen, &ci, &tree, tops.map(|(top, _)| top).collect());
    }
    chosen.commands().into_iter().map(|command| Check { command, detected: true }).collect()
}

/// The linters of the project's CI that are left out, because something is not installed.
pub fn unavailable(root: &Path) -> Vec<String> {
    Vec::from_iter(Ci::of(&Tree::new(root)).unavailable)
}

/// The set is sorted, so each folder comes before those inside it.
fn choose_in<'t>(chosen: &mut Chosen<'t>, ci: &Ci<'t>, tree: &'t Tree, paths: BTreeSet<&str>) {
    for path in paths {
        // A package among tests is a fixture.
        if is_set_aside(path) || may_hold_tests(path) {
            continue;
        }
        let folder = tree.folder(path);
        for propose in ECOSYSTEMS {
            for proposal in propose(&folder) {
                if ci.leaves_room_for(&folder, &proposal) {
                    chosen.consider(&folder, proposal);
                }
            }
        }
    }
}

fn folders_with_manifests(tree: &Tree) -> BTreeSet<&str> {
    let manifest = pattern!(concat!(
        r"^(Cargo\.toml|package\.json|deno\.jsonc?|go\.(mod|work)|composer\.json|Gemfile|mix\.exs",
        r"|pyproject\.toml|setup\.(py|cfg)|(pytest|tox)\.ini|requirements.*\.txt|Pipfile|manage\.py",
        r"|pom\.xml|(build|settings)\.gradle(\.kts)?|.*\.slnx?|CMakeLists\.txt|meson\.build|DESCRIPTION",
        r"|(GNUm|M|m)akefile|[Jj]ustfile)$",
    ));
    let mut folders = BTreeSet::from([""]);
    for path in tree.files() {
        let name = path::name(path);
        if manifest.is_match(name) || simple::is_manifest(name) {
            folders.insert(path::folder(path));
        }
    }
    folders
}
