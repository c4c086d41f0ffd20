//! The agent's answers to findings, taken from its notes.

use wf_state::{Fate, Finding};

use crate::reply::outline::{Kind, Line, outline, source};
use crate::reply::settle::{ids_in, leading_ids};

/// The id of each open finding that `notes` names, with what the notes say about it.
///
/// An answer runs from a line that begins with the id to the next such line or the end of its list
/// item or section. An id that no line begins with is answered by the lines that mention it.
pub fn answers(notes: &str, findings: &[Finding]) -> Vec<(String, String)> {
    let notes = wf_base::text::printable(notes);
    let lines = outline(&notes);
    let leads =
        |line: &Line<'_>| leading_ids(&line.plain).filter(|_| line.is_prose()).map(|it| it.0);
    let passage = |start: usize| {
        let is_over = |at: &usize| leads(&lines[*at]).is_some() || ends(&lines[start], &lines[*at]);
        source(&lines, start..(start + 1..lines.len()).find(is_over).unwrap_or(lines.len()))
    };
    let answer = |id: &String| {
        let led =
            (0..lines.len()).filter(|at| leads(&lines[*at]).is_some_and(|it| it.contains(id)));
        let mut said: Vec<_> = led.map(|at| without_id(&passage(at), id)).collect();
        if said.is_empty() {
            let mentions =
                |at: &usize| lines[*at].is_prose() && ids_in(&lines[*at].plain).contains(id);
            said.extend((0..lines.len()).filter(mentions).map(passage));
        }
        said.join("\n\n").trim().to_owned()
    };
    (findings.iter().filter(|finding| finding.fate == Fate::Open))
        .map(|finding| (finding.id.clone(), answer(&finding.id)))
        .filter(|(_, text)| !text.is_empty())
        .collect()
}

fn ends(first: &Line<'_>, line: &Line<'_>) -> bool {
    match (first.kind, line.kind) {
        (Kind::Row, _) | (_, Kind::Rule) => true,
        (Kind::Heading(own), Kind::Heading(other)) => other <= own,
        (_, Kind::Heading(_)) => true,
        (Kind::Heading(_), _) | (_, Kind::Blank | Kind::Code) => false,
        _ => first.is_item && line.indent <= first.indent && (line.is_item || line.follows_gap),
    }
}

fn without_id(passage: &str, id: &str) -> String {
    let dressed = pattern!(r"(?i)^[*_`\[(|\s]*(F[0-9]+)[*_`\])]*\s*([:.|—–-][*_]*\s|\n|$)");
    match dressed.captures(passage).filter(|found| found[1].eq_ignore_ascii_case(id)) {
        Some(found) => passage[found[0].len()..].trim_end_matches('|').trim().to_owned(),
        None => passage.to_owned(),
    }
}
