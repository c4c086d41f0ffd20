//! Trying the changed tests on wrong versions of the changed lines.
//!
//! Only a failed assertion shows that a test checks the code: a test that asserts nothing still
//! crashes on some mutants.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use wf_base::role::Role;
use wf_state::{CheckOutcome, Mutants, OnOldSource, Survivor};

use super::old_source::{Control, Tried};
use super::{ChangedFile, Study, Version};
use crate::results::{Cause, Failure};
use crate::syntax::{Kind, Mutant, Source, after_word};
use crate::test_files::{Language, TestFile};

/// Once there is proof, mutants are only advice. They then stop before the whole examination
/// takes this many times as long as the project's tests.
const SUITE_RUNS: u32 = 2;
/// However quick the tests are, mutants get this many runs and this long.
const LEAST_RUNS: usize = 2;
const LEAST_TIME: Duration = Duration::from_secs(1);
/// Without proof, they go on up to this many runs, or this long and ten runs of the tests.
const MOST_RUNS: usize = 16;
const MOST_TIME: Duration = Duration::from_secs(60);

/// What the mutants showed.
#[derive(Default)]
pub(super) struct Findings {
    pub mutants: Mutants,
    /// Whether a changed test failed on an assertion, in a way that counts.
    pub is_proof: bool,
    /// Whether one did in any way.
    pub has_catch: bool,
    /// Whether the changed tests have no assertion in sight.
    pub asserts_nothing: bool,
    /// The new functions that the tests do not tell from a stub.
    pub stubs: Vec<String>,
    /// Why there were none, if that is for another reason than a lack of lines.
    pub obstacle: Option<&'static str>,
}

struct Candidate<'c> {
    file: &'c ChangedFile,
    mutant: Mutant,
    /// The new definition that it is in.
    within: Option<&'c str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// It does not compile, load or end, which says nothing about the tests.
    Unviable,
    Survived,
    /// Something failed, but not on an assertion of a changed test.
    Noticed,
    Caught,
}

/// A file and a line, and whether it stands for the function that begins there.
type Place<'c> = (&'c str, usize, bool);

impl Candidate<'_> {
    fn place(&self) -> Place<'_> {
        (&self.file.path, self.mutant.line, self.mutant.kind == Kind::Stub)
    }

    fn is_in(&self, other: &Self) -> bool {
        self.file.path == other.file.path && other.mutant.bytes.contains(&self.mutant.bytes.start)
    }
}

