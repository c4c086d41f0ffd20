//! Commit messages. Pure.

use std::collections::BTreeSet;

use wf_base::text;

use crate::wrap::{self, COLUMNS};
use crate::{subject, trailer};

/// Some projects allow subjects this long. A longer first line is a paragraph.
const LONGEST_SUBJECT: usize = 100;

/// The agent's message, or else `fallback_subject`, followed by `trailers`. If it has no body, it
/// gets `fallback_body`, unless that only repeats the subject.
///
/// Prose is wrapped, and trailers are folded, at 72 columns. A line that would pass for a `Wf-*`
/// trailer, or that git takes for the end of a message, is quoted. Trailers of the agent's own,
/// such as `Fixes:`, stay trailers. Many changelog tools read a `BREAKING CHANGE` note to the end of
/// the message, so `trailers` go before such a note.
pub fn message(
    agent_message: Option<&str>,
    fallback_subject: &str,
    fallback_body: &str,
    trailers: &[(impl AsRef<str>, impl AsRef<str>)],
) -> String {
    let mut written = printable(agent_message.unwrap_or(""));
    if written.is_empty() {
        written = subject::cut_to_fit(&text::one_line(fallback_subject));
    }
    if written.is_empty() {
        written = "Update files".to_owned();
    }
    let (first_line, below) = written.split_once('\n').unwrap_or((&written, ""));
    let (subject, below) = if wrap::width(first_line) > LONGEST_SUBJECT {
        (subject::cut_to_fit(first_line), written.as_str())
    } else {
        (first_line.to_owned(), below)
    };
    let (mut body, mut agents_trailers) = split_off_trailers(below);
    // A quoted line among the trailers would hide them all from git.
    if agents_trailers.lines().any(|line| defuse(line) != line) {
        body = below.trim_matches('\n');
        agents_trailers = "";
    }
    let why = printable(fallback_body);
    if body.is_empty() && !why.trim_end_matches('.').eq_ignore_ascii_case(&subject) {
        body = &why;
    }
    // Wrapping can bring any word to the start of a line, so it comes first.
    let mut body: Vec<_> = wrap::wrap_body(body).iter().map(|line| defuse(line)).collect();
    let mut last_lines: Vec<_> = agents_trailers.lines().flat_map(fold_at_spaces).collect();
    let own = trailers.iter().map(|(key, value)| trailer::folded(key.as_ref(), value.as_ref()));
    let first_note = |lines: &[String]| lines.iter().position(|line| trailer::starts_note(line));
    let mut from_note = Vec::new();
    if let Some(note) = first_note(&body).filter(|_| !trailers.is_empty()) {
        // Prose that only happens to have the words at the start of a line is not cut in two.
        let paragraph = body[..note].iter().rposition(String::is_empty).map_or(0, |at| at + 1);
        from_note =
            body.split_off(if body[note].starts_with("BREAKING") { note } else { paragraph });
        from_note.splice(..0, own.chain([String::new()]));
    } else {
        let note = first_note(&last_lines).map_or(last_lines.len(), |_| 0);
        last_lines.splice(note..note, own);
    }
    let below = [body, from_note, last_lines].map(|lines| lines.join("\n").trim_end().to_owned());
    text::paragraphs([defuse(&subject)].into_iter().chain(below)) + "\n"
}

/// The words of one commit that stands for those with `messages`, which have no seal. Breaking
/// changes' notes and trailers go to the end, where tools look for them.
pub fn squashed(subject: &str, messages: &[String], co_authors: &[String]) -> String {
    let (mut paragraphs, mut notes, mut trailers) = (Vec::new(), Vec::new(), Vec::new());
    for message in messages {
        let (own_subject, below) = message.split_once('\n').unwrap_or((message, ""));
        let (mut body, own_trailers) = split_off_trailers(below);
        trailers.extend(own_trailers.lines().map(str::to_owned));
        if own_subject.starts_with("fixup! ") {
            continue;
        }
        if let Some(at) = body.find("BREAKING CHANGE:") {
            notes.push(body[at..].to_owned());
            body = body[..at].trim_end();
        }
        paragraphs.extend((own_subject != subject).then(|| format!("* {own_subject}")));
        paragraphs.push(body.to_owned());
    }
    trailers.extend(co_authors.iter().map(|author| format!("Co-authored-by: {author}")));
    let mut seen = BTreeSet::new();
    trailers.retain(|line| seen.insert(line.clone()));
    // Commits that got no message of their own all have the same body.
    paragraphs.retain(|paragraph| seen.insert(paragraph.clone()));
    text::paragraphs(
        [vec![subject.to_owned()], paragraphs, notes, vec![trailers.join("\n")]].concat(),
    )
}

