//! One changed file: its lines and its tests, before and after.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use crate::syntax::{Declared, Source};
use crate::test_files::Language;

/// A file that the work changes.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    pub(super) path: String,
    pub(super) old: Option<Text>,
    pub(super) new: Option<Text>,
}

/// One side of a change.
#[derive(Clone, Debug, Default)]
pub(super) struct Text {
    pub whole: String,
    /// The lines of code that the other side lacks, by their numbers from 0.
    pub own_lines: BTreeMap<usize, String>,
    pub tests: Vec<Declared>,
    /// The parts of a Rust file that are compiled only for tests.
    for_tests: Vec<tree_sitter::Range>,
}

static EMPTY: Text = Text {
    whole: String::new(),
    own_lines: BTreeMap::new(),
    tests: Vec::new(),
    for_tests: Vec::new(),
};

impl ChangedFile {
    /// `path` is from the project's root. A text is `None` where the file does not exist.
    pub fn new(path: String, old: Option<String>, new: Option<String>) -> Self {
        let lines = [&old, &new].map(|text| Vec::from_iter(text.iter().flat_map(|it| it.lines())));
        let [old_lines, new_lines] = &lines;
        let deadline = Some(Instant::now() + Duration::from_secs(2));
        let mut edits = similar::capture_diff_slices_deadline(
            Algorithm::Patience,
            old_lines,
            new_lines,
            deadline,
        );
        edits.retain(|edit| edit.tag() != DiffTag::Equal);
        let code = |lines: &[&str], ranges: Vec<std::ops::Range<usize>>| {
            let is_code =
                |at: &usize| !pattern!(r"^\s*(//([/!]| |$)|#( |$)|$)").is_match(lines[*at]);
            ranges
                .into_iter()
                .flatten()
                .filter(is_code)
                .map(|at| (at, lines[at].to_owned()))
                .collect()
        };
        let removed = code(old_lines, edits.iter().map(|it| it.old_range()).collect());
        let added = code(new_lines, edits.iter().map(|it| it.new_range()).collect());
        let old = old.map(|whole| Text::new(&path, whole, removed));
        let new = new.map(|whole| Text::new(&path, whole, added));
        Self { path, old, new }
    }

    /// Whether the file's text matters. For any other, an empty text will do.
    pub fn needs_text(path: &str) -> bool {
        Language::of(path).is_some() || path.ends_with(".snap")
    }

    /// A file that does not exist is empty.
    pub(super) fn before(&self) -> &Text {
        self.old.as_ref().unwrap_or(&EMPTY)
    }

    pub(super) fn after(&self) -> &Text {
        self.new.as_ref().unwrap_or(&EMPTY)
    }

    /// The tests that are new or different.
    pub(super) fn new_tests(&self) -> Vec<&Declared> {
        self.after().tests_not_in(self.before())
    }

    /// The tests that are gone or different, as they were.
    pub(super) fn old_tests(&self) -> Vec<&Declared> {
        self.before().tests_not_in(self.after())
    }

    /// Whether the work does no more than add lines to the file, and change what it imports.
    pub(super) fn only_grows(&self) -> bool {
        let import = pattern!(r"^\s*(import|from|use)\b|= require\(");
        self.before().own_lines.values().all(|line| import.is_match(line))
            && (self.old.is_none() || Self::needs_text(&self.path))
    }
}

impl Text {
    fn new(path: &str, whole: String, own_lines: BTreeMap<usize, String>) -> Self {
        let source = Source::parse(path, &whole);
        let (tests, for_tests) =
            source.map(|it| (it.tests(), it.parts_for_tests())).unwrap_or_default();
        Self { whole, own_lines, tests, for_tests }
    }

    fn tests_not_in(&self, other: &Self) -> Vec<&Declared> {
        let known: BTreeSet<_> = other.tests.iter().map(|it| (&it.names, &it.code)).collect();
        self.tests.iter().filter(|test| !known.contains(&(&test.names, &test.code))).collect()
    }

    /// Whether `line`, counted from 0, is in a test or beside the tests of a Rust file.
    pub fn is_for_tests(&self, line: usize) -> bool {
        self.for_tests
            .iter()
            .any(|part| (part.start_point.row..=part.end_point.row).contains(&line))
            || self.tests.iter().any(|test| test.lines.contains(&line))
    }

    /// This Rust file with the tests of `other` in place of its own.
    pub fn with_tests_of(&self, other: &Self) -> String {
        let mut text = self.whole.clone();
        for part in self.for_tests.iter().rev() {
            text.replace_range(part.start_byte..part.end_byte, "");
        }
        other
            .for_tests
            .iter()
            .fold(text, |text, part| text + "\n" + &other.whole[part.start_byte..part.end_byte])
    }
}

/// Rust `source` with the examples in the doc comments of `other` in place of its own. An item is
/// known by its head, and by how many like it come before.
pub(super) fn with_examples_of(source: &str, other: &Text) -> String {
    let lines = Vec::from_iter(other.whole.lines());
    let mut examples = BTreeMap::new();
    for test in other.tests.iter().filter(|test| test.is_doc) {
        let (before, item) = (&lines[..test.lines.end], head(lines[test.lines.end]));
        let place = (item, before.iter().filter(|line| head(line) == item).count());
        let own = marked(before[test.lines.start..].iter().copied()).filter(|(_, is_in)| *is_in);
        examples.insert(place, String::from_iter(own.map(|(line, _)| format!("{line}\n"))));
    }
    let mut seen = BTreeMap::<_, usize>::new();
    let mut text = String::new();
    for (line, _) in marked(source.lines()).filter(|(_, is_in)| !is_in) {
        let earlier = seen.entry(head(line)).or_default();
        text.extend(examples.remove(&(head(line), *earlier)));
        text.extend([line, "\n"]);
        *earlier += 1;
    }
    text
}

/// A line up to where an item's name would end, as in `pub fn total`.
fn head(line: &str) -> &str {
    pattern!(r"^\s*(pub\([^)]*\))?[\w ]*").find(line).map_or(line, |it| it.as_str())
}

/// Each line, and whether it is in an example of a doc comment.
fn marked<'t>(lines: impl Iterator<Item = &'t str>) -> impl Iterator<Item = (&'t str, bool)> {
    lines.scan(false, |is_open, line| {
        let comment = line.trim_start().strip_prefix("///");
        let is_fence = comment.is_some_and(|it| it.trim_start().starts_with("```"));
        *is_open = comment.is_some() && *is_open != is_fence;
        Some((line, *is_open || is_fence))
    })
}
