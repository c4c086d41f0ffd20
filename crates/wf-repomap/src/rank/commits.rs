//! What history says about each file's part in a task.

use rustc_hash::FxHashMap;
use wf_base::search::idf;

use crate::facts::Facts;
use crate::history::{Commit, History};
use crate::query::Query;

/// The age, in commits, at which a commit counts about a third less.
const FADING_AGE: f32 = 100.0;
/// What any commit counts for, where one that is just like the task counts for 1.
const ANY_COMMIT_WEIGHT: f32 = 0.005;
/// What a commit gains by changing a file that was asked for by path.
const PINNED_COMMIT_WEIGHT: f32 = 0.5;

#[derive(Clone, Default)]
pub struct HistoryScore {
    /// BM25 of the subjects of the file's commits.
    pub subjects: f32,
    /// How often it changed lately, above all in commits like the task or with a file in focus.
    pub precedent: f32,
    /// How often it changed lately, in any commit.
    pub activity: f32,
}

/// The more files a commit changes, the less it says about each.
fn share_per_file(commit: &Commit) -> f32 {
    1.0 / (commit.files.len() as f32).sqrt()
}

/// A score for each of `files`, which are sorted by path.
pub fn scores(
    files: &[Facts<'_>],
    history: &History,
    query: &Query,
    is_pinned: impl Fn(usize) -> bool,
) -> Vec<HistoryScore> {
    let find = |path: &String| files.binary_search_by_key(&path.as_str(), |file| file.path).ok();
    let file_of_path: Vec<Option<usize>> = history.paths.iter().map(find).collect();
    // These are the files that a commit changed and that are still there.
    let files_of =
        |commit: usize| history.commits[commit].files.iter().filter_map(|&path| file_of_path[path]);
    let count_changes = |commit: usize, counts: &mut [f32]| {
        let share = share_per_file(&history.commits[commit]);
        for file in files_of(commit) {
            counts[file] += share;
        }
    };
    let mut all_changes = vec![0.0; files.len()];
    for commit in 0..history.commits.len() {
        count_changes(commit, &mut all_changes);
    }

    let mut scores = vec![HistoryScore::default(); files.len()];
    // This is how much each commit's subject has in common with the query.
    let mut likenesses = vec![0.0; history.commits.len()];
    let mut changes_with_term = vec![0.0; files.len()];
    for (wanted, commits) in query.wanted.iter().zip(commits_by_term(history, query)) {
        let rarity = wanted.weight * idf(history.commits.len(), commits.len());
        for &commit in &commits {
            likenesses[commit] += rarity;
            count_changes(commit, &mut changes_with_term);
        }
        for file in commits.into_iter().flat_map(files_of) {
            // Clearing the count scores each file once, and leaves it ready for the next term.
            let count = std::mem::take(&mut changes_with_term[file]);
            // A file that changes all the time is discounted, as a long document is in BM25.
            scores[file].subjects += rarity * count / (count + 0.5 + all_changes[file] / 10.0);
        }
    }

    let best_likeness = likenesses.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    for (age, commit) in history.commits.iter().enumerate() {
        let mut weight = (likenesses[age] / best_likeness).powi(3);
        if files_of(age).any(&is_pinned) {
            weight += PINNED_COMMIT_WEIGHT;
        }
        weight += ANY_COMMIT_WEIGHT;
        weight /= fading(age);
        let weight_per_file = weight * share_per_file(commit);
        let activity = share_per_file(commit) / fading(age).powi(3);
        for file in files_of(age) {
            scores[file].precedent += weight_per_file;
            scores[file].activity += activity;
        }
    }
    for score in &mut scores {
        score.precedent = score.precedent.ln_1p();
        score.activity = score.activity.ln_1p();
    }
    scores
}

/// What the weight of a commit is divided by, `age` commits later.
fn fading(age: usize) -> f32 {
    (1.0 + age as f32 / FADING_AGE).sqrt()
}

/// For each path that changed with one of the `leads`, the part of that lead's commits in which it
/// did, times the lead's share, summed over the leads.
pub fn changed_together<'a>(
    history: &'a History,
    leads: &FxHashMap<&str, f32>,
) -> FxHashMap<&'a str, f32> {
    let share_of = |path: &String| leads.get(path.as_str()).copied().unwrap_or_default();
    let shares: Vec<f32> = history.paths.iter().map(share_of).collect();
    // Starting above zero keeps a lead's only commit from looking like a rule.
    let mut lead_totals = vec![0.5; shares.len()];
    let mut commits_of_leads = Vec::new();
    for (age, commit) in history.commits.iter().enumerate() {
        if commit.files.iter().any(|&path| shares[path] > 0.0) {
            let weight = share_per_file(commit) / fading(age);
            for &path in &commit.files {
                lead_totals[path] += weight;
            }
            commits_of_leads.push((commit, weight));
        }
    }

    let mut together = FxHashMap::default();
    for (commit, weight) in commits_of_leads {
        let say: f32 = commit.files.iter().map(|&path| shares[path] / lead_totals[path]).sum();
        for &path in &commit.files {
            *together.entry(history.paths[path].as_str()).or_default() += weight * say;
        }
    }
    together
}

/// For each of the query's terms, the indexes of the commits whose subject has it.
fn commits_by_term(history: &History, query: &Query) -> Vec<Vec<usize>> {
    let mut by_term = vec![Vec::new(); query.terms.len()];
    for (index, commit) in history.commits.iter().enumerate() {
        for term in &commit.subject {
            if let Ok(term_index) = query.terms.binary_search(term) {
                by_term[term_index].push(index);
            }
        }
    }
    by_term
}
