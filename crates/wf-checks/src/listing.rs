//! Lists a project's files, reading each folder once and asking the system for nothing else.
//!
//! Starting a workflow waits for this. `ignore::Walk` makes six more system calls for each folder,
//! and `git ls-files` names files that are deleted or ignored.

use std::fs;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use wf_base::{git, role};

use crate::tree::Folder;

/// The files that are not hidden, ignored or other people's, as sorted paths from `root`.
pub(crate) fn files(root: &Path) -> Vec<String> {
    let Ok(root) = root.canonicalize() else { return Vec::new() };
    let top = root.ancestors().find(|it| it.join(".git").exists() || it.join(".jj").exists());
    let mut walk = Walk { is_in_repository: top.is_some(), ..Walk::default() };
    if let Some(top) = top {
        if let Some(git_dir) = git::git_dir(top) {
            walk.add_rules(&git::common_dir(&git_dir).join("info/exclude"));
        }
        let mut above = top.to_owned();
        for name in root.iter().skip(top.iter().count()) {
            walk.add_rules(&above.join(".gitignore"));
            above.push(name);
            walk.path += &format!("{}/", name.display());
        }
    }
    walk.root_length = walk.path.len();
    walk.enter(&root);
    walk.files
}

/// Whether the project's `.gitignore` files leave out `file`, which need not exist.
pub(crate) fn is_ignored(folder: &Folder<'_>, file: &str) -> bool {
    let Some(file) = folder.join(file).filter(|it| !it.is_root()) else { return false };
    let mut answers = file.ancestors().skip(1).filter_map(|above| {
        let mut rules = GitignoreBuilder::new(".");
        rules.add(above.on_disk().join(".gitignore"));
        let rules = rules.build().ok()?;
        let answer = rules.matched_path_or_any_parents(above.relative(&file.path), false);
        (!answer.is_none()).then(|| answer.is_ignore())
    });
    answers.next().unwrap_or(false)
}

#[derive(Default)]
struct Walk {
    is_in_repository: bool,
    /// Where the walk is, from the top of the work tree. A folder ends with a slash.
    path: String,
    /// How much of `path` leads to the project's root.
    root_length: usize,
    /// The rules in force, weakest first, each with how much of `path` leads to its folder.
    rules: Vec<(usize, Gitignore)>,
    files: Vec<String>,
}

impl Walk {
    fn enter(&mut self, folder: &Path) {
        let names = sorted_names(folder);
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let length = self.path.len();
        // It is a submodule, a repository of its own or a Python virtual environment.
        if length > self.root_length && (has(".git") || has(".git/") || has("pyvenv.cfg")) {
            return;
        }
        let rules_above = self.rules.len();
        if self.is_in_repository && has(".gitignore") {
            self.add_rules(&folder.join(".gitignore"));
        }
        for name in &names {
            self.path.truncate(length);
            self.path += name;
            match name.strip_suffix('/') {
                _ if self.is_left_out(name) => {}
                Some(name) if role::is_vendored_folder(name) => {}
                Some(name) => self.enter(&folder.join(name)),
                None => self.files.push(self.path[self.root_length..].to_owned()),
            }
        }
        self.rules.truncate(rules_above);
    }

    /// A rule that cannot be read is passed over, as git does.
    fn add_rules(&mut self, file: &Path) {
        let mut rules = GitignoreBuilder::new(".");
        rules.add(file);
        self.rules.extend(rules.build().map(|rules| (self.path.len(), rules)));
    }

    /// What is hidden is left out unless a rule names it as wanted.
    fn is_left_out(&self, name: &str) -> bool {
        let path = self.path.trim_end_matches('/');
        let is_folder = name.ends_with('/');
        let mut answers =
            self.rules.iter().rev().map(|(start, rules)| rules.matched(&path[*start..], is_folder));
        answers.find(|it| !it.is_none()).map_or(name.starts_with('.'), |it| it.is_ignore())
    }
}

/// A folder's name ends with a slash, so that it sorts as the paths in it do.
fn sorted_names(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if let (Ok(kind), Ok(name)) = (entry.file_type(), entry.file_name().into_string()) {
            names.push(if kind.is_dir() { name + "/" } else { name });
        }
    }
    names.sort_unstable();
    names
}
