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
use wf_base::Project;
use wf_base::text::{one_line, printable};

use self::index::Index;
use self::rank::{Candidate, Document, Match, Ranked, Strictness};
use self::terms::{Counter, Wanted};
use crate::entry::{Category, Entry};
use crate::error::OrReport;
use crate::{Notes, Problem, estimate_tokens, folder, front_matter, memory};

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
    /// A convention; only from [`Notes::search`].
    Convention,
    /// A rule; only from [`Notes::search`].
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
        let excerpt_note = if self.excerpt { "excerpt; the rest is in " } else { "" };
        write!(out, "- Solution{stale}: {title} ({excerpt_note}{})", one_line(&self.path))?;
        for line in self.text.lines() {
            write!(out, "\n  {line}")?;
        }
        Ok(())
    }
}

impl Notes {
    /// The solutions and on-demand entries that bear on `query`, best first and stale ones last.
    /// With nothing relevant there are none.
    pub fn recall(&self, query: &Query<'_>) -> (Vec<Hit>, Vec<Problem>) {
        // One long solution must leave room for the other hits.
        let share = if query.limit > 1 { query.budget_tokens / 2 } else { query.budget_tokens };
        find(self, query, Strictness::Relevant, share.min(MAX_SOLUTION_TOKENS))
    }

    /// Up to `limit` solutions and entries of any category that share a word with `text`, best first.
    pub fn search(&self, text: &str, limit: usize) -> (Vec<Hit>, Vec<Problem>) {
        let query = Query { text, files: &[], budget_tokens: usize::MAX, limit };
        find(self, &query, Strictness::AnyWord, SEARCH_EXCERPT_TOKENS)
    }
}

/// Reads every solution, without the cache.
pub fn solution_problems(notes: &Notes) -> Vec<Problem> {
    let mut problems = Vec::new();
    for file in scan::solutions(notes, &mut problems) {
        problems.extend(folder::read(notes, &file.path).err());
    }
    problems.sort_by(|a, b| a.path.cmp(&b.path));
    problems
}

/// `solution_tokens` is the most that the text of one solution may take.
fn find(
    notes: &Notes,
    query: &Query<'_>,
    strictness: Strictness,
    solution_tokens: usize,
) -> (Vec<Hit>, Vec<Problem>) {
    let mut problems = Vec::new();
    let wanted = Wanted::new(query.text, query.files);
    let mut entries = memory::load_entries(notes, &mut problems);
    if wanted.terms.is_empty() && query.files.is_empty() {
        return (Vec::new(), problems);
    }
    if strictness == Strictness::Relevant {
        entries.retain(|entry| entry.category.is_on_demand());
    }
    let index = Index::open(notes, &wanted, &mut problems);
    let ranked = rank::rank(&wanted, &candidates(&entries, &index, &wanted), strictness);
    // Twice the limit leaves something to fall back on when a hit does not fit.
    let best = rank::best(notes, ranked, query.limit.saturating_mul(2), strictness);

    let mut hits: Vec<Hit> = Vec::new();
    let mut room = query.budget_tokens;
    for ranked in best {
        if hits.len() == query.limit {
            break;
        }
        let hit = match ranked.document {
            Document::Entry(entry) => Some(entry_hit(entry, ranked)),
            Document::Solution(solution) => solution_hit(notes, &solution.path, ranked)
                .map(|whole| cut_to_fit(whole, &wanted, room, solution_tokens))
                .or_report(&mut problems),
        };
        let Some(hit) = hit else { continue };
        // A person wants every file that matches, but the agent gains nothing from a second copy.
        let is_same = |earlier: &Hit| earlier.title == hit.title && earlier.text == hit.text;
        if strictness == Strictness::Relevant && hits.iter().any(is_same) {
            continue;
        }
        let tokens = tokens_of(&hit);
        if tokens <= room {
            room -= tokens;
            hits.push(hit);
        }
    }
    (hits, problems)
}

/// A candidate for each entry, and then for each solution.
fn candidates<'a>(entries: &'a [Entry], index: &'a Index, wanted: &Wanted) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::with_capacity(entries.len() + index.solutions.len());
    let mut counter = Counter::default();
    candidates.extend(entries.iter().map(|entry| entry_candidate(entry, wanted, &mut counter)));
    for solution in &index.solutions {
        candidates.push(Candidate {
            document: Document::Solution(solution),
            term_count: solution.term_count,
            matches: Vec::new(),
            times_recorded: 1,
            concerns_files: solution.files().any(|file| wanted.is_in_play(file)),
            names_file: false,
        });
    }
    for (term, postings) in index.postings.iter().enumerate() {
        for posting in postings {
            let candidate = &mut candidates[entries.len() + posting.solution as usize];
            candidate.matches.push(Match { term, frequency: posting.frequency });
        }
    }
    candidates
}

fn entry_candidate<'a>(entry: &'a Entry, wanted: &Wanted, counter: &mut Counter) -> Candidate<'a> {
    let text = entry.content.to_string();
    let counts = counter.count(&[(&text, 1)]);
    let mut matches = Vec::new();
    for (id, frequency) in counts.frequencies {
        if let Some(term) = wanted.index_of(counter.term(id)) {
            matches.push(Match { term, frequency });
        }
    }
    Candidate {
        document: Document::Entry(entry),
        term_count: counts.term_count,
        matches,
        times_recorded: entry.count,
        concerns_files: entry.files.iter().any(|file| wanted.is_in_play(file)),
        names_file: wanted.is_named_in(&text),
    }
}

fn entry_hit(entry: &Entry, ranked: Ranked<'_>) -> Hit {
    Hit {
        kind: Kind::of(entry.category),
        title: None,
        text: entry.content.to_string(),
        excerpt: false,
        path: entry.source.clone(),
        score: ranked.score,
        stale: ranked.is_stale,
    }
}

/// The whole solution at `path`, without its blank lines.
fn solution_hit(project: &Project, path: &str, ranked: Ranked<'_>) -> Result<Hit, Problem> {
    let text = folder::read(project, path)?;
    let solution = front_matter::parse(&text);
    let body = printable(solution.body);
    let lines: Vec<_> = body.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    Ok(Hit {
        kind: Kind::Solution,
        title: Some(index::title_of(path, &solution)),
        text: lines.join("\n"),
        excerpt: false,
        path: path.to_owned(),
        score: ranked.score,
        stale: ranked.is_stale,
    })
}

/// Cuts a solution down to `max_text_tokens` of text and `room` tokens in all. Returns `None` if
/// too little would be left.
fn cut_to_fit(whole: Hit, wanted: &Wanted, room: usize, max_text_tokens: usize) -> Option<Hit> {
    if estimate_tokens(&whole.text) <= max_text_tokens && tokens_of(&whole) <= room {
        return Some(whole);
    }
    let body = whole.text;
    let mut hit = Hit { text: String::new(), excerpt: true, ..whole };
    let text_tokens = room.saturating_sub(tokens_of(&hit)).min(max_text_tokens);
    if text_tokens < MIN_EXCERPT_TOKENS {
        return None;
    }
    hit.text = excerpt::excerpt(&body, wanted, text_tokens);
    Some(hit)
}

fn tokens_of(hit: &Hit) -> usize {
    estimate_tokens(&format!("{hit}\n"))
}
