//! Whether two texts describe the same fault.

use std::collections::BTreeSet;

/// What a finding is about.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Gist {
    terms: BTreeSet<String>,
    /// File names, each with its line if one is given.
    places: BTreeSet<(String, Option<u32>)>,
    /// Code in backticks, and numbers.
    specifics: BTreeSet<String>,
}

/// Reviewers often name different lines of one statement.
const NEARBY_LINES: u32 = 3;

impl Gist {
    pub fn of(text: &str) -> Self {
        let terms = wf_base::search::terms(&place().replace_all(text, " ")).into_iter();
        let is_label = |term: &String| matches!(term.as_str(), "critic" | "warn" | "info");
        let specifics = pattern!(r"`[^`]+`|\b[0-9]+\b").find_iter(text);
        let file_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
        Self {
            terms: terms.filter(|term| !is_label(term)).collect(),
            places: places(text).map(|(path, line)| (file_name(path), line)).collect(),
            specifics: specifics.map(|it| it.as_str().trim_matches('`').to_owned()).collect(),
        }
    }

    /// Whether one reviewer is saying the same thing again.
    pub fn repeats(&self, other: &Self) -> bool {
        let differs = !self.specifics.is_subset(&other.specifics)
            && !other.specifics.is_subset(&self.specifics);
        self == other || (!differs && !self.is_elsewhere(other) && self.overlap(other) >= 0.85)
    }

    /// Whether two reviewers, each in its own words, seem to mean one fault.
    pub fn resembles(&self, other: &Self) -> bool {
        let same_line = self.places.iter().any(|it| it.1.is_some() && other.places.contains(it));
        let floor = if same_line { 0.35 } else { 0.6 };
        self == other || (!self.is_elsewhere(other) && self.overlap(other) >= floor)
    }

    fn is_elsewhere(&self, other: &Self) -> bool {
        let meets = |(file, line): &(String, Option<u32>)| {
            other.places.iter().any(|(other_file, other_line)| {
                let apart = line.zip(*other_line).map_or(0, |(a, b)| a.abs_diff(b));
                file == other_file && apart <= NEARBY_LINES
            })
        };
        !self.places.is_empty() && !other.places.is_empty() && !self.places.iter().any(meets)
    }

    /// The share of the shorter text's terms that the longer has too. Two words prove little.
    fn overlap(&self, other: &Self) -> f32 {
        let shorter = self.terms.len().min(other.terms.len()).max(3);
        self.terms.intersection(&other.terms).count() as f32 / shorter as f32
    }
}

fn place() -> &'static regex::Regex {
    pattern!(
        r"(?<path>[A-Za-z0-9_@./-]*[A-Za-z0-9_-]{2}\.[a-z][a-z0-9]{0,5}|\b[a-z]\.[a-z]{2,3})\b(:(?<line>[0-9]+))?(?<call>\()?"
    )
}

/// What look like paths in `text`, each with its line if one is given.
pub(crate) fn places(text: &str) -> impl Iterator<Item = (&str, Option<u32>)> {
    place().captures_iter(text).filter(|found| found.name("call").is_none()).filter_map(|found| {
        let line = found.name("line").and_then(|line| line.as_str().parse().ok());
        Some((found.name("path")?.as_str(), line))
    })
}
