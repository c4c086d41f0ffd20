//! The scripts of a JavaScript package or workspace.

use std::path::Path;

use globset::GlobBuilder;
use serde_json::Value;

use super::detect::{has, quote, read};

/// Each job, by the names that its script goes by.
const JOBS: [&[&str]; 3] =
    [&["lint"], &["typecheck", "type-check", "check-types"], &["test", "test:ci"]];

pub(super) fn commands(folder: &Path) -> Vec<String> {
    if !has(folder, &["package.json"]) {
        return Vec::new();
    }
    let (manager, members) = (manager(folder), members(folder));
    let own = |script: &&str| has_script(folder, script);
    let shared = |script: &&str| members.iter().any(|it| has_script(&folder.join(it), script));
    let command = |names: &[&str]| match names.iter().copied().find(own) {
        Some("test") if manager != "bun" => Some(format!("{manager} test")),
        Some(script) => Some(format!("{manager} run {script}")),
        None => names.iter().copied().find(shared).map(|script| in_every_member(folder, script)),
    };
    JOBS.into_iter().filter_map(command).collect()
}

/// If `command` runs a script in every member of the workspace: the script, and those that have it.
pub(super) fn members_running(root: &Path, command: &str) -> Option<(&'static str, Vec<String>)> {
    let script = JOBS.concat().into_iter().find(|it| in_every_member(root, it) == command)?;
    Some((
        script,
        members(root).into_iter().filter(|it| has_script(&root.join(it), script)).collect(),
    ))
}

pub(super) fn in_members(root: &Path, script: &str, members: &[String]) -> String {
    let each = |form: &dyn Fn(String) -> String, between: &str| {
        members.iter().map(|it| form(quote(&format!("./{it}")))).collect::<Vec<_>>().join(between)
    };
    match manager(root) {
        "npm" => format!("npm run {script} {}", each(&|it| format!("--workspace {it}"), " ")),
        "pnpm" => format!("pnpm {} run {script}", each(&|it| format!("--filter {it}"), " ")),
        other => each(&|it| format!("(cd {it} && {other} run {script})"), " && "),
    }
}

fn in_every_member(root: &Path, script: &str) -> String {
    match manager(root) {
        "pnpm" => format!("pnpm -r --if-present run {script}"),
        "bun" => format!("bun run --filter '*' {script}"),
        "yarn" if has(root, &[".yarnrc.yml"]) => format!("yarn workspaces foreach -A run {script}"),
        "yarn" => format!("yarn workspaces run {script}"),
        _ => format!("npm run {script} --workspaces --if-present"),
    }
}

fn manifest(folder: &Path) -> Value {
    serde_json::from_str(&read(folder, "package.json")).unwrap_or_default()
}

fn manager(folder: &Path) -> &'static str {
    let manifest = manifest(folder);
    let declared = manifest["packageManager"].as_str().and_then(|it| it.split('@').next());
    let known: [(_, &[_]); 4] = [
        ("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
        ("yarn", &["yarn.lock"]),
        ("bun", &["bun.lock", "bun.lockb"]),
        ("npm", &[]),
    ];
    (known.iter().find(|(name, _)| declared == Some(name)))
        .or_else(|| known.iter().find(|(_, files)| has(folder, files)))
        .map_or("npm", |(name, _)| name)
}

/// Whether the script exists, does something, and comes to an end.
fn has_script(folder: &Path, name: &str) -> bool {
    manifest(folder)["scripts"][name].as_str().is_some_and(|script| {
        let watches = script.split(' ').any(|word| matches!(word, "--watch" | "--watchAll"));
        !script.trim().is_empty() && !is_placeholder(script) && !watches
    })
}

pub(super) fn has_placeholder_test(folder: &Path) -> bool {
    manifest(folder)["scripts"]["test"].as_str().is_some_and(is_placeholder)
}

fn is_placeholder(script: &str) -> bool {
    pattern!(r#"^echo ["']?Error: no test specified["']? && exit 1$"#).is_match(script.trim())
}

/// The folders of the workspace's packages, from its root.
pub(super) fn members(root: &Path) -> Vec<String> {
    let manifest = manifest(root);
    let listed =
        manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
    let yaml = read(root, "pnpm-workspace.yaml");
    let from_yaml = (yaml.lines().skip_while(|line| !line.starts_with("packages:")).skip(1))
        .take_while(|line| !line.starts_with(char::is_alphabetic))
        .filter_map(|line| line.trim().strip_prefix('-')?.split(" #").next())
        .map(|pattern| pattern.trim().trim_matches(['"', '\'']));
    let (unwanted, wanted): (Vec<_>, Vec<_>) =
        (listed.into_iter().flatten().filter_map(Value::as_str))
            .chain(from_yaml)
            .partition(|pattern| pattern.starts_with('!'));
    if wanted.is_empty() {
        return Vec::new();
    }
    let matches = |patterns: &[&str], folder: &str| {
        patterns.iter().any(|pattern| {
            let pattern =
                pattern.trim_start_matches('!').trim_start_matches("./").trim_end_matches('/');
            let glob = GlobBuilder::new(pattern).literal_separator(true).build();
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(folder))
        })
    };
    let mut walk = ignore::WalkBuilder::new(root);
    walk.git_global(false).max_depth(Some(6)).filter_entry(|it| it.file_name() != "node_modules");
    let mut members: Vec<_> = (walk.build().flatten())
        .filter(|entry| entry.depth() > 1 && entry.file_name() == "package.json")
        .filter_map(|it| Some(it.path().parent()?.strip_prefix(root).ok()?.to_str()?.to_owned()))
        .filter(|folder| matches(&wanted, folder) && !matches(&unwanted, folder))
        .collect();
    members.sort();
    members
}
