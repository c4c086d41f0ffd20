//! What is relevant, and in what order.
//!
//! BM25 gives the order, but cannot say whether even the best match is any good: its scores depend
//! on the size of the collection, and with one entry every word is equally rare. So relevance is
//! decided apart from it, by adding up evidence. One shared term is enough only if both the query
//! and the document are about it.

use wf_base::search::{Bm25, idf};

use super::terms::{Role, Wanted};

/// A solution with no more terms than this is about each of them.
const SHORT_SOLUTION: u32 = 24;
/// Likewise for an entry, which makes one point even when it runs to a few sentences.
const SHORT_ENTRY: u32 = 48;
/// A term is widespread if more than this many documents have it, and over a quarter of all.
const WIDESPREAD: usize = 8;
/// Two long texts share some words by chance: one unit of evidence for this many pairs of terms.
const PAIRS_PER_ACCIDENT: f32 = 3000.0;
/// The most evidence that is put down to chance.
const MAX_ACCIDENTS: f32 = 4.0;
/// A hit that scores under this share of the best of its sort is noise beside it.
const MIN_SHARE_OF_BEST: f32 = 0.2;
const IN_PLAY_BOOST: f32 = 1.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// For the agent, who is better off with nothing than with noise.
    Relevant,
    /// For a person who searches.
    AnyWord,
}

/// What ranking needs to know of an entry or a solution.
pub struct Candidate<'a> {
    /// The path, if it is a solution.
    pub solution: Option<&'a str>,
    pub length: u32,
    /// The wanted terms that it has: their places, and how often.
    pub matches: Vec<(usize, u32)>,
    /// How often it was recorded.
    pub count: u64,
    /// Whether it was recorded for a file in play.
    pub concerns_files: bool,
    /// Whether its text names a file in play.
    pub names_file: bool,
}

#[derive(Clone, Copy)]
pub struct Ranked {
    /// A place among the candidates.
    pub candidate: usize,
    pub score: f32,
    is_solution: bool,
}

/// The candidates that qualify, best first; among equals, the latest.
pub fn rank(wanted: &Wanted, candidates: &[Candidate<'_>], strictness: Strictness) -> Vec<Ranked> {
    let mut containing = vec![0; wanted.terms.len()];
    // Entries and solutions differ so much in length that each sort has its own mean.
    let mut lengths = [(0.0, 0.0); 2];
    for candidate in candidates {
        candidate.matches.iter().for_each(|&(term, _)| containing[term] += 1);
        let (total, number) = &mut lengths[usize::from(candidate.solution.is_some())];
        (*total, *number) = (*total + candidate.length as f32, *number + 1.0);
    }
    let weights: Vec<f32> = (wanted.terms.iter().zip(&containing))
        .map(|((_, role), &containing)| weight(*role) * idf(candidates.len(), containing))
        .collect();
    let is_widespread = |term: usize| containing[term] > WIDESPREAD.max(candidates.len() / 4);
    let telling = wanted.terms.iter().filter(|(_, role)| *role != Role::Common).count();

    let mut ranked = Vec::new();
    for (place, candidate) in candidates.iter().enumerate() {
        let qualifies = match strictness {
            Strictness::Relevant => is_relevant(wanted, telling, candidate, is_widespread),
            Strictness::AnyWord => !candidate.matches.is_empty(),
        };
        if qualifies {
            let is_solution = candidate.solution.is_some();
            let (total, number) = lengths[usize::from(is_solution)];
            let score = score(candidate, &weights, (total / number).max(1.0));
            ranked.push(Ranked { candidate: place, score, is_solution });
        }
    }
    let age = |ranked: &Ranked| (candidates[ranked.candidate].solution, ranked.candidate);
    ranked.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then_with(|| age(b).cmp(&age(a))));
    ranked
}

pub fn weight(role: Role) -> f32 {
    match role {
        Role::Common => 0.1,
        Role::Passing => 0.5,
        Role::Topic => 1.0,
    }
}

fn score(candidate: &Candidate<'_>, weights: &[f32], mean_length: f32) -> f32 {
    let length = candidate.length as f32 / mean_length;
    let of_term =
        |&(term, n): &(usize, u32)| weights[term] * Bm25::STANDARD.weight(n as f32, length);
    let mut score: f32 = candidate.matches.iter().map(of_term).sum();
    if candidate.concerns_files || candidate.names_file {
        score = (score + weight(Role::Common)) * IN_PLAY_BOOST;
    }
    score * (1.0 + (candidate.count.clamp(1, 20) as f32).ln() / 5.0)
}

fn is_relevant(
    wanted: &Wanted,
    telling: usize,
    candidate: &Candidate<'_>,
    is_widespread: impl Fn(usize) -> bool,
) -> bool {
    if candidate.names_file || (candidate.concerns_files && !wanted.has_subject) {
        return true;
    }
    // Being recorded while a file was in play does not make an entry about that file.
    let mut evidence = if candidate.concerns_files { 0.5 } else { 0.0 };
    let mut shared = 0;
    let short = if candidate.solution.is_some() { SHORT_SOLUTION } else { SHORT_ENTRY };
    for &(term, frequency) in &candidate.matches {
        let role = wanted.terms[term].1;
        if role != Role::Common {
            let in_document = if frequency > 1 || candidate.length <= short { 1.0 } else { 0.5 };
            evidence += weight(role) * in_document * if is_widespread(term) { 0.5 } else { 1.0 };
            shared += 1;
        }
    }
    let by_chance = telling as f32 * candidate.length as f32 / PAIRS_PER_ACCIDENT;
    let has_every_term = shared > 0 && shared == telling;
    has_every_term || evidence >= by_chance.clamp(1.0, MAX_ACCIDENTS)
}

/// The first `limit` of `ranked` once the stale are put last, each with whether it is stale.
/// Asking costs system calls, so it is asked of no more than needed.
pub fn best(
    ranked: Vec<Ranked>,
    limit: usize,
    strictness: Strictness,
    is_stale: impl Fn(&Ranked) -> bool,
) -> Vec<(Ranked, bool)> {
    let (mut fresh, mut stale) = (Vec::new(), Vec::new());
    let mut floors = [0.0_f32; 2];
    for each in ranked {
        let floor = &mut floors[usize::from(each.is_solution)];
        if fresh.len() == limit {
            break;
        } else if each.score < *floor {
            continue;
        } else if is_stale(&each) {
            stale.push((each, true));
        } else {
            if strictness == Strictness::Relevant {
                *floor = floor.max(each.score * MIN_SHARE_OF_BEST);
            }
            fresh.push((each, false));
        }
    }
    fresh.into_iter().chain(stale).take(limit).collect()
}
