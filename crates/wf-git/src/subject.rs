//! The first line of a commit message. Pure.

use wf_base::text;

use crate::wrap::{self, COLUMNS};

/// A subject that is cut does not end with one of these.
const LEADING_WORDS: [&str; 20] = [
    "a", "an", "and", "as", "at", "but", "by", "for", "from", "if", "in", "into", "of", "on", "or",
    "so", "that", "the", "to", "with",
];

/// The types of Conventional Commits, each with the first words of a title that suggest it.
const TYPES: [(&str, &[&str]); 11] = [
    ("feat", &["add", "allow", "build", "create", "enable", "implement", "introduce", "support"]),
    ("fix", &["fix", "correct", "handle", "prevent", "repair", "resolve", "stop"]),
    ("docs", &["document", "describe", "explain"]),
    ("test", &["test", "cover"]),
    ("refactor", &["refactor", "extract", "inline", "move", "rename", "simplify", "split"]),
    ("perf", &["optimise", "optimize", "speed"]),
    ("style", &["format", "reformat"]),
    ("revert", &["revert"]),
    ("build", &[]),
    ("ci", &[]),
    ("chore", &[]),
];

/// A subject made from a TODO's title, in the style of the repository's recent subjects:
/// Conventional Commits if most follow them, and in lower case if most are.
pub fn subject_for(title: &str, recent_subjects: &[impl AsRef<str>]) -> String {
    let title = text::one_line(title);
    let title =
        Some(title.trim_end_matches('.')).filter(|t| !t.is_empty()).unwrap_or("Update files");
    let most = |test: fn(&str) -> bool| {
        recent_subjects.iter().filter(|s| test(s.as_ref())).count() * 2 > recent_subjects.len()
    };
    let subject = if is_conventional(title) {
        title.to_owned()
    } else if most(is_conventional) {
        format!("{}: {}", type_of(title), recase(title, false))
    } else {
        recase(title, !most(|subject| subject.starts_with(char::is_lowercase)))
    };
    cut_to_fit(&subject)
}

/// As many whole words of `subject` as fit a line. Text with no spaces is cut where the line ends.
pub(crate) fn cut_to_fit(subject: &str) -> String {
    let (fitting, rest) = wrap::split_at_width(subject, COLUMNS);
    if rest.is_empty() {
        return subject.to_owned();
    }
    let mut kept = match fitting.rsplit_once(' ') {
        _ if rest.starts_with(' ') => fitting,
        // Cutting at an early space would leave little more than a label such as "fix:".
        Some((whole_words, _)) if wrap::width(whole_words) >= COLUMNS / 4 => whole_words,
        _ => fitting,
    };
    while let Some((before, last)) = kept.rsplit_once(' ')
        && LEADING_WORDS.contains(&last)
    {
        kept = before;
    }
    kept.trim_end_matches([' ', ',', ';', ':', '.', '-', '(']).to_owned()
}

fn is_conventional(subject: &str) -> bool {
    let Some((label, _)) = subject.split_once(": ") else { return false };
    let label = label.trim_end_matches('!');
    let kind = label.strip_suffix(')').and_then(|l| l.split_once('(')).map_or(label, |(k, _)| k);
    TYPES.iter().any(|(name, _)| *name == kind)
}

fn type_of(title: &str) -> &'static str {
    let lower = title.to_lowercase();
    let words: Vec<_> = lower.split(' ').take(3).collect();
    let mentions = |nouns: &[&str]| words.iter().any(|word| nouns.contains(word));
    let by_verb = TYPES.iter().find(|(_, verbs)| verbs.contains(&words[0])).map(|(name, _)| *name);
    match by_verb {
        Some("feat") | None if mentions(&["tests"]) => "test",
        Some("feat") | None if mentions(&["docs", "documentation", "readme"]) => "docs",
        found => found.unwrap_or("chore"),
    }
}

/// Changes the first letter, unless the first word is a name such as `API` or `parseArgs`.
fn recase(title: &str, upper: bool) -> String {
    let mut rest = title.chars();
    let Some(first) = rest.next() else { return String::new() };
    if !rest.clone().take_while(|c| *c != ' ').all(char::is_lowercase) {
        return title.to_owned();
    }
    let first =
        if upper { first.to_uppercase().to_string() } else { first.to_lowercase().to_string() };
    first + rest.as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subjects_follow_the_repository() {
        let conventional = ["feat(ui)!: a", "fix: b", "Release 1.0"];
        for (title, recent, expected) in [
            ("Add CSV export.", &conventional[..], "feat: add CSV export"),
            ("Add unit tests for it", &conventional, "test: add unit tests for it"),
            ("Fix tests", &conventional, "fix: fix tests"),
            ("API\ncleanup", &conventional, "chore: API cleanup"),
            ("docs(api): say why", &conventional, "docs(api): say why"),
            ("로그인 수정", &conventional, "chore: 로그인 수정"),
            ("add it", &["Start", "net: b"], "Add it"),
            ("Add it", &["start", "go on"], "add it"),
            ("parseArgs is slow", &[], "parseArgs is slow"),
            ("", &[], "Update files"),
        ] {
            assert_eq!(subject_for(title, recent), expected);
        }
    }

    #[test]
    fn long_subjects_are_cut_between_words() {
        let start = "Export every order of the current quarter as one CSV file";
        for (title, expected) in [
            (format!("{start}, and the spreadsheets too"), start.to_owned()),
            (format!("{start} for accounting people"), format!("{start} for accounting")),
            (format!("fix: {}", "注".repeat(50)), format!("fix: {}", "注".repeat(33))),
        ] {
            assert_eq!(subject_for(&title, &["Start"]), expected);
        }
    }
}
