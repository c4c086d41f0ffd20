//! Puts files in order: for a task, or as an overview.

mod commits;
mod overview;
mod task;
mod text;

pub use self::overview::overview;
pub use self::task::for_task;
use crate::facts::Facts;
use crate::role::Role;

pub struct Ranking {
    /// Places in the list of files, best first.
    pub order: Vec<usize>,
    /// How many of the first were asked for by path.
    pub pinned: usize,
    /// How many come before those that rank last.
    pub leading: usize,
    /// How much each of the query's terms tells.
    pub rarity: Vec<f32>,
}

/// Scores order files only within a tier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// A file to focus on.
    First,
    /// The query has its path.
    Named,
    /// In a folder to focus on, or an overview's entry point.
    Near,
    Ordinary,
    /// Tests, then vendored, generated and minified files.
    Last(Role),
}

impl Tier {
    fn of(role: Role) -> Self {
        if role.ranks_last() { Self::Last(role) } else { Self::Ordinary }
    }
}

impl Ranking {
    /// Ties stay in the order of their paths.
    fn new(tiers: &[Tier], scores: &[f32], rarity: Vec<f32>) -> Self {
        let mut order: Vec<_> = (0..tiers.len()).collect();
        order.sort_by(|&a, &b| tiers[a].cmp(&tiers[b]).then(scores[b].total_cmp(&scores[a])));
        let leading = tiers.iter().filter(|tier| **tier <= Tier::Ordinary).count();
        let pinned = tiers.iter().filter(|tier| **tier <= Tier::Named).count();
        Self { order, pinned, leading, rarity }
    }
}

/// Grows with a file's length, but ever more slowly.
fn size(file: &Facts<'_>) -> f32 {
    (file.length as f32 + 50.0).ln()
}
