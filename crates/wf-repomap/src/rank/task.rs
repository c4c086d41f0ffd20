//! The order for a task: what matches it, what history ties to it, and what lies next to those.
//!
//! The weights were fitted to about 900 commits of nine projects, for recall in the first ten
//! files, and then rounded. `bench/repomap` measures a change to them.

use wf_base::path;
use wf_base::role::Role;

use super::commits::{self, HistoryScore};
use super::text::{self, TextScore};
use super::{Ranking, Tier, size_score};
use crate::facts::Facts;
use crate::graph::{Dependencies, Flow, page_rank};
use crate::history::History;
use crate::named;
use crate::query::Query;

const TEXT_WEIGHT: f32 = 4.5;
const NAMES_WEIGHT: f32 = 4.5;
const PATH_WEIGHT: f32 = 4.0;
const FOLDER_WEIGHT: f32 = 4.0;
const PASSAGE_WEIGHT: f32 = 3.5;
const SYMBOL_WEIGHT: f32 = 3.0;
const SUBJECTS_WEIGHT: f32 = 3.5;
const PRECEDENT_WEIGHT: f32 = 3.5;
const DEFINES_WEIGHT: f32 = 2.5;
const MENTION_WEIGHT: f32 = 3.5;
const NEIGHBOURS_WEIGHT: f32 = 1.6;
const SIZE_WEIGHT: f32 = 0.2;
const AUXILIARY_PENALTY: f32 = 0.5;
const DAMPING: f32 = 0.5;

/// A project, and the task that it is ranked for.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// These are sorted by path.
    pub files: &'a [Facts<'a>],
    pub dependencies: &'a Dependencies,
    pub history: &'a History,
    pub query: &'a Query,
}

/// What the scores were made of. Each list is in the order of the files.
pub struct Evidence {
    pub(super) text: Vec<TextScore>,
    pub(super) history: Vec<HistoryScore>,
    /// What a score for words is divided by, to allow for the query's length.
    pub(super) query_scale: f32,
}

impl Evidence {
    /// Whether any of the query's words is in the file, its path or the subjects of its commits.
    pub(super) fn has_words(&self, file: usize) -> bool {
        let text = &self.text[file];
        text.text + text.path + text.defines + self.history[file].subjects > 0.0
    }
}

/// Each place in `focus` has some of the files.
pub fn for_task(inputs: &Inputs<'_>, focus: &[String]) -> (Ranking, Evidence) {
    let Inputs { files, dependencies, history, query } = *inputs;
    let paths: Vec<&str> = files.iter().map(|file| file.path).collect();
    let mut tiers: Vec<_> = files.iter().map(|file| Tier::of(file.role)).collect();
    let mut scores = vec![0.0; files.len()];
    promote_focus(files, focus, &mut tiers);
    for candidates in named::candidates(&paths, query) {
        for &file in &candidates {
            scores[file] += MENTION_WEIGHT / candidates.len() as f32;
        }
        if let [only] = candidates[..] {
            tiers[only] = tiers[only].min(Tier::Named);
        }
    }

    let matches = text::matches(files, query);
    let history_scores = commits::scores(files, history, query, |file| tiers[file].is_pinned());
    // A longer query is better evidence, but only up to a point: a plan must not drown all else.
    let query_scale = (10.0 * matches.information).sqrt().max(matches.information / 2.5).max(1.0);
    for (index, file) in files.iter().enumerate() {
        let text_score = &matches.scores[index];
        scores[index] += own_score(file, text_score, &history_scores[index], query_scale);
        // Even a test is lifted if it alone defines a name in the query.
        if text_score.defines >= 1.0 {
            tiers[index] = tiers[index].min(Tier::Ordinary);
        }
    }

    let seeds = seeds(&tiers, &scores, matches.information > 0.0);
    add_neighbour_scores(dependencies, &tiers, &seeds, &mut scores);
    let evidence = Evidence { text: matches.scores, history: history_scores, query_scale };
    (Ranking::new(&tiers, scores, matches.rarity), evidence)
}

/// What a file earns by itself, without its neighbours.
fn own_score(file: &Facts<'_>, text: &TextScore, history: &HistoryScore, query_scale: f32) -> f32 {
    let for_words = TEXT_WEIGHT * text.text
        + NAMES_WEIGHT * text.names
        + PATH_WEIGHT * text.path
        + FOLDER_WEIGHT * text.folder
        + PASSAGE_WEIGHT * text.passage
        + SYMBOL_WEIGHT * text.symbol
        + SUBJECTS_WEIGHT * history.subjects;
    let score = for_words / query_scale
        + DEFINES_WEIGHT * text.defines
        + PRECEDENT_WEIGHT * history.precedent
        + SIZE_WEIGHT * size_score(file);
    if file.role == Role::Auxiliary { score - AUXILIARY_PENALTY } else { score }
}

/// Spreads relevance from the `seeds` along the dependencies.
fn add_neighbour_scores(
    dependencies: &Dependencies,
    tiers: &[Tier],
    seeds: &[f32],
    scores: &mut [f32],
) {
    let graph = dependencies.graph(Flow::Both, |file| tiers[file].is_leading());
    let ranks = page_rank(&graph, seeds, DAMPING);
    let leading_count = tiers.iter().filter(|tier| tier.is_leading()).count() as f32;
    for (file, score) in scores.iter_mut().enumerate() {
        // The rank that a file has for being a seed did not come from its neighbours.
        let received = (ranks[file] - (1.0 - DAMPING) * seeds[file]).max(0.0);
        *score += NEIGHBOURS_WEIGHT * (leading_count * received).ln_1p();
    }
}

fn promote_focus(files: &[Facts<'_>], focus: &[String], tiers: &mut [Tier]) {
    for place in focus {
        let is_inside = |file: &Facts<'_>| path::is_within(file.path, place);
        let has_sources = files.iter().any(|file| is_inside(file) && !file.role.ranks_last());
        for (index, file) in files.iter().enumerate() {
            // A folder's tests stay last, unless it has nothing else.
            let stays_last = has_sources && file.role.ranks_last();
            if is_inside(file) && !stays_last {
                let tier = if file.path == place { Tier::Focused } else { Tier::Promoted };
                tiers[index] = tiers[index].min(tier);
            }
        }
    }
}

/// Where relevance starts to spread: half from the best matches, half from what was asked for.
fn seeds(tiers: &[Tier], scores: &[f32], has_matches: bool) -> Vec<f32> {
    let requested_count = tiers.iter().filter(|tier| tier.is_requested()).count();
    let share_of_matches = if requested_count == 0 {
        1.0
    } else if has_matches {
        0.5
    } else {
        0.0
    };
    // The matches divide their share by a softmax of their scores.
    let leading: Vec<usize> = (0..tiers.len()).filter(|&file| tiers[file].is_leading()).collect();
    let best_score = leading.iter().map(|&file| scores[file]).fold(f32::MIN, f32::max);
    let strength = |file: usize| (scores[file] - best_score).exp();
    let total_strength: f32 = leading.iter().map(|&file| strength(file)).sum();
    let mut seeds = vec![0.0; tiers.len()];
    for file in leading {
        seeds[file] = share_of_matches * strength(file) / total_strength;
        if tiers[file].is_requested() {
            seeds[file] += (1.0 - share_of_matches) / requested_count as f32;
        }
    }
    seeds
}
