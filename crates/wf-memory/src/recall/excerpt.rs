//! The part of a long solution that best fits a query.

use std::collections::BTreeSet;

use super::rank;
use super::terms::{Wanted, terms};
use crate::estimate_tokens;

/// What a line costs besides its text: its line break and indent, and a possible `…` before it.
const LINE_TOKENS: usize = 4;

/// The passages of `body` that share most with the query, in their order and within `tokens`.
pub fn excerpt(body: &str, wanted: &Wanted, tokens: usize) -> String {
    let longest = (tokens / 2).saturating_sub(LINE_TOKENS).max(1);
    let lines = body.lines().filter(|line| !line.trim_start().starts_with("```"));
    let passages: Vec<_> = lines.flat_map(|line| passages(line, longest)).collect();
    let own: Vec<f32> = passages.iter().map(|passage| score(passage, wanted)).collect();
    // What follows a match tends to explain it.
    let merit = |at: usize| own[at] + at.checked_sub(1).map_or(0.0, |before| own[before] / 3.0);
    let mut order: Vec<_> = (0..passages.len()).collect();
    order.sort_by(|&a, &b| merit(b).total_cmp(&merit(a)));

    let mut room = tokens;
    let mut chosen = BTreeSet::new();
    for at in order {
        let Some(left) = room.checked_sub(estimate_tokens(passages[at]) + LINE_TOKENS) else {
            break;
        };
        room = left;
        chosen.insert(at);
    }
    let shown = chosen.iter().map(|&at| {
        let follows = at == 0 || chosen.contains(&(at - 1));
        format!("{}{}", if follows { "" } else { "… " }, passages[at])
    });
    shown.collect::<Vec<_>>().join("\n")
}

fn score(passage: &str, wanted: &Wanted) -> f32 {
    let shared: BTreeSet<_> = terms(passage).iter().filter_map(|t| wanted.find(t)).collect();
    shared.into_iter().map(|term| rank::weight(wanted.terms[term].1)).sum()
}

/// `line` in pieces of at most `tokens`, cut between sentences if possible, else between words.
fn passages(line: &str, tokens: usize) -> Vec<&str> {
    if estimate_tokens(line) <= tokens || line.chars().nth(1).is_none() {
        return vec![line];
    }
    let middle =
        line.ceil_char_boundary(line.len() / 2).min(line.floor_char_boundary(line.len() - 1));
    let near_middle = |at: &usize| (line.len() / 8..line.len() * 7 / 8).contains(at);
    let cut_after = |mark: &str| {
        let ends = line.match_indices(mark).map(|(at, _)| at + mark.len());
        ends.filter(near_middle).min_by_key(|at| at.abs_diff(middle))
    };
    let (head, tail) =
        line.split_at([". ", "。", " "].into_iter().find_map(cut_after).unwrap_or(middle));
    [passages(head.trim_end(), tokens), passages(tail, tokens)].concat()
}
