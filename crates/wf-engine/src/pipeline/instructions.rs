//! The files in which a project tells agents how to work on it.

use std::collections::BTreeSet;

use anyhow::Result;
use wf_base::{RepoPath, TreeId};
use wf_git::Repo;

use crate::Workspace;
use crate::checkout::Checkout;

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

/// The instructions for work on `files`, as they were before the work changed anything.
pub fn before_work(
    checkout: &Checkout<'_>,
    files: &[RepoPath],
    changed: &[RepoPath],
) -> Result<Vec<(String, String)>> {
    let Checkout { workspace, repo, .. } = checkout;
    let start = checkout.starting_tree()?;
    let mut found = match checkout.workflow {
        Some(workflow) => workflow.untracked_instructions.clone(),
        None => {
            let mut on_disk = untracked(workspace, repo, &start)?;
            // The work does not get to instruct its own reviewers.
            on_disk.retain(|(path, _)| !changed.iter().any(|it| is_or_holds(workspace, it, path)));
            on_disk
        }
    };
    found.extend(in_tree(workspace, repo, &start, files)?);
    Ok(found)
}

/// Whether the file at `path` is `changed`, lies below it, or is a link to it.
fn is_or_holds(workspace: &Workspace, changed: &str, path: &str) -> bool {
    let real = |path: &str| workspace.project.top().join(path).canonicalize().ok();
    real(path).zip(real(changed)).is_some_and(|(path, changed)| path.starts_with(changed))
}

/// The name and text of each file in `tree` that applies to the project or to one of `files`,
/// outermost first. Paths are from the top of the work tree.
fn in_tree(
    workspace: &Workspace,
    repo: &Repo,
    tree: &TreeId,
    files: &[RepoPath],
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
                found.push((path.into(), text));
            }
        }
    }
    Ok(found)
}

/// The files that apply to the whole project and that `tree` lacks, as they are on disk now. Many
/// people keep their instructions out of git.
pub fn untracked(
    workspace: &Workspace,
    repo: &Repo,
    tree: &TreeId,
) -> Result<Vec<(String, String)>> {
    let top = workspace.project.top();
    let mut on_disk = candidates(workspace, &[]);
    on_disk.retain(|path| top.join(path.to_path()).is_file());
    let mut found: Vec<(String, String)> = Vec::new();
    for (path, entry) in repo.entries(tree, &on_disk)? {
        if entry.is_none()
            && let Ok(Some(text)) = wf_base::file::read_text(&top.join(path.to_path()))
            && found.iter().all(|(_, known)| *known != text)
        {
            found.push((path.into(), wf_base::text::shorten(&text, 100_000)));
        }
    }
    Ok(found)
}

fn candidates(workspace: &Workspace, files: &[RepoPath]) -> Vec<RepoPath> {
    let in_root = workspace.path_from_top(IN_ANY_FOLDER[0]);
    let mut folders = BTreeSet::new();
    for path in files.iter().chain([&in_root]) {
        folders.extend(path.folders());
    }
    let mut paths: Vec<_> =
        IN_ANY_FOLDER.iter().chain(&AT_THE_TOP).map(|it| RepoPath::new(*it)).collect();
    for folder in folders {
        paths.extend(IN_ANY_FOLDER.iter().map(|name| folder.join(name)));
    }
    paths
}

/// The files that `text` includes with `@path`, or that it points to if it is a symbolic link.
fn references_in(path: &RepoPath, text: &str) -> Vec<RepoPath> {
    let mut names: Vec<_> = text.split_whitespace().filter_map(|it| it.strip_prefix('@')).collect();
    if !text.contains(char::is_whitespace) {
        names.push(text);
    }
    let names = names.into_iter().map(|name| name.trim_end_matches(['.', ',', ')']));
    names.filter(|name| name.ends_with(".md")).filter_map(|name| path.follow(name)).collect()
}
