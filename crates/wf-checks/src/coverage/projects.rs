//! What is run by the tools that test a package at a time: Cargo, Go, Maven, Gradle, .NET and Mix.

use std::collections::BTreeMap;

use wf_base::path;

use super::selection::{in_language, selected};
use crate::script::Step;
use crate::test_files::{Language, TestFile};
use crate::tree::{Folder, glob, strings};

pub(super) fn run_by<'t>(step: &Step<'t>) -> Option<Vec<&'t TestFile>> {
    let has_task = |names: &[&str]| {
        step.arguments.iter().any(|task| names.contains(&task.rsplit(':').next().unwrap_or(task)))
    };
    match (step.program(), step.subcommand()) {
        ("cargo", "test" | "nextest" | "llvm-cov" | "tarpaulin") => Some(cargo(step)),
        ("cargo", "hack") if step.has_argument(&["test"]) => Some(cargo(step)),
        ("go", "test") | ("gotestsum" | "ginkgo", _) => Some(go(step)),
        ("mvn" | "mvnw", _) if has_task(&["test", "package", "verify", "install"]) => {
            Some(maven(step))
        }
        ("gradle" | "gradlew", _) if has_task(&["test", "allTests", "check", "build"]) => {
            Some(gradle(step))
        }
        ("dotnet", "test") => Some(dotnet(step)),
        ("mix", "test" | "coveralls") => Some(mix(step)),
        _ => None,
    }
}

/// The tests in a language for whose folder `is_run` holds. It is asked once for each folder.
fn in_folders<'t>(
    step: &Step<'t>,
    language: Language,
    is_run: impl Fn(&Folder<'t>) -> bool,
) -> Vec<&'t TestFile> {
    let mut answers = BTreeMap::new();
    let mut tests = in_language(&step.folder, language);
    tests.retain(|test| {
        let folder = path::folder(&test.path);
        *answers.entry(folder).or_insert_with(|| is_run(&step.folder.tree.folder(folder)))
    });
    tests
}

fn cargo<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    let manifest_path = step.value_of(&["--manifest-path"]).unwrap_or("Cargo.toml");
    let Some(start) = step.folder.join(path::folder(manifest_path)) else {
        return Vec::new();
    };
    let manifest = start.document("Cargo.toml");
    let named = step.values_of(&["-p", "--package"]);
    let excluded = step.values_of(&["--exclude"]);
    let defaults = strings(&manifest["workspace"]["default-members"]);
    let defaults: Vec<_> = defaults.into_iter().filter_map(glob).collect();
    let is_whole_workspace = step.has_argument(&["--workspace", "--all"])
        || (manifest["package"].is_null() && defaults.is_empty());
    in_folders(step, Language::Rust, |folder| {
        let Some(package) = folder.nearest(&["Cargo.toml"]) else {
            return false;
        };
        let own_manifest = package.document("Cargo.toml");
        let name = own_manifest["package"]["name"].as_str().unwrap_or_default();
        if !named.is_empty() {
            named.contains(&name)
        } else if is_whole_workspace {
            let is_member = cargo_workspace_of(&package).is_some_and(|root| root == start);
            (package == start || is_member) && !excluded.contains(&name)
        } else if defaults.is_empty() {
            package == start
        } else {
            let path = if package == start { "." } else { start.relative(&package.path) };
            defaults.iter().any(|member| member.is_match(path))
        }
    })
}

/// The workspace above a Cargo package that it is a member of.
pub(crate) fn cargo_workspace_of<'t>(package: &Folder<'t>) -> Option<Folder<'t>> {
    let is_workspace = |folder: &Folder<'_>| folder.document("Cargo.toml")["workspace"].is_object();
    let root = package.ancestors().find(is_workspace)?;
    let manifest = root.document("Cargo.toml");
    let excluded = strings(&manifest["workspace"]["exclude"]);
    let is_excluded =
        excluded.iter().filter_map(|it| root.join(it)).any(|it| it.holds(&package.path));
    if root == *package || is_excluded { None } else { Some(root) }
}

fn go<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    let mut patterns = step.operands(&["-coverpkg", "-coverprofile", "-o"]);
    patterns.retain(|word| word.starts_with('.'));
    if patterns.is_empty() {
        let is_computed = step.program() != "go" || step.text.contains(['$', '`']);
        patterns.push(if is_computed { "./..." } else { "." });
    }
    in_folders(step, Language::Go, |folder| {
        patterns.iter().any(|pattern| {
            let Some(base) = step.folder.join(pattern.trim_end_matches("/...")) else {
                return false;
            };
            let is_below = pattern.ends_with("/...") && base.holds(&folder.path);
            *folder == base
                || (is_below && folder.nearest(&["go.mod"]) == base.nearest(&["go.mod"]))
        })
    })
}

