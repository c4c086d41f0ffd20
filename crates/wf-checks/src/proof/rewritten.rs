//! The tests whose earlier versions fail on the new source.

use anyhow::Result;
use wf_state::{LostTest, RewrittenTest};

use super::change::Text;
use super::commands::{self, Selection};
use super::{ChangedFile, Study, Version};
use crate::results::Cause;
use crate::syntax::Declared;

impl Study<'_> {
    /// Leaves out those that are `lost`, which are named already.
    pub(super) fn rewritten_tests(&self, lost: &[LostTest]) -> Result<Vec<RewrittenTest>> {
        let wanted =
            Vec::from_iter(self.parts.had_tests.iter().filter_map(|file| self.edited_in(file)));
        let has_edited_support =
            self.parts.support.iter().any(|file| !file.only_grows() || acts_on_all(file));
        let trials = match &wanted[..] {
            _ if self.parts.sources.is_empty() => return Ok(Vec::new()),
            _ if has_edited_support => {
                self.suites.iter().flat_map(|suite| suite.by_runners()).collect()
            }
            [] => return Ok(Vec::new()),
            wanted => commands::trials(&self.suites, wanted, true).0,
        };

        let mut rewritten = Vec::new();
        let is_read = self.suites.iter().all(|suite| suite.results.is_some());
        let edited = || {
            self.parts
                .had_tests
                .iter()
                .flat_map(|file| self.edited_tests(file).into_iter().map(move |test| (*file, test)))
        };
        for trial in &trials {
            let results =
                trial.read(&self.run(Version::OldTests(&self.parts.old_tests), trial)?, is_read);
            for (name, failure) in results.failures().filter(|(name, _)| !self.fails_on_work(name))
            {
                let entry = |name: &str, demanded: String| RewrittenTest {
                    name: name.to_owned(),
                    demanded: self.runner.quote(&demanded, 160),
                    failure: self.runner.quote(&failure.message, 160),
                };
                if failure.cause == Cause::Load || name == trial.label {
                    // No test ran, so the edited ones are named from the source.
                    let demands = edited().map(|(file, test)| (test.name(), demands(file, test)));
                    let named = demands.filter(|(_, demands)| !demands.is_empty());
                    rewritten.extend(named.map(|(name, demands)| RewrittenTest {
                        failure: String::new(),
                        ..entry(name, demands)
                    }));
                } else if lost.iter().all(|test| test.name != name) {
                    let test = edited().find(|(_, test)| test.is_called(name));
                    let is_in_old = test.is_some()
                        || self
                            .parts
                            .tests
                            .iter()
                            .all(|file| file.new_tests().iter().all(|it| !it.is_called(name)));
                    rewritten.extend(is_in_old.then(|| {
                        entry(
                            name,
                            test.map(|(file, test)| demands(file, test)).unwrap_or_default(),
                        )
                    }));
                }
            }
        }
        rewritten.sort_by(|a, b| a.name.cmp(&b.name));
        rewritten.dedup_by(|a, b| a.name == b.name);
        Ok(rewritten)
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
        let changes_shared = |text: &Text| {
            let frame = pattern!(
                r"^\s*((import|from|use|class|describe|#\[cfg\(test)\b|mod \w+ \{|[\])};,]*$)|= require\("
            );
            text.own_lines.iter().any(|line| {
                (text.is_for_tests(*line) || !self.parts.is_source(file))
                    && !text.tests.iter().any(|test| test.lines.contains(line))
                    && !text.own_code(*line..=*line).any(|code| frame.is_match(code))
            })
        };
        let mut tests = self.edited_tests(file);
        // A doc comment cannot be taken apart from its source.
        tests.retain(|test| !test.is_doc);
        if file.new.is_some() && [file.before(), file.after()].into_iter().any(changes_shared) {
            return Some(Selection { path: &file.path, tests: Vec::new() });
        }
        (file.new.is_some() && !tests.is_empty()).then_some(Selection { path: &file.path, tests })
    }
}

/// Whether a runner loads the file by itself, so that what is added there reaches the old tests.
fn acts_on_all(file: &ChangedFile) -> bool {
    pattern!(r"(?i)conftest\.py$|__init__\.py$|__mocks__/|setup[^/]*$").is_match(&file.path)
}

/// The lines that the work takes out of `test`: its assertions, or else the first others.
fn demands(file: &ChangedFile, test: &Declared) -> String {
    let mut lines: Vec<_> = file.before().own_code(test.lines.clone()).map(str::trim).collect();
    let asserts = |line: &&str| pattern!(r"(?i)assert|expect|raises|want|should").is_match(line);
    if lines.iter().any(asserts) {
        lines.retain(asserts);
    }
    lines[..lines.len().min(2)].join(" … ")
}
