//! The changed tests on the new source, and then on the old.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, bail};
use wf_base::text;
use wf_state::OnOldSource;

use super::commands::{self, Selection, Trial};
use super::{Obstacle, Study, Version};
use crate::results::{Cause, Failure, Results, Test};
use crate::syntax::{Declared, after_word};

/// The trials that run the changed tests, with what they give on the work.
pub(super) struct Control<'s> {
    pub runs: Vec<Known>,
    /// The tests that changed. If there are none, what changed is beside them, and all count.
    changed: Vec<&'s Declared>,
    /// The changed files that no trial runs.
    untried: Vec<&'s str>,
    /// Whether they pass where mutants have to run.
    pub is_confined: bool,
}

/// A trial, and what it gives on the work.
pub(super) struct Known {
    pub trial: Trial,
    pub results: Results,
    /// Whether its runner reports each test.
    pub is_read: bool,
    pub took: Duration,
}

/// What one test does without the change.
pub(super) struct Tried {
    pub name: String,
    pub old: OnOldSource,
    pub message: String,
    /// Whether it stands for a whole command, of which only the exit status is known.
    pub is_command: bool,
}

pub(super) fn has_proof(tests: &[Tried]) -> bool {
    tests.iter().any(|test| test.old == OnOldSource::Fails)
}

impl Known {
    /// Whether the test called `name` passes on the work.
    pub fn passes(&self, name: &str) -> bool {
        let mut namesakes = self.results.tests.iter().filter(|test| test.name == name).peekable();
        match namesakes.peek() {
            Some(_) => namesakes.all(Test::has_passed),
            None => self.results.unnamed_passes > 0 || name == self.trial.label,
        }
    }
}

impl Control<'_> {
    pub fn is_changed(&self, name: &str) -> bool {
        self.changed.is_empty()
            || self.changed.iter().any(|test| test.is_called(name))
            || self.runs.iter().any(|run| run.trial.label == name)
    }

    fn changed_results(&self) -> impl Iterator<Item = &Test> {
        self.runs
            .iter()
            .flat_map(|run| &run.results.tests)
            .filter(|test| self.is_changed(&test.name))
    }

    pub fn is_narrowed(&self) -> bool {
        self.runs.iter().any(|run| run.trial.is_narrowed)
    }

    /// Why tests that notice nothing may still test the change.
    pub fn doubt(&self) -> Option<String> {
        if !self.untried.is_empty() {
            return Some(format!("no command is known to run {}", text::list(&self.untried, 5)));
        }
        let output = self.runs.iter().find_map(|run| run.trial.unbuilt.as_ref())?;
        Some(format!("the tests use {output}, which no check builds"))
    }
}

impl<'s> Study<'s> {
    /// Finds the narrowest way to run the changed tests in which they do as they did in the checks.
    pub(super) fn control(&self) -> Result<Control<'s>> {
        let select =
            |file: &&'s super::ChangedFile| Selection { path: &file.path, tests: file.new_tests() };
        let mut named: Vec<_> = self.parts.tests.iter().map(select).collect();
        let files = Vec::from_iter(named.iter().map(|it| Selection { tests: Vec::new(), ..*it }));
        named.retain(|selection| !selection.tests.is_empty());
        let changed: Vec<_> = named.iter().flat_map(|it| it.tests.clone()).collect();
        let named = if named.is_empty() { &files } else { &named };

