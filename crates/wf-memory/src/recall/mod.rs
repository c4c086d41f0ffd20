//! Picking what the project has learned that bears on a task.
//!
//! [`terms`] reads a query, [`index`] knows which solutions hold which terms, [`rank`] decides what
//! is relevant and in what order, and [`excerpt`] makes a solution fit.

mod cache;
mod excerpt;
mod index;
mod rank;
mod scan;
mod terms;

use std::fmt;

use serde::Serialize;
use wf_base::text::{one_line, printable};
use wf_state::Project;

use self::index::{Index, Text};
use self::rank::{Candidate, Ranked, Strictness};
use self::terms::{Counter, Wanted};
use crate::entry::{Category, Entry};
use crate::{Problem, estimate_tokens, folder, memory};

/// The most that one solution may take of a budget.
const MAX_SOLUTION_TOKENS: usize = 400;
/// With less room than this, an excerpt would say nothing.
const MIN_EXCERPT_TOKENS: usize = 20;
const SEARCH_EXCERPT_TOKENS: usize = 80;

/// What to recall for.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// A few words, or a whole part of a plan. The first line counts most.
    pub text: &'a str,
    /// The files in play.
    pub files: &'a [String],
    /// The most that the hits may take when each is displayed on a line of its own.
    pub budget_tokens: usize,
    /// The most hits to give.
    pub limit: usize,
}

/// What sort of thing was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// A file in the solutions folder.
    Solution,
    /// A way of doing things that worked.
    Pattern,
    /// A trap.
    Gotcha,
    /// A choice and its reason.
    Decision,
    /// Anything else.
    Note,
    /// A named procedure.
    Workflow,
    /// A convention; only from [`search`].
    Convention,
    /// A rule; only from [`search`].
    Rule,
}

impl Kind {
    fn of(category: Category) -> Self {
        match category {
            Category::Conventions => Self::Convention,
            Category::Rules => Self::Rule,
            Category::Patterns => Self::Pattern,
            Category::Gotchas => Self::Gotcha,
            Category::Decisions => Self::Decision,
            Category::Notes | Category::CurrentWork => Self::Note,
            Category::Workflows => Self::Workflow,
        }
    }
}

/// Something that was found. It displays as an item of a Markdown list.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hit {
    /// What sort of thing it is.
    pub kind: Kind,
    /// A solution's title.
    pub title: Option<String>,
    /// An entry, a solution, or an excerpt of one.
    pub text: String,
    /// Whether the text is only a part of what is in the file.
    pub excerpt: bool,
    /// The file that holds it.
    pub path: String,
    /// Higher is more relevant; comparable only within one answer.
    pub score: f32,
    /// Whether all the files that it was about are gone.
    pub stale: bool,
}

impl fmt::Display for Hit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stale = if self.stale { " (stale: its files are gone)" } else { "" };
        let Some(title) = &self.title else {
            return write!(out, "- {:?}{stale}: {}", self.kind, self.text);
        };
        let place = if self.excerpt { "excerpt; the rest is in " } else { "" };
        write!(out, "- Solution{stale}: {title} ({place}{})", one_line(&self.path))?;
        self.text.lines().try_for_each(|line| write!(out, "\n  {line}"))
    }
}

/// The solutions and on-demand entries that bear on `query`, best first and stale ones last.
/// With nothing relevant there are none.
pub fn recall(project: &Project, query: &Query<'_>) -> (Vec<Hit>, Vec<Problem>) {
    let share = if query.limit > 1 { query.budget_tokens / 2 } else { query.budget_tokens };
    find(project, query, Strictness::Relevant, share.min(MAX_SOLUTION_TOKENS))
}

/// Up to `limit` solutions and entries of any category that share a word with `text`, best first.
pub fn search(project: &Project, text: &str, limit: usize) -> (Vec<Hit>, Vec<Problem>) {
    let query = Query { text, files: &[], budget_tokens: usize::MAX, limit };
    find(project, &query, Strictness::AnyWord, SEARCH_EXCERPT_TOKENS)
}

/// Reads every solution, without the cache.
pub fn solution_problems(project: &Project) -> Vec<Problem> {
    let mut problems = Vec::new();
    let found = scan::solutions(project, &mut problems);
    problems.extend(found.iter().filter_map(|file| folder::read(project, &file.path).err()));
    problems.sort_by(|a, b| a.path.cmp(&b.path));
    problems
}

