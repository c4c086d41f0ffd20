//! The agent's answers to findings, taken from its notes.

use wf_state::{Fate, Finding};

use crate::reply::markdown::{self, Kind, Line, source};
use crate::reply::settle::{ids_in, leading_ids};

/// The id of each open finding that `notes` names, with what the notes say about it.
///
/// An answer runs from a line that begins with the id to the next such line or the end of its list
/// item or section. An id that no line begins with is answered by the lines that mention it.
pub fn answers(notes: &str, findings: &[Finding]) -> Vec<(String, String)> {
    let notes = wf_base::text::printable(notes);
    let lines = markdown::lines(&notes);
    let prose = || lines.iter().enumerate().filter(|(_, line)| line.kind != Kind::Code);
    let leading: Vec<_> =
        prose().filter_map(|(at, line)| Some((at, leading_ids(&line.plain)?.0))).collect();
    let mentioned: Vec<_> = prose().map(|(at, line)| (at, ids_in(&line.plain))).collect();

    let mut answers = Vec::new();
    for Finding { id, .. } in findings.iter().filter(|finding| finding.fate == Fate::Open) {
        let passages_at = |ids_by_line: &[(usize, Vec<String>)]| -> Vec<String> {
            let starts = ids_by_line.iter().filter(|(_, ids)| ids.contains(id));
            starts.map(|(start, _)| passage(&notes, &lines, *start)).collect()
        };
        let mut passages: Vec<_> =
            passages_at(&leading).iter().map(|passage| without_id(passage, id)).collect();
        if passages.is_empty() {
            passages = passages_at(&mentioned);
        }
        let answer = passages.join("\n\n").trim().to_owned();
        if !answer.is_empty() {
            answers.push((id.clone(), answer));
        }
    }
    answers
}

fn passage(notes: &str, lines: &[Line<'_>], start: usize) -> String {
    let end = (start + 1..lines.len()).find(|at| ends_passage(&lines[start], &lines[*at]));
    source(notes, &lines[start..end.unwrap_or(lines.len())])
}

/// Whether `line` is the first one after the passage that begins with `first`.
fn ends_passage(first: &Line<'_>, line: &Line<'_>) -> bool {
    if line.kind != Kind::Code && leading_ids(&line.plain).is_some() {
        return true;
    }
    match (first.kind, line.kind) {
        (Kind::Row, _) => true,
        (Kind::Heading(first_level), Kind::Heading(level)) => level <= first_level,
        (_, Kind::Heading(_)) => true,
        (Kind::Heading(_), _) | (_, Kind::Code) => false,
        _ => {
            first.is_item
                && (line.depth < first.depth || (line.depth == first.depth && line.is_item))
        }
    }
}

/// `passage` without the `id` that it begins with, unless the id is part of a sentence or a list.
fn without_id(passage: &str, id: &str) -> String {
    let prefix = pattern!(r"(?i)^[*_`\[(|\s]*(F[0-9]+)[*_`\])]*\s*([:.|—–-][*_]*\s|\n|$)");
    match prefix.captures(passage) {
        Some(found) if found[1].eq_ignore_ascii_case(id) => {
            passage[found[0].len()..].trim_end_matches('|').trim().to_owned()
        }
        _ => passage.to_owned(),
    }
}
