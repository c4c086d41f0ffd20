//! The tests that demand something else than they did.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use wf_state::{LostTest, RewrittenTest};

use super::change::Text;
use super::commands::{self, Selection, Trial};
use super::{ChangedFile, Study, Version};
use crate::results::{Cause, Failure};
use crate::syntax::{Declared, Definition, Source, after_word};

impl Study<'_> {
    /// The tests that have lost an assertion, and those whose earlier versions fail on the new
    /// source. It leaves out those that are `lost`, which are named already.
    pub(super) fn rewritten_tests(&self, lost: &[LostTest]) -> Result<Vec<RewrittenTest>> {
        let mut failures = self.old_tests_that_fail()?;
        failures.retain(|name, _| lost.iter().all(|test| test.name != *name));
        let mut rewritten = Vec::new();
        for file in &self.parts.had_tests {
            for test in self.edited_tests(file) {
                // The first case that fails stands for the others.
                let failure = failures
                    .extract_if(.., |name, _| test.is_called(name))
                    .reduce(|first, _| first);
                let (demanded, demands) = self.assertions_around(file, test);
                let is_lost = lost.iter().any(|it| test.is_called(&it.name));
                let (name, failure) = match failure {
                    Some((name, failure)) => (name, self.gist(&failure)),
                    None if !demanded.is_empty() && !is_lost => {
                        (self.full_name(test), String::new())
                    }
                    None => continue,
                };
                rewritten.push(RewrittenTest { name, demanded, demands, failure });
            }
        }
        // What these share with other tests has changed.
        rewritten.extend(failures.into_iter().map(|(name, failure)| RewrittenTest {
            name,
            failure: self.gist(&failure),
            ..RewrittenTest::default()
        }));
        Ok(rewritten)
    }

    fn old_tests_that_fail(&self) -> Result<BTreeMap<String, Failure>> {
        let mut failures = BTreeMap::new();
        let is_read = self.suites.iter().all(|suite| suite.results.is_some());
        for trial in self.trials_of_old_tests() {
            let results =
                trial.read(&self.run(Version::OldTests(&self.parts.old_tests), &trial)?, is_read);
            // Tests that do not load, as after a function was renamed, demand nothing.
            let failed = results
                .failures()
                .filter(|(name, it)| it.cause != Cause::Load && !self.fails_on_work(name));
            failures.extend(failed.map(|(name, failure)| (name.to_owned(), failure.clone())));
        }
        Ok(failures)
    }

    fn trials_of_old_tests(&self) -> Vec<Trial> {
        let wanted =
            Vec::from_iter(self.parts.had_tests.iter().filter_map(|file| self.edited_in(file)));
        let has_edited_support =
            self.parts.support.iter().any(|file| !file.only_grows() || acts_on_all(file));
        match &wanted[..] {
            _ if self.parts.sources.is_empty() => Vec::new(),
            _ if has_edited_support => {
                self.suites.iter().flat_map(|suite| suite.by_runners()).collect()
            }
            [] => Vec::new(),
            wanted => commands::trials(&self.suites, wanted, true).0,
        }
    }

    /// The assertions of `old` that no changed test has now, and those that it has in their place.
    fn assertions_around(&self, file: &ChangedFile, old: &Declared) -> (String, String) {
        let bare =
            |text: &str| text.replace(|c: char| c.is_whitespace() || ",;'\"".contains(c), "");
        let lacks = |test: &Declared, assertion: &str| {
            test.assertions.iter().all(|it| bare(it) != bare(assertion))
        };
        let changed: Vec<_> = self.parts.tests.iter().flat_map(|file| file.new_tests()).collect();
        let gone = old.assertions.iter().filter(|it| changed.iter().all(|test| lacks(test, it)));
        let successors = file.new_tests().into_iter().filter(|test| test.names == old.names);
        let added = successors.flat_map(|test| &test.assertions).filter(|it| lacks(old, it));
        let (mut gone, mut added) = (Vec::from_iter(gone), Vec::from_iter(added));
        if gone.len() == added.len() {
            // Only the first few are shown, and a small edit to many must not hide a large one.
            let mut pairs = Vec::from_iter(gone.into_iter().zip(added));
            pairs.sort_by_cached_key(|(old, new)| Reverse(words_lost(old, new)));
            (gone, added) = pairs.into_iter().unzip();
        }
        let quote = |assertions: Vec<&String>| {
            let assertions = Vec::from_iter(assertions.into_iter().map(String::as_str));
            self.runner.quote(&assertions.join("; "), 160)
        };
        (quote(gone), quote(added))
    }

    fn full_name(&self, test: &Declared) -> String {
        let mut results =
            self.suites.iter().flat_map(|suite| &suite.results).flat_map(|it| &it.tests);
        results
            .find(|it| test.is_called(&it.name))
            .map_or_else(|| test.names.join(" > "), |it| it.name.clone())
    }

    /// A runner's first line says it all, unless it only announces a comparison.
    fn gist(&self, failure: &Failure) -> String {
        let first = failure.message.lines().next().unwrap_or("it fails");
        let is_heading = pattern!(r"(failed|:|equality)$").is_match(first);
        self.runner.quote(if is_heading { &failure.message } else { first }, 120)
    }

    /// Leaves out those that have only moved, or have another name.
    fn edited_tests<'c>(&self, file: &'c ChangedFile) -> Vec<&'c Declared> {
        let new: Vec<_> = self.parts.tests.iter().flat_map(|file| file.new_tests()).collect();
        let mut tests = file.old_tests();
        tests.retain(|test| new.iter().all(|it| it.code != test.code));
        tests
    }

    /// The old tests that the work edits; all of them if it edits what they share.
    fn edited_in<'c>(&self, file: &'c ChangedFile) -> Option<Selection<'c>> {
        // A helper that no old test can name does nothing to them, unless the runner calls it.
        let source = Source::parse(&file.path, &file.after().whole);
        let mut helpers = source.map(|it| it.definitions()).unwrap_or_default();
        let hook = pattern!(r"(?i)^(init|TestMain|set_?up|tear_?down|load_tests|pytest|__)");
        helpers.retain(|it| {
            after_word(&file.before().whole, it.name).is_none() && !hook.is_match(it.name)
        });
        let changes_shared = |text: &Text, helpers: &[Definition<'_>]| {
            let frame = pattern!(concat!(
                r"^\s*((import|from|use|class|describe|#\[cfg\(test)\b|@|mod \w+ \{|[\])};,]*$)",
                r#"|= require\(|^\s*(\w+,|"[\w./-]+"|\} from .*)$"#,
            ));
            text.own_lines.iter().any(|(line, code)| {
                let is_apart = frame.is_match(code)
                    || helpers.iter().any(|it| (it.line..=it.end).contains(line));
                (text.is_for_tests(*line) || !self.parts.is_source(file))
                    && !text.tests.iter().any(|test| test.lines.contains(line))
                    && (!is_apart || code.contains("autouse") || code.contains("patch"))
            })
        };
        let mut tests = self.edited_tests(file);
        // A doc comment cannot be taken apart from its source.
        tests.retain(|test| !test.is_doc);
        if file.new.is_some()
            && (changes_shared(file.before(), &[]) || changes_shared(file.after(), &helpers))
        {
            return Some(Selection { path: &file.path, tests: Vec::new() });
        }
        (file.new.is_some() && !tests.is_empty()).then_some(Selection { path: &file.path, tests })
    }
}

fn words_lost(old: &str, new: &str) -> usize {
    let words = pattern!(r"\w+").find_iter(old);
    words.filter(|word| after_word(new, word.as_str()).is_none()).count()
}

/// Whether a runner loads the file by itself, so that what is added there reaches the old tests.
fn acts_on_all(file: &ChangedFile) -> bool {
    pattern!(r"(?i)conftest\.py$|__init__\.py$|__mocks__/|setup[^/]*$").is_match(&file.path)
}
