//! The files in which a project tells agents how to work on it.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use anyhow::Result;
use wf_git::Repo;

use crate::Workspace;
use crate::checkout::folders_of;

/// These apply to their own folder and to all below it.
const IN_ANY_FOLDER: [&str; 4] = ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "GEMINI.md"];
const AT_THE_TOP: [&str; 7] = [
    "AGENTS.MD",
    "CLAUDE.MD",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
];
/// Files that include each other stop being followed here.
const MAX_FILES: usize = 50;

/// The name and text of each file in `tree` that applies to the project or to one of `files`,
/// outermost first. Paths are from the top of the work tree.
pub fn in_tree(
    workspace: &Workspace,
    repo: &Repo,
    tree: &str,
    files: &[String],
) -> Result<Vec<(String, String)>> {
    let mut wanted = candidates(workspace, files);
    let mut seen = BTreeSet::new();
    let mut found: Vec<(String, String)> = Vec::new();
    while !wanted.is_empty() && found.len() < MAX_FILES {
        let mut texts = repo.texts(tree, &wanted, |_| true)?;
        seen.extend(wanted.iter().cloned());
        for path in std::mem::take(&mut wanted) {
            let Some(text) = texts.remove(&path) else { continue };
            let references = references_in(&path, &text);
            let only_refers = !references.is_empty() && !text.trim().contains(char::is_whitespace);
            wanted.extend(references.into_iter().filter(|path| !seen.contains(path)));
            let is_new = found.iter().all(|(_, known)| *known != text);
            if is_new && !only_refers && !text.trim().is_empty() {
                found.push((path, text));
            }
        }
    }
    Ok(found)
}

/// The files that apply to the whole project and that `tree` lacks, as they are on disk now. Many
/// people keep their instructions out of git.
pub fn untracked(workspace: &Workspace, repo: &Repo, tree: &str) -> Result<Vec<(String, String)>> {
    let top = workspace.project.top();
    let mut on_disk = candidates(workspace, &[]);
    on_disk.retain(|path| top.join(path).is_file());
    let mut found: Vec<(String, String)> = Vec::new();
    for (path, entry) in repo.entries(tree, &on_disk)? {
        if entry.is_none()
            && let Ok(Some(text)) = wf_base::file::read_text(&top.join(&path))
            && found.iter().all(|(_, known)| *known != text)
        {
            found.push((path, wf_base::text::shorten(&text, 100_000)));
        }
    }
    Ok(found)
}

fn candidates(workspace: &Workspace, files: &[String]) -> Vec<String> {
    let root = workspace.path_from_top("");
    let mut folders = BTreeSet::new();
    for path in files.iter().chain([&root]) {
        folders.extend(folders_of(path));
    }
    let mut paths: Vec<_> =
        IN_ANY_FOLDER.iter().chain(&AT_THE_TOP).map(|it| it.to_string()).collect();
    for folder in folders {
        paths.extend(IN_ANY_FOLDER.iter().map(|name| format!("{folder}/{name}")));
    }
    paths
}

/// The files that `text` includes with `@path`, or that it points to if it is a symbolic link.
fn references_in(path: &str, text: &str) -> Vec<String> {
    let mut names: Vec<_> = text.split_whitespace().filter_map(|it| it.strip_prefix('@')).collect();
    if !text.contains(char::is_whitespace) {
        names.push(text);
    }
    let folder = Path::new(path).parent().unwrap_or(Path::new(""));
    let names = names.into_iter().map(|name| name.trim_end_matches(['.', ',', ')']));
    names.filter(|name| name.ends_with(".md")).filter_map(|name| resolve(folder, name)).collect()
}

/// `None` if `name` leads out of the work tree.
fn resolve(folder: &Path, name: &str) -> Option<String> {
    let mut path = folder.to_owned();
    for part in Path::new(name).components() {
        match part {
            Component::Normal(part) => path.push(part),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    path.to_str().map(str::to_owned)
}
