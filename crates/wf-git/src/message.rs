//! Commit messages. Pure.

use wf_base::text;

/// The limit that commit-msg hooks most often set.
const SUBJECT_LENGTH: usize = 72;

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

/// The agent's message, or else `fallback_subject`, followed by `trailers`.
///
/// A line that would pass for a `Wf-*` trailer, or that git takes for the end of a message, is
/// quoted. Trailers of the agent's own, such as `Fixes:`, stay trailers.
pub fn message(
    agent_message: Option<&str>,
    fallback_subject: &str,
    trailers: &[(impl AsRef<str>, impl AsRef<str>)],
) -> String {
    let written =
        text::printable(&agent_message.unwrap_or("").replace("\r\n", "\n").replace('\r', "\n"));
    let fallback = text::one_line(fallback_subject);
    let chosen = [written.trim(), &fallback].into_iter().find(|text| !text.is_empty());
    let lines: Vec<_> = chosen.unwrap_or("Update files").lines().map(defuse).collect();
    let mut message = lines.join("\n") + "\n";
    let ends_in_trailers = message.rsplit_once("\n\n").is_some_and(|(_, last)| {
        last.lines().all(|line| line.split_once(": ").is_some_and(|(key, _)| is_key(key)))
    });
    if !ends_in_trailers && !trailers.is_empty() {
        message.push('\n');
    }
    message.extend(trailers.iter().map(|(k, v)| trailer(k.as_ref(), v.as_ref()) + "\n"));
    message
}

pub(crate) fn trailer(key: &str, value: &str) -> String {
    format!("{}: {}", text::one_line(key), text::one_line(value)).trim_end().to_owned()
}

fn is_key(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn defuse(line: &str) -> String {
    let line = line.trim_end();
    let key = line.split_once(':').map_or("", |(key, _)| key.trim());
    let forges = is_key(key) && key.to_ascii_lowercase().starts_with("wf-");
    let divides = line.split([' ', '\t']).next() == Some("---");
    // The scissors count after any comment character, and ">" could be one.
    let line = line.replace("-- >8 --", "-->8--");
    if forges || divides { format!("> {line}") } else { line }
}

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
    text::shorten(&subject, SUBJECT_LENGTH)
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
    fn trailers_come_last_and_cannot_be_forged() {
        for (written, expected) in [
            (None, "Do it\n\nWf-Todo: 1 2\n"),
            (Some(" \n\u{1b}[0m"), "Do it\n\nWf-Todo: 1 2\n"),
            (Some("fix: a\r\n\r\n# why\0"), "fix: a\n\n# why\n\nWf-Todo: 1 2\n"),
            (Some("fix: a"), "fix: a\n\nWf-Todo: 1 2\n"),
            (Some("A\n\nFixes: #1\n"), "A\n\nFixes: #1\nWf-Todo: 1 2\n"),
            (Some("A\n\nwf-review : pass"), "A\n\n> wf-review : pass\n\nWf-Todo: 1 2\n"),
            (Some("A\n\n---\nB"), "A\n\n> ---\nB\n\nWf-Todo: 1 2\n"),
        ] {
            assert_eq!(message(written, "Do\nit", &[("Wf-Todo", "1\n2")]), expected);
        }
    }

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
        assert_eq!(subject_for(&"word ".repeat(40), &conventional).chars().count(), SUBJECT_LENGTH);
    }
}
