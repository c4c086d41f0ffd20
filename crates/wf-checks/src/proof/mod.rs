//! Finding out what a change's tests show, and what became of the tests that were there.
//!
//! [`examine`] has a [`Lab`] run tests on several versions of the project:
//!
//! | Version | Shows | In |
//! |---|---|---|
//! | the base | which tests no longer run | `lost` |
//! | the new source under the old tests | which tests demand something else now | `rewritten` |
//! | the old source under the new tests | which tests fail without the change | `old_source` |
//! | the work with one line made wrong | whether the tests check the new code | `mutation` |

mod cargo;
mod census;
mod change;
mod commands;
mod lost;
mod mutation;
mod old_source;
mod reading;
mod rewritten;
mod sides;
mod summary;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use wf_base::text;
use wf_state::{CheckResult, Proof, ProofResult};

use crate::syntax::Declared;
use crate::tree::Tree;
use crate::{Run, Runner, Script};
pub use change::ChangedFile;
use change::Text;
use commands::{Suite, Trial};
use sides::Parts;

/// A version of the project. Paths are from its root.
#[derive(Clone, Copy)]
pub enum Version<'a> {
    /// As it was before the work.
    Base,
    /// As it would be committed.
    Work,
    /// The work, with its source taken back.
    OldSource(&'a Mix),
    /// The work, with its tests taken back.
    OldTests(&'a Mix),
    /// The work with these texts for some of its files. Wrong code may do anything, so it can write
    /// only to its own view, to temporary files and to caches, and its memory is bounded.
    Mutant(&'a BTreeMap<String, String>),
    /// The same, with texts that are not wrong.
    Confined(&'a BTreeMap<String, String>),
}

impl Version<'_> {
    /// What it is, for someone who watches.
    pub fn words(self) -> String {
        match self {
            Self::Base => "before the change".to_owned(),
            Self::OldSource(_) => "without the change".to_owned(),
            Self::OldTests(_) => "with the old tests".to_owned(),
            Self::Mutant(texts) => {
                format!("with {} made wrong", text::list(texts.keys(), 2))
            }
            Self::Work | Self::Confined(_) => "with the change".to_owned(),
        }
    }
}

/// What to take back of the work.
#[derive(Debug, Default)]
pub struct Mix {
    /// The files to put back as they were.
    pub reverted: Vec<String>,
    /// The files that hold both source and tests, each with one of the two as it was.
    pub spliced: BTreeMap<String, String>,
}

/// Where versions of the project are tried, out of the person's way.
pub trait Lab {
    /// Runs `script` on `version` for no longer than `patience`. People are shown `label`.
    ///
    /// # Errors
    ///
    /// An [`Obstacle`] if there is no place in which the result could be trusted.
    fn run(
        &self,
        version: Version<'_>,
        script: &Script,
        label: &str,
        patience: Duration,
    ) -> Result<Run>;
}

/// Why something cannot be found out, as a clause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Obstacle(pub String);

/// What to examine.
pub struct Subject<'a> {
    /// The project's root on disk.
    pub root: &'a Path,
    /// What the work changes.
    pub changes: &'a [ChangedFile],
    /// The files and folders that git ignores.
    pub ignored: &'a [String],
    /// The results of the checks on the work.
    pub results: &'a [CheckResult],
    /// Whether to try only as many mutants as the answer needs.
    pub is_quick: bool,
}

/// Finds out what the tests show. `runner` is the one that ran the checks.
pub fn examine(subject: &Subject<'_>, runner: &Runner<'_>, lab: &dyn Lab) -> Result<Proof> {
    let tree = Tree::new(subject.root);
    let parts = Parts::of(subject.changes, &tree);
    let suites = Suite::all_in(subject, &tree, &parts, runner);
    let study = Study {
        tree: &tree,
        parts,
        suites,
        lab,
        runner,
        is_quick: subject.is_quick,
        began: Instant::now(),
    };

    let broken = unless_obstructed(study.hidden_failures())?.unwrap_or_default();
    if !broken.is_empty() {
        return Ok(Proof { broken: broken.into_iter().collect(), ..not_run("the checks failed") });
    }
    let lost = unless_obstructed(study.lost_tests())?.unwrap_or_default();
    let rewritten = unless_obstructed(study.rewritten_tests(&lost.tests))?;
    let proof = unless_obstructed(study.prove())?.unwrap_or_else(|Obstacle(why)| not_run(&why));
    let names = proof.tests.iter().map(|test| &test.name);
    Ok(Proof {
        added: names.filter(|name| study.adds_test(name)).cloned().collect(),
        were_compared: lost.is_complete && rewritten.is_ok(),
        lost: lost.tests.into_iter().collect(),
        rewritten: rewritten.unwrap_or_default().into_iter().collect(),
        ..proof
    })
}

fn unless_obstructed<T>(result: Result<T>) -> Result<Result<T, Obstacle>> {
    result.map(Ok).or_else(|error| error.downcast().map(Err))
}

/// One examination.
struct Study<'s> {
    tree: &'s Tree,
    parts: Parts<'s>,
    suites: Vec<Suite<'s>>,
    lab: &'s dyn Lab,
    runner: &'s Runner<'s>,
    is_quick: bool,
    began: Instant,
}

