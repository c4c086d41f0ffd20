//! The commands of a Ruby project.

use super::Proposal;
use crate::test_files::Language;
use crate::tree::Folder;

pub(super) fn propose(folder: &Folder<'_>) -> Vec<Proposal> {
    if !folder.has_any(&["Gemfile", "Rakefile"]) {
        return Vec::new();
    }
    let mut manifests = folder.file_names();
    manifests.retain(|name| name.starts_with("Gemfile") || name.ends_with(".gemspec"));
    let gems = folder.read_all(&manifests);
    let bundled = if folder.has("Gemfile") { "bundle exec " } else { "" };
    let has_tests_in =
        |name: &str| folder.join(name).is_some_and(|it| it.has_tests(Language::Ruby));
    let mut proposals = Vec::new();
    if folder.has(".rubocop.yml") && gems.contains("rubocop") {
        proposals.push(Proposal::lint(format!("{bundled}rubocop")));
    }
    if folder.has("sorbet/config") && gems.contains("sorbet") {
        proposals.push(Proposal::lint(format!("{bundled}srb tc")));
    }
    let rakefile = folder.read("Rakefile");
    let uses_rspec = folder.has(".rspec") || gems.contains("rspec") || rakefile.contains("RSpec");
    if has_tests_in("spec") && uses_rspec {
        proposals.push(Proposal::test(format!("{bundled}rspec")));
    }
    if folder.has("bin/rails") && has_tests_in("test") {
        proposals.push(Proposal::test("bin/rails test"));
    } else if has_tests_in("test") || !uses_rspec {
        let mut tasks = test_tasks(&rakefile);
        if tasks.iter().any(|name| name == "test") {
            tasks = vec!["test".to_owned()];
        }
        proposals.extend(tasks.first().map(|name| Proposal::test(format!("{bundled}rake {name}"))));
    }
    proposals
}

/// The full names of the tasks that are a `TestTask`, or are called `test`.
fn test_tasks(rakefile: &str) -> Vec<String> {
    let namespace = pattern!(r#"^\s*namespace[ (]+[:"'](\w+)"#);
    let test_task = pattern!(
        r#"^[^#]*TestTask\.(?:new|create)(?:[ (]+(?:[:"']([\w:]+)|(\w+):)|(?:\(\))? *(?:do\b|\{|$))"#
    );
    let plain_task = pattern!(r#"^\s*task[ (]+(:test\b|["']test["']|test:)"#);
    let mut namespaces: Vec<(usize, String)> = Vec::new();
    let mut tasks = Vec::new();
    for line in rakefile.lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        namespaces.retain(|(outer, _)| *outer < indent);
        let prefix: String = namespaces.iter().map(|(_, name)| format!("{name}:")).collect();
        if let Some(found) = namespace.captures(line) {
            namespaces.push((indent, found[1].to_owned()));
        } else if let Some(found) = test_task.captures(line) {
            tasks.push(prefix + found.get(1).or(found.get(2)).map_or("test", |it| it.as_str()));
        } else if plain_task.is_match(line) {
            tasks.push(prefix + "test");
        }
    }
    tasks
}
