//! Which side of an experiment each changed file is on.

use std::collections::{BTreeMap, BTreeSet};

use wf_base::path;
use wf_base::role::{is_docs, is_type_test, may_hold_tests};

use super::change::{Text, with_examples_of};
use super::{ChangedFile, Mix};
use crate::syntax::Source;
use crate::test_edits::declares_test;
use crate::test_files::TestFile;
use crate::tree::{Folder, Tree};

/// The changes, sorted by what they are. A Rust file may be both source and tests.
#[derive(Default)]
pub(super) struct Parts<'c> {
    pub sources: Vec<&'c ChangedFile>,
    /// The files with tests that are new or different.
    pub tests: Vec<&'c ChangedFile>,
    /// The changed files that had tests.
    pub had_tests: Vec<&'c ChangedFile>,
    /// Fixtures, snapshots and helpers.
    pub support: Vec<&'c ChangedFile>,
    /// Whether it changes how the project is built or tested.
    pub has_settings: bool,
    /// The source files with new examples in their documentation.
    pub with_doc_tests: Vec<&'c str>,
    /// The old source under the new tests.
    pub old_source: Mix,
    /// The new source under the old tests.
    pub old_tests: Mix,
    /// The names that the new source defines, and the old did not.
    pub new_names: BTreeSet<String>,
}

impl<'c> Parts<'c> {
    pub fn of(changes: &'c [ChangedFile], tree: &Tree) -> Self {
        let mut parts = Self::default();
        for change in changes {
            match side_of(change, tree) {
                Side::Neither => {}
                Side::Setting => parts.has_settings = true,
                Side::Source if change.path.ends_with(".rs") => parts.add_rust(change),
                Side::Source => parts.add_source(change),
                Side::Support => {
                    parts.support.push(change);
                    parts.old_tests.reverted.push(change.path.clone());
                }
                Side::Test => {
                    parts.add_tests(change, !change.after().own_lines.is_empty());
                    parts.old_tests.reverted.push(change.path.clone());
                }
            }
        }
        parts.new_names = new_names(&parts.sources);
        parts
    }

    /// Taking whole tests out changes none.
    fn add_tests(&mut self, change: &'c ChangedFile, adds_code: bool) {
        if adds_code || !change.new_tests().is_empty() {
            self.tests.push(change);
        }
        if change.old.is_some() {
            self.had_tests.push(change);
        }
    }

    fn add_source(&mut self, change: &'c ChangedFile) {
        if change.after().own_lines.values().any(|line| line.trim_start().starts_with(">>> ")) {
            self.with_doc_tests.push(&change.path);
        }
        let is_only_comments = [change.before(), change.after()]
            .iter()
            .all(|text| !text.whole.is_empty() && text.own_lines.is_empty());
        if !is_only_comments {
            self.sources.push(change);
        }
        self.old_source.reverted.push(change.path.clone());
    }

    fn add_rust(&mut self, change: &'c ChangedFile) {
        let (old, new) = (change.before(), change.after());
        let changes =
            |text: &Text, tests| text.own_lines.keys().any(|at| text.is_for_tests(*at) == tests);
        if changes(old, false) || changes(new, false) {
            self.sources.push(change);
        }
        if !old.tests.is_empty() || !new.tests.is_empty() || changes(new, true) {
            self.add_tests(change, changes(new, true));
        }
        if new.whole.matches("```").count() > old.whole.matches("```").count() {
            self.with_doc_tests.push(&change.path);
        }
        if change.old.is_some() && change.new.is_some() {
            let old_source = with_examples_of(&old.with_tests_of(new), new);
            self.old_source.spliced.insert(change.path.clone(), old_source);
            self.old_tests.spliced.insert(change.path.clone(), new.with_tests_of(old));
        } else {
            self.old_source.reverted.push(change.path.clone());
        }
    }

    pub fn is_source(&self, file: &ChangedFile) -> bool {
        self.sources.iter().any(|source| source.path == file.path)
    }
}

