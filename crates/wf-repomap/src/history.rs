//! Recent commits, from the git program, cached by HEAD.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wf_base::process::{self, Options};

use crate::cache::Cache;
use crate::terms::{Indexer, Term};

const COMMITS: &str = "--max-count=2000";
/// A larger commit is a sweep, which says little about any one file.
const MAX_FILES: usize = 30;
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    pub paths: Vec<String>,
    /// Newest first.
    pub commits: Vec<Commit>,
}

#[derive(Serialize, Deserialize)]
pub struct Commit {
    /// Sorted.
    pub subject: Vec<Term>,
    /// Places in [`History::paths`].
    pub files: Vec<usize>,
}

/// Empty if there is no git, no repository or no commit.
pub fn read(root: &Path, cache: &Cache) -> History {
    // Deepening a shallow clone changes the history of the same HEAD.
    let Some(key) = git(root, &["rev-parse", "HEAD", "--is-shallow-repository"]) else {
        return History::default();
    };
    cache.recall("history", key.as_bytes()).unwrap_or_else(|| {
        let head = key.lines().next().unwrap_or_default();
        let format = ["--format=%x00%x01%s", "-z", "--name-only", "--relative", "--encoding=UTF-8"];
        let plain = ["--no-merges", "--no-renames", "--no-show-signature", "--no-color", "--root"];
        // A failure is remembered too, or a slow repository would be waited for in every run.
        let log = git(root, &[&["log", COMMITS][..], &format, &plain, &[head, "--"]].concat());
        let history = parse(&log.unwrap_or_default());
        cache.remember("history", key.as_bytes(), &history);
        history
    })
}

fn git(root: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.current_dir(root).args(arguments).env("GIT_NO_LAZY_FETCH", "1").env("GIT_FLUSH", "0");
    // A hook's variables would point git at another repository than the root's.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    let output = process::run(&mut command, Options { timeout: Some(PATIENCE), ..<_>::default() });
    let output = output.ok().filter(process::Output::success)?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn parse(log: &str) -> History {
    let (mut history, mut indexer) = (History::default(), Indexer::default());
    let mut places = FxHashMap::default();
    for commit in log.split("\0\u{1}") {
        let mut fields = commit.split('\0');
        let mut subject = Vec::new();
        indexer.visit(fields.next().unwrap_or_default(), |term| subject.push(term));
        subject.sort_unstable();
        subject.dedup();
        let paths: Vec<_> =
            fields.map(|path| path.trim_start_matches('\n')).filter(|p| !p.is_empty()).collect();
        if (1..=MAX_FILES).contains(&paths.len()) {
            let place = |path| {
                *places.entry(path).or_insert_with(|| {
                    history.paths.push(String::from(path));
                    history.paths.len() - 1
                })
            };
            let files = paths.into_iter().map(place).collect();
            history.commits.push(Commit { subject, files });
        }
    }
    history
}
