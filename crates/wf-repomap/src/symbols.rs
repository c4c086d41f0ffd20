//! Which of a file's symbols to show first.

use crate::facts::{Facts, Symbol};
use crate::outline::Kind;
use crate::query::Query;
use crate::terms::{self, Indexer};

/// Orders symbols by what the task asks for, then by how widely they are used.
pub struct Chooser<'a> {
    query: &'a Query,
    /// How much each of the query's terms tells.
    rarity: &'a [f32],
    indexer: Indexer,
}

impl<'a> Chooser<'a> {
    pub fn new(query: &'a Query, rarity: &'a [f32]) -> Self {
        Self { query, rarity, indexer: Indexer::default() }
    }

    /// Places in `symbols`, best first. `users` says how many files use each.
    pub fn order(&mut self, file: &Facts<'_>, symbols: &[Symbol<'_>], users: &[u8]) -> Vec<usize> {
        let mut scores: Vec<_> =
            symbols.iter().zip(users).map(|(symbol, users)| standing(symbol, *users)).collect();
        let mut in_names = Vec::new();
        for (at, hit) in terms::find(file.terms, &self.query.terms) {
            let (term, rarity) = (self.query.terms[at], self.rarity[at]);
            if let Some(score) = hit.home.and_then(|home| scores.get_mut(usize::from(home))) {
                *score += rarity / 2.0;
            }
            if hit.in_names > 0 {
                // A word that many of the file's names have does not single one out.
                in_names.push((term, rarity / f32::from(hit.in_names).powf(0.25)));
            }
        }
        if !in_names.is_empty() {
            for (symbol, score) in symbols.iter().zip(&mut scores) {
                let mut own = vec![terms::exact(symbol.name)];
                self.indexer.visit(symbol.name, |term| own.push(term));
                let matched = in_names.iter().filter(|(term, _)| own.contains(term));
                *score += matched.map(|(_, rarity)| rarity).sum::<f32>();
            }
        }
        let mut order: Vec<_> = (0..scores.len()).collect();
        let is_alias = |at: usize| symbols[at].kind == Kind::Alias;
        order.sort_by(|&a, &b| is_alias(a).cmp(&is_alias(b)).then(scores[b].total_cmp(&scores[a])));
        order
    }
}

fn standing(symbol: &Symbol<'_>, users: u8) -> f32 {
    let by_kind = match symbol.kind {
        Kind::Function if matches!(symbol.name, "main" | "Main") => 5.0,
        Kind::Type => 1.5,
        Kind::Function => 1.0,
        Kind::Variable => 0.0,
        Kind::Scope | Kind::Alias | Kind::Hidden => -1.0,
    };
    let is_private = symbol.name.starts_with(['_', '#']) || symbol.row.contains(" private ");
    let is_slight = symbol.name.len() < 3;
    let doubts = u8::from(is_private) + u8::from(is_slight) + u8::from(symbol.parent.is_some());
    by_kind + f32::from(users).ln_1p() / 2.0 - f32::from(doubts) / 2.0
}
