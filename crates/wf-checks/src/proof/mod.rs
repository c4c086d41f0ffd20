//! Finding out whether the changed tests fail without the change.
//!
//! An [`Experiment`] says how to put the old source under the new tests, and which [`Trial`]s to
//! run there. Each trial then reads its own output. The caller makes the tree and runs them.

mod commands;
mod reading;
mod rust;
mod sides;

use std::collections::BTreeMap;
use std::path::Path;

use wf_base::text;
use wf_state::{CheckResult, Proof, ProofResult};

use crate::test_files::TestFile;
use crate::tree::Tree;
pub use commands::Trial;
pub use reading::Reading;
use sides::Side;

/// A file that the work changes.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    path: String,
    old: Option<String>,
    new: Option<String>,
}

impl ChangedFile {
    /// `path` is from the project's root. A text is `None` where the file does not exist.
    pub fn new(path: String, old: Option<String>, new: Option<String>) -> Self {
        Self { path, old, new }
    }

    /// The old text and the new. A file that does not exist is empty.
    fn texts(&self) -> (&str, &str) {
        (self.old.as_deref().unwrap_or_default(), self.new.as_deref().unwrap_or_default())
    }

    /// Whether the file's text matters. For any other, an empty text will do.
    pub fn needs_text(path: &str) -> bool {
        TestFile::at(path).is_some() || path.ends_with(".rs") || path.ends_with(".py")
    }
}

/// A file with tests that are new or changed.
struct ChangedTest<'c> {
    path: &'c str,
    text: &'c str,
    /// The names of those tests, as far as they can be told.
    names: Vec<String>,
    /// Whether one of them has a mark by which a runner may leave it out.
    is_marked: bool,
}

/// How to try the new tests on the old source.
#[derive(Debug)]
pub struct Experiment {
    /// The files to put back as they were before the work.
    pub reverted: Vec<String>,
    /// The files that hold both source and tests, each with its old source and its new tests.
    pub spliced: BTreeMap<String, String>,
    /// What to run. One that fails is enough.
    pub trials: Vec<Trial>,
    /// Why a pass would not show that the tests are idle.
    doubt: Option<String>,
}

/// The changes, sorted by what they are.
#[derive(Default)]
struct Parts<'c> {
    reverted: Vec<String>,
    spliced: BTreeMap<String, String>,
    tests: Vec<ChangedTest<'c>>,
    /// Fixtures, snapshots and helpers.
    support: Vec<&'c str>,
    /// The files whose source changed.
    sources: Vec<&'c str>,
    /// Files with changed tests that cannot be taken apart from their new source.
    inseparable: Vec<&'c str>,
    /// Whether the old source may fail to build for a reason other than the new tests.
    may_not_fit: bool,
}

impl Experiment {
    /// `results` are those of the checks on the new source. If there is nothing to try, the error
    /// is the answer.
    pub fn design(
        root: &Path,
        changes: &[ChangedFile],
        results: &[CheckResult],
    ) -> Result<Self, Proof> {
        let tree = Tree::new(root);
        let mut parts = Parts::default();
        for change in changes {
            parts.add(change, &tree);
        }
        let has_tests = !parts.tests.is_empty() || !parts.support.is_empty();
        if !has_tests && !parts.inseparable.is_empty() {
            return Err(not_run(&parts.why_inseparable()));
        }
        match (has_tests, parts.sources.is_empty()) {
            (false, true) => {
                return Err(answer(ProofResult::NoTests, "Neither source nor tests changed."));
            }
            (false, false) => {
                return Err(answer(ProofResult::NoTests, "The source changed, and no test did."));
            }
            (true, true) => return Err(not_run("only tests changed")),
            (true, false) => {}
        }
        let (trials, untried) = commands::trials(&tree, &parts, results);
        if trials.is_empty() {
            let files = text::list(untried.iter().chain(&parts.support), 5);
            return Err(not_run(&format!("no command is known to run {files}")));
        }
        let doubt = if !untried.is_empty() {
            Some(format!("no command is known to run {}", text::list(untried, 5)))
        } else if !parts.inseparable.is_empty() {
            Some(parts.why_inseparable())
        } else if trials.iter().all(|trial| trial.is_narrowed) {
            sides::stale_build(&tree, &parts)
        } else {
            None
        };
        Ok(Self { reverted: parts.reverted, spliced: parts.spliced, trials, doubt })
    }

