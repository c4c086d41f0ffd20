//! The checkout's pull request template, so that the agent's summary can answer it.

use std::fs;
use std::path::Path;

use wf_base::text;

use crate::Workspace;

/// In GitHub's order of preference.
const FOLDERS: [&str; 3] = [".github", "", "docs"];

/// The headings that the template leaves blank. With no template that can be read, there are none.
pub(crate) fn headings(workspace: &Workspace) -> Vec<String> {
    let Some(repository) = &workspace.project.repository else { return Vec::new() };
    let found = FOLDERS.iter().find_map(|folder| template_in(&repository.work_tree.join(folder)));
    let titles = wf_forge::blank_sections(&found.unwrap_or_default());
    titles.iter().map(|title| text::shorten(&text::one_line(title), 80)).collect()
}

fn template_in(folder: &Path) -> Option<String> {
    let mut paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let path = paths.find(|path| {
        let stem = path.file_stem().unwrap_or_default();
        stem.eq_ignore_ascii_case("pull_request_template") && path.is_file()
    })?;
    wf_base::file::read_text(&path).ok()?
}
