//! How well each file's text, names and path match a query.

use wf_base::search::{K1, bm25, idf};

use crate::facts::Facts;
use crate::query::{Form, Query};
use crate::terms::{self, Hit, PASSAGES};

const TYPICAL_PATH_WORDS: f32 = 5.0;

/// How one file matches. All but `defines` are sums over the query's terms, weighted by rarity.
#[derive(Default)]
pub struct TextScore {
    /// BM25 of the whole text.
    pub text: f32,
    /// BM25 of the names that the file defines.
    pub names: f32,
    /// The share of the path that matches.
    pub path: f32,
    /// The words that match in its folders, but not in its own name.
    pub folder: f32,
    /// The score of its best passage. Words that are close together are likelier to be the topic.
    pub passage: f32,
    /// The score of its best symbol, for the same reason.
    pub symbol: f32,
    /// This reaches 1 if it is the only file that defines a name in the query.
    pub defines: f32,
}

pub struct Matches {
    /// One score for each file.
    pub scores: Vec<TextScore>,
    /// How much each of the query's terms tells.
    pub rarity: Vec<f32>,
    /// The total rarity of those of the query's words that the project has.
    pub information: f32,
}

/// How many files have a term.
#[derive(Clone, Default)]
struct FileCounts {
    anywhere: usize,
    in_names: usize,
    in_path: usize,
}

/// What one of the query's terms is worth in this project.
struct TermStatistics {
    form: Form,
    file_count: usize,
    rarity: f32,
    rarity_in_names: f32,
    rarity_in_path: f32,
}

/// What each file is measured against.
struct Statistics {
    terms: Vec<TermStatistics>,
    mean_term_count: f32,
    mean_symbol_count: f32,
}

pub fn matches(files: &[Facts<'_>], query: &Query) -> Matches {
    let hits_by_file: Vec<Vec<(usize, Hit)>> =
        files.iter().map(|file| terms::find(file.term_table, &query.terms)).collect();
    let statistics = Statistics::new(files, query, &hits_by_file);
    let scores =
        files.iter().zip(&hits_by_file).map(|(file, hits)| statistics.score(file, hits)).collect();
    let rarity = statistics.terms.iter().map(|term| term.rarity).collect();
    let found_words =
        statistics.terms.iter().filter(|term| term.form == Form::Word && term.file_count > 0);
    let information = found_words.map(|term| term.rarity).sum();
    Matches { scores, rarity, information }
}

impl Statistics {
    fn new(files: &[Facts<'_>], query: &Query, hits_by_file: &[Vec<(usize, Hit)>]) -> Self {
        let mut counts_by_term = vec![FileCounts::default(); query.terms.len()];
        for (term_index, hit) in hits_by_file.iter().flatten() {
            let counts = &mut counts_by_term[*term_index];
            counts.anywhere += 1;
            counts.in_names += usize::from(hit.in_names > 0);
            counts.in_path += usize::from(hit.in_path);
        }
        let mut terms = Vec::with_capacity(query.terms.len());
        for (wanted, counts) in query.wanted.iter().zip(counts_by_term) {
            let rarity = |file_count| wanted.weight * idf(files.len(), file_count);
            terms.push(TermStatistics {
                form: wanted.form,
                file_count: counts.anywhere,
                rarity: rarity(counts.anywhere),
                rarity_in_names: rarity(counts.in_names),
                rarity_in_path: rarity(counts.in_path),
            });
        }
        Self {
            terms,
            mean_term_count: mean(files, |file| file.term_count as usize),
            mean_symbol_count: mean(files, |file| file.symbol_count),
        }
    }

    fn score(&self, file: &Facts<'_>, hits: &[(usize, Hit)]) -> TextScore {
        let relative_length = file.term_count as f32 / self.mean_term_count;
        let relative_symbols = file.symbol_count as f32 / self.mean_symbol_count;
        let path_words = file.path_word_count.max(1) as f32;
        let mut score = TextScore::default();
        let mut passage_scores = [0.0; PASSAGES];
        let mut symbol_scores = vec![0.0; file.symbol_count];
        for &(term_index, hit) in hits {
            let term = &self.terms[term_index];
            match term.form {
                Form::Name => {
                    score.defines = (score.defines + 1.0 / term.file_count as f32).min(1.0);
                    continue;
                }
                Form::Word => {
                    score.names += term.rarity_in_names * saturate(hit.in_names, relative_symbols);
                    if hit.in_path {
                        score.path += term.rarity_in_path * TYPICAL_PATH_WORDS / path_words;
                    }
                    if hit.in_folder {
                        score.folder += term.rarity_in_path;
                    }
                }
                Form::Pair if hit.in_path => score.path += term.rarity_in_path,
                Form::Pair => {}
            }
            score.text += term.rarity * saturate(hit.in_text, relative_length);
            for passage in hit.passage_indexes() {
                passage_scores[passage] += term.rarity;
            }
            if let Some(symbol) = hit.best_symbol
                && let Some(symbol_score) = symbol_scores.get_mut(usize::from(symbol))
            {
                *symbol_score += term.rarity;
            }
        }
        score.passage = passage_scores.into_iter().fold(0.0, f32::max);
        score.symbol = symbol_scores.into_iter().fold(0.0, f32::max);
        score
    }
}

/// BM25's weight for `count`, scaled so that it grows from 0 towards 1.
fn saturate(count: u8, relative_length: f32) -> f32 {
    bm25(f32::from(count), relative_length) / (K1 + 1.0)
}

/// The mean over the files that do not rank last, which are the ones to tell apart.
/// It is never zero, so it can be divided by.
fn mean(files: &[Facts<'_>], measure: fn(&Facts<'_>) -> usize) -> f32 {
    let counted = || files.iter().filter(|file| !file.role.ranks_last());
    counted().map(measure).sum::<usize>().max(1) as f32 / counted().count().max(1) as f32
}