fn find(
    project: &Project,
    query: &Query<'_>,
    strictness: Strictness,
    solution_tokens: usize,
) -> (Vec<Hit>, Vec<Problem>) {
    let (mut hits, mut problems) = (Vec::new(), Vec::new());
    let wanted = Wanted::new(query.text, query.files);
    let mut entries = memory::load_entries(project, &mut problems);
    if wanted.terms.is_empty() && query.files.is_empty() {
        return (hits, problems);
    }
    entries.retain(|entry| strictness == Strictness::AnyWord || entry.category.is_on_demand());
    let index = Index::open(project, &wanted, &mut problems);
    let ranked = rank::rank(&wanted, &candidates(&wanted, &entries, &index), strictness);

    let mut room = query.budget_tokens;
    let is_stale = |ranked: &Ranked| match entries.get(ranked.candidate) {
        Some(entry) => folder::all_gone(project, &entry.files),
        None => {
            folder::all_gone(project, index.solutions[ranked.candidate - entries.len()].files())
        }
    };
    // Twice the limit leaves something to fall back on when a hit does not fit.
    for (ranked, stale) in rank::best(ranked, query.limit.saturating_mul(2), strictness, is_stale) {
        let hit = match entries.get(ranked.candidate) {
            Some(entry) => Some(entry_hit(entry, ranked.score, stale)),
            None => {
                let path = &index.solutions[ranked.candidate - entries.len()].path;
                let hit = folder::read(project, path).map_err(|problem| problems.push(problem));
                hit.ok().and_then(|text| {
                    let hit = solution_hit(&Text::of(path, &text), path, ranked.score, stale);
                    fit(hit, &wanted, room, solution_tokens)
                })
            }
        };
        // A person wants every file that matches; the agent gains nothing from a second copy.
        let is_copy = |hit: &Hit| {
            hits.iter().any(|it: &Hit| (&it.title, &it.text) == (&hit.title, &hit.text))
        };
        let hit = hit.filter(|hit| strictness == Strictness::AnyWord || !is_copy(hit));
        if let Some((left, hit)) = hit.and_then(|hit| Some((room.checked_sub(cost(&hit))?, hit))) {
            room = left;
            hits.push(hit);
        }
        if hits.len() == query.limit {
            break;
        }
    }
    (hits, problems)
}

/// The entries, then the solutions.
fn candidates<'a>(wanted: &Wanted, entries: &'a [Entry], index: &'a Index) -> Vec<Candidate<'a>> {
    let mut counter = Counter::default();
    let mut candidates = Vec::with_capacity(entries.len() + index.solutions.len());
    for entry in entries {
        let text = entry.content.to_string();
        let (length, counts) = counter.count(&[(&text, 1)]);
        let known = counts.iter().filter_map(|&(id, n)| Some((wanted.find(counter.term(id))?, n)));
        candidates.push(Candidate {
            solution: None,
            length,
            matches: known.collect(),
            count: entry.count,
            concerns_files: entry.files.iter().any(|file| wanted.is_in_play(file)),
            names_file: wanted.is_named_in(&text),
        });
    }
    candidates.extend(index.solutions.iter().map(|solution| Candidate {
        solution: Some(&solution.path),
        length: solution.length,
        matches: Vec::new(),
        count: 1,
        concerns_files: solution.files().any(|file| wanted.is_in_play(file)),
        names_file: false,
    }));
    for (term, postings) in index.postings.iter().enumerate() {
        for &(solution, frequency) in postings {
            candidates[entries.len() + solution as usize].matches.push((term, frequency));
        }
    }
    candidates
}

fn entry_hit(entry: &Entry, score: f32, stale: bool) -> Hit {
    let (text, path) = (entry.content.to_string(), entry.source.clone());
    Hit { kind: Kind::of(entry.category), title: None, text, excerpt: false, path, score, stale }
}

fn solution_hit(solution: &Text<'_>, path: &str, score: f32, stale: bool) -> Hit {
    let (title, path) = (Some(solution.title.clone()), path.to_owned());
    let body = printable(solution.body);
    let lines: Vec<_> = body.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    Hit { kind: Kind::Solution, title, text: lines.join("\n"), excerpt: false, path, score, stale }
}

/// Cuts a solution down to `allowance` tokens of text and `room` tokens in all.
fn fit(mut hit: Hit, wanted: &Wanted, room: usize, allowance: usize) -> Option<Hit> {
    if estimate_tokens(&hit.text) <= allowance && cost(&hit) <= room {
        return Some(hit);
    }
    let body = std::mem::take(&mut hit.text);
    hit.excerpt = true;
    let allowance = allowance.min(room.checked_sub(cost(&hit))?);
    hit.text = excerpt::excerpt(&body, wanted, allowance);
    (allowance >= MIN_EXCERPT_TOKENS).then_some(hit)
}

fn cost(hit: &Hit) -> usize {
    estimate_tokens(&format!("{hit}\n"))
}
