//! The order for a task: what matches it, what history ties to it, and what lies next to those.
//!
//! The weights were fitted to about 900 commits of nine projects, for recall in the first ten
//! files, and then rounded. `bench/repomap` measures a change to them.

use rustc_hash::FxHashMap;

use super::{Ranking, Tier, commits, size, text};
use crate::facts::Facts;
use crate::graph::{Dependencies, Flow, page_rank};
use crate::history::History;
use crate::path;
use crate::query::Query;
use crate::role::Role;

const TEXT: f32 = 4.5;
const NAMES: f32 = 4.5;
const PATH: f32 = 4.0;
const FOLDER: f32 = 4.0;
const PASSAGE: f32 = 3.5;
const SYMBOL: f32 = 3.0;
const SUBJECTS: f32 = 3.5;
const PRECEDENT: f32 = 3.5;
const DEFINES: f32 = 2.5;
const MENTIONED: f32 = 3.5;
const NEIGHBOURS: f32 = 1.6;
const SIZE: f32 = 0.2;
const AUXILIARY: f32 = -0.5;
const DAMPING: f32 = 0.5;

/// `files` are sorted by path, and each place in `focus` has some of them.
pub fn for_task(
    files: &[Facts<'_>],
    dependencies: &Dependencies,
    history: &History,
    query: &Query,
    focus: &[String],
) -> Ranking {
    let mut tiers: Vec<_> = files.iter().map(|file| Tier::of(file.role)).collect();
    let mut scores = vec![0.0; files.len()];
    promote_focus(files, focus, &mut tiers);
    for candidates in mentions(files, query) {
        candidates.iter().for_each(|file| scores[*file] += MENTIONED / candidates.len() as f32);
        if let [file] = candidates[..] {
            tiers[file] = tiers[file].min(Tier::Named);
        }
    }

    let matches = text::matches(files, query);
    let past = commits::past(files, history, query, |file| tiers[file] <= Tier::Named);
    // A longer query is better evidence, up to a point: a plan must not drown all else.
    let scale = (10.0 * matches.information).sqrt().max(matches.information / 2.5).max(1.0);
    for (at, (found, past)) in matches.files.iter().zip(past).enumerate() {
        let words = TEXT * found.text
            + NAMES * found.names
            + PATH * found.path
            + FOLDER * found.folder
            + PASSAGE * found.passage
            + SYMBOL * found.symbol
            + SUBJECTS * past.subjects;
        scores[at] += words / scale
            + DEFINES * found.defines
            + PRECEDENT * past.precedent
            + SIZE * size(&files[at])
            + if files[at].role == Role::Auxiliary { AUXILIARY } else { 0.0 };
        if found.defines >= 1.0 {
            tiers[at] = tiers[at].min(Tier::Ordinary);
        }
    }

    let is_leading = |file: usize| tiers[file] <= Tier::Ordinary;
    let seeds = seeds(&tiers, &scores, matches.information > 0.0);
    let ranks = page_rank(&dependencies.graph(Flow::Both, is_leading), &seeds, DAMPING);
    let leading = (0..files.len()).filter(|file| is_leading(*file)).count() as f32;
    for ((score, rank), seed) in scores.iter_mut().zip(ranks).zip(seeds) {
        let received = (rank - (1.0 - DAMPING) * seed).max(0.0);
        *score += NEIGHBOURS * (leading * received).ln_1p();
    }
    Ranking::new(&tiers, &scores, matches.rarity)
}

/// A folder's tests stay last, unless it has nothing else.
fn promote_focus(files: &[Facts<'_>], focus: &[String], tiers: &mut [Tier]) {
    for place in focus {
        let within = (0..files.len()).filter(|file| path::is_within(files[*file].path, place));
        let has_sources = within.clone().any(|file| !files[file].role.ranks_last());
        for file in within.filter(|file| !has_sources || !files[*file].role.ranks_last()) {
            let tier = if files[file].path == place { Tier::First } else { Tier::Near };
            tiers[file] = tiers[file].min(tier);
        }
    }
}

/// For each path in the query, the files that it may mean.
fn mentions(files: &[Facts<'_>], query: &Query) -> Vec<Vec<usize>> {
    let mut by_name: FxHashMap<&str, Vec<usize>> =
        query.paths.iter().map(|mention| (path::name(mention), Vec::new())).collect();
    for (at, file) in files.iter().enumerate() {
        if let Some(namesakes) = by_name.get_mut(path::name(file.path)) {
            namesakes.push(at);
        }
    }
    let meant = |mention: &String| {
        let namesakes = by_name[path::name(mention)].iter().copied();
        // The mention may start above the root, as in a stack trace, or below it.
        let from_above = path::suffixes(mention)
            .filter(|ending| ending == mention || ending.contains('/'))
            .find_map(|ending| namesakes.clone().find(|file| files[*file].path == ending));
        let from_below = |file: &usize| path::suffixes(files[*file].path).any(|end| end == mention);
        from_above.map_or_else(|| namesakes.filter(from_below).collect(), |file| vec![file])
    };
    query.paths.iter().map(meant).collect()
}

/// Where relevance starts to spread: half from the best matches, half from what was asked for.
fn seeds(tiers: &[Tier], scores: &[f32], has_matches: bool) -> Vec<f32> {
    let leading = || (0..tiers.len()).filter(|file| tiers[*file] <= Tier::Ordinary);
    let best = leading().map(|file| scores[file]).fold(f32::MIN, f32::max);
    let total: f32 = leading().map(|file| (scores[file] - best).exp()).sum();
    let asked_for = tiers.iter().filter(|tier| **tier < Tier::Ordinary).count();
    let to_matches = match (asked_for, has_matches) {
        (0, _) => 1.0,
        (_, true) => 0.5,
        (_, false) => 0.0,
    };
    let mut seeds = vec![0.0; tiers.len()];
    for file in leading() {
        seeds[file] = to_matches * (scores[file] - best).exp() / total;
        if tiers[file] < Tier::Ordinary {
            seeds[file] += (1.0 - to_matches) / asked_for as f32;
        }
    }
    seeds
}