        let mut tried = BTreeSet::new();
        let mut last = None;
        for (wanted, narrows, is_confined) in [
            (named, true, true),
            (&files, true, true),
            (named, true, false),
            (&files, false, true),
            (&files, false, false),
        ] {
            let (trials, untried) = commands::trials(&self.suites, wanted, narrows);
            if trials.is_empty() {
                let support = self.parts.support.iter().map(|file| &*file.path);
                let files = text::list(untried.into_iter().chain(support), 5);
                bail!(Obstacle(format!("no command is known to run {files}")));
            }
            let has_only_missed = last.as_ref().is_some_and(|it| self.surprise_in(it).is_none());
            let labels = Vec::from_iter(trials.iter().map(|trial| trial.label.clone()));
            if (has_only_missed && !is_confined) || !tried.insert((labels, is_confined)) {
                continue;
            }
            // Writing the source anew has it built, which shows how long a mutant may take.
            let sources = self.parts.sources.iter().filter(|file| file.path.ends_with(".rs"));
            let texts =
                sources.filter_map(|it| Some((it.path.clone(), it.new.as_ref()?.whole.clone())));
            let unchanged = texts.filter(|(_, text)| !text.is_empty()).collect();
            let version = if is_confined { Version::Confined(&unchanged) } else { Version::Work };
            let runs = self.learn(version, trials)?;
            let control = Control { runs, changed: changed.clone(), untried, is_confined };
            if self.surprise_in(&control).is_none() && self.has_found_them(&control) {
                return Ok(control);
            }
            last = Some(control);
        }
        let control = last.expect("an unconfined way was tried");
        match self.surprise_in(&control) {
            Some(label) => {
                bail!(Obstacle(format!("`{label}` fails in a view with the change too")))
            }
            None => Ok(control),
        }
    }

    /// A runner also reports as skipped the tests that a filter leaves out, so the checks decide.
    fn has_found_them(&self, control: &Control<'_>) -> bool {
        let in_checks =
            self.suites.iter().flat_map(|suite| &suite.results).flat_map(|it| &it.tests);
        let passes = |test: &Test| test.has_passed() && control.is_changed(&test.name);
        control.changed_results().any(Test::has_passed)
            || (control.changed_results().next().is_some() && !in_checks.into_iter().any(passes))
    }

    /// A trial in which a test fails that did not fail in the checks.
    fn surprise_in<'c>(&self, control: &'c Control<'_>) -> Option<&'c str> {
        let mut runs = control.runs.iter();
        let run =
            runs.find(|run| run.results.failures().any(|(name, _)| !self.fails_on_work(name)));
        run.map(|run| run.trial.label.as_str())
    }

    pub(super) fn fails_on_work(&self, name: &str) -> bool {
        self.suites.iter().any(|suite| suite.result.tests.failed().contains(name))
    }

    fn learn(&self, version: Version<'_>, trials: Vec<Trial>) -> Result<Vec<Known>> {
        let learn = |trial: Trial| {
            let run = self.run(version, &trial)?;
            let is_read = run.results.is_some();
            let took = Duration::from_millis(run.result.millis);
            Ok(Known { results: trial.read(&run, is_read), trial, is_read, took })
        };
        trials.into_iter().map(learn).collect()
    }

    /// The changed tests that pass on the work, and any other that fails only on the old source.
    pub(super) fn try_on_old_source(&self, control: &Control<'_>) -> Result<Vec<Tried>> {
        let mut tried = Vec::new();
        for known in &control.runs {
            let run = self.run(Version::OldSource(&self.parts.old_source), &known.trial)?;
            let old = known.trial.read(&run, known.is_read);
            tried.extend(self.failures_in(&old, known));
            let by_name = BTreeMap::from_iter(old.tests.iter().map(|test| (&test.name, test)));
            let load = old.failures().find(|(_, failure)| failure.cause == Cause::Load);
            for test in known
                .results
                .tests
                .iter()
                .filter(|it| it.has_passed() && control.is_changed(&it.name))
            {
                let old = match by_name.get(&test.name) {
                    Some(there) if there.has_passed() => OnOldSource::Passes,
                    Some(there) if there.failure().is_some_and(|it| it.cause != Cause::Load) => {
                        continue;
                    }
                    // A crash in another test can end a run early.
                    None if load.is_none() && old.failures().next().is_some() => continue,
                    _ => OnOldSource::NeedsNewCode,
                };
                let message =
                    load.map(|(_, it)| it.message.clone()).filter(|_| old != OnOldSource::Passes);
                let is_command = test.name == known.trial.label;
                tried.push(Tried {
                    name: test.name.clone(),
                    old,
                    message: message.unwrap_or_default(),
                    is_command,
                });
            }
        }
        Ok(tried)
    }

    /// The tests of every suite that fail on the old source for their behaviour.
    pub(super) fn try_all_on_old_source(&self) -> Result<Vec<Tried>> {
        let mut tried = Vec::new();
        for suite in &self.suites {
            for trial in suite.by_runners() {
                let run = self.run(Version::OldSource(&self.parts.old_source), &trial)?;
                let old = trial.read(&run, suite.results.is_some());
                if old.failures().any(|(name, it)| {
                    !self.fails_on_work(name) && !self.is_for_want_of_code(name, it)
                }) {
                    let known = self.learn(Version::Work, vec![trial])?.remove(0);
                    tried.extend(
                        self.failures_in(&old, &known).filter(|it| it.old == OnOldSource::Fails),
                    );
                }
            }
        }
        Ok(tried)
    }

    fn failures_in(&self, old: &Results, known: &Known) -> impl Iterator<Item = Tried> {
        let failures =
            old.failures().filter(|(name, it)| it.cause != Cause::Load && known.passes(name));
        failures.map(|(name, failure)| Tried {
            name: name.to_owned(),
            old: if self.is_for_want_of_code(name, failure) {
                OnOldSource::NeedsNewCode
            } else {
                OnOldSource::Fails
            },
            message: failure.message.clone(),
            is_command: name == known.trial.label,
        })
    }

    /// Whether the test fails because it names something new. It would then fail whatever it asserts.
    fn is_for_want_of_code(&self, name: &str, failure: &Failure) -> bool {
        let lookup = pattern!(concat!(
            r"(module|type object) .* has no attribute|does not have the attribute|ImportError|ModuleNotFound",
            r"|is not (a function|a constructor|defined)|Cannot find module|unexpected keyword|positional argument",
        ));
        let names_new =
            |text: &str| self.parts.new_names.iter().any(|it| after_word(text, it).is_some());
        let mut tests = self.parts.tests.iter().flat_map(|file| file.new_tests());
        failure.cause == Cause::Load
            || lookup.is_match(&failure.message)
            || names_new(&failure.message)
            || tests.any(|it| it.is_called(name) && names_new(&it.code))
    }
}
