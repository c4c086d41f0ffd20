//! Puts files in order: for a task, or as an overview.

mod commits;
mod companions;
mod overview;
mod relevant;
mod task;
mod text;

pub use self::companions::companions;
pub use self::overview::overview;
pub use self::relevant::{MAX_MATCHES, relevant};
pub use self::task::{Inputs, for_task};
use wf_base::role::Role;

use crate::facts::Facts;

pub struct Ranking {
    /// Indexes into the list of files, best first.
    pub order: Vec<usize>,
    /// The score of each file, by its index.
    scores: Vec<f32>,
    /// How many of the first were asked for by path.
    pub pinned_count: usize,
    /// How many were asked for by their own path or by that of a folder.
    requested_count: usize,
    /// How many come before those that rank last.
    pub leading_count: usize,
    /// How much each of the query's terms tells.
    pub rarity: Vec<f32>,
}

/// Scores order files only within a tier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// The file is in focus.
    Focused,
    /// The query has its path.
    Named,
    /// It is in a folder that is in focus, or is an entry point in an overview.
    Promoted,
    Ordinary,
    /// Tests, then vendored, generated and minified files.
    Last(Role),
}

impl Tier {
    fn of(role: Role) -> Self {
        if role.ranks_last() { Self::Last(role) } else { Self::Ordinary }
    }

    /// Whether the file itself was asked for by path.
    fn is_pinned(self) -> bool {
        self <= Self::Named
    }

    /// Whether the file, or a folder that holds it, was asked for.
    fn is_requested(self) -> bool {
        self <= Self::Promoted
    }

    /// Whether the file comes before those that rank last.
    fn is_leading(self) -> bool {
        self <= Self::Ordinary
    }
}

impl Ranking {
    /// Ties stay in the order of their paths.
    fn new(tiers: &[Tier], scores: Vec<f32>, rarity: Vec<f32>) -> Self {
        let mut order: Vec<_> = (0..tiers.len()).collect();
        order.sort_by(|&a, &b| tiers[a].cmp(&tiers[b]).then(scores[b].total_cmp(&scores[a])));
        let leading_count = tiers.iter().filter(|tier| tier.is_leading()).count();
        let pinned_count = tiers.iter().filter(|tier| tier.is_pinned()).count();
        let requested_count = tiers.iter().filter(|tier| tier.is_requested()).count();
        Self { order, scores, pinned_count, requested_count, leading_count, rarity }
    }
}

/// This grows with a file's length, but ever more slowly.
fn size_score(file: &Facts<'_>) -> f32 {
    (file.term_count as f32 + 50.0).ln()
}
