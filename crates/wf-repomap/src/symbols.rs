//! Which of a file's symbols to show first.

use crate::facts::{Facts, Symbol};
use crate::outline::Kind;
use crate::query::Query;
use crate::terms::{self, Indexer, Term};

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

    /// Indexes into `symbols`, best first. `user_counts` says how many files use each symbol.
    pub fn order(
        &mut self,
        file: &Facts<'_>,
        symbols: &[Symbol<'_>],
        user_counts: &[u8],
    ) -> Vec<usize> {
        let with_users = symbols.iter().zip(user_counts);
        let mut scores: Vec<_> =
            with_users.map(|(symbol, &users)| importance(symbol, users)).collect();

        let mut name_terms = Vec::new();
        for (term_index, hit) in terms::find(file.term_table, &self.query.terms) {
            let rarity = self.rarity[term_index];
            if let Some(symbol) = hit.best_symbol
                && let Some(score) = scores.get_mut(usize::from(symbol))
            {
                *score += rarity / 2.0;
            }
            if hit.in_names > 0 {
                // A word that many of the file's names have does not single one out.
                let worth = rarity / f32::from(hit.in_names).powf(0.25);
                name_terms.push((self.query.terms[term_index], worth));
            }
        }
        if !name_terms.is_empty() {
            for (symbol, score) in symbols.iter().zip(&mut scores) {
                *score += self.name_score(symbol.name, &name_terms);
            }
        }

        let is_alias = |index: usize| symbols[index].kind == Kind::Alias;
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| {
            let aliases_last = is_alias(a).cmp(&is_alias(b));
            aliases_last.then(scores[b].total_cmp(&scores[a]))
        });
        order
    }

    /// The total worth of those of the `wanted` terms that `name` has.
    fn name_score(&mut self, name: &str, wanted: &[(Term, f32)]) -> f32 {
        let mut own_terms = vec![terms::exact(name)];
        self.indexer.visit(name, |term| own_terms.push(term));
        wanted.iter().filter(|(term, _)| own_terms.contains(term)).map(|(_, worth)| worth).sum()
    }
}

/// How much a symbol matters whatever the task is.
fn importance(symbol: &Symbol<'_>, user_count: u8) -> f32 {
    let for_kind = match symbol.kind {
        Kind::Function if symbol.is_main() => 5.0,
        Kind::Type => 1.5,
        Kind::Function => 1.0,
        Kind::Variable => 0.0,
        Kind::Scope | Kind::Alias | Kind::Hidden => -1.0,
    };
    let for_users = f32::from(user_count).ln_1p() / 2.0;

    let is_private = symbol.name.starts_with(['_', '#']) || symbol.row.contains(" private ");
    let has_short_name = symbol.name.len() < 3;
    let is_member = symbol.parent.is_some();
    let drawbacks = u8::from(is_private) + u8::from(has_short_name) + u8::from(is_member);
    for_kind + for_users - 0.5 * f32::from(drawbacks)
}
