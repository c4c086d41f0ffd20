//! Keeps builds and tests working: their output folders and their tools' caches stay writable.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::ignored::Ignored;
use super::{Confinement, Layout};
use crate::act::{Act, Deed};
use crate::programs::lists;
use crate::{Context, paths};

const NODE: &str = "npm npx pnpm yarn bun vite vitest jest tsc next";
const GRADLE: &str = "gradle gradlew";
/// Programs that may start any tool.
const RUNNERS: &str = "make gmake just task";

/// Output folders, the files that mark a package which has them, and the programs that make them.
/// A folder that exists is opened for any command; a missing one is made for those programs.
#[rustfmt::skip]
const OUTPUTS: &[(&str, &str, &str)] = &[
    ("target", "Cargo.toml pom.xml build.sbt", "cargo mvn mvnw sbt"),
    ("project/target project/project .bsp", "build.sbt", "sbt"),
    ("build .gradle .kotlin", "build.gradle* settings.gradle*", GRADLE),
    ("build", "CMakeLists.txt meson.build Makefile", "cmake meson"),
    ("node_modules/.cache node_modules/.vite node_modules/.vite-temp node_modules/.tmp", "node_modules", NODE),
    ("dist build out coverage .next .nuxt .svelte-kit .turbo .nyc_output test-results", "package.json", NODE),
    (".tox .nox htmlcov", "pyproject.toml setup.py tox.ini", "tox nox coverage"),
    ("bin obj TestResults", "*.csproj *.fsproj", "dotnet"),
    (".build", "Package.swift", "swift"),
    (".dart_tool build", "pubspec.yaml", "dart flutter"),
    ("_build cover", "mix.exs", "mix"),
    (".zig-cache zig-cache zig-out", "build.zig", "zig"),
    ("tmp log coverage", "Gemfile", "bundle rails rake rspec"),
    (".phpunit.cache", "composer.json", "composer phpunit"),
];

/// Caches: the variable that moves one, its place in the home folder, the parts that are opened
/// (all of it if none are named), and the programs for which it is made.
#[rustfmt::skip]
const CACHES: &[(&str, &str, &str, &str)] = &[
    ("XDG_CACHE_HOME", ".cache", "", "cargo go py* pip* uv* ruff mypy zig deno node yarn"),
    ("", "Library/Caches", "", ""),
    ("CARGO_HOME", ".cargo", "registry git .package-cache .package-cache-mutate .global-cache", "cargo"),
    ("CARGO_TARGET_DIR", "", "", "cargo"),
    ("npm_config_cache", ".npm", "", "npm npx"),
    ("", ".bun/install/cache", "", ""),
    ("", ".yarn/berry", "", ""),
    ("", ".local/share/pnpm/store", "", ""),
    ("GOPATH", "go", "pkg", "go"),
    ("GOCACHE", "", "", "go"),
    ("GOMODCACHE", "", "", "go"),
    ("", ".config/go/telemetry", "", ""),
    ("", ".m2", "repository wrapper", "mvn mvnw"),
    ("GRADLE_USER_HOME", ".gradle", "", GRADLE),
    ("", ".ivy2", "", "sbt"),
    ("", ".sbt", "", "sbt"),
    ("", ".konan", "", ""),
    ("", ".nuget", "", "dotnet"),
    ("", ".dotnet", "", "dotnet"),
    ("", ".local/share/NuGet", "", "dotnet"),
    ("PUB_CACHE", ".pub-cache", "", "dart flutter"),
    ("", ".dart-tool", "", "dart flutter"),
    ("", ".swiftpm", "", "swift"),
    ("", ".hex", "", "mix"),
    ("CCACHE_DIR", ".ccache", "", ""),
    ("UV_CACHE_DIR", "", "", "uv"),
];

