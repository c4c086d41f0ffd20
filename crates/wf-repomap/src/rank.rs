//! Puts files in order: for a task, or as an overview.

use wf_base::search::{Bm25, idf};

use crate::facts::Facts;
use crate::graph::{Dependencies, page_rank};
use crate::history::History;
use crate::path;
use crate::query::{Form, Query};
use crate::role::Role;
use crate::terms::{self, Hit};

pub struct Ranking {
    pub order: Vec<usize>,
    pub leading: usize,
    pub rarity: Vec<f32>,
}

pub fn for_task(
    files: &[Facts<'_>],
    dependencies: &Dependencies,
    history: &History,
    query: &Query,
    focus: &[String],
) -> Ranking {
    let mean = files.iter().map(|f| f.length as f32).sum::<f32>() / files.len() as f32 + 1.0;
    let mut scores = vec![0.0; files.len()];
    let mut rarity = Vec::new();
    for wanted in &query.wanted {
        let hits: Vec<(usize, Hit)> = files
            .iter()
            .enumerate()
            .filter_map(|(at, f)| Some((at, terms::find(f.terms, wanted.term)?)))
            .collect();
        let weight = wanted.weight
            * idf(files.len(), hits.len())
            * if wanted.form == Form::Word { 1.0 } else { 0.5 };
        rarity.push(weight);
        for (at, hit) in hits {
            let count = f32::from(hit.in_text) + 2.0 * f32::from(hit.in_names);
            scores[at] += weight
                * (Bm25::STANDARD.weight(count, files[at].length as f32 / mean)
                    + f32::from(u8::from(hit.in_path) + u8::from(hit.in_file_name)));
        }
    }
    let top = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let mut churn = vec![0.0f32; files.len()];
    for commit in &history.commits {
        for file in &commit.files {
            if let Ok(at) = files.binary_search_by_key(&&*history.paths[*file], |f| f.path) {
                churn[at] += 1.0;
            }
        }
    }
    let ranks = page_rank(&dependencies.graph(), &vec![1.0; files.len()], 0.85);
    for (at, file) in files.iter().enumerate() {
        let named = focus.iter().any(|place| path::is_within(file.path, place))
            || query.paths.contains(file.path);
        scores[at] = 8.0 * scores[at] / top
            + churn[at].ln_1p()
            + 0.2 * ranks[at].ln()
            + if named { 100.0 } else { 0.0 }
            - if file.role == Role::Auxiliary { 1.0 } else { 0.0 };
    }
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_by(|a, b| {
        files[*a]
            .role
            .ranks_last()
            .cmp(&files[*b].role.ranks_last())
            .then(scores[*b].total_cmp(&scores[*a]))
    });
    Ranking { order, leading: files.iter().filter(|f| !f.role.ranks_last()).count(), rarity }
}