fn maven<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    if step.arguments.iter().any(|word| word.starts_with("-DskipTests")) {
        return Vec::new();
    }
    let mut tests = in_folders(step, Language::Jvm, |folder| {
        folder.nearest(&["pom.xml"]).is_some_and(|module| is_built_by(&module, &step.folder))
    });
    // Integration tests run only in the phases after `test`.
    if !step.has_argument(&["verify", "install"]) {
        tests.retain(|test| !test.path.ends_with("IT.java"));
    }
    tests
}

/// Whether a chain of `<module>` entries leads from `project` to `module`.
pub(crate) fn is_built_by(module: &Folder<'_>, project: &Folder<'_>) -> bool {
    module == project
        || module
            .ancestors()
            .skip(1)
            .any(|above| above.pom().folders.contains(&module.path) && is_built_by(&above, project))
}

fn gradle<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    let settings = ["settings.gradle", "settings.gradle.kts"];
    let runs_every_kind = step.has_argument(&["check", "build", "allTests"]);
    let tasks = step.operands(&[]);
    let projects: Vec<_> =
        tasks.iter().map(|task| path::folder(&task.replace(':', "/")).to_owned()).collect();
    in_folders(step, Language::Jvm, |folder| {
        let in_project = |project: &String| {
            step.folder
                .join(project.trim_start_matches('/'))
                .is_some_and(|it| it.holds(&folder.path))
        };
        let source_set = pattern!(r"(?:^|/)src/(\w+Test)(/|$)").captures(&folder.path);
        let is_run = match source_set {
            // These need a device or an emulator.
            Some(name) if matches!(&name[1], "androidTest" | "androidInstrumentedTest") => false,
            Some(_) => runs_every_kind,
            None => !step.has_argument(&["allTests"]),
        };
        is_run
            && projects.iter().any(in_project)
            && folder.nearest(&settings) == step.folder.nearest(&settings)
    })
}

fn dotnet<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    let is_target = |name: &&str| pattern!(r"\.(slnx?|[cfv][sb]proj)$").is_match(name);
    let named = step.arguments.iter().map(String::as_str).find(is_target);
    let operands = step.operands(&["-c", "--configuration", "-f", "--framework"]);
    let named_folder = operands.get(1).and_then(|path| step.folder.join(path));
    let folder = named_folder.filter(|it| it.on_disk().is_dir()).unwrap_or(step.folder.clone());
    let target = match named {
        Some(path) => step.folder.join(path),
        None => folder.file_names().into_iter().find(is_target).and_then(|it| folder.join(it)),
    };
    let Some(target) = target else {
        return Vec::new();
    };
    let listing = target.tree.root().read(&target.path).replace('\\', "/");
    let is_solution = target.path.contains(".sln");
    // A solution may list projects that lie outside its own folder.
    let from_root = Step { folder: target.tree.root(), ..step.clone() };
    in_folders(&from_root, Language::DotNet, |folder| {
        dotnet_project_of(folder).is_some_and(|project| {
            let name = path::name(project);
            let is_listed =
                listing.contains(&format!("/{name}\"")) || listing.contains(&format!("\"{name}\""));
            project == target.path || (is_solution && is_listed)
        })
    })
}

/// The path of the .NET project file that a folder belongs to.
pub(crate) fn dotnet_project_of<'t>(folder: &Folder<'t>) -> Option<&'t str> {
    let mut files = folder.ancestors().flat_map(|above| above.own_files());
    files.find(|path| [".csproj", ".fsproj", ".vbproj"].iter().any(|end| path.ends_with(end)))
}

fn mix<'t>(step: &Step<'t>) -> Vec<&'t TestFile> {
    let is_umbrella = step.folder.read("mix.exs").contains("apps_path");
    let tests = in_folders(step, Language::Elixir, |folder| {
        let project = folder.nearest(&["mix.exs"]);
        let is_app = project.as_ref().and_then(Folder::parent) == step.folder.join("apps");
        project.is_some_and(|it| it == step.folder) || (is_umbrella && is_app)
    });
    // The word `test` is the task here, though a folder has the same name.
    let arguments = step.arguments.iter().skip(1).cloned().collect();
    selected(&Step { arguments, ..step.clone() }, tests, &[])
}