/// Tools that would write into the project, and the variable that sends each elsewhere.
const REDIRECTED: [&str; 4] =
    ["RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "COVERAGE_FILE", "HYPOTHESIS_STORAGE_DIRECTORY"];

/// A build daemon would stay confined after its stage, and fail the builds of the next. Maven's
/// `clean` can empty `target`, but not remove it. An `_OPTS` variable is added to.
const SETTINGS: [(&str, &str); 6] = [
    ("GRADLE_OPTS", " -Dorg.gradle.daemon=false"),
    ("MAVEN_OPTS", " -Dmaven.clean.failOnError=false"),
    ("MSBUILDDISABLENODEREUSE", "1"),
    ("UseSharedCompilation", "false"),
    ("NX_DAEMON", "false"),
    ("SCCACHE_IDLE_TIMEOUT", "5"),
];

/// Folders that hold no packages of their own, or too many.
const NOT_SEARCHED: &str = ".* node_modules vendor target build dist out obj docs venv __pycache__";
const MAX_SEARCHED: usize = 64;

pub fn open(layout: &mut Layout, confinement: &Confinement<'_>, context: &Context, acts: &[Act]) {
    let opaque = || acts.iter().filter(|act| matches!(act.deed, Deed::Opaque(_)));
    let programs: BTreeSet<_> = (acts.iter().flat_map(|act| &act.calls))
        .filter_map(|call| call[0].rsplit('/').next())
        .collect();
    let runs = |list: &str| {
        !list.is_empty() && programs.iter().any(|name| lists(list, name) || lists(RUNNERS, name))
    };
    // Where the commands run and what they name, as in `--manifest-path sub/Cargo.toml`.
    let mut places = BTreeSet::new();
    for act in opaque().filter(|act| act.cwd.has_root()) {
        let words = act.calls.iter().flatten().filter(|word| word.ends_with("Cargo.toml"));
        let mut named = words.filter_map(|word| Path::new(word.rsplit('=').next()?).parent());
        places.insert(paths::real(&act.cwd.join(named.next_back().unwrap_or(Path::new("")))));
    }
    places.retain(|place| place.starts_with(&context.project));

    let mut ignored = Ignored::new(confinement.project);
    for (package, entries) in packages(&places, &context.project) {
        let is_marked = |markers: &str| {
            let names = || entries.iter().map(String::as_bytes);
            markers.split(' ').any(|it| names().any(|name| paths::glob(it.as_bytes(), name)))
        };
        for (folders, _, makers) in OUTPUTS.iter().filter(|(_, markers, _)| is_marked(markers)) {
            for folder in folders.split(' ').map(|name| package.join(name)) {
                // A link could lead anywhere.
                let is_wanted = folder.is_dir() || (runs(makers) && !folder.exists());
                if is_wanted && paths::real(&folder) == folder && ignored.holds_no_work(&folder) {
                    layout.open(&folder, false);
                }
            }
        }
    }
    for (variable, usual, parts, makers) in CACHES {
        let moved =
            Some(variable).filter(|it| !it.is_empty()).and_then(|it| (confinement.variable)(it));
        let usual = context.home.as_ref().filter(|_| !usual.is_empty()).map(|it| it.join(usual));
        let Some(cache) = moved.map(|it| context.cwd.join(it)).or(usual) else { continue };
        for part in parts.split(' ') {
            let path = cache.join(part);
            if path.exists() || (runs(makers) && !part.starts_with('.')) {
                let path = paths::real(&path);
                let is_outside = !path.starts_with(&context.project);
                if !context.project.starts_with(&path)
                    && (is_outside || ignored.holds_no_work(&path))
                {
                    // Caches are worth keeping, and another command may be about to use this one.
                    let _ = fs::create_dir_all(&path);
                    layout.writable.push(path);
                }
            }
        }
    }
    if opaque().next().is_some() {
        redirect(layout, confinement, context, &places, runs("cargo"));
        for (name, setting) in SETTINGS {
            let mut value = (confinement.variable)(name)
                .filter(|_| name.ends_with("_OPTS"))
                .unwrap_or_default();
            value.push(setting);
            layout.variables.push((name, value));
        }
    }
}

/// The folders that may be packages, each with the names in it: those from the top down to
/// `places`, and the nearest ones below.
fn packages(places: &BTreeSet<PathBuf>, top: &Path) -> Vec<(PathBuf, Vec<String>)> {
    let above = places.iter().flat_map(|place| place.ancestors());
    let mut queue: VecDeque<_> =
        above.filter(|it| it.starts_with(top)).map(Path::to_owned).collect();
    let mut found: Vec<(PathBuf, Vec<String>)> = Vec::new();
    while let Some(folder) = queue.pop_front().filter(|_| found.len() < MAX_SEARCHED) {
        if found.iter().any(|(seen, _)| *seen == folder) {
            continue;
        }
        let descends = places.iter().any(|it| folder.ancestors().take(3).any(|up| up == it));
        let mut names = Vec::new();
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten().take(256) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if descends
                && entry.file_type().is_ok_and(|it| it.is_dir())
                && !lists(NOT_SEARCHED, &name)
            {
                queue.push_back(entry.path());
            }
            names.push(name);
        }
        found.push((folder, names));
    }
    found
}

