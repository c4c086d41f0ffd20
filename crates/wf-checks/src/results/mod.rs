//! What each test did in one run of a command.
//!
//! A [`Collector`] asks runners for reports through the environment, so neither the command nor the
//! project's files change. Go, Cargo and unittest are read from what they print.

mod cargo;
mod collector;
mod go;
mod javascript;
mod junit;
mod unittest;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(crate) use collector::Collector;

/// The tests of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Results {
    /// In the runner's order. Names may repeat.
    pub tests: Vec<Test>,
    /// Terse output names only the tests that fail, and counts the rest.
    pub unnamed_passes: usize,
    pub unnamed_skips: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Test {
    /// With its file or module, and its groups.
    pub name: String,
    pub status: Status,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Status {
    Passed,
    Skipped,
    /// It is marked as one that fails, so whatever it does counts for nothing.
    ExpectedToFail,
    /// A message may hold a secret, so it is not kept on disk.
    Failed(#[serde(skip)] Failure),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Failure {
    pub cause: Cause,
    pub message: String,
    /// Where it was raised.
    pub spot: Option<Spot>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Cause {
    Assertion,
    /// Any other error or panic.
    #[default]
    Crash,
    /// The test's file did not load or compile. The failure then stands for all its tests.
    Load,
}

#[derive(Clone, Debug)]
pub(crate) struct Spot {
    /// As the runner wrote it.
    pub path: String,
    pub line: usize,
    /// From 1, which it also is if the runner gives none.
    pub column: usize,
}

impl Spot {
    /// From a match with the groups `path`, `line` and perhaps `column`.
    fn of(found: &regex::Captures<'_>) -> Self {
        let number = |group| found.name(group).and_then(|it| it.as_str().parse().ok()).unwrap_or(1);
        Self { path: found["path"].to_owned(), line: number("line"), column: number("column") }
    }
}

impl Test {
    pub fn has_passed(&self) -> bool {
        matches!(self.status, Status::Passed)
    }

    /// True too of one that is expected to fail.
    pub fn is_skipped(&self) -> bool {
        matches!(self.status, Status::Skipped | Status::ExpectedToFail)
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Status::Failed(failure) = &self.status { Some(failure) } else { None }
    }
}

impl Results {
    pub fn passes(&self) -> usize {
        self.unnamed_passes + self.tests.iter().filter(|test| test.has_passed()).count()
    }

    /// How many passed or failed.
    pub fn ran(&self) -> usize {
        self.passes() + self.failures().count()
    }

    pub fn skips(&self) -> usize {
        self.unnamed_skips + self.tests.iter().filter(|test| test.is_skipped()).count()
    }

    pub fn failures(&self) -> impl Iterator<Item = (&str, &Failure)> {
        self.tests.iter().filter_map(|test| Some((test.name.as_str(), test.failure()?)))
    }

    /// Whether a test failed and did not pass on a later try.
    pub fn has_lasting_failure(&self) -> bool {
        let mut failing = BTreeSet::new();
        for test in &self.tests {
            match test.status {
                Status::Failed(_) => _ = failing.insert(&test.name),
                Status::Passed => _ = failing.remove(&test.name),
                Status::Skipped | Status::ExpectedToFail => {}
            }
        }
        !failing.is_empty()
    }

    pub fn names_all(&self) -> bool {
        self.unnamed_passes + self.unnamed_skips == 0
    }

    /// Puts the names through `screen`, since that of a case may hold any value.
    pub fn screen_names(&mut self, screen: &dyn Fn(String) -> String) {
        let all = String::from_iter(self.tests.iter().flat_map(|test| [&test.name, "\n"]));
        if screen(all.clone()) != all {
            self.tests.iter_mut().for_each(|test| test.name = screen(test.name.clone()));
        }
    }

    pub fn add(&mut self, more: Self) {
        self.tests.extend(more.tests);
        self.unnamed_passes += more.unnamed_passes;
        self.unnamed_skips += more.unnamed_skips;
    }

    fn push(&mut self, name: impl Into<String>, status: Status) {
        self.tests.push(Test { name: name.into(), status });
    }
}

fn sum(parts: impl Iterator<Item = Results>) -> Option<Results> {
    parts.reduce(|mut all, part| {
        all.add(part);
        all
    })
}

/// The sum of the numbers that `pattern` captures in `text`.
fn total(pattern: &regex::Regex, text: &str) -> usize {
    pattern.captures_iter(text).filter_map(|found| found[1].parse::<usize>().ok()).sum()
}
