//! The ecosystems whose commands follow from a few files: Go, R, Meson, Elixir, Swift and others.

use super::{Proposal, Purpose};
use crate::script::quote;
use crate::test_files::Language;
use crate::tree::Folder;

pub(super) fn go(folder: &Folder<'_>) -> Vec<Proposal> {
    let packages = if folder.has("go.mod") {
        // An inner module without tests commonly only pins tools, and has nothing to vet.
        let is_inner = folder.enclosing(&["go.mod"]).is_some() || folder.name() == "tools";
        if is_inner && !folder.has_tests(Language::Go) {
            return Vec::new();
        }
        if folder.enclosing(&["go.work"]).is_some_and(|root| is_run_from_workspace(&root, folder)) {
            return Vec::new();
        }
        "./...".to_owned()
    } else {
        let modules = go_workspace_modules(folder);
        modules.iter().map(|it| quote(&format!("{it}/..."))).collect::<Vec<_>>().join(" ")
    };
    if packages.is_empty() {
        return Vec::new();
    }
    vec![
        Proposal::lint(format!("go vet {packages}")),
        Proposal::test(format!("go test {packages}")),
    ]
}

fn go_workspace_modules(folder: &Folder<'_>) -> Vec<String> {
    let workspace = folder.read("go.work");
    let used = pattern!(r"(?m)^\s*(?:use\s+)?(\./[^\s)]+)\s*(?://.*)?$").captures_iter(&workspace);
    used.map(|module| module[1].to_owned()).collect()
}

fn is_run_from_workspace(root: &Folder<'_>, module: &Folder<'_>) -> bool {
    !root.has("go.mod")
        && go_workspace_modules(root).iter().any(|path| root.join(path).as_ref() == Some(module))
}

pub(super) fn r(folder: &Folder<'_>) -> Vec<Proposal> {
    if !folder.read("DESCRIPTION").contains("Package:") || !folder.has("tests") {
        return Vec::new();
    }
    vec![Proposal::test(if folder.has("tests/testthat") {
        "Rscript -e 'testthat::test_local()'"
    } else {
        r#"R CMD check --no-manual -o "$(mktemp -d)" ."#
    })]
}

/// wf has a build folder of its own, in which Meson itself puts a `.gitignore`.
pub(super) fn meson(folder: &Folder<'_>) -> Vec<Proposal> {
    if !folder.has("meson.build") || folder.enclosing(&["meson.build"]).is_some() {
        return Vec::new();
    }
    let mut scripts = folder.files().iter().filter(|path| path.ends_with("meson.build"));
    if !scripts.any(|path| pattern!(r"(?m)^\s*test\s*\(").is_match(&folder.tree.read_once(path))) {
        return Vec::new();
    }
    let command = "meson setup --wrap-mode=nodownload build/wf-meson \
                   && meson test -C build/wf-meson --print-errorlogs";
    vec![Proposal::new(Purpose::SpareTest, command)]
}

pub(super) fn elixir(folder: &Folder<'_>) -> Vec<Proposal> {
    let umbrella = folder.enclosing(&["mix.exs"]);
    if !folder.has("mix.exs") || umbrella.is_some_and(|it| it.read("mix.exs").contains("apps_path"))
    {
        return Vec::new();
    }
    let mut proposals = Vec::new();
    if folder.has(".formatter.exs") {
        proposals.push(Proposal::lint("mix format --check-formatted"));
    }
    proposals.push(Proposal::test("mix test"));
    proposals
}

pub(super) fn bats(folder: &Folder<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for tests in ["test", "tests"].into_iter().filter_map(|name| folder.join(name)) {
        if tests.file_names().iter().any(|name| name.ends_with(".bats")) {
            proposals.push(Proposal::test(format!("bats {}", tests.name())));
        }
    }
    proposals
}

/// A manifest, a text that it must contain, a path that must be there, and the command. A
/// manifest's first match is taken.
const BY_MANIFEST: [(&str, &str, &str, &str); 12] = [
    ("Package.swift", "testTarget", "", "swift test"),
    ("build.sbt", "", "", "sbt test"),
    ("pubspec.yaml", "flutter_test:", "test", "flutter test"),
    ("pubspec.yaml", " test:", "test", "dart test"),
    ("build.zig", "\"test\"", "", "zig build test"),
    ("stack.yaml", "", "", "stack test"),
    ("dune-project", "", "", "dune test"),
    ("project.clj", "", "", "lein test"),
    ("gleam.toml", "", "test", "gleam test"),
    ("rebar.config", "", "", "rebar3 eunit"),
    ("shard.yml", "", "spec", "crystal spec"),
    ("Project.toml", "name", "test/runtests.jl", "julia --project=. -e 'using Pkg; Pkg.test()'"),
];

pub(super) fn is_manifest(name: &str) -> bool {
    BY_MANIFEST.iter().any(|(manifest, ..)| *manifest == name)
}

pub(super) fn by_manifest(folder: &Folder<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    let mut matched = "";
    for (manifest, needed, tests, command) in BY_MANIFEST {
        let is_there = folder.has(manifest) && folder.has(tests);
        if manifest != matched && is_there && folder.read(manifest).contains(needed) {
            matched = manifest;
            proposals.push(Proposal::test(command));
        }
    }
    proposals
}
