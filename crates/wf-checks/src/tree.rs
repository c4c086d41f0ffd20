//! A project's files, listed once and read on demand.
//!
//! Every path here is relative to the project's root, and the root itself is the empty path.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value;
use wf_base::path;

use crate::listing;
use crate::pom::Pom;
use crate::test_files::{Language, TestFile};

#[derive(Default)]
pub(crate) struct Tree {
    root: PathBuf,
    files: OnceCell<Vec<String>>,
    tests: OnceCell<Vec<TestFile>>,
    texts: RefCell<HashMap<String, Rc<str>>>,
    documents: RefCell<HashMap<String, Rc<Value>>>,
    poms: RefCell<HashMap<String, Rc<Pom>>>,
    globs: RefCell<HashMap<String, Option<Rc<GlobMatcher>>>>,
}

impl Tree {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    pub fn root(&self) -> Folder<'_> {
        self.folder("")
    }

    pub fn folder(&self, path: &str) -> Folder<'_> {
        Folder { tree: self, path: path.to_owned() }
    }

    /// The folder that `file` is in.
    pub fn folder_of(&self, file: &str) -> Folder<'_> {
        self.folder(path::folder(file))
    }

    /// The files that are not hidden, ignored or vendored, in sorted order.
    pub fn files(&self) -> &[String] {
        self.files.get_or_init(|| listing::files(&self.root))
    }

    /// The files that may be tests, judging by their paths alone, in sorted order.
    pub fn tests(&self) -> &[TestFile] {
        self.tests.get_or_init(|| self.files().iter().filter_map(|it| TestFile::at(it)).collect())
    }

    /// As [`glob`], for a pattern that is needed again for each of many packages.
    pub fn shared_glob(&self, pattern: &str) -> Option<Rc<GlobMatcher>> {
        let mut globs = self.globs.borrow_mut();
        globs.entry(pattern.to_owned()).or_insert_with(|| glob(pattern).map(Rc::new)).clone()
    }

    /// The text of a file, which is empty if it cannot be read. The text is not kept.
    pub fn read_once(&self, path: &str) -> String {
        let path = self.root.join(path);
        // Opening a named pipe would wait for ever.
        if !path.is_file() {
            return String::new();
        }
        wf_base::file::read_text(&path).ok().flatten().unwrap_or_default()
    }
}

/// One folder of a [`Tree`]. It need not exist.
#[derive(Clone)]
pub(crate) struct Folder<'t> {
    pub tree: &'t Tree,
    pub path: String,
}

impl PartialEq for Folder<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl<'t> Folder<'t> {
    pub fn is_root(&self) -> bool {
        self.path.is_empty()
    }

    pub fn name(&self) -> &str {
        path::name(&self.path)
    }

    pub fn on_disk(&self) -> PathBuf {
        self.tree.root.join(&self.path)
    }

    /// Follows a relative path. There is no result for a path that leaves the project.
    pub fn join(&self, relative: &str) -> Option<Self> {
        let joined = path::join(&self.path, relative)?;
        if relative.starts_with(['/', '~', '$']) { None } else { Some(self.tree.folder(&joined)) }
    }

    pub fn parent(&self) -> Option<Self> {
        if self.is_root() { None } else { Some(self.tree.folder_of(&self.path)) }
    }

