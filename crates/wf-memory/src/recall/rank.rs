//! What is relevant, and in what order.
//!
//! BM25 gives the order, but cannot say whether even the best match is any good: its scores depend
//! on the size of the collection, and with one entry every word is equally rare. So relevance is
//! decided apart from it, by adding up evidence. One shared term is enough only if both the query
//! and the document are about it.

use wf_base::Project;
use wf_base::search::{bm25, idf};

use super::cache::IndexedSolution;
use super::terms::{Role, Wanted};
use crate::entry::Entry;
use crate::folder;

/// A solution with no more terms than this is about each of them.
const SHORT_SOLUTION: u32 = 24;
/// An entry may be longer, because it makes one point even when it runs to a few sentences.
const SHORT_ENTRY: u32 = 48;
/// A term is widespread if more than this many documents have it, and over a quarter of all.
const WIDESPREAD: usize = 8;
/// Two long texts share some words by chance: one unit of evidence for this many pairs of terms.
const PAIRS_PER_ACCIDENT: f32 = 3000.0;
/// The most evidence that is put down to chance.
const MAX_ACCIDENTS: f32 = 4.0;
/// An entry that scores under this share of the best entry is noise, and likewise for solutions.
const MIN_SHARE_OF_BEST: f32 = 0.2;
const IN_PLAY_BOOST: f32 = 1.6;
/// Being recorded more often than this lifts an entry no further.
const MAX_TIMES_RECORDED: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// For the agent, who is better off with nothing than with noise.
    Relevant,
    /// For a person who searches.
    AnyWord,
}

/// Something that can be found.
#[derive(Clone, Copy)]
pub enum Document<'a> {
    Entry(&'a Entry),
    Solution(&'a IndexedSolution),
}

impl<'a> Document<'a> {
    fn solution_path(self) -> Option<&'a str> {
        if let Self::Solution(solution) = self { Some(&solution.path) } else { None }
    }

    fn is_solution(self) -> bool {
        self.solution_path().is_some()
    }

    fn is_stale(self, project: &Project) -> bool {
        match self {
            Self::Entry(entry) => folder::all_gone(project, &entry.files),
            Self::Solution(solution) => folder::all_gone(project, solution.files()),
        }
    }
}

/// What ranking needs to know of a document.
pub struct Candidate<'a> {
    pub document: Document<'a>,
    pub term_count: u32,
    pub matches: Vec<Match>,
    pub times_recorded: u64,
    /// Whether it was recorded for a file in play.
    pub concerns_files: bool,
    /// Whether its text names a file in play.
    pub names_file: bool,
}

/// A wanted term that a candidate has.
pub struct Match {
    /// An index into [`Wanted::terms`].
    pub term: usize,
    pub frequency: u32,
}

#[derive(Clone, Copy)]
pub struct Ranked<'a> {
    pub document: Document<'a>,
    pub score: f32,
    /// Whether all of its files are gone. Only [`best`] finds this out.
    pub is_stale: bool,
}

/// The candidates that qualify, best first; among equals, the latest.
pub fn rank<'a>(
    wanted: &Wanted,
    candidates: &[Candidate<'a>],
    strictness: Strictness,
) -> Vec<Ranked<'a>> {
    let statistics = Statistics::new(wanted, candidates);
    let mut ranked = Vec::new();
    // Entries are listed in the order of adding, and a solution's name begins with its date.
    for candidate in candidates.iter().rev() {
        let qualifies = match strictness {
            Strictness::Relevant => statistics.is_relevant(candidate),
            Strictness::AnyWord => !candidate.matches.is_empty(),
        };
        if qualifies {
            let score = statistics.score(candidate);
            ranked.push(Ranked { document: candidate.document, score, is_stale: false });
        }
    }
    ranked.sort_by(|a, b| {
        let by_path = || b.document.solution_path().cmp(&a.document.solution_path());
        b.score.total_cmp(&a.score).then_with(by_path)
    });
    ranked
}

/// What each candidate is measured against.
struct Statistics<'a> {
    wanted: &'a Wanted,
    /// How many of the wanted terms are not common.
    telling_count: usize,
    /// These two lists are in the order of [`Wanted::terms`].
    term_weights: Vec<f32>,
    is_widespread: Vec<bool>,
    /// Entries and solutions differ so much in length that each sort has its own mean.
    mean_entry_length: f32,
    mean_solution_length: f32,
}

