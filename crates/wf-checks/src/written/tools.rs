//! Telling what a build or an installer leaves in ignored places from what somebody writes there.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use wf_base::{path, role};

use super::{is_lock_file, is_report};
use crate::node;
use crate::tree::Tree;

/// A project's builds, generators and installers, as far as its files show them.
pub struct Tools {
    tree: Tree,
    /// Whether one of them fills each ignored place that was asked about.
    fills: RefCell<BTreeMap<String, bool>>,
}

impl Tools {
    /// Those of the work tree at `top`. Nothing is read yet.
    pub fn of(top: &Path) -> Self {
        Self { tree: Tree::new(top), fills: RefCell::default() }
    }

    /// Whether anything shows that a tool made `file`. `place` is the ignored folder that holds it,
    /// or the file itself.
    pub fn made(&self, file: &str, place: &str) -> bool {
        let start = start_of(&self.tree.root().on_disk().join(file));
        let is_fixture = role::may_hold_tests(path::folder(file)) && !file.contains("__pycache__");
        let says_so = pattern!(
            r"(?i)generated (by|from|with|code|file)|auto-?generated|@generated|do not edit"
        );
        let is_named_so =
            pattern!(r"(^|/)\.[^/]+/|\.(map|d\.ts|min\.\w+|pid|tmp|bak|orig|swp)$|~$|_pb2");
        is_lock_file(file)
            || is_named_so.is_match(file)
            || (!is_fixture && (is_report(file) || start.contains(&0)))
            || start.starts_with(b"\x7fELF")
            || says_so.is_match(&String::from_utf8_lossy(&start))
            || *self.fills.borrow_mut().entry(place.to_owned()).or_insert_with(|| {
                self.holds_packages(place)
                    || self.is_usual_output(place)
                    || self.is_named_by_a_recipe(place)
            })
    }

    /// Many bundlers write to these folders without being told to.
    fn is_usual_output(&self, place: &str) -> bool {
        let is_build = pattern!(r"build|bundle|compile|prepare|export");
        let scripts = || node::script_names(&self.tree.folder_of(place));
        matches!(path::name(place), "dist" | "build" | "out")
            && scripts().iter().any(|it| is_build.is_match(it))
    }

    fn holds_packages(&self, place: &str) -> bool {
        let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let is_sign = pattern!(r"\.(dist-info|gemspec|rockspec)$|^(\.git|LICEN[CS]E.*)$");
        let has_sign = |folder: &Path| {
            list(folder).any(|it| is_sign.is_match(&it.file_name().to_string_lossy()))
        };
        let place = self.tree.folder(place).on_disk();
        has_sign(&place) || list(&place).any(|entry| has_sign(&entry.path()))
    }

    pub(super) fn is_named_by_a_recipe(&self, place: &str) -> bool {
        let is_recipe = pattern!(concat!(
            r"(?i)^(package\.json|composer\.json|pyproject\.toml|tsconfig.*\.json|justfile|taskfile.*",
            r"|.*makefile.*|cmakelists\.txt|(rollup|webpack|vite|tsup|esbuild|tsdown|babel)\..*",
            r"|(.*[_-])?(build|gen|make|setup|install|compile|configure|bootstrap|fetch|download)",
            r"[\w-]*(\.(sh|py|[cm]?[jt]s|rs|rb|pl|ya?ml))?)$",
        ));
        // These lines only read the place, or list it.
        let reads = pattern!(concat!(
            r#"(?i)\b(\w*path|import|require|ignores?|exclude|include|packages|where|package.dir)\b"#,
            r#"|test|lint|^\W*(main|module|types|files)\W|^\W*[\w./*-]+\W*$"#,
        ));
        let names_it = |text: &str| {
            let mut words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
            words.any(|word| word == path::name(place))
        };
        let is_in_reach = |file: &str| {
            let folder = path::folder(file);
            let is_for_scripts =
                matches!(path::name(folder), "scripts" | "script" | "tools" | "bin");
            path::is_within(place, if is_for_scripts { path::folder(folder) } else { folder })
        };
        let files = self.tree.files().iter();
        files.filter(|file| is_recipe.is_match(path::name(file)) && is_in_reach(file)).any(|file| {
            let text = self.tree.root().read(file);
            let is_code = pattern!(r"\.(py|[cm]?[jt]s|rs|rb|pl)$").is_match(file)
                && path::name(file) != "setup.py";
            // A manifest may be one line, with an entry between each two commas.
            let mut lines = text.split('\n').flat_map(|line| line.split("\","));
            lines.any(|line| names_it(line) && (is_code || !reads.is_match(line)))
        })
    }
}

/// The first bytes of a file, which show whether it is text and who wrote it.
pub(super) fn start_of(file: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    // Opening a named pipe would wait for ever.
    if file.is_file() {
        let _ = File::open(file).and_then(|file| file.take(512).read_to_end(&mut start));
    }
    start
}
