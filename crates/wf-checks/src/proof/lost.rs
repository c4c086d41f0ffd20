//! The tests that ran before the work, and no longer do.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use wf_base::{path, text};
use wf_state::{CheckOutcome, Loss, LostTest};

use super::census::Census;
use super::commands::{self, Selection, Suite, Trial};
use super::{ChangedFile, Study, Version};
use crate::results::{Cause, Results, Status, Test};
use crate::syntax::{Declared, after_word};

#[derive(Default)]
pub(super) struct Lost {
    pub tests: Vec<LostTest>,
    /// Whether every suite's tests are known by name, so that there can be no others.
    pub is_complete: bool,
}

impl Study<'_> {
    pub(super) fn lost_tests(&self) -> Result<Lost> {
        let mut lost = Lost { tests: Vec::new(), is_complete: !self.suites.is_empty() };
        let (mut before, mut now) = (Results::default(), Results::default());
        let census = self.census();
        for suite in &self.suites {
            let Some((old, new)) = self.before_and_now(suite, &census)? else {
                lost.is_complete = false;
                continue;
            };
            if old.names_all() && new.names_all() {
                before.add(old);
            } else if !old.tests.is_empty() || old.passes() > 0 {
                lost.is_complete = false;
                lost.tests.extend(lost_by_count(&old, &new, suite));
            }
            now.add(new);
        }
        lost.tests.extend(self.missing(&before, &now));
        Ok(lost)
    }

    /// As much of the suite's results on the base as matters, and those on the work.
    fn before_and_now(
        &self,
        suite: &Suite<'_>,
        census: &Census<'_>,
    ) -> Result<Option<(Results, Results)>> {
        let on_base = |trials: &[Trial]| self.results_on(Version::Base, trials);
        let Some(now) = suite.results.clone() else {
            // A command that passes with no results may have been made to run nothing.
            let is_suspect =
                suite.result.outcome == CheckOutcome::Passed && self.may_change_commands();
            let before = if is_suspect { on_base(&[suite.whole()])? } else { None };
            return Ok(before.map(|before| (before, Results::default())));
        };
        let trials = match census {
            Census::Complete(skipped) => self.trials_of(suite, skipped),
            _ if now.names_all() => vec![suite.whole()],
            _ if self.do_counts_agree(suite, &now, census)? => Vec::new(),
            _ => suite.by_runners(),
        };
        let is_named_anew = !now.names_all() && trials.iter().any(|trial| trial.is_narrowed);
        let now = if is_named_anew { self.results_on(Version::Work, &trials)? } else { Some(now) };
        Ok(on_base(&trials)?.zip(now))
    }

    fn may_change_commands(&self) -> bool {
        let is_script =
            |file: &&ChangedFile| path::extension(&file.path).is_none_or(|it| it == "sh");
        self.parts.has_settings
            || self.parts.sources.iter().chain(&self.parts.support).any(is_script)
    }

    /// The trials that run those of the `skipped` tests that were there before. Rust's are left out,
    /// because only an edit to the test itself has it ignored.
    fn trials_of(&self, suite: &Suite<'_>, skipped: &[(&str, Vec<Declared>)]) -> Vec<Trial> {
        let is_new =
            |path: &str| self.parts.tests.iter().any(|it| it.path == path && it.old.is_none());
        let old = skipped.iter().filter(|(path, _)| !is_new(path) && !path.ends_with(".rs"));
        let wanted = Vec::from_iter(
            old.map(|(path, tests)| Selection { path, tests: tests.iter().collect() }),
        );
        match commands::trials(std::slice::from_ref(suite), &wanted, true) {
            _ if wanted.is_empty() => Vec::new(),
            (trials, untried) if untried.is_empty() => trials,
            _ => vec![suite.whole()],
        }
    }

    /// Whether a runner that only counts its tests has run as many as it should.
    fn do_counts_agree(
        &self,
        suite: &Suite<'_>,
        now: &Results,
        census: &Census<'_>,
    ) -> Result<bool> {
        let Census::Counted { declared, added } = *census else { return Ok(false) };
        if now.skips() == 0 && now.ran() == declared {
            return Ok(true);
        }
        let before = self.results_on(Version::Base, &[suite.whole()])?;
        Ok(before.is_some_and(|it| it.skips() >= now.skips() && it.ran() + added <= now.ran()))
    }

    /// The tests that fail only with the work, and that a failure in the checks kept from running.
    /// An excuse for that failure must not cover them.
    pub(super) fn hidden_failures(&self) -> Result<Vec<String>> {
        let mut hidden = Vec::new();
        for suite in self.suites.iter().filter(|suite| suite.may_have_stopped_early()) {
            let trials = suite.by_runners();
            let Some(now) = self.results_on(Version::Work, &trials)? else { continue };
            let mut failed: Vec<_> =
                now.failures().map(|it| it.0).filter(|it| !self.fails_on_work(it)).collect();
            if !failed.is_empty()
                && let Some(before) = self.results_on(Version::Base, &trials)?
            {
                failed.retain(|name| before.failures().all(|(old, _)| old != *name));
                hidden.extend(failed.into_iter().map(str::to_owned));
            }
        }
        Ok(hidden)
    }

    fn results_on(&self, version: Version<'_>, trials: &[Trial]) -> Result<Option<Results>> {
        let mut all = Results::default();
        for trial in trials {
            let Some(results) = self.run(version, trial)?.results else { return Ok(None) };
            all.add(results);
        }
        Ok(Some(all))
    }

    fn missing(&self, before: &Results, now: &Results) -> Vec<LostTest> {
        let ran = |test: &&Test| {
            !test.is_skipped() && test.failure().is_none_or(|it| it.cause != Cause::Load)
        };
        let is_file = |test: &&Test| !test.has_passed() && self.is_loaded_now(&test.name, now);
        let skipped = BTreeMap::from_iter(
            now.tests.iter().filter(|it| it.is_skipped()).map(|it| (&it.name, &it.status)),
        );
        let mut running = BTreeMap::<&str, usize>::new();
        now.tests.iter().filter(ran).for_each(|test| *running.entry(&test.name).or_default() += 1);
        let is_matched = |test: &&Test| take_one(running.get_mut(&*test.name));
        let (_, unmatched): (Vec<_>, Vec<_>) =
            before.tests.iter().filter(ran).partition(is_matched);

        // A case's name may hold a time or a random value, so any new case of a test stands in for it.
        let mut spare = BTreeMap::<String, usize>::new();
        running
            .iter()
            .for_each(|(name, count)| *spare.entry(without_case(name)).or_default() += count);
        let mut lost = Vec::new();
        for test in unmatched.into_iter().filter(|test| !is_file(test)) {
            if let Some(status) = skipped.get(&test.name) {
                let how = if matches!(status, Status::Skipped) {
                    Loss::Skipped
                } else {
                    Loss::ExpectedToFail
                };
                lost.push(LostTest { name: test.name.clone(), how });
            } else if !take_one(spare.get_mut(&without_case(&test.name)))
                && !self.runs_under_another_name(&test.name, &running)
            {
                lost.push(LostTest { name: test.name.clone(), how: Loss::Gone });
            }
        }
        // A command may run a test more than once.
        let mut named = BTreeSet::new();
        lost.retain(|test| named.insert(test.name.clone()));
        lost
    }

    /// Whether `name` was a whole file or package that failed, and has tests now.
    fn is_loaded_now(&self, name: &str, now: &Results) -> bool {
        now.tests.iter().any(|test| test.name != name && after_word(&test.name, name).is_some())
    }

    /// Whether the test was only renamed or moved. `running` counts the tests that are new by name.
    fn runs_under_another_name(&self, name: &str, running: &BTreeMap<&str, usize>) -> bool {
        let old = self.parts.had_tests.iter().flat_map(|file| &file.before().tests);
        let codes =
            BTreeSet::from_iter(old.filter(|test| test.is_called(name)).map(|test| &test.code));
        let new = self.parts.tests.iter().flat_map(|file| &file.after().tests);
        let mut same = new.filter(|test| codes.contains(&test.code));
        same.any(|test| running.iter().any(|(name, count)| *count > 0 && test.is_called(name)))
    }
}

fn take_one(count: Option<&mut usize>) -> bool {
    count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

fn without_case(name: &str) -> String {
    pattern!(r"(?s)\[.*\]$|(\.(?:Test|Fuzz)\w*)/.*|\b\d+").replace_all(name, "$1").into_owned()
}

/// What counts alone show, for a runner that names only failures.
fn lost_by_count(before: &Results, now: &Results, suite: &Suite<'_>) -> Option<LostTest> {
    let (count, how) = match now.skips().saturating_sub(before.skips()) {
        0 => (before.ran().saturating_sub(now.ran()), Loss::Gone),
        more => (more, Loss::Skipped),
    };
    let name = format!("{} of {}", text::count(count, "test"), suite.result.ran);
    (count > 0).then_some(LostTest { name, how })
}