impl<'a> Statistics<'a> {
    fn new(wanted: &'a Wanted, candidates: &[Candidate<'_>]) -> Self {
        let mut candidates_with_term = vec![0; wanted.terms.len()];
        for candidate in candidates {
            for matched in &candidate.matches {
                candidates_with_term[matched.term] += 1;
            }
        }
        let mut term_weights = Vec::new();
        let mut is_widespread = Vec::new();
        for (term, count) in wanted.terms.iter().zip(candidates_with_term) {
            term_weights.push(term.role.weight() * idf(candidates.len(), count));
            is_widespread.push(count > WIDESPREAD && count > candidates.len() / 4);
        }
        let entries = candidates.iter().filter(|candidate| !candidate.document.is_solution());
        let solutions = candidates.iter().filter(|candidate| candidate.document.is_solution());
        Self {
            wanted,
            telling_count: wanted.terms.iter().filter(|term| term.role != Role::Common).count(),
            term_weights,
            is_widespread,
            mean_entry_length: mean_length(entries),
            mean_solution_length: mean_length(solutions),
        }
    }

    fn score(&self, candidate: &Candidate<'_>) -> f32 {
        let mean_length = if candidate.document.is_solution() {
            self.mean_solution_length
        } else {
            self.mean_entry_length
        };
        let relative_length = candidate.term_count as f32 / mean_length;
        let mut score = 0.0;
        for matched in &candidate.matches {
            let in_document = bm25(matched.frequency as f32, relative_length);
            score += self.term_weights[matched.term] * in_document;
        }
        if candidate.concerns_files || candidate.names_file {
            // The small addition gives a score to a candidate that shares no word.
            score = (score + Role::Common.weight()) * IN_PLAY_BOOST;
        }
        let times_recorded = candidate.times_recorded.clamp(1, MAX_TIMES_RECORDED) as f32;
        score * (1.0 + times_recorded.ln() / 5.0)
    }

    fn is_relevant(&self, candidate: &Candidate<'_>) -> bool {
        if candidate.names_file || (candidate.concerns_files && !self.wanted.has_subject) {
            return true;
        }
        // Being recorded while a file was in play does not make an entry about that file.
        let mut evidence = if candidate.concerns_files { 0.5 } else { 0.0 };
        let mut shared_count = 0;
        for matched in &candidate.matches {
            if self.wanted.terms[matched.term].role != Role::Common {
                evidence += self.evidence_from(candidate, matched);
                shared_count += 1;
            }
        }
        if shared_count > 0 && shared_count == self.telling_count {
            return true;
        }
        let pairs_of_terms = self.telling_count as f32 * candidate.term_count as f32;
        let expected_by_chance = pairs_of_terms / PAIRS_PER_ACCIDENT;
        evidence >= expected_by_chance.clamp(1.0, MAX_ACCIDENTS)
    }

    /// This is 1 if both sides are about the term, and is halved for each reason to doubt that.
    fn evidence_from(&self, candidate: &Candidate<'_>, matched: &Match) -> f32 {
        let mut evidence = self.wanted.terms[matched.term].role.weight();
        let short_length =
            if candidate.document.is_solution() { SHORT_SOLUTION } else { SHORT_ENTRY };
        let is_in_passing = matched.frequency <= 1 && candidate.term_count > short_length;
        if is_in_passing {
            evidence /= 2.0;
        }
        if self.is_widespread[matched.term] {
            evidence /= 2.0;
        }
        evidence
    }
}

/// The mean is at least 1, so it can be divided by.
fn mean_length<'a>(candidates: impl Iterator<Item = &'a Candidate<'a>>) -> f32 {
    let mut total = 0.0_f32;
    let mut count = 0.0;
    for candidate in candidates {
        total += candidate.term_count as f32;
        count += 1.0;
    }
    (total / count).max(1.0)
}

/// The first `limit` of `ranked`, once the stale ones are put last. Finding that out costs system
/// calls, so it is done no more often than needed.
pub fn best<'a>(
    project: &Project,
    ranked: Vec<Ranked<'a>>,
    limit: usize,
    strictness: Strictness,
) -> Vec<Ranked<'a>> {
    let mut fresh = Vec::new();
    let mut stale = Vec::new();
    let mut min_entry_score = 0.0_f32;
    let mut min_solution_score = 0.0_f32;
    for next in ranked {
        if fresh.len() == limit {
            break;
        }
        let min_score = if next.document.is_solution() {
            &mut min_solution_score
        } else {
            &mut min_entry_score
        };
        if next.score < *min_score {
            continue;
        }
        if next.document.is_stale(project) {
            stale.push(Ranked { is_stale: true, ..next });
            continue;
        }
        if strictness == Strictness::Relevant {
            *min_score = min_score.max(next.score * MIN_SHARE_OF_BEST);
        }
        fresh.push(next);
    }
    fresh.into_iter().chain(stale).take(limit).collect()
}