/// A definition that only moves to another file is not new.
fn new_names(sources: &[&ChangedFile]) -> BTreeSet<String> {
    let mut gains = BTreeMap::<&str, isize>::new();
    for file in sources {
        for (text, gain) in [(file.before(), -1), (file.after(), 1)] {
            for defined in
                Source::parse(&file.path, &text.whole).iter().flat_map(Source::definitions)
            {
                *gains.entry(defined.name).or_default() += gain;
            }
        }
    }
    gains.into_iter().filter(|(_, gain)| *gain > 0).map(|(name, _)| name.to_owned()).collect()
}

enum Side {
    /// It is put back as it was.
    Source,
    Test,
    /// Tests need it: a fixture, a snapshot or a helper.
    Support,
    /// It says how to build or test, and stays as it is now, like the dependencies on disk.
    Setting,
    /// No test reads it.
    Neither,
}

fn side_of(change: &ChangedFile, tree: &Tree) -> Side {
    let path = change.path.as_str();
    if path.ends_with(".rs") {
        return of_rust(change);
    }
    if let Some(file) = TestFile::at(path) {
        let declares_tests = change.before().whole.lines().any(declares_test);
        if declares_tests || file.is_test(tree) {
            return Side::Test;
        }
    }
    if is_support(path, tree) {
        Side::Support
    } else if is_setting(path) {
        Side::Setting
    } else if is_docs(path) || is_never_run(path) {
        Side::Neither
    } else {
        Side::Source
    }
}

fn of_rust(change: &ChangedFile) -> Side {
    let is_test_file = pattern!(r"(^|/)tests/|(^|[/_])tests?\.rs$").is_match(&change.path);
    let texts = change.old.iter().chain(&change.new);
    let has_tests = texts.flat_map(|text| text.whole.lines()).any(declares_test);
    // Tests that a macro declares have no attribute in sight.
    let is_target = pattern!(r"(^|/)tests/[^/]+\.rs$").is_match(&change.path);
    if is_test_file && (has_tests || is_target) {
        Side::Test
    } else if pattern!(r"(^|/)tests/|(^|/)test_?(utils?|helpers?|support)\b").is_match(&change.path)
    {
        Side::Support
    } else {
        Side::Source
    }
}

fn is_support(path: &str, tree: &Tree) -> bool {
    let is_named_so = pattern!(concat!(
        r"(^|/)(_*([Ff]ixtures?|[Ss]napshots|mocks)_*|test[_-]?(data|utils?|helpers?))/",
        r"|(^|/)(conftest\.py|setupTests\.\w+|test[_-]?setup\.\w+|(run[_-]?)?tests?\.sh)$",
        r"|\.snap$|_test\.go$|^tests?/",
    ));
    // A package of source may be named `spec` or `testing` too, but then it holds no tests.
    let holds_tests = |folder: Folder<'_>| {
        may_hold_tests(&folder.path) && folder.possible_tests().iter().any(|it| it.is_test(tree))
    };
    is_named_so.is_match(path)
        || is_type_test(path)
        || tree.folder_of(path).ancestors().any(holds_tests)
}

/// Manifests, lock files, recipes and the settings of test runners.
fn is_setting(path: &str) -> bool {
    let by_name = pattern!(concat!(
        r"^(package\.json|Cargo\.toml|go\.(mod|sum|work)|pyproject\.toml|setup\.cfg|Gemfile",
        r"|(tox|pytest)\.ini|requirements.*\.txt|composer\.json|pom\.xml|.*\.lockb?|.*-lock\.\w+",
        r"|(jest|vitest)\.(config|setup)\..*|\.mocharc.*|[Mm]akefile|[Jj]ustfile|CMakeLists\.txt)$",
    ));
    by_name.is_match(path::name(path))
}

/// What only people, CI or wf read.
fn is_never_run(path: &str) -> bool {
    pattern!(r"^(\.github|\.pi|\.changeset|docs?|changelog\.d)/|(^|/)\.gitignore$").is_match(path)
}
