//! The ignored files that no tool would make again, such as `.env` or a local database.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use wf_base::{Project, RepoPath};
use wf_git::Repo;

/// Every look goes through the ignored folders, so a larger one is passed over unless it is at risk.
const MAX_FILES_IN_FOLDER: usize = 1000;

/// Those in `ignored`, which are files and folders as git lists them.
pub(super) fn files(
    repo: &Repo,
    project: &Project,
    ignored: &BTreeSet<RepoPath>,
    at_risk: &BTreeSet<RepoPath>,
) -> Vec<RepoPath> {
    let mut files = Vec::new();
    // A cache that ignores itself is listed file by file.
    let is_in_generated =
        |place: &RepoPath| place.folders().any(|it| repo.why_generated(&it, &[]).is_some());
    for place in ignored.iter().filter(|place| !is_in_generated(place)) {
        let is_at_risk = at_risk.contains("") || place.is_within(at_risk);
        let limit = if is_at_risk { usize::MAX } else { MAX_FILES_IN_FOLDER };
        let found = walk(repo, project, place, limit);
        let inside = Vec::from_iter(found.iter().map(|file| &file[place.len()..]));
        let is_file = inside == [""];
        if found.len() <= limit && (is_file || repo.why_generated(place, &inside).is_none()) {
            files.extend(found);
        }
    }
    for place in at_risk.iter().filter(|it| it.is_within(ignored) && !ignored.contains(*it)) {
        if !is_in_generated(place) {
            files.extend(walk(repo, project, place, usize::MAX));
        }
    }
    files
}

/// All of them, also in submodules.
pub fn all(repo: &Repo, project: &Project) -> Result<Vec<RepoPath>> {
    let everything = BTreeSet::from([RepoPath::default()]);
    Ok(files(repo, project, &repo.listing_with_submodules()?.ignored, &everything))
}

/// Whether `place`, which git lists as ignored, has any of them.
pub fn has_any(repo: &Repo, project: &Project, place: &RepoPath) -> bool {
    let found = walk(repo, project, place, MAX_FILES_IN_FOLDER);
    let inside = Vec::from_iter(found.iter().map(|file| &file[place.len()..]));
    inside == [""] || (!inside.is_empty() && repo.why_generated(place, &inside).is_none())
}

/// The regular files at or in `place`. It stops once it has more than `limit`.
fn walk(repo: &Repo, project: &Project, place: &RepoPath, limit: usize) -> Vec<RepoPath> {
    let mut found = Vec::new();
    let mut places = vec![place.clone()];
    while let Some(place) = places.pop().filter(|_| found.len() <= limit) {
        let on_disk = project.top().join(place.to_path());
        let Ok(metadata) = on_disk.symlink_metadata() else { continue };
        if on_disk.starts_with(&project.state_dir) {
            continue;
        }
        // A log may be the record of an experiment, and is rewritten too often to be saved each time.
        let is_a_log_at_risk = limit == usize::MAX && place.ends_with(".log");
        if metadata.is_file() && (!is_made_by_a_tool(&place) || is_a_log_at_risk) {
            found.push(place);
        } else if metadata.is_dir() && repo.why_generated(&place, &[]).is_none() {
            let names =
                fs::read_dir(on_disk).into_iter().flatten().flatten().map(|it| it.file_name());
            places.extend(names.map(|it| place.join(&RepoPath::from_bytes(it.as_encoded_bytes()))));
        }
    }
    found
}

fn is_made_by_a_tool(path: &str) -> bool {
    const COMPILED: [&str; 9] = ["o", "a", "d", "lo", "la", "so", "class", "pyo", "gcno"];
    let extension = Path::new(path).extension().unwrap_or_default();
    let is_fixture =
        extension == "log" && wf_base::role::may_hold_tests(wf_base::path::folder(path));
    (wf_checks::written::is_report(path) && !is_fixture)
        || COMPILED.iter().any(|it| extension == *it)
}
