//! Reading text that a command is given.

use std::path::Path;

use anyhow::{Context, Result};
use wf_base::file;
use wf_engine::Workspace;

/// A text file, or standard input for `-`.
pub fn read(workspace: &Workspace, path: &Path) -> Result<String> {
    if path == Path::new("-") {
        return read_stdin();
    }
    file::read_text(&workspace.cwd().join(path))?
        .with_context(|| format!("there is no file {}; check the path", path.display()))
}

pub fn read_stdin() -> Result<String> {
    Ok(file::read_text_from(std::io::stdin().lock(), Path::new("standard input"))?)
}
