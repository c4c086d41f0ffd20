//! Keeps builds and tests working: their output folders and their tools' caches stay writable.
//!
//! A folder that exists is writable for any command. A missing one has to be made before the
//! command starts, so that is done only for the programs that would make it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use wf_base::disk;

use super::repository::IgnoredFolders;
use super::{Layout, ReadOnly, redirect};

/// The output folders of one kind of package. Each field is a list with spaces between.
struct Outputs {
    folders: &'static str,
    /// A package of this kind has a file that matches one of these.
    manifests: &'static str,
    made_by: &'static str,
}

const NODE_TOOLS: &str = "npm npx pnpm yarn bun vite vitest jest tsc next";
const GRADLE: &str = "gradle gradlew";
/// Programs that may start any tool.
const TASK_RUNNERS: &str = "make gmake just task";

#[rustfmt::skip]
const OUTPUTS: &[Outputs] = &[
    Outputs { folders: "target", manifests: "Cargo.toml pom.xml build.sbt", made_by: "cargo mvn mvnw sbt" },
    Outputs { folders: "project/target project/project .bsp", manifests: "build.sbt", made_by: "sbt" },
    Outputs { folders: "build .gradle .kotlin", manifests: "build.gradle* settings.gradle*", made_by: GRADLE },
    Outputs { folders: "build", manifests: "CMakeLists.txt meson.build Makefile", made_by: "cmake meson" },
    Outputs {
        folders: "node_modules/.cache node_modules/.vite node_modules/.vite-temp node_modules/.tmp",
        manifests: "node_modules",
        made_by: NODE_TOOLS,
    },
    Outputs {
        folders: "dist build out coverage .next .nuxt .svelte-kit .turbo .nyc_output test-results",
        manifests: "package.json",
        made_by: NODE_TOOLS,
    },
    Outputs { folders: ".tox .nox htmlcov", manifests: "pyproject.toml setup.py tox.ini", made_by: "tox nox coverage" },
    Outputs { folders: "bin obj TestResults", manifests: "*.csproj *.fsproj", made_by: "dotnet" },
    Outputs { folders: ".build", manifests: "Package.swift", made_by: "swift" },
    Outputs { folders: ".dart_tool build", manifests: "pubspec.yaml", made_by: "dart flutter" },
    Outputs { folders: "_build cover", manifests: "mix.exs", made_by: "mix" },
    Outputs { folders: ".zig-cache zig-cache zig-out", manifests: "build.zig", made_by: "zig" },
    Outputs { folders: "tmp log coverage", manifests: "Gemfile", made_by: "bundle rails rake rspec" },
    Outputs { folders: ".phpunit.cache", manifests: "composer.json", made_by: "composer phpunit" },
];

#[rustfmt::skip]
const CACHES: &[Cache] = &[
    Cache::in_home(".cache").moved_by("XDG_CACHE_HOME").made_by("cargo go py* pip* uv* ruff mypy zig deno node yarn"),
    Cache::in_home("Library/Caches"),
    Cache::in_home(".cargo").moved_by("CARGO_HOME").made_by("cargo")
        .only(&["registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache"]),
    Cache::named_by("CARGO_TARGET_DIR").made_by("cargo"),
    Cache::in_home(".npm").moved_by("npm_config_cache").made_by("npm npx"),
    Cache::in_home(".bun/install/cache"),
    Cache::in_home(".yarn/berry"),
    Cache::in_home(".local/share/pnpm/store"),
    Cache::in_home("go").moved_by("GOPATH").made_by("go").only(&["pkg"]),
    Cache::named_by("GOCACHE").made_by("go"),
    Cache::named_by("GOMODCACHE").made_by("go"),
    Cache::in_home(".config/go/telemetry"),
    Cache::in_home(".m2").made_by("mvn mvnw").only(&["repository", "wrapper"]),
    Cache::in_home(".gradle").moved_by("GRADLE_USER_HOME").made_by(GRADLE),
    Cache::in_home(".ivy2").made_by("sbt"),
    Cache::in_home(".sbt").made_by("sbt"),
    Cache::in_home(".konan"),
    Cache::in_home(".nuget").made_by("dotnet"),
    Cache::in_home(".dotnet").made_by("dotnet"),
    Cache::in_home(".local/share/NuGet").made_by("dotnet"),
    Cache::in_home(".pub-cache").moved_by("PUB_CACHE").made_by("dart flutter"),
    Cache::in_home(".dart-tool").made_by("dart flutter"),
    Cache::in_home(".swiftpm").made_by("swift"),
    Cache::in_home(".hex").made_by("mix"),
    Cache::in_home(".ccache").moved_by("CCACHE_DIR"),
    Cache::named_by("UV_CACHE_DIR").made_by("uv"),
];

/// A tool's cache.
struct Cache {
    /// Its usual place, from the home folder.
    in_home: Option<&'static str>,
    /// The environment variable that gives it another place.
    variable: Option<&'static str>,
    /// The entries in it that are writable. The empty name stands for the whole folder.
    parts: &'static [&'static str],
    made_by: &'static str,
}

impl Cache {
    const fn in_home(path: &'static str) -> Self {
        Self { in_home: Some(path), variable: None, parts: &[""], made_by: "" }
    }

    const fn named_by(variable: &'static str) -> Self {
        Self { in_home: None, variable: Some(variable), parts: &[""], made_by: "" }
    }

    const fn moved_by(self, variable: &'static str) -> Self {
        Self { variable: Some(variable), ..self }
    }

