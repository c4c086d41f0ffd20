//! Which solutions have which terms, kept in step with the files.

use std::cell::LazyCell;
use std::collections::HashMap;

use wf_base::cache::Stamp;
use wf_base::text::{gist, shorten};
use wf_base::{Project, path};

use super::cache::{self, Cache, IndexedSolution, Posting, PostingsByTerm};
use super::scan::{self, SolutionFile};
use super::terms::{Counter, Wanted, WantedTerm};
use crate::front_matter::{self, Parsed};
use crate::{Notes, Problem, folder};

/// Fewer solutions than this are simply read, and nothing is stored.
const MIN_CACHED: usize = 16;
const MAX_TITLE_CHARS: usize = 120;
const TITLE_WEIGHT: u32 = 3;
const KEYWORD_WEIGHT: u32 = 2;
const BODY_WEIGHT: u32 = 1;

/// The title that the solution at `path` is shown and found by.
pub fn title_of(path: &str, solution: &Parsed<'_>) -> String {
    match &solution.title {
        Some(title) => shorten(title, MAX_TITLE_CHARS),
        None => gist(path::stem(path), MAX_TITLE_CHARS),
    }
}

/// Every readable solution, and the postings of one query's terms.
pub struct Index {
    pub solutions: Vec<IndexedSolution>,
    /// These are in the order of [`Wanted::terms`].
    pub postings: Vec<Vec<Posting>>,
}

/// The files on disk, compared with a cache.
struct Comparison<'a> {
    /// The indexes in the cache of the solutions that have not changed.
    unchanged: Vec<usize>,
    /// The files that are new, or may have changed.
    unknown: Vec<&'a SolutionFile>,
}

impl Index {
    pub fn open(notes: &Notes, wanted: &Wanted, problems: &mut Vec<Problem>) -> Self {
        let files = scan::solutions(notes, problems);
        let mut builder = Builder::default();
        let mut files_to_read: Vec<&SolutionFile> = files.iter().collect();
        let mut draft = None;
        if files.len() >= MIN_CACHED {
            if let Some(cache) = Cache::open(notes) {
                let comparison = compare(&cache, &files);
                // A file that cannot be read is never in the cache, and does not put it out of date.
                if comparison.unchanged.len() == cache.solutions.len()
                    && let Some(unreadable) = problems_if_all_unreadable(notes, &comparison.unknown)
                    && let Some(postings) = cached_postings(&cache, wanted)
                {
                    problems.extend(unreadable);
                    return Self { solutions: cache.solutions, postings };
                }
                if let Some(postings) = cache.all_postings() {
                    builder.carry_over(&cache.solutions, postings, &comparison.unchanged);
                    files_to_read = comparison.unknown;
                }
            }
            // The draft begins before any file is read, so that it can tell which stamps to trust.
            draft = cache::draft(notes);
        }

        for file in files_to_read {
            let trusted_stamp =
                file.stamp.filter(|stamp| draft.as_ref().is_some_and(|it| it.can_trust(stamp)));
            match folder::read(notes, &file.path) {
                Ok(text) => builder.add(&file.path, trusted_stamp, &text),
                Err(problem) => problems.push(problem),
            }
        }
        if let Some(draft) = draft {
            cache::store(draft, &builder.solutions, &builder.postings);
        }
        let postings_of =
            |term: &WantedTerm| builder.postings.remove(&term.text).unwrap_or_default();
        Self {
            postings: wanted.terms.iter().map(postings_of).collect(),
            solutions: builder.solutions,
        }
    }
}

fn compare<'a>(cache: &Cache, files: &'a [SolutionFile]) -> Comparison<'a> {
    let index_by_path = LazyCell::new(|| {
        let paths = cache.solutions.iter().map(|solution| solution.path.as_str());
        paths.zip(0..).collect::<HashMap<&str, usize>>()
    });
    let mut comparison = Comparison { unchanged: Vec::new(), unknown: Vec::new() };
    for (position, file) in files.iter().enumerate() {
        // A folder that has not changed is listed in the same order as before, which saves a search.
        let index = match cache.solutions.get(position) {
            Some(solution) if solution.path == file.path => Some(position),
            _ => index_by_path.get(file.path.as_str()).copied(),
        };
        if let Some(index) = index
            && file.stamp.is_some()
            && cache.solutions[index].stamp == file.stamp
        {
            comparison.unchanged.push(index);
        } else {
            comparison.unknown.push(file);
        }
    }
    comparison
}

/// Why each of `files` cannot be read. Returns `None` as soon as one of them can be.
fn problems_if_all_unreadable(project: &Project, files: &[&SolutionFile]) -> Option<Vec<Problem>> {
    files.iter().map(|file| folder::read(project, &file.path).err()).collect()
}

/// Returns `None` if the cache is damaged.
fn cached_postings(cache: &Cache, wanted: &Wanted) -> Option<Vec<Vec<Posting>>> {
    wanted.terms.iter().map(|term| cache.postings(&term.text)).collect()
}

/// The postings of every term, while they are being brought up to date.
#[derive(Default)]
struct Builder {
    solutions: Vec<IndexedSolution>,
    postings: PostingsByTerm,
    counter: Counter,
}

impl Builder {
    /// Takes over the `unchanged` ones of the `old_solutions`, and renumbers their `postings`.
    fn carry_over(
        &mut self,
        old_solutions: &[IndexedSolution],
        mut postings: PostingsByTerm,
        unchanged: &[usize],
    ) {
        let mut new_indexes = vec![None; old_solutions.len()];
        for &old_index in unchanged {
            new_indexes[old_index] = Some(self.solutions.len() as u32);
            self.solutions.push(old_solutions[old_index].clone());
        }
        postings.retain(|_, list| {
            list.retain_mut(|posting| {
                let Some(new_index) = new_indexes[posting.solution as usize] else { return false };
                posting.solution = new_index;
                true
            });
            !list.is_empty()
        });
        self.postings = postings;
    }

    fn add(&mut self, path: &str, stamp: Option<Stamp>, text: &str) {
        let parsed = front_matter::parse(text);
        let title = title_of(path, &parsed);
        let Parsed { body, keywords, files, .. } = parsed;
        let parts = [(&*title, TITLE_WEIGHT), (&*keywords, KEYWORD_WEIGHT), (body, BODY_WEIGHT)];
        let counts = self.counter.count(&parts);
        let solution = self.solutions.len() as u32;
        for (id, frequency) in counts.frequencies {
            let term = self.counter.term(id);
            let posting = Posting { solution, frequency };
            // Looking first saves a copy of the term in the usual case, where it is known.
            if let Some(postings) = self.postings.get_mut(term) {
                postings.push(posting);
            } else {
                self.postings.insert(term.to_owned(), vec![posting]);
            }
        }
        self.solutions.push(IndexedSolution {
            path: path.to_owned(),
            stamp,
            term_count: counts.term_count,
            file_lines: files.join("\n"),
        });
    }
}
