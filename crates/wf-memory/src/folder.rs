//! Listing and reading the files that people keep in wf's folders.

use std::fs::{self, DirEntry};
use std::io::ErrorKind;

use wf_base::Project;
use wf_base::file;

use crate::Problem;

/// The entries of `folder` with their paths, in the system's order. Hidden ones, which editors and
/// file managers leave behind, are passed over. A missing folder is empty.
pub fn entries(project: &Project, folder: &str) -> Result<Vec<(String, DirEntry)>, Problem> {
    let unlistable = |cause| Problem::new(folder, format!("cannot list it: {cause}"));
    let place = project.root.join(folder);
    let listing = match fs::read_dir(&place) {
        Ok(listing) => listing,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) if error.kind() == ErrorKind::NotADirectory && !place.exists() => {
            return Ok(Vec::new());
        }
        Err(error) => return Err(unlistable(error)),
    };
    let mut found = Vec::new();
    for entry in listing {
        let entry = entry.map_err(unlistable)?;
        let name = entry.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            found.push(([folder, "/", &name.to_string_lossy()].concat(), entry));
        }
    }
    Ok(found)
}

/// The paths of [`entries`], sorted.
pub fn paths(project: &Project, folder: &str) -> Result<Vec<String>, Problem> {
    let mut paths: Vec<_> = entries(project, folder)?.into_iter().map(|(path, _)| path).collect();
    paths.sort();
    Ok(paths)
}

/// The JSON files among [`paths`].
pub fn json_paths(project: &Project, folder: &str) -> Result<Vec<String>, Problem> {
    let mut paths = paths(project, folder)?;
    paths.retain(|path| has_extension(path, "json"));
    Ok(paths)
}

/// The text of a file that need not exist.
pub fn read_optional(project: &Project, path: &str) -> Result<Option<String>, Problem> {
    let full = project.root.join(path);
    // Opening a named pipe would wait for ever.
    if fs::metadata(&full).is_ok_and(|found| !found.is_file()) {
        return Err(Problem::new(path, "it is not a regular file"));
    }
    let text = file::read_text(&full).map_err(|error| Problem::from_file_error(path, error))?;
    if text.is_none() && full.is_symlink() {
        return Err(Problem::new(path, "it links to a file that is gone"));
    }
    Ok(text)
}

/// The text of a file that a listing named.
pub fn read(project: &Project, path: &str) -> Result<String, Problem> {
    read_optional(project, path)?
        .ok_or_else(|| Problem::new(path, "it is gone, or its name is not UTF-8"))
}

/// Whether `path` ends in `.extension`, in any case.
pub fn has_extension(path: &str, extension: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
}

pub fn is_markdown(path: &str) -> bool {
    has_extension(path, "md") || has_extension(path, "markdown")
}

/// Whether there are `files` and every one of them is gone.
pub fn all_gone<T: AsRef<str>>(project: &Project, files: impl IntoIterator<Item = T>) -> bool {
    let mut files = files.into_iter().peekable();
    files.peek().is_some() && files.all(|file| !project.root.join(file.as_ref()).exists())
}
