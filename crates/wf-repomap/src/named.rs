//! The files that a task names.

use rustc_hash::FxHashMap;
use wf_base::path;

use crate::docs;
use crate::query::Query;

/// For each path in the query, the indexes of those of `files` that it may mean.
pub fn candidates(files: &[&str], query: &Query) -> Vec<Vec<usize>> {
    if query.paths.is_empty() {
        return Vec::new();
    }
    let mut by_name: FxHashMap<&str, Vec<usize>> =
        query.paths.iter().map(|mention| (path::name(mention), Vec::new())).collect();
    for (index, file) in files.iter().enumerate() {
        for name in names_of(file) {
            if let Some(namesakes) = by_name.get_mut(name) {
                namesakes.push(index);
            }
        }
    }
    let meant = |mention: &String| files_meant_by(mention, files, &by_name[path::name(mention)]);
    query.paths.iter().map(meant).collect()
}

/// A file's name, and for a page such as `README.md` also the name that people call it by.
fn names_of(file: &str) -> impl Iterator<Item = &str> {
    let name = path::name(file);
    // Three capitals are more often an abbreviation, such as API, than the name of a file.
    let short_name = name.split_once('.').map(|(stem, _)| stem).filter(|stem| {
        stem.len() > 3 && stem.bytes().all(|byte| byte.is_ascii_uppercase()) && docs::is_page(file)
    });
    std::iter::once(name).chain(short_name)
}

/// `namesakes` are the files that have the same name as `mention`, in any folder.
fn files_meant_by(mention: &str, files: &[&str], namesakes: &[usize]) -> Vec<usize> {
    let is_spelled =
        |file: &str, spelling: &str| file == spelling || path::without_extension(file) == spelling;
    // The mention may start above the root, as in a stack trace. Then the name alone is too little.
    for ending in path::suffixes(mention) {
        if (ending == mention || ending.contains('/'))
            && let Some(&file) = namesakes.iter().find(|&&file| is_spelled(files[file], ending))
        {
            return vec![file];
        }
    }
    // Or it may start below the root.
    let mut candidates = namesakes.to_vec();
    candidates
        .retain(|&file| path::suffixes(files[file]).any(|ending| is_spelled(ending, mention)));
    candidates
}
