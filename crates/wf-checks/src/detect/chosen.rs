//! Chooses among proposed commands, so that each suite runs once and no file is rewritten.

use std::collections::BTreeSet;

use super::{Proposal, Purpose};
use crate::script::{Step, Trace, quote_path};
use crate::tree::Folder;
use crate::{coverage, narrow};

struct Choice<'t> {
    folder: Folder<'t>,
    /// The text to run in the project's root.
    command: String,
    is_test: bool,
    is_build: bool,
    steps: Vec<Step<'t>>,
    test_files: BTreeSet<&'t str>,
}

impl Choice<'_> {
    /// Whether this starts every program that `other` does, as `npm test` may start `npm run lint`.
    fn includes(&self, other: &Self) -> bool {
        // A linter that does no more than a test command does not stand in for it, nor the reverse.
        if self.is_test != other.is_test && self.steps.len() == other.steps.len() {
            return false;
        }
        !other.steps.is_empty() && other.steps.iter().all(|step| self.steps.contains(step))
    }

    /// Whether `other` does nothing but run some of the test files that this runs.
    fn runs_more_tests_than(&self, other: &Self) -> bool {
        other.steps.len() == 1
            && !other.test_files.is_empty()
            && other.test_files.len() < self.test_files.len()
            && other.test_files.is_subset(&self.test_files)
    }
}

#[derive(Default)]
pub(super) struct Chosen<'t> {
    choices: Vec<Choice<'t>>,
    covered: BTreeSet<&'t str>,
}

impl<'t> Chosen<'t> {
    pub fn has_tests(&self) -> bool {
        self.choices.iter().any(|choice| choice.is_test)
    }

    pub fn consider(&mut self, folder: &Folder<'t>, proposal: Proposal) {
        let tree = folder.tree;
        let command = if folder.is_root() {
            proposal.command
        } else {
            format!("cd {} && {}", quote_path(&folder.path), proposal.command)
        };
        let trace = Trace::of(&narrow::fit(&command, tree, &[]), &tree.root());
        if !trace.is_harmless() {
            return;
        }
        let tests = if is_sample(&trace) { Vec::new() } else { coverage::covered_by(&trace) };
        let adds_tests =
            tests.iter().any(|it| !self.covered.contains(&*it.path) && it.is_test(tree));
        let only_repeats = !adds_tests && tests.iter().any(|test| test.is_test(tree));
        let is_wanted = match proposal.purpose {
            Purpose::Build | Purpose::SpareBuild | Purpose::Lint | Purpose::DistinctTest => true,
            Purpose::Test => !only_repeats,
            Purpose::SpareLint => {
                self.around(folder).all(|choice| choice.is_test || choice.is_build)
            }
            Purpose::SpareTest => {
                adds_tests || (!only_repeats && !self.around(folder).any(|choice| choice.is_test))
            }
        };
        let choice = Choice {
            folder: folder.clone(),
            command,
            is_test: matches!(
                proposal.purpose,
                Purpose::Test | Purpose::DistinctTest | Purpose::SpareTest
            ),
            is_build: matches!(proposal.purpose, Purpose::Build | Purpose::SpareBuild),
            steps: trace.steps,
            test_files: tests.iter().map(|test| test.path.as_str()).collect(),
        };
        if !is_wanted || self.choices.iter().any(|earlier| earlier.includes(&choice)) {
            return;
        }
        let may_replace = adds_tests && proposal.purpose != Purpose::DistinctTest;
        self.choices.retain(|earlier| {
            let is_outdone = may_replace && choice.runs_more_tests_than(earlier);
            // A linter may need the build, and runs before the test that builds again.
            let is_needed_first = earlier.is_build && !choice.is_build;
            is_needed_first || (!is_outdone && !choice.includes(earlier))
        });
        self.covered.extend(&choice.test_files);
        self.choices.push(choice);
    }

    /// The choices made for this folder and for those above it.
    fn around(&self, folder: &Folder<'t>) -> impl Iterator<Item = &Choice<'t>> {
        self.choices.iter().filter(|choice| choice.folder.holds(&folder.path))
    }

    /// The commands, with the builds first, and then the linters because they are quicker.
    pub fn commands(mut self) -> Vec<String> {
        self.choices.sort_by_key(|choice| (!choice.is_build, choice.is_test));
        self.choices.into_iter().map(|choice| choice.command).collect()
    }
}

/// Whether the command runs only the tests with some name or marker, and so stands for no file.
pub(super) fn is_sample(trace: &Trace<'_>) -> bool {
    let picks = |step: &Step<'_>| {
        let filters = step.values_of(&["-m", "-k", "-run", "--group", "--grep"]);
        filters.iter().any(|it| !it.contains("not ") && *it != ".")
    };
    let mut runners = trace.steps.iter().filter(|step| coverage::is_runner(step)).peekable();
    runners.peek().is_some() && runners.all(picks)
}
