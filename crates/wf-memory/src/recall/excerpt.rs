//! The part of a long solution that best fits a query.

use std::collections::BTreeSet;

use super::terms::{Wanted, terms};
use crate::{estimate_tokens, markdown};

/// What a line costs besides its text: its line break and indent, and a possible `…` before it.
const LINE_TOKENS: usize = 4;

/// The passages of `body` that share most with the query, in their order and within `tokens`.
pub fn excerpt(body: &str, wanted: &Wanted, tokens: usize) -> String {
    let max_passage_tokens = (tokens / 2).saturating_sub(LINE_TOKENS).max(1);
    let mut passages = Vec::new();
    for (line, _) in markdown::lines(body) {
        passages.extend(split_into_passages(line, max_passage_tokens));
    }

    let mut room = tokens;
    let mut chosen = BTreeSet::new();
    for index in best_first(&passages, wanted) {
        let cost = estimate_tokens(passages[index]) + LINE_TOKENS;
        if cost > room {
            break;
        }
        room -= cost;
        chosen.insert(index);
    }

    let mut lines = Vec::new();
    for &index in &chosen {
        let follows_a_gap = index > 0 && !chosen.contains(&(index - 1));
        let gap_mark = if follows_a_gap { "… " } else { "" };
        lines.push(format!("{gap_mark}{}", passages[index]));
    }
    lines.join("\n")
}

/// The indexes of `passages`, best first.
fn best_first(passages: &[&str], wanted: &Wanted) -> Vec<usize> {
    let mut merits = Vec::with_capacity(passages.len());
    let mut previous_score = 0.0;
    for passage in passages {
        let score = score(passage, wanted);
        // What follows a match tends to explain it.
        merits.push(score + previous_score / 3.0);
        previous_score = score;
    }
    let mut order: Vec<usize> = (0..passages.len()).collect();
    order.sort_by(|&a, &b| merits[b].total_cmp(&merits[a]));
    order
}

fn score(passage: &str, wanted: &Wanted) -> f32 {
    let shared: BTreeSet<usize> =
        terms(passage).iter().filter_map(|term| wanted.index_of(term)).collect();
    shared.into_iter().map(|index| wanted.terms[index].role.weight()).sum()
}

/// Halves `line` until each piece has at most `tokens`.
fn split_into_passages(line: &str, tokens: usize) -> Vec<&str> {
    let can_be_cut = line.chars().nth(1).is_some();
    if estimate_tokens(line) <= tokens || !can_be_cut {
        return vec![line];
    }
    let (head, tail) = line.split_at(cut_near_middle(line));
    let mut passages = split_into_passages(head.trim_end(), tokens);
    passages.extend(split_into_passages(tail, tokens));
    passages
}

/// Where to cut `line` in two: between sentences if possible, else between words, else anywhere.
fn cut_near_middle(line: &str) -> usize {
    let last_character = line.floor_char_boundary(line.len() - 1);
    let middle = line.ceil_char_boundary(line.len() / 2).min(last_character);
    let acceptable = line.len() / 8..line.len() * 7 / 8;
    for separator in [". ", "。", " "] {
        let cuts = line.match_indices(separator).map(|(start, _)| start + separator.len());
        let nearest =
            cuts.filter(|cut| acceptable.contains(cut)).min_by_key(|cut| cut.abs_diff(middle));
        if let Some(cut) = nearest {
            return cut;
        }
    }
    middle
}
