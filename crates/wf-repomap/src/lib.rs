//! A map of a project's sources, ranked for a task and cut to a token budget.
//!
//! [`map`] takes a [`Request`] and gives a [`Map`]: files best first, with signatures and line
//! numbers for the first few and a name or two for the rest. The tests and docs pages that go with
//! the best come last. [`brief_map`] gives a shorter one, for a prompt.
//!
//! ```
//! # let project = tempfile::tempdir()?;
//! # let root = project.path();
//! std::fs::write(root.join("auth.py"), "def log_in(user, password):\n    pass\n")?;
//! let map = wf_repomap::map(&wf_repomap::Request {
//!     root,
//!     cache_dir: None,
//!     budget: 100,
//!     query: Some("logging in fails"),
//!     focus: &[],
//!     progress: None,
//! })?;
//! assert_eq!(map.text, "auth.py\n 1 def log_in(user, password)\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The work is done in this order:
//!
//! 1. `walk` lists the files.
//! 2. `index` parses those that changed (with `outline` and `terms`) into `facts`, which `cache`
//!    keeps.
//! 3. `imports` and `graph` find which files use which.
//! 4. `rank` orders the files by the `query`, the `focus` and the `history`, and finds their
//!    tests and `docs`. `named` and `others` find the files that the request names.
//! 5. `compose` picks what to show, `symbols` orders what is in each file, and `render` spends the
//!    budget.
//!
//! The disk and git are used only here and in `walk`, `index` and `history`.

mod cache;
mod compose;
mod docs;
mod facts;
mod focus;
mod graph;
mod history;
mod imports;
mod index;
mod language;
mod named;
mod others;
mod outline;
mod pool;
mod query;
mod rank;
mod render;
mod signature;
mod skim;
mod symbols;
mod terms;
mod walk;

use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use wf_base::cache::{CacheFile, decode, encode};
use wf_base::path;
use wf_base::text::one_line;

use crate::cache::Cache;
use crate::compose::Extent;
use crate::facts::Facts;
use crate::focus::Focus;
use crate::graph::Dependencies;
use crate::history::History;
use crate::imports::Manifests;
use crate::others::Others;
use crate::query::Query;
use crate::rank::Inputs;

/// A function that is told how many files have been parsed so far, and out of how many.
/// It is not called if no file needs parsing.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What to map, and for what.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The folder to map: a repository, a part of one, or neither.
    pub root: &'a Path,
    /// Where to keep what was parsed. It is made if missing, and may be shared by several roots.
    pub cache_dir: Option<&'a Path>,
    /// The most o200k tokens that the text may have.
    pub budget: usize,
    /// The task, from a few words to a whole plan. With no task and no focus, the map is an overview.
    pub query: Option<&'a str>,
    /// Files and folders, from the root, to put first with what they depend on.
    pub focus: &'a [String],
    /// For showing a long first run.
    pub progress: Option<Progress<'a>>,
}

/// A project's map. The same files, history and request always give the same map.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Map {
    /// What a model reads. It is empty if there is nothing to show, or no path fits the budget.
    pub text: String,
    /// The exact number of o200k tokens in the text.
    pub tokens: usize,
    /// The files that the text names, in its order, from the root.
    pub files: Vec<String>,
    /// What could not be mapped, each path with the reason, sorted.
    pub skipped: Vec<(String, String)>,
}

/// Why there is no map. Trouble with one file, with git or with the cache is never an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The root is not a folder that can be read.
    #[error("cannot map {}: {cause}; name a folder that you can read", path.display())]
    Root {
        /// The root, as given.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The system has no thread to spare.
    #[error("cannot start a thread to make the map: {0}; end some programs and try again")]
    Thread(io::Error),
}

/// Makes the map, and fills the budget if there is enough to show.
pub fn map(request: &Request<'_>) -> Result<Map, Error> {
    make(request, Extent::Full)
}

/// Makes a map for a prompt, which stops where relevance ends: the files that the request names,
/// the best matches, their closest neighbours, and their tests and docs pages.
///
/// The budget is only a limit. A precise task gets a few hundred tokens, and a vague one more.
pub fn brief_map(request: &Request<'_>) -> Result<Map, Error> {
    make(request, Extent::Brief)
}

