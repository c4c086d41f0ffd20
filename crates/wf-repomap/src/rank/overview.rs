//! The order for a newcomer: where the program starts, then its core.
//!
//! PageRank alone favours what everything imports, such as a file of types or constants. A core
//! module is used widely, but also uses much and has some size.

use super::{Ranking, Tier, size};
use crate::facts::Facts;
use crate::graph::{Dependencies, Flow, page_rank};
use crate::path;
use crate::role::Role;

const DAMPING: f32 = 0.85;
const USED: f32 = 1.0;
const USING: f32 = 0.7;
const SIZE: f32 = 0.7;
const ENTRY: f32 = 1.5;
const AUXILIARY: f32 = -5.0;
/// How many entry points lead the map. A project of many small programs has a core too.
const LEADING_ENTRIES: usize = 2;

pub fn overview(files: &[Facts<'_>], dependencies: &Dependencies) -> Ranking {
    let is_source = |file: usize| files[file].role == Role::Source;
    let seeds: Vec<_> = (0..files.len()).map(|file| f32::from(is_source(file))).collect();
    let sources: f32 = seeds.iter().sum();
    let centrality = |flow| -> Vec<f32> {
        let ranks = page_rank(&dependencies.graph(flow, is_source), &seeds, DAMPING);
        ranks.into_iter().map(|rank| (0.5 + rank * sources).ln()).collect()
    };
    let (used, using) = (centrality(Flow::ToUsed), centrality(Flow::ToUsers));
    let mut scores: Vec<_> = (files.iter().enumerate())
        .map(|(at, file)| {
            let by_role = if file.role == Role::Auxiliary { AUXILIARY } else { 0.0 };
            USED * used[at] + USING * using[at] + SIZE * size(file) + by_role
        })
        .collect();

    let mut tiers: Vec<_> = files.iter().map(|file| Tier::of(file.role)).collect();
    let mut entries: Vec<_> =
        (0..files.len()).filter(|file| is_source(*file) && is_entry(&files[*file])).collect();
    // The main one leads to most of the project.
    entries.sort_by(|a, b| using[*b].total_cmp(&using[*a]));
    for (place, &file) in entries.iter().enumerate() {
        scores[file] += ENTRY;
        if place < LEADING_ENTRIES && using[file] >= 0.0 {
            tiers[file] = Tier::Near;
        }
    }
    Ranking::new(&tiers, &scores, Vec::new())
}

/// Where a program starts, or the front door of a library.
fn is_entry(file: &Facts<'_>) -> bool {
    let folder = path::folder(file.path);
    let is_top = |folder| matches!(path::name(folder), "" | "src");
    file.has_main
        || match path::name(path::without_extension(file.path)) {
            "main" | "__main__" | "Program" | "manage" => true,
            _ if file.path.ends_with(".h") => false,
            "index" | "lib" | "cli" | "app" | "server" => is_top(folder) || folder == "lib",
            "__init__" => is_top(path::folder(folder)) && file.length > 0,
            _ => false,
        }
}
