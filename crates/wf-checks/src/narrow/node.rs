//! Narrowing a script that runs in the members of a JavaScript workspace.

use std::collections::{BTreeMap, BTreeSet};

use wf_base::path;

use super::affected::Packages;
use crate::node::workspace;
use crate::tree::Folder;

const DEPENDENCY_LISTS: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// Members are named even for a whole run, which leaves out examples and placeholder scripts.
pub(super) fn narrow(command: &str, root: &Folder<'_>, changed: &[String]) -> Option<String> {
    let script = workspace::shared_script(root, command)?;
    let mut chosen = workspace::members_with(root, script);
    if chosen.is_empty() {
        return None;
    }
    if let Some(affected) = affected_members(root, changed) {
        let is_affected = |member: &Folder<'_>| affected.contains(root.relative(&member.path));
        if chosen.iter().any(is_affected) {
            chosen.retain(is_affected);
        }
    }
    Some(workspace::in_members(root, script, &chosen))
}

fn affected_members(root: &Folder<'_>, changed: &[String]) -> Option<BTreeSet<String>> {
    let members = workspace::members(root);
    let folder_of = |member: &Folder<'_>| root.relative(&member.path).to_owned();
    let mut packages = Packages::new(root, members.iter().map(folder_of));
    let touched = packages.changed(changed)?;
    // A member may have had another name, by which the others still know it.
    if changed.iter().any(|file| path::name(file) == "package.json") {
        return None;
    }
    let mut by_name = BTreeMap::new();
    for member in &members {
        let manifest = member.document("package.json");
        by_name.extend(manifest["name"].as_str().map(|it| (it.to_owned(), folder_of(member))));
    }
    // This reads an import such as `@shop/cart/total`, and a version such as `npm:cart@1`.
    let named = |text: &str| {
        let name = pattern!(r"^(?:\w+:)?((?:@[^/]+/)?[^/@]+)").captures(text)?;
        by_name.get(&name[1]).cloned()
    };
    for member in &members {
        let manifest = member.document("package.json");
        for (name, version) in
            DEPENDENCY_LISTS.iter().filter_map(|it| manifest[it].as_object()).flatten()
        {
            let version = version.as_str().unwrap_or_default();
            let target = version.rsplit(':').next().filter(|it| it.starts_with('.'));
            let by_path = target.and_then(|it| packages.holding(&member.join(it)?.path));
            for used in [named(name), named(version), by_path].into_iter().flatten() {
                packages.note_use(&folder_of(member), &used);
            }
        }
    }
    // Every member is linked at the top, so an import works without being declared.
    let code = pattern!(r"\.([cm]?[jt]sx?|vue|svelte|astro)$|(^|/)[tj]sconfig[^/]*\.json$");
    packages.note_uses_in_code(|file| code.is_match(file), named);
    let affected = packages.with_dependents(touched);
    // Shared code or settings at the top, such as an alias, may lead any member to it.
    (!affected.contains("")).then_some(affected)
}
