//! A map of a project's sources, ranked for a task and cut to a token budget.
//!
//! [`map`] takes a [`Request`] and gives a [`Map`]: files best first, with signatures and line
//! numbers for the first few and a name or two for the rest.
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
//! On the way, `walk` lists the files, and `index` parses those that changed (`outline`, `terms`)
//! into `facts`, which `cache` keeps. `imports` and `graph` connect the files, `rank` orders them
//! with `history`, `symbols` orders what is in them, and `render` spends the budget. Only `walk`,
//! `index`, `cache` and `history` touch the outside.

mod cache;
mod facts;
mod graph;
mod history;
mod imports;
mod index;
mod language;
mod outline;
mod path;
mod pool;
mod query;
mod rank;
mod render;
mod role;
mod signature;
mod skim;
mod symbols;
mod terms;
mod walk;

use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use wf_base::text::one_line;

use crate::cache::Cache;
use crate::facts::Facts;
use crate::graph::Dependencies;
use crate::imports::Manifests;
use crate::query::Query;

/// Is told how many files are parsed, and how many are to be. It is not called if none are.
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    /// What a model reads. It is empty if there are no sources, or no path fits the budget.
    pub text: String,
    /// The exact number of o200k tokens in the text.
    pub tokens: usize,
    /// The files that the text names, best first, from the root.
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

/// Makes the map.
pub fn map(request: &Request<'_>) -> Result<Map, Error> {
    let root = fs::read_dir(request.root)
        .and_then(|_| request.root.canonicalize())
        .map_err(|cause| Error::Root { path: request.root.to_owned(), cause })?;
    let cache = Cache::new(request.cache_dir, &root);
    let task = request.query.unwrap_or_default();
    let is_overview = task.trim().is_empty() && request.focus.is_empty();

    thread::scope(|scope| {
        let history = || if is_overview { <_>::default() } else { history::read(&root, &cache) };
        let history = thread::Builder::new().spawn_scoped(scope, history).map_err(Error::Thread)?;
        let walk::Listing { sources, manifests, mut skipped } = walk::list(&root);
        let stored = cache.read(index::LOG);
        let records = index::refresh(&root, &sources, &cache, &stored, request.progress)
            .map_err(Error::Thread)?;
        let mut files: Vec<Facts<'_>> =
            records.iter().filter_map(|record| postcard::from_bytes(record).ok()).collect();
        skipped.extend(files.iter().filter_map(|f| Some((f.path.into(), f.problem?.into()))));
        files.retain(|file| file.language.is_some());
        let dependencies = dependencies(&root, &files, &manifests, &cache);
        let history = history.join().unwrap_or_default();

        let (focus, missing) = places(request, &root, &files);
        let mut task = task.to_owned();
        for given in missing {
            // A file that is yet to be written still says what the task is about.
            task.insert_str(0, &format!("{}\n", path::without_extension(given)));
            skipped.push((one_line(given), "no source file is there to focus on".into()));
        }
        skipped.sort_by(|a, b| a.0.cmp(&b.0));
        skipped.dedup_by(|a, b| a.0 == b.0);

        let query = Query::new(&task);
        let ranking = if is_overview {
            rank::overview(&files, &dependencies)
        } else {
            rank::for_task(&files, &dependencies, &history, &query, &focus)
        };
        let mut chooser = symbols::Chooser::new(&query, &ranking.rarity);
        let entries = ranking.order.iter().map(|&at| {
            let symbols = files[at].symbols();
            let order = chooser.order(&files[at], &symbols, &dependencies.users[at]);
            render::Entry::new(&files[at], symbols, &order)
        });
        Ok(Map { skipped, ..render::render(entries, &ranking, request.budget) })
    })
}

/// The places in focus that have sources, from the root, and the others as they were given.
fn places<'a>(
    request: &Request<'a>,
    root: &Path,
    files: &[Facts<'_>],
) -> (Vec<String>, Vec<&'a str>) {
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for given in request.focus {
        let mut inside = [root, request.root].into_iter().filter(|root| root.is_absolute());
        let relative = inside.find_map(|root| Path::new(given).strip_prefix(root).ok());
        let place = path::join("", relative.and_then(Path::to_str).unwrap_or(given));
        match place.filter(|place| files.iter().any(|file| path::is_within(file.path, place))) {
            Some(place) => found.push(place),
            None => missing.push(given.as_str()),
        }
    }
    (found, missing)
}

fn dependencies(
    root: &Path,
    files: &[Facts<'_>],
    manifests: &[walk::Entry],
    cache: &Cache,
) -> Dependencies {
    let contents: Vec<_> = files.iter().map(|file| (file.path, file.digest)).collect();
    let stamps: Vec<_> = manifests.iter().map(|entry| (&entry.path, entry.stamp)).collect();
    let key = blake3::hash(&facts::encode(&(contents, stamps)));
    cache.recall("graph", key.as_bytes()).unwrap_or_else(|| {
        let texts = manifests.iter().filter_map(|entry| {
            Some((&*entry.path, wf_base::file::read_text(&root.join(&entry.path)).ok()??))
        });
        let found = Dependencies::find(files, &Manifests::new(texts));
        cache.remember("graph", key.as_bytes(), &found);
        found
    })
}
