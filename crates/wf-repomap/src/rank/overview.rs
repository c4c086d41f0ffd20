//! The order for a newcomer: where the program starts, then its core.
//!
//! PageRank alone favours what everything imports, such as a file of types or constants. A core
//! module is used widely, but also uses much and has some size.

use wf_base::path;
use wf_base::role::Role;

use super::{Ranking, Tier, size_score};
use crate::facts::Facts;
use crate::graph::{Dependencies, Flow, page_rank};

const DAMPING: f32 = 0.85;
const USED_WEIGHT: f32 = 1.0;
const USING_WEIGHT: f32 = 0.7;
const SIZE_WEIGHT: f32 = 0.7;
const ENTRY_POINT_BONUS: f32 = 1.5;
const AUXILIARY_PENALTY: f32 = 5.0;
/// How many entry points lead the map. A project of many small programs has a core too.
const LEADING_ENTRY_POINTS: usize = 2;

pub fn overview(files: &[Facts<'_>], dependencies: &Dependencies) -> Ranking {
    let used = centrality(files, dependencies, Flow::ToUsed);
    let using = centrality(files, dependencies, Flow::ToUsers);
    let mut tiers = Vec::with_capacity(files.len());
    let mut scores = Vec::with_capacity(files.len());
    let mut entry_points = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let mut score = USED_WEIGHT * used[index]
            + USING_WEIGHT * using[index]
            + SIZE_WEIGHT * size_score(file);
        if file.role == Role::Auxiliary {
            score -= AUXILIARY_PENALTY;
        }
        if file.role == Role::Source && is_entry_point(file) {
            score += ENTRY_POINT_BONUS;
            entry_points.push(index);
        }
        tiers.push(Tier::of(file.role));
        scores.push(score);
    }

    // The main entry point is the one that leads to most of the project.
    entry_points.sort_by(|&a, &b| using[b].total_cmp(&using[a]));
    for &index in entry_points.iter().take(LEADING_ENTRY_POINTS) {
        if using[index] >= 0.0 {
            tiers[index] = Tier::Promoted;
        }
    }
    Ranking::new(&tiers, scores, Vec::new())
}

/// Each file's PageRank among the project's own sources, on a logarithmic scale. It is zero for a
/// file with half of the average rank.
fn centrality(files: &[Facts<'_>], dependencies: &Dependencies, flow: Flow) -> Vec<f32> {
    let is_source = |index: usize| files[index].role == Role::Source;
    let seeds: Vec<f32> =
        (0..files.len()).map(|index| if is_source(index) { 1.0 } else { 0.0 }).collect();
    let source_count: f32 = seeds.iter().sum();
    let ranks = page_rank(&dependencies.graph(flow, is_source), &seeds, DAMPING);
    ranks.into_iter().map(|rank| (0.5 + rank * source_count).ln()).collect()
}

/// Whether a program starts in `file`, or it is the main file of a library.
fn is_entry_point(file: &Facts<'_>) -> bool {
    let stem = path::stem(file.path);
    if file.has_main || matches!(stem, "main" | "__main__" | "Program" | "manage") {
        return true;
    }
    if file.path.ends_with(".h") {
        return false;
    }
    let folder = path::folder(file.path);
    let is_top_folder = |folder| matches!(path::name(folder), "" | "src");
    match stem {
        "index" | "lib" | "cli" | "app" | "server" => is_top_folder(folder) || folder == "lib",
        "__init__" => is_top_folder(path::folder(folder)) && file.term_count > 0,
        _ => false,
    }
}