fn printable(written: &str) -> String {
    let written = text::printable(&written.replace("\r\n", "\n").replace('\r', "\n"));
    let lines: Vec<_> = written.trim().lines().map(str::trim_end).collect();
    lines.join("\n")
}

/// What is below a subject, as the body and the paragraph of trailers. Either may be empty.
fn split_off_trailers(below: &str) -> (&str, &str) {
    let below = below.trim_matches('\n');
    let (body, last) = below.rsplit_once("\n\n").unwrap_or(("", below));
    if trailer::is_block(last) {
        return (body.trim_end(), last);
    }
    // Git sees no trailers in a paragraph with a breaking change's note, so they get their own.
    let mut ends = last.match_indices('\n').map(|(at, _)| below.len() - last.len() + at);
    match ends.find(|end| trailer::is_block(&below[end + 1..])) {
        Some(end) if last.lines().any(trailer::starts_note) => (&below[..end], &below[end + 1..]),
        _ => (below, ""),
    }
}

/// Folds a trailer of the agent's. Forges read a link or a person's address only on one line.
fn fold_at_spaces(line: &str) -> Vec<String> {
    if wrap::width(line) <= COLUMNS || line.ends_with('>') {
        return vec![line.to_owned()];
    }
    let (key, value) = line.split_once(' ').unwrap_or((line, ""));
    wrap::fill(&format!("{key} "), " ", value)
}

