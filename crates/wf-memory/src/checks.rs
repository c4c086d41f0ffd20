//! Custom checks: Markdown files that every reviewer is given.

use wf_base::text::printable;
use wf_base::{Project, path};

use crate::error::OrReport;
use crate::{Error, Problem, folder};

/// The name and text of each check that is not blank, in order of name.
/// A check that cannot be read is an error: a review without it would promise too much.
pub fn checks(project: &Project) -> Result<Vec<(String, String)>, Error> {
    let mut checks = Vec::new();
    for path in folder::paths(project, Project::CHECKS).map_err(Error::Unreadable)? {
        if !folder::is_markdown(&path) {
            continue;
        }
        let text = printable(&folder::read(project, &path).map_err(Error::Unreadable)?);
        if !text.trim().is_empty() {
            checks.push((path::stem(&path).to_owned(), text.trim().to_owned()));
        }
    }
    Ok(checks)
}

/// Checks that cannot be read, and files that look like checks but would never be used.
pub fn problems(project: &Project) -> Vec<Problem> {
    let mut problems = Vec::new();
    for path in folder::paths(project, Project::CHECKS).or_report(&mut problems) {
        if folder::is_markdown(&path) {
            folder::read(project, &path).or_report(&mut problems);
        } else if folder::has_extension(&path, "txt") || holds_markdown(project, &path) {
            let cause = format!("reviewers get only the .md files directly in {}", Project::CHECKS);
            problems.push(Problem::new(&path, cause));
        }
    }
    problems
}

/// Whether `path` is a folder with a Markdown file directly in it.
fn holds_markdown(project: &Project, path: &str) -> bool {
    let inside = folder::paths(project, path).unwrap_or_default();
    inside.iter().any(|path| folder::is_markdown(path))
}
