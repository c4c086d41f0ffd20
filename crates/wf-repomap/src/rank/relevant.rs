//! Where relevance ends: the sources that a short map shows.

use super::Ranking;
use super::task::{Evidence, Inputs};

/// A source is shown if its score is this close to the best. The scores for a vague task lie
/// closer together, so it gets more files.
const SCORE_RANGE: f32 = 8.0;
pub const MAX_MATCHES: usize = 24;
/// A task that names files has said where it belongs, so it needs fewer guesses.
const MAX_MATCHES_BESIDE_NAMED_FILES: usize = 5;
/// This many of the files that use the best ones, or are used by them, are shown at any score.
const CLOSEST_NEIGHBOURS: usize = 3;

/// Indexes into the list of files, in the order of `ranking`. `names_others` says whether the
/// request asks for a file that is not a source.
pub fn relevant(
    inputs: &Inputs<'_>,
    ranking: &Ranking,
    evidence: &Evidence,
    names_others: bool,
) -> Vec<usize> {
    let leading = &ranking.order[..ranking.leading_count];
    let (pinned, matches) = leading.split_at(ranking.pinned_count);
    let names_files = names_others || !pinned.is_empty();
    let max_matches = if names_files { MAX_MATCHES_BESIDE_NAMED_FILES } else { MAX_MATCHES };
    let best_score = leading.iter().map(|&file| ranking.scores[file]).fold(f32::MIN, f32::max);
    // With nothing else to go by, the files that change most are the best guess.
    let is_guessing = !names_files && !matches.iter().any(|&file| evidence.has_words(file));
    let centre = match leading.first() {
        Some(&best) if pinned.is_empty() && evidence.has_words(best) => &leading[..1],
        _ => pinned,
    };
    let is_neighbour = inputs.dependencies.neighbours(centre);

    let mut shown = pinned.to_vec();
    let mut match_count = 0;
    let mut neighbour_count = 0;
    for (rank, &file) in leading.iter().enumerate().skip(pinned.len()) {
        let is_close = ranking.scores[file] >= best_score - SCORE_RANGE;
        let is_match = is_close && (is_guessing || evidence.has_words(file));
        let is_in_focus = rank < ranking.requested_count;
        if is_in_focus {
            shown.push(file);
        } else if is_match && match_count < max_matches {
            shown.push(file);
            match_count += 1;
        } else if is_neighbour[file] && neighbour_count < CLOSEST_NEIGHBOURS {
            shown.push(file);
        }
        if is_neighbour[file] {
            neighbour_count += 1;
        }
    }
    shown
}
