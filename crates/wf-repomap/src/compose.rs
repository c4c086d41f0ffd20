//! Picks what a map shows, and hands that over to be rendered.

use crate::Map;
use crate::focus::Focus;
use crate::others::Others;
use crate::rank::{self, Inputs, Ranking};
use crate::render::{self, Entry, Extras};
use crate::symbols::Chooser;

#[derive(Clone, Copy)]
pub enum Extent {
    /// The map fills its budget.
    Full,
    /// It stops where relevance ends.
    Brief,
}

pub fn overview(inputs: &Inputs<'_>, extent: Extent, budget: usize) -> Map {
    let ranking = rank::overview(inputs.files, inputs.dependencies);
    let extras = Extras::default();
    match extent {
        Extent::Full => {
            render::render(entries(inputs, &ranking, &ranking.order), &ranking, &extras, budget)
        }
        Extent::Brief => {
            let shown = &ranking.order[..ranking.leading_count.min(rank::MAX_MATCHES)];
            render::render_brief(entries(inputs, &ranking, shown), 0, &extras, budget)
        }
    }
}

pub fn for_task<'a>(
    inputs: &Inputs<'a>,
    others: &Others<'a>,
    focus: &Focus<'_>,
    extent: Extent,
    budget: usize,
) -> Map {
    let (ranking, evidence) = rank::for_task(inputs, &focus.found);
    let named = others.requested(&focus.without_sources, inputs.query);
    // A test or a page is shown only if the task is at least this likely to change it.
    let min_chance = match extent {
        Extent::Full => 0.0005,
        Extent::Brief => 0.02,
    };
    let companions =
        rank::companions(inputs, &ranking, &evidence, others.pages, &named, min_chance);
    let extras = Extras { named, companions };
    match extent {
        Extent::Full => {
            render::render(entries(inputs, &ranking, &ranking.order), &ranking, &extras, budget)
        }
        Extent::Brief => {
            let shown = rank::relevant(inputs, &ranking, &evidence, !extras.named.is_empty());
            let entries = entries(inputs, &ranking, &shown);
            render::render_brief(entries, ranking.pinned_count, &extras, budget)
        }
    }
}

/// The iterator is lazy, so symbols are decoded only for the files that the budget reaches.
fn entries<'a>(
    inputs: &'a Inputs<'a>,
    ranking: &'a Ranking,
    indexes: &'a [usize],
) -> impl Iterator<Item = Entry<'a>> {
    let mut chooser = Chooser::new(inputs.query, &ranking.rarity);
    indexes.iter().map(move |&index| {
        let file = &inputs.files[index];
        let symbols = file.symbols();
        let order = chooser.order(file, &symbols, &inputs.dependencies.user_counts[index]);
        Entry::new(file, symbols, &order)
    })
}