impl<'s> Study<'s> {
    /// With `is_proved`, the old source has given the proof already.
    pub(super) fn mutate(
        &self,
        control: &Control<'_>,
        tests: &[Tried],
        is_proved: bool,
    ) -> Result<Findings> {
        let mut findings = Findings::default();
        let changed = Vec::from_iter(self.parts.tests.iter().flat_map(|file| file.new_tests()));
        findings.asserts_nothing =
            !changed.is_empty() && changed.iter().all(|it| it.assertions.is_empty() && !it.is_doc);
        let candidates = self.candidates();
        if !control.is_confined && !candidates.is_empty() {
            findings.obstacle = Some("the tests do not pass in the sandbox that wrong code needs");
            return Ok(findings);
        }
        let began = Instant::now();
        let mut fates = BTreeMap::new();
        let mut survivors: Vec<&Candidate<'_>> = Vec::new();
        let mut slowest = Duration::ZERO;
        let mut runs = 0;
        for candidate in &candidates {
            let is_settled = is_proved || findings.is_proof;
            let is_time_up = if is_settled {
                self.is_quick
                    || (runs >= LEAST_RUNS
                        && began.elapsed() > LEAST_TIME
                        && self.began.elapsed() + slowest > self.suites_took() * SUITE_RUNS)
            } else {
                runs == MOST_RUNS || began.elapsed() > MOST_TIME + self.suites_took() * 10
            };
            if is_time_up {
                break;
            }
            // A line gets a second mutant only while there is no proof.
            if fates.contains_key(&candidate.place())
                && (is_settled || candidate.mutant.kind == Kind::Stub)
            {
                continue;
            }
            runs += 1;
            let fate = self.try_mutant(candidate, control, tests, &mut slowest)?;
            if fate == Fate::Unviable {
                continue;
            }
            findings.is_proof |=
                fate == Fate::Caught && counts_as_proof(candidate, &candidates, &fates);
            findings.has_catch |= fate == Fate::Caught;
            findings.mutants.tried += 1;
            findings.mutants.noticed += usize::from(fate != Fate::Survived);
            if fates.insert(candidate.place(), fate) != Some(Fate::Survived)
                && fate == Fate::Survived
            {
                survivors.push(candidate);
            }
        }

        let stubs = survivors.iter().filter(|it| it.mutant.kind == Kind::Stub);
        findings.stubs = stubs.filter_map(|it| Some(it.within?.to_owned())).collect();
        if control.is_narrowed() && !self.is_for_changed_tests_alone(&candidates) {
            survivors = self.unnoticed_by_any_test(survivors)?;
        }
        survivors.sort_by_key(|it| it.place());
        survivors.dedup_by_key(|it| (&it.file.path, it.mutant.line));
        let survivor = |it: &&Candidate<'_>| Survivor {
            path: it.file.path.clone(),
            line: it.mutant.line,
            change: it.mutant.words.clone(),
        };
        findings.mutants.survived = survivors.iter().map(survivor).collect();
        Ok(findings)
    }

    /// The best mutant of every line comes before the second of any. The functions that the tests
    /// name come first, and within them the kinds in their order.
    fn candidates(&self) -> Vec<Candidate<'s>> {
        let languages: Vec<_> =
            self.parts.tests.iter().map(|file| Language::of(&file.path)).collect();
        let role = |file: &ChangedFile| Role::of(&file.path, &file.after().whole);
        // Examples and tools are left alone, unless they are what the work is about.
        let main_role = self.parts.sources.iter().map(|file| role(file)).min();
        let mut candidates = Vec::new();
        for file in &self.parts.sources {
            let text = file.after();
            let is_tested = languages.is_empty() || languages.contains(&Language::of(&file.path));
            // Text that was not UTF-8 cannot be written back.
            let is_plain = Some(role(file)) == main_role
                && role(file) <= Role::Test
                && !text.whole.contains('\u{fffd}');
            let Some(source) =
                Source::parse(&file.path, &text.whole).filter(|_| is_tested && is_plain)
            else {
                continue;
            };
            let lines =
                text.own_lines.keys().copied().filter(|line| !text.is_for_tests(*line)).collect();
            let mut new = source.definitions();
            new.retain(|it| {
                self.parts.new_names.contains(it.name) && text.own_lines.contains_key(&it.line)
            });
            for mutant in
                source.mutants(&lines, &Vec::from_iter(new.iter().map(|it| it.bytes.clone())))
            {
                let within = new.iter().rfind(|it| it.bytes.contains(&mutant.bytes.start));
                candidates.push(Candidate { file, within: within.map(|it| it.name), mutant });
            }
        }
        candidates.sort_by_key(|it| it.mutant.kind);
        let tests: Vec<_> = self.parts.tests.iter().flat_map(|file| file.new_tests()).collect();
        let mut seen = BTreeMap::<_, usize>::new();
        let mut keyed = Vec::from_iter(candidates.into_iter().map(|it| {
            let is_named = |name| tests.iter().any(|test| after_word(&test.code, name).is_some());
            let is_stub = it.mutant.kind == Kind::Stub;
            let earlier = seen.entry((&it.file.path, it.mutant.line, is_stub)).or_default();
            *earlier += usize::from(!is_stub);
            (((*earlier).max(1), !it.within.is_some_and(is_named)), it)
        }));
        keyed.sort_by_key(|(key, _)| *key);
        keyed.into_iter().map(|(_, candidate)| candidate).collect()
    }

    /// `slowest` is the longest that a mutant has taken.
    fn try_mutant(
        &self,
        candidate: &Candidate<'_>,
        control: &Control<'_>,
        tests: &[Tried],
        slowest: &mut Duration,
    ) -> Result<Fate> {
        let texts = with_mutants(&[candidate]);
        let is_idle =
            |name: &str| tests.iter().any(|it| it.name == name && it.old == OnOldSource::Passes);
        let mut fate = Fate::Unviable;
        for known in &control.runs {
            let patience = Duration::from_secs(5) + known.took.max(*slowest) * 4;
            let run = self.lab.run(
                Version::Mutant(&texts),
                &known.trial.script,
                &known.trial.label,
                patience,
            )?;
            let results = known.trial.read(&run, known.is_read);
            let failures: Vec<_> =
                results.failures().filter(|(name, _)| !self.fails_on_work(name)).collect();
            if run.result.outcome == CheckOutcome::TimedOut
                || failures.iter().any(|it| it.1.cause == Cause::Load)
            {
                return Ok(if fate == Fate::Noticed { fate } else { Fate::Unviable });
            }
            *slowest = (*slowest).max(Duration::from_millis(run.result.millis));
            let catches = |(name, failure): &(&str, &Failure)| {
                control.is_changed(name) && !is_idle(name) && self.is_assertion(failure)
            };
            if failures.iter().any(catches) {
                return Ok(Fate::Caught);
            }
            fate = fate.max(if failures.is_empty() { Fate::Survived } else { Fate::Noticed });
        }
        Ok(fate)
    }

    /// An assertion in the source is not the test's, and an error that a test throws is one.
    fn is_assertion(&self, failure: &Failure) -> bool {
        let is_said_to_be = failure.cause == Cause::Assertion;
        let Some(spot) = &failure.spot else { return is_said_to_be };
        let (short, line) = (spot.path.trim_start_matches("./"), spot.line.saturating_sub(1));
        let is_there = |path: &str| {
            [(path, short), (short, path)].iter().any(|(a, b)| std::path::Path::new(a).ends_with(b))
        };
        let changed =
            self.parts.tests.iter().chain(&self.parts.sources).find(|file| is_there(&file.path));
        let text = match changed {
            Some(file) if self.parts.is_source(file) && !file.after().is_for_tests(line) => {
                return false;
            }
            _ if is_said_to_be => return true,
            Some(file) => file.after().whole.clone(),
            None => {
                let is_test_code =
                    |it: &&TestFile| is_there(&it.path) && wf_base::role::is_test(&it.path);
                self.tree
                    .tests()
                    .iter()
                    .find(is_test_code)
                    .map(|it| self.tree.read_once(&it.path))
                    .unwrap_or_default()
            }
        };
        let code = String::from_iter(
            text.lines().nth(line).unwrap_or("").chars().skip(spot.column.saturating_sub(1)),
        );
        pattern!(r"^\s*([\w:]+!|throw |raise )").is_match(&code)
    }

    /// Whether the work only adds code, which no test that was there can have been meant to check.
    fn is_for_changed_tests_alone(&self, candidates: &[Candidate<'_>]) -> bool {
        candidates.iter().all(|it| it.within.is_some())
            && self.parts.support.is_empty()
            && self.parts.tests.iter().all(|file| !file.new_tests().is_empty())
    }

    /// Tries all the tests on all of `survivors` at once. If one fails, it is not known for which,
    /// so only those in new code are tried again, and the rest are not named.
    fn unnoticed_by_any_test<'c>(
        &self,
        mut survivors: Vec<&'c Candidate<'s>>,
    ) -> Result<Vec<&'c Candidate<'s>>> {
        while !survivors.is_empty() && self.does_any_test_fail(&with_mutants(&survivors))? {
            let has_old_code = survivors.iter().any(|it| it.within.is_none());
            survivors.retain(|it| has_old_code && it.within.is_some());
        }
        Ok(survivors)
    }

    fn does_any_test_fail(&self, texts: &BTreeMap<String, String>) -> Result<bool> {
        for suite in &self.suites {
            for trial in suite.by_runners() {
                let results =
                    trial.read(&self.run(Version::Mutant(texts), &trial)?, suite.results.is_some());
                if results.failures().any(|(name, _)| !self.fails_on_work(name)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// A test that checks only that a new function succeeds still catches whatever makes it fail. So
/// unless the tests are known to notice its stub, they have to catch a wrong result.
fn counts_as_proof(
    caught: &Candidate<'_>,
    all: &[Candidate<'_>],
    fates: &BTreeMap<Place<'_>, Fate>,
) -> bool {
    let stub = all.iter().find(|it| it.mutant.kind == Kind::Stub && caught.is_in(it));
    let Some(stub) = stub.filter(|_| caught.mutant.kind > Kind::Stub) else { return true };
    match fates.get(&stub.place()) {
        Some(fate) => *fate != Fate::Survived,
        None => !all.iter().any(|it| it.mutant.kind == Kind::Result && it.is_in(stub)),
    }
}

/// The texts of the files with `candidates` in them. Of two that overlap, the outer one is made.
fn with_mutants(candidates: &[&Candidate<'_>]) -> BTreeMap<String, String> {
    let mut sorted = candidates.to_vec();
    sorted
        .sort_by_key(|it| (&it.file.path, it.mutant.bytes.start, usize::MAX - it.mutant.bytes.end));
    sorted.dedup_by(|inner, outer| inner.is_in(outer));
    let mut texts = BTreeMap::new();
    for Candidate { file, mutant, .. } in sorted.into_iter().rev() {
        let text = texts.entry(file.path.clone()).or_insert_with(|| file.after().whole.clone());
        text.replace_range(mutant.bytes.clone(), &mutant.replacement);
    }
    texts
}
