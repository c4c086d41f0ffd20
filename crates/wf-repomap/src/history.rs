//! Recent commits, from the git program, cached by HEAD.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wf_base::cache::CacheFile;
use wf_base::process::{self, Options, Output};

use crate::terms::{Indexer, Term};

/// With these arguments, git prints [`COMMIT_MARK`] before each commit, and then its subject and
/// its paths with zero bytes between them.
const LOG_ARGUMENTS: [&str; 12] = [
    "log",
    "--max-count=2000",
    "--format=%x00%x01%s",
    "-z",
    "--name-only",
    "--relative",
    "--encoding=UTF-8",
    "--no-merges",
    "--no-renames",
    "--no-show-signature",
    "--no-color",
    "--root",
];
const COMMIT_MARK: &str = "\0\u{1}";
/// A larger commit is a sweep, which says little about any one file.
const MAX_FILES: usize = 30;
const GIT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// Each path that any of the commits changed, once.
    pub paths: Vec<String>,
    /// Newest first.
    pub commits: Vec<Commit>,
}

#[derive(Serialize, Deserialize)]
pub struct Commit {
    /// The terms of the subject, sorted and each once.
    pub subject: Vec<Term>,
    /// Indexes into [`History::paths`].
    pub files: Vec<usize>,
}

/// The history is empty if there is no git, no repository or no commit.
pub fn read(root: &Path, cache: &CacheFile) -> History {
    // Deepening a shallow clone changes the history of the same HEAD, so the key covers that too.
    let Some(key) = git(root, &["rev-parse", "HEAD", "--is-shallow-repository"]) else {
        return History::default();
    };
    let head = key.lines().next().unwrap_or_default();
    let mut arguments = LOG_ARGUMENTS.to_vec();
    arguments.extend([head, "--"]);
    // A failure is remembered too, or a slow repository would be waited for in every run.
    cache.value(key.as_bytes(), || parse(&git(root, &arguments).unwrap_or_default()))
}

/// What git prints, or `None` if it fails or takes too long.
fn git(root: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.current_dir(root).args(arguments).env("GIT_NO_LAZY_FETCH", "1").env("GIT_FLUSH", "0");
    // A hook's variables would point git at another repository than the root's.
    wf_base::git::forget_inherited_repository(&mut command);
    let options = Options { timeout: Some(GIT_TIMEOUT), ..Options::default() };
    let output = process::run(&mut command, options).ok().filter(Output::success)?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn parse(log: &str) -> History {
    let mut history = History::default();
    let mut indexer = Indexer::default();
    let mut path_indexes: FxHashMap<&str, usize> = FxHashMap::default();
    for commit in log.split(COMMIT_MARK) {
        let mut fields = commit.split('\0');
        let subject_line = fields.next().unwrap_or_default();
        let paths: Vec<&str> = fields
            .map(|field| field.trim_start_matches('\n'))
            .filter(|path| !path.is_empty())
            .collect();
        if paths.is_empty() || paths.len() > MAX_FILES {
            continue;
        }

        let mut subject = Vec::new();
        indexer.visit(subject_line, |term| subject.push(term));
        subject.sort_unstable();
        subject.dedup();

        let mut files = Vec::with_capacity(paths.len());
        for path in paths {
            let index = *path_indexes.entry(path).or_insert_with(|| {
                history.paths.push(path.to_owned());
                history.paths.len() - 1
            });
            files.push(index);
        }
        history.commits.push(Commit { subject, files });
    }
    history
}
