//! The ecosystems whose commands follow from a few files: Go, Ruby, Elixir, Swift and others.

use super::Proposal;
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

pub(super) fn ruby(folder: &Folder<'_>) -> Vec<Proposal> {
    if !folder.has_any(&["Gemfile", "Rakefile"]) {
        return Vec::new();
    }
    let mut manifests = folder.file_names();
    manifests.retain(|name| name.starts_with("Gemfile") || name.ends_with(".gemspec"));
    let gems = folder.read_all(&manifests);
    let bundled = if folder.has("Gemfile") { "bundle exec " } else { "" };
    let has_tests_in =
        |name: &str| folder.join(name).is_some_and(|it| it.has_tests(Language::Ruby));
    let rakefile = folder.read("Rakefile");
    let mut proposals = Vec::new();
    if folder.has(".rubocop.yml") && gems.contains("rubocop") {
        proposals.push(Proposal::lint(format!("{bundled}rubocop")));
    }
    if folder.has("sorbet/config") {
        proposals.push(Proposal::lint(format!("{bundled}srb tc")));
    }
    let uses_rspec = folder.has(".rspec") || gems.contains("rspec");
    if has_tests_in("spec") && (uses_rspec || !rakefile.contains("TestTask")) {
        proposals.push(Proposal::test(format!("{bundled}rspec")));
    }
    let test_task = pattern!(r#"TestTask|task[ (]+(:test\b|["']test["']|test:)"#);
    if folder.has("bin/rails") && has_tests_in("test") {
        proposals.push(Proposal::test("bin/rails test"));
    } else if test_task.is_match(&rakefile) && (has_tests_in("test") || !uses_rspec) {
        proposals.push(Proposal::test(format!("{bundled}rake test")));
    }
    proposals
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

/// A manifest, a text that it must contain, and the command. A manifest's first match is taken.
const BY_MANIFEST: [(&str, &str, &str); 11] = [
    ("Package.swift", "testTarget", "swift test"),
    ("build.sbt", "", "sbt test"),
    ("pubspec.yaml", "flutter_test:", "flutter test"),
    ("pubspec.yaml", " test:", "dart test"),
    ("build.zig", "\"test\"", "zig build test"),
    ("stack.yaml", "", "stack test"),
    ("dune-project", "", "dune test"),
    ("project.clj", "", "lein test"),
    ("gleam.toml", "", "gleam test"),
    ("rebar.config", "", "rebar3 eunit"),
    ("shard.yml", "", "crystal spec"),
];

pub(super) fn is_manifest(name: &str) -> bool {
    BY_MANIFEST.iter().any(|(manifest, ..)| *manifest == name)
}

pub(super) fn by_manifest(folder: &Folder<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    let mut matched = "";
    for (manifest, needed, command) in BY_MANIFEST {
        if manifest != matched && folder.has(manifest) && folder.read(manifest).contains(needed) {
            matched = manifest;
            proposals.push(Proposal::test(command));
        }
    }
    proposals
}
