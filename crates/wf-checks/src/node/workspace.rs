//! The packages of an npm, pnpm, Yarn or Bun workspace.

use std::collections::BTreeSet;
use std::rc::Rc;

use globset::GlobMatcher;
use wf_base::path;
use wf_base::role::is_set_aside;

use super::{Manager, script};
use crate::script::{Trace, quote};
use crate::tree::{Folder, Tree, strings};

/// Patterns of which some select and others, written with a leading `!`, leave out.
#[derive(Default)]
struct Patterns {
    /// Those without wildcards are kept apart, because a command may name hundreds of members.
    exact: BTreeSet<String>,
    wanted: Vec<Rc<GlobMatcher>>,
    unwanted: Vec<Rc<GlobMatcher>>,
}

impl Patterns {
    fn add(&mut self, tree: &Tree, pattern: &str) {
        match pattern.strip_prefix('!') {
            Some(pattern) => self.unwanted.extend(tree.shared_glob(pattern)),
            None if pattern.contains(['*', '?', '[', '{']) => {
                self.wanted.extend(tree.shared_glob(pattern));
            }
            None => {
                let path = pattern.trim_start_matches("./").trim_end_matches('/');
                self.exact.insert(path.to_owned());
            }
        }
    }

    fn selects_nothing(&self) -> bool {
        self.exact.is_empty() && self.wanted.is_empty()
    }

    fn of_workspace(root: &Folder<'_>) -> Self {
        let manifest = root.document("package.json");
        let pnpm = root.document("pnpm-workspace.yaml");
        let lerna = root.document("lerna.json");
        let listed = &manifest["workspaces"];
        let mut patterns = Self::default();
        for list in [listed, &listed["packages"], &pnpm["packages"], &lerna["packages"]] {
            for pattern in strings(list) {
                patterns.add(root.tree, pattern);
            }
        }
        patterns
    }

    /// Whether a thing that goes by any of these names is selected.
    fn select(&self, names: &[&str]) -> bool {
        let matches = |glob: &Rc<GlobMatcher>| names.iter().any(|name| glob.is_match(name));
        let is_named = names.iter().any(|name| self.exact.contains(*name));
        (is_named || self.wanted.iter().any(matches)) && !self.unwanted.iter().any(matches)
    }
}

/// The packages of the workspace at `root`. There are none if it is not a workspace.
pub(crate) fn members<'t>(root: &Folder<'t>) -> Vec<Folder<'t>> {
    let patterns = Patterns::of_workspace(root);
    if patterns.selects_nothing() {
        return Vec::new();
    }
    let mut members = Vec::new();
    for manifest in root.files().iter().filter(|path| path::name(path) == "package.json") {
        let folder = path::folder(manifest);
        if folder != root.path && patterns.select(&[root.relative(folder)]) {
            members.push(root.tree.folder(folder));
        }
    }
    members
}

/// The root of the workspace that `package` is a member of.
pub(crate) fn root_of<'t>(package: &Folder<'t>) -> Option<Folder<'t>> {
    let mut above = package.ancestors().skip(1);
    above.find(|root| Patterns::of_workspace(root).select(&[root.relative(&package.path)]))
}

/// Whether a workspace above names `package` as one to leave out.
pub(crate) fn is_left_out(package: &Folder<'_>) -> bool {
    package.ancestors().skip(1).any(|root| {
        let unwanted = Patterns::of_workspace(&root).unwanted;
        unwanted.iter().any(|glob| glob.is_match(root.relative(&package.path)))
    })
}

/// The members that the filters select by name or by folder. With no filter, that is all of them.
pub(crate) fn matching<'t>(root: &Folder<'t>, filters: &[&str]) -> Vec<Folder<'t>> {
    let mut patterns = Patterns::default();
    for filter in filters {
        patterns.add(root.tree, filter.trim_end_matches("..."));
    }
    if patterns.selects_nothing() {
        patterns.add(root.tree, "**");
    }
    let mut members = members(root);
    members.retain(|member| {
        let manifest = member.document("package.json");
        let name = manifest["name"].as_str().unwrap_or_default();
        patterns.select(&[root.relative(&member.path), name, path::name(name)])
    });
    members
}

/// The members in which wf would run a script: it is there, is harmless, and is not an example's.
pub(crate) fn members_with<'t>(root: &Folder<'t>, name: &str) -> Vec<Folder<'t>> {
    let mut members = members(root);
    members.retain(|member| {
        script(member, name).is_some()
            && !is_set_aside(&member.path)
            && Trace::of(&format!("npm run {name}"), member).is_harmless()
    });
    members
}

/// The command that stands for running a script in the members. It stays the same as members come
/// and go, and [`in_members`] gives what is run in its place.
pub(crate) fn in_every_member(root: &Folder<'_>, name: &str) -> String {
    match Manager::of(root) {
        Manager::Npm => format!("npm run {name} --workspaces --if-present"),
        Manager::Pnpm => format!("pnpm -r --if-present run {name}"),
        Manager::Bun => format!("bun run --filter '*' {name}"),
        Manager::Yarn if root.has(".yarnrc.yml") => {
            format!("yarn workspaces foreach -A run {name}")
        }
        Manager::Yarn => format!("yarn workspaces run {name}"),
    }
}

/// The name of the script, if `command` is what [`in_every_member`] gives for it.
pub(crate) fn shared_script<'c>(root: &Folder<'_>, command: &'c str) -> Option<&'c str> {
    command.split(' ').find(|name| in_every_member(root, name) == command)
}

/// The command that runs a script in exactly these members.
pub(crate) fn in_members(root: &Folder<'_>, name: &str, members: &[Folder<'_>]) -> String {
    let paths: Vec<_> =
        members.iter().map(|member| quote(&format!("./{}", root.relative(&member.path)))).collect();
    match Manager::of(root) {
        Manager::Npm => format!("npm run {name} --workspace {}", paths.join(" --workspace ")),
        Manager::Pnpm => format!("pnpm --filter {} run {name}", paths.join(" --filter ")),
        other => {
            let run = other.run(name);
            let each: Vec<_> = paths.iter().map(|path| format!("(cd {path} && {run})")).collect();
            each.join(" && ")
        }
    }
}