fn make(request: &Request<'_>, extent: Extent) -> Result<Map, Error> {
    let root = readable_root(request.root)
        .map_err(|cause| Error::Root { path: request.root.to_owned(), cause })?;
    let cache = Cache::new(request.cache_dir, &root);
    let task = request.query.unwrap_or_default();
    let is_overview = task.trim().is_empty() && request.focus.is_empty();
    let read_history = || {
        if is_overview { History::default() } else { history::read(&root, &cache.history) }
    };

    thread::scope(|scope| {
        // Git reads the history while the files are listed and parsed.
        let history_thread =
            thread::Builder::new().spawn_scoped(scope, read_history).map_err(Error::Thread)?;
        let walk::Listing { sources, manifests, mut unread, mut skipped } = walk::list(&root);
        let stored = cache.facts.read();
        let records = index::refresh(&root, &sources, &cache.facts, &stored, request.progress)
            .map_err(Error::Thread)?;
        let mut files = Vec::with_capacity(records.len());
        let mut pages = Vec::new();
        for record in &records {
            let Some(file) = decode::<Facts<'_>>(record) else { continue };
            if let Some(problem) = file.problem {
                skipped.push((file.path.to_owned(), problem.to_owned()));
            }
            if file.language.is_some() {
                files.push(file);
            } else if file.is_page {
                pages.push(file);
            } else {
                // A file that cannot be mapped can still be asked for by its path.
                unread.push(file.path.to_owned());
            }
        }
        let others = Others { pages: &pages, unread: &unread, token_cache: &cache.paths };
        if stored.is_empty() && request.cache_dir.is_some() {
            // A first run has loaded the tokenizer already, which a later one should not have to.
            others.count_unread_tokens();
        }
        let dependencies = load_dependencies(&root, &files, &manifests, &cache.graph);
        let history = history_thread.join().unwrap_or_default();

        let focus = Focus::of(request, &root, &files, &others.paths());
        let mut task = task.to_owned();
        for place in &focus.without_sources {
            // The sources that go with a page or a template are likely to share its words.
            task.insert_str(0, &format!("{}\n", path::without_extension(place)));
        }
        for given in &focus.missing {
            // A file that is yet to be written still says what the task is about.
            task.insert_str(0, &format!("{}\n", path::without_extension(given)));
            skipped.push((one_line(given), "no file is there to focus on".into()));
        }
        skipped.sort_by(|(left_path, _), (right_path, _)| left_path.cmp(right_path));
        skipped.dedup_by(|(left_path, _), (right_path, _)| left_path == right_path);

        let query = Query::new(&task);
        let inputs =
            Inputs { files: &files, dependencies: &dependencies, history: &history, query: &query };
        let map = if is_overview {
            compose::overview(&inputs, extent, request.budget)
        } else {
            compose::for_task(&inputs, &others, &focus, extent, request.budget)
        };
        Ok(Map { skipped, ..map })
    })
}

/// `given` with its symbolic links resolved, if it is a folder that can be listed.
fn readable_root(given: &Path) -> io::Result<PathBuf> {
    fs::read_dir(given)?;
    given.canonicalize()
}

/// Takes the dependencies from `cache`, unless a source or a manifest has changed.
fn load_dependencies(
    root: &Path,
    files: &[Facts<'_>],
    manifests: &[walk::Entry],
    cache: &CacheFile,
) -> Dependencies {
    let digests: Vec<_> = files.iter().map(|file| (file.path, file.digest)).collect();
    let stamps: Vec<_> = manifests.iter().map(|entry| (&entry.path, entry.stamp)).collect();
    let key = blake3::hash(&encode(&(digests, stamps)));
    let texts = manifests.iter().filter_map(|entry| {
        let text = wf_base::file::read_text(&root.join(&entry.path)).ok().flatten()?;
        Some((entry.path.as_str(), text))
    });
    cache.value(key.as_bytes(), || Dependencies::find(files, &Manifests::new(texts)))
}
