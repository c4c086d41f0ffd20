//! The packages that a change can break.

use std::collections::{BTreeMap, BTreeSet};

use wf_base::{Project, path};

use crate::tree::Folder;

/// The packages of one workspace, and which use which. Each goes by its folder, given from the
/// workspace's own.
pub(super) struct Packages<'a, 't> {
    workspace: &'a Folder<'t>,
    all: BTreeSet<String>,
    users: BTreeMap<String, BTreeSet<String>>,
}

impl<'a, 't> Packages<'a, 't> {
    pub fn new(workspace: &'a Folder<'t>, all: impl IntoIterator<Item = String>) -> Self {
        Self { workspace, all: all.into_iter().collect(), users: BTreeMap::new() }
    }

    /// The innermost package that holds `file`, which is given from the project's root.
    pub fn holding(&self, file: &str) -> Option<String> {
        let inside = self.workspace.holds(file).then(|| self.workspace.relative(file))?;
        let mut places = [inside].into_iter().chain(path::ancestors(inside)).chain([""]);
        places.find(|place| self.all.contains(*place)).map(str::to_owned)
    }

    /// Those that hold the `changed` paths. There is no result if nothing that matters changed, or
    /// if something outside the packages did. A package at the top counts as outside.
    pub fn changed(&self, changed: &[String]) -> Option<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for path in changed {
            match self.holding(path).filter(|package| !package.is_empty()) {
                Some(package) => _ = found.insert(package),
                None if affects_no_test(path) => {}
                None => return None,
            }
        }
        if found.is_empty() { None } else { Some(found) }
    }

    pub fn note_use(&mut self, user: &str, used: &str) {
        self.users.entry(used.to_owned()).or_default().insert(user.to_owned());
    }

    /// Notes the uses that no manifest has to declare: each quoted text in a file that `is_code`
    /// which is a relative path into a package, or for which `by_name` gives a package.
    pub fn note_uses_in_code(
        &mut self,
        is_code: impl Fn(&str) -> bool,
        by_name: impl Fn(&str) -> Option<String>,
    ) {
        for file in self.workspace.files().iter().filter(|file| is_code(file)) {
            let user = self.holding(file).unwrap_or_default();
            let text = self.workspace.tree.read_once(file);
            for quoted in pattern!(r#"["'`][\w@./~-]+["'`]"#).find_iter(&text) {
                let quoted = &text[quoted.start() + 1..quoted.end() - 1];
                let mut used = Vec::from_iter(by_name(quoted));
                if quoted.contains("../") {
                    // An import starts from its file, and a file that a test opens from the package.
                    for start in [path::folder(file), &self.workspace.path_of(&user)] {
                        let target = path::join(start, quoted.trim_start_matches('/'));
                        used.extend(target.and_then(|target| self.holding(&target)));
                    }
                }
                for used in used.iter().filter(|used| !used.is_empty()) {
                    self.note_use(&user, used);
                }
            }
        }
    }

    /// `packages`, and all that use them, directly or not. Code outside every package is `""`.
    pub fn with_dependents(&self, mut packages: BTreeSet<String>) -> BTreeSet<String> {
        let mut unvisited = Vec::from_iter(packages.clone());
        while let Some(package) = unvisited.pop() {
            for user in self.users.get(&package).into_iter().flatten() {
                if packages.insert(user.clone()) {
                    unvisited.push(user.clone());
                }
            }
        }
        packages
    }
}

fn affects_no_test(file: &str) -> bool {
    file.ends_with(".md") || Project::OWN.iter().any(|own| path::is_within(file, own))
}
