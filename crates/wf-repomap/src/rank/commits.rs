//! What history says about each file's part in a task.

use wf_base::search::idf;

use crate::facts::Facts;
use crate::history::History;
use crate::query::Query;

/// The age, in commits, at which a commit counts about a third less.
const AGE: f32 = 100.0;
/// What any commit counts for, beside one that is just like the task.
const UNRELATED: f32 = 0.005;

#[derive(Clone, Default)]
pub struct Past {
    /// BM25 of the subjects of the file's commits.
    pub subjects: f32,
    /// How often it changed lately, above all in commits like the task or with a file in focus.
    pub precedent: f32,
}

pub fn past(
    files: &[Facts<'_>],
    history: &History,
    query: &Query,
    is_in_focus: impl Fn(usize) -> bool,
) -> Vec<Past> {
    let places: Vec<_> = (history.paths.iter())
        .map(|path| files.binary_search_by_key(&path.as_str(), |file| file.path).ok())
        .collect();
    let changed = |commit: usize| {
        let paths = &history.commits[commit].files;
        let share = (paths.len() as f32).sqrt().recip();
        paths.iter().filter_map(|path| places[*path]).map(move |file| (file, share))
    };
    let mut churn = vec![0.0; files.len()];
    let mut commits_with = vec![Vec::new(); query.terms.len()];
    for (at, commit) in history.commits.iter().enumerate() {
        changed(at).for_each(|(file, share)| churn[file] += share);
        let shared = commit.subject.iter().filter_map(|term| query.terms.binary_search(term).ok());
        shared.for_each(|term| commits_with[term].push(at));
    }

    let mut found = vec![Past::default(); files.len()];
    let mut likeness = vec![0.0; history.commits.len()];
    let mut counts = vec![0.0; files.len()];
    for (wanted, commits) in query.wanted.iter().zip(&commits_with) {
        let rarity = wanted.weight * idf(history.commits.len(), commits.len());
        commits.iter().for_each(|commit| likeness[*commit] += rarity);
        let changes = commits.iter().flat_map(|commit| changed(*commit));
        changes.clone().for_each(|(file, share)| counts[file] += share);
        for (file, _) in changes {
            let count: f32 = std::mem::take(&mut counts[file]);
            found[file].subjects += rarity * count / (count + 0.5 + churn[file] / 10.0);
        }
    }
    let best = likeness.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    for (age, likeness) in likeness.iter().enumerate() {
        let with_focus = if changed(age).any(|(file, _)| is_in_focus(file)) { 0.5 } else { 0.0 };
        let weight =
            ((likeness / best).powi(3) + with_focus + UNRELATED) / (1.0 + age as f32 / AGE).sqrt();
        changed(age).for_each(|(file, share)| found[file].precedent += weight * share);
    }
    found.iter_mut().for_each(|past| past.precedent = past.precedent.ln_1p());
    found
}