/// Sends elsewhere what tools would write into read-only parts of the project.
fn redirect(
    layout: &mut Layout,
    confinement: &Confinement<'_>,
    context: &Context,
    places: &BTreeSet<PathBuf>,
    runs_cargo: bool,
) {
    let variable = confinement.variable;
    let cache = variable("XDG_CACHE_HOME").map(PathBuf::from);
    let cache =
        cache.or_else(|| Some(context.home.as_ref()?.join(".cache"))).map(|it| paths::real(&it));
    let cache = cache.filter(|it| layout.writable.contains(it) && it.is_dir());
    let id = blake3::hash(context.project.as_os_str().as_encoded_bytes()).to_hex();
    let cache = cache.unwrap_or_else(|| layout.temp(context).to_owned());
    let spare = |name: &str| cache.join(format!("wf-{}-{}", &id[..12], name.to_lowercase()));

    for name in REDIRECTED.into_iter().filter(|name| variable(name).is_none()) {
        layout.variables.push((name, spare(name).into()));
    }
    let mut options = variable("PYTEST_ADDOPTS").unwrap_or_default();
    let pytest_cache = format!("cache_dir={}", spare("pytest").display());
    options.push(format!(" -o {}", crate::shell::quote(&pytest_cache)));
    layout.variables.push(("PYTEST_ADDOPTS", options));

    let roots: Vec<_> = places.iter().filter_map(|it| cargo_root(it, &context.project)).collect();
    let lacks_target = roots.iter().any(|root| !layout.writable.contains(&root.join("target")));
    if lacks_target && variable("CARGO_TARGET_DIR").is_none() {
        layout.variables.push(("CARGO_TARGET_DIR", spare("cargo").into()));
    }
    // Cargo insists on a lock file, so it is lent one for the run.
    for lock in roots.iter().filter(|_| runs_cargo).map(|root| root.join("Cargo.lock")) {
        if fs::File::create_new(&lock).is_ok() {
            layout.writable.push(lock.clone());
            layout.throwaways.push(lock);
        }
    }
}

/// The folder in which cargo, run in `place`, keeps `target` and `Cargo.lock`.
fn cargo_root<'a>(place: &'a Path, top: &Path) -> Option<&'a Path> {
    let manifests: Vec<_> = (place.ancestors().take_while(|folder| folder.starts_with(top)))
        .filter_map(|folder| Some((folder, fs::read_to_string(folder.join("Cargo.toml")).ok()?)))
        .collect();
    let is_workspace = |text: &str| text.lines().any(|line| line.starts_with("[workspace"));
    manifests.iter().find(|(_, text)| is_workspace(text)).or(manifests.first()).map(|it| it.0)
}
