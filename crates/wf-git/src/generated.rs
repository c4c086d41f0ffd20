//! Folders of dependencies, caches and build output that nothing ignores.

use std::collections::{BTreeMap, BTreeSet};

use wf_base::{RepoPath, TreeId};

use crate::naming::is_listed;
use crate::{Repo, Result};

const DEPENDENCIES: &str = "it holds installed dependencies";
const VIRTUAL_ENVIRONMENT: &str = "it is a Python environment";
const CACHE: &str = "it is a tool's cache";
const BUILD: &str = "it holds build output";
const REPORT: &str = "it holds a test report";

/// Folders that only tools give these names to.
const NAMES: [(&str, &str); 5] = [
    (VIRTUAL_ENVIRONMENT, ".venv"),
    (
        DEPENDENCIES,
        "node_modules bower_components jspm_packages .pnpm-store __pypackages__ .eggs \
         .terraform elm-stuff",
    ),
    (
        CACHE,
        "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox \
         .ipynb_checkpoints .turbo .parcel-cache .sass-cache .vite .gradle .dart_tool \
         .zig-cache zig-cache .stack-work .jekyll-cache",
    ),
    (
        BUILD,
        ".next .nuxt .svelte-kit .astro .docusaurus .angular storybook-static zig-out \
         dist-newstyle DerivedData",
    ),
    (REPORT, "htmlcov .nyc_output playwright-report"),
];

/// Files that a tool puts at the top of its folder, whatever that is called.
const MARKS: [(&str, &str); 5] = [
    ("pyvenv.cfg", VIRTUAL_ENVIRONMENT),
    ("conda-meta/history", VIRTUAL_ENVIRONMENT),
    (".rustc_info.json", BUILD),
    ("CMakeCache.txt", BUILD),
    ("CACHEDIR.TAG", CACHE),
];

/// Names that people use for source too, each with the files that show a tool's hand. A sign that
/// ends with a slash is a folder's name, and any other is how a path ends.
const COMMON_NAMES: [(&str, &str, &str); 4] = [
    (
        BUILD,
        "build _build .build dist out target bin obj",
        ".o .a .so .dylib .dll .exe .class .jar .war .beam .whl .js.map .min.js .doctree \
         .tsbuildinfo .ninja project.assets.json asset-manifest.json .buildinfo _next/ static/",
    ),
    (
        REPORT,
        "coverage",
        "lcov.info coverage-final.json clover.xml coverage.xml .resultset.json lcov-report/ \
         /index.html",
    ),
    (DEPENDENCIES, "vendor", "/autoload_real.php /modules.txt .cargo-checksum.json .gemspec gems/"),
    (DEPENDENCIES, "Pods deps", "/Manifest.lock /.hex"),
];

const MANIFESTS: [&str; 5] =
    ["package.json", "pyproject.toml", "setup.py", "deno.json", "Cargo.toml"];
const SOURCE_FOLDERS: [&str; 7] = ["src", "source", "lib", "app", "pkg", "internal", "cmd"];

/// A folder that a tool has made, and that would be committed because nothing ignores it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneratedFolder {
    /// Where it is.
    pub path: RepoPath,
    /// What it is, as a clause.
    pub why: &'static str,
    /// How many of the given paths are in it.
    pub files: usize,
}

impl Repo {
    /// The outermost generated folders that `untracked` paths lie in, sorted. A folder that
    /// `base_tree` has is committed on purpose, and is never named. No content is read.
    pub fn generated_folders(
        &self,
        base_tree: &TreeId,
        untracked: &BTreeSet<RepoPath>,
    ) -> Result<Vec<GeneratedFolder>> {
        let mut contents = BTreeMap::<_, Vec<_>>::new();
        for file in untracked {
            for folder in file.folders() {
                let inside = &file[folder.len()..];
                contents.entry(folder).or_default().push(inside);
            }
        }
        let in_base = self.look_up(base_tree, contents.keys())?;
        let mut settled = BTreeSet::new();
        let mut found = Vec::new();
        for (folder, files) in contents {
            if folder.is_within(&settled) {
                continue;
            }
            if in_base[&folder].is_some() {
                // Dependencies that a project commits come with `dist` folders of their own.
                let name = folder.name();
                if why_by_name(name) == Some(DEPENDENCIES) || name == "vendor" {
                    settled.insert(folder);
                }
            } else if let Some(why) = self.why_generated(&folder, &files) {
                settled.insert(folder.clone());
                found.push(GeneratedFolder { path: folder, why, files: files.len() });
            }
        }
        Ok(found)
    }

    /// Whether `folder`, if git ignores it, holds installed packages or their manager's state.
    pub fn is_for_dependencies(&self, folder: &RepoPath) -> bool {
        let by_kind = COMMON_NAMES.iter().filter(|(why, ..)| *why == DEPENDENCIES);
        let mut names = by_kind.map(|(_, names, _)| *names).chain([".yarn .bundle"]);
        names.any(|names| is_listed(folder.name(), names))
            || matches!(self.why_generated(folder, &[]), Some(DEPENDENCIES | VIRTUAL_ENVIRONMENT))
    }

    /// What shows that a tool has made `folder`, if anything does. Each of `files` is a path inside
    /// it that begins with a slash.
    pub fn why_generated(&self, folder: &RepoPath, files: &[&str]) -> Option<&'static str> {
        let parent = &folder.folder();
        let name = folder.name();
        if let Some(why) = why_by_name(name) {
            return Some(why);
        }
        // The disk is asked because a rule such as `*.cfg` may ignore the mark alone.
        for (mark, why) in MARKS {
            if self.on_disk(folder).join(mark).is_file() {
                return Some(why);
            }
        }
        let has_manifest =
            |folder: &RepoPath| MANIFESTS.iter().any(|it| self.on_disk(folder).join(it).exists());
        let is_at_top_of_package = parent.is_empty() || has_manifest(parent);
        if !is_at_top_of_package && SOURCE_FOLDERS.contains(&parent.name()) {
            return None;
        }
        let is_bundle = name == "dist" && is_at_top_of_package;
        let is_python_build = name == "build"
            && has_manifest(parent)
            && files.iter().all(|file| file.starts_with("/lib/") && file.ends_with(".py"));
        let is_target = name == "target"
            && ["Cargo.toml", "pom.xml"].iter().any(|it| self.on_disk(parent).join(it).exists());
        if is_bundle || is_python_build || is_target {
            return Some(BUILD);
        }
        for (why, names, signs) in COMMON_NAMES {
            if is_listed(name, names) && files.iter().any(|file| shows_any(file, signs)) {
                return Some(why);
            }
        }
        None
    }
}

fn why_by_name(name: &str) -> Option<&'static str> {
    if name.ends_with(".egg-info") {
        return Some(BUILD);
    }
    NAMES.iter().find(|(_, names)| is_listed(name, names)).map(|(why, _)| *why)
}

fn shows_any(file: &str, signs: &str) -> bool {
    signs.split_whitespace().any(|sign| match sign.strip_suffix('/') {
        Some(folder) => file.split('/').any(|part| part == folder),
        None => file.ends_with(sign),
    })
}
