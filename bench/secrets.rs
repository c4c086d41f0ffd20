//! Runs the secret screen on every commit of a repository, merges aside, and lists its alarms. It
//! also counts the messages and the diffs that the censor changes.
//!
//! Usage: `cargo run -p wf-git --example secrets -- CLONE...`

#![expect(clippy::print_stdout, reason = "the list is this program's result")]

use std::error::Error;
use std::path::Path;

use wf_git::{Censor, Options, Repo};

fn main() -> Result<(), Box<dyn Error>> {
    for clone in std::env::args().skip(1) {
        measure(&clone)?;
    }
    Ok(())
}

fn measure(clone: &str) -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let repo = Repo::open(Path::new(clone), scratch.path(), Options::default())?;
    let head = repo.head()?.commit.ok_or("the repository has no commits")?;
    let mut commits = repo.commits_since(&head, None)?;
    commits.retain(|commit| commit.parents.len() < 2);
    let mut files = 0;
    let mut alarms = 0;
    let mut stopped = 0;
    let (mut messages, mut diffs) = (0, 0);
    let is_censored = |text: &str| usize::from(Censor::default().apply(text) != text);
    for commit in &commits {
        let (before, after) = repo.trees_around(&commit.id)?;
        let changes = repo.changes(&before, &after)?;
        let found = repo.screen(&before, &after, &changes)?;
        for file in &found {
            println!("{} {}: {}", &commit.id[..10], file.path, file.why);
        }
        messages += is_censored(&commit.message);
        diffs += is_censored(&repo.diff(&before, &after)?);
        files += changes.len();
        alarms += found.len();
        stopped += usize::from(!found.is_empty());
    }
    println!(
        "{clone} at {}: {} commits, {files} changed files, {alarms} alarms in {stopped} commits; \
         {messages} messages and {diffs} diffs censored",
        &head[..10],
        commits.len()
    );
    Ok(())
}