impl Study<'_> {
    /// Where an old test has lost its name, a new one may be that test.
    fn adds_test(&self, name: &str) -> bool {
        let keeps_names = |file: &ChangedFile| {
            let is_kept =
                |old: &Declared| file.after().tests.iter().any(|it| it.names == old.names);
            file.before().tests.iter().all(is_kept)
        };
        let is_in = |text: &Text| text.tests.iter().any(|test| test.is_called(name));
        self.parts.tests.iter().any(|file| is_in(file.after()))
            && self.parts.had_tests.iter().all(|file| keeps_names(file) && !is_in(file.before()))
    }

    fn prove(&self) -> Result<Proof> {
        let parts = &self.parts;
        let has_tests = !parts.tests.is_empty() || !parts.support.is_empty();
        let no_tests = |summary: &str| Ok(Proof::new(ProofResult::NoTests, summary));
        if !has_tests && !parts.with_doc_tests.is_empty() {
            let files = text::list(&parts.with_doc_tests, 5);
            return Ok(not_run(&format!(
                "the tests in {files} cannot be taken apart from its source"
            )));
        }
        match (has_tests, parts.sources.is_empty()) {
            (false, true) => return no_tests("Neither source nor tests changed."),
            (false, false) => return no_tests("The source changed, and no test did."),
            (true, true) => return Ok(not_run("only tests changed")),
            (true, false) => {}
        }

        let control = self.control()?;
        let mut tests = self.try_on_old_source(&control)?;
        let is_proved = old_source::has_proof(&tests);
        let is_idle = tests.iter().all(|test| test.old == wf_state::OnOldSource::Passes);
        let mut mutation = mutation::Findings::default();
        let is_enough = is_idle || (is_proved && self.is_quick);
        if !is_enough && control.doubt().is_none() {
            mutation = self.mutate(&control, &tests, is_proved)?;
        }
        // A test that did not change may be the proof, through a fixture, a table or a base class.
        if !is_proved && !mutation.is_proof && control.is_narrowed() {
            tests.extend(self.try_all_on_old_source()?);
        }
        Ok(summary::conclude(tests, mutation, control.doubt(), self.runner))
    }

    /// Runs `trial`. The fault that was fixed may be a loop that never ends, so the wait is bounded.
    fn run(&self, version: Version<'_>, trial: &Trial) -> Result<Run> {
        let patience = Duration::from_secs(120) + self.suites_took() * 5;
        self.lab.run(version, &trial.script, &trial.label, patience)
    }

    fn suites_took(&self) -> Duration {
        Duration::from_millis(self.suites.iter().map(|suite| suite.result.millis).sum())
    }
}

/// The answer when the tests cannot be tried. `why` is a clause, such as "only tests changed".
pub fn not_run(why: &str) -> Proof {
    let summary =
        format!("Whether the tests would catch a wrong change is not known, because {why}.");
    Proof::new(ProofResult::NotRun, &summary)
}
