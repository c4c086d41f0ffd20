//! Fits a detected command to the project as it is now. When in doubt, the whole command runs.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use wf_base::process::{self, Options};
use wf_state::{Check, Project};

use super::detect::{has, names, quote, read};
use super::node;

/// The shell text to run for `check`, covering at least the packages that hold the `changed` paths.
pub(super) fn command(check: &Check, root: &Path, changed: Option<&[String]>) -> String {
    let whole = check.command.as_str();
    if !check.detected {
        return whole.to_owned();
    }
    if let Some((script, having)) = node::members_running(root, whole) {
        // Members are named even for a whole run, to leave out those with npm's placeholder script.
        let touched = changed.and_then(|changed| owners(changed, &node::members(root)));
        let narrowed =
            touched.map(|it| having.iter().filter(|m| it.contains(*m)).cloned().collect());
        let members = narrowed.filter(|it: &Vec<_>| !it.is_empty()).unwrap_or(having);
        return if members.is_empty() {
            whole.to_owned()
        } else {
            node::in_members(root, script, &members)
        };
    }
    let narrowed = changed.and_then(|changed| match whole.split(' ').next()? {
        "cargo" => cargo(whole, root, changed),
        "go" => go(whole, root, changed),
        "mvn" | "./mvnw" => maven(whole, root, changed),
        "gradle" | "./gradlew" => gradle(whole, root, changed),
        _ => None,
    });
    narrowed.or_else(|| in_virtual_env(whole, root)).unwrap_or_else(|| whole.to_owned())
}

/// The `packages` that hold the changed paths; `None` if any path that matters is outside them all.
fn owners(changed: &[String], packages: &[String]) -> Option<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for path in changed.iter().map(Path::new) {
        let is_inert = path.extension().is_some_and(|it| it == "md")
            || Project::OWN.iter().any(|own| path.starts_with(own));
        match packages.iter().filter(|it| path.starts_with(it)).max_by_key(|it| it.len()) {
            Some(package) if !package.is_empty() => drop(found.insert(package.clone())),
            _ if is_inert => {}
            _ => return None,
        }
    }
    Some(found).filter(|found| !found.is_empty())
}

fn cargo(whole: &str, root: &Path, changed: &[String]) -> Option<String> {
    let (before, after) = whole.split_once(" --workspace")?;
    let mut metadata = Command::new("cargo");
    metadata.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(root);
    let options = Options { timeout: Some(Duration::from_secs(10)), ..Options::default() };
    let listed: Value =
        serde_json::from_slice(&process::run(&mut metadata, options).ok()?.stdout).ok()?;
    let root = root.canonicalize().ok()?;
    let (folders, names): (Vec<_>, Vec<_>) = (listed["packages"].as_array()?.iter())
        .filter_map(|package| {
            let folder = Path::new(package["manifest_path"].as_str()?).parent()?;
            Some((folder.strip_prefix(&root).ok()?.to_str()?.to_owned(), package["name"].as_str()?))
        })
        .unzip();
    let touched = owners(changed, &folders)?;
    let chosen = folders.iter().zip(names).filter(|(folder, _)| touched.contains(*folder));
    let flags: String = chosen.map(|(_, name)| format!(" -p {}", quote(name))).collect();
    Some(format!("{before}{flags}{after}"))
}

fn go(whole: &str, root: &Path, changed: &[String]) -> Option<String> {
    let tool = whole.strip_suffix(" ./...")?;
    // `./...` leaves out nested modules and these names, so naming them would add failures.
    let is_package = |folder: &&Path| {
        let is_left_out = |part: &Path| {
            let name = part.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(['_', '.'])
                || matches!(&*name, "testdata" | "vendor")
                || (part != "" && has(&root.join(part), &["go.mod"]))
        };
        !folder.ancestors().any(is_left_out)
            && names(&root.join(folder)).iter().any(|name| name.ends_with(".go"))
    };
    let packages: Vec<_> = (changed.iter())
        .filter_map(|path| {
            Some(Path::new(path).ancestors().skip(1).find(is_package)?.to_str()?.to_owned())
        })
        .collect();
    let named = owners(changed, &packages)?.into_iter().map(|it| quote(&format!("./{it}/...")));
    Some(format!("{tool} {}", named.collect::<Vec<_>>().join(" ")))
}

fn maven(whole: &str, root: &Path, changed: &[String]) -> Option<String> {
    let pom = read(root, "pom.xml");
    let active = pattern!(r"(?s)<!--.*?-->|<profiles>.*?</profiles>").replace_all(&pom, "");
    let listed = pattern!(r"<module>\s*([^<\s]+)\s*</module>").captures_iter(&active);
    let modules: Vec<_> = listed.map(|module| module[1].to_owned()).collect();
    let touched = Vec::from_iter(owners(changed, &modules)?);
    // Naming a module that only gathers others would test none of them.
    let gathers = |module: &String| read(&root.join(module), "pom.xml").contains("<modules>");
    (!touched.iter().any(gathers)).then(|| format!("{whole} -pl {} -am", quote(&touched.join(","))))
}

fn gradle(whole: &str, root: &Path, changed: &[String]) -> Option<String> {
    let settings = read(root, "settings.gradle") + &read(root, "settings.gradle.kts");
    let included = settings.lines().filter(|line| pattern!(r"^\s*include[\s(]").is_match(line));
    let projects: Vec<_> = included
        .flat_map(|line| pattern!(r#"["']:?([\w:.-]+)["']"#).captures_iter(line))
        .map(|name| name[1].replace(':', "/"))
        .collect();
    let touched = owners(changed, &projects)?;
    let tasks: String =
        touched.iter().map(|it| format!(" :{}:test", it.replace('/', ":"))).collect();
    let all_have_tests = touched.iter().all(|project| has(&root.join(project), &["src/test"]));
    Some(format!("{}{tasks}", whole.strip_suffix(" test")?)).filter(|_| all_have_tests)
}

/// A virtual environment is ignored by git and may be made at any time, so it is not pinned.
fn in_virtual_env(whole: &str, root: &Path) -> Option<String> {
    let (prefix, command) = whole.split_at(whole.rfind(" && ").map_or(0, |at| at + " && ".len()));
    let folder = root.join(shlex::split(prefix)?.get(1).map_or("", String::as_str));
    let program = command.split(' ').next().filter(|it| matches!(*it, "python3" | "ruff"))?;
    let env = [".venv", "venv"]
        .into_iter()
        .find(|env| has(&folder, &[&format!("{env}/bin/{program}")]))?;
    Some(format!("{prefix}{env}/bin/{command}"))
}
