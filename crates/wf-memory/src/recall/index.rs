//! Which solutions have which terms, kept in step with the files.

use std::collections::HashMap;

use wf_base::text::{one_line, shorten};
use wf_state::Project;

use super::cache::{Cache, Draft, Indexed, Postings};
use super::scan::{self, Found};
use super::terms::{Counter, Wanted};
use crate::{Problem, folder, front_matter};

/// Fewer solutions than this are simply read, and nothing is stored.
const MIN_CACHED: usize = 16;
const MAX_TITLE_CHARS: usize = 120;
const TITLE_WEIGHT: u32 = 3;
const KEYWORD_WEIGHT: u32 = 2;

/// A solution's text, taken apart.
pub struct Text<'a> {
    pub title: String,
    pub body: &'a str,
    keywords: String,
    files: Vec<String>,
}

impl<'a> Text<'a> {
    pub fn of(path: &str, text: &'a str) -> Self {
        let front_matter::Parsed { title, files, keywords, body } = front_matter::parse(text);
        let title = title.unwrap_or_else(|| one_line(folder::stem(path)));
        Self { title: shorten(&title, MAX_TITLE_CHARS), body, keywords, files }
    }
}

/// Every readable solution, and the postings of one query's terms.
pub struct Index {
    pub solutions: Vec<Indexed>,
    /// In the order of [`Wanted::terms`].
    pub postings: Vec<Postings>,
}

impl Index {
    pub fn open(project: &Project, wanted: &Wanted, problems: &mut Vec<Problem>) -> Self {
        let mut found = scan::solutions(project, problems);
        let is_cached = found.len() >= MIN_CACHED;
        let cache = is_cached.then(|| Cache::open(project)).flatten();
        let mut kept = cache.as_ref().map_or_else(Vec::new, |cache| still_good(cache, &found));

        // A file that cannot be read is never in the cache, and must not make it seem out of date.
        if let Some(cache) = &cache
            && kept.iter().flatten().count() == cache.solutions.len()
            && let Some(unreadable) = all_unreadable(project, &found, &kept)
            && let Some(postings) =
                wanted.terms.iter().map(|(term, _)| cache.postings(term)).collect()
        {
            problems.extend(unreadable);
            return Self { solutions: cache.solutions.clone(), postings };
        }

        let draft = is_cached.then(|| Draft::begin(project)).flatten();
        let mut all = Builder::default();
        match cache.and_then(|cache| Some((cache.all_postings()?, cache.solutions))) {
            Some((postings, solutions)) => all.carry_over(solutions, postings, &kept),
            None => kept = vec![None; found.len()],
        }
        for file in &mut found {
            file.stamp.take_if(|stamp| !draft.as_ref().is_some_and(|draft| draft.can_trust(stamp)));
        }
        for (file, _) in found.into_iter().zip(kept).filter(|(_, kept)| kept.is_none()) {
            match folder::read(project, &file.path) {
                Ok(text) => all.add(file, &text),
                Err(problem) => problems.push(problem),
            }
        }
        let Builder { solutions, mut postings, .. } = all;
        // Failing to store the cache only makes the next call slower.
        draft.and_then(|draft| draft.finish(project, &solutions, &postings));
        let of_term = |(term, _): &(String, _)| postings.remove(term).unwrap_or_default();
        Self { solutions, postings: wanted.terms.iter().map(of_term).collect() }
    }
}

/// For each file, its place in the cache if it has not changed since.
fn still_good(cache: &Cache, found: &[Found]) -> Vec<Option<usize>> {
    let known = &cache.solutions;
    let mut places: Option<HashMap<&str, usize>> = None;
    let place_of = |(at, file): (usize, &Found)| {
        // A folder that has not changed is listed in the same order as before.
        let place = match known.get(at) {
            Some(same) if same.path == file.path => at,
            _ => *places
                .get_or_insert_with(|| known.iter().map(|it| it.path.as_str()).zip(0..).collect())
                .get(file.path.as_str())?,
        };
        (file.stamp.is_some() && known[place].stamp == file.stamp).then_some(place)
    };
    found.iter().enumerate().map(place_of).collect()
}

/// Why each file that is not `kept` cannot be read; `None` if one can.
fn all_unreadable(
    project: &Project,
    found: &[Found],
    kept: &[Option<usize>],
) -> Option<Vec<Problem>> {
    let unknown = found.iter().zip(kept).filter(|(_, kept)| kept.is_none());
    unknown.map(|(file, _)| folder::read(project, &file.path).err()).collect()
}

#[derive(Default)]
struct Builder {
    solutions: Vec<Indexed>,
    postings: HashMap<String, Postings>,
    counter: Counter,
}

impl Builder {
    fn carry_over(
        &mut self,
        solutions: Vec<Indexed>,
        mut postings: HashMap<String, Postings>,
        kept: &[Option<usize>],
    ) {
        let mut moved_to = vec![None; solutions.len()];
        for &place in kept.iter().flatten() {
            moved_to[place] = Some(self.solutions.len() as u32);
            self.solutions.push(solutions[place].clone());
        }
        postings.retain(|_, list| {
            list.retain_mut(|(place, _)| {
                moved_to[*place as usize].map(|new| *place = new).is_some()
            });
            !list.is_empty()
        });
        self.postings = postings;
    }

    fn add(&mut self, Found { path, stamp }: Found, text: &str) {
        let Text { title, body, keywords, files } = Text::of(&path, text);
        let parts = [(&*title, TITLE_WEIGHT), (&*keywords, KEYWORD_WEIGHT), (body, 1)];
        let (length, counts) = self.counter.count(&parts);
        for (id, frequency) in counts {
            let (term, posting) = (self.counter.term(id), (self.solutions.len() as u32, frequency));
            match self.postings.get_mut(term) {
                Some(postings) => postings.push(posting),
                None => drop(self.postings.insert(term.to_owned(), vec![posting])),
            }
        }
        self.solutions.push(Indexed { path, stamp, length, files: files.join("\n") });
    }
}
