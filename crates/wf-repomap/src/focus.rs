//! The files and folders that a request asks to put first.

use std::path::Path;

use wf_base::path;

use crate::Request;
use crate::facts::Facts;

#[derive(Default)]
pub struct Focus<'a> {
    /// The files and folders that have sources, from the root.
    pub found: Vec<String>,
    /// Those that have only other files, from the root.
    pub without_sources: Vec<String>,
    /// Those that have no file, as they were given.
    pub missing: Vec<&'a str>,
}

impl<'a> Focus<'a> {
    /// `real_root` is the request's root with its symbolic links resolved.
    pub fn of(
        request: &Request<'a>,
        real_root: &Path,
        files: &[Facts<'_>],
        other_paths: &[&str],
    ) -> Self {
        let mut focus = Self::default();
        for given in request.focus {
            let relative = strip_root(given, [real_root, request.root]);
            match path::join("", relative) {
                Some(place) if files.iter().any(|file| path::is_within(file.path, &place)) => {
                    focus.found.push(place);
                }
                Some(place) if other_paths.iter().any(|other| path::is_within(other, &place)) => {
                    focus.without_sources.push(place);
                }
                _ => focus.missing.push(given),
            }
        }
        focus
    }
}

/// An absolute path may spell the root in either way. Any other path is returned as it is.
fn strip_root<'a>(given: &'a str, spellings: [&Path; 2]) -> &'a str {
    let mut roots = spellings.into_iter().filter(|root| root.is_absolute());
    roots.find_map(|root| Path::new(given).strip_prefix(root).ok()?.to_str()).unwrap_or(given)
}