    /// The answer if every trial passes.
    pub fn after_passes(&self) -> Proof {
        if let Some(doubt) = &self.doubt {
            return not_run(doubt);
        }
        let commands = self.trials.iter().map(|trial| format!("`{}`", trial.label));
        answer(
            ProofResult::PassesWithout,
            &format!("The changed tests also pass on the old source: {}.", text::list(commands, 5)),
        )
    }
}

impl<'c> Parts<'c> {
    fn add(&mut self, change: &'c ChangedFile, tree: &Tree) {
        let path = change.path.as_str();
        let (old, new) = change.texts();
        match sides::of(change, tree) {
            Side::Neither => {}
            Side::Setting => self.may_not_fit = true,
            Side::Test => self.add_tests(change, old, new),
            Side::Support if change.new.is_some() => self.support.push(path),
            Side::Support => {}
            Side::Source => self.add_source(change),
        }
    }

    fn add_source(&mut self, change: &'c ChangedFile) {
        let path = change.path.as_str();
        let doc_test = pattern!(r"^\s*(>>> |//[/!] *assert)");
        let (old, new) = change.texts();
        if sides::adds_line(old, new, doc_test) {
            self.inseparable.push(path);
        }
        if path.ends_with(".rs") { self.add_rust(change) } else { self.revert(path) }
    }

    fn revert(&mut self, path: &'c str) {
        self.sources.push(path);
        self.reverted.push(path.to_owned());
    }

    /// `old` and `new` are the parts of the file that are tests.
    fn add_tests(&mut self, change: &'c ChangedFile, old: &str, new: &str) {
        let mark = pattern!(r"mark\.([^p]|p[^a])|[sS]kip|#\[ignore|cfg\(feature|\.todo\b");
        if sides::changes_tests(old, new) {
            self.tests.push(ChangedTest {
                path: &change.path,
                text: change.texts().1,
                names: sides::changed_test_names(old, new),
                is_marked: sides::adds_line(old, new, mark),
            });
        }
    }

    fn add_rust(&mut self, change: &'c ChangedFile) {
        let path = change.path.as_str();
        let (old, new) = change.texts();
        let (old, new) = (rust::Split::of(old), rust::Split::of(new));
        let has_new_tests = sides::changes_tests(&old.tests, &new.tests);
        self.may_not_fit |= sides::adds_line(&old.source, &new.source, pattern!(r"cfg\(test"));
        let has_tests_elsewhere = !sides::changed_test_names(&old.source, &new.source)
            .iter()
            .all(|name| old.source.contains(name));
        if has_tests_elsewhere || (has_new_tests && change.old.is_none()) {
            self.inseparable.push(path);
        }
        if change.old.is_none() || change.new.is_none() || old.tests == new.tests {
            return self.revert(path);
        }
        self.add_tests(change, &old.tests, &new.tests);
        if old.source.trim() != new.source.trim() {
            self.sources.push(path);
            self.spliced.insert(path.to_owned(), format!("{}\n{}", old.source, new.tests));
        }
    }

    fn why_inseparable(&self) -> String {
        let files = text::list(&self.inseparable, 5);
        format!("the tests in {files} cannot be taken apart from its new source")
    }
}

/// The answer when the tests cannot be tried. `why` is a clause, such as "only tests changed".
pub fn not_run(why: &str) -> Proof {
    let summary = format!("The tests were not tried on the old source, because {why}.");
    answer(ProofResult::NotRun, &summary)
}

/// An answer that has no output to show.
pub fn answer(result: ProofResult, summary: &str) -> Proof {
    Proof { result, summary: summary.to_owned(), output: String::new() }
}
