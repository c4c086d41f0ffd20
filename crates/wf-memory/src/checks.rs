//! Custom checks: Markdown files that every reviewer is given.

use wf_base::text::printable;
use wf_state::Project;

use crate::{Error, Problem, folder};

/// The name and text of each check that is not blank, in order of name.
/// A check that cannot be read is an error: a review without it would promise too much.
pub fn checks(project: &Project) -> Result<Vec<(String, String)>, Error> {
    let mut checks = Vec::new();
    let paths = folder::paths(project, Project::CHECKS).map_err(Error::Unreadable)?;
    for path in paths.iter().filter(|path| folder::is_markdown(path)) {
        let text = printable(&folder::read(project, path).map_err(Error::Unreadable)?);
        if !text.trim().is_empty() {
            checks.push((folder::stem(path).to_owned(), text.trim().to_owned()));
        }
    }
    Ok(checks)
}

/// Checks that cannot be read, and files that look like checks but would never be used.
pub fn problems(project: &Project) -> Vec<Problem> {
    let problem = |path: &String| {
        if folder::is_markdown(path) {
            return folder::read(project, path).err();
        }
        let holds_checks = |paths: Vec<String>| paths.iter().any(|path| folder::is_markdown(path));
        let misplaced = folder::has_extension(path, "txt")
            || folder::paths(project, path).is_ok_and(holds_checks);
        let cause = format!("reviewers get only the .md files directly in {}", Project::CHECKS);
        misplaced.then(|| Problem::new(path, cause))
    };
    match folder::paths(project, Project::CHECKS) {
        Ok(paths) => paths.iter().filter_map(problem).collect(),
        Err(problem) => vec![problem],
    }
}