    const fn made_by(self, made_by: &'static str) -> Self {
        Self { made_by, ..self }
    }

    const fn only(self, parts: &'static [&'static str]) -> Self {
        Self { parts, ..self }
    }

    fn locate(&self, layout: &Layout<'_>) -> Option<PathBuf> {
        if let Some(moved) = self.variable.and_then(|name| layout.site.variable(name)) {
            return Some(layout.command.cwd.join(moved));
        }
        Some(layout.site.home?.join(self.in_home?))
    }
}

/// Folders that hold no packages of their own, or too many.
const NOT_SEARCHED: &str = ".* node_modules vendor target build dist out obj docs venv __pycache__";
// These keep the search for packages quick in a large project.
const MAX_LEVELS_BELOW: usize = 3;
const MAX_FOLDERS: usize = 64;
const MAX_ENTRIES_PER_FOLDER: usize = 256;

/// Adds to `layout` what its command's builds and tests need.
pub fn prepare(layout: &mut Layout<'_>) {
    let (site, command) = (layout.site, layout.command);
    let mut working_folders = command.builds_in.clone();
    working_folders.retain(|folder| folder.starts_with(site.top()));
    let ignored = IgnoredFolders::new(site.project);
    add_output_folders(layout, &folders_near(&working_folders, site.top()), &ignored);
    add_caches(layout, &ignored);
    if !command.builds_in.is_empty() {
        let cargo_roots: Vec<_> =
            working_folders.iter().filter_map(|it| redirect::cargo_root(it, site.top())).collect();
        redirect::send_output_elsewhere(layout, &cargo_roots);
        redirect::adjust_build_tools(layout);
        if command.may_run_any_of("cargo") {
            // Cargo insists on a lock file, so a missing one is made for the run.
            for root in cargo_roots {
                layout.add_temporary_file(root.join("Cargo.lock"));
            }
        }
    }
}

impl ReadOnly<'_> {
    /// Whether the command calls a program in `list`, or a task runner that may.
    pub(super) fn may_run_any_of(&self, list: &str) -> bool {
        !list.is_empty()
            && self.programs.iter().any(|name| in_list(list, name) || in_list(TASK_RUNNERS, name))
    }
}

/// An entry of the list may have one `*`, which matches anything.
fn in_list(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| match entry.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => entry == name,
    })
}

/// Folders that may be packages, each with the names in it.
type Listings = BTreeMap<PathBuf, Vec<String>>;

/// Lists the folders from the project's top down to `working_folders`, and the nearest ones below.
fn folders_near(working_folders: &BTreeSet<PathBuf>, top: &Path) -> Listings {
    let above = working_folders.iter().flat_map(|folder| folder.ancestors());
    let mut queue: VecDeque<_> =
        above.filter(|it| it.starts_with(top)).map(Path::to_owned).collect();
    let mut listings = Listings::new();
    while listings.len() < MAX_FOLDERS
        && let Some(folder) = queue.pop_front()
    {
        if listings.contains_key(&folder) {
            continue;
        }
        let Ok(entries) = fs::read_dir(&folder) else { continue };
        let searches_deeper =
            folder.ancestors().take(MAX_LEVELS_BELOW).any(|above| working_folders.contains(above));
        let mut names = Vec::new();
        for entry in entries.flatten().take(MAX_ENTRIES_PER_FOLDER) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if searches_deeper
                && entry.file_type().is_ok_and(|file_type| file_type.is_dir())
                && !in_list(NOT_SEARCHED, &name)
            {
                queue.push_back(entry.path());
            }
            names.push(name);
        }
        listings.insert(folder, names);
    }
    listings
}

fn add_output_folders(layout: &mut Layout<'_>, listings: &Listings, ignored: &IgnoredFolders<'_>) {
    for (package, names) in listings {
        for outputs in OUTPUTS {
            if !names.iter().any(|name| in_list(outputs.manifests, name)) {
                continue;
            }
            let makes_them = layout.command.may_run_any_of(outputs.made_by);
            for name in outputs.folders.split(' ') {
                let folder = package.join(name);
                let is_needed = folder.is_dir() || (makes_them && !folder.exists());
                if is_needed && !passes_through_link(&folder) && ignored.holds_no_work(&folder) {
                    layout.build_folders.push(folder.clone());
                    layout.add_writable_folder(folder);
                }
            }
        }
    }
}

/// A link could lead anywhere, such as to the project's source.
fn passes_through_link(path: &Path) -> bool {
    disk::resolve(path) != path
}

fn add_caches(layout: &mut Layout<'_>, ignored: &IgnoredFolders<'_>) {
    let top = layout.site.top();
    for cache in CACHES {
        let Some(folder) = cache.locate(layout) else { continue };
        for part in cache.parts {
            let path = folder.join(part);
            // The parts that start with a dot are files, which only their tool can make.
            let is_folder = !part.starts_with('.');
            let is_needed =
                path.exists() || (is_folder && layout.command.may_run_any_of(cache.made_by));
            if !is_needed {
                continue;
            }
            let path = disk::resolve(&path);
            let holds_project = top.starts_with(&path);
            let is_in_project = path.starts_with(top);
            if holds_project || (is_in_project && !ignored.holds_no_work(&path)) {
                continue;
            }
            // It is not removed afterwards, because another command may be about to use it. If it
            // cannot be made, the layout leaves it out.
            let _ = fs::create_dir_all(&path);
            layout.writable.insert(path);
        }
    }
}
