//! How well each file's text, names and path match a query.

use wf_base::search::{Bm25, idf};

use crate::facts::Facts;
use crate::query::{Form, Query};
use crate::terms::{self, Hit, PASSAGES};

/// The number of words in a typical path.
const PATH_WORDS: f32 = 5.0;

/// Each is a sum over the query's terms, weighted by their rarity.
#[derive(Default)]
pub struct Match {
    /// BM25 of the whole text.
    pub text: f32,
    /// BM25 of the names that the file defines.
    pub names: f32,
    /// The share of the path that matches.
    pub path: f32,
    pub folder: f32,
    /// The best passage, and the best symbol: words that are close are likelier to be the topic.
    pub passage: f32,
    pub symbol: f32,
    /// Up to 1, for being the one file that defines a name in the query.
    pub defines: f32,
}

pub struct Matches {
    pub files: Vec<Match>,
    /// How much each of the query's terms tells.
    pub rarity: Vec<f32>,
    /// The rarity of all of the query's words that the project has.
    pub information: f32,
}

/// How many files have a term.
#[derive(Clone, Default)]
struct Spread {
    anywhere: usize,
    in_names: usize,
    in_path: usize,
}

pub fn matches(files: &[Facts<'_>], query: &Query) -> Matches {
    let hits: Vec<Vec<(usize, Hit)>> =
        files.iter().map(|file| terms::find(file.terms, &query.terms).collect()).collect();
    let mut spreads = vec![Spread::default(); query.terms.len()];
    for (term, hit) in hits.iter().flatten() {
        spreads[*term].anywhere += 1;
        spreads[*term].in_names += usize::from(hit.in_names > 0);
        spreads[*term].in_path += usize::from(hit.in_path);
    }
    let rarity_by = |count: fn(&Spread) -> usize| -> Vec<f32> {
        let terms = query.wanted.iter().zip(&spreads);
        terms.map(|(wanted, spread)| wanted.weight * idf(files.len(), count(spread))).collect()
    };
    let rarity = rarity_by(|spread| spread.anywhere);
    let (in_names, in_path) =
        (rarity_by(|spread| spread.in_names), rarity_by(|spread| spread.in_path));
    let (mean_length, mean_symbols) =
        (mean(files, |file| file.length as usize), mean(files, |file| file.symbol_count));

    let matches = files.iter().zip(&hits).map(|(file, hits)| {
        let mut found = Match::default();
        let (mut passages, mut symbols) = ([0.0; PASSAGES], vec![0.0; file.symbol_count]);
        for &(term, hit) in hits {
            let form = query.wanted[term].form;
            if form == Form::Name {
                found.defines = (found.defines + 1.0 / spreads[term].anywhere as f32).min(1.0);
                continue;
            }
            found.text += rarity[term] * saturate(hit.in_text, file.length as f32 / mean_length);
            let in_path = if hit.in_path { in_path[term] } else { 0.0 };
            if form == Form::Word {
                let relative = file.symbol_count as f32 / mean_symbols;
                found.names += in_names[term] * saturate(hit.in_names, relative);
                found.path += in_path * PATH_WORDS / file.path_words.max(1) as f32;
                found.folder += if hit.in_folder { in_path } else { 0.0 };
            } else {
                found.path += in_path;
            }
            let mut bits = hit.passages;
            while bits != 0 {
                passages[bits.trailing_zeros() as usize] += rarity[term];
                bits &= bits - 1;
            }
            if let Some(symbol) = hit.home.and_then(|home| symbols.get_mut(usize::from(home))) {
                *symbol += rarity[term];
            }
        }
        found.passage = passages.into_iter().fold(0.0, f32::max);
        found.symbol = symbols.into_iter().fold(0.0, f32::max);
        found
    });
    let information = (0..rarity.len())
        .filter(|term| query.wanted[*term].form == Form::Word && spreads[*term].anywhere > 0)
        .map(|term| rarity[term])
        .sum();
    Matches { files: matches.collect(), rarity, information }
}

/// From 0 towards 1.
fn saturate(count: u8, relative_length: f32) -> f32 {
    Bm25::STANDARD.weight(f32::from(count), relative_length) / (Bm25::STANDARD.k1 + 1.0)
}

/// Over the files that do not rank last, which are the ones to tell apart. Never zero.
fn mean(files: &[Facts<'_>], measure: fn(&Facts<'_>) -> usize) -> f32 {
    let leading = files.iter().filter(|file| !file.role.ranks_last());
    let (count, sum) = leading.fold((0, 0), |(count, sum), file| (count + 1, sum + measure(file)));
    sum.max(1) as f32 / count.max(1) as f32
}
