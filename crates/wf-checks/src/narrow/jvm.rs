//! Narrowing a command for the modules of a Maven or Gradle build.

use wf_base::path;

use super::affected::Packages;
use crate::script::quote;
use crate::tree::Folder;

/// Maven's own `-amd` would leave out what the dependents need in turn, so they are named.
pub(super) fn narrow_maven(
    command: &str,
    project: &Folder<'_>,
    changed: &[String],
) -> Option<String> {
    let suits_any_module =
        pattern!(r"^\S+( (-[BqVe]|-ntp|--batch-mode|--no-transfer-progress|clean|test|verify))+$");
    let modules = &project.pom().modules;
    let mut packages = Packages::new(project, modules.iter().cloned());
    let touched = packages.changed(changed).filter(|_| suits_any_module.is_match(command))?;
    // A module may have had another name, by which the others still know it.
    if changed.iter().any(|file| path::name(file) == "pom.xml") {
        return None;
    }
    let mut names = Vec::new();
    for module in modules {
        let text = project.join(module)?.read("pom.xml");
        let own = pattern!(r"(?s)<!--.*?-->|<parent>.*?</parent>").replace_all(&text, "");
        names.extend(artifacts(&own).next().map(|name| (name.to_owned(), module)));
    }
    for pom in project.files().iter().filter(|file| path::name(file) == "pom.xml") {
        let text = project.tree.read_once(pom);
        let managed = pattern!(r"(?s)<dependencyManagement>.*?</dependencyManagement>");
        let user = packages.holding(pom).unwrap_or_default();
        for artifact in artifacts(&managed.replace_all(&text, "")) {
            // A name with a property in it may be any module's.
            let may_be =
                |name: &str| name == artifact || name.contains('$') || artifact.contains('$');
            for (_, used) in names.iter().filter(|(name, _)| may_be(name)) {
                packages.note_use(&user, used);
            }
        }
    }
    let affected = packages.with_dependents(touched);
    // Naming a module that only gathers others would test none of them.
    if affected.iter().any(|it| project.join(it).is_none_or(|it| !it.pom().folders.is_empty())) {
        return None;
    }
    Some(format!("{command} -pl {} -am", quote(&Vec::from_iter(affected).join(","))))
}

fn artifacts(pom: &str) -> impl Iterator<Item = &str> {
    let elements = pattern!(r"<artifactId>\s*([^<\s]+)").captures_iter(pom);
    elements.filter_map(|it| Some(it.get(1)?.as_str()))
}

pub(super) fn narrow_gradle(
    command: &str,
    build: &Folder<'_>,
    changed: &[String],
) -> Option<String> {
    let suits_any_project = pattern!(r"^\S+( --(no-daemon|stacktrace|info|continue|offline))*$");
    let launch = command.strip_suffix(" test").filter(|it| suits_any_project.is_match(it))?;
    let settings = build.read_all(&["settings.gradle", "settings.gradle.kts"]);
    let mut projects = Vec::new();
    for line in settings.lines().filter(|line| pattern!(r"^\s*include[\s(]").is_match(line)) {
        for name in pattern!(r#"["']:?([\w:.-]+)["']"#).captures_iter(line) {
            projects.push(name[1].replace(':', "/"));
        }
    }
    let mut packages = Packages::new(build, projects.iter().cloned());
    let touched = packages.changed(changed)?;
    let scripts = pattern!(r"\.gradle(\.kts)?$|^(buildSrc|build-logic)/.*\.(kt|groovy|java)$");
    // `project(":a:b-c")` and `projects.a.bC` both come to `abc`.
    let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    let reference = pattern!(r#"\bproject\s*\(([^)]*)\)|\bprojects\.([\w.]+)"#);
    for file in build.files().iter().filter(|file| scripts.is_match(build.relative(file))) {
        // A script that is no known project's own may apply to any of them.
        let folder = build.relative(path::folder(file));
        let user = projects.iter().find(|it| *it == folder).map_or("", String::as_str);
        for found in reference.captures_iter(&build.tree.read_once(file)) {
            let name = plain(found.get(1).or(found.get(2))?.as_str());
            let is_known = projects.iter().any(|it| plain(it) == name);
            for used in projects.iter().filter(|it| !is_known || plain(it) == name) {
                packages.note_use(user, used);
            }
        }
    }
    let mut narrowed = launch.to_owned();
    for project in packages.with_dependents(touched) {
        // A project without tests may have no task of that name.
        if project.is_empty() || !build.has(&format!("{project}/src/test")) {
            return None;
        }
        narrowed += &format!(" :{}:test", project.replace('/', ":"));
    }
    Some(narrowed)
}