fn defuse(line: &str) -> String {
    let line = line.trim_end();
    let key = line.split_once(':').map_or("", |(key, _)| key.trim());
    let forges = trailer::is_key(key) && key.to_ascii_lowercase().starts_with("wf-");
    let divides = line.split([' ', '\t']).next() == Some("---");
    // The scissors count after any comment character, and ">" could be one.
    let line = line.replace("-- >8 --", "-->8--");
    if forges || divides { format!("> {line}") } else { line }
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
            assert_eq!(message(written, "Do\nit", "", &[("Wf-Todo", "1\n2")]), expected);
        }
    }

    #[test]
    fn a_squash_keeps_every_reason_note_and_trailer() {
        let messages = [
            "Count cents\n\nFloats drift.\n\nBREAKING CHANGE: cents.\n\nRefs: 2",
            "fixup! Count cents\n\nOops.\n\nRefs: 2\nAcked-by: A <a@b>",
            "Round\n\nHalves go up.",
        ];
        assert_eq!(
            squashed("Count cents", &messages.map(String::from), &["B <b@c>".into()]),
            "Count cents\n\nFloats drift.\n\n* Round\n\nHalves go up.\n\nBREAKING CHANGE: cents.\n\n\
             Refs: 2\nAcked-by: A <a@b>\nCo-authored-by: B <b@c>"
        );
    }

    #[test]
    fn trailers_stay_out_of_a_breaking_changes_note() {
        let full = "word ".repeat(14).trim_end().to_owned();
        for (body, expected) in [
            ("BREAKING CHANGE: a\n\nb", "Wf-A: 1\n\nBREAKING CHANGE: a\n\nb"),
            ("Why.\nBREAKING CHANGE: a", "Why.\n\nWf-A: 1\n\nBREAKING CHANGE: a"),
            ("BREAKING CHANGE: a\nRefs: 2", "Wf-A: 1\n\nBREAKING CHANGE: a\n\nRefs: 2"),
            ("Why.\n\nBREAKING-CHANGE: a\nRefs: 2", "Why.\n\nWf-A: 1\nBREAKING-CHANGE: a\nRefs: 2"),
            (
                "Why.\n\nIt is a\nbreaking change too.",
                "Why.\n\nWf-A: 1\n\nIt is a\nbreaking change too.",
            ),
            ("No breaking change.", "No breaking change.\n\nWf-A: 1"),
            (
                &format!("{full} end\nBREAKING CHANGE: a"),
                &format!("{full}\nend\n\nWf-A: 1\n\nBREAKING CHANGE: a"),
            ),
        ] {
            let message = message(Some(&format!("A\n\n{body}")), "", "", &[("Wf-A", "1")]);
            assert_eq!(message, format!("A\n\n{expected}\n"));
        }
    }

    const NO_TRAILERS: &[(&str, &str)] = &[];

    #[test]
    fn trailers_of_any_length_fit_and_are_found() {
        for value in ["acme/large-coder-4-5, ".repeat(9), "f".repeat(200), "注文".repeat(60)] {
            let message = message(None, "Do it", "", &[("Wf-Reviewed-By", &value)]);
            assert!(message.lines().all(|line| wrap::width(line) <= COLUMNS), "{message}");
            assert!(trailer::is_in(&message, "Wf-Reviewed-By", &value));
            assert!(!trailer::is_in(&message, "Wf-Reviewed-By", &value[..value.len() / 2]));
        }
    }

    #[test]
    fn only_prose_is_wrapped() {
        let long = "word ".repeat(16).trim_end().to_owned();
        let full = "word ".repeat(14).trim_end().to_owned();
        let link = format!("https://example.com/{}", "a".repeat(70));
        for (body, expected) in [
            (format!("{long}\nend"), format!("{full}\nword word end")),
            (format!("- {long}\n- b"), format!("- {full}\n  word word\n- b")),
            (format!("See {link} too"), format!("See\n{link}\ntoo")),
            (format!("{full} #12"), format!("{}\nword #12", &full[5..])),
            ("注".repeat(40), format!("{}\n{}", "注".repeat(36), "注".repeat(4))),
        ] {
            let written = format!("A\n{body}");
            assert_eq!(message(Some(&written), "", "", NO_TRAILERS), format!("A\n\n{expected}\n"));
        }
        for body in [
            format!("```\n{long}\n\n{long}\n```"),
            format!("Run\n\n    {long}"),
            format!("| {long} |"),
            format!("Link: {link}\nCo-authored-by: {long} <a@example.com>"),
            "Short\nlines".to_owned(),
        ] {
            let written = format!("A\n\n{body}\n");
            assert_eq!(message(Some(&written), "", "", NO_TRAILERS), written);
        }
    }

    #[test]
    fn wrapping_forges_no_trailer() {
        for length in 50..90 {
            let written = format!("A\n\n{} Wf-Change: 1", "x".repeat(length));
            assert!(!message(Some(&written), "", "", NO_TRAILERS).contains("\nWf-"));
        }
    }

    #[test]
    fn a_paragraph_for_a_subject_loses_no_word() {
        let message = message(Some(&"word ".repeat(28)), "", "", NO_TRAILERS);
        let full = "word ".repeat(14).trim_end().to_owned();
        assert_eq!(message, format!("{full}\n\n{full}\n{full}\n"));
    }

    #[test]
    fn a_body_is_added_only_where_there_is_none() {
        for (given, why, expected) in [
            ("A\n", "Why.", "A\n\nWhy.\n"),
            ("A\n\nFixes: 1\n 2\n", "Wf-Todo: 3", "A\n\n> Wf-Todo: 3\n\nFixes: 1\n 2\n"),
            ("A\n\nOwn.\n\nFixes: 1\n", "Why.", "A\n\nOwn.\n\nFixes: 1\n"),
            ("A\n", " ", "A\n"),
            ("A\n", "a.", "A\n"),
        ] {
            assert_eq!(message(Some(given), "", why, NO_TRAILERS), expected);
        }
    }
}
