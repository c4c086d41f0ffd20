//! Accounting for each test that the project declares. Running the base takes as long as the
//! checks did, and this shows when that can be spared.

use std::collections::{BTreeSet, HashMap};

use wf_base::path;

use super::{ChangedFile, Study};
use crate::results::Test;
use crate::syntax::{Declared, Source, after_word};
use crate::test_files::Language;

/// What can be said without running the base.
pub(super) enum Census<'t> {
    /// Every test that there was is among the results. These are skipped, by their files.
    Complete(Vec<(&'t str, Vec<Declared>)>),
    /// No test was taken out of the source, this many were added, and the runner only counts them.
    Counted {
        declared: usize,
        added: usize,
    },
    Unsure,
}

impl<'s> Study<'s> {
    pub(super) fn census(&self) -> Census<'s> {
        let Some(results) =
            self.suites.iter().map(|it| it.results.as_ref()).collect::<Option<Vec<_>>>()
        else {
            return Census::Unsure;
        };
        let mut unclaimed = Unclaimed::of(results.iter().flat_map(|it| &it.tests).collect());
        let is_terse = results.iter().any(|it| !it.names_all());
        let mut skipped = Vec::new();
        let mut declared = 0;
        if !self.only_adds_tests() {
            return Census::Unsure;
        }
        for file in self.tree.tests() {
            let text = self.tree.read_once(&file.path);
            let is_plain_source = file.language == Language::Rust && !text.contains("test");
            if is_plain_source || !file.is_test(self.tree) {
                continue;
            }
            let Some(source) = Source::parse(&file.path, &text) else { return Census::Unsure };
            let mut tests = source.tests();
            tests.retain(|test| !test.is_doc);
            declared += tests.len();
            // The names of Go's and Rust's tests do not have the file.
            let has_file = !matches!(file.language, Language::Go | Language::Rust);
            let stem = if has_file { path::without_extension(path::name(&file.path)) } else { "" };
            let mut skips = Vec::new();
            for test in tests.into_iter().filter(|_| !is_terse) {
                match unclaimed.claim(&test, stem) {
                    None => return Census::Unsure,
                    Some(true) => skips.push(test),
                    Some(false) => {}
                }
            }
            skipped.extend((!skips.is_empty()).then_some((file.path.as_str(), skips)));
        }
        if is_terse {
            let gain = |file: &&ChangedFile| {
                file.after().tests.len().saturating_sub(file.before().tests.len())
            };
            return Census::Counted { declared, added: self.parts.tests.iter().map(gain).sum() };
        }
        if unclaimed.skips.is_empty() { Census::Complete(skipped) } else { Census::Unsure }
    }

    /// A test's cases may come from a table, a fixture or the settings, which cannot be counted.
    fn only_adds_tests(&self) -> bool {
        let keeps_its_tests = |file: &&ChangedFile| {
            let old = file.before();
            let is_source_edit =
                self.parts.is_source(file) && !old.own_lines.keys().any(|at| old.is_for_tests(*at));
            (file.only_grows() || is_source_edit) && file.old_tests().is_empty()
        };
        !self.parts.has_settings
            && self.parts.support.iter().all(|file| file.only_grows())
            && self.parts.had_tests.iter().all(keeps_its_tests)
    }
}

/// The results that no declared test has been matched with.
struct Unclaimed<'r> {
    tests: Vec<&'r Test>,
    /// The positions of the tests that have each word in their names.
    by_word: HashMap<&'r str, Vec<usize>>,
    claimed: BTreeSet<usize>,
    skips: BTreeSet<usize>,
}

impl<'r> Unclaimed<'r> {
    fn of(tests: Vec<&'r Test>) -> Self {
        let mut by_word = HashMap::<_, Vec<_>>::new();
        for (at, test) in tests.iter().enumerate() {
            words(&test.name).for_each(|word| by_word.entry(word).or_default().push(at));
        }
        let skips = (0..tests.len()).filter(|at| tests[*at].is_skipped()).collect();
        Self { tests, by_word, claimed: BTreeSet::new(), skips }
    }

    /// Takes one result for `test`, which is in a file named `stem`. True if any case is skipped.
    fn claim(&mut self, test: &Declared, stem: &str) -> Option<bool> {
        let rarest =
            words(test.name()).map(|word| self.by_word.get(word)).min_by_key(|it| it.map(Vec::len));
        let is_its = |at: &usize| {
            let name = &self.tests[*at].name;
            test.is_called(name) && after_word(name, stem).is_some()
        };
        let cases: Vec<_> = rarest??.iter().copied().filter(is_its).collect();
        // The closest name is taken, since "adds" is also part of "adds up".
        let free = cases.iter().filter(|at| !self.claimed.contains(at));
        self.claimed.insert(*free.min_by_key(|at| self.tests[**at].name.len())?);
        Some(cases.iter().filter(|at| self.skips.remove(at)).count() > 0)
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