    /// This folder, then each one above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Folder<'t>> + use<'t> {
        std::iter::successors(Some(self.clone()), Folder::parent)
    }

    /// This folder or the closest one above it that has any of these files.
    pub fn nearest(&self, names: &[&str]) -> Option<Self> {
        let files = self.tree.files();
        self.ancestors().find(|folder| {
            names.iter().any(|name| files.binary_search(&folder.path_of(name)).is_ok())
        })
    }

    /// The closest folder strictly above this one that has any of these files.
    pub fn enclosing(&self, names: &[&str]) -> Option<Self> {
        self.parent()?.nearest(names)
    }

    /// Whether `path` is this folder or is below it.
    pub fn holds(&self, path: &str) -> bool {
        path::is_within(path, &self.path)
    }

    /// The path from the root to an entry of this folder.
    pub fn path_of(&self, name: &str) -> String {
        if self.is_root() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }

    /// The path from this folder to something that it holds.
    pub fn relative<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(&self.path).unwrap_or(path).trim_start_matches('/')
    }

    /// Looks on disk, so that hidden and ignored files count.
    pub fn has(&self, name: &str) -> bool {
        self.on_disk().join(name).exists()
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// The text of a file, which is empty if it cannot be read.
    pub fn read(&self, name: &str) -> Rc<str> {
        let mut texts = self.tree.texts.borrow_mut();
        let entry = texts.entry(self.path_of(name));
        entry.or_insert_with_key(|path| self.tree.read_once(path).into()).clone()
    }

    /// The texts of several files, one after another.
    pub fn read_all(&self, names: &[impl AsRef<str>]) -> String {
        names.iter().map(|name| self.read(name.as_ref())).collect::<Vec<_>>().join("\n")
    }

    /// A JSON, TOML or YAML file. It is null if it is missing or malformed.
    pub fn document(&self, name: &str) -> Rc<Value> {
        let mut documents = self.tree.documents.borrow_mut();
        let entry = documents.entry(self.path_of(name));
        entry.or_insert_with(|| Rc::new(parse(name, &self.read(name)))).clone()
    }

    pub fn pom(&self) -> Rc<Pom> {
        let mut poms = self.tree.poms.borrow_mut();
        poms.entry(self.path.clone()).or_insert_with(|| Rc::new(Pom::read(self))).clone()
    }

    /// The files at any depth below this folder, as paths from the root.
    pub fn files(&self) -> &'t [String] {
        self.part_of(self.tree.files(), |path| path)
    }

    /// The files directly in this folder, as paths from the root.
    pub fn own_files(&self) -> Vec<&'t str> {
        let mut own = Vec::new();
        let mut rest = self.files();
        while let Some(path) = rest.first() {
            if let Some((inner, _)) = self.relative(path).split_once('/') {
                let inner = self.path_of(inner) + "/";
                rest = &rest[rest.partition_point(|path| path.starts_with(&inner))..];
            } else {
                own.push(path.as_str());
                rest = &rest[1..];
            }
        }
        own
    }

    /// The names of the files directly in this folder.
    pub fn file_names(&self) -> Vec<&'t str> {
        self.own_files().into_iter().map(path::name).collect()
    }

    /// The files below this folder that may be tests.
    pub fn possible_tests(&self) -> &'t [TestFile] {
        self.part_of(self.tree.tests(), |test| &test.path)
    }

    /// The tests in one language below this folder.
    pub fn tests(&self, language: Language) -> impl Iterator<Item = &'t TestFile> + use<'t> {
        let tree = self.tree;
        let possible = self.possible_tests().iter();
        possible.filter(move |test| test.language == language && test.is_test(tree))
    }

    pub fn has_tests(&self, language: Language) -> bool {
        self.tests(language).next().is_some()
    }

    fn part_of<T>(&self, sorted: &'t [T], path: impl Fn(&T) -> &String) -> &'t [T] {
        let prefix = self.path_of("");
        let rest = &sorted[sorted.partition_point(|item| *path(item) < prefix)..];
        &rest[..rest.partition_point(|item| path(item).starts_with(&prefix))]
    }
}

fn parse(name: &str, text: &str) -> Value {
    let parsed = match name.rsplit('.').next() {
        Some("toml") => toml::from_str(text).ok(),
        Some("yaml" | "yml") => serde_saphyr::from_str(text).ok(),
        // Deno and TypeScript allow comments and trailing commas.
        _ => serde_json::from_str(text).or_else(|_| json5::from_str(text)).ok(),
    };
    parsed.unwrap_or_default()
}

/// The strings of a list, or the one string that stands in its place.
pub(crate) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

/// A pattern for paths, in which `*` does not cross a `/`.
pub(crate) fn glob(pattern: &str) -> Option<GlobMatcher> {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok()?;
    Some(glob.compile_matcher())
}
